"""The one rule by which a correction becomes edits, and their kinds.

1. The tokens are aligned by a longest common subsequence. Each run of others is one edit.
2. Two edits with at most two tokens between them are one, if together they only reorder.
3. A run whose tokens each change only in spelling or case is one edit for each token.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

Tokens = Sequence[str]
KINDS = ("insertion", "deletion", "spelling", "punctuation", "case", "order", "replacement")
# The share of their letters that two spellings of one word have in common, at the least.
ALIKE = 0.7
# Source start and end, then target start and end.
_Run = tuple[int, int, int, int]


@dataclass(frozen=True)
class Edit:
    """Puts other tokens in the place of the source's from `start` up to `end`."""

    start: int
    end: int
    # Each is tokens with spaces between them, and any is right. An empty one deletes.
    alternatives: tuple[str, ...]
    kind: str = ""
    # In a closest gold, where the system's output has this edit, if the system made it.
    output_start: int | None = None


def extract_edits(source: Tokens, target: Tokens) -> list[Edit]:
    runs: list[_Run] = []
    for a, b, c, d in _runs(source, target):
        if runs and a - runs[-1][1] <= 2:
            start, _, first, _ = runs[-1]
            if edit_kind(source[start:b], target[first:d]) == "order":
                a, _, c, _ = runs.pop()
        runs.append((a, b, c, d))
    edits = []
    for a, b, c, d in runs:
        pairs = [(a + n, a + n + 1, c + n, c + n + 1) for n in range(b - a)]
        slight = b - a == d - c and all(
            edit_kind(source[w:x], target[y:z]) in ("spelling", "case") for w, x, y, z in pairs
        )
        for w, x, y, z in pairs if slight else [(a, b, c, d)]:
            edits.append(Edit(w, x, (" ".join(target[y:z]),), edit_kind(source[w:x], target[y:z])))
    return edits


def apply_edits(source: Tokens, edits: Sequence[Edit]) -> list[str]:
    """Applies each edit's first alternative. An edit that overlaps an earlier one is skipped."""
    target, done = [], 0
    for edit in sorted(edits, key=lambda x: (x.start, x.end)):
        if edit.start >= done:
            target += [*source[done : edit.start], *edit.alternatives[0].split()]
            done = edit.end
    return [*target, *source[done:]]


def edit_kind(old: Tokens, new: Tokens) -> str:
    before, after = ([x.casefold() for x in each] for each in (old, new))
    if all(unicodedata.category(x)[0] == "P" for x in "".join([*old, *new])):
        return "punctuation"
    if not (old and new):
        return "deletion" if old else "insertion"
    if before == after:
        return "case"
    if sorted(before) == sorted(after):
        return "order"
    one, other = "".join(before), "".join(after)
    near = len(old) == len(new) == 1 and SequenceMatcher(None, one, other).ratio() >= ALIKE
    return "spelling" if near or one == other else "replacement"


def common_lengths(source: Tokens, target: Tokens) -> list[list[int]]:
    """Returns the longest common subsequence's length from each pair of positions onwards."""
    rest = [[0] * (len(target) + 1)]
    for token in reversed(source):
        below, row = rest[-1], [0] * (len(target) + 1)
        for j in range(len(target) - 1, -1, -1):
            row[j] = below[j + 1] + 1 if token == target[j] else max(below[j], row[j + 1])
        rest.append(row)
    return rest[::-1]


def _runs(source: Tokens, target: Tokens) -> Iterator[_Run]:
    """Yields the runs of changed tokens. If alignments tie, the earliest tokens are kept."""
    if source == target:
        return
    rest = common_lengths(source, target)
    i = j = start = first = 0
    while i < len(source) and j < len(target):
        if source[i] == target[j]:
            if (start, first) != (i, j):
                yield start, i, first, j
            start, first = i, j = i + 1, j + 1
        elif rest[i + 1][j] >= rest[i][j + 1]:
            i += 1
        else:
            j += 1
    if (start, first) != (len(source), len(target)):
        yield start, len(source), first, len(target)
