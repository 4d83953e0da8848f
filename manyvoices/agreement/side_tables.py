"""Reads the tables that go beside judgements: annotators' attributes, and gold labels."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations

from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.source import Source
from manyvoices.importers.item_keys import SEPARATOR, item_keys
from manyvoices.importers.roles import (
    ANNOTATOR_COLUMNS,
    GOLD_NAMES,
    IDENTIFYING_NAMES,
    ITEM_COLUMNS,
    LABEL_NAMES,
    WITHHELD,
    RoleGuess,
)
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import is_missing, is_missing_among_words, trimmed
from manyvoices.tables.reader import read_table
from manyvoices.text.strings import fold

# The columns of a key of several are sought among the first this many.
_MOST_SEARCHED = 12


def read_attributes(
    source: Source, annotators: Collection[str], names: Sequence[str], feedback: ProgressReporter
) -> dict[str, dict[str, str]]:
    """What the table says about each annotator. `names` are those that their column may have."""
    names = [*map(fold, names), "annotator"]
    guess = RoleGuess(read_table(source, names, feedback))
    rows = _rows_by_key(
        guess, annotators, "annotators", [*map(re.escape, names), *ANNOTATOR_COLUMNS]
    )
    columns = list(next(iter(rows.values())))
    ids = [x for x in guess.named(IDENTIFYING_NAMES) if guess.distinct_share(x) == 1]
    gaps = {x: {*WITHHELD, "NA"} if guess.labels(x).numeric else WITHHELD for x in columns}
    return {
        who: {
            name: cell
            for name, cell in cells.items()
            if name not in ids and cell not in gaps[name] and not is_missing_among_words(cell)
        }
        for who, cells in rows.items()
    }


def read_gold(
    source: Source,
    items: Collection[str],
    item_names: Sequence[str],
    label: str,
    feedback: ProgressReporter | None = None,
) -> dict[str, str]:
    """`item_names` and `label` are names that the columns may have, beside the usual ones."""
    names = [*map(fold, item_names), "item", "id"]
    guess = RoleGuess(read_table(source, names, feedback))
    rows = _rows_by_key(guess, items, "items", [*map(re.escape, names), *ITEM_COLUMNS])
    columns, own = list(next(iter(rows.values()))), re.escape(fold(label))
    patterns = (f"gold[ _]{own}", "gold", "truth", own, "label", GOLD_NAMES, LABEL_NAMES)
    named = [x for pattern in patterns for x in columns if re.fullmatch(pattern, x)]
    if not named and len(columns) > 1:
        raise source.error(f"has no column 'gold' or 'label'. Found {listed(columns)}.")
    column = [*named, *columns][0]
    is_gap = is_missing if guess.labels(column).numeric else is_missing_among_words
    return {key: rows[key][column] for key in sorted(rows) if not is_gap(rows[key][column])}


def _rows_by_key(
    guess: RoleGuess, wanted: Collection[str], noun: str, usual: Sequence[str]
) -> dict[str, dict[str, str]]:
    """The other cells of the wanted rows, by their keys as the judgements spell them."""
    table = guess.table
    if len(table.columns) < 2:
        raise guess.fault(f"has no column beside {listed(table.columns)}.")
    # A name that was a column's heading may have lost its capitals.
    spelling = {fold(key): key for key in wanted} | {key: key for key in wanted}

    def matches(key: Sequence[str]) -> list[str | None]:
        return [spelling.get(x) or spelling.get(fold(x)) for x in item_keys(guess, key).values]

    size = next(iter(wanted), "").count(SEPARATOR) + 1
    keys = [*combinations(table.columns, 1), *combinations(table.columns[:_MOST_SEARCHED], size)]
    found = {key: len(set(matches(key)) - {None}) for key in dict.fromkeys(keys)}
    named: list[tuple[str, ...]] = [(x,) for x in guess.named(*usual) if found[x,]]
    most = max(found.values())
    if not most:
        theirs = listed(guess.keys([*guess.named(*usual), *table.columns][0]).values, 3)
        raise guess.fault(
            f"none of its {noun} ({theirs}) is among {listed(wanted, 3)}. Its columns are "
            f"{listed(table.columns, 20)}."
        )
    # Small numbers in any column may happen to be ids, so a usual name counts for much.
    best = [x for x in named if 2 * found[x] > most][:1] or [x for x in found if found[x] == most]
    if len(best) > 1 and any(_differ(guess, best[0], other) for other in best[1:]):
        either = listed(" and ".join(key) for key in best)
        raise guess.fault(f"any of {either} could name its {noun}. Keep only one.")
    key = best[0]
    rows: dict[str, dict[str, str]] = {}
    for name, row in zip(item_keys(guess, key).mapped(matches(key), object), table, strict=True):
        cells = {x: trimmed(cell) for x, cell in row.cells.items() if x not in key}
        if name and rows.setdefault(name, cells) != cells:
            raise InputError(table.problem(row, f"{quoted(name)} has other values further up."))
    return rows


def _differ(guess: RoleGuess, one: Sequence[str], other: Sequence[str]) -> bool:
    first, second = (
        x.mapped(x.values, object) for x in (item_keys(guess, y) for y in (one, other))
    )
    return bool((first != second).any())
