"""Reads who won each vote, however the table writes it: as a side, a number or a system's name."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from manyvoices.errors import InputError, listed, quoted
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.scoring.preferences.vote_columns import VoteColumns
from manyvoices.stats.arrays import Indices
from manyvoices.tables.cells import is_missing, is_missing_among_words, read_number
from manyvoices.tables.systems import bare_name
from manyvoices.tables.table import Categories, Table
from manyvoices.text.strings import fold

# The one value of `winner_codes` which says that winners are systems' names.
NAMES = "names"


class Outcome(IntEnum):
    """The first four are in the order in which `winner_codes` gives them."""

    LEFT = 0
    RIGHT = 1
    TIE = 2
    BOTH_BAD = 3
    MISSING = 4
    UNKNOWN = 5


Outcomes = NDArray[np.int8]

_SIDE = r"(model|system|output|response|answer|option|assistant)?({})(isbetter|better|wins|vote)?"
_WORDS = {
    Outcome.LEFT: re.compile(_SIDE.format("left|first|a|1")),
    Outcome.RIGHT: re.compile(_SIDE.format("right|second|b|2")),
    # MT-Bench's judge gives `tie (inconsistent)` when its verdict changes with the order.
    Outcome.TIE: re.compile(
        r"tie(d|vote|\(inconsistent\))?|draw|equal(lygood)?|same|both(aregood|good)?|nopreference|="
    ),
    Outcome.BOTH_BAD: re.compile(r"both(are)?bad(vote)?|tie\(bothbad\)|neither|equallybad"),
}
_FLAGS = {"1": 1, "true": 1, "yes": 1, "t": 1, "0": 0, "false": 0, "no": 0, "f": 0}
# The usual ways to number a win on the left, a win on the right and a tie.
_NUMBERINGS = (
    *(("1", "0", "0.5"), ("0", "1", "0.5"), ("1", "-1", "0"), ("-1", "1", "0")),
    *(("1", "2", "0"), ("0", "1", "2"), ("1", "2", "3"), ("1", "3", "2"), ("1", "2", "1.5")),
    *(("true", "false"), ("false", "true")),
)


def _reading(condition: str, codes: Sequence[str]) -> Reading:
    typed = shlex.join(codes)
    return Reading(
        condition, f"give --winner-codes {typed}", {"parameters": {"winner_codes": typed}}
    )


_AS_NAMES = _reading("they are names", [NAMES])


def read_flags(table: Table, column: str) -> NDArray[np.int8]:
    """Gives each row 1 for true, 0 for false and -1 for a missing value."""
    cells = table.keys(column)
    flags = [-1 if is_missing(cell) else _FLAGS.get(_plain(cell)) for cell in cells.values]
    if None in flags:
        code = flags.index(None)
        cause = f"{quoted(cells.values[code])} under {quoted(column)} is neither true nor false."
        raise InputError(table.problem(cells.first_row(code), cause))
    return cells.mapped(flags, np.int8)


def flagged_outcomes(table: Table, columns: Sequence[str]) -> Outcomes:
    """With no column for a tie, a vote that marks neither side is one."""
    flags = np.array([read_flags(table, column) for column in columns])
    marked = flags == 1
    if (several := marked.sum(axis=0) > 1).any():
        cause = f"more than one of {listed(columns)} is marked."
        raise InputError(table.problem(int(several.argmax()), cause))
    is_tie = (flags == 0).all(axis=0) & (len(columns) == 2)
    unmarked = np.where(is_tie, Outcome.TIE, Outcome.MISSING)
    return np.where(marked.any(axis=0), marked.argmax(axis=0), unmarked).astype(np.int8)


class WinnerColumn:
    """One column of winners. It is read as a whole, since a row alone may fit several readings."""

    def __init__(
        self, table: Table, columns: VoteColumns, systems: Sequence[str], sides: Sequence[Indices]
    ) -> None:
        self.file, self.columns, self.sides = table.name, columns, sides
        self.cells, self.system_count = table.keys(columns.winner[0]), len(systems)
        self.plain = [_plain(cell) for cell in self.cells.values]
        # For each distinct cell, the index of the system of that name, or -1.
        self.named = _systems_named(self.cells, systems)

    def outcomes(self, codes: Sequence[str]) -> Outcomes:
        """`codes` is `VoteOptions.winner_codes`."""
        words = np.array([self._word(cell) for cell in self.cells.values], np.int8)
        is_side, is_name = words <= Outcome.RIGHT, self.named >= 0
        if codes:
            words[is_side] = Outcome.UNKNOWN
            by_name = list(codes) == [NAMES]
            return self._by_name(words, is_name) if by_name else self._by_codes(words, codes)
        # A side that is spelt as its column is means that side, whatever the systems are called.
        headings = np.isin(self.plain, [self.columns.left, self.columns.right])
        has_plain_names = (is_name & (words == Outcome.UNKNOWN)).any()
        is_name &= has_plain_names | (is_side & ~headings)
        as_sides: Outcomes = words[self.cells.codes]
        as_names = self._by_name(words, is_name) if is_name.any() else as_sides
        if is_name.any() and not (as_names == Outcome.UNKNOWN).any():
            if not has_plain_names and (as_names != as_sides).any():
                raise self._names_or_sides(words)
            # With only two systems, their names fit every row, whatever the numbers mean.
            if self.system_count == 2 and has_plain_names:
                self._refuse_ambiguous_numbers(words, _AS_NAMES)
            return as_names
        self._refuse_ambiguous_numbers(words)
        return as_names if has_plain_names else as_sides

    def _word(self, cell: str) -> Outcome:
        text = re.sub(r"[ _-]|\.\Z", "", plain := _plain(cell))
        if is_missing(cell):
            return Outcome.MISSING
        if text in (sides := [bare_name(self.columns.left), bare_name(self.columns.right)]):
            return Outcome(sides.index(text))
        fitting = (outcome for outcome, words in _WORDS.items() if words.fullmatch(text))
        return Outcome.UNKNOWN if plain.startswith("-") else next(fitting, Outcome.UNKNOWN)

    def _by_name(self, words: Outcomes, is_name: NDArray[np.bool_]) -> Outcomes:
        """Cells that `is_name` marks must name one of their own row's two systems."""
        named = np.where(is_name, self.named, -1)[self.cells.codes]
        others = np.where(is_name, Outcome.UNKNOWN, words)[self.cells.codes]
        won = [named == side for side in self.sides]
        return np.select(won, [Outcome.LEFT, Outcome.RIGHT], others).astype(np.int8)

    def _by_codes(self, words: Outcomes, codes: Sequence[str]) -> Outcomes:
        given = {_plain(code): outcome for code, outcome in zip(codes, Outcome, strict=False)}
        if not 2 <= len(given) == len(codes) <= 4:
            raise InputError(
                f"the winners' codes are {listed(codes)}. Give a different one each for the left "
                "system and the right, and optionally for a tie and for both bad."
            )
        outcomes = [given.get(*cell) for cell in zip(self.plain, words, strict=True)]
        return self.cells.mapped(outcomes, np.int8)

    def _refuse_ambiguous_numbers(self, words: Outcomes, *others: Reading) -> None:
        """Only 1 and 2 explain themselves. A 0 is a loss, a tie or the first side, by custom."""
        undecided = (Outcome.LEFT, Outcome.RIGHT, Outcome.UNKNOWN)
        used = {cell for cell, word in zip(self.plain, words, strict=True) if word in undecided}
        fitting = [codes for codes in _NUMBERINGS if used <= set(codes)]
        if fitting and not used <= {"2"} and used != {"1", "2"}:
            # A numbering that leaves a side with no win at all is offered only for want of others.
            likely = [codes for codes in fitting if used >= set(codes[:2])] or fitting
            readings = {tuple(x for x in codes if x in {*used, *codes[:2]}) for codes in likely}
            raise AmbiguousFile(
                self.file,
                f"the winners are {listed(sorted(used))}, which does not say which side won.",
                *map(self._as_sides, sorted(readings)),
                *others,
            )

    def _names_or_sides(self, words: Outcomes) -> AmbiguousFile:
        spelled = dict(zip(words.tolist(), self.cells.values, strict=True))
        codes = [spelled.get(side, side.name.lower()) for side in (Outcome.LEFT, Outcome.RIGHT)]
        return AmbiguousFile(
            self.file,
            f"the winners {listed(codes)} may be systems' names, or may stand for the two sides.",
            _AS_NAMES,
            self._as_sides(codes),
        )

    def _as_sides(self, codes: Sequence[str]) -> Reading:
        tie = f", and {codes[2]} a tie" if len(codes) > 2 else ""
        left, right = map(quoted, (self.columns.left, self.columns.right))
        return _reading(f"{codes[0]} is a win for {left} and {codes[1]} for {right}{tie}", codes)


def _plain(cell: str) -> str:
    """In lower case, or as the shortest form of a number, since pandas writes 1 as 1.0."""
    with suppress(InputError):
        return f"{read_number(cell):.15g}"
    return fold(cell)


def _systems_named(cells: Categories, systems: Sequence[str]) -> Indices:
    """A name may be spelt in another letter case, unless that would fit two systems."""
    alike: dict[str, int] = {}
    for place, name in enumerate(map(_plain, systems)):
        alike[name] = -1 if name in alike else place
    exact = {name: place for place, name in enumerate(systems)}
    named = [exact.get(cell, alike.get(_plain(cell), -1)) for cell in cells.values]
    return np.where([*map(is_missing_among_words, cells.values)], -1, named)
