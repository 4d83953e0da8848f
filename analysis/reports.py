"""Computes a study's results from snapshots, and keeps the latest for its pages."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from analysis.agreement.page import agreement_page
from analysis.codebooks.stage import analyse_codebook
from analysis.corrections.chain import analyse_corrections
from analysis.distributions.chain import analyse_chain
from analysis.forms.stage import analyse_form
from analysis.models import Detail, Report
from analysis.pyramids.chain import analyse_pyramids
from analysis.results import Resampling
from analysis.sections import Finding, Section, Step
from annotation import snapshots
from annotation.embeddings import HOW_TO_SUPPLY
from annotation.models import Judgement, Round, Snapshot, Stage
from annotation.records import JSON, StageRecord
from annotation.tasktypes import TASK_TYPES
from projects.feedback import Feedback
from projects.jobs.queue import enqueue
from projects.models import Annotator, Job, Study
from projects.studies import changing
from projects.text import digest
from projects.transactions import CHUNK, delete_in_chunks, reading, writing
from projects.version import VERSION

# By the type of a chain's first stage. Its templates are in templates/results/<type>/.
ANALYSES: dict[str, Callable[[Sequence[Step], Resampling, Feedback], Section]] = {
    "collect": analyse_chain,
    "form": analyse_form,
    "pyramid": analyse_pyramids,
    "correction": analyse_corrections,
    "codebook": analyse_codebook,
}

# The section of the details on agreement. No stage can have this key.
AGREEMENT = "_agreement"


@dataclass(frozen=True)
class _Chain:
    key: str
    title: str
    steps: Sequence[Step]
    # The round, if this is a pilot.
    pilot: int | None = None

    @cached_property
    def kinds(self) -> set[str]:
        return {judgement.kind for step in self.steps for judgement in step.record.judgements}


def study_mark(study: Study, resampling: Resampling | None = None) -> str:
    stages = [
        (x.key, x.title, x.drawn_from_id, x.gold, x.protocol.settings, snapshots.mark(x))
        for x in study.stages.select_related("current_protocol")
    ]
    model = os.environ.get("MANYVOICES_EMBEDDINGS", "")
    return digest([VERSION, model, vars(resampling or Resampling()), stages])


def latest_report(study: Study) -> Report | None:
    return study.reports.exclude(mark="").defer("results").last()


def report_status(study: Study, refresh: bool) -> tuple[Report | None, bool, Job | None]:
    """The latest report, whether there are newer data, and a job that is running or has failed."""
    # The job is read first: if it ends between the two reads, the caller looks once more.
    job, report = study.jobs.filter(kind="report").last(), latest_report(study)
    stale = report is None or report.mark != study_mark(study)
    if refresh and (stale or not (report and report.final)):
        job = enqueue(study, "report", "Computing the results")
    return report, stale, job if job and (job.active or (stale and job.error)) else None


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
            pilots = [x for stage in stages for x in _pilots(stage)]
            excluded = Judgement.objects.filter(exclusion__study=study)
            wider = (
                {x: _step(x, with_excluded=True) for x in stages}
                if excluded.exclude(exclusion__scope="withdrawal").exists()
                else {}
            )

        report = Report(study=study, mark=mark, final=True, results=[], sections=[])
        details = _analyse(report, steps, pilots, resampling, feedback)
        if wider:
            _analyse(
                other := Report(final=True, results=[], sections=[]),
                wider,
                [],
                resampling,
                feedback,
            )
            report.with_excluded = other.results
        if resampling == Resampling():
            frozen = [snapshots.freeze(stage, step.record) for stage, step in steps.items()]
            _keep(report, details, frozen)
    return report


def _analyse(
    report: Report,
    steps: dict[Stage, Step],
    pilots: list[_Chain],
    resampling: Resampling,
    feedback: Feedback,
) -> list[Detail]:
    details = []
    for chain in [*_chains(steps), *pilots]:
        if chain.steps[0].record.type in ANALYSES:
            details += _add_section(report, chain, resampling, feedback)
    own = [_Chain(stage.key, stage.title, [step]) for stage, step in steps.items()]
    return details + _add_agreements(report, own + pilots, resampling, feedback)


def _step(stage: Stage, with_excluded: bool = False) -> Step:
    drawn_from = snapshots.thaw(stage.drawn_from) if stage.drawn_from else None
    return Step(snapshots.read_stage(stage, None, with_excluded), drawn_from)


def _chains(steps: dict[Stage, Step]) -> list[_Chain]:
    """The path from a first stage to each stage that no other one with items draws on."""
    paths: dict[int | None, list[Step]] = {None: []}
    for stage in sorted(steps, key=lambda stage: stage.pk):
        paths[stage.pk] = [*paths.get(stage.source_id, []), steps[stage]]
    sources = {stage.source_id for stage in steps}
    return [_Chain(x.key, x.title, paths[x.pk]) for x in steps if x.pk not in sources]


def _pilots(stage: Stage) -> list[_Chain]:
    """Latest first. A stage's key cannot begin with _, so these keys are free."""
    pilots = stage.rounds.filter(purpose=Round.Purpose.PILOT).order_by("pk")
    records = [
        (n, pilot.pk, snapshots.read_stage(stage, pilot)) for n, pilot in enumerate(pilots, 1)
    ]
    return [
        _Chain(f"_pilot-{n}-{stage.key}", f"Pilot {n} of “{stage.title}”", [Step(record)], pk)
        for n, pk, record in reversed(records)
        if record.judgements
    ]


def _add_section(
    report: Report, chain: _Chain, resampling: Resampling, outer: Feedback
) -> list[Detail]:
    feedback, first = _OwnNotes(outer), chain.steps[0].record
    section = ANALYSES[first.type](chain.steps, resampling, feedback)
    simulated = Annotator.Kind.SIMULATED in chain.kinds
    _add_findings(report, [] if chain.pilot else section.findings, chain)

    report.final &= not any(HOW_TO_SUPPLY in note for note in feedback.notes)
    report.sections.append(
        {"key": chain.key, "title": chain.title, "type": first.type, "stage": first.key}
        | {"pilot": bool(chain.pilot), "simulated": simulated, "answered": bool(chain.kinds)}
        | {"notes": feedback.notes, "summary": section.summary, "details": len(section.details)}
    )
    return [
        Detail(report=report, section=chain.key, number=number, data=data)
        for number, data in enumerate(section.details, 1)
    ]


def _add_agreements(
    report: Report, parts: list[_Chain], resampling: Resampling, feedback: Feedback
) -> list[Detail]:
    """For each stage and pilot on its own, whatever its type."""
    asked = [(part, coded) for part in parts for coded in part.steps[0].variables]
    several = len({part.key for part, _ in asked}) > 1
    details = []
    for number, (part, coded) in enumerate(asked, 1):
        feedback.progress("Measuring agreement", number - 1, len(asked))
        results, page = agreement_page(coded, resampling)
        record = part.steps[0].record
        question = coded.name if _asks_several(record) else None
        if not part.pilot:
            _add_findings(report, [Finding(record.key, x, question) for x in results], part)
        title = " · ".join(filter(None, [part.title if several or not question else "", question]))
        report.agreements.append(
            {"number": number, "key": f"{part.key}/{coded.name}", "title": title}
            | {"stage": record.key, "pilot": part.pilot, "name": coded.name}
            | {"prompt": coded.variable.prompt, "level": coded.variable.level}
            | {"alpha": results[0].as_json()}
        )
        details.append(Detail(report=report, section=AGREEMENT, number=number, data=page))
    return details


def _asks_several(record: StageRecord) -> bool:
    """A form's questions have names even when there is only one."""
    kind = TASK_TYPES[record.type](record.protocols[-1])
    return record.type in ("form", "codebook") or len(kind.variables()) > 1


def _add_findings(report: Report, findings: Sequence[Finding], chain: _Chain) -> None:
    stamp = "|annotators:simulated" if Annotator.Kind.SIMULATED in chain.kinds else ""
    for finding in findings:
        row: JSON = finding.result.as_json() | {
            "stage": finding.stage,
            "question": finding.question,
        }
        row["signature"] += stamp
        if row not in report.results:
            report.results.append(row)


def _keep(report: Report, details: list[Detail], frozen: list[Snapshot]) -> None:
    """Writes in chunks, so that annotators do not wait. Without its mark a report is unseen."""
    mark, report.mark = report.mark, ""
    with writing():
        report.save()
        report.snapshots.set(frozen)
    for start in range(0, len(details), CHUNK):
        with writing():
            Detail.objects.bulk_create(details[start : start + CHUNK])
    earlier = report.study.reports.exclude(pk=report.pk)
    with writing():
        report.mark = mark
        report.save(update_fields=["mark"])
        earlier.update(mark="")
    delete_in_chunks(Detail.objects.filter(report__in=earlier))
    with writing():
        earlier.only("pk").delete()
        unused = Snapshot.objects.filter(stage__study=report.study, reports=None, users=None)
        unused.only("pk").delete()


class _OwnNotes(Feedback):
    """Keeps a section's notes apart, and passes its progress on."""

    def __init__(self, outer: Feedback) -> None:
        super().__init__()
        self._outer = outer

    def progress(self, step: str, done: int, total: int) -> None:
        self._outer.progress(step, done, total)
