"""Turns the typed columns of Parquet, Arrow and data frames into the text that a CSV would hold."""

import json
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from manyvoices.errors import listed
from manyvoices.files.columnar import read_columnar
from manyvoices.files.frames import plain
from manyvoices.files.json_records import cell_text
from manyvoices.files.limits import UNSTORABLE
from manyvoices.files.source import Source
from manyvoices.tables.grid import Grid


def columnar_grid(source: Source) -> Grid:
    table = read_columnar(source)
    grid, classes = Grid([], [], lambda n: f"row {n + 1}"), _class_names(table)
    embedded = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if _holds_files(column.type):
            embedded.append(name)
            if not pa.types.is_struct(column.type):
                continue
            column = pc.struct_field(column, "path")
        cells = as_text(source, column)
        if names := classes.get(name):
            # Hugging Face writes -1 for an item that has no label.
            numbers = pa.array([*map(str, range(len(names))), "-1"])
            named = pa.array([*names, ""]).take(pc.index_in(cells, numbers))
            cells = pc.coalesce(named, cells)
        # pandas writes an index with no name as the last column.
        is_index = name.startswith("__index_level_")
        position = 0 if is_index else len(grid.columns)
        grid.headings.insert(position, "" if is_index else name)
        grid.columns.insert(position, cells)
    if embedded:
        grid.notes.append(
            f"{source.name}: the files within {listed(embedded)} were not read. Bring pictures "
            "and sounds along as files."
        )
    return grid


def as_text(source: Source, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A missing value becomes an empty cell, and a list or an object becomes JSON."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_floating(kind):
        return _floats_as_text(column.cast(kind))
    try:
        cells = column.cast(pa.string()).fill_null("")
    except pa.ArrowException:
        texts = [cell_text(plain(value)) for value in column.to_pylist()]
        cells = pa.chunked_array([texts], pa.string())
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return cells
    if pa.types.is_temporal(kind):
        return pc.replace_substring_regex(cells, r"\.0+\b", "")
    if pc.any(pc.match_substring_regex(cells, r"[\x00\r]")).as_py():
        if pc.any(pc.match_substring(cells, "\0")).as_py():
            raise source.error(UNSTORABLE)
        return pc.replace_substring_regex(cells, "\r\n?", "\n")
    return cells


def _floats_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """pandas makes floats of whole numbers that have a gap, and those are written as whole."""
    is_whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
    whole = pc.if_else(is_whole, column, None).cast(pa.int64()).cast(pa.string())
    others = pc.if_else(pc.is_nan(column), None, column).cast(pa.string())
    return pc.coalesce(whole, others, "")


def _holds_files(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return {field.name for field in kind} == {"bytes", "path"}
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _class_names(table: pa.Table) -> dict[str, list[str]]:
    """The names that a Hugging Face data set gives to the numbers in its columns of classes."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
        return {
            column: [str(name) for name in feature["names"]]
            for column, feature in features.items()
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
        }
    return {}
