"""Which of a person's visits a browser can prove to be its own.

A platform's id is no secret, so whoever types it in may go on with new tasks and nothing more.
Earlier work is open only to the browser that did it, and to one that brings the same platform
session, a signed address or a personal invitation.
"""

from collections.abc import Sequence

from annotation.models import Judgement, Link, Visit
from projects.models import Annotator


def visits_of(annotator: int) -> list[Visit]:
    """Returns their visits to every stage of the study, earliest first."""
    visits = Visit.objects.filter(enrolment__annotator=annotator)
    return list(visits.select_related("link").order_by("pk"))


def proven_visits(visits: Sequence[Visit], current: int | None) -> list[Visit]:
    """Returns those of a person's `visits` that the `current` one's browser has proved its own."""
    browser = next((visit.browser for visit in visits if visit.pk == current), "")
    same_browser = [x for x in visits if x.pk == current or (browser and x.browser == browser)]
    if any(visit.verified or visit.link.kind == Link.Kind.PERSONAL for visit in same_browser):
        return list(visits)
    sessions = {visit.session for visit in same_browser} - {""}
    return [visit for visit in visits if visit in same_browser or visit.session in sessions]


def proven_ids(annotator: int, current: int | None) -> set[int]:
    return {visit.pk for visit in proven_visits(visits_of(annotator), current)}


def owns(annotator: int, current: int | None, other: int | None) -> bool:
    """Whether what was written during the `other` visit is open to the `current` one."""
    return other in (None, current) or other in proven_ids(annotator, current)


def may_withdraw(annotator: int, current: int | None) -> bool:
    """Only the browser that began the work may withdraw, since that affects all of the work."""
    answers = Judgement.objects.filter(annotator=annotator, lease__isnull=False).order_by("pk")
    first = answers.values_list("lease__visit", flat=True).first()
    if first is None:
        first = next((visit.pk for visit in visits_of(annotator)), None)
    return owns(annotator, current, first)


def erase_visits(annotator: Annotator) -> None:
    """Clears the ids in a person's visits, but keeps the keys that refuse their open tabs."""
    Visit.objects.filter(enrolment__annotator=annotator).update(
        outside_study="", session="", browser="", network=""
    )
