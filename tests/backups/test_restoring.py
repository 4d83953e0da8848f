import json
import stat
import zipfile

import pytest
from django.db.migrations.loader import MigrationLoader

from tests.support.installation import ROOT, Installation

INSIDE = "tests.backups.inside"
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


def test_every_value_comes_back_on_either_database(made, new_site, tmp_path):
    found, times_matched, next_id = new_site.call(INSIDE, "restore_and_go_on", str(made.path))
    assert (found, times_matched, next_id) == (made.held, [1] * 4, 41)
    for path in (made.path, tmp_path / "home" / "secret", tmp_path / "home"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077

    if "DATABASE_URL" in new_site.env:  # And back again.
        (folder := tmp_path / "sqlite").mkdir()
        back = Installation(folder).call(INSIDE, "restore_and_go_on", str(tmp_path / "again.zip"))
        assert back == [made.held, [1] * 4, 41]


def test_a_restore_that_is_unasked_or_fails_changes_nothing(made, site, spoil):
    def orphan(manifest, members):
        row = json.loads(members[JUDGEMENTS])
        row[manifest["tables"]["annotation_judgement"]["columns"].index("item_id")] = 99
        members[JUDGEMENTS] = json.dumps(row).encode()

    outcomes, found = site.call(INSIDE, "fail_to_restore", str(made.path), str(spoil(orphan)))
    causes = ["add --overwrite", "links between its tables cannot be restored", "No space left"]
    for (error, unchanged), cause in zip(outcomes, causes, strict=True):
        assert cause in error
        assert unchanged
    assert found == made.held
    assert not list((site.folder / "home").glob(".*"))


def test_a_later_release_with_other_models_restores_it(made, new_site, write):
    [latest] = MigrationLoader(None).graph.leaf_nodes("annotation")
    write("later/__init__.py", f"__path__.append({str(ROOT / 'annotation' / 'migrations')!r})")
    write("later/9999_later.py", LATER.format(latest=latest))
    [[reply, score]] = new_site.call(INSIDE, "restore_in_a_later_release", str(made.path))
    assert (json.loads(reply), score) == ({"score": 2}, 2)


def test_another_secret_in_the_environment_is_refused(made, tmp_path):
    site = Installation(tmp_path, MANYVOICES_SECRET="another made-up secret, 0123456789")
    error = site.attempt("restore", made.path).stderr
    assert "MANYVOICES_SECRET is not the backup's" in error
    with zipfile.ZipFile(made.path) as archive:
        assert archive.read("secret").decode() not in error


@pytest.mark.parametrize("command", [("report", "study"), ("backup", "new.zip")])
def test_nothing_runs_on_a_restore_that_was_cut_off(tmp_path, write, command):
    write("home/restoring", "")
    assert "run it again" in Installation(tmp_path).attempt(*command).stderr
