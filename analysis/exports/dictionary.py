"""What each column of an export holds, and what its study asked."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.paper.splits import SPLIT
from analysis.report.variables import variable_names
from annotation.export_format.archive import read_rows
from annotation.export_format.reader import as_input_error
from annotation.export_format.schema import (
    PROTOCOL,
    STAGE,
    STUDY,
    TABLES,
    VARIABLE,
    ExportColumn,
    ExportTable,
)
from annotation.tasktypes import TASK_TYPES
from manyvoices.files.bundles import Folder
from manyvoices.files.writers import write_csv
from manyvoices.records import StageRecord

RESULTS = ExportTable(
    "Each number that the study reports.",
    (
        STAGE,
        ExportColumn("question", "text", "The question, where a stage asks several", True),
        ExportColumn("measure", "text", "What was computed"),
        ExportColumn("subject", "text", "The system, value or group that it is of, if any", True),
        ExportColumn("value", "number", "The result; null if it is undefined", True),
        ExportColumn("low", "number", "The lower end of its 95% interval, if it has one", True),
        ExportColumn("high", "number", "The upper end of that interval", True),
        ExportColumn("n", "integer", "The items or other cases that it rests on"),
        ExportColumn("reason", "text", "Why it is undefined", True),
        ExportColumn(
            "signature", "text", "The settings, seed and version that it was computed with"
        ),
        ExportColumn(
            "data", "text", "Says so if annotators were simulated, or some labels are models'"
        ),
    ),
)
VARIABLES = ExportTable(
    "What answers hold: a row for each labelled value of each variable, under each protocol.",
    (
        *(STAGE, PROTOCOL, VARIABLE),
        ExportColumn("prompt", "text", "What was asked"),
        ExportColumn("level", "text", "The level of measurement, as in codings"),
        ExportColumn("value", "text", "A value as the tables have it; empty if none has a label"),
        ExportColumn("label", "text", "The words for that value"),
    ),
)


def write_dictionary(folder: Path) -> None:
    """The folder must already hold the tables and `study.json`."""
    write_csv(folder / "dictionary.csv", _columns())
    write_csv(folder / "variables.csv", _variables(folder))


def _columns() -> Iterator[Sequence[str]]:
    yield "table", "column", "type", "nullable", "description", "table_description"
    others = {"variables": VARIABLES, "results": RESULTS, "splits": SPLIT}
    for name, table in (TABLES | others).items():
        for x in table.columns:
            yield name, x.name, x.type, str(x.nullable).lower(), x.about, table.about


def _variables(folder: Path) -> Iterator[Sequence[object]]:
    yield VARIABLES.names
    protocols = list(read_rows(Folder(folder), "protocols"))
    for stage in json.loads((folder / STUDY).read_bytes())["stages"]:
        key, type_ = stage["key"], stage["type"]
        versions = [protocol["settings"] for protocol in protocols if protocol["stage"] == key]
        with as_input_error(f"protocols.jsonl, stage {key!r}"):
            names = variable_names(StageRecord(key, type_, [], [], protocols=versions))
        for version, settings in enumerate(versions, 1):
            for name, x in TASK_TYPES[type_](settings).variables().items():
                # A partition's labels are for pairs of parts, which no table holds.
                labels = x.labels if x.level != "partition" else {}
                for value, label in labels.items() or [("", "")]:
                    yield key, version, names[version, name], x.prompt, x.level, value, label
