import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import projects.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotation", "0001_initial"),
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mark", models.CharField(max_length=64)),
                ("final", models.BooleanField()),
                ("results", models.JSONField(encoder=projects.fields.ReadableJSON)),
                (
                    "with_excluded",
                    models.JSONField(encoder=projects.fields.ReadableJSON, null=True),
                ),
                ("sections", models.JSONField(encoder=projects.fields.ReadableJSON)),
                (
                    "agreements",
                    models.JSONField(default=list, encoder=projects.fields.ReadableJSON),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "snapshots",
                    models.ManyToManyField(related_name="reports", to="annotation.snapshot"),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="projects.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Detail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("section", models.CharField(max_length=100)),
                ("number", models.PositiveIntegerField()),
                ("data", models.JSONField(encoder=projects.fields.ReadableJSON)),
                (
                    "report",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="details",
                        to="analysis.report",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("report", "section", "number"), name="one_detail"
                    )
                ],
            },
        ),
    ]
