"""Gives each result its table, its row and its column. Imports no Django."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from analysis.paper.measures import kind_of, name_of, setting
from analysis.paper.sources import PaperSources
from analysis.report.pipeline import AGREEMENT
from annotation.export_format.schema import FEWEST_HOLDERS
from manyvoices.inference.rounding import split_role
from manyvoices.records import JSON, Variable
from methods.codebooks.task import CodebookTask

# Which baseline or ceiling it is, by a setting of its signature or by its measure.
YARDSTICKS = {
    "pooled": "pooled answers",
    "split-half": "split halves",
    "chance": "chance",
    "majority": "annotators' majority",
    "kl_baseline": "uniform",
    "f1_baseline": "commonest code",
    "f1_ceiling": "another coder",
    "f0.5_baseline": "doing nothing",
    "f0.5_ceiling": "other references",
}


@dataclass(frozen=True)
class Place:
    kind: str
    # Empty in a table that has all of a stage's questions.
    question: str
    row: str
    column: str
    # Whether the row is a baseline or a ceiling.
    below: bool = False
    # The measure, where each has a table of its own.
    of: str = ""


def placed(material: PaperSources, stage: str) -> Iterator[tuple[Place, JSON]]:
    placer = Placer(material, stage)
    return ((place, x) for x in placer.results() if (place := placer.place(x)))


class Placer:
    def __init__(self, material: PaperSources, stage: str) -> None:
        self._analysis, self._stage = material.analysis, stage
        self._kind = material.release.kinds(stage)[-1]

    def results(self) -> Iterator[JSON]:
        """A chain's baseline and ceiling go to the stage in which its systems are scored."""
        everything, sections = self._analysis.results, self._analysis.sections
        scored = {(x["stage"], x["measure"]) for x in everything}
        for result in everything:
            (base, role), home = split_role(result["measure"]), result["stage"]
            ends = [x["key"] for x in sections if x["stage"] == home and (x["key"], base) in scored]
            if self._stage in (ends if role and ends and (home, base) not in scored else [home]):
                yield result

    def place(self, result: JSON) -> Place | None:
        question, subject, name = result["question"] or "", result["subject"], name_of(result)
        base, role = split_role(result["measure"])
        kind = kind_of(result["measure"]) or kind_of(base)
        if "|groups:" in result["signature"]:
            return self._of_group(result)
        paired = role in ("difference", "p")
        if kind is None and paired and " − " not in (subject or ""):
            spelt = result["measure"].replace("_", " ").capitalize()
            return Place("by-subject", question, subject or "All", spelt)
        # Nothing says that the subjects of a measure with no wording are systems.
        kind = kind or ("by-subject" if subject or role else "others")
        if kind == "metric-pairs":
            return Place(kind, question, subject, name)
        if not setting(result, "model") and (
            base == "prevalence_uncorrected" or (base == "prevalence_people" and self._by_sample)
        ):
            return None  # No model was run, or the column would repeat the estimates.
        if paired:
            return Place(
                "pairs", question, subject or "", "p" if role == "p" else "Difference", of=name
            )
        if kind in ("games", "difficulty"):
            return Place("difficulty" if role else kind, question, subject or "All", name)
        if role and subject is None:
            which = YARDSTICKS.get(setting(result, role) or result["measure"])
            row = role.capitalize() + (f" ({which})" if which else "")
            return Place(kind, question, row, name_of(result, with_role=False), below=True)
        if kind in ("judges", "grouped", "answer-only"):
            return Place(kind, question, subject or "Annotators", name)
        if kind == "means" and subject is None:
            return Place(kind, "", question, name)
        if kind == "separability":
            return Place(kind, "", f"{name} ({question})" if question else name, "Value")
        if subject is None:
            column = question or "Overall" if kind == "agreement" else "Value"
            return Place(kind, "" if kind == "agreement" else question, name, column)
        version = setting(result, "codebook")
        if kind == "codes" and version.isdigit():
            kind, name = "versions", f"Version {version}"
        if kind in ("answers", "prevalence", "codes", "versions"):
            subject = self._label(question, subject) + " (in all)" * self._is_parent(kind, subject)
        return Place(kind, question, f"{subject}, v{version}" if base == "f1" else subject, name)

    def _of_group(self, result: JSON) -> Place | None:
        """Nothing for a group so small that its figures would be those of single people."""
        question, subject = result["question"] or "", result["subject"]
        if kind_of(result["measure"]) == "attributes":
            return Place("attributes", question, subject, name_of(result))
        own = (x for x in self._groups if question in ("", x[0]))
        for _, attribute, group in sorted(own, key=lambda x: -len(x[2]["name"])):
            key = f"{attribute}={group['name']}"
            if subject == key or (result["measure"] == "share" and subject.startswith(f"{key}: ")):
                option = subject[len(key) + 2 :]
                column = self._label(question, option) if option else name_of(result)
                row = f"{attribute}: {group['name']} ({group['people']:,} annotators)"
                few = group["people"] < FEWEST_HOLDERS
                return None if few else Place("groups", question, row, column)
        return None

    @cached_property
    def _groups(self) -> list[tuple[str, str, JSON]]:
        pages = zip(self._analysis.agreements, self._analysis.details[AGREEMENT], strict=True)
        return [
            (about["name"], each["attribute"], row)
            for about, page in pages
            if about["stage"] == self._stage
            for each in page["groups"]
            for row in each["rows"]
        ]

    @cached_property
    def _by_sample(self) -> bool:
        """Whether every code's prevalence is estimated from the sealed sample alone."""
        estimates = (x for x in self.results() if x["measure"] == "prevalence")
        return all(setting(x, "method") == "people" for x in estimates)

    @cached_property
    def _variables(self) -> dict[str, Variable]:
        return dict(self._kind.variables())

    def _is_parent(self, kind: str, key: str) -> bool:
        families = self._kind.book.families if isinstance(self._kind, CodebookTask) else {}
        return kind == "prevalence" and len(families.get(key, ())) > 1

    def _label(self, question: str, key: str) -> str:
        if isinstance(self._kind, CodebookTask):
            return self._kind.book.name(key)
        variable = self._variables.get(question)
        return (variable.units or variable.labels).get(key, key) if variable else key
