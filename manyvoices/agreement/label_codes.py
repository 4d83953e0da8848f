"""Turns the cells that annotators filled into the codes that the statistics take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from manyvoices.agreement.variables import CodedVariable
from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.writers import unescape_formula
from manyvoices.importers.answers import Answers, categories_of
from manyvoices.importers.label_meanings import (
    Meanings,
    blank_is_empty_set,
    find_meanings,
    words_in_no_order,
)
from manyvoices.importers.labels import is_word, split_set
from manyvoices.importers.options import ImportOptions
from manyvoices.importers.word_scales import usual_scale
from manyvoices.progress import ProgressReporter
from manyvoices.records import Variable
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import ORDERED, Codes
from manyvoices.tables.cells import list_in, trimmed
from manyvoices.tables.table import Categories
from manyvoices.text.strings import counted

_MOST_PROBLEMS = 1000


class LabelCoder:
    """Works on the distinct cells, so that a million rows of five labels cost five readings."""

    def __init__(
        self, answers: Answers, options: ImportOptions, feedback: ProgressReporter
    ) -> None:
        self.answers, self.options, self.feedback = answers, options, feedback
        self.cells = answers.label.values
        self.level = options.level or ("ordinal" if options.order else "nominal")
        self.meanings = self._meanings()
        self.words = np.flatnonzero(np.isnan(self.meanings.numbers)).tolist()
        self.blanks = [n for n in self.words if not trimmed(self.cells[n])]
        self.is_missing = np.zeros(len(self.cells), bool)
        if missing := self.meanings.missing:
            self.is_missing[:] = [cell in missing for cell in self.cells]
        filled = [self.cells[n] for n in self.words if not self.is_missing[n]]
        filled = list(filter(trimmed, filled))
        if not options.level and filled and all(list_in(cell) is not None for cell in filled):
            self.level = "set"
            self.note("the labels are lists, and are compared as sets.")
        if self.blanks and not (
            self.level == "set"
            and blank_is_empty_set(answers.file, filled, options, answers.conventions)
        ):
            self.is_missing[self.blanks] = True

    def _meanings(self) -> Meanings:
        answers, ordered = self.answers, self.level in ORDERED
        meanings = find_meanings(
            answers.file,
            answers.question,
            self.cells,
            answers.number,
            self.options,
            answers.conventions,
            ordered,
        )
        for note in (*meanings.gap_notes, *meanings.scale_notes):
            self.note(note)
        return meanings

    def note(self, text: str) -> None:
        self.feedback.note(f"{self.answers.file}: {text}")

    def coded(self) -> CodedVariable:
        given = np.flatnonzero(~self.is_missing)
        read = {"set": self._sets, "nominal": self._names}.get(self.level, self._numbers)
        values, value = read(given)
        number = np.zeros(len(self.cells), np.int32)
        number[given] = value
        self._note_blanks()
        # Labels are numbered first, as leaving out the missing ones renumbers the cells.
        answers, codes = self.answers, number[self.answers.label.codes]
        if self.is_missing.any():
            keep = ~self.is_missing[answers.label.codes]
            answers, codes = answers.only(keep), codes[keep]
        annotator, named = _with_unknown_people(answers)
        order = _by_item_and_annotator(answers.item, annotator)
        items = answers.item.values
        everything = Codes(
            self.level,
            unit=answers.item.codes[order],
            annotator=annotator.codes[order],
            value=codes[order],
            values=values,
            annotators=annotator.values,
            items=items,
            item_of=np.arange(len(items), dtype=np.int32),
            parts=[""] * len(items),
            time=answers.time[order] if answers.time is not None and self.options.time else None,
        )
        scale, ends = self.meanings.scale, self.options.scale
        words = {str(point): word for point, word in scale.words.items()} if scale else {}
        everything = everything.on_scale(
            scale.ends if scale else (ends[0], ends[1]) if ends else None
        )
        variable = Variable(answers.question, self.level, words)  # type: ignore[arg-type]
        return CodedVariable(answers.question, variable, everything, named=named)

    def _note_blanks(self) -> None:
        blanks = [n for n in self.blanks if self.is_missing[n]]
        if blanks and not self.answers.conventions.is_wide:
            empty = int(np.isin(self.answers.label.codes, blanks).sum())
            self.note(f"{counted(empty, 'empty label')} taken as missing.")

    def _sets(self, given: NDArray[np.intp]) -> tuple[list[frozenset[str]], Sequence[int]]:
        cells = (unescape_formula(self.cells[n]) for n in given.tolist())
        sets = [frozenset(map(trimmed, split_set(cell))) for cell in cells]
        number = {each: n for n, each in enumerate(sorted(set(sets), key=sorted))}
        return list(number), [number[each] for each in sets]

    def _names(self, given: NDArray[np.intp]) -> tuple[list[str], Sequence[int]]:
        """Trims the labels and, if all are numbers, makes 1 equal 1.0."""
        cells, numbers = [self.cells[n] for n in given.tolist()], self.meanings.numbers[given]
        texts = [trimmed(unescape_formula(cell)) for cell in cells]
        # Beyond this, different whole numbers would be read as the same.
        names: list[Any] = numbers.tolist() if (np.abs(numbers) < 2**53).all() else texts
        spellings: dict[Any, list[int]] = {name: [] for name in sorted(set(names))}
        for n in sorted(range(len(cells)), key=cells.__getitem__):
            spellings[names[n]].append(n)
        if merged := [listed(cells[n] for n in own) for own in spellings.values() if own[1:]]:
            self.note(f"taken for one label: {'; '.join(merged[:3])}.")
        number = {name: n for n, name in enumerate(spellings)}
        values = [min((texts[n] for n in own), key=len) for own in spellings.values()]
        return values, [number[name] for name in names]

    def _numbers(self, given: NDArray[np.intp]) -> tuple[Floats, Any]:
        numbers = self.meanings.numbers[given]
        if scale := self.meanings.scale:
            points = [scale.point(unescape_formula(self.cells[n])) for n in given.tolist()]
            numbers = np.array(points, float)
        low, high = self.options.scale or (0 if self.level == "ratio" else -1e100, 1e100)
        if len(faulty := given[~((low <= numbers) & (numbers <= high))]):
            self._refuse(faulty, len(faulty) == len(given) > 1, (low, high))
        values, value = np.unique(numbers, return_inverse=True)
        return values, value

    def _refuse(self, faulty: NDArray[np.intp], are_all: bool, ends: tuple[float, float]) -> None:
        answers, scale = self.answers, self.meanings.scale
        cells = sorted(self.cells[n] for n in faulty.tolist())
        if are_all and not scale and np.isnan(self.meanings.numbers).all() and is_word(cells[0]):
            raise InputError(f"{answers.file}: the labels are {words_in_no_order(cells)}")

        def cause(cell: str) -> str:
            if scale and scale.point(cell) is None:
                return f"the label {quoted(cell)} is not one of {listed(scale.order)}."
            try:
                scale or answers.number(cell)
            except InputError as error:
                return f"the label {error} The level is {self.level}."
            within = f"{self.level} scale, {ends[0]:g} to {ends[1]:g}"
            return f"the label {quoted(cell)} is outside the {within}."

        codes = answers.label.codes
        entries = np.flatnonzero(np.isin(codes, faulty))[:_MOST_PROBLEMS].tolist()
        refuse([answers.problem(n, cause(self.cells[codes[n]])) for n in entries])

    def suggest_level(self, codes: Codes) -> None:
        """Says so if the labels, which are compared as plain names, look like something else."""
        if self.level != "nominal" or len(codes.values) < 3:
            return
        if np.isfinite(self.meanings.numbers[~self.is_missing]).all():
            self.note(
                "the labels are numbers, and are compared as unordered. For a scale, give --level "
                "ordinal or --level interval."
            )
        elif usual_scale(codes.values, False):
            self.note("the labels are compared as unordered. For a scale, give --level ordinal.")
        elif any("|" in label for label in codes.values):
            self.note("labels joined by | are compared as wholes. For sets, give --level set.")


def _with_unknown_people(answers: Answers) -> tuple[Categories, bool]:
    """Calls an item's unnamed annotators `unknown 1` and so on. Also says if most are named."""
    names, codes = answers.annotator
    if not names or names[0]:
        return answers.annotator, True
    unknown = np.flatnonzero(codes == 0)
    unknown = unknown[np.argsort(answers.item.codes[unknown], kind="stable")]
    items = answers.item.codes[unknown]
    turn = np.arange(len(items)) - np.searchsorted(items, items)
    people = categories_of([*names[1:], *(f"unknown {n + 1}" for n in range(turn.max() + 1))])
    number = codes - 1
    number[unknown] = len(names) - 1 + turn
    return Categories(people.values, people.codes[number]), 2 * len(unknown) < len(codes)


def _by_item_and_annotator(item: Categories, annotator: Categories) -> Ints | slice:
    """The order that sorts the entries, and leaves somebody's repeats as they came."""
    keys = item.codes.astype(np.int64)
    keys *= len(annotator.values)
    keys += annotator.codes
    if (keys[1:] >= keys[:-1]).all():
        return slice(None)
    bits = len(keys).bit_length()
    if (len(item.values) * len(annotator.values)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable").astype(np.int32)
    # Sorting numbers that end in their own index is several times as fast as a stable argsort.
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= (1 << bits) - 1
    return keys.astype(np.int32)
