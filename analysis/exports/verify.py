"""Checks an export's hashes, and recomputes its results from its tables."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from analysis.exports.errata import TOLERANCE, ExportErrata
from analysis.exports.reference_alpha import reference_alphas
from analysis.exports.results import RELEASED, RESULTS, compute_results
from analysis.report.pipeline import Analysis
from analysis.report.rows import ResultRow
from annotation.export_format.archive import ExportArchive
from annotation.export_format.reader import ExportReader, as_input_error
from annotation.export_format.schema import STUDY
from manyvoices.errors import InputError, listed
from manyvoices.presentation.verification import Verification
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.text.embeddings import HOW_TO_SUPPLY

FIGURES: tuple[Literal["value", "low", "high", "n"], ...] = ("value", "low", "high", "n")
ResultsByName = dict[str, ResultRow]


def verify(export: ExportArchive, feedback: ProgressReporter) -> Verification:
    verification = Verification(len(export.hashes), export.differences())
    if unlisted := export.unlisted():
        feedback.note(
            f"These files are not part of the export, and were not checked: {listed(unlisted)}."
        )
    try:
        _recompute(export, verification, feedback)
    except InputError as error:
        verification.differences.append(f"The results cannot be recomputed: {error}")
    return verification


def _recompute(
    export: ExportArchive, verification: Verification, feedback: ProgressReporter
) -> None:
    release = ExportReader(export.files)
    with as_input_error(STUDY):
        options, masked = release.study["options"], release.study["masked"]
        if options["data_only"] and RESULTS not in export.hashes:
            feedback.note("This export has only tables, and so no results to recompute.")
            return
        partial = (options["withhold_test"] or masked) and RELEASED in export.hashes
    with as_input_error("The data"):
        analysis, with_excluded = compute_results(release, feedback)
        _confirm_alphas(release, analysis, verification)
    if not analysis.final:
        feedback.note(f"Some results need the embedding model. {HOW_TO_SUPPLY}")
    now = _by_name({"results": analysis.results, "with_excluded": with_excluded})

    def needs_attributes(row: ResultRow) -> bool:
        """Whether it is about a group of annotators, whose membership is not in the export."""
        return "|groups:" in row["signature"] and not options["attributes"]

    with as_input_error(RESULTS):
        published = _by_name(export.document(RESULTS))
        expected = _by_name(export.document(RELEASED)) if partial else published
        made_by = export.manifest["versions"]["manyvoices"]
        errata = ExportErrata(made_by, release, model_loaded=analysis.final)
        for name in {**expected, **now}:
            exported = expected.get(name)
            if exported and name not in now and needs_attributes(exported):
                continue
            if exported is None and errata.is_newer(now[name]):
                continue
            if not (found := _difference(exported, now.get(name))):
                continue
            if why := errata.why(exported, now.get(name)):
                verification.corrected.append((name, why, found))
            else:
                verification.differences.append(f"{name}: {found}")
        for name, row in published.items():
            if not _difference(row, now.get(name)):
                verification.recomputed += 1
            elif needs_attributes(row):
                why = "annotators' attributes are published as totals"
                verification.withheld.append((name, why))
            elif partial:
                why = (
                    "the test answers are withheld"
                    if options["withhold_test"]
                    else "text is masked"
                )
                verification.withheld.append((name, why))


def _confirm_alphas(release: ExportReader, analysis: Analysis, verification: Verification) -> None:
    """Checks alpha against the krippendorff package, which would show a fault in our code."""
    ours = {(x["stage"], x["name"]): x["alpha"]["value"] for x in analysis.agreements}
    for stage, variable, theirs in reference_alphas(release.parts()):
        if (alpha := ours.get((stage, variable))) is None:
            continue
        if _equal(alpha, theirs):
            verification.confirmed_alphas += 1
        else:
            verification.differences.append(
                f"{stage} · {variable} · alpha: value is {_shown(alpha)} from its data, and "
                f"{_shown(theirs)} by the krippendorff package."
            )


def _by_name(document: JSON) -> ResultsByName:
    return dict(_names(document["results"], "")) | dict(
        _names(document["with_excluded"] or [], ", with excluded judgements")
    )


def _names(rows: Sequence[ResultRow], ending: str) -> Iterator[tuple[str, ResultRow]]:
    seen = Counter[str]()
    for row in rows:
        parts = (row["stage"], row["question"], row["measure"], row["subject"])
        seen[name := " · ".join(part for part in parts if part is not None)] += 1
        yield name + (f" ({seen[name]})" if seen[name] > 1 else "") + ending, row


def _difference(exported: ResultRow | None, now: ResultRow | None) -> str:
    if exported is None or now is None:
        return (
            "the data do not give it." if exported else "the data give it, but it is not published."
        )
    return " ".join(
        f"{name} is {_shown(exported[name])} in the export, and {_shown(now[name])} from its data."
        for name in FIGURES
        if not _equal(exported[name], now[name])
    )


def _equal(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.9g}"
