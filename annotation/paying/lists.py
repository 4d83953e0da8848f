"""Lists to paste into a platform's own site, and the whole payroll as a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from annotation.crowd.platforms import PLATFORMS
from annotation.models import Link, Stage
from annotation.paying.money import total
from annotation.paying.payroll import Payee

# An id comes from an address that anybody can edit. With a comma, it could name its own bonus.
_PLAIN = re.compile(r"\w[\w@.+-]*", re.ASCII)


@dataclass
class Sheet:
    """The people of one study on one platform. With no platform, those who cannot be listed."""

    platform: str
    link: Link | None
    completed: list[Payee] = field(default_factory=list)
    owed: list[Payee] = field(default_factory=list)

    @property
    def title(self) -> str:
        if not self.platform:
            return "People without a platform's id"
        name, key = PLATFORMS[self.platform].name, self.link.key if self.link else "the open link"
        return name if key == self.platform else f"{name}, through {key}"

    @property
    def approvals(self) -> str:
        return ",".join(x.outside_id for x in self.completed)

    @property
    def bonuses(self) -> str:
        return "\n".join(f"{x.outside_id},{x.owed:.2f}" for x in self.owed)

    @property
    def amount(self) -> Decimal:
        return total(x.owed for x in self.owed)

    @property
    def bonus_ids(self) -> str:
        return " ".join(str(bonus.pk) for x in self.owed for bonus in x.due)


def sheets(people: Sequence[Payee]) -> list[Sheet]:
    found: dict[tuple[str, Link | None], Sheet] = {}

    def sheet(person: Payee, link: Link) -> Sheet:
        plain = person.platform in PLATFORMS and _PLAIN.fullmatch(person.outside_id)
        platform = person.platform if plain else ""
        key = platform, link if plain and link.kind == Link.Kind.PLATFORM else None
        return found.setdefault(key, Sheet(*key))

    for person in people:
        for link in person.links if person.completed else ():
            if (listed := sheet(person, link).completed)[-1:] != [person]:
                listed.append(person)
        if person.due:
            sheet(person, person.links[-1]).owed.append(person)
    return sorted(found.values(), key=lambda x: not x.platform)


def payroll_rows(stage: Stage, people: Sequence[Payee]) -> Iterator[Sequence[object]]:
    terms = stage.terms
    yield (
        *("annotator", "platform", "id", "link", "outcome", "answers", "minutes"),
        *("currency", "reward", "bonuses", "bonuses_due"),
    )
    for x in people:
        reward = f"{terms.reward:.2f}" if x.completed and terms.reward is not None else ""
        yield (
            *(x.pseudonym, x.platform, x.outside_id, x.links[-1].key, x.outcome, x.answers),
            *(x.minutes, terms.currency, reward, f"{x.bonus:.2f}", f"{x.owed:.2f}"),
        )
