"""After an erasure on a running server, no file of the installation holds what was erased."""

import signal
import sqlite3
from contextlib import closing, contextmanager

import pytest

from tests.annotation.erasure.inside import ABOUT, ID, SAID
from tests.support.installation import eventually
from tests.support.traces import files_under, found_in

INSIDE = "tests.annotation.erasure.inside"
KEPT = [f"kept-{x}" for x in ("answer", "comment", "note", "reason", "ruling", "exclusion")]


def traces(site, marks):
    """In the home folder, the system's temporary folder, the export's folder and the log."""
    folders = [site.folder / name for name in ("home", "system-tmp", "out")]
    places = found_in([*files_under(*folders), ("log", site.log.read_bytes())], marks)
    return places | (in_rows(site, marks) if "DATABASE_URL" in site.env else {})


def in_rows(site, marks):
    return site.call("tests.support.traces", "in_rows", marks)


@contextmanager
def long_reader(site):
    """Such as a backup. On SQLite it keeps the old pages in use."""
    if "DATABASE_URL" in site.env:
        yield
        return
    with closing(sqlite3.connect(site.folder / "home" / "manyvoices.sqlite3")) as database:
        database.execute("BEGIN")
        database.execute("SELECT * FROM projects_study").fetchall()
        yield


@pytest.fixture
def planted(site):
    (site.folder / "system-tmp").mkdir()
    site.env["TMPDIR"] = str(site.folder / "system-tmp")
    site.serve("--processes", "1")
    site.call(INSIDE, "plant")
    assert set(traces(site, ABOUT + SAID)) == {*ABOUT, *SAID}
    kill = f"import {INSIDE} as m; m.be_killed_while_exporting('--out', 'out')"
    assert site.attempt("shell", "--no-imports", "-c", kill).returncode == -signal.SIGKILL
    return site


def test_erasing_identities_leaves_no_byte_of_them(planted):
    planted.call(INSIDE, "erase_both", False)
    assert traces(planted, ABOUT) == {}
    assert in_rows(planted, ABOUT) == {}
    assert set(in_rows(planted, SAID + KEPT)) == {*SAID, *KEPT}

    planted.run("export", "study", "--no-redact", "--out", "out")
    assert found_in(files_under(planted.folder / "out"), [ID, "kept-answer"]).keys() == {KEPT[0]}


@pytest.mark.slow
def test_answers_go_too_once_a_long_reader_has_finished(planted):
    with long_reader(planted):
        planted.call(INSIDE, "erase_both", True)
        assert planted.answers()
    eventually(lambda: not list((planted.folder / "home").glob("*-due")))
    assert traces(planted, ABOUT + SAID) == {}
    assert set(in_rows(planted, ABOUT + SAID + KEPT)) == set(KEPT)


@pytest.mark.slow
def test_a_deleted_study_leaves_no_byte(planted):
    planted.call(INSIDE, "empty_the_pool")
    planted.call(INSIDE, "delete")
    planted.call(INSIDE, "wait_for_jobs")
    eventually(lambda: not list((planted.folder / "home").glob("*-due")))
    assert traces(planted, ABOUT + SAID + KEPT) == {}
