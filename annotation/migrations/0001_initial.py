import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import annotation.models.work
import annotation.planning
import projects.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("fields", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("private", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("media", models.JSONField(default=dict, encoder=projects.fields.ReadableJSON)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("active", "Active"),
                            ("replaced", "Replaced"),
                            ("withdrawn", "Withdrawn"),
                            ("known", "Known"),
                            ("retired", "Retired"),
                        ],
                        default="pending",
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField(db_default="")),
                ("use", models.CharField(db_default="", max_length=16)),
                ("expected", models.JSONField(encoder=projects.fields.ReadableJSON, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Protocol",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("instructions", models.TextField()),
                ("settings", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("reason", models.TextField(default="")),
                ("actor", models.TextField(default="")),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("main", "Main"),
                            ("pilot", "Pilot"),
                            ("model", "Model"),
                            ("check", "Check"),
                        ],
                        default="main",
                        max_length=16,
                    ),
                ),
                ("per_item", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answered", models.PositiveIntegerField(default=0)),
                ("recodes", models.PositiveIntegerField(default=0)),
                ("piloted", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("cleared", models.BooleanField(default=False)),
                ("warned", models.CharField(default="", max_length=64)),
                ("told", models.JSONField(default=dict, encoder=projects.fields.ReadableJSON)),
                ("qualified", models.BooleanField(default=False)),
                ("readmitted", models.BooleanField(default=False)),
                (
                    "barred",
                    models.CharField(
                        choices=[
                            ("no_consent", "Did not consent"),
                            ("declined", "Left at the content warning"),
                            ("ineligible", "Kept out by a rule"),
                            ("screened_out", "Screened out"),
                            ("failed_test", "Failed the test"),
                            ("failed_checks", "Failed attention checks"),
                        ],
                        default="",
                        max_length=16,
                    ),
                ),
                (
                    "halted",
                    models.CharField(
                        choices=[
                            ("withdrawn", "Withdrawn"),
                            ("excluded", "Excluded"),
                            ("blocked", "Blocked"),
                        ],
                        default="",
                        max_length=16,
                    ),
                ),
                ("outcome", models.CharField(default="", max_length=16)),
                ("seed", models.PositiveIntegerField(default=annotation.models.work.new_seed)),
                ("mixed", models.PositiveBigIntegerField(default=0)),
                ("extras", models.PositiveIntegerField(default=0)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="projects.annotator",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("judgement", "Judgement"),
                            ("annotator", "Annotator"),
                            ("withdrawal", "Withdrawal"),
                        ],
                        max_length=16,
                    ),
                ),
                ("reason", models.TextField()),
                ("actor", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone", models.DateTimeField(null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exclusions",
                        to="projects.annotator",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exclusions",
                        to="projects.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="vector",
                        serialize=False,
                        to="annotation.item",
                    ),
                ),
                ("digest", models.CharField(max_length=16)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("repeat", models.PositiveSmallIntegerField(db_default=0)),
                ("outdated", models.PositiveBigIntegerField(db_default=0)),
                ("use", models.CharField(db_default="", max_length=16)),
                ("passed", models.BooleanField(null=True)),
                ("typing", models.JSONField(null=True)),
                ("layout", models.JSONField(encoder=projects.fields.ReadableJSON)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("answered", "Answered"),
                            ("skipped", "Skipped"),
                            ("expired", "Expired"),
                        ],
                        max_length=16,
                    ),
                ),
                ("claimed", models.DateTimeField()),
                ("expires", models.DateTimeField()),
                ("sent", models.JSONField(encoder=projects.fields.ReadableJSON, null=True)),
                ("draft", models.JSONField(encoder=projects.fields.ReadableJSON, null=True)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "protocol",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.protocol",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leases",
                        to="annotation.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("own", "Own"),
                            ("personal", "Personal"),
                            ("platform", "Platform"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=annotation.models.work.new_token, max_length=64, unique=True
                    ),
                ),
                ("key", models.CharField(default="", max_length=64)),
                ("settings", models.JSONField(default=dict, encoder=projects.fields.ReadableJSON)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires", models.DateTimeField(null=True)),
                (
                    "identity",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="invitations",
                        to="projects.identity",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("outside_id", models.CharField(max_length=200)),
                (
                    "link",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listing",
                        to="annotation.link",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Payment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("publish", "Publish"),
                            ("places", "Places"),
                            ("approve", "Approve"),
                            ("bonuses", "Bonuses"),
                            ("by_hand", "By Hand"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("proposed", "Proposed"),
                            ("unknown", "Outcome unknown"),
                            ("done", "Done"),
                            ("failed", "Not paid"),
                        ],
                        default="proposed",
                        max_length=16,
                    ),
                ),
                ("count", models.PositiveIntegerField()),
                ("amount", models.DecimalField(decimal_places=2, max_digits=15)),
                ("fees", models.DecimalField(decimal_places=2, max_digits=15, null=True)),
                ("currency", models.CharField(max_length=3)),
                ("plan", models.JSONField(default=dict)),
                ("actor", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "link",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="payments",
                        to="annotation.link",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Bonus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("batch", models.CharField(max_length=64)),
                ("amount", models.DecimalField(decimal_places=2, max_digits=9)),
                ("currency", models.CharField(max_length=3)),
                ("reason", models.TextField()),
                ("top_up", models.BooleanField(default=False)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bonuses",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="bonuses",
                        to="annotation.payment",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Remark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("dealt_with", models.BooleanField(default=False)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="remarks",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="remarks",
                        to="annotation.item",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("repeat", models.PositiveSmallIntegerField(db_default=0)),
                ("revision", models.PositiveIntegerField(db_default=0)),
                ("outdated", models.BigIntegerField(db_default=0)),
                ("assisted", models.BooleanField(db_default=False)),
                ("answer", models.JSONField(encoder=projects.fields.ReadableJSON)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("counted", "Counted"),
                            ("surplus", "Surplus"),
                            ("superseded", "Superseded"),
                            ("excluded", "Excluded"),
                            ("check", "Check"),
                        ],
                        max_length=16,
                    ),
                ),
                ("took", models.FloatField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="projects.annotator",
                    ),
                ),
                (
                    "exclusion",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="judgements",
                        to="annotation.exclusion",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="annotation.item",
                    ),
                ),
                (
                    "lease",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="annotation.lease",
                    ),
                ),
                (
                    "protocol",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.protocol",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="annotation.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("answer", models.JSONField(encoder=projects.fields.ReadableJSON, null=True)),
                ("note", models.TextField(default="")),
                ("actor", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rulings",
                        to="annotation.item",
                    ),
                ),
                (
                    "protocol",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="annotation.protocol",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.TextField()),
                ("server", models.TextField(default="")),
                ("address", models.TextField(default="")),
                ("settings", models.JSONField(default=dict, encoder=projects.fields.ReadableJSON)),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("all", "Every item"),
                            ("waiting", "The items that people have yet to do"),
                            ("sealed", "The sealed sample"),
                            ("chosen", "A round of developing"),
                        ],
                        max_length=16,
                    ),
                ),
                ("items", models.JSONField(null=True)),
                ("last_item", models.PositiveBigIntegerField()),
                ("item_count", models.PositiveIntegerField()),
                ("suggests", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[("running", "Running"), ("stopped", "Stopped"), ("done", "Done")],
                        default="running",
                        max_length=16,
                    ),
                ),
                ("note", models.TextField(default="")),
                ("cap", models.PositiveBigIntegerField(default=0)),
                ("requests", models.PositiveBigIntegerField(default=0)),
                ("brief", models.JSONField(default=dict, encoder=projects.fields.ReadableJSON)),
                ("trained", models.BinaryField(default=b"")),
                ("actor", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "annotator",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="run",
                        to="projects.annotator",
                    ),
                ),
                (
                    "protocol",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="annotation.protocol",
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="run",
                        to="annotation.round",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("verdicts", models.JSONField(encoder=projects.fields.ReadableJSON, null=True)),
                (
                    "outcome",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.protocol",
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review",
                        to="annotation.run",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sample", models.PositiveSmallIntegerField()),
                ("digest", models.CharField(max_length=64)),
                ("prompt", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("raw", models.TextField()),
                ("failure", models.TextField(default="")),
                ("reused", models.BooleanField(default=False)),
                ("tokens_in", models.PositiveIntegerField(default=0)),
                ("tokens_out", models.PositiveIntegerField(default=0)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="annotation.item",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="annotation.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.SlugField(max_length=64)),
                ("type", models.CharField(max_length=32)),
                ("title", models.TextField()),
                ("position", models.PositiveIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("open", "Open"),
                            ("paused", "Paused"),
                            ("closed", "Closed"),
                        ],
                        default="draft",
                        max_length=16,
                    ),
                ),
                ("drawn_mark", models.CharField(default="", max_length=64)),
                ("notes", models.JSONField(default=list, encoder=projects.fields.ReadableJSON)),
                ("item_count", models.PositiveIntegerField(default=0)),
                ("resting", models.PositiveIntegerField(default=0)),
                ("columns", models.JSONField(default=list, encoder=projects.fields.ReadableJSON)),
                ("per_annotator", models.PositiveIntegerField(null=True)),
                ("fill", models.CharField(default="evenly", max_length=16)),
                ("lease_minutes", models.FloatField()),
                ("mix", models.JSONField(default=dict)),
                ("completion_code", models.TextField(default=annotation.models.work.new_code)),
                ("exit_code", models.TextField(default=annotation.models.work.new_code)),
                ("return_url", models.TextField(default="")),
                ("gold", models.JSONField(default=dict, encoder=projects.fields.ReadableJSON)),
                ("loaded_digest", models.CharField(default="", max_length=64)),
                (
                    "simulation",
                    models.JSONField(default=dict, encoder=projects.fields.ReadableJSON),
                ),
                (
                    "check_round",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.round",
                    ),
                ),
                (
                    "current_protocol",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.protocol",
                    ),
                ),
                (
                    "current_round",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.round",
                    ),
                ),
                (
                    "drawn_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="users",
                        to="annotation.snapshot",
                    ),
                ),
                (
                    "main_round",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.round",
                    ),
                ),
                (
                    "own_link",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.link",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="followers",
                        to="annotation.stage",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stages",
                        to="projects.study",
                    ),
                ),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.AddField(
            model_name="snapshot",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="snapshots",
                to="annotation.stage",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="annotation.stage",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="rounds",
                to="annotation.stage",
            ),
        ),
        migrations.AddField(
            model_name="protocol",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="protocols",
                to="annotation.stage",
            ),
        ),
        migrations.CreateModel(
            name="Pick",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "why",
                    models.CharField(
                        choices=[
                            ("sealed", "Sealed"),
                            ("random", "Random"),
                            ("informative", "Informative"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pick",
                        to="annotation.item",
                    ),
                ),
                (
                    "stage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="picks",
                        to="annotation.stage",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="payment",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="payments",
                to="annotation.stage",
            ),
        ),
        migrations.AddField(
            model_name="link",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links",
                to="annotation.stage",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="stage",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="items",
                to="annotation.stage",
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="stage",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="enrolments",
                to="annotation.stage",
            ),
        ),
        migrations.CreateModel(
            name="System",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("outputs", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("item_count", models.PositiveIntegerField()),
                ("digest", models.CharField(max_length=64)),
                ("loaded_digest", models.CharField(default="", max_length=64)),
                (
                    "stage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="systems",
                        to="annotation.stage",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("places", models.IntegerField()),
                ("draw", models.BigIntegerField()),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.item",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="lease",
            name="task",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="leases",
                to="annotation.task",
            ),
        ),
        migrations.CreateModel(
            name="Terms",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("consent_version", models.PositiveIntegerField()),
                ("settings", models.JSONField(encoder=projects.fields.ReadableJSON)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "stage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="all_terms",
                        to="annotation.stage",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="stage",
            name="current_terms",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="annotation.terms",
            ),
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("given", models.BooleanField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "terms",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consents",
                        to="annotation.terms",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table_name", models.TextField()),
                ("archives", models.PositiveIntegerField()),
                ("replaces", models.BooleanField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "stage",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="uploads",
                        to="annotation.stage",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("outside_study", models.CharField(default="", max_length=200)),
                ("session", models.CharField(default="", max_length=200)),
                ("verified", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "enrolment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="annotation.link",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="exclusion",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("undone", None), models.Q(("scope", "judgement"), _negated=True)
                ),
                fields=("annotator", "scope"),
                name="one_exclusion",
            ),
        ),
        migrations.AddConstraint(
            model_name="bonus",
            constraint=models.UniqueConstraint(fields=("batch", "enrolment"), name="one_bonus"),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(fields=["round", "status"], name="judgements_by_status"),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(
                condition=models.Q(("exclusion__isnull", False)),
                fields=["exclusion"],
                name="excluded_by",
            ),
        ),
        migrations.AddConstraint(
            model_name="judgement",
            constraint=models.UniqueConstraint(
                fields=("item", "annotator", "round", "repeat", "revision", "outdated"),
                name="one_judgement",
            ),
        ),
        migrations.AddIndex(
            model_name="reply",
            index=models.Index(fields=["item", "digest"], name="replies_by_request"),
        ),
        migrations.AddConstraint(
            model_name="reply",
            constraint=models.UniqueConstraint(fields=("run", "item", "sample"), name="one_reply"),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(fields=("stage", "digest"), name="one_snapshot"),
        ),
        migrations.AddConstraint(
            model_name="protocol",
            constraint=models.UniqueConstraint(fields=("stage", "version"), name="one_version"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["stage", "state", "id"], name="items_by_state"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "active")),
                fields=("stage", "key"),
                name="one_item_a_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("annotator", "stage"), name="one_enrolment"),
        ),
        migrations.AddConstraint(
            model_name="system",
            constraint=models.UniqueConstraint(fields=("stage", "name"), name="one_system_a_name"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("places__gt", 0)),
                fields=["round", "places", "draw"],
                name="open_tasks",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(fields=("item", "round"), name="one_task_an_item"),
        ),
        migrations.AddIndex(
            model_name="lease",
            index=models.Index(
                condition=models.Q(("state", "held")),
                fields=["round", "expires"],
                name="held_leases",
            ),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(
                fields=("task", "enrolment", "repeat", "outdated"), name="one_lease_a_task"
            ),
        ),
        migrations.AddConstraint(
            model_name="lease",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "held")), fields=("enrolment",), name="one_held_lease"
            ),
        ),
        migrations.AddConstraint(
            model_name="terms",
            constraint=models.UniqueConstraint(fields=("stage", "version"), name="one_terms"),
        ),
        migrations.AddConstraint(
            model_name="stage",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="one_stage_a_key"),
        ),
        migrations.AddConstraint(
            model_name="visit",
            constraint=models.UniqueConstraint(
                fields=("enrolment", "link", "outside_study", "session"), name="one_visit"
            ),
        ),
        migrations.CreateModel(
            name="Piece",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pieces",
                        to="annotation.snapshot",
                    ),
                ),
            ],
        ),
        migrations.RunPython(annotation.planning.describe_indexes, migrations.RunPython.noop),
    ]
