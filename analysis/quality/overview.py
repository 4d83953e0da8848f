"""The columns of the overview of annotators, for its page and its table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from analysis.quality.conduct import Conduct
from analysis.quality.profiles import Profile
from manyvoices.text.strings import duration


@dataclass(frozen=True)
class OverviewColumn:
    key: str
    heading: str
    meaning: str
    # The attribute of a `Conduct`, and how it reads when it is not None.
    source: str
    words: Callable[[Conduct], str]

    def value(self, conduct: Conduct) -> float | None:
        found: float | None = attrgetter(self.source)(conduct)
        return found

    def text(self, conduct: Conduct) -> str:
        return "–" if self.value(conduct) is None else self.words(conduct)


def _time(own: Conduct) -> str:
    seconds = own.median_seconds or 0
    return f"{seconds:.1f} s" if seconds < 90 else duration(seconds)


def _check_column(key: str, heading: str, meaning: str) -> OverviewColumn:
    def words(own: Conduct) -> str:
        return "{0.right:,} of {0.of:,}".format(getattr(own, key))

    return OverviewColumn(key, heading, meaning, f"{key}.share", words)


COLUMNS = (
    OverviewColumn("answers", "Answers", "Checks apart.", "answers", lambda x: f"{x.answers:,}"),
    OverviewColumn("seconds", "Time a task", "The median.", "median_seconds", _time),
    _check_column("attention", "Attention", "Attention checks passed."),
    _check_column("gold", "Gold", "Gold items right."),
    _check_column("repeat", "Repeats", "Repeats answered much as the first time."),
    OverviewColumn(
        "with_others",
        "With others",
        "1 if they always answer as the others do, 0 if only by chance. Never a flag.",
        "with_others",
        lambda x: f"{x.with_others:.2f}",
    ),
    OverviewColumn(
        "same",
        "Same answer",
        "The share of their answers that are their commonest one.",
        "same_share",
        lambda x: f"{x.same_share:.0%}",
    ),
    OverviewColumn(
        "pasted",
        "Pasted",
        "The share of their characters that were pasted and not typed.",
        "pasted_share",
        lambda x: f"{x.pasted_share:.0%}",
    ),
)


def sort_profiles(people: Sequence[Profile], sort: str) -> list[Profile]:
    """By a column's key, largest first, or with `-` before it smallest first. Blanks go last."""
    column = next((x for x in COLUMNS if x.key == sort.removeprefix("-")), None)
    sign = 1 if sort.startswith("-") else -1

    def place(own: Profile) -> tuple[bool, float]:
        value = column.value(own.conduct) if column else len(own.flags)
        return value is None, sign * (value or 0)

    return sorted(people, key=place)


def table_rows(people: Sequence[Profile]) -> Iterator[Sequence[Any]]:
    counts = ("attention.of", "gold.of", "repeat.of", "skipped")
    yield (
        *("annotator", "kind", "standing", *(x.key for x in COLUMNS)),
        *(*(x.replace(".", "_") for x in counts), "typed_characters", "pasted_characters"),
        *("flags", "evidence"),
    )
    for each in people:
        who, own = each.enrolment.annotator, each.conduct
        yield (
            *(who.pseudonym, who.kind, each.standing, *(x.value(own) for x in COLUMNS)),
            *(*attrgetter(*counts)(own), own.typing.get("typed"), own.typing.get("pasted")),
            *("|".join(x.name for x in each.flags), " ".join(x.evidence for x in each.flags)),
        )
