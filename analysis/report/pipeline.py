"""From a study's records to its results, for its pages and for an export. Imports no Django."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from analysis.report.agreement import agreement_page
from analysis.report.rows import ReportSection, ResultRow, result_row
from analysis.report.sections import (
    ChainAnalysis,
    Finding,
    Section,
    Step,
    analysable_stages,
    chain_paths,
)
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.tabular import TabularTask
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StageRecord, StudyStage
from manyvoices.registry import Registry
from manyvoices.results import SIMULATED, Resampling
from manyvoices.text.embeddings import is_about_failed_load

# By the type of `Chain.analysed`. Its templates are in templates/results/<type>/.
ANALYSES: Registry[ChainAnalysis] = Registry(
    lambda method: method.analyses, core={"form": "analysis.report.forms.stage:analyse_form"}
)

# The section of the details on agreement. No stage can have this key.
AGREEMENT = "_agreement"
# And of the details that are grids of human scores.
GRIDS = "_grids"


@dataclass(frozen=True)
class Chain:
    key: str
    title: str
    steps: Sequence[Step]
    # The round, if this is a pilot.
    pilot: int | None = None

    @property
    def analysed(self) -> StageRecord:
        """The last stage that has an analysis, or else the first."""
        found = [x.record for x in self.steps if x.record.type in ANALYSES]
        return found[-1] if found else self.steps[0].record

    @cached_property
    def kinds(self) -> set[str]:
        return {judgement.kind for step in self.steps for judgement in step.record.judgements}


@dataclass
class Analysis:
    results: list[ResultRow] = field(default_factory=list)
    sections: list[ReportSection] = field(default_factory=list)
    # A line on each variable whose agreement has a page, which is one of the details.
    agreements: list[JSON] = field(default_factory=list)
    # By section, then in order.
    details: dict[str, Sequence[JSON]] = field(default_factory=dict)
    # False when a result is undefined only for lack of a model, which may be there next time.
    final: bool = True


def analyse(
    parts: Sequence[StudyStage],
    resampling: Resampling,
    feedback: ProgressReporter,
    pilots: Sequence[Chain] = (),
) -> Analysis:
    parts, found = analysable_stages(parts), Analysis()
    steps = {x.record.key: Step(x.record, x.drawn_from) for x in parts}
    chains = [
        Chain(path[-1].record.key, path[-1].title, [steps[x.record.key] for x in path])
        for path in chain_paths(parts)
    ]
    sections: dict[str, Section] = {}
    for chain in [*chains, *pilots]:
        if chain.analysed.type in ANALYSES:
            section = _add_section(found, chain, resampling, feedback)
            sections.setdefault(chain.analysed.key, section)
    own = [Chain(x.record.key, x.title, [steps[x.record.key]]) for x in parts]
    _add_agreements(found, [*own, *pilots], sections, resampling, feedback)
    return found


def _add_section(
    found: Analysis, chain: Chain, resampling: Resampling, outer: ProgressReporter
) -> Section:
    feedback, first = _OwnNotes(outer), chain.analysed
    section = ANALYSES[first.type](chain.steps, resampling, feedback)
    _add_findings(found, [] if chain.pilot else section.findings, chain, section)
    found.final &= not any(map(is_about_failed_load, feedback.notes))
    kept = list(found.details.get(GRIDS, []))
    grids = [x for x in section.grids if x.cells and not chain.pilot]
    found.details[GRIDS] = kept + [vars(x) for x in grids]
    # This note stands above the figures on the page, and not among the others.
    explanation = (section.summary.get("common") or {}).get("explanation")
    notes = [note for note in feedback.notes if note != explanation]
    found.sections.append(
        ReportSection(
            key=chain.key,
            title=chain.title,
            type=first.type,
            stage=first.key,
            pilot=bool(chain.pilot),
            simulated="simulated" in chain.kinds,
            answered=bool(chain.kinds),
            notes=notes,
            summary=section.summary,
            details=len(section.details),
            grids=[x.outline() | {"number": n} for n, x in enumerate(grids, len(kept) + 1)],
        )
    )
    found.details[chain.key] = section.details
    return section


def _add_agreements(
    found: Analysis,
    parts: list[Chain],
    sections: dict[str, Section],
    resampling: Resampling,
    feedback: ProgressReporter,
) -> None:
    """For each stage and pilot on its own, whatever its type."""
    asked = [(part, coded) for part in parts for coded in part.steps[0].variables]
    several = len({part.key for part, _ in asked}) > 1
    found.details[AGREEMENT] = pages = list[JSON]()
    for number, (part, coded) in enumerate(asked, 1):
        feedback.progress("Measuring agreement", number - 1, len(asked))
        results, page = agreement_page(coded, resampling)
        record = part.steps[0].record
        question = coded.name if _asks_several(record) else None
        if not part.pilot:
            findings = [Finding(record.key, x, question) for x in results]
            _add_findings(found, findings, part, sections.get(record.key))
        title = " · ".join(filter(None, [part.title if several or not question else "", question]))
        found.agreements.append(
            {"number": number, "key": f"{part.key}/{coded.name}", "title": title}
            | {"stage": record.key, "pilot": part.pilot, "name": coded.name}
            | {"prompt": coded.variable.prompt, "level": coded.variable.level}
            | {"alpha": results[0].as_json()}
        )
        pages.append(page)


def _asks_several(record: StageRecord) -> bool:
    """Questions about a lead's own table have names even when there is only one."""
    task_type = TASK_TYPES[record.type](record.protocols[-1])
    return isinstance(task_type, TabularTask) or len(task_type.variables()) > 1


def _add_findings(
    found: Analysis, findings: Sequence[Finding], chain: Chain, section: Section | None
) -> None:
    stamp = SIMULATED if "simulated" in chain.kinds else ""
    suffix = section and section.signature_suffix
    for finding in findings:
        row = result_row(finding.result, finding.stage, finding.question)
        row["signature"] += (suffix(row["measure"]) if suffix else "") + stamp
        if row not in found.results:
            found.results.append(row)


class _OwnNotes(ProgressReporter):
    """Keeps a section's notes apart, and passes its progress on."""

    def __init__(self, outer: ProgressReporter) -> None:
        super().__init__()
        self._outer = outer

    def progress(self, step: str, done: int, total: int) -> None:
        self._outer.progress(step, done, total)
