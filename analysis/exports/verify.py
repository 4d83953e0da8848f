"""Checks an export's hashes, and recomputes its results from its tables. Imports no Django."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from analysis.exports.errata import TOLERANCE, ExportErrata
from analysis.exports.results import RELEASED, RESULTS, compute_results
from analysis.report.rows import ResultRow
from annotation.export_format.archive import ExportArchive
from annotation.export_format.reader import ExportReader, as_input_error
from annotation.export_format.schema import STUDY
from manyvoices.errors import InputError, listed
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.text.embeddings import HOW_TO_SUPPLY

FIGURES: tuple[Literal["value", "low", "high", "n"], ...] = ("value", "low", "high", "n")
Named = dict[str, ResultRow]


@dataclass
class Verification:
    files: int
    differences: list[str]
    recomputed: int = 0
    # Each result that the published data cannot give, with why.
    withheld: list[tuple[str, str]] = field(default_factory=list)
    # Each result that a later correction of its method changes, with why and both figures.
    corrected: list[tuple[str, str, str]] = field(default_factory=list)


def verify(export: ExportArchive, feedback: ProgressReporter) -> Verification:
    verdict = Verification(len(export.hashes), export.differences())
    if unlisted := export.unlisted():
        feedback.note(
            f"These files are not part of the export, and were not checked: {listed(unlisted)}."
        )
    try:
        _recompute(export, verdict, feedback)
    except InputError as error:
        verdict.differences.append(f"The results cannot be recomputed: {error}")
    return verdict


def _recompute(export: ExportArchive, verdict: Verification, feedback: ProgressReporter) -> None:
    release = ExportReader(export.files)
    with as_input_error(STUDY):
        options, masked = release.study["options"], release.study["masked"]
        if options["data_only"] and RESULTS not in export.hashes:
            feedback.note("This export has only tables, and so no results to recompute.")
            return
        partial = (options["withhold_test"] or masked) and RELEASED in export.hashes
    with as_input_error("The data"):
        analysis, wider = compute_results(release, feedback)
    if not analysis.final:
        feedback.note(f"Some results need the embedding model. {HOW_TO_SUPPLY}")
    now = _named({"results": analysis.results, "with_excluded": wider})
    with as_input_error(RESULTS):
        published = _named(export.document(RESULTS))
        expected = _named(export.document(RELEASED)) if partial else published
        made_by = export.manifest["versions"]["manyvoices"]
        corrections = ExportErrata(made_by, release, model_loaded=analysis.final)
        for name in {**expected, **now}:
            then = expected.get(name)
            if then and name not in now and _of_groups(then) and not options["attributes"]:
                continue
            if then is None and corrections.is_newer(now[name]):
                continue
            if not (found := _difference(then, now.get(name))):
                continue
            if why := corrections.why(then, now.get(name)):
                verdict.corrected.append((name, why, found))
            else:
                verdict.differences.append(f"{name}: {found}")
        for name, row in published.items():
            if not _difference(row, now.get(name)):
                verdict.recomputed += 1
            elif _of_groups(row) and not options["attributes"]:
                verdict.withheld.append((name, "annotators' attributes are published as totals"))
            elif partial:
                why = (
                    "the test answers are withheld"
                    if options["withhold_test"]
                    else "text is masked"
                )
                verdict.withheld.append((name, why))


def _named(document: JSON) -> Named:
    return dict(_names(document["results"], "")) | dict(
        _names(document["with_excluded"] or [], ", with excluded judgements")
    )


def _names(rows: Sequence[ResultRow], ending: str) -> Iterator[tuple[str, ResultRow]]:
    seen = Counter[str]()
    for row in rows:
        parts = (row["stage"], row["question"], row["measure"], row["subject"])
        seen[name := " · ".join(x for x in parts if x is not None)] += 1
        yield name + f" ({seen[name]})" * (seen[name] > 1) + ending, row


def _of_groups(row: ResultRow) -> bool:
    return "|groups:" in row["signature"]


def _difference(then: ResultRow | None, now: ResultRow | None) -> str:
    if then is None or now is None:
        return "the data do not give it." if then else "the data give it, but it is not published."
    return " ".join(
        f"{name} is {_shown(then[name])} in the export, and {_shown(now[name])} from its data."
        for name in FIGURES
        if not _equal(then[name], now[name])
    )


def _equal(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def _shown(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.9g}"
