from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Literal, Unpack

from manyvoices.commands.files import Files, files_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option, as_list
from manyvoices.commands.shared_options import (
    BertScoreModel,
    Pairs,
    ScoreOptions,
    resampling_of,
    with_pairs,
)
from manyvoices.errors import InputError, listed
from manyvoices.inference.common_items import common_parts
from manyvoices.inference.judged_values import JudgedValue
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.pyramids import scores
from manyvoices.scoring.pyramids.aligned_documents import document_from
from manyvoices.scoring.pyramids.alignment import bertscore_result, rouge_result
from manyvoices.scoring.pyramids.ducview.file_names import names_of
from manyvoices.scoring.pyramids.ducview.reader import read_ducview, unzipped
from manyvoices.scoring.pyramids.units import Pyramid
from manyvoices.summaries.system_scores import coverage_chart, system_results
from manyvoices.text.strings import digest
from manyvoices.text_metrics.bertscore import Encoder, model_for
from manyvoices.text_metrics.neural import require_extra

Aligner = Literal["rouge", "bertscore"]


@file_command
def pyramid(
    feedback: ProgressReporter,
    files: Annotated[Files, Option(".pan files, or a zip of them", "FILE")],
    *,
    system_pattern: Annotated[
        str,
        Option(
            "finds the system in a file's name, to pool its files: [^.]+$ for DOCUMENT.SYSTEM.pan",
            "REGEX",
        ),
    ] = "",
    modified: Annotated[
        scores.Convention,
        Option("round a reference's size down and cap the score at 1, or round up"),
    ] = "ducview",
    alignment: Annotated[
        Aligner | Sequence[Aligner],
        Option("add the share of this metric's links that join the same unit", several="repeated"),
    ] = (),
    bertscore_model: BertScoreModel = None,
    pairs: Pairs = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """Original and modified pyramid scores of summaries that were marked in DUCView's format.

    Returns `pyramid_original` and `pyramid_modified` for each system, and the references'
    `…_ceiling`.
    """
    sources = files_of(files, "files")
    parsed = [
        read_ducview(x, feedback) for one in sources for x in unzipped(one, feedback) or [one]
    ]
    pattern, way = system_pattern, modified
    documents: dict[str, str] = {}
    pyramids: dict[str, dict[str, Pyramid]] = {}
    original_scores, modified_scores, unmarked, marked = [], [], [], []
    for file in sorted(parsed, key=lambda x: not x.extras.document):
        (name, system), built = names_of(file, pattern), file.pyramid
        content = digest([built.references, built.content])
        # An export says which of its pyramids are of one document.
        identity = digest([built.references, own]) if (own := file.extras.document) else content
        name = name or PurePath(file.name).stem
        free = f"{name} ({identity[:8]})" if name in pyramids else name
        documents.setdefault(content, document := documents.setdefault(identity, free))
        pyramids.setdefault(document, {})[content] = built
        if file.peer:
            system = system if pattern else PurePath(file.name).stem
            pieces, weights = [x.unit for x in file.peer.pieces], built.weights
            original_scores.append(
                (system, document, JudgedValue(scores.original(weights, pieces)))
            )
            value = scores.modified(weights, pieces, built.average, way)
            modified_scores.append((system, document, JudgedValue(value)))
            marked.append(document_from(document, built, file.peer.text, file.peer.pieces))
            if file.peer.text.strip() and not pieces:
                unmarked.append(file.name)
    if not original_scores:
        raise InputError(f"{parsed[0].name}: is a pyramid with no marked summary. Give .pan files.")
    if unmarked:
        feedback.note(f"Nothing is marked in {listed(unmarked)}, so the score there is 0.")
    by_document = {document: list(x.values()) for document, x in pyramids.items()}
    results, resampling = [], resampling_of(options)
    for measure, found, settings in (
        (scores.ORIGINAL, original_scores, {}),
        (scores.MODIFIED, modified_scores, {"way": way}),
    ):
        systems = system_results(measure, found, settings, resampling)
        # Where each file is a row of its own, no systems are compared.
        common = common_parts(systems if pattern else [], "document")
        common.note(feedback, "Add the missing files to compare them on all.")
        results += with_pairs(common.means(systems, resampling), pairs, resampling)
        ceiling = scores.ceiling(measure, by_document, settings, resampling, way)
        results.append(common.reference(ceiling, resampling))
    if "rouge" in as_list(alignment):
        results.append(rouge_result(marked, resampling))
    if "bertscore" in as_list(alignment):
        require_extra("BERTScore")
        references = [[x.text for x in document.references] for document in marked]
        encoder = Encoder(bertscore_model or model_for(references), feedback)
        results.append(bertscore_result(marked, encoder, resampling, feedback))
    charts = {x: coverage_chart(scores.NAMES[x]) for x in (scores.MODIFIED, scores.ORIGINAL)}
    return Results(results, charts)
