"""The analysis of a `form` stage: the distribution of each question, overall and by item."""

import math
from collections.abc import Sequence
from dataclasses import replace

from analysis.report.forms.means import question_results
from analysis.report.forms.pooling import pool
from analysis.report.forms.tallies import Tallier
from analysis.report.sections import Finding, Section, Step
from analysis.report.substitution import substitution_results
from annotation.tasktypes.form.task import FormTask
from manyvoices.agreement.variables import CodedVariable
from manyvoices.files.media_types import file_kind
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, ItemRecord
from manyvoices.registry import load_all
from manyvoices.results import Resampling
from manyvoices.stats.distribution_shape import distribution_shapes
from manyvoices.text.strings import counted


def analyse_form(
    chain: Sequence[Step], resampling: Resampling, feedback: ProgressReporter
) -> Section:
    record = chain[0].record
    if repeats := sum(x.repeat > 0 and x.kind != "model" for x in record.judgements):
        feedback.note(f"Left out {counted(repeats, 'repeat')}: a person's first judgement counts.")
    questions, task_type = pool(record), FormTask(record.protocols[-1])
    talliers = [Tallier(pooled) for pooled in questions]
    findings: list[Finding] = []
    summaries = []
    for pooled, tallier in zip(questions, talliers, strict=True):
        results = question_results(pooled, resampling)
        findings += [Finding(record.key, result, pooled.name) for result in results]
        mean = next((x.as_json() for x in results if x.measure == "mean"), None)
        about = {"current": pooled.current, "result": mean}
        summaries.append(tallier.overall(results) | about)

    details, described = [], {x.name: _shapes(x) for x in chain[0].variables}
    for done, item in enumerate(record.items):
        feedback.progress("Counting the answers", done, len(record.items))
        answers = [pooled.by_item.get(item.key, []) for pooled in questions]
        if any(answers):
            tallies = [x.tally(y, item.fields) for x, y in zip(talliers, answers, strict=True)]
            for tally in tallies:
                tally |= described.get(tally["name"], {}).get(item.key, {})
            details.append(_detail(item, task_type, tallies))
    summary = {"questions": summaries, "items": len(record.items)}
    summary["uneven"] = any(len(set(map(len, x.by_item.values()))) > 1 for x in questions)
    substitution_findings, summary["standings"] = substitution_results(record, resampling)
    section = Section(findings, summary | {"systems": len(record.systems)}, details)
    for add_results in load_all(lambda method: method.form_analyses):
        section = add_results(chain[0], section, resampling)
    return replace(section, findings=[*section.findings, *substitution_findings])


def _shapes(coded: CodedVariable) -> dict[str, JSON]:
    if coded.codes.parts[0] or coded.texts:
        return {}
    found = distribution_shapes(coded.codes)
    spreads = [None if math.isnan(x) else x for x in found.spread.tolist()]
    rows = zip(
        coded.codes.items, found.shape.tolist(), found.entropy.tolist(), spreads, strict=True
    )
    return {
        item: dict(zip(("shape", "entropy", "spread"), row, strict=True)) for item, *row in rows
    }


def _detail(item: ItemRecord, task_type: FormTask, tallies: list[JSON]) -> JSON:
    files = [item.media[column] for column in task_type.columns if column in item.media]
    return {
        "id": item.key,
        "text": task_type.summary(item),
        "images": [name for name in files if file_kind(name) == "image"],
        "sounds": [name for name in files if file_kind(name) == "audio"],
        "tallies": tallies,
        # What the list of items can be sorted by.
        "order": [tally.get("mean") for tally in tallies],
    }
