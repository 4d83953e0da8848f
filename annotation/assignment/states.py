"""Where a turn leaves the annotator."""

from dataclasses import dataclass, field
from typing import Literal

from annotation.assignment.sql import EnrolmentState, HeldLease, WorkContext
from annotation.design.platforms import Outcome
from manyvoices.errors import InputError
from manyvoices.records import JSON

Step = Literal["consent", "warning", "questionnaire", "feedback", "retry"]


class NotYourLease(InputError):
    pass


class Conflict(InputError):
    pass


@dataclass(frozen=True)
class Turn:
    state: Literal["task", "revise", "wait", "done"] | Step
    standing: EnrolmentState
    hold: HeldLease | None = None
    reason: str = ""
    # Whose code they get. Only `wait` and `done` have one.
    outcome: Outcome | None = None
    # What the state has besides, by the keys of the reply.
    details: JSON = field(default_factory=dict)


def at_limit(desk: WorkContext, standing: EnrolmentState) -> bool:
    return desk.per_annotator is not None and standing.worked >= desk.per_annotator
