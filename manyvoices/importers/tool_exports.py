"""The annotation tools whose exports we read, and the way from a file to its tool's reader.

Offer a file to `read_export`, and its table to `read_export_table`. Each returns None unless it is
sure of the format. A reader is imported only for its own files, so any other file costs nothing.

To add a tool, write a reader in `tools/`, its signature in `tools/signatures.py`, and a line here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from manyvoices.errors import InputError
from manyvoices.files.json_records import first_record, is_json, read_records
from manyvoices.files.source import Source
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.importers.tools import signatures
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.tables.reader import read_table
from manyvoices.tables.table import Table


@dataclass(frozen=True)
class ToolFormat:
    name: str
    # The reader's module in `tools/`.
    module: str
    # Names of columns that help to find the header of a table with notes above it.
    header_names: tuple[str, ...] = ()
    # If this holds, the reader's `read_table(table, options, feedback)` gives the batch.
    owns_table: Callable[[Table], bool] = lambda table: False
    # If this holds of the first record, `read_json(name, records, options, feedback)` does.
    owns_record: Callable[[JSON], bool] = lambda record: False
    # Whether a zip of such files is one export.
    has_file_per_user: bool = False

    @property
    def reader(self) -> Any:
        return import_module(f"{__package__}.tools.{self.module}")


# Only the first of Qualtrics' rows of headings has these. The last three are the legacy format's.
_QUALTRICS_TAGS = ("recordeddate", "distributionchannel", "userlanguage", "v8", "v9", "v10")
FORMATS = (
    ToolFormat("Qualtrics", "qualtrics", _QUALTRICS_TAGS, signatures.is_qualtrics),
    ToolFormat("MTurk", "mturk", ("hitid", "workerid"), signatures.is_mturk),
    ToolFormat(
        "Label Studio",
        "labelstudio",
        owns_table=signatures.is_labelstudio_table,
        owns_record=signatures.is_labelstudio_task,
    ),
    ToolFormat("Prodigy", "prodigy", owns_record=signatures.is_prodigy_task),
    ToolFormat(
        "Potato",
        "potato",
        owns_table=signatures.is_potato_table,
        owns_record=signatures.is_potato_record,
        has_file_per_user=True,
    ),
    ToolFormat(
        "doccano",
        "doccano",
        owns_table=signatures.is_doccano_table,
        owns_record=signatures.is_doccano_example,
        has_file_per_user=True,
    ),
    ToolFormat("Google Forms", "google_forms", owns_table=signatures.is_google_form),
    ToolFormat("LeWiDi", "lewidi", owns_record=signatures.is_lewidi),
)
HEADER_NAMES = frozenset(name for tool in FORMATS for name in tool.header_names)


def read_export(
    source: Source, options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    """Reads an export that is not a table. Of any other JSON, only the first record is parsed."""
    if source.is_zip:
        from manyvoices.importers.tools.zipped import read_zip

        return read_zip(source, options, feedback, _read_users_file)
    return _read_json(source, FORMATS, options, feedback)


def read_export_table(
    table: Table, options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    """Read the table with `repeated_names`, as a survey may ask the same question many times."""
    return _read_table(table, FORMATS, options, feedback)


def _read_users_file(
    source: Source, options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    tools = [tool for tool in FORMATS if tool.has_file_per_user]
    if is_json(source):
        return _read_json(source, tools, options, feedback)
    try:
        table = read_table(source, HEADER_NAMES)
    except InputError:
        return None  # The zip is somebody else's, who will say what is wrong with it.
    return _read_table(table, tools, options, feedback)


def _read_json(
    source: Source, tools: Sequence[ToolFormat], options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    record = first_record(source) if is_json(source) else None
    if not (tool := next((x for x in tools if record and x.owns_record(record)), None)):
        return None
    batch: ImportBatch | None = tool.reader.read_json(
        source.name, read_records(source), options, feedback
    )
    return batch and replace(batch, tool=tool.name)


def _read_table(
    table: Table, tools: Sequence[ToolFormat], options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    if not (tool := next((x for x in tools if x.owns_table(table)), None)):
        return None
    batch: ImportBatch | None = tool.reader.read_table(table, options, feedback)
    return batch and replace(batch, tool=tool.name)
