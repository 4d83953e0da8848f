"""What tells each tool's exports from any other file.

Every file is put to these tests, so they look only at a table's names and first rows, or at a first
record, and import no reader.
"""

import re

from manyvoices.records import JSON
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# The keys under which doccano's versions and types of project list an example's labels.
DOCCANO_LABELS = ("label", "labels", "entities", "cats", "annotations")

# Columns that make a table one of judgements, whichever tool first collected it.
_ITEM = re.compile(r"(item|instance|example|stimulus|document|doc|sample)([ _]?id)?")
_ANNOTATOR = re.compile(r"(annotator|rater|coder|judge|worker)([ _]?(id|\d+))?")
_IMPORT_ID = re.compile(r"""[\s"]*\{["']+ImportId["']""")
_FORMS_TIME = re.compile(r"\d{4}/\d\d/\d\d \D*\d\d?:\d\d:\d\d\D*GMT")
_SHEETS_TIME = re.compile(r"\d{1,4}([/.-]) ?\d\d?\1 ?\d{1,4}[.,]?[ T]\D*\d\d?[:.]\d\d")
_TIMESTAMP_HEADINGS = {
    *("Timestamp", "Zeitstempel", "Horodateur", "Horodatage", "Marca temporal", "Marca de tiempo"),
    *("Marca de temps", "Carimbo de data/hora", "Informazioni cronologiche", "Tijdstempel"),
    *("Sygnatura czasowa", "Časová značka", "Časová pečiatka", "Időbélyeg", "Marcaj de timp"),
    *("Tidsstempel", "Tidsmerke", "Tidstämpel", "Aikaleima", "Zaman damgası", "Cap waktu"),
    *("Dấu thời gian", "Отметка времени", "Позначка часу", "Χρονική σήμανση", "חותמת זמן"),
    *("طابع زمني", "ประทับเวลา", "タイムスタンプ", "타임스탬프", "时间戳记", "時間戳記"),
}
_TIMESTAMP = set(map(fold, _TIMESTAMP_HEADINGS))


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


def is_prodigy_task(record: JSON) -> bool:
    is_answered = record.get("answer") in ("accept", "reject", "ignore")
    return is_answered and bool(record.keys() & {"_input_hash", "_task_hash", "_view_id"})


def is_doccano_span(label: object) -> bool:
    if isinstance(label, dict):
        return "start_offset" in label
    return (
        isinstance(label, list) and [type(x) for x in label[:2]] == [int, int] and len(label) == 3
    )


def is_doccano_example(record: JSON) -> bool:
    """If its lists are all empty, the reader looks at the other records."""
    lists = [record[key] for key in DOCCANO_LABELS if isinstance(record.get(key), list)]
    if lists and "id" in record and record.keys() & {"Comments", "annotation_approver"}:
        return True
    if not (lists and isinstance(record.get("text", record.get("data")), str)):
        return False
    labels = [label for each in lists for label in each]
    by_user = (isinstance(x, dict) and x.keys() >= {"label", "user"} for x in labels)
    is_early = list(record)[:2] == ["id", "data"] and list(record)[-1] == "label"
    may_be = not labels and "id" in record and not any(map(_ANNOTATOR.fullmatch, record))
    return is_early or may_be or any(by_user) or any(map(is_doccano_span, labels))


def is_doccano_table(table: Table) -> bool:
    headings = [table.headings.get(x, x) for x in table.columns]
    if {"id", "text", "label", "user", "annotation_approver"} <= set(headings):
        return True
    is_current = headings[:1] == ["id"] and headings[-2:] == ["label", "Comments"]
    has_roles = any(map(_ANNOTATOR.fullmatch, table.columns))
    has_example = headings[1:2] in (["text"], ["filename"]) and not has_roles
    return (is_current and has_example) or headings == ["id", "data", "label"]


def is_potato_record(record: JSON) -> bool:
    if record.keys() >= {"instance_id", "user_id", "labels", "spans"}:
        return isinstance(record["labels"], dict)
    is_first_version = record.keys() >= {"label_annotations", "span_annotations"}
    return is_first_version or "instance_id_to_label_to_value" in record


def is_potato_table(table: Table) -> bool:
    if {"instance_id", "instance id"} & set(table.columns) and any(
        ":::" in name for name in table.columns
    ):
        return True
    inputs = [x for x in table.columns[2:] if not x.startswith("annotator_origin")]
    has_ids = table.columns[:2] == ["instance_id", "user_id"]
    return has_ids and bool(inputs) and all("." in name for name in inputs)


def qualtrics_header_rows(table: Table) -> tuple[int | None, int | None]:
    """Which of the first rows has the questions' words, and which the import ids, if any."""
    rows = [list(row.values()) for row in table.data.slice(0, 2).to_pylist()]
    ids = next((n for n, row in enumerate(rows) if any(map(_IMPORT_ID.match, row))), None)
    if ids is not None:
        return (0 if ids else None), ids
    # Under these, a response has digits.
    names = {"startdate", "enddate", "recordeddate", "progress", "v8"}.intersection(table.columns)
    cells = [rows[0][table.columns.index(name)] for name in names]
    has_words = all(cells) and not re.search(r"\d", "".join(cells))
    has_id = rows[0][table.columns.index("responseid")] if "responseid" in table.columns else ""
    return (0 if has_words and (cells or " " in has_id) else None), None


def is_qualtrics(table: Table) -> bool:
    first = [cell.as_py() for column in table.data.columns[:5] for cell in column[:2]]
    first.append(table.headings.get(table.columns[0], ""))
    if any(map(_IMPORT_ID.match, first)) or (table.columns[0], first[0]) == ("v1", "ResponseID"):
        return True
    if "responseid" not in table.columns:
        return False
    if qualtrics_header_rows(table)[0] is not None:
        return True
    # A file that was reshaped to a row for each judgement repeats its ids.
    ids = table.data["responseid"]
    if not ids[0].as_py().startswith("R_") or any(map(_ITEM.fullmatch, table.columns)):
        return False
    return len(ids.unique()) == len(ids)


def timestamp_column(table: Table) -> str:
    """It is the first, unless somebody has put columns of their own before it."""
    return next((name for name in table.columns if name in _TIMESTAMP), table.columns[0])


def is_google_form(table: Table) -> bool:
    name = timestamp_column(table)
    others = [table.headings.get(x, x) for x in table.columns if x != name]
    cell = table.data[name][0].as_py().strip()
    is_forms_own = bool(_FORMS_TIME.match(cell))
    if not (others and (is_forms_own or (name in _TIMESTAMP and _SHEETS_TIME.match(cell)))):
        return False
    if len(set(others)) < len(others):
        return True
    annotators = sum(bool(_ANNOTATOR.fullmatch(name)) for name in table.columns)
    if annotators > 1 or any(map(_ITEM.fullmatch, table.columns)):
        return False
    # A log has a timestamp too, but its columns have the names of variables.
    is_first = name == table.columns[0] and table.headings.get(name) != "timestamp"
    asking = r"[\s?\d]|[^ -~]" if is_first else r"\?"
    are_questions = 2 * sum(bool(re.search(asking, x)) for x in others) >= len(others)
    return is_forms_own or (are_questions and not {"text", "label"} & set(table.columns))
