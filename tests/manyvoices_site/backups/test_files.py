"""Files that are refused before the installation is looked at: these tests have no database."""

import random
import zipfile

import pytest
from django.apps import apps

from annotation.studyfile.reader import read_study
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices_site.backups import archive, rows, schema

EXPORT = "files/studies/1/exports/1/export.zip"


@pytest.mark.slow
def test_a_whole_backup_passes_the_check(made, run):
    assert "is whole" in run("restore", made.path, "--check").out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, _: x.update(format=2, tables={}, files=None), "format 2 is newer.*Update"),
        (lambda x, _: x.pop("format"), "no version of the format"),
        (lambda x, _: x.update(program="other"), "not a Manyvoices backup"),
        (lambda x, _: x.update(created=None), "no proper 'created'"),
        (lambda x, _: x["migrations"].append(["projects", "9999_x"]), "9999_x.*Update"),
        (lambda x, _: x.update(migrations=[], tables={}), "names no migrations"),
        (lambda x, _: x["tables"]["projects_lead"]["columns"].append('");--'), "projects_lead"),
        (lambda _, x: x.update({EXPORT: b"kepT"}), "export.zip' differs from its hash"),
        (lambda _, x: x.update({EXPORT: b"kept" * 9999}), "larger than it should be"),
        (lambda _, x: x.pop("secret"), "'secret' is missing"),
    ],
    ids=range(10),
)
def test_a_spoiled_backup_is_refused(spoil, run, change, cause):
    with pytest.raises(InputError, match=cause):
        run("restore", spoil(change, rehash=False), "--overwrite")


@pytest.mark.parametrize(
    "name",
    [
        *("../secret", "/studies/a", "studies/../../a", "studies/1/..", "studies//a", "studies"),
        *("studies/..\\a", "studies/C:a", "studies/.. /a", "studies/a\0", "secret", "studies/a\n"),
    ],
)
def test_a_name_cannot_leave_the_storage(spoil, run, name):
    def rename(manifest, members):
        manifest["files"][name] = manifest["files"].pop(EXPORT.removeprefix("files/"))
        members[f"files/{name}"] = members.pop(EXPORT)

    with pytest.raises(InputError, match="cannot be the name of a stored file"):
        run("restore", spoil(rename))


def test_other_files_are_named_for_what_they_are(made, run, write, tmp_path):
    for content in (b"", b"id,text\n", made.path.read_bytes()[:-30]):
        with pytest.raises(InputError, match="not a Manyvoices backup, or only a part"):
            run("restore", write("x.zip", content))
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        export.writestr("manifest.json", "{}")
    with pytest.raises(InputError, match="manyvoices ingest"):
        run("restore", tmp_path / "export.zip")
    with pytest.raises(InputError, match="No such file"):
        run("restore", tmp_path / "absent.zip")


def test_a_changed_byte_is_noticed_or_changes_nothing(made, write):
    def read(path):
        with archive.open_backup(path) as backup:
            backup.check(ProgressReporter())
            return backup.manifest

    whole, manifest, draw, refused = made.path.read_bytes(), read(made.path), random.Random(0), 0
    for _ in range(100):
        content = bytearray(whole)
        content[draw.randrange(len(content))] ^= draw.randrange(1, 256)
        try:
            assert read(write("x.zip", bytes(content))) == manifest
        except InputError:
            refused += 1
    assert refused > 50


def test_every_column_has_a_form_in_a_backup():
    """A new type of field needs its line in `rows.KINDS`."""
    for model in schema.tables_of(apps).values():
        assert rows.column_types(model)


def test_a_study_file_of_a_newer_format_is_refused_before_its_keys(write):
    def read(line):
        stages = "stages: [{key: a, type: collect}]"
        return read_study(write("study.yaml", f"study: s\n{line}\n{stages}"), ProgressReporter())

    assert read("").key == read("format: 1").key == "s"
    with pytest.raises(InputError, match=r"study.yaml, line 2: the format 2 is newer[^\n]*$"):
        read("format: 2\nnew_key: 1")
    with pytest.raises(InputError, match="'csv' is no version"):
        read("format: csv")
