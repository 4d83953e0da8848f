"""A restore does not undo the erasures, withdrawals, payments and deletions after its backup."""

import shutil

import pytest

from tests.support.installation import Installation
from tests.support.traces import files_under, found_in

INSIDE = "tests.annotation.erasure.inside"
ERASED = ["erased-whole", "erased-id-0001", "session-erased-id"]
REPLAYED = {
    "studies": ["study"],
    "ids": [None, None, "withdrawer-0001", "paid-worker-0001"],
    "answers": [[], ["counted"], ["excluded"], ["counted"]],
    "due": [],
    "paid": [2, 2, 3],
    "payments": [10],
}
APPLIED = "Applied what happened after the backup: 2 erasures, 1 payment, 1 withdrawal."


@pytest.fixture
def later(site):
    site.call(INSIDE, "before_the_backup")
    site.call(INSIDE, "after_the_backup")
    return site


def test_the_overwritten_database_tells_what_came_later(later):
    (later.folder / "home" / "journal.jsonl").unlink()  # Release 0.1.0 kept none.
    done = later.attempt("restore", "backup.zip", "--overwrite")
    assert APPLIED in done.stdout
    assert "Left out doomed" in done.stdout
    assert "may be back" not in done.stdout
    assert "some bonuses (1) went to people who came after the backup" in done.stderr
    assert later.call(INSIDE, "state") == REPLAYED
    assert found_in(files_under(later.folder / "home"), ERASED) == {}

    refused = later.attempt("restore", "backup.zip", "--overwrite", "--undelete", "domed")
    assert "the backup has no study 'domed'" in refused.stderr
    for options in (["--undelete", "doomed"], []):
        assert APPLIED in later.run("restore", "backup.zip", "--overwrite", *options)
        assert later.call(INSIDE, "state") == REPLAYED | {"studies": ["doomed", "study"]}


@pytest.mark.slow
def test_a_new_machine_says_what_it_cannot_know_until_it_has_the_journal(later):
    (folder := later.folder / "new").mkdir()
    new, journal = Installation(folder), later.folder / "home" / "journal.jsonl"
    assert "Nothing here knows what happened after" in new.run("restore", "../backup.zip")
    assert new.call(INSIDE, "state")["due"] == [2, 2]

    assert found_in([("", journal.read_bytes())], [*ERASED, "paid-worker", "doomed", "@"]) == {}
    # As after a damaged database was moved away, with a line that a power cut left unfinished.
    for file in (folder / "home").glob("manyvoices.sqlite3*"):
        file.unlink()
    shutil.copy(journal, folder / "home")
    with (folder / "home" / journal.name).open("ab") as file:
        file.write(b'\n{"study":"')
    done = new.attempt("restore", "../backup.zip")
    assert APPLIED in done.stdout
    assert "is known only from" in done.stdout
    assert "has damaged lines (1)" in done.stderr
    assert new.call(INSIDE, "state") == REPLAYED
    assert found_in(files_under(folder / "home"), ERASED) == {}
