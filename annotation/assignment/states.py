"""Where a turn leaves the annotator, and the outcome of each way out."""

from dataclasses import dataclass, field
from typing import Literal

from annotation.assignment.sql import Desk, Hold, Standing
from annotation.crowd.platforms import Outcome
from annotation.records import JSON
from projects.errors import InputError

Step = Literal["consent", "warning", "questionnaire", "feedback", "retry"]
# For somebody who has answered nothing. Any other reason gives `left`.
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("no_consent", "declined", "withdrawn"), "no_consent"),
    **dict.fromkeys(("screened_out", "failed_test", "ineligible", "blocked"), "screened_out"),
    **dict.fromkeys(("nothing_left", "closed", "revoked", "held"), "full"),
}
# The study, and not the person, has ended their work.
_RAN_OUT = ("finished", "closed", "revoked", "held")


class NotYourLease(InputError):
    pass


class Conflict(InputError):
    pass


@dataclass(frozen=True)
class Turn:
    state: Literal["task", "revise", "wait", "done"] | Step
    standing: Standing
    hold: Hold | None = None
    reason: str = ""
    # What the state has besides, by the keys of the reply.
    details: JSON = field(default_factory=dict)


def at_limit(desk: Desk, standing: Standing) -> bool:
    return desk.per_annotator is not None and standing.answered >= desk.per_annotator


def outcome_of(desk: Desk, standing: Standing, reason: str) -> Outcome:
    """Leaving before a set number of tasks is done, or with none done, is not completing."""
    if standing.outcome == "done":
        return "done"
    if standing.barred == "failed_checks":
        return "failed_checks"
    if desk.piloted:
        return "done"
    if not standing.answered:
        return _OUTCOMES.get(reason, "left")
    enough = desk.per_annotator is None or at_limit(desk, standing)
    return "done" if enough or reason in _RAN_OUT else "left"
