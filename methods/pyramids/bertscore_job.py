"""The job that aligns a study's texts with BERTScore, and stores the links between tokens.

The links depend on the texts alone, so new markings do not call for the model again.
"""

from collections import defaultdict
from functools import cache

from analysis.stored_results.details import read_details
from analysis.stored_results.job_results import save_job_result
from analysis.stored_results.reports import current_report
from analysis.stored_results.sources import StudyState
from annotation.lineage.result_files import read_result, write_result
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.results import SIMULATED, Resampling, Result
from manyvoices.scoring.pyramids import alignment
from manyvoices.scoring.pyramids.alignment import AlignedDocument, TokenLink
from manyvoices.text.strings import digest
from manyvoices.text_metrics.bertscore import Encoder
from methods.pyramids.bertscore_result import BertScoreShares
from methods.pyramids.report.alignment import document_of
from projects.jobs.queue import enqueue
from projects.models import Job, Study
from projects.storage.study_files import study_folder
from projects.studies import study_lock

JOB_KIND = BertScoreShares.job_kind
Links = dict[tuple[str, str], list[TokenLink]]


def enqueue_alignment(study: Study, section: str, model: str) -> Job:
    return enqueue(study, JOB_KIND, "Aligning with BERTScore", section=section, model=model)


def run_alignment(job: Job, feedback: ProgressReporter) -> None:
    study, section, model = job.study, job.arguments["section"], job.arguments["model"]
    with study_lock(study.key):
        sources, report = StudyState(study).record(), current_report(study, feedback)
        count = next((x["details"] for x in report.sections if x["key"] == section), 0)
        details = read_details(report, section, range(1, count + 1))
        documents = [document_of(details[number]) for number in sorted(details)]
    documents = [document for document in documents if document.has_spans]
    encoder, shares, settings = cache(lambda: Encoder(model, feedback)), [], dict[str, object]()
    for done, document in enumerate(documents):
        texts, name = alignment.texts_of(document), _links_name(study, model, document)
        if (stored := read_result(name)) is None:
            linked = alignment.bertscore_links(encoder(), *texts)
            stored = {
                "settings": encoder().settings,
                "links": [linked[x] for x in _pairs(document)],
            }
            write_result(study, name, stored)
            feedback.give_way()
        align, settings = alignment.looking_up(_links(stored, document)), stored["settings"]
        shares.append((document.key, alignment.document_share(document, align)))
        feedback.progress("Aligning the documents", done + 1, len(documents))
    result = alignment.same_unit("bertscore", shares, settings, Resampling())
    simulated = any(x["simulated"] for x in report.sections if x["key"] == section)
    result = result.stamped(SIMULATED if simulated else "")
    found: JSON = {"model": model, "result": result.as_json()}
    found["shares"] = [(key, share and share.value) for key, share in shares]
    save_job_result(
        job, sources, found | {"without": _shares_without_each(result), "settings": settings}
    )


def _shares_without_each(result: Result) -> dict[str, dict[str, float | None]]:
    """Gives each document's share without each annotator, by number since this is exported."""
    names = sorted({name for _, name in result.left_out})
    numbers = {name: str(number).zfill(len(str(len(names)))) for number, name in enumerate(names)}
    found = defaultdict[str, dict[str, float | None]](dict)
    for (document, name), share in result.left_out.items():
        found[document][numbers[name]] = share
    return found


def links(study: Study, model: str, document: AlignedDocument) -> Links | None:
    """Returns the stored links, or None if the document has texts that no job has aligned."""
    stored = read_result(_links_name(study, model, document))
    return None if stored is None else _links(stored, document)


def _links(stored: JSON, document: AlignedDocument) -> Links:
    return {
        pair: [TokenLink((a[0], a[1]), (b[0], b[1]), weight) for a, b, weight in own]
        for pair, own in zip(_pairs(document), stored["links"], strict=True)
    }


def _pairs(document: AlignedDocument) -> list[tuple[str, str]]:
    references, summaries = alignment.texts_of(document)
    return [(x, y) for x in references for y in summaries]


def _links_name(study: Study, model: str, document: AlignedDocument) -> str:
    name = digest([model, alignment.texts_of(document)])
    return f"{study_folder(study.pk)}/alignments/{name}.json"
