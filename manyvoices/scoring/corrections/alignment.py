"""Aligns a source sentence, a system's output and a person's correction of that output."""

from collections import Counter
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

from manyvoices.scoring.corrections.edits import Tokens, common_lengths

# How many partial alignments of one length are extended. It bounds the time on long, unlike texts.
BEAM = 100
# How many tokens of the source, the output and the correction have been aligned.
_Position = tuple[int, int, int]
# Which of the three texts a column takes a token from.
_MOVES = ((1, 1, 1), (1, 1, 0), (0, 1, 1), (1, 0, 1), (1, 0, 0), (0, 1, 0), (0, 0, 1))


class AlignedToken(NamedTuple):
    """One token, by its index in each text that has it."""

    source: int | None
    output: int | None
    correction: int | None


def align(source: Tokens, output: Tokens, correction: Tokens) -> list[AlignedToken]:
    """The output shares a longest common subsequence with each of the other two.

    Where words repeat there are several such alignments. An A* search finds the one in which the
    correction keeps the most of the source, so that a change that was undone is seen as undone.
    """
    by_system, by_person = common_lengths(source, output), common_lengths(output, correction)
    overall = common_lengths(source, correction)
    end = len(source), len(output), len(correction)

    def steps(i: int, j: int, k: int) -> Iterator[tuple[_Position, int]]:
        """Each next position, and whether the step there keeps a token of the source."""
        for a, b, c in _MOVES:
            taken = [*source[i : i + a], *output[j : j + b], *correction[k : k + c]]
            if (
                len(taken) == a + b + c
                and len(set(taken)) == 1
                and by_system[i][j] == by_system[i + a][j + b] + a * b
                and by_person[j][k] == by_person[j + b][k + c] + b * c
            ):
                yield (i + a, j + b, k + c), a * c

    previous: dict[_Position, _Position] = {}
    extended = Counter[int]()
    waiting = [(0, 0, 0, (0, 0, 0), (0, 0, 0))]
    while end not in previous:
        _, _, kept, position, before = heappop(waiting)
        if position in previous or extended[sum(position)] >= BEAM:
            continue
        previous[position] = before
        extended[sum(position)] += 1
        for after, gain in steps(*position):
            at_best = kept + gain + overall[after[0]][after[2]]
            heappush(waiting, (-at_best, -sum(after), kept + gain, after, position))
    columns = []
    while any(end):
        indices = (old if old < new else None for old, new in zip(previous[end], end, strict=True))
        columns.append(AlignedToken(*indices))
        end = previous[end]
    return columns[::-1]
