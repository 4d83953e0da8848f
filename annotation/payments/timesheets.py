"""Adds up how long each person worked. A job caches the sum, and later answers are added to it."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet

from annotation.lineage import result_cache
from annotation.models import Judgement, Stage
from manyvoices.progress import ProgressReporter


@dataclass
class TimeWorked:
    """The time from arrival to the last answer. A gap counts for at most its lease's length."""

    until: datetime
    # Practice, the test, checks and repeats are not counted here, though their time is.
    tasks: int
    seconds: float


@dataclass
class Timesheet:
    """The time worked in the `count` judgements whose primary key is at most `last`."""

    last: int = 0
    count: int = 0
    by_enrolment: dict[int, TimeWorked] = field(default_factory=dict)


def cached_timesheet(stage: Stage) -> Timesheet:
    """Returns an empty one if a judgement was since deleted, or committed out of order."""
    timesheet = found[2] if (found := TIMESHEET.read(stage)) else Timesheet()
    covered = timesheet.count and _judgements(stage).filter(pk__lte=timesheet.last).count()
    return timesheet if covered and covered == timesheet.count else Timesheet()


def later_judgements(stage: Stage, timesheet: Timesheet) -> QuerySet[Judgement]:
    return _judgements(stage).filter(pk__gt=timesheet.last)


def time_worked(stage: Stage, timesheet: Timesheet) -> dict[int, TimeWorked]:
    """Returns times by enrolment, and changes `timesheet`. Call it in `read_transaction()`."""
    return _add_times(stage, timesheet.by_enrolment, later_judgements(stage, timesheet))


def _judgements(stage: Stage) -> QuerySet[Judgement]:
    return Judgement.objects.filter(round__in=[*stage.rounds.values_list("pk", flat=True)])


def _add_times(
    stage: Stage, worked: dict[int, TimeWorked], judgements: QuerySet[Judgement]
) -> dict[int, TimeWorked]:
    arrived = dict(stage.enrolments.values_list("pk", "created"))
    answers = judgements.filter(revision=0, lease__isnull=False).order_by("created")
    columns = ("lease__enrolment", "created", "lease__claimed", "lease__expires", "lease__use")
    for pk, time, claimed, expires, use in answers.values_list(*columns).iterator():
        person = worked.get(pk) or worked.setdefault(pk, TimeWorked(arrived[pk], 0, 0))
        person.seconds += min(time - person.until, expires - claimed).total_seconds()
        person.until, person.tasks = time, person.tasks + (not use)
    return worked


def _extend_timesheet(stage: Stage, feedback: ProgressReporter) -> Timesheet:
    """Adds all but the latest answers, between which others may yet be committed."""
    feedback.progress("Reading the times", 0, 1)
    timesheet = cached_timesheet(stage)
    later = later_judgements(stage, timesheet)
    for last in later.order_by("-pk").values_list("pk", flat=True)[result_cache.LARGE // 8 :][:1]:
        settled = later.filter(pk__lte=last)
        worked = _add_times(stage, timesheet.by_enrolment, settled)
        return Timesheet(last, timesheet.count + settled.count(), worked)
    return timesheet


TIMESHEET: result_cache.ResultCache[Timesheet] = result_cache.ResultCache(
    "timesheet", "Adding up the time worked", Timesheet, _extend_timesheet
)
