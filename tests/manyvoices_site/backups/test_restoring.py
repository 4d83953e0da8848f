import json
import stat

import pytest
from django.db.migrations.loader import MigrationLoader

from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices_site.backups import archive, file_swap
from tests.support.installation import ROOT, Installation

INSIDE = "tests.manyvoices_site.backups.inside"
JUDGEMENTS = "tables/annotation_judgement.jsonl"

LATER = """
from django.db import migrations, models

def fill(apps, editor):
    for each in apps.get_model("annotation", "Judgement").objects.all():
        each.score = each.reply["score"]
        each.save()

class Migration(migrations.Migration):
    dependencies = [{latest}]
    operations = [
        migrations.RenameField("judgement", "answer", "reply"),
        migrations.RemoveField("judgement", "took"),
        migrations.AddField("judgement", "score", models.IntegerField(default=0)),
        migrations.RunPython(fill),
    ]
"""


def test_a_restore_changes_nothing_or_brings_back_every_value(made, site, spoil, tmp_path):
    def orphan(manifest, members):
        row = json.loads(members[JUDGEMENTS])
        row[manifest["tables"]["annotation_judgement"]["columns"].index("item_id")] = 99
        members[JUDGEMENTS] = json.dumps(row).encode()

    outcomes, found = site.call(INSIDE, "fail_to_restore", str(made.path), str(spoil(orphan)))
    causes = ["add --overwrite", "links between its tables cannot be restored", "disk is full"]
    for (error, unchanged), cause in zip(outcomes, causes, strict=True):
        assert cause in error
        assert unchanged
    # With each time found again by a query, and the id of the deleted study left unused.
    assert found == (whole := [made.held, [1] * 4, 41])
    assert not list((tmp_path / "home").glob(".*"))
    for path in (made.path, tmp_path / "home" / "secret"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600

    if "DATABASE_URL" in site.env:  # And from PostgreSQL back to SQLite.
        (folder := tmp_path / "sqlite").mkdir()
        assert Installation(folder).call(INSIDE, "restore_and_go_on", "../again.zip") == whole


def test_a_later_release_with_other_models_restores_it(made, new_site, write):
    [latest] = MigrationLoader(None).graph.leaf_nodes("annotation")
    write("later/__init__.py", f"__path__.append({str(ROOT / 'annotation' / 'migrations')!r})")
    write("later/9999_later.py", LATER.format(latest=latest))
    [[reply, score]] = new_site.call(INSIDE, "restore_in_a_later_release", str(made.path))
    assert (json.loads(reply), score) == ({"score": 2}, 2)


def test_another_secret_in_the_environment_is_refused(made, monkeypatch):
    with archive.open_backup(made.path) as backup:
        monkeypatch.setenv("MANYVOICES_SECRET", made.held["secret"])
        assert not file_swap.changes_for(backup, ProgressReporter()).secret
        monkeypatch.setenv("MANYVOICES_SECRET", "another made-up secret, 0123456789")
        with pytest.raises(InputError, match="MANYVOICES_SECRET is not the backup's"):
            file_swap.changes_for(backup, ProgressReporter())


def test_nothing_runs_on_a_restore_that_was_cut_off(tmp_path, write):
    write("home/restoring", "")
    assert "run it again" in Installation(tmp_path).attempt("report", "study").stderr
