"""An annotator's turn: one transaction saves what they did and claims their next task."""

import time
from collections.abc import Callable
from dataclasses import replace

from annotation.assignment import endings, sql, steps
from annotation.assignment.sql import EnrolmentState, HeldLease, WorkContext
from annotation.assignment.states import Conflict, NotYourLease, Turn, at_limit
from annotation.crowd import rewards, visits
from annotation.design import check_schedule, known_items
from annotation.models import Enrolment, Judgement, Lease, Stage
from annotation.tasktypes.base import InvalidAnswer
from annotation.tasktypes.capabilities import Assisted
from manyvoices.records import JSON
from manyvoices.text.strings import is_plain
from projects.database.group_commit import run_in_group_commit
from projects.database.transactions import write_transaction

# Does what the annotator asked, inside the transaction. It may decide what they see next.
Action = Callable[[EnrolmentState], Turn | None]
Barred = Enrolment.Barred
_RUNNING = (Stage.State.OPEN, Stage.State.PAUSED)


def resume(desk: WorkContext) -> Turn:
    """The lease already held, the next step before the work, or a new lease."""
    return _run_turn(desk, None)


def go_on(desk: WorkContext) -> Turn:
    """As `resume`, but also past an ending that the person can take back.

    Those are a pilot's end, a first try of the test, a refusal to consent, and having skipped
    every task that is left.
    """

    def think_again(standing: EnrolmentState) -> Turn | None:
        if desk.piloted:
            sql.set_piloted(desk, False)
        if standing.barred in (Barred.NO_CONSENT, Barred.DECLINED):
            sql.update_enrolment(desk, standing, barred="")
        if not (sql.free_and_held_places(desk)[0] or sql.held_lease(desk)):
            sql.offer_skipped_again(desk)
        return _next_turn(replace(desk, piloted=False), standing, resuming=True, second_try=True)

    return _run_turn(replace(desk, piloted=False), think_again)


def take_step(desk: WorkContext, body: JSON) -> Turn:
    """Answers the consent text, the content warning or the questionnaire."""
    return _run_turn(desk, lambda standing: steps.answer_step(desk, standing, body))


def submit(
    desk: WorkContext, lease: int, sent: object, revise: bool = False, typing: JSON | None = None
) -> Turn:
    hold = _own_lease(desk, lease)
    answer, passed = hold.task_type.accept(hold.item, hold.layout, sent), None
    if hold.expected:
        codings = hold.task_type.codings(hold.item, answer)
        passed = known_items.is_right(hold.expected["gold"], hold.task_type.variables(), codings)
    pilot_ended = not hold.use and hold.round != desk.round

    def save(standing: EnrolmentState) -> Turn | None:
        state, before, visit = sql.lock_lease(hold)
        if state == Lease.State.ANSWERED:
            # Even the same answer is refused, or a stranger could find it out by trying each.
            if not visits.owns(desk.annotator, desk.visit, visit):
                raise Conflict("This task was answered in another browser.")
            if before != sent:
                _revise(desk, standing, hold, answer, revise)
                sql.end_lease(hold, Lease.State.ANSWERED, sent)
        elif standing.halted == Enrolment.Halted.WITHDRAWN:
            raise Conflict("You have withdrawn from this study, so nothing more is saved.")
        else:
            standing.may_hold = state != Lease.State.HELD  # Nobody holds two leases.
            sql.answer_lease(desk, hold, sent, passed, typing if desk.mix["typing"] else None)
            if hold.use:
                _save_check(desk, standing, hold, answer, passed)
            else:
                _save(desk, standing, hold, answer, late=state != Lease.State.HELD)
        return steps.feedback(desk, standing, hold, passed) if hold.use == "practice" else None

    return _run_turn(replace(desk, piloted=True) if pilot_ended else desk, save)


def renew_lease(desk: WorkContext, lease: int, draft: JSON | None) -> None:
    """Renews a long task's lease, and keeps its draft. A lapsed one takes its place if it can."""
    hold = _own_lease(desk, lease)
    if not (hold.task_type.keeps_drafts and is_plain(draft)):
        raise InvalidAnswer("This task keeps no such draft.")
    with write_transaction():
        standing, (state, _, visit) = sql.lock_enrolment(desk), sql.lock_lease(hold)
        if state not in (Lease.State.HELD, Lease.State.EXPIRED) or standing.halted:
            return
        anothers = not visits.owns(desk.annotator, desk.visit, visit)
        if draft is not None and not anothers:
            sql.save_draft(desk, hold, draft)
        wanted = hold.round == desk.round and desk.state == Stage.State.OPEN and standing.cleared
        if state == Lease.State.HELD or (
            wanted
            and not (standing.barred or _why_no_more_tasks(desk, standing) or sql.held_lease(desk))
            and sql.take_place(hold.task)
        ):
            sql.renew(desk, hold, anew=state != Lease.State.HELD)
    if draft is not None and anothers:
        raise Conflict("This task was begun in another browser, so your draft stays in this one.")


def skip(desk: WorkContext, lease: int) -> Turn:
    """Gives the place back. The task is not offered to this annotator again."""
    if (hold := _own_lease(desk, lease)).use == "test":
        raise InvalidAnswer("This is part of the test, and cannot be skipped.")
    return _run_turn(desk, lambda _: _give_back(hold, Lease.State.SKIPPED))


def stop(desk: WorkContext) -> Turn:
    """Gives back the place held, and claims no other. The annotator may come back later."""
    with write_transaction():
        standing = sql.lock_enrolment(desk)
        _release_held_lease(desk)
        reason = standing.halted or standing.barred or _why_no_more_tasks(desk, standing)
        if not reason:
            free, _ = sql.free_and_held_places(desk)
            reason = "stopped" if free else endings.out_of_tasks(desk, standing)
        return endings.paid_already(desk, standing) or endings.done(desk, standing, reason)


def leave_unchanged(desk: WorkContext, reason: str) -> Turn:
    """A way out for a browser that has no say in where the person stands."""
    with write_transaction():
        standing = sql.lock_enrolment(desk)
        if standing.outcome == "done":
            return replace(endings.done(desk, standing, reason), reason=reason)
    return Turn("done", standing, reason=reason, outcome="left")


def last_answer(desk: WorkContext) -> Turn:
    """The task that this browser answered last, for revising."""
    first_answers = Judgement.objects.filter(
        annotator=desk.annotator,
        lease__enrolment=desk.enrolment,
        lease__visit__in=visits.proven_ids(desk.annotator, desk.visit),
        round__in=(desk.round, desk.check_round),
        revision=0,
        outdated=0,
    ).exclude(lease__use__in=known_items.ANNOUNCED_USES)
    with write_transaction():
        standing = sql.lock_enrolment(desk)
    last = first_answers.values_list("lease", "lease__sent").last()
    if last is None or standing.halted:
        raise Conflict("There is no earlier answer to go back to.")
    return Turn("revise", standing, _own_lease(desk, last[0]), details={"answer": last[1]})


def _run_turn(desk: WorkContext, act: Action | None) -> Turn:
    if desk.overdue:
        # In a transaction of its own, because it locks many tasks.
        with write_transaction():
            sql.expire_overdue(desk)
    resuming = act is None

    def work() -> Turn | None:
        standing = sql.lock_enrolment(desk)
        return (act and act(standing)) or _next_turn(desk, standing, resuming)

    while (turn := run_in_group_commit(work)) is None:
        # The only free places are in rows that other requests have locked. Waiting for them
        # inside the transaction could deadlock, so the work is committed and we look again.
        act = None
        time.sleep(0.003)
    return turn


def _next_turn(
    desk: WorkContext, standing: EnrolmentState, resuming: bool, second_try: bool = False
) -> Turn | None:
    if not standing.halted and (ending := endings.paid_already(desk, standing)):
        return ending
    turn = _step_or_task(desk, standing, resuming, second_try)
    # They are at work again. `left` holds until they answer: see `_save`.
    if turn and not turn.outcome and standing.outcome not in ("", "done", "left"):
        sql.update_enrolment(desk, standing, outcome="")
    return turn


def _step_or_task(
    desk: WorkContext, standing: EnrolmentState, resuming: bool, second_try: bool
) -> Turn | None:
    if reason := _why_shut_out(standing):
        return endings.done(desk, standing, reason)
    hold = sql.held_lease(desk) if standing.may_hold else None
    if hold and hold.use not in known_items.ANNOUNCED_USES:
        return Turn("task", standing, hold)
    reason = _why_no_more_tasks(desk, standing)
    # A check may follow the last task too, or that task would be known to be the last but one.
    working = standing.cleared and desk.state == Stage.State.OPEN and not desk.revoked
    if working and reason in ("", "limit") and (extra := _due_check(desk, standing)):
        endings.complete_if_finished(desk, standing)
        return Turn("task", standing, extra)
    if reason:
        return endings.done(desk, standing, reason)
    if desk.state == Stage.State.PAUSED:
        return endings.wait(desk, standing, "paused")
    # Nobody is asked anything for a study that has no work left.
    if not standing.cleared and any(sql.free_and_held_places(desk)):
        if step := steps.next_step(desk, standing, hold, second_try):
            return step
        if standing.barred:
            return endings.done(desk, standing, standing.barred)
    if standing.cleared and (hold := sql.claim(desk, lapsed_first=resuming)):
        return Turn("task", standing, hold)
    free, held = sql.free_and_held_places(desk)
    if free:
        return None
    reason = endings.out_of_tasks(desk, standing)
    if held and reason != "skipped":
        return endings.wait(desk, standing)
    return endings.done(desk, standing, reason)


def _due_check(desk: WorkContext, standing: EnrolmentState) -> HeldLease | None:
    for kind, place in check_schedule.due_checks(
        desk.mix, desk.seed, standing.answered, standing.mixed
    ):
        sql.update_enrolment(desk, standing, mixed=place)
        if hold := sql.claim_check(desk, kind):
            return hold
    return None


def _save(
    desk: WorkContext, standing: EnrolmentState, hold: HeldLease, answer: JSON, late: bool
) -> None:
    """A late answer takes its place if that is still free, and is otherwise kept as surplus."""
    free = not (
        late
        and (_why_shut_out(standing) or _why_no_more_tasks(replace(desk, piloted=False), standing))
    )
    counts = free and (not late or sql.take_place(hold.task))
    status = Judgement.Status.COUNTED if counts else Judgement.Status.SURPLUS
    sql.insert_judgement(desk, hold, answer, status)
    if counts and isinstance(hold.task_type, Assisted):
        sql.replace_outdated(desk, hold)
    if hold.round != desk.round:
        sql.set_piloted(desk, True)
        if not (_why_shut_out(standing) or standing.outcome == "left"):
            endings.earn(desk, standing)
        return
    sql.update_enrolment(desk, standing, answered=standing.answered + 1)
    if standing.outcome == "left" and not standing.halted:
        sql.update_enrolment(desk, standing, outcome="")
    if late and at_limit(desk, standing):
        _release_held_lease(desk)


def _save_check(
    desk: WorkContext, standing: EnrolmentState, hold: HeldLease, answer: JSON, passed: bool | None
) -> None:
    sql.insert_judgement(desk, hold, answer, Judgement.Status.CHECK)
    if hold.use not in known_items.ANNOUNCED_USES:
        sql.update_enrolment(desk, standing, extras=standing.extras + 1)
    most = hold.use == "attention" and passed is False and desk.mix["stop_after_failed"]
    if most and sql.failed_attention_checks(desk) >= most:
        waived = Enrolment.objects.filter(pk=desk.enrolment, readmitted=True).exists()
        if not waived:
            sql.update_enrolment(desk, standing, barred=Barred.FAILED_CHECKS.value)
            if rewards.forfeit(desk.enrolment, standing.invited_back):
                sql.update_enrolment(desk, standing, outcome="failed_checks")


def _why_shut_out(standing: EnrolmentState) -> str:
    """The rules are looked at anew each time, as the person may have come to meet them."""
    return standing.halted or (standing.barred if standing.barred != Barred.INELIGIBLE else "")


def _why_no_more_tasks(desk: WorkContext, standing: EnrolmentState) -> str:
    """Why this annotator may take no further place, if so."""
    if desk.piloted:
        return "piloted"
    if at_limit(desk, standing):
        return "limit"
    return "closed" if desk.state not in _RUNNING else "revoked" if desk.revoked else ""


def _own_lease(desk: WorkContext, lease: int) -> HeldLease:
    hold = sql.find_lease(desk, lease) if 0 < lease < 2**63 else None
    if hold is None:
        raise NotYourLease("This task was not given to you. Reload the page to get your own.")
    return hold


def _revise(
    desk: WorkContext, standing: EnrolmentState, hold: HeldLease, answer: JSON, asked: bool
) -> None:
    if not asked or hold.use in known_items.ANNOUNCED_USES:
        raise Conflict("You have already given another answer to this task.")
    if desk.state not in _RUNNING or desk.revoked:
        raise Conflict("The study has closed, so your earlier answer stands.")
    before = sql.supersede(hold)
    if before is None or standing.halted or before[0] == Judgement.Status.EXCLUDED:
        raise Conflict("This answer can no longer be changed.")
    sql.insert_judgement(desk, hold, answer, before[0], before[1] + 1)


def _release_held_lease(desk: WorkContext) -> None:
    """A check or a repeat holds no place, and waits for the annotator's return."""
    if (hold := sql.held_lease(desk)) and not hold.use:
        _give_back(hold, Lease.State.EXPIRED)


def _give_back(hold: HeldLease, state: str) -> None:
    before, *_ = sql.lock_lease(hold)
    if before == Lease.State.ANSWERED:
        raise Conflict("You have already answered this task.")
    sql.end_lease(hold, state)
    if before == Lease.State.HELD and not hold.use:
        sql.free_places(hold.task)
