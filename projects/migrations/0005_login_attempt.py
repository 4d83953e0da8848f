from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("projects", "0004_receipt")]

    # Only the model is renamed. Its table keeps its name, so no SQL is run.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Guess", "LoginAttempt"),
                migrations.AlterModelTable("LoginAttempt", "projects_guess"),
            ]
        )
    ]
