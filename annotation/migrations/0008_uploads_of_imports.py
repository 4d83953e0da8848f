import secrets
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import migrations, models


def move_files(apps: Any, editor: Any) -> None:
    """A queued job's file moves from its row to the storage, where item uploads already are."""
    uploads = apps.get_model("annotation", "Upload").objects
    for pk, study in list(uploads.values_list("pk", "stage__study")):
        uploads.filter(pk=pk).update(study=study, folder=f"studies/{study}/uploads/{pk}")
    jobs = apps.get_model("projects", "Job").objects.filter(state__in=["queued", "running"])
    for job in jobs.filter(kind__in=["ingest", "rebuild"]).defer("upload"):
        folder = f"studies/uploads/{secrets.token_hex(12)}"
        default_storage.save(f"{folder}/0.zip", ContentFile(bytes(job.upload)))
        upload = uploads.create(study_id=job.study_id, folder=folder, archives=1)
        jobs.filter(pk=job.pk).update(
            arguments=job.arguments | {"upload_id": upload.pk}, upload=b""
        )
    # Previews that were never confirmed waited here, where no erasure would look any more.
    if apps.get_model("projects", "Lead").objects.exists():
        with suppress(FileNotFoundError):
            for name in default_storage.listdir("imports")[1]:
                default_storage.delete(f"imports/{name}")
    # PostgreSQL cannot alter a table while checks of its foreign keys are still deferred.
    editor.connection.check_constraints(["annotation_upload"])


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_judgement_promoted"), ("projects", "0004_receipt")]
    run_before = [("projects", "0006_remove_job_upload")]

    operations = [
        migrations.AddField("upload", "folder", models.TextField(default=""), False),
        migrations.AddField(
            "upload",
            "sender",
            models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, "+", null=True),
        ),
        migrations.AddField(
            "upload",
            "study",
            models.ForeignKey("projects.study", models.CASCADE, "uploads", null=True),
        ),
        migrations.AlterField(
            "upload",
            "stage",
            models.ForeignKey("annotation.stage", models.CASCADE, "uploads", null=True),
        ),
        migrations.AlterField("upload", "table_name", models.TextField(default="")),
        migrations.AlterField("upload", "replaces", models.BooleanField(default=False)),
        migrations.RunPython(move_files),
    ]
