import csv
import io
import json

import pytest

from manyvoices.files.source import Source
from manyvoices.importers import tool_exports
from manyvoices.importers.batch import ImportOptions
from manyvoices.progress import ProgressReporter
from manyvoices.tables.reader import read_table


@pytest.fixture
def read():
    """Reads text, bytes, records or rows as an export. The batch gets a few summaries."""

    def read(content, name="export", **options):
        if isinstance(content, list) and isinstance(content[0], dict):
            content = "\n".join(map(json.dumps, content))
        elif isinstance(content, list):
            csv.writer(text := io.StringIO()).writerows(content)
            content = text.getvalue()
        source = Source(name, content if isinstance(content, bytes) else content.encode())
        options, feedback = ImportOptions(**options), ProgressReporter()
        batch = tool_exports.read_export(source, options, feedback)
        if batch is None:
            table = read_table(source, tool_exports.HEADER_NAMES, repeated_names=True)
            batch = tool_exports.read_export_table(table, options, feedback)
        if batch:
            batch.notes = "\n".join(feedback.notes)
            batch.kept = repr([batch.judgements, batch.items, batch.attributes, batch.notes])
            batch.said = [(x.item, x.annotator, x.values) for x in batch.judgements]
        return batch

    return read
