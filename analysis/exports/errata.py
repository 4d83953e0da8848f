"""The methods that have been corrected since a release, for checking that release's exports.

An earlier method is not kept. Where it gave another figure, `verify` says why and gives both.
Imports no Django.
"""

import math
import re

from analysis.paper.contract import FIRST_RELEASE, Erratum, method_papers
from analysis.report.rows import ResultRow
from annotation.export_format.reader import ExportReader

# Embeddings differ by about 1e-7 between machines.
TOLERANCE = 1e-6

SAME_ITEMS = "systems are now compared on the same items"
ANNOTATORS = "intervals and tests now allow for the annotators, and for small samples"
LANGUAGE = "the English embedding model is no longer used on other languages"
# Patterns of the core's measures that the first release did not report.
_NEW_MEASURES = ["kl_rescaled", "kl_(difference|p)$"]
_ERRATA = [
    Erratum(r".*\|items:common-", SAME_ITEMS),
    Erratum(r"\w+_own_items\|", SAME_ITEMS),
    Erratum(r"(fleiss_kappa|gwet_ac1?)\|", "only items that can be paired are used"),
    Erratum(r".*_p\|(.*\|)?test:paired-(t|bootstrap|jackknife)\|", ANNOTATORS),
    Erratum(
        r"p_groups_(lean|agree)\|",
        "a p is no longer below the least that the number of people allows",
    ),
    Erratum(r"williams_p(_holm)?\|.*level:global", "Williams's test needs independent points"),
    Erratum(r".*sentence-transformers/paraphrase-multilingual", LANGUAGE),
]
ORPHANS = "work in later stages no longer counts once what it was made for has been taken out"


class ExportErrata:
    """Those that bear on one export."""

    def __init__(self, made_by: str, release: ExportReader, model_loaded: bool) -> None:
        # If the embedding model failed to load, its figures are missing for that reason.
        self._model_loaded = model_loaded
        errata = [*(x for paper in method_papers() for x in paper.errata), *_ERRATA]
        self._errata = [erratum for erratum in errata if made_by in erratum.releases]
        self._new = [*(x for paper in method_papers() for x in paper.new_measures), *_NEW_MEASURES]
        self._is_older = made_by in FIRST_RELEASE
        self._traced = _stages_that_tracing_changes(release) if self._is_older else set()

    def is_newer(self, result: ResultRow) -> bool:
        """Whether the export's release did not have this measure."""
        return self._is_older and any(re.match(x, result["measure"]) for x in self._new)

    def why(self, then: ResultRow | None, now: ResultRow | None) -> str:
        """Why a result of the export and today's may differ. Empty if they must not."""
        row = now or then
        assert row, "a result is in the export, or in today's results, or in both"
        if self._is_older and then and not now and row["measure"] == "kl_baseline":
            return SAME_ITEMS  # A system that had its own items had its own baseline too.
        if self._is_older and then and now and _only_intervals_differ(then, now):
            return ANNOTATORS
        if self._is_older and self._model_loaded and then and _lost_its_embeddings(then, now):
            return LANGUAGE
        reasons = [x.reason for x in self._errata if re.match(x.signatures, row["signature"])]
        return "; ".join([*reasons, *[ORPHANS] * (row["stage"] in self._traced)])


def _stages_that_tracing_changes(release: ExportReader) -> set[str]:
    stored = {part.record.key: part for part in release.stored_parts()}
    return {part.record.key for part in release.parts() if part != stored[part.record.key]}


def _only_intervals_differ(then: ResultRow, now: ResultRow) -> bool:
    if then["value"] is None or now["value"] is None:
        return False
    same = math.isclose(then["value"], now["value"], rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return same and then["n"] == now["n"]


def _lost_its_embeddings(then: ResultRow, now: ResultRow | None) -> bool:
    """Without the multilingual model, texts that are not English get no figure at all."""
    if "all-MiniLM-L6-v2" not in then["signature"] or then["value"] is None:
        return False
    return now is None or now["value"] is None or now["n"] < then["n"]
