"""A stage as an export records it, with what the texts ask about it again and again."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analysis.paper.prose.wording import quote
from analysis.paper.sources import PaperSources
from analysis.report.rows import ReportSection, ResultRow
from annotation.design.terms import TermsOptions
from annotation.tasktypes.base import TaskType
from manyvoices.records import JSON


@dataclass(frozen=True)
class ExportedStage:
    material: PaperSources
    # Its part of `study.json`.
    about: JSON

    @property
    def key(self) -> str:
        return str(self.about["key"])

    @property
    def type(self) -> str:
        return str(self.about["type"])

    @property
    def title(self) -> str:
        return str(self.about["title"])

    @property
    def facts(self) -> JSON:
        """Counts come from here, as the tables may lack the test split."""
        return dict(self.about["facts"])

    def rows(self, table: str) -> list[JSON]:
        return self.material.release.rows(table, self.key)

    @cached_property
    def kinds(self) -> list[TaskType[Any, Any]]:
        return self.material.release.kinds(self.key)

    @cached_property
    def kind(self) -> TaskType[Any, Any]:
        """Under the last version that has judgements, if any has."""
        used = [x["version"] for x in self.facts["versions"] if x["judgements"]]
        return self.kinds[max(used, default=0) - 1]

    @cached_property
    def all_terms(self) -> list[TermsOptions]:
        """Unchecked, as withholding a name can take a text beyond its limit."""
        return [_terms(x["settings"]) for x in self.about["terms"]]

    @property
    def terms(self) -> TermsOptions:
        return self.all_terms[-1]

    @property
    def live(self) -> bool:
        """Whether people worked on it here, and so met its terms."""
        return bool(self.facts["people"] and self.facts["people"]["answered"])

    @property
    def simulated(self) -> bool:
        return bool(self.facts["simulated"]) and not self.live

    @property
    def foreign(self) -> bool:
        """Whether it has judgements by people of whom the record knows nothing."""
        return bool(self.facts["imported"]) and not self.simulated

    @property
    def begun(self) -> bool:
        return bool(self.facts["judgements"] or self.live)

    @property
    def source(self) -> "ExportedStage | None":
        key = self.about["from"]
        return ExportedStage(self.material, self.material.release.stages[key]) if key else None

    @property
    def root(self) -> "ExportedStage":
        return source.root if (source := self.source) else self

    @property
    def sections(self) -> list[ReportSection]:
        return [x for x in self.material.analysis.sections if x["key"] == self.key]

    @cached_property
    def results(self) -> list[ResultRow]:
        return [x for x in self.material.analysis.results if x["stage"] == self.key]

    def has(self, measure: str) -> bool:
        return any(x["measure"] == measure and x["value"] is not None for x in self.results)


def exported_stages(material: PaperSources) -> list[ExportedStage]:
    return [ExportedStage(material, x) for x in material.study["stages"]]


def by_stage(material: PaperSources, tell: Callable[[ExportedStage], str]) -> list[str]:
    """What there is to say of the stages that were begun, once for all that it holds for."""
    begun = [x for x in exported_stages(material) if x.begun]
    said: dict[str, list[str]] = {}
    for stage in begun:
        said.setdefault(tell(stage), []).append(quote(stage.title))
    if len(said) == 1:
        return list(filter(None, said))
    return [f"{', '.join(titles)}: {text}" for text, titles in said.items() if text]


def _terms(settings: JSON) -> TermsOptions:
    texts = {x: settings[x] for x in ("about", "contact", "consent", "warning")}
    return TermsOptions.model_validate(settings | dict.fromkeys(texts, "")).model_copy(update=texts)
