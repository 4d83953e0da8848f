import pytest

from manyvoices.files.json_records import first_record
from manyvoices.files.source import Source
from manyvoices.importers import tool_exports


@pytest.mark.parametrize(
    "content", ["item,annotator,label\n1,a,x\n", [{"item": 1, "annotator": "a", "label": []}]]
)
def test_a_plain_table_loads_no_reader(read, monkeypatch, content):
    loaded = []
    monkeypatch.setattr(tool_exports, "import_module", loaded.append)
    assert read(content) is None
    assert loaded == []


@pytest.mark.parametrize("size", [1, 200_000])
def test_only_the_first_record_is_parsed(size):
    content = b'[ {"text": "' + b"a" * size + b'"}, not JSON'
    assert first_record(Source("a.json", content)) == {"text": "a" * size}
