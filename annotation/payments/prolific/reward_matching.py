"""Decides which of a person's submissions on Prolific each of their rewards belongs to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from annotation.models import Link, Reward
from projects.prolific.client import ProlificClient, ProlificRefusal
from projects.prolific.responses import AWAITING, ID, PAID, Submission

# How far this server's clock may be behind Prolific's.
CLOCK_SKEW = timedelta(minutes=5)


def match_rewards(
    rewards: Sequence[Reward], submissions: Sequence[Submission], link: Link, client: ProlificClient
) -> dict[str, Reward]:
    """The reward for each of one person's submissions that has one, by the submission's id.

    No reward is used twice. A reward goes to the submission that its session names. If Prolific
    has none of that name for the person, it goes to one that they had begun by then.
    """
    free, matched = list(rewards), dict[str, Reward]()
    listed = {submission.id for submission in submissions}

    def take(submission: Submission, candidates: Iterable[Reward]) -> None:
        if submission.id not in matched and (reward := next(iter(candidates), None)):
            matched[submission.id] = reward
            free.remove(reward)

    def with_session(*ids: str) -> Iterator[Reward]:
        return (reward for reward in free if reward.visit.session in ids)

    def unclaimed(submission: Submission) -> Iterator[Reward]:
        for reward in free:
            if (
                reward.visit.session not in listed
                and reward.visit.link.key == link.key
                and (submission.started_at or reward.created) <= reward.created + CLOCK_SKEW
                and not _is_submission_of(submission.participant, reward.visit.session, client)
            ):
                yield reward

    # Paid submissions go first, and use up a reward even if it names another. That other one is
    # then not approved as well.
    paid = [submission for submission in submissions if submission.status in PAID]
    for submission in paid:
        take(submission, with_session(submission.id))
    for submission in paid:
        take(submission, unclaimed(submission))
        take(submission, with_session(*listed))
    for submission in submissions:
        take(submission, with_session(submission.id))
    for submission in sorted(submissions, key=lambda each: each.status != AWAITING):
        take(submission, unclaimed(submission))
    return matched


def _is_submission_of(participant: str, session: str, client: ProlificClient) -> bool:
    """Whether the session is their submission in another study, which then pays for the work."""
    if not re.fullmatch(ID, session):
        return False
    try:
        return client.submission(session).participant == participant
    except ProlificRefusal as error:
        if error.status not in (400, 403, 404):
            raise
        # A submission that this token may not read can be in a colleague's study.
        return error.status == 403
