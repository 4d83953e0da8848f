"""How long each person worked. Always current: to what a job has kept, later answers are added."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import QuerySet

from annotation.lineage import result_cache
from annotation.models import Judgement, Stage
from manyvoices.progress import ProgressReporter


@dataclass
class TimeWorked:
    """From arriving to the last answer, so reading counts. Each counts its lease's time at most."""

    until: datetime
    # Without practice, the test, checks and repeats, whose time does count.
    tasks: int
    seconds: float


@dataclass
class Timesheet:
    """Of the `count` judgements up to the number `last`."""

    last: int = 0
    count: int = 0
    by_enrolment: dict[int, TimeWorked] = field(default_factory=dict)


def cached_timesheet(stage: Stage) -> Timesheet:
    """An empty one if a judgement has gone since, or was committed out of turn."""
    sheet = found[2] if (found := TIMESHEET.read(stage)) else Timesheet()
    whole = sheet.count and sheet.count == _judgements(stage).filter(pk__lte=sheet.last).count()
    return sheet if whole else Timesheet()


def later_judgements(stage: Stage, sheet: Timesheet) -> QuerySet[Judgement]:
    return _judgements(stage).filter(pk__gt=sheet.last)


def time_worked(stage: Stage, sheet: Timesheet) -> dict[int, TimeWorked]:
    """By enrolment. Call it within `read_transaction()`. It uses the sheet up."""
    return _add_times(stage, sheet.by_enrolment, later_judgements(stage, sheet))


def _judgements(stage: Stage) -> QuerySet[Judgement]:
    return Judgement.objects.filter(round__in=[*stage.rounds.values_list("pk", flat=True)])


def _add_times(
    stage: Stage, worked: dict[int, TimeWorked], judgements: QuerySet[Judgement]
) -> dict[int, TimeWorked]:
    arrived = dict(stage.enrolments.values_list("pk", "created"))
    answers = judgements.filter(revision=0, lease__isnull=False).order_by("created")
    columns = ("lease__enrolment", "created", "lease__claimed", "lease__expires", "lease__use")
    for pk, time, claimed, expires, use in answers.values_list(*columns).iterator():
        own = worked.get(pk) or worked.setdefault(pk, TimeWorked(arrived[pk], 0, 0))
        own.seconds += min(time - own.until, expires - claimed).total_seconds()
        own.until, own.tasks = time, own.tasks + (not use)
    return worked


def _extend_timesheet(stage: Stage, feedback: ProgressReporter) -> Timesheet:
    """Stops short of the latest answers, between which others may yet be committed."""
    feedback.progress("Reading the times", 0, 1)
    sheet = cached_timesheet(stage)
    later = later_judgements(stage, sheet)
    for last in later.order_by("-pk").values_list("pk", flat=True)[result_cache.LARGE // 8 :][:1]:
        settled = later.filter(pk__lte=last)
        worked = _add_times(stage, sheet.by_enrolment, settled)
        return Timesheet(last, sheet.count + settled.count(), worked)
    return sheet


TIMESHEET: result_cache.ResultCache[Timesheet] = result_cache.ResultCache(
    "timesheet", "Adding up the time worked", Timesheet, _extend_timesheet
)
