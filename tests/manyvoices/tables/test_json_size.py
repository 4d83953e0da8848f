"""JSON that is past a limit is refused from its punctuation, so these files need not be valid."""

import json

import pytest

from manyvoices.errors import InputError
from manyvoices.files import json_size
from manyvoices.files.limits import PYTHON_LIMIT
from manyvoices.files.source import Source

RECORD = json.dumps({"id": 'a "{[:,\\', "parts": [{"n": 1}, {"n": 2}]})


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(json_size, "_PIECE", 50)
    monkeypatch.setattr(json_size, "MAX_CELL", 50)
    monkeypatch.setattr(PYTHON_LIMIT, "rows", 30)
    monkeypatch.setattr(PYTHON_LIMIT, "cells", 300)


def check(text):
    json_size.check_json_size(Source("t.json", text.encode()))


@pytest.mark.parametrize(
    ("layout", "comma"), [("%s", "\n"), ("[%s]", ","), ('{"meta": {}, "items": [%s]}', ",")]
)
def test_records_are_counted_at_their_own_level(layout, comma):
    check(layout % comma.join([RECORD] * 30))
    with pytest.raises(InputError, match="more than 30 rows"):
        check(layout % comma.join([RECORD] * 31))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" + "{}," * 20 + json.dumps(dict.fromkeys("abcdefghijklmnop")), "more than 300 cells"),
        ("[" + "1," * 301, "more than 300 cells"),
        ('{"a": 1}\n{"a": "' + "x" * 51 + '"}', "line 2: a cell is longer"),
        ("[" * 103, "nested too deeply"),
    ],
)
def test_other_limits_are_found_without_parsing(text, message):
    with pytest.raises(InputError, match=message):
        check(text)


def test_escapes_count_as_the_characters_that_they_stand_for():
    check(json.dumps({"a": "é" * 50}))
    with pytest.raises(InputError, match="a cell is longer"):
        check(json.dumps({"a": "é" * 51}))
