"""Finds the columns of a table that hold codes, which is surer with the codebook at hand."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby

from manyvoices.importers.options import ATTRIBUTES, BY_ANNOTATOR, BY_ITEM, LONG, ImportOptions
from manyvoices.importers.roles import (
    ANNOTATOR_COLUMNS,
    FILE,
    GOLD_NAMES,
    ID_NAMES,
    ITEM_COLUMNS,
    TECHNICAL_NAMES,
    TEXT_NAMES,
    RoleGuess,
)
from manyvoices.importers.summaries import is_summary_name
from manyvoices.scoring.codebooks.code_names import CodeNames
from manyvoices.tables.cells import is_missing, trimmed
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# These columns hold the codes of one judgement, even if there are several, as in code1 and code2.
CODE_COLUMN = r"(\w+[ _])?(codes?|labels?|tags?|themes?|categor(y|ies))([ _]?\d+)?"
# With a row for every code, such a column of ones and zeros says whether the code applies.
APPLIES = r"applie[sd]|present|presence|value|label|answer|checked|selected|assigned|coded"
MEMO, KIND = "memo", "annotator_kind"
_FLAGS = {
    **dict.fromkeys(["1", "1.0", "true", "yes", "y", "x", "✓"], True),
    **dict.fromkeys(["0", "0.0", "false", "no", "n"], False),
}
# So many of a column's distinct cells are enough to tell what it holds.
_SAMPLE = 200


def flag_in(cell: str) -> bool | None:
    """Whether a cell marks its column's code. It is None for any other text, or for none."""
    return _FLAGS.get(fold(trimmed(cell)))


def are_flags(cells: Collection[object]) -> bool:
    return all(isinstance(x, str) and (flag_in(x) is not None or is_missing(x)) for x in cells)


def with_item_column(table: Table, options: ImportOptions, known: Collection[str]) -> ImportOptions:
    """Adds the columns that name the stage's items. `known` has their keys and texts, folded."""
    if options.items or options.roles or options.layout == ATTRIBUTES:
        return options
    guess, headed = RoleGuess(table), [x for x in table.columns if x in known]
    # Columns that are headed by numbers could be coders' or codes' as well.
    are_ids = sum(not x.isdecimal() for x in headed) > 1
    if options.layout == BY_ITEM or (
        not options.layout and are_ids and not guess.named(*ITEM_COLUMNS, ID_NAMES, TEXT_NAMES)
    ):
        return replace(options, layout=BY_ITEM, items=headed)
    named, people = guess.named(*ITEM_COLUMNS, ID_NAMES), guess.named(*ANNOTATOR_COLUMNS)
    for column in dict.fromkeys([*named, *table.columns]):
        cells = guess.keys(column).values[:_SAMPLE]
        # Coders and codes may be numbered as the items are.
        found = [x for x in cells if fold(x) in known and (column in named or not x.isdecimal())]
        if column not in (*people, *options.column_names) and 2 * len(found) > len(cells):
            return replace(options, items=[column])
    return options


def with_code_columns(
    table: Table, options: ImportOptions, names: CodeNames, item_columns: Collection[str]
) -> ImportOptions:
    """Adds the columns to `options`, unless those name some. `item_columns` are the stage's."""
    if options.labels or options.roles or len(options.annotators) > 1:
        return options
    guess = RoleGuess(table)
    others = guess.named(*ITEM_COLUMNS, *TECHNICAL_NAMES, GOLD_NAMES, re.escape(FILE), MEMO, KIND)
    free = [x for x in table.columns if x not in (*others, *options.column_names)]
    labels = _flag_columns(guess, free, names) if options.layout in ("", LONG) else []
    if not labels:
        free = [x for x in free if not (is_summary_name(x) or re.fullmatch(TEXT_NAMES, x))]
        named = [x for x in free if re.fullmatch(CODE_COLUMN, x)]
        labels = [x for x in free if _holds_codes(guess, x, names)]
        labels = [x for x in labels if x not in item_columns] or labels or named
        is_named = options.annotators or options.annotator_per_file
        if not (is_named or guess.named(*ANNOTATOR_COLUMNS)) and options.layout != LONG:
            # `label1` and `label2` usually are two people's, but `code1` and `code2` one's.
            people = [x for x in labels if x not in named or x.startswith("label")]
            if len(people) > 1 and options.layout in ("", BY_ANNOTATOR):
                return replace(options, layout=BY_ANNOTATOR, annotators=people)
        labels = [x for x in labels if x in named] or labels[: len(labels) == 1]
        if len(labels) == 1:
            flagged = (x for x in guess.named(APPLIES) if are_flags(guess.keys(x).values))
            labels += [x for x in flagged if x not in labels and not guess.is_blank(x)]
    if not labels or options.layout not in ("", LONG):
        return options
    return replace(
        options, labels=[*labels, *guess.named(MEMO, KIND)], lists=options.lists or "sets"
    )


def _flag_columns(guess: RoleGuess, columns: list[str], names: CodeNames) -> list[str]:
    """Columns of ones and zeros beside those of codes are taken too, so a misspelt one is told."""
    found = []
    for is_flag, own in groupby(columns, lambda x: are_flags(guess.keys(x).values)):
        run = [x for x in own if names.in_heading(x) or not guess.is_blank(x)] if is_flag else []
        found += run if any(map(names.in_heading, run)) else []
    return found


def _holds_codes(guess: RoleGuess, column: str, names: CodeNames) -> bool:
    cells = [x for x in guess.keys(column).values[:_SAMPLE] if not is_missing(x)]
    return mostly_codes(cells, names)


def mostly_codes(cells: Collection[str], names: CodeNames) -> bool:
    given = [name for cell in cells for name in names.in_cell(cell)]
    return bool(given) and 2 * sum(map(names.knows, given)) >= len(given)
