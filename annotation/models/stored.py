"""What is kept beside the annotators' work: systems' outputs, snapshots and uploads."""

from django.db import models
from django.utils import timezone

from annotation.models.work import Stage
from projects.fields import ReadableJSON
from projects.models import Lead, Study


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
    """A further part of a large snapshot, which one transaction would take too long to write."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="pieces")
    data = models.BinaryField()


class Upload(models.Model):
    """Zips that a lead has sent, kept in storage until a job has read them."""

    folder = models.TextField()
    archives = models.PositiveIntegerField()
    # An import has only its sender, and gets a study when its job is queued.
    sender = models.ForeignKey(Lead, models.SET_NULL, related_name="+", null=True)
    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads", null=True)
    created = models.DateTimeField(default=timezone.now)

    # The remaining fields are for files that are to become a stage's items.
    stage = models.ForeignKey(Stage, models.CASCADE, related_name="uploads", null=True)
    # Empty if only pictures or sounds came, which then make one item each.
    table_name = models.TextField(default="")
    # Whether these take the place of the stage's items, so that its columns are chosen anew.
    replaces = models.BooleanField(default=False)

    @property
    def file_names(self) -> list[str]:
        return [f"{self.folder}/{number}.zip" for number in range(self.archives)]
