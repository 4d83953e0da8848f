"""What a stage keeps beside its work: systems' outputs, snapshots and uploads."""

from django.db import models
from django.utils import timezone

from annotation.models.work import Stage
from projects.fields import ReadableJSON


class System(models.Model):
    """A system under test, with its output for each item of a chain's first stage."""

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="systems")
    name = models.CharField(max_length=200)
    outputs = models.JSONField(encoder=ReadableJSON)
    item_count = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    # The digest that the study file last gave, so that a load applies only the file's changes.
    loaded_digest = models.CharField(max_length=64, default="")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["stage", "name"], name="one_system_a_name")]


class Snapshot(models.Model):
    """A StageRecord as compressed JSON, under the SHA-256 of that JSON."""

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="snapshots")
    # Begins with "-" while its pieces are written or deleted.
    digest = models.CharField(max_length=64)
    data = models.BinaryField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["stage", "digest"], name="one_snapshot")]


class Piece(models.Model):
    """More of a large snapshot's data, which one transaction would take too long to write."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="pieces")
    data = models.BinaryField()


class Upload(models.Model):
    """Files that a lead has sent for a stage, kept in storage until they become its items."""

    stage = models.ForeignKey(Stage, models.CASCADE, related_name="uploads")
    # Empty if only pictures or sounds came, which then make one item each.
    table_name = models.TextField()
    archives = models.PositiveIntegerField()
    # Whether these take the place of the stage's items, so that its columns are chosen anew.
    replaces = models.BooleanField()
    created = models.DateTimeField(default=timezone.now)
