"""The edits of a closest gold: a system's output as corrected (Rozovskaya and Roth, 2021).

Edits taken straight from the source to the correction would join a system's edit to whatever the
person changed beside it, and the system's edit would then match nothing. So each edit that the
person left standing is a gold edit of its own, and only the text between those is compared anew.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from manyvoices.scoring.corrections.alignment import AlignedToken, align
from manyvoices.scoring.corrections.edits import Edit, Tokens, edit_kind, extract_edits

# A word with this share of a deleted word's letters is that word put back in another form.
SAME_WORD = 0.5


class _Change(NamedTuple):
    """A system's change to a word or a few, as spans of the source and of the output."""

    start: int
    end: int
    output_start: int
    output_end: int
    # Where it stands in the correction, or None if the person did not keep it.
    kept_at: int | None

    def kept_until(self) -> int:
        return (self.kept_at or 0) + self.output_end - self.output_start


def closest_edits(source: Tokens, output: Tokens, correction: Tokens) -> list[Edit]:
    """Returns the edits from source to correction. The system's own have an `output_start`."""
    source, output, correction = list(source), list(output), list(correction)
    if output == correction:
        return _placed(extract_edits(source, output), 0, 0)
    if source in (output, correction):
        return extract_edits(source, correction)
    changes = _whole_moves(list(_changes(source, output, correction)), source, output)
    edits, done, corrected = list[Edit](), 0, 0
    for first, last in _kept_stretches(changes, source, correction):
        edits += _shifted(
            extract_edits(source[done : first.start], correction[corrected : first.kept_at]), done
        )
        made = extract_edits(
            source[first.start : last.end], output[first.output_start : last.output_end]
        )
        edits += _placed(made, first.start, first.output_start)
        done, corrected = last.end, last.kept_until()
    return edits + _shifted(extract_edits(source[done:], correction[corrected:]), done)


def _changes(source: Tokens, output: Tokens, correction: Tokens) -> Iterator[_Change]:
    def is_changed(index: int) -> bool:
        column = columns[index]
        return column.source is None or (column.output is None and column.correction is None)

    columns, i, j = align(source, output, correction), 0, 0
    for changed, group in groupby(range(len(columns)), is_changed):
        indices = list(group)
        run = [columns[index] for index in indices]
        old = source[i : i + sum(column.source is not None for column in run)]
        written = [column.correction for column in run if column.output is not None]
        if changed and written:
            start = i
            for n, size in enumerate(_replaced_counts(old, output[j : j + len(written)])):
                yield _Change(start, start + size, j + n, j + n + 1, written[n])
                start += size
        elif changed and old:
            place = _deletion_place(old, columns, indices[0], output, correction)
            yield _Change(i, i + len(old), j, j, place)
        i, j = i + len(old), j + len(written)


def _replaced_counts(old: Tokens, new: Tokens) -> list[int]:
    """Returns how many old tokens each new one replaces. Those that look alike are paired."""
    if len(old) == len(new) or not old:
        return [min(len(old), 1)] * len(new)
    few, many = sorted((old, new), key=len)
    partners, start = [], 0
    for n, token in enumerate(few):
        free = range(start, len(many) - len(few) + n + 1)
        start = max((_likeness(token, many[index]), index) for index in free)[1] + 1
        partners.append(start - 1)
    if len(old) < len(new):
        return [int(index in partners) for index in range(len(new))]
    bounds = [0, *partners[1:], len(old)]
    return [bounds[n + 1] - bounds[n] for n in range(len(new))]


def _deletion_place(
    deleted: Tokens, columns: Sequence[AlignedToken], index: int, output: Tokens, correction: Tokens
) -> int | None:
    """Locates that column's deletion in the correction, or gives None if a word was put back."""

    def is_shared(column: AlignedToken) -> bool:
        return column.correction is not None and (column.source, column.output) != (None, None)

    left = next((n for n in range(index - 1, -1, -1) if is_shared(columns[n])), -1)
    right = next((n for n in range(index, len(columns)) if is_shared(columns[n])), len(columns))
    if any(0 <= n < len(columns) and columns[n].output is None for n in (left, right)):
        return None
    low = (columns[left].correction or 0) + 1 if left >= 0 else 0
    high = (columns[right].correction or 0) if right < len(columns) else len(correction)
    before, after = (
        [output[column.output] for column in side if column.output is not None]
        for side in (columns[left + 1 : index], columns[index:right])
    )
    for added in correction[low:high]:
        likeness = max(_likeness(added, token) for token in deleted)
        if likeness >= SAME_WORD and all(_likeness(added, x) < likeness for x in before + after):
            return None
    # What the person wrote goes to the side on which they removed something.
    return high if before and not after else min(low + len(before), high)


def _likeness(one: str, other: str) -> float:
    if edit_kind([one], [other]) == "punctuation":
        return 1.0
    return SequenceMatcher(None, one.casefold(), other.casefold()).ratio()


def _whole_moves(changes: list[_Change], source: Tokens, output: Tokens) -> list[_Change]:
    """Moving words a short way is one edit, so neither half of it is kept without the other."""
    runs: list[list[_Change]] = []
    for change in changes:
        if runs and runs[-1][-1].end == change.start:
            runs[-1].append(change)
        else:
            runs.append([change])
    undone: set[_Change] = set()
    for one, other in pairwise(runs):
        old = source[one[0].start : other[-1].end]
        new = output[one[0].output_start : other[-1].output_end]
        is_move = other[0].start - one[-1].end <= 2 and edit_kind(old, new) == "order"
        if is_move and any(change.kept_at is None for change in one + other):
            undone.update(one + other)
    return [change._replace(kept_at=None) if change in undone else change for change in changes]


def _kept_stretches(
    changes: Sequence[_Change], source: Tokens, correction: Tokens
) -> list[tuple[_Change, _Change]]:
    """Returns the first and last change of each stretch in which the person changed nothing."""
    stretches: list[tuple[_Change, _Change]] = []
    for before, change in zip([None, *changes], changes, strict=False):
        if change.kept_at is None:
            continue
        if before and before.kept_at is not None:
            between = source[before.end : change.start]
            restored = len(between) != change.output_start - before.output_end
            if not restored and between == correction[before.kept_until() : change.kept_at]:
                stretches[-1] = stretches[-1][0], change
                continue
        stretches.append((change, change))
    return stretches


def _shifted(edits: Sequence[Edit], offset: int) -> list[Edit]:
    return [replace(edit, start=edit.start + offset, end=edit.end + offset) for edit in edits]


def _placed(edits: Sequence[Edit], offset: int, output_offset: int) -> list[Edit]:
    """Moves a stretch's edits to their places in the whole source and the whole output."""
    placed = []
    for edit in edits:
        placed.append(replace(edit, output_start=output_offset + edit.start))
        output_offset += len(edit.alternatives[0].split()) - (edit.end - edit.start)
    return _shifted(placed, offset)
