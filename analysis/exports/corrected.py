"""The methods that have been corrected since a release, for checking that release's exports.

An earlier method is not kept. Where it gave another figure, `verify` says why and gives both.
Imports no Django.
"""

import math
import re
from dataclasses import dataclass

from annotation.export_format.reader import ExportReader
from manyvoices.records import JSON

# Embeddings differ by about 1e-7 between machines.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class CorrectedMethod:
    # The releases that had the fault.
    releases: tuple[str, ...]
    # Matches the start of today's signature, or of the export's if today gives no such result.
    signatures: str
    why: str


FIRST = ("0.1.0",)
SAME_ITEMS = "systems are now compared on the same items"
ANNOTATORS = "intervals and tests now allow for the annotators, and for small samples"
# Measures that the first release did not report.
ADDED = re.compile(
    r"max_(answers|incorrect)@|rouge1_same_unit|kl_rescaled"
    r"|(kl|spearman|pairwise_accuracy|disagreement_spearman)_(difference|p)$"
)
LANGUAGE = "the English embedding model is no longer used on other languages"
CORRECTIONS: list[CorrectedMethod] = [
    CorrectedMethod(
        FIRST,
        r".*\|scorer:maxmatch\|",
        "an edit that the corrector kept is right, outputs are tokenised as their sources are, "
        "and systems are compared on the same sentences, those not understood included",
    ),
    CorrectedMethod(FIRST, r".*\|items:common-", SAME_ITEMS),
    CorrectedMethod(FIRST, r"\w+_own_items\|", SAME_ITEMS),
    CorrectedMethod(FIRST, r"qa_model_", "a question that the model failed on is left out for all"),
    CorrectedMethod(
        FIRST,
        r"prevalence",
        "an item that a model failed on no longer counts as having no code, and a corpus that "
        "people coded whole is used whole",
    ),
    CorrectedMethod(
        FIRST,
        r"(winning_rate|advantage)\|.*orders:both",
        "a model's verdict on a pair is now taken over both orders",
    ),
    CorrectedMethod(FIRST, r"(fleiss_kappa|gwet_ac1?)\|", "only items that can be paired are used"),
    CorrectedMethod(FIRST, r".*_p\|(.*\|)?test:paired-(t|bootstrap|jackknife)\|", ANNOTATORS),
    CorrectedMethod(
        FIRST,
        r"p_groups_(lean|agree)\|",
        "a p is no longer below the least that the number of people allows",
    ),
    CorrectedMethod(
        FIRST, r"rank(_controlled)?\|", "ranks allow for annotators and for the number of pairs"
    ),
    CorrectedMethod(
        FIRST,
        r"(rating_controlled|style_coefficient|longer_share)\|",
        "an empty output no longer counts as a style",
    ),
    CorrectedMethod(
        FIRST, r"williams_p(_holm)?\|.*level:global", "Williams's test needs independent points"
    ),
    CorrectedMethod(FIRST, r".*sentence-transformers/paraphrase-multilingual", LANGUAGE),
]
ORPHANS = "work in later stages no longer counts once what it was made for has been taken out"


class CorrectedFigures:
    """Those that bear on one export."""

    def __init__(self, made_by: str, release: ExportReader, model_loaded: bool) -> None:
        # If the embedding model failed to load, its figures are missing for that reason.
        self._model_loaded = model_loaded
        self._own = [each for each in CORRECTIONS if made_by in each.releases]
        self._is_older = made_by in FIRST
        self._traced = _stages_that_tracing_changes(release) if self._is_older else set()

    def is_newer(self, result: JSON) -> bool:
        """Whether the export's release did not have this measure."""
        return self._is_older and bool(ADDED.match(result["measure"]))

    def why(self, then: JSON | None, now: JSON | None) -> str:
        """Why a result of the export and today's may differ. Empty if they must not."""
        row = now or then or {}
        if self._is_older and then and not now and row["measure"] == "kl_baseline":
            return SAME_ITEMS  # A system that had its own items had its own baseline too.
        if self._is_older and then and now and _only_intervals_differ(then, now):
            return ANNOTATORS
        if self._is_older and self._model_loaded and then and _lost_its_embeddings(then, now):
            return LANGUAGE
        reasons = [each.why for each in self._own if re.match(each.signatures, row["signature"])]
        return "; ".join([*reasons, *[ORPHANS] * (row["stage"] in self._traced)])


def _stages_that_tracing_changes(release: ExportReader) -> set[str]:
    stored = {part.record.key: part for part in release.stored_parts()}
    return {part.record.key for part in release.parts() if part != stored[part.record.key]}


def _only_intervals_differ(then: JSON, now: JSON) -> bool:
    if then["value"] is None or now["value"] is None:
        return False
    same = math.isclose(then["value"], now["value"], rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return same and then["n"] == now["n"]


def _lost_its_embeddings(then: JSON, now: JSON | None) -> bool:
    """Without the multilingual model, texts that are not English get no figure at all."""
    if "all-MiniLM-L6-v2" not in then["signature"] or then["value"] is None:
        return False
    return now is None or now["value"] is None or now["n"] < then["n"]
