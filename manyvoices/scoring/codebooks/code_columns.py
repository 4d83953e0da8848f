"""Finds the columns of a table that hold codes, which is surer with the codebook at hand."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from manyvoices.errors import InputError
from manyvoices.importers.options import ATTRIBUTES, BY_ANNOTATOR, BY_ITEM, LONG, ImportOptions
from manyvoices.importers.roles import (
    ANNOTATOR,
    ANNOTATOR_COLUMNS,
    ANNOTATOR_LABELS,
    FILE,
    GOLD_NAMES,
    ID_NAMES,
    ITEM,
    ITEM_COLUMNS,
    QUESTION,
    TECHNICAL_NAMES,
    TEXT_NAMES,
    RoleGuess,
    is_wordy,
)
from manyvoices.importers.summaries import is_summary_name
from manyvoices.scoring.codebooks.code_names import CodeNames
from manyvoices.tables.cells import is_missing, read_number, trimmed
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

# These columns hold the codes of one judgement, even if there are several, as in code1 and code2.
CODE_COLUMN = r"(\w+[ _])?(codes?|labels?|tags?|themes?|categor(y|ies))([ _]?\d+)?"
# With a row for every code, such a column of ones and zeros says whether the code applies.
APPLIES = r"applie[sd]|present|presence|value|label|answer|checked|selected|assigned|coded"
MEMO, KIND = "memo", "annotator_kind"
_FLAGS = {
    **dict.fromkeys(["true", "yes", "y", "x", "✓"], True),
    **dict.fromkeys(["false", "no", "n"], False),
}
# So many of a column's distinct cells are enough to tell what it holds.
_SAMPLE = 200


def flag_in(cell: str) -> bool | None:
    """Whether a cell marks its column's code. It is None for any other text, or for none."""
    with suppress(InputError):
        return {0.0: False, 1.0: True}.get(read_number(cell))
    return _FLAGS.get(fold(trimmed(cell)))


def are_flags(cells: Collection[object]) -> bool:
    return all(isinstance(x, str) and (flag_in(x) is not None or is_missing(x)) for x in cells)


def is_flag_column(heading: str, cells: Collection[object], names: CodeNames) -> bool:
    """Under a code's name one flag is enough, so that a stray cell is told and loses no code."""
    texts = (cell for cell in cells if isinstance(cell, str))
    has_flag = any(flag_in(cell) is not None for cell in texts)
    return are_flags(cells) or (has_flag and bool(names.in_heading(heading)))


def with_item_column(table: Table, options: ImportOptions, known: Collection[str]) -> ImportOptions:
    """Adds the columns that name the stage's items. `known` has their keys and texts, folded."""
    if options.items or ITEM in options.roles.values() or options.layout == ATTRIBUTES:
        return options
    guess = RoleGuess(table, dict(options.roles))
    headed = [x for x in guess.unassigned if x in known]
    # Columns that are headed by numbers could be coders' or codes' as well.
    are_ids = sum(not x.isdecimal() for x in headed) > 1
    has_item_rows = options.layout or guess.named(*ITEM_COLUMNS, ID_NAMES, TEXT_NAMES)
    if options.layout == BY_ITEM or (are_ids and not has_item_rows):
        return replace(options, layout=BY_ITEM, items=headed)
    named, people = guess.named(*ITEM_COLUMNS, ID_NAMES), guess.named(*ANNOTATOR_COLUMNS)
    for column in dict.fromkeys([*named, *guess.unassigned]):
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
    if options.labels or len(options.annotators) > 1 or options.layout in (BY_ITEM, ATTRIBUTES):
        return options
    # A lead's corrections stand, and only the other columns are guessed.
    guess = RoleGuess(table, dict(options.roles))
    others = guess.named(*ITEM_COLUMNS, *TECHNICAL_NAMES, GOLD_NAMES, re.escape(FILE), MEMO, KIND)
    free = [x for x in guess.unassigned if x not in (*others, *options.column_names)]
    labels = [] if options.layout == BY_ANNOTATOR else _flag_columns(guess, free, names)
    if not labels:
        free = [x for x in free if not (is_summary_name(x) or re.fullmatch(TEXT_NAMES, x))]
        own = [x for x in free if x not in item_columns]
        if people := _coders_columns(guess, options, own, names):
            return replace(options, layout=BY_ANNOTATOR, annotators=people)
        labels = _code_columns(guess, own, names) or _code_columns(guess, free, names)
    if not labels or options.layout == BY_ANNOTATOR:
        return options
    labels += [*guess.with_role(QUESTION), *guess.named(MEMO, KIND)]
    return replace(options, labels=labels, lists=options.lists or "sets")


def _coders_columns(
    guess: RoleGuess, options: ImportOptions, columns: list[str], names: CodeNames
) -> list[str]:
    """One code is enough to make a column a coder's, so that their misspelt ones are told."""
    is_named = options.annotators or options.annotator_per_file or guess.with_role(ANNOTATOR)
    if is_named or guess.named(*ANNOTATOR_COLUMNS) or options.layout == LONG:
        return []

    def is_coders(column: str) -> bool:
        cells = {x for x in guess.keys(column).values[:_SAMPLE] if x}
        has_code = any(all(map(names.knows, names.in_cell(cell))) for cell in cells)
        return _holds_codes(guess, column, names) or (has_code and not is_wordy(cells))

    # `label1` and `label2` usually are two people's, but `code1` and `code2` one person's.
    unnamed = (x for x in columns if not re.fullmatch(CODE_COLUMN, x) or re.match(r"label.?\d", x))
    people = [*guess.with_role(ANNOTATOR_LABELS), *filter(is_coders, unnamed)]
    return people if len(people) > 1 else []


def _code_columns(guess: RoleGuess, columns: list[str], names: CodeNames) -> list[str]:
    named = [x for x in columns if re.fullmatch(CODE_COLUMN, x)]
    coded = [x for x in columns if _holds_codes(guess, x, names)]
    found = [x for x in coded if x in named] or (coded if len(coded) == 1 else named)
    # A column such as `code3` may have few cells, and all of them misspelt.
    found += [x for x in named if x not in found and x[-1].isdigit()]
    flagged = (x for x in guess.named(APPLIES) if are_flags(guess.keys(x).values))
    gates = [x for x in flagged if x not in found and not guess.is_blank(x)]
    return found + gates if len(found) == 1 else found


def _flag_columns(guess: RoleGuess, columns: list[str], names: CodeNames) -> list[str]:
    """Columns of ones and zeros beside those of codes are taken too, so a misspelt one is told."""
    found = []
    for is_flag, own in groupby(columns, lambda x: is_flag_column(x, guess.keys(x).values, names)):
        run = [x for x in own if names.in_heading(x) or not guess.is_blank(x)] if is_flag else []
        found += run if any(map(names.in_heading, run)) else []
    return found


def _holds_codes(guess: RoleGuess, column: str, names: CodeNames) -> bool:
    cells = [x for x in guess.keys(column).values[:_SAMPLE] if not is_missing(x)]
    return mostly_codes(cells, names)


def mostly_codes(cells: Collection[str], names: CodeNames) -> bool:
    given = [name for cell in cells for name in names.in_cell(cell)]
    return bool(given) and 2 * sum(map(names.knows, given)) >= len(given)
