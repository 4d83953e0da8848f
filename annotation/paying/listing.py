"""A link's study on Prolific: making it, finding fault with it, pausing and resuming it."""

import math
import re
from decimal import Decimal
from typing import Any

from annotation.crowd.links import path_of
from annotation.crowd.platforms import OUTCOMES, PLATFORMS, Outcome
from annotation.markdown import to_html
from annotation.models import Link, Listing, Payment, Stage
from annotation.paying.bonuses import paying
from annotation.paying.money import PENNY, money
from annotation.paying.rates import hourly
from projects import audit
from projects.addresses import is_loopback, is_public
from projects.errors import InputError
from projects.prolific import replies, service
from projects.prolific.client import Client, Unanswered
from projects.transactions import writing

MINIMUM = PLATFORMS["prolific"].minimum
# Each outcome's type of code, and why a return is asked for. No code approves by itself.
_CODES: dict[Outcome, tuple[str, str]] = {
    "done": ("COMPLETED", ""),
    "no_consent": ("NO_CONSENT", "You chose not to take part."),
    "screened_out": ("SCREENED_OUT", "The study is looking for other participants."),
    "failed_checks": ("FAILED_ATTENTION_CHECK", ""),
    "full": ("OTHER", "The study had no work left."),
    "left": ("OTHER", ""),
}


def outside_id(link: Link) -> str:
    return Listing.objects.filter(link=link).values_list("outside_id", flat=True).first() or ""


def study_of(link: Link, client: Client) -> replies.Study:
    if not (study := outside_id(link)):
        raise InputError("this link has no study on Prolific.")
    return client.study(study)


def currency_for_prolific(stage: Stage) -> str:
    if stage.terms.currency not in MINIMUM:
        raise InputError("Prolific pays in GBP or USD. Set the stage's currency to your account's.")
    return stage.terms.currency


def places_needed(stage: Stage) -> int:
    per_item, items = stage.round.per_item, stage.item_count - stage.resting
    return max(per_item, math.ceil(items * per_item / (stage.per_annotator or items or 1)))


def create(
    link: Link, client: Client, origin: str, name: str, description: str, places: int, project: str
) -> None:
    """Makes a draft, which costs nothing. Its time and reward are those of the first page."""
    stage, terms, options = link.stage, link.stage.terms, link.options
    if not (terms.reward and terms.minutes):
        raise InputError("set the stage's pay and the minutes that it takes first.")
    currency_for_prolific(stage)
    if not (is_public(origin) or is_loopback(service.address())):
        raise InputError(f"participants cannot reach {origin}. Set MANYVOICES_URL on the server.")
    if not link.live:
        raise InputError("this link no longer works.")
    fields = {
        "name": name,
        "description": to_html(description),
        "external_study_url": origin + path_of(link) + options.query,
        "prolific_id_option": "url_parameters",
        "total_available_places": places,
        "estimated_completion_time": math.ceil(terms.minutes),
        "reward": int(terms.reward / PENNY),
        "completion_codes": [_code(x, options.outcomes[x].code) for x in OUTCOMES],
    }
    optional = {"project": project, "is_external_study_url_secure": options.signed}
    with paying(stage):
        if outside_id(link):
            return
        try:
            study = client.create_study(fields | {k: v for k, v in optional.items() if v})
        except Unanswered as error:
            cause = "Look for the draft on Prolific, and connect it here if it was made."
            raise InputError(f"{error} {cause}") from None
        _keep(link, study, "Made a draft")


def connect(link: Link, client: Client, given: str) -> None:
    """`given` is the id of a study that was made on Prolific's site, or its address there."""
    in_address = re.search(r"/studies/([\w-]+)", given)
    study = client.study(in_address[1] if in_address else given)
    if path_of(link) not in study.url:
        raise InputError("that study does not lead to this link. Set its address on Prolific.")
    with paying(link.stage):
        if not outside_id(link):
            _keep(link, study, "Connected a study")


def disconnect(link: Link) -> None:
    """Changes nothing on Prolific."""
    with paying(link.stage), writing():
        link.payments.filter(state=Payment.State.PROPOSED).delete()
        if Listing.objects.filter(link=link).delete()[0]:
            _log(link, "Disconnected the study")


def set_running(link: Link, client: Client, running: bool) -> None:
    """Resuming costs nothing new: the places were confirmed when they were published."""
    with paying(link.stage):
        study = study_of(link, client)
        if study.status == ("active" if running else "paused"):
            return
        if running:
            check_ready(link, study)
        client.transition(study.id, "START" if running else "PAUSE")
        _log(link, "Resumed the study" if running else "Paused the study")


def obstacle(link: Link, study: replies.Study) -> str:
    """Why people whom Prolific sent now could not work."""
    if not link.live:
        return "This link no longer works."
    if path_of(link) not in study.url:
        return "The study on Prolific no longer leads to this link."
    return "" if link.stage.state == Stage.State.OPEN else "The stage is not open."


def check_ready(link: Link, study: replies.Study) -> None:
    if cause := obstacle(link, study):
        raise InputError(f"{cause} People from Prolific could not work, so nothing was sent.")


def doubts(link: Link, study: replies.Study) -> list[str]:
    """Where Prolific's study and this stage have drifted apart."""
    terms, reward, found = link.stage.terms, study.reward * PENNY, []
    if study.status in ("unpublished", "active", "paused") and (cause := obstacle(link, study)):
        found.append(f"{cause} People from Prolific cannot work.")
    if terms.reward is not None and terms.reward != reward:
        theirs, ours = money(reward, terms.currency), money(terms.reward, terms.currency)
        found.append(f"Prolific pays {theirs}, but the first page says {ours}.")
    least = MINIMUM.get(terms.currency, Decimal(0))
    if study.minutes and (rate := hourly(reward, study.minutes * 60)) < least:
        paid, wanted = money(rate, terms.currency), money(least, terms.currency)
        found.append(f"At the estimated time it pays {paid} an hour. The minimum is {wanted}.")
    if link.options.signed and not study.signed:
        found.append("This link needs Prolific's signature, but the study is not set to sign.")
    if study.codes and link.options.outcomes["done"].code not in [x.code for x in study.codes]:
        found.append("Prolific does not know this link's completion code.")
    return found


def _code(outcome: Outcome, code: str) -> dict[str, Any]:
    kind, reason = _CODES[outcome]
    action = {"action": "REQUEST_RETURN", "return_reason": reason}
    actions = [action if reason else {"action": "MANUALLY_REVIEW"}]
    return {"code": code, "code_type": kind, "actions": actions, "actor": "participant"}


def _keep(link: Link, study: replies.Study, what: str) -> None:
    with writing():
        Listing.objects.create(link=link, outside_id=study.id)
        _log(link, what)


def _log(link: Link, what: str) -> None:
    where = f"the link {link.key!r} of {link.stage.key!r}"
    audit.record(link.stage.study_id, f"{what} on Prolific for {where}.")
