"""What Prolific is told to do when a participant hands in each of a link's codes."""

from collections.abc import Sequence

from annotation.design.platforms import OUTCOMES, Outcome
from annotation.models import Link
from annotation.payments.money import PENNY
from annotation.payments.prolific.screening import BONUS_PROMISE, ScreenOutPay
from manyvoices.records import JSON
from projects.prolific import responses

# Each outcome's type of code, and the reason that its participant is given for a return.
# Prolific pays whatever is left for review, so every outcome but `done` asks for a return.
# Unlike a rejection, a return does not count against the participant.
_CODES: dict[Outcome, tuple[str, str]] = {
    "done": ("COMPLETED", ""),
    "no_consent": ("NO_CONSENT", "You chose not to take part."),
    "screened_out": ("SCREENED_OUT", "The study is looking for other participants."),
    "failed_checks": ("FAILED_ATTENTION_CHECK", "You missed too many attention checks."),
    "full": ("OTHER", "The study had no work left for you."),
    "left": ("OTHER", "You did not finish the study."),
}
_GROUP_ACTIONS = ("ADD_TO_PARTICIPANT_GROUP", "REMOVE_FROM_PARTICIPANT_GROUP")


def for_link(
    link: Link,
    screen_out: ScreenOutPay | None,
    existing: Sequence[responses.CompletionCode] | None = None,
) -> list[JSON]:
    """Returns the `completion_codes` to send to Prolific.

    What a lead chose on Prolific's site stays as it is in `existing`: other codes, the handling of
    `done`, and actions on participant groups.
    """
    codes = {x.code: x.model_dump(mode="json", exclude_none=True) for x in existing or () if x.code}
    for outcome, (code_type, _) in _CODES.items():
        code = link.options.outcomes[outcome].code
        if outcome == "done" and code in codes:
            continue
        kept = [x for x in codes.get(code, {}).get("actions", ()) if x["action"] in _GROUP_ACTIONS]
        codes[code] = {
            "code": code,
            "code_type": code_type,
            "actions": [_action(outcome, screen_out), *kept],
            "actor": "participant",
        }
    return list(codes.values())


def paid_in_full(link: Link, study: responses.ProlificStudy) -> list[str]:
    """The names of the outcomes that earn no reward here, but that Prolific would pay for."""

    def is_handled(outcome: Outcome) -> bool:
        code = study.code(link.options.outcomes[outcome].code)
        return bool(code and (code.action("REQUEST_RETURN") or code.action(responses.SCREEN_OUT)))

    return [name for key, name in OUTCOMES.items() if key != "done" and not is_handled(key)]


def _action(outcome: Outcome, screen_out: ScreenOutPay | None) -> JSON:
    if outcome == "done":
        return {"action": "MANUALLY_REVIEW"}
    if outcome != "screened_out" or screen_out is None:
        return {"action": "REQUEST_RETURN", "return_reason": _CODES[outcome][1]}
    if not screen_out.slots:
        return {"action": "REQUEST_RETURN", "return_reason": BONUS_PROMISE}
    return {
        "action": responses.SCREEN_OUT,
        "fixed_screen_out_reward": int(screen_out.amount / PENNY),
        "slots": screen_out.slots,
    }
