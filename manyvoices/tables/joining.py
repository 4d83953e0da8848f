"""Joins the tables of several files end to end."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import pyarrow as pa

from manyvoices.files.datasets import split_of
from manyvoices.tables.table import Table


def joined_tables(
    name: str, tables: Sequence[Table], paths: Sequence[str], splits: bool = True
) -> Table:
    """With `splits`, if the paths name several of those, the column `split` says which."""
    parts = [table.data for table in tables]
    if splits and len(set(map(split_of, paths))) > 1:
        for n, path in enumerate(paths):
            if "split" not in tables[n].columns:
                parts[n] = parts[n].append_column("split", pa.repeat(split_of(path), len(parts[n])))
    starts = list(accumulate(map(len, tables), initial=0))

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        own = tables[part].place(row - starts[part])
        return f"{own} of {paths[part]}" if len(tables) > 1 else own

    joined = pa.concat_tables(parts, promote_options="default")
    return Table(
        name,
        pa.table([column.fill_null("") for column in joined.columns], joined.column_names),
        place,
        tables[0].separator,
        notes=tuple(note for table in tables for note in table.notes),
        headings={name: x for table in tables for name, x in table.headings.items()},
    )
