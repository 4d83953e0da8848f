from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, get_args

from analysis.management.base import add_bertscore_option, add_pairs_option, with_pairs
from manyvoices.errors import InputError, listed
from manyvoices.files.source import Source
from manyvoices.inference.common_items import common_parts
from manyvoices.inference.judged_values import JudgedValue
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.pyramids import alignment, scores
from manyvoices.scoring.pyramids.ducview.file_names import names_of
from manyvoices.scoring.pyramids.ducview.reader import read_ducview, unzipped
from manyvoices.scoring.pyramids.units import Pyramid
from manyvoices.summaries.system_scores import system_results
from manyvoices.text.strings import digest
from manyvoices.text_metrics.bertscore import Encoder, model_for
from manyvoices.text_metrics.neural import require_extra
from methods.pyramids.report.alignment import document_from

HELP = "Original and modified pyramid scores of summaries that were marked in DUCView's format."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=".pan files, or a zip of them")
    parser.add_argument(
        "--system-pattern",
        default="",
        metavar="REGEX",
        help="finds the system in a file's name, to pool its files: [^.]+$ for DOCUMENT.SYSTEM.pan",
    )
    parser.add_argument(
        "--modified",
        choices=get_args(scores.Convention),
        default="ducview",
        help="round a reference's size down and cap the score at 1 (the default), or round up",
    )
    parser.add_argument(
        "--alignment",
        action="append",
        choices=("rouge", "bertscore"),
        default=[],
        help="add the share of this metric's links that join the same unit; may be repeated",
    )
    add_bertscore_option(parser)
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    sources = map(Source.open, dict.fromkeys(options["files"]))
    files = [read_ducview(x, feedback) for one in sources for x in unzipped(one, feedback) or [one]]
    pattern, way = options["system_pattern"], options["modified"]
    documents: dict[str, str] = {}
    pyramids: dict[str, dict[str, Pyramid]] = {}
    original, modified, unmarked, marked = [], [], [], []
    for file in sorted(files, key=lambda x: not x.extras.document):
        (name, system), pyramid = names_of(file, pattern), file.pyramid
        content = digest([pyramid.references, pyramid.content])
        # An export says which of its pyramids are of one document.
        identity = digest([pyramid.references, own]) if (own := file.extras.document) else content
        name = name or PurePath(file.name).stem
        free = f"{name} ({identity[:8]})" if name in pyramids else name
        documents.setdefault(content, document := documents.setdefault(identity, free))
        pyramids.setdefault(document, {})[content] = pyramid
        if file.peer:
            system = system if pattern else PurePath(file.name).stem
            pieces, weights = [x.unit for x in file.peer.pieces], pyramid.weights
            original.append((system, document, JudgedValue(scores.original(weights, pieces))))
            value = scores.modified(weights, pieces, pyramid.average, way)
            modified.append((system, document, JudgedValue(value)))
            marked.append(document_from(document, pyramid, file.peer.text, file.peer.pieces))
            if file.peer.text.strip() and not pieces:
                unmarked.append(file.name)
    if not original:
        raise InputError(f"{files[0].name}: is a pyramid with no marked summary. Give .pan files.")
    if unmarked:
        feedback.note(f"Nothing is marked in {listed(unmarked)}, so the score there is 0.")
    built = {document: list(x.values()) for document, x in pyramids.items()}
    results = []
    for measure, found, settings in (
        (scores.ORIGINAL, original, {}),
        (scores.MODIFIED, modified, {"way": way}),
    ):
        systems = system_results(measure, found, settings, resampling)
        # Where each file is a row of its own, no systems are compared.
        common = common_parts(systems if pattern else [], "document")
        common.note(feedback, "Add the missing files to compare them on all.")
        results += with_pairs(common.means(systems, resampling), options, resampling)
        ceiling = scores.ceiling(measure, built, settings, resampling, way)
        results.append(common.reference(ceiling, resampling))
    if "rouge" in options["alignment"]:
        results.append(alignment.rouge_result(marked, resampling))
    if "bertscore" in options["alignment"]:
        require_extra("BERTScore")
        references = [[x.text for x in document.references] for document in marked]
        encoder = Encoder(options["bertscore_model"] or model_for(references), feedback)
        results.append(alignment.bertscore_result(marked, encoder, resampling, feedback))
    return results
