"""Finds annotators who are probably one person, from their cookie and their network address.

Nothing is read from the browser itself, so this is no fingerprinting. It is evidence for a lead
to weigh: a household or an office can share a computer or an address.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from django.db.models import OuterRef, Subquery

from annotation.crowd.passes import device_of
from annotation.models import Judgement, Stage, Visit

SAME_BROWSER = "in the same browser"
SAME_ADDRESS = "from the same network address, one after the other"
# The evidence names this many of the others.
MAX_NAMED = 5


@dataclass(frozen=True)
class DuplicateGroup:
    """Annotators who share a browser or a network address."""

    how: str
    pseudonym_by_enrolment: dict[int, str]

    def evidence(self, enrolment: int) -> str:
        first = list(self.pseudonym_by_enrolment.items())[: MAX_NAMED + 1]
        others = [name for pk, name in first if pk != enrolment][:MAX_NAMED]
        more = len(self.pseudonym_by_enrolment) - 1 - len(others)
        rest = f" and {more:,} more" if more else ""
        return f"They and {', '.join(others)}{rest} came {self.how}."


def suspected_duplicates(stage: Stage) -> dict[int, DuplicateGroup]:
    """Maps each suspected enrolment to its group. Only those who have answered are compared."""
    by_device: defaultdict[str, dict[int, str]] = defaultdict(dict)
    by_network: defaultdict[str, dict[int, str]] = defaultdict(dict)
    visits = Visit.objects.filter(link__stage=stage).exclude(browser="").order_by("pk")
    visits = visits.exclude(enrolment__answered=0, enrolment__piloted=False)
    columns = ("enrolment", "enrolment__annotator__pseudonym", "browser", "network")
    for enrolment, pseudonym, browser, network in visits.values_list(*columns):
        by_device[device_of(browser)][enrolment] = pseudonym
        if network:
            by_network[network][enrolment] = pseudonym
    sharing = [people for people in by_network.values() if len(people) > 1]
    times = _working_times(stage) if sharing else {}
    # People who work at the same time are several people: a class, or a campus.
    in_turn = [people for people in sharing if not _overlap([times[pk] for pk in people])]
    groups = [
        *(DuplicateGroup(SAME_ADDRESS, people) for people in in_turn),
        *(DuplicateGroup(SAME_BROWSER, people) for people in by_device.values() if len(people) > 1),
    ]
    return {enrolment: group for group in groups for enrolment in group.pseudonym_by_enrolment}


def _working_times(stage: Stage) -> dict[int, tuple[datetime, datetime]]:
    """Maps each enrolment to the time of its arrival and of its last answer."""
    rounds = list(stage.rounds.values_list("pk", flat=True))
    answers = Judgement.objects.filter(annotator=OuterRef("annotator"), round__in=rounds)
    latest = answers.order_by("-pk").values("created")[:1]
    rows = stage.enrolments.annotate(last=Subquery(latest)).values_list("pk", "created", "last")
    return {pk: (arrived, last or arrived) for pk, arrived, last in rows}


def _overlap(times: list[tuple[datetime, datetime]]) -> bool:
    return any(start < end for (_, end), (start, _) in pairwise(sorted(times)))
