"""How intervals were computed, in sentences that are chosen by the results' signatures."""

from collections.abc import Iterable, Sequence

from analysis.paper.prose.wording import cite, paragraph, series
from analysis.report.rows import ResultRow
from manyvoices.results import setting_of
from manyvoices.text.strings import counted

_BOOTSTRAP = cite("efron1993bootstrap")
# The words that follow "They are", by the `interval` in a signature.
METHODS = {
    "t": "Student's t intervals",
    "wilson": f"Wilson's score intervals {cite('wilson1927probable')} between the ends of the "
    "scale, at the sample size that gives the estimated variance",
    "log-t": "Student's t intervals of the logarithm",
    "centred-t": f"percentile bootstrap intervals {_BOOTSTRAP}, widened as by Student's t "
    f"{cite('hesterberg2015teachers')} and centred on the estimate",
    "percentile": f"percentile bootstrap intervals {_BOOTSTRAP}",
    "fisher-t": "Student's t intervals of Fisher's z, from a jackknife that allows for both the "
    "systems and the inputs",
    "sandwich-t": "Student's t intervals from the Bradley–Terry fit's sandwich variance",
    "normal": "from the normal approximation",
    "widened": "from the normal approximation, widened for errors that the sample may have missed",
    "clopper-pearson": "Clopper–Pearson intervals",
}
_BOOTSTRAPPED = ("centred-t", "percentile")
# Words for the values of `resampled` in a signature that are not plain nouns.
_RESAMPLED = {"both": "systems and inputs", "": "items"}
_TWO_WAY = (
    f"the variance was clustered by item and by annotator {cite('cameron2011robust')}, with "
    f"Satterthwaite's degrees of freedom {cite('satterthwaite1946approximate')}"
)


def intervals(results: Iterable[ResultRow]) -> str:
    """How the intervals that these results have were computed."""
    signatures = sorted({result["signature"] for result in results if result["low"] is not None})
    if not signatures:
        return "No intervals were computed."
    grouped = any(setting_of(signature, "resampled") == "groups" for signature in signatures)
    jackknifed = any(setting_of(signature, "variance") == "jackknife" for signature in signatures)
    return paragraph(
        "Intervals are at the 95% level.",
        _sampling(signatures),
        "For scores on groups of items, whole groups were the sample." if grouped else "",
        _methods(set(map(_method, signatures))),
        "The variance of a figure that pools counts over a corpus came from a jackknife."
        if jackknifed
        else "",
        _resamples([signature for signature in signatures if _method(signature) in _BOOTSTRAPPED]),
    )


def _method(signature: str) -> str:
    """The signature of a metric check names no method if it used the percentile bootstrap."""
    resampled = "percentile" if setting_of(signature, "resampled") else ""
    return setting_of(signature, "interval") or resampled


def _sampling(signatures: Sequence[str]) -> str:
    both = ["annotators" in setting_of(signature, "random") for signature in signatures]
    if all(both):
        return f"They treat both the items and the annotators as samples: {_TWO_WAY}."
    if any(both):
        return (
            "Those whose signature says items+annotators treat both as samples: "
            f"{_TWO_WAY}. The others do not allow for the sampling of annotators."
        )
    return "They do not allow for the sampling of annotators."


def _methods(kinds: set[str]) -> str:
    known = [kind for kind in METHODS if kind in kinds]
    if len(known) == len(kinds) == 1:
        return f"They are {METHODS[known[0]]}."
    return paragraph(
        "Each result's signature names its method.",
        *(f"Those marked {kind} are {METHODS[kind]}." for kind in known),
    )


def _resamples(signatures: Sequence[str]) -> str:
    def settings(name: str) -> list[str]:
        return sorted({setting_of(signature, name) for signature in signatures})

    if not signatures:
        return ""
    units = sorted({_RESAMPLED.get(x, x) for x in settings("resampled")})
    resamples = series((counted(int(x), "resample") for x in settings("resamples")), "or")
    return (
        f"The bootstrap drew {resamples} of {series((f'the {x}' for x in units), 'or')} "
        f"(seed {series(settings('seed'), 'or')})."
    )
