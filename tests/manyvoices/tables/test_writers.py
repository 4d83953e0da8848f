import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

from projects.database import locks
from projects.database.group_commit import run_in_group_commit
from projects.database.transactions import read_transaction, write_transaction
from projects.models import Study
from tests.support.installation import eventually


def in_threads(work, values):
    def closing(value):
        try:
            return work(value)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(values)) as pool:
        return list(pool.map(closing, values))


@pytest.mark.parametrize("lock", [locks.file_lock, locks.polled_lock], ids=["native", "windows"])
def test_a_writer_cannot_go_again_ahead_of_one_who_waits(lock, tmp_path, monkeypatch):
    order, taken = [], []

    class Watched:
        def __init__(self, path):
            self.lock, self.path = lock(path), path

        def __enter__(self):
            self.lock.__enter__()
            taken.append(self.path.suffix)

        def __exit__(self, *details):
            self.lock.__exit__(*details)

    monkeypatch.setattr(locks, "file_lock", Watched)
    queue = locks.FairLock(tmp_path / "writers")

    def annotator():
        with queue.turn():
            order.append("annotator")

    with queue.turn():
        (waiter := threading.Thread(target=annotator)).start()
        eventually(lambda: taken.count(".gate") == 2)
        order.append("first chunk")
    with queue.turn():
        order.append("second chunk")
    waiter.join()
    assert order == ["first chunk", "annotator", "second chunk"]


def test_a_write_that_fails_takes_no_other_with_it(transactional_db):
    def attempt(number):
        def work():
            Study.objects.create(key=f"s{number}")
            return 1 // (number % 2)

        try:
            return run_in_group_commit(work)
        except ZeroDivisionError:
            return 0

    assert in_threads(attempt, range(12)) == [0, 1] * 6
    assert set(Study.objects.values_list("key", flat=True)) == {f"s{n}" for n in range(1, 12, 2)}


def test_a_reader_sees_one_moment_and_holds_no_writer_up(transactional_db):
    def add(key):
        with write_transaction():
            Study.objects.create(key=key)

    with read_transaction():
        assert Study.objects.count() == 0
        in_threads(add, ["meanwhile"])
        assert Study.objects.count() == 0
    assert Study.objects.count() == 1


def test_every_commit_is_synced(db):
    sqlite = connections["default"].vendor == "sqlite"
    with connections["default"].cursor() as cursor:
        cursor.execute("PRAGMA synchronous" if sqlite else "SHOW synchronous_commit")
        assert cursor.fetchone()[0] == (2 if sqlite else "on")


def test_a_commit_goes_past_the_drives_cache_on_macos(db):
    if connections["default"].vendor != "sqlite":
        pytest.skip("PostgreSQL syncs its own files.")
    assert connections["default"].cursor().execute("PRAGMA fullfsync").fetchone() == (1,)
