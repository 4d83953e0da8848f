from django.db import models
from django.utils import timezone

from annotation.models import Snapshot
from projects.fields import ReadableJSON
from projects.models import Study


class Report(models.Model):
    """A study's latest results. It can always be computed again from its snapshots."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="reports")
    snapshots = models.ManyToManyField(Snapshot, related_name="reports")
    # Stands for the data and settings that the report was made from. Empty while it is written.
    mark = models.CharField(max_length=64)
    # False when a result is undefined only for lack of a model, which may be there next time.
    final = models.BooleanField()
    results = models.JSONField(encoder=ReadableJSON)
    # The same results with the judgements that leads excluded, if there are any.
    with_excluded = models.JSONField(null=True, encoder=ReadableJSON)
    sections = models.JSONField(encoder=ReadableJSON)
    # A line on each variable whose agreement has a page, which is one of the details.
    agreements = models.JSONField(default=list, encoder=ReadableJSON)
    created = models.DateTimeField(default=timezone.now)


class Detail(models.Model):
    """What the report has on one item or variable, apart so that its page reads only that."""

    report = models.ForeignKey(Report, models.CASCADE, related_name="details", db_index=False)
    section = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    data = models.JSONField(encoder=ReadableJSON)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["report", "section", "number"], name="one_detail")
        ]
