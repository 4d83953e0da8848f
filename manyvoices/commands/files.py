"""The types of the commands' file arguments, beside `Data`, which is any one table."""

from collections.abc import Mapping, Sequence, Sized
from os import PathLike
from typing import Any

from manyvoices.errors import InputError
from manyvoices.files.source import Data, Source
from manyvoices.presentation.tables import ResultTable

# A file in a format that no data frame could stand for.
File = str | PathLike[str] | Source
Files = File | Sequence[File]
Tables = Data | Sequence[Data]
Destination = str | PathLike[str] | None


def sources_of(tables: Tables, name: str) -> list[Source]:
    """Tables without a file's name are called `name`, and numbered if there are several."""
    given: Any = tables
    if not (isinstance(given, list | tuple) and all(map(_is_table, given))):
        given = [given]
    if len(given) == 1:
        return [_source(given[0], name)]
    return [_source(table, f"{name} {number}") for number, table in enumerate(given, 1)]


def are_files(files: object) -> bool:
    """Whether this is a file or a list of files, as opposed to data in memory."""
    given = files if isinstance(files, list | tuple) else [files]
    return all(isinstance(file, str | PathLike | Source) for file in given)


def files_of(files: Files, name: str) -> list[Source]:
    """Each of the files once."""
    if not are_files(files):
        raise InputError(f"{name}: must be given by path, as its format is not a table.")
    given: Any = files if isinstance(files, list | tuple) else [files]
    return [Source.of(file) for file in dict.fromkeys(given)]


def _source(table: Any, name: str) -> Source:
    return Source.of(table.records if isinstance(table, ResultTable) else table, name)


def _is_table(value: object) -> bool:
    """Tells a table from one row or one column of a table."""
    if isinstance(value, Mapping):
        return len(value) > 1 and all(map(_is_column, value.values()))
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(row, Mapping) for row in value)
    return isinstance(value, str | PathLike | Source) or hasattr(value, "columns")


def _is_column(value: object) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | Mapping)
