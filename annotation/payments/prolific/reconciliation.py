"""Compares Prolific's submissions with our records. Nothing that is read here is stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from annotation.models import Link, Payment, Reward
from annotation.payments.money import PENNY, total
from annotation.payments.payroll import Payee, payees
from annotation.payments.prolific.listing import prolific_study_id
from annotation.payments.prolific.reward_matching import match_rewards
from projects.prolific import responses
from projects.prolific.client import ProlificClient
from projects.prolific.responses import AWAITING, PAID

_UNDER_WAY = ("active", "reserved")
_UNPAID = ("returned", "rejected", "timed out")
# A few people are enough, as a payment reaches everybody or nobody. Each costs a request.
EVIDENCE_SAMPLE = 10


@dataclass(frozen=True)
class SubmissionMatch:
    submission: responses.Submission | None
    person: Payee | None
    # Why a lead should look at it. Empty where the two records agree.
    doubt: str = ""
    reward: Reward | None = None

    @property
    def awaiting(self) -> bool:
        return bool(self.submission and self.submission.status == AWAITING)

    @property
    def auto_approval(self) -> datetime | None:
        return self.submission.auto_approval if self.submission else None

    @property
    def participant(self) -> str:
        if self.submission:
            return self.submission.participant
        return self.person.outside_id if self.person else ""


@dataclass(frozen=True)
class Reconciliation:
    matches: list[SubmissionMatch]

    @property
    def ready(self) -> list[SubmissionMatch]:
        """The submissions of people who did the work, and await approval."""
        return [x for x in self.matches if x.awaiting and not x.doubt]

    @property
    def awaiting(self) -> bool:
        return any(x.awaiting for x in self.matches)

    @property
    def doubtful(self) -> list[SubmissionMatch]:
        return [x for x in self.matches if x.doubt]

    @property
    def unearned(self) -> list[SubmissionMatch]:
        """The submissions that match no reward here, which Prolific will approve all the same."""
        return [x for x in self.matches if x.awaiting and x.doubt]

    @property
    def first_unearned_approval(self) -> datetime | None:
        return _first_approval(self.unearned)

    @property
    def first_ready_approval(self) -> datetime | None:
        return _first_approval(self.ready)

    @property
    def unpaid_screen_outs(self) -> list[Payee]:
        """Those who were screened out here, have no bonus, and will get nothing from Prolific."""
        paid = {x.participant for x in self.submissions if x.status not in _UNPAID}
        people = {
            match.participant: match.person
            for match in self.matches
            if match.submission and match.person and match.participant not in paid
        }
        return [
            x for x in people.values() if x.enrolment.outcome == "screened_out" and not x.bonuses
        ]

    @property
    def submissions(self) -> list[responses.Submission]:
        return [x.submission for x in self.matches if x.submission]

    @property
    def statuses(self) -> list[tuple[str, int]]:
        return Counter(x.status for x in self.submissions).most_common()


def _first_approval(matches: Sequence[SubmissionMatch]) -> datetime | None:
    return min((x.auto_approval for x in matches if x.auto_approval), default=None)


def prolific_payees(link: Link) -> dict[str, Payee]:
    """Returns, by Prolific id, those who came through this link or one that it replaced."""
    return {
        x.outside_id: x
        for x in payees(link.stage)
        if x.platform == "prolific" and any(visit.link.key == link.key for visit in x.visits)
    }


def reconcile(link: Link, client: ProlificClient) -> Reconciliation:
    study = prolific_study_id(link)
    submissions, people = client.submissions(study), prolific_payees(link)
    by_participant = defaultdict(list)
    for submission in submissions:
        by_participant[submission.participant].append(submission)
    rewards = {
        name: match_rewards(person.rewards, by_participant[name], link, client)
        for name, person in people.items()
    }
    times_listed = Counter(x.id for x in submissions)
    matches = []
    for submission in submissions:
        person = people.get(submission.participant)
        reward = rewards.get(submission.participant, {}).get(submission.id)
        doubt = _doubt(submission, person, reward)
        if submission.status == AWAITING and not doubt and times_listed[submission.id] > 1:
            doubt = "Prolific lists this submission for two people."
        matches.append(SubmissionMatch(submission, person, doubt, reward))
    matches += [
        SubmissionMatch(None, person, "Did the work, but Prolific has no submission.", reward)
        for name, person in people.items()
        for reward in person.rewards
        if reward not in rewards[name].values()
        and reward.visit.link.key == link.key
        and reward.visit.outside_study in ("", study)
    ]
    return Reconciliation(matches)


def _doubt(submission: responses.Submission, person: Payee | None, reward: Reward | None) -> str:
    claimed = submission.status in (AWAITING, *PAID)
    if person is None:
        return "There is no record of them here." if claimed else ""
    if reward:
        unpaid = not claimed and submission.status not in _UNDER_WAY
        return "Did the work, but will not be paid. A bonus can make up for it." if unpaid else ""
    if person.completed:
        return "Did the work under another submission." if claimed else ""
    return f"Did not complete: {person.outcome.lower()}." if submission.status == AWAITING else ""


@dataclass(frozen=True)
class BonusEvidence:
    person: Payee
    # The sum of their bonuses by our records, with and without the payment, and by Prolific's.
    if_paid: Decimal
    if_not: Decimal
    theirs: Decimal


def bonus_evidence(payment: Payment, link: Link, client: ProlificClient) -> Sequence[BonusEvidence]:
    """What Prolific shows for the first few people of a payment whose outcome is unknown."""
    submissions = client.submissions(prolific_study_id(link))
    paid = link.stage.payments.filter(state=Payment.State.DONE, currency=payment.currency)
    done = set(paid.values_list("pk", flat=True))
    found = []
    for name, person in prolific_payees(link).items():
        if sent := total(x.amount for x in person.bonuses if x.payment_id == payment.pk):
            details = [client.submission(x.id) for x in submissions if x.participant == name]
            theirs = sum(sum(x.bonus_payments) for x in details if x.participant == name) * PENNY
            earlier = total(x.amount for x in person.bonuses if x.payment_id in done)
            found.append(BonusEvidence(person, earlier + sent, earlier, theirs))
        if len(found) == EVIDENCE_SAMPLE:
            break
    return found
