"""An annotator's turn: one transaction saves what they did and claims their next task."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from annotation.assignment import sql
from annotation.assignment.sql import Desk, Hold
from annotation.models import Enrolment, Judgement, Lease, Stage
from annotation.records import JSON
from projects.batching import write_briefly
from projects.errors import InputError
from projects.models import Annotator
from projects.transactions import writing

Reason = Literal["limit", "finished", "nothing_left", "closed", "stopped", "paused", "piloted"]
# Does what the annotator asked, inside the transaction. Takes and returns their count of answers.
Act = Callable[[int], int]
_RUNNING = (Stage.State.OPEN, Stage.State.PAUSED)


class NotYourLease(InputError):
    pass


class Conflict(InputError):
    pass


@dataclass(frozen=True)
class Turn:
    state: Literal["task", "revise", "wait", "done"]
    answered: int
    hold: Hold | None = None
    reason: Reason | None = None
    sent: JSON | None = None


def enrol(stage: Stage, annotator: Annotator) -> None:
    if not Enrolment.objects.filter(stage=stage, annotator=annotator).exists():
        with writing():
            Enrolment.objects.get_or_create(stage=stage, annotator=annotator)


def resume(desk: Desk) -> Turn:
    """The lease already held, or a new one."""
    return _turn(desk, None)


def go_on(desk: Desk) -> Turn:
    """As `resume`, also for somebody who was left with their code when a pilot ended."""
    if desk.piloted:
        with writing():
            sql.set_piloted(desk, False)
    return resume(replace(desk, piloted=False))


def submit(desk: Desk, lease: int, sent: object, revise: bool = False) -> Turn:
    hold = _own(desk, lease)
    answer = hold.task_type.accept(hold.item, hold.layout, sent)
    pilot_ended = hold.round != desk.round

    def save(answered: int) -> int:
        state, before = sql.lease_state(hold)
        if state == Lease.State.ANSWERED:
            if before != sent:
                _revise(desk, hold, answer, revise)
                sql.end_lease(hold, Lease.State.ANSWERED, sent)
            return answered
        # A late answer takes its place if that is still free, and is otherwise kept as surplus.
        late = state != Lease.State.HELD
        counts = not late or (_stopper(desk, answered) is None and sql.take_place(hold.task))
        status = Judgement.Status.COUNTED if counts else Judgement.Status.SURPLUS
        sql.end_lease(hold, Lease.State.ANSWERED, sent)
        sql.insert_judgement(desk, hold, answer, status)
        if pilot_ended:
            sql.set_piloted(desk, True)
            return answered
        sql.count_answer(desk)
        if late and _stopper(desk, answered + 1) == "limit":
            _give_back(sql.held_lease(desk), Lease.State.EXPIRED)
        return answered + 1

    return _turn(replace(desk, piloted=True) if pilot_ended else desk, save)


def skip(desk: Desk, lease: int) -> Turn:
    """Gives the place back. The task is not offered to this annotator again."""
    hold = _own(desk, lease)

    def give_back(answered: int) -> int:
        _give_back(hold, Lease.State.SKIPPED)
        return answered

    return _turn(desk, give_back)


def stop(desk: Desk) -> Turn:
    """Gives back the place held, and claims no other. The annotator may come back later."""
    with writing():
        answered = sql.lock_enrolment(desk)
        _give_back(sql.held_lease(desk), Lease.State.EXPIRED)
        reason = "piloted" if desk.piloted else _stopper(desk, answered)
        if reason is None:
            free, _ = sql.outlook(desk)
            reason = "stopped" if free else _exhausted(answered)
    return Turn("done", answered, reason=reason)


def last_answer(desk: Desk) -> Turn:
    """The task answered last, for revising."""
    first_answers = Judgement.objects.filter(
        annotator=desk.annotator, lease__enrolment=desk.enrolment, round=desk.round, revision=0
    )
    last = first_answers.values_list("lease", "lease__sent", "lease__enrolment__answered").last()
    if last is None:
        raise Conflict("There is no earlier answer to go back to.")
    return Turn("revise", last[2], _own(desk, last[0]), sent=last[1])


def _turn(desk: Desk, act: Act | None) -> Turn:
    if desk.overdue:
        # In a transaction of its own, because it locks many tasks.
        with writing():
            sql.expire_overdue(desk)
    resuming = act is None

    def work() -> Turn | None:
        answered = sql.lock_enrolment(desk)
        return _next(desk, act(answered) if act else answered, resuming)

    while (turn := write_briefly(work)) is None:
        # The only free places are in rows that other requests have locked. Waiting for them
        # inside the transaction could deadlock, so the work is committed and we look again.
        act = None
        time.sleep(0.003)
    return turn


def _next(desk: Desk, answered: int, resuming: bool) -> Turn | None:
    if hold := sql.held_lease(desk):
        return Turn("task", answered, hold)
    if reason := "piloted" if desk.piloted else _stopper(desk, answered):
        return Turn("done", answered, reason=reason)
    if desk.state == Stage.State.PAUSED:
        return Turn("wait", answered, reason="paused")
    if hold := sql.claim(desk, lapsed_first=resuming):
        return Turn("task", answered, hold)
    free, held = sql.outlook(desk)
    if free:
        return None
    return Turn("wait", answered) if held else Turn("done", answered, reason=_exhausted(answered))


def _stopper(desk: Desk, answered: int) -> Reason | None:
    """Why this annotator may take no further place, if so."""
    if desk.per_annotator is not None and answered >= desk.per_annotator:
        return "limit"
    return None if desk.state in _RUNNING else "closed"


def _exhausted(answered: int) -> Reason:
    return "finished" if answered else "nothing_left"


def _own(desk: Desk, lease: int) -> Hold:
    hold = sql.find_lease(desk, lease) if 0 < lease < 2**63 else None
    if hold is None:
        raise NotYourLease("This task was not given to you. Reload the page to get your own.")
    return hold


def _revise(desk: Desk, hold: Hold, answer: JSON, asked: bool) -> None:
    if not asked:
        raise Conflict("You have already given another answer to this task.")
    if desk.state not in _RUNNING:
        raise Conflict("The study has closed, so your earlier answer stands.")
    status, revision = sql.supersede(hold)
    sql.insert_judgement(desk, hold, answer, status, revision + 1)


def _give_back(hold: Hold | None, state: str) -> None:
    if hold is None:
        return
    before, _ = sql.lease_state(hold)
    if before == Lease.State.ANSWERED:
        raise Conflict("You have already answered this task.")
    sql.end_lease(hold, state)
    if before == Lease.State.HELD:
        sql.free_places(hold.task)
