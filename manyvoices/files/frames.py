"""Turns data in memory into the bytes of a file, so that every reader of files takes it."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from manyvoices.errors import InputError, listed, quoted

_NOT_CONVERTED = (pa.ArrowException, TypeError, ValueError, OverflowError)


def serialised(data: Any, name: str) -> bytes:
    """Records become JSON Lines, and anything with columns becomes an Arrow stream."""
    if isinstance(data, Sequence) and all(isinstance(row, Mapping) for row in data):
        return "".join(json.dumps(plain(row)) + "\n" for row in data).encode()
    table = _arrow_table(data, name)
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def plain(value: Any) -> Any:
    """The value as JSON can hold it. NaN and pandas' missing values become None."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers.
        return plain(value.tolist())
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if _is_whole(value) else value
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)


def _is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < 2**53


def _arrow_table(data: Any, name: str) -> pa.Table:
    if isinstance(data, Mapping):
        return _from_columns(data.items(), name)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _from_columns(_pandas_columns(data), name)
    if hasattr(data, "to_arrow"):  # Polars.
        return data.to_arrow()
    if hasattr(data, "features") and hasattr(data, "with_format"):  # A Hugging Face `Dataset`.
        return data.with_format("arrow")[:]
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        return pa.table(data)
    raise InputError(
        f"{name}: is a {type(data).__name__}. Give a path, a data frame, a dict of columns or a "
        "list of dicts."
    )


def _pandas_columns(frame: Any) -> Iterable[tuple[Any, Any]]:
    """An index that has a name is data. One without becomes a column without, as in `to_csv`."""
    for level, index_name in enumerate(frame.index.names):
        if index_name not in frame.columns:
            yield index_name or "", frame.index.get_level_values(level)
    for heading, column in frame.items():
        yield " ".join(map(str, heading)).strip() if isinstance(heading, tuple) else heading, column


def _from_columns(columns: Iterable[tuple[Any, Any]], name: str) -> pa.Table:
    names, arrays = [], []
    for heading, cells in columns:
        if isinstance(cells, str | Mapping) or not isinstance(cells, Iterable):
            raise InputError(f"{name}: the column {quoted(heading)} is not a list of values.")
        names.append(str(heading))
        arrays.append(_array(cells, name))
    if len(set(map(len, arrays))) > 1:
        lengths = listed(f"{x}: {len(array):,}" for x, array in zip(names, arrays, strict=True))
        raise InputError(f"{name}: its columns differ in length: {lengths}.")
    return pa.table(arrays, names=names)


def _array(cells: Any, name: str) -> pa.Array:
    try:
        return pa.array(cells, from_pandas=True)
    except _NOT_CONVERTED:
        # A column of mixed types, such as 1, 2 and "skip", has no type in Arrow.
        values = map(plain, cells)
    texts = [x if x is None or isinstance(x, str) else json.dumps(x) for x in values]
    try:
        return pa.array(texts, pa.string())
    except UnicodeError:
        raise InputError(f"{name}: holds half of a Unicode surrogate pair.") from None
