"""Decides which of a question's cells stand for no answer, and whether its words make a scale."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manyvoices.errors import listed, quoted
from manyvoices.importers.labels import is_word, numbers_in
from manyvoices.importers.options import ImportOptions
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.importers.word_scales import WordScale, usual_scale
from manyvoices.stats.arrays import Floats
from manyvoices.stats.scales import MOST_POINTS
from manyvoices.tables.cells import (
    is_missing,
    is_missing_among_words,
    list_in,
    trimmed,
)
from manyvoices.text.strings import fold

# R and databases write these for a missing value, but people choose them as labels too.
_DOUBTFUL = ("NA", "NULL", "null")


@dataclass(frozen=True)
class CellConventions:
    """What a file's format and layout say about its cells."""

    # Says whether a bare NA among words is missing, or None if nothing in the file shows it.
    na_is_missing: Callable[[], bool | None] = lambda: False
    # In a wide table, an empty cell may be an item that somebody was not asked about.
    is_wide: bool = False


class Meanings(NamedTuple):
    # The cells that stand for no answer, apart from the empty ones.
    missing: set[str]
    scale: WordScale | None
    # Each cell's number, or NaN.
    numbers: Floats
    # What the user should know about the missing cells, and about the scale.
    gap_notes: list[str]
    scale_notes: list[str]


def find_meanings(
    file: str,
    question: str,
    cells: Sequence[str],
    number: Callable[[str], float],
    options: ImportOptions,
    conventions: CellConventions,
    ordered: bool | None,
) -> Meanings:
    """`cells` are distinct. `ordered` says whether they are on a scale, or is None to guess."""
    numbers = numbers_in(cells, number)
    kept = set(map(fold, [*options.not_missing, *options.order]))
    words = [cells[n] for n in np.flatnonzero(np.isnan(numbers)).tolist()]
    codes = np.isin(numbers, numbers_in(options.missing, number))
    declared = set(map(fold, options.missing))
    missing = {cells[n] for n in np.flatnonzero(codes).tolist()}
    missing |= {x for x in words if trimmed(x) and fold(trimmed(x)) in declared}
    blanks = {x for x in words if not trimmed(x)}
    words = [x for x in words if x not in missing and x not in blanks]

    suspects = {x for x in words if is_missing(x) and fold(trimmed(x)) not in kept}
    gaps = set(filter(is_missing_among_words, suspects))
    scale = WordScale.of(options.order) if options.order else None
    if not scale and ordered is not False and len(cells) <= 2 * MOST_POINTS and words:
        filled = set(cells) - missing - blanks
        # `None` may be the lowest point, or no point at all.
        tries = (gaps, {x for x in suspects if fold(x) != "none"}, suspects)
        scale = next(filter(None, (usual_scale(filled - x, bool(ordered)) for x in tries)), None)
    others = [x for x in words if x not in suspects]
    has_numbers = not np.isnan(numbers).all()
    if scale or ordered or (has_numbers and not any(map(is_word, others))):
        gaps = {x for x in suspects if not (scale and scale.point(x) is not None)}
    elif doubtful := [x for x in suspects if trimmed(x) in _DOUBTFUL]:
        could_be_label = bool(blanks or gaps) or _are_codes(others)
        if not could_be_label and _na_is_missing(file, question, doubtful[0], options, conventions):
            gaps.update(doubtful)

    notes = [f"{listed(sorted(gaps))} was taken for no answer."] if gaps else []
    if labels := sorted(x for x in suspects - gaps if not scale and fold(x) != "none"):
        remedy = f"If it is one, give --missing {shlex.quote(trimmed(labels[0]))}."
        notes.append(f"{listed(labels)} counts as a label, and not as a gap. {remedy}")
    is_guess = scale and not options.order
    order = f"the words were put in the order {listed(scale.order, 11)}." if scale else ""
    return Meanings(missing | gaps, scale, numbers, notes, [order] if is_guess else [])


def words_in_no_order(words: Sequence[str]) -> str:
    remedy = "Give them from the lowest to the highest with --order."
    return f"words in no known order: {listed(sorted(words))}. {remedy}"


def blank_is_empty_set(
    file: str, filled: Sequence[str], options: ImportOptions, conventions: CellConventions
) -> bool:
    """What an empty cell means among sets. Where they are lists, the empty set would be `[]`."""
    if "" in options.missing or "" in options.not_missing:
        return "" in options.not_missing
    if filled and all(list_in(cell) is not None for cell in filled):
        return False
    if conventions.is_wide:
        raise AmbiguousFile(
            file,
            "among sets of labels, an empty cell can mean two things.",
            *_missing_or_not("", options, "the annotator did not see the item", "no label applies"),
        )
    return True


def _are_codes(words: Sequence[str]) -> bool:
    """Whether NA would be at home among them, as North America is among EU and AS."""
    return bool(words) and all(
        len(x) == 2 and x.isupper() and x != "NO" for x in map(trimmed, words)
    )


def _na_is_missing(
    file: str, question: str, cell: str, options: ImportOptions, conventions: CellConventions
) -> bool:
    if (verdict := conventions.na_is_missing()) is None:
        raise AmbiguousFile(
            file,
            f"in {quoted(question)}, {quoted(cell)} stands among words.",
            *_missing_or_not(trimmed(cell), options, "it means no answer", "it is a label"),
        )
    return verdict


def _missing_or_not(text: str, options: ImportOptions, missing: str, label: str) -> list[Reading]:
    typed = text or '""'
    return [
        Reading(missing, f"give --missing {typed}", {"missing": [*options.missing, text]}),
        Reading(
            label, f"give --not-missing {typed}", {"not_missing": [*options.not_missing, text]}
        ),
    ]
