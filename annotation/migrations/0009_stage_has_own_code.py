from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_own_codes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A code that does not have the form of a generated one was set by a lead."""
    generated = r"^[A-HJ-NP-Z][2-9][A-HJ-NP-Z2-9]{6}$"
    stages = apps.get_model("annotation", "Stage").objects
    stages.exclude(completion_code__regex=generated).update(has_own_code=True)


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0008_uploads_of_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="stage",
            name="has_own_code",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(mark_own_codes, migrations.RunPython.noop),
    ]
