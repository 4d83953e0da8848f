"""An export's results, from its own tables. Imports no Django."""

import io
import json
from collections.abc import Iterator, Mapping
from operator import itemgetter

from analysis.exports.masking import Redactor
from analysis.exports.metric_results import metric_results
from analysis.paper.sources import PaperSources
from analysis.report.pipeline import AGREEMENT, Analysis, analyse
from analysis.report.rows import ResultRow
from annotation.export_format.metrics import read_metrics
from annotation.export_format.reader import ExportReader
from manyvoices.files.writing import write_rows
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.results import Resampling

RESULTS = "results.json"
# What the published data give, where something that the results rest on is withheld or masked.
RELEASED = "results-of-released-data.json"
COLUMNS = ("stage", "question", "measure", "subject", "value", "low", "high", "n", "reason")
_cells = itemgetter(*COLUMNS, "signature")


def compute_results(
    release: ExportReader, feedback: ProgressReporter
) -> tuple[Analysis, list[ResultRow] | None]:
    options = release.study["options"]
    resampling = Resampling(options["resamples"], options["seed"])
    wider = analyse(release.parts(True), resampling, feedback) if release.has_excluded else None
    analysis = analyse(release.parts(), resampling, feedback)
    analysis.results += metric_results(read_metrics(release.files), analysis, feedback)
    return analysis, wider.results if wider else None


def material(
    release: ExportReader,
    whole: ExportReader | None,
    attributes: Mapping[str, JSON],
    mask: Redactor,
    feedback: ProgressReporter,
) -> PaperSources:
    """`whole` has what `release` lacks, if it lacks more than the attributes."""
    parts, released = release.parts(), None
    if whole:
        analysis, wider = compute_results(release, feedback)
        released = {"results": analysis.results, "with_excluded": wider}
    (whole or release).attributes = attributes
    analysis, wider = compute_results(whole or release, feedback)
    if mask.changed:  # Results and figures are labelled with answers and other texts.
        analysis.details = {AGREEMENT: list(analysis.details.get(AGREEMENT, ()))}
        analysis, wider = Analysis(**mask.value(vars(analysis), None)), mask.value(wider, None)
    return PaperSources(release, parts, analysis, wider, released)


def files(material: PaperSources) -> Iterator[tuple[str, str]]:
    rows, wider = material.analysis.results, material.with_excluded
    about = {"data": material.origin()}
    yield RESULTS, _json(about | {"results": rows, "with_excluded": wider})
    if material.released:
        yield RELEASED, _json(about | material.released)
    origins = {x: material.origin(x) for x in material.release.stages}
    for name, own in (("results.csv", rows), ("results-with-excluded.csv", wider)):
        if own is not None:
            cells = ([*_cells(x), origins[x["stage"]]] for x in own)
            write_rows(table := io.StringIO(), iter([(*COLUMNS, "signature", "data"), *cells]))
            yield name, table.getvalue()


def _json(value: JSON) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=1) + "\n"
