from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("analysis", "0004_metric_checks_swap_systems")]

    operations = [migrations.RemoveField(model_name="report", name="snapshots")]
