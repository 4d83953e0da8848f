"""Lists to paste into a platform's own site, and the whole payroll as a table."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from annotation.design.platforms import PLATFORMS
from annotation.models import Link, Stage
from annotation.payments.money import total
from annotation.payments.payroll import Payee

# An id comes from an address that anybody can edit. One with a comma could set its own bonus.
_SAFE_ID = re.compile(r"\w[\w@.+-]*", re.ASCII)


@dataclass
class PaymentList:
    """The people to pay through one link. If `platform` is empty, they have no usable id."""

    platform: str
    # The key of the platform's link, which a replacement shares. Empty for the open link.
    link_key: str
    currency: str
    # How often these people had been invited back. Each time is a submission of its own.
    invited_back: int
    completed: list[Payee] = field(default_factory=list)
    owed: list[Payee] = field(default_factory=list)

    @property
    def title(self) -> str:
        again = {0: "", 1: ", invited back"}.get(self.invited_back)
        again = f", invited back {self.invited_back} times" if again is None else again
        if not self.platform:
            return f"People without a platform's id{again}"
        name, key = PLATFORMS[self.platform].name, self.link_key or "the open link"
        return (name if key == self.platform else f"{name}, through {key}") + again

    @property
    def approvals(self) -> str:
        return ",".join(x.outside_id for x in self.completed)

    @property
    def bonuses(self) -> str:
        return "\n".join(f"{x.outside_id},{x.owed(self.currency):.2f}" for x in self.owed)

    @property
    def amount(self) -> Decimal:
        return total(x.owed(self.currency) for x in self.owed)

    @property
    def bonus_ids(self) -> str:
        due = (
            bonus for person in self.owed for bonus in person.due if bonus.currency == self.currency
        )
        return " ".join(str(bonus.pk) for bonus in due)


def payment_lists(people: Sequence[Payee]) -> list[PaymentList]:
    """Puts each reward, and each bonus that is due, on exactly one list."""
    found: dict[tuple[str, str, str, int], PaymentList] = {}

    def list_for(person: Payee, link: Link, currency: str, invited_back: int) -> PaymentList:
        listable = person.platform in PLATFORMS and _SAFE_ID.fullmatch(person.outside_id)
        platform, link_key = (person.platform, link.key) if listable else ("", "")
        key = platform, link_key, currency, invited_back
        return found.setdefault(key, PaymentList(*key))

    for person in people:
        for reward in person.rewards:
            list_for(person, reward.visit.link, reward.currency, reward.number).completed.append(
                person
            )
        latest = person.rewards[-1].number if person.rewards else 0
        for currency in dict.fromkeys(bonus.currency for bonus in person.due):
            list_for(person, person.paid_through.link, currency, latest).owed.append(person)
    return sorted(found.values(), key=lambda x: not x.platform)


def payroll_rows(stage: Stage, people: Sequence[Payee]) -> Iterator[Sequence[object]]:
    """Yields a header, and then a row for each person and each currency that they are paid in."""
    yield (
        *("annotator", "platform", "id", "link", "outcome", "answers", "minutes"),
        *("currency", "reward", "bonuses", "bonuses_due"),
    )
    for person in people:
        paid_in = [*(x.currency for x in person.rewards), *(x.currency for x in person.bonuses)]
        for currency in dict.fromkeys(paid_in or [stage.terms.currency]):
            reward = f"{total(earned):.2f}" if (earned := person.earned(currency)) else ""
            yield (
                *(person.pseudonym, person.platform, person.outside_id),
                *(person.paid_through.link.key, person.outcome),
                *(person.answers, person.minutes, currency, reward),
                *(f"{person.bonus(currency):.2f}", f"{person.owed(currency):.2f}"),
            )
