from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("projects", "0005_login_attempt")]

    operations = [migrations.RemoveField("job", "upload")]
