"""Computes a study's results from snapshots, and keeps the latest for its pages."""

import os
from collections.abc import Callable, Sequence

from analysis.distributions.chain import analyse_chain
from analysis.models import Detail, Report
from analysis.results import Resampling
from analysis.sections import Section, Step
from annotation import snapshots
from annotation.embeddings import HOW_TO_SUPPLY
from annotation.models import Snapshot, Stage
from annotation.records import JSON
from projects.feedback import Feedback
from projects.models import Annotator, Study
from projects.studies import changing
from projects.text import digest
from projects.transactions import reading, writing
from projects.version import VERSION

# By the type of a chain's first stage. Its templates are in templates/results/<type>/.
ANALYSES: dict[str, Callable[[Sequence[Step], Resampling, Feedback], Section]] = {
    "collect": analyse_chain,
}


def study_mark(study: Study, resampling: Resampling | None = None) -> str:
    stages = [(x.key, x.drawn_from_id, snapshots.mark(x)) for x in study.stages.all()]
    model = os.environ.get("MANYVOICES_EMBEDDINGS", "")
    return digest([VERSION, model, vars(resampling or Resampling()), stages])


def current_report(
    study: Study, feedback: Feedback, resampling: Resampling | None = None
) -> Report:
    """The report on the data as they are now. One with other resampling is not kept."""
    resampling = resampling or Resampling()
    with changing(study.key):
        with reading():
            mark = study_mark(study, resampling)
            if kept := study.reports.filter(mark=mark, final=True).first():
                return kept
            stages = [x for x in study.stages.select_related("drawn_from") if x.item_count]
            steps = {stage: _step(stage) for stage in stages}

        report = Report(study=study, mark=mark, final=True, results=[], sections=[])
        details = []
        for chain in _chains(stages):
            details += _add_section(report, chain, [steps[x] for x in chain], resampling, feedback)
        if resampling == Resampling():
            frozen = [snapshots.freeze(stage, step.record) for stage, step in steps.items()]
            _keep(report, details, frozen)
    return report


def _step(stage: Stage) -> Step:
    drawn_from = snapshots.thaw(stage.drawn_from) if stage.drawn_from else None
    return Step(snapshots.read_stage(stage), drawn_from)


def _chains(stages: Sequence[Stage]) -> list[list[Stage]]:
    """The path from a first stage to each stage that no other one with items draws on."""
    paths: dict[int | None, list[Stage]] = {None: []}
    for stage in sorted(stages, key=lambda stage: stage.pk):
        paths[stage.pk] = [*paths.get(stage.source_id, []), stage]
    sources = {stage.source_id for stage in stages}
    chains = [paths[stage.pk] for stage in stages if stage.pk not in sources]
    return [chain for chain in chains if chain[0].type in ANALYSES]


def _add_section(
    report: Report, chain: list[Stage], steps: list[Step], resampling: Resampling, outer: Feedback
) -> list[Detail]:
    feedback = _OwnNotes(outer)
    section = ANALYSES[chain[0].type](steps, resampling, feedback)
    kinds = {judgement.kind for step in steps for judgement in step.record.judgements}
    simulated = Annotator.Kind.SIMULATED in kinds
    for stage, result in section.results:
        row: JSON = result.as_json() | {"stage": stage, "question": None}
        row["signature"] += "|annotators:simulated" if simulated else ""
        if row not in report.results:
            report.results.append(row)

    report.final &= not any(HOW_TO_SUPPLY in note for note in feedback.notes)
    last = chain[-1]
    heading = {"key": last.key, "type": chain[0].type, "title": last.title}
    report.sections.append(
        heading | {"simulated": simulated, "notes": feedback.notes, "summary": section.summary}
    )
    return [
        Detail(report=report, section=last.key, number=number, data=data)
        for number, data in enumerate(section.details, 1)
    ]


def _keep(report: Report, details: list[Detail], frozen: list[Snapshot]) -> None:
    with writing():
        report.study.reports.all().delete()
        report.save()
        report.snapshots.set(frozen)
        Detail.objects.bulk_create(details, batch_size=500)
        unused = Snapshot.objects.filter(stage__study=report.study, reports=None, users=None)
        unused.only("pk").delete()


class _OwnNotes(Feedback):
    """Keeps a section's notes apart, and passes its progress on."""

    def __init__(self, outer: Feedback) -> None:
        super().__init__()
        self._outer = outer

    def progress(self, step: str, done: int, total: int) -> None:
        self._outer.progress(step, done, total)
