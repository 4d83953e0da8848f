"""Which outcome, and so which code, somebody has when they wait or leave."""

from annotation.assignment import sql
from annotation.assignment.sql import EnrolmentState, WorkContext
from annotation.assignment.states import Turn, at_limit
from annotation.crowd import rewards
from annotation.design.platforms import Outcome
from annotation.models import Reward

# For somebody who has answered nothing. Any other reason gives `left`.
_WITHOUT_WORK: dict[str, Outcome] = {
    **dict.fromkeys(("no_consent", "declined", "withdrawn"), "no_consent"),
    **dict.fromkeys(("screened_out", "failed_test", "ineligible", "blocked"), "screened_out"),
    **dict.fromkeys(("nothing_left", "closed", "revoked", "held"), "full"),
}
# The reasons for leaving while the study may still have work for them.
_WITH_TASKS_LEFT = ("stopped", "withdrawn", "paused", "no_consent", "declined")
# The reason for somebody who has completed, in a browser or batch that did not earn the code.
TOOK_PART = "took_part"


def done(desk: WorkContext, standing: EnrolmentState, reason: str) -> Turn:
    outcome = _outcome(desk, standing, reason)
    if outcome == "done":
        return _completed(desk, standing, Turn("done", standing, reason=reason, outcome=outcome))
    if outcome != standing.outcome:
        sql.update_enrolment(desk, standing, outcome=outcome)
    return Turn("done", standing, reason=reason, outcome=outcome)


def wait(desk: WorkContext, standing: EnrolmentState, reason: str = "") -> Turn:
    """The reply has a code too, and somebody who is given the completion code may use it."""
    outcome = _outcome(desk, standing, reason or "held")
    turn = Turn("wait", standing, reason=reason, outcome=outcome)
    return _completed(desk, standing, turn) if outcome == "done" else turn


def out_of_tasks(desk: WorkContext, standing: EnrolmentState) -> str:
    """The reason for somebody who has met every task that has a free place."""
    if sql.skipped_with_places(desk) and _outcome(desk, standing, "finished") != "done":
        return "skipped"
    return "finished" if standing.worked else "nothing_left"


def complete_if_finished(desk: WorkContext, standing: EnrolmentState) -> None:
    """For somebody who is about to get a check, and who may have no task left after it."""
    if standing.outcome == "done" or not standing.worked:
        return
    if at_limit(desk, standing) or (
        not sql.free_and_held_places(desk)[0] and _outcome(desk, standing, "finished") == "done"
    ):
        earn(desk, standing, provisional=True)


def earn(desk: WorkContext, standing: EnrolmentState, provisional: bool = False) -> None:
    rewards.earn(desk.enrolment, desk.visit, provisional)
    standing.outcome = "done"


def paid_already(desk: WorkContext, standing: EnrolmentState) -> Turn | None:
    """The ending for a submission in which more work could not be paid for."""
    if standing.outcome == "done":
        if rewards.is_other_submission(desk.enrolment, desk.visit):
            return done(desk, standing, "finished")
    elif standing.invited_back:
        # A platform pays a session once, so the new work belongs in a new one.
        earlier = rewards.reward_of(desk.annotator, desk.visit)
        if earlier and earlier.visit.session:
            return Turn("done", standing, reason="limit", outcome="done")
    return None


def _outcome(desk: WorkContext, standing: EnrolmentState, reason: str) -> Outcome:
    if standing.outcome == "done":
        return "done"
    if standing.barred == "failed_checks":
        return "failed_checks"
    if not standing.worked:
        return _WITHOUT_WORK.get(reason, "left")
    # Whoever left early has not finished just because others have filled the study since.
    if standing.outcome == "left":
        return "left"
    if at_limit(desk, standing):
        return "done"
    leaves_early = desk.per_annotator is None and reason in _WITH_TASKS_LEFT
    if leaves_early and not rewards.has_worked_long_enough(desk.enrolment):
        return "left"
    if desk.per_annotator is None or reason in ("closed", "revoked"):
        return "done" if sql.skipped_with_places(desk) <= standing.worked else "left"
    ran_out = reason in ("finished", "held") and not sql.skipped_with_places(desk)
    return "done" if ran_out else "left"


def _completed(desk: WorkContext, standing: EnrolmentState, turn: Turn) -> Turn:
    if standing.outcome != "done":
        earn(desk, standing)
    if desk.visit is None:  # A simulated annotator.
        return turn
    if (reward := rewards.reward_of(desk.annotator, desk.visit)) is None:
        reason = "withdrawn" if turn.reason == "withdrawn" else TOOK_PART
        return Turn("done", standing, reason=reason, outcome="full")
    if reward.provisional:
        Reward.objects.filter(pk=reward.pk).update(provisional=False)
    return turn
