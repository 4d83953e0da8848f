"""What the paper says of agreement between annotators."""

from analysis.paper.contract import task_description
from analysis.paper.exported_stage import ExportedStage, exported_stages
from analysis.paper.prose.wording import cite, paragraph, quote, series
from analysis.paper.sources import PaperSources
from analysis.report.pipeline import AGREEMENT
from annotation.tasktypes.tabular import TabularTask
from manyvoices.inference.rounding import rounded
from manyvoices.records import JSON
from manyvoices.text.strings import counted

ALPHA = f"Krippendorff's alpha {cite('krippendorff2004content')}"
MASI = f"Sets were compared by the MASI distance {cite('passonneau2006measuring')}."
_LEVELS = {
    "set": "on sets",
    "span": "for unitizing",
    "partition": "nominal, on pairs of answers",
}
# By measure.
COEFFICIENTS = {
    "raw_agreement": "raw agreement",
    "fleiss_kappa": f"Fleiss's kappa {cite('fleiss1971measuring')}",
    "cohen_kappa": f"Cohen's kappa {cite('cohen1960coefficient')}",
    "cohen_kappa_linear": f"weighted kappa {cite('cohen1968weighted')}",
    "gwet_ac": f"Gwet's AC {cite('gwet2008computing')}",
    "icc_1_1": f"intraclass correlations {cite('shrout1979intraclass')}",
    "split_half_mean": "split-half reliability",
    "adjusted_rand": f"the adjusted Rand index {cite('hubert1985comparing')}",
}


def figure(result: JSON, *notes: str) -> str:
    value, *ends = (
        rounded(result["measure"], result[x])
        for x in ("value", "low", "high")
        if result[x] is not None
    )
    bounds = f"95% CI {' to '.join(ends)}" if ends else ""
    inside = "; ".join(filter(None, [bounds, counted(result["n"], "item"), *notes]))
    return f"{value} ({inside})"


def level(name: str) -> str:
    return _LEVELS.get(name, name)


def variables(stage: ExportedStage) -> list[JSON]:
    """Those of the main round that agreement applies to, with their coefficients by measure."""
    found = stage.material.analysis
    shows_prompts = (
        isinstance(stage.kind, TabularTask) or task_description(stage.type).shows_prompts
    )
    return [
        x | {"asked": shows_prompts} | {row["measure"]: row for row in page["coefficients"]}
        for x, page in zip(found.agreements, found.details[AGREEMENT], strict=True)
        if x["stage"] == stage.about["key"] and not x["pilot"]
    ]


def subject(variable: JSON, among: list[JSON]) -> str:
    """Its prompt, with its name where that alone tells it from another."""
    name, assisted, _ = variable["name"].partition(", assisted")
    (key, _, version), prompt = name.partition("@"), variable["prompt"]
    shared = {x["name"].split(",")[0].split("@")[0] for x in among if x["prompt"] == prompt}
    return (
        (quote(prompt) if variable["asked"] else prompt[0].lower() + prompt[1:])
        + f" ({key})" * (len(shared) > 1)
        + f" as asked until version {version}" * bool(version)
        + " with a suggestion in sight" * bool(assisted)
    )


def undefined(result: JSON) -> str:
    return str(result["reason"][0].lower() + result["reason"][1:].rstrip("."))


def agreement(stage: ExportedStage) -> str:
    own = variables(stage)
    wider = {
        x["question"]: x["value"]
        for x in stage.material.with_excluded or ()
        if (x["stage"], x["measure"], x["subject"]) == (stage.about["key"], "alpha", None)
    }
    between, within, lacking = [], [], dict[str, list[str]]()
    for x in own:
        obvious = len(own) == len(stage.kind.variables()) == 1 and isinstance(
            stage.kind, TabularTask
        )
        of = "" if obvious and x["name"] in stage.kind.variables() else f" for {subject(x, own)}"
        if x["alpha"]["value"] is None:
            lacking.setdefault(undefined(x["alpha"]), []).append(of.removeprefix(" for "))
            continue
        notes = [level(x["level"])]
        if stage.facts["excluded"] and (other := wider.get(x["name"], wider.get(None))) is not None:
            notes.append(f"{rounded('alpha', other)} with the excluded judgements")
        between.append(figure(x["alpha"], *notes) + of)
        if x.get("self_alpha", {}).get("value") is not None:
            within.append(figure(x["self_alpha"]) + of)
    return paragraph(
        f"{ALPHA} was {series(between)}." * bool(between),
        MASI * any(x["level"] == "set" and x["alpha"]["value"] is not None for x in own),
        f"Within annotators, on the repeats, it was {series(within)}." * bool(within),
        *(
            f"Agreement is undefined{f' for {series(names)}' * (len(names) < len(own))}: {why}."
            for why, names in lacking.items()
        ),
    )


def further(material: PaperSources) -> str:
    stages = exported_stages(material)
    names = series(name for x, name in COEFFICIENTS.items() if any(y.has(x) for y in stages))
    return names and f"Besides alpha, the released results give {names}."
