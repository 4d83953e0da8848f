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
            name="MetricCheck",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("mark", models.CharField(max_length=64)),
                ("page", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("results", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("table", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("scored", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="metric_checks",
                        to="projects.study",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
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
            name="OwnMetric",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("higher_is_better", models.BooleanField()),
                ("scores", models.JSONField(encoder=projects.fields.ReadableJSON)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="own_metrics",
                        to="projects.study",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "name"), name="one_own_metric")
                ],
            },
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
