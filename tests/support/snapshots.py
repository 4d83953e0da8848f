"""Copies of the test database and the test's folder, so that a costly study is built only once."""

import shutil
from copy import deepcopy

import pytest
from django.db import connection, transaction

from projects.models import Lead, Study


class Snapshot:
    def __init__(self, result, folder, keep_in):
        self._result, self._files = deepcopy(result), keep_in
        shutil.copytree(folder, keep_in, dirs_exist_ok=True)
        self._rows = {}
        with connection.cursor() as cursor:
            for table in connection.introspection.django_table_names():
                cursor.execute(f"SELECT * FROM {table}")
                self._rows[table] = cursor.fetchall()

    def restore(self, folder):
        shutil.copytree(self._files, folder, dirs_exist_ok=True)
        # Foreign keys are checked at the end, so the order of the tables does not matter.
        with transaction.atomic(), connection.cursor() as cursor:
            for table, rows in self._rows.items():
                cursor.execute(f"DELETE FROM {table}")
                if rows:
                    marks = ", ".join(["%s"] * len(rows[0]))
                    cursor.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        return deepcopy(self._result)


@pytest.fixture(scope="module")
def _snapshots():
    return {}


@pytest.fixture
def built_once(_snapshots, db, request, client, tmp_path, tmp_path_factory):
    """Builds for a file's first test. The others get copies of its rows, files and result."""

    def built_once(build):
        assert not Study.objects.exists(), "The copy would replace this test's own study."
        assert "live" not in request.fixturenames, "Its stored files are outside `tmp_path`."
        lead = request.getfixturevalue("lead") if "lead" in request.fixturenames else None
        key = build.__code__, bool(lead)
        if (snapshot := _snapshots.get(key)) is None:
            result = build()
            _snapshots[key] = Snapshot(result, tmp_path, tmp_path_factory.mktemp("kept"))
            return result
        result = snapshot.restore(tmp_path)
        if lead:
            lead.pk = Lead.objects.get(email=lead.email).pk
            lead.refresh_from_db()
            client.cookies.clear()
            client.force_login(lead)
        return result

    return built_once
