"""Reads the tables that go beside judgements: annotators' attributes, and gold labels."""

from collections.abc import Collection

from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.source import Source
from manyvoices.tables.reader import read_table
from manyvoices.text.strings import fold


def read_keyed(source: Source, *keys: str) -> dict[str, dict[str, str]]:
    """Returns each row's other cells, keyed by the first of these columns that the table has."""
    table = read_table(source, keys)
    key = table.column(*keys)
    if len(table.columns) < 2:
        raise source.error(f"has no column beside {key!r}.")
    rows: dict[str, dict[str, str]] = {}
    for row in table.rows:
        cells = {name: cell.strip() for name, cell in row.cells.items()}
        if rows.setdefault(name := cells.pop(key), cells) != cells:
            raise InputError(table.problem(row, f"{quoted(name)} has other values further up."))
    return rows


def read_gold(source: Source, items: Collection[str], item: str, label: str) -> dict[str, str]:
    """`item` and `label` are names that the two columns may have, beside the usual ones."""
    rows = read_keyed(source, *dict.fromkeys([fold(item), "item", "id"]))
    columns = list(next(iter(rows.values())))
    named = [
        x for x in (f"gold {fold(label)}", "gold", "truth", fold(label), "label") if x in columns
    ]
    if not named and len(columns) > 1:
        raise source.error(f"has no column 'gold' or 'label'. Found {listed(columns)}.")
    if not (known := rows.keys() & set(items)):
        raise source.error(f"none of its items ({listed(rows, 3)}) is among {listed(items, 3)}.")
    return {key: gold for key in sorted(known) if (gold := rows[key][[*named, *columns][0]])}
