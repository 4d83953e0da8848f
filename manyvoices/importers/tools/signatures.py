"""What tells each tool's exports from any other file.

Every file is put to these tests, so they look only at a table's names and first rows, or at a first
record, and import no reader.
"""

import re

from manyvoices.records import JSON
from manyvoices.tables.table import Table


def mturk_name(column: str) -> str:
    """Restores MTurk's spelling of names that a statistics program changed, as in worker_id."""
    if found := re.fullmatch(r"(input|answer)[ _.](.+)", column):
        return f"{found[1]}.{found[2]}"
    return re.sub("[ _]", "", column)


def is_mturk(table: Table) -> bool:
    names = set(map(mturk_name, table.columns))
    if "hitid" not in names:  # Then only MTurk's exact spelling tells it from any other table.
        names = set(table.columns)
    has_inputs = any(x.startswith("Input.") for x in table.headings.values())
    has_ids = bool(names & {"hitid", "workerid", "assignmentid"})
    return (has_ids or has_inputs) and any(x.startswith("answer.") for x in names)


def is_labelstudio_task(record: JSON) -> bool:
    lists = (record.get(x) for x in ("annotations", "completions", "predictions"))
    return isinstance(record.get("data"), dict) and any(isinstance(x, list) for x in lists)


def is_labelstudio_table(table: Table) -> bool:
    return {"id", "annotator", "annotation_id", "lead_time"} <= set(table.columns)


def is_lewidi(record: JSON) -> bool:
    first = next(iter(record.values()), None)
    has_items = isinstance(first, dict) and "annotations" in first
    return has_items or lists_lewidi_annotators(record)


def lists_lewidi_annotators(record: JSON) -> bool:
    return bool(record) and all(
        re.fullmatch(r"Ann\d+", name) and isinstance(known, dict) for name, known in record.items()
    )
