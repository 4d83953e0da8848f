"""MaxMatch (Dahlmeier and Ng, 2012): the reading of a system's changes that best fits the gold.

The lattice unites the cheapest alignments of source and hypothesis. An edit is any stretch of a
path with at most two unchanged words. The best path has the most gold edits, then the fewest steps
outside them, then the fewest other edits. Those others are never listed, as there can be a hundred
million: the search carries the count of unchanged words in the open edit instead.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from manyvoices.scoring.corrections.edits import Edit, Tokens, edit_kind

MAX_UNCHANGED = 2
# Correct, proposed and gold edits.
Counts = tuple[int, int, int]
# How many tokens of the source and of the hypothesis lie behind.
_Node = tuple[int, int]
_Arc = tuple[_Node, _Node]
# In order: each node's next nodes, and whether the step there leaves a word unchanged.
_Lattice = dict[_Node, dict[_Node, bool]]
# An edit, and the chain of those before it.
_Chain = tuple[_Node, _Node, "_Chain"] | None
# The cost, the unchanged words in the open edit or else _CLOSED, and the edits.
_Way = tuple[int, int, _Chain]
_CLOSED = MAX_UNCHANGED + 1


@dataclass(frozen=True)
class SentenceMatch:
    """A system's edits to one sentence, compared with one annotator's."""

    proposed: Sequence[Edit]
    # Whether each proposed edit is right.
    right: Sequence[bool]
    gold: Sequence[Edit]

    @property
    def counts(self) -> Counts:
        return sum(self.right), len(self.proposed), len(self.gold)


def match(
    source: Tokens, hypothesis: Tokens, golds: Iterable[Sequence[Edit]]
) -> list[SentenceMatch]:
    """Compares the hypothesis with each annotator's edits."""
    source, hypothesis = list(source), list(hypothesis)
    if source == hypothesis:
        return [SentenceMatch([], [], gold) for gold in golds]
    (lattice, in_both), outcomes = _lattice(source, hypothesis), []
    search = cache(partial(_search, lattice))
    for gold in golds:
        rewarded, placed = _rewarded(lattice, in_both, hypothesis, gold)
        arcs = [
            (a, b)
            for a, b in search(rewarded, placed)
            if source[a[0] : b[0]] != hypothesis[a[1] : b[1]]
        ]
        proposed = [_edit(source, hypothesis, x, whole=x in rewarded) for x in arcs]
        right = _in_order(proposed, [x in rewarded for x in arcs], gold)
        right = [found or arc in placed for found, arc in zip(right, arcs, strict=True)]
        outcomes.append(SentenceMatch(proposed, right, gold))
    return outcomes


def _in_order(
    proposed: Sequence[Edit], rewarded: Sequence[bool], gold: Sequence[Edit]
) -> list[bool]:
    """Says which edits are right.

    Like the official scorer, it counts them only in the order of the gold's lines.
    """
    right, passed = [], 0
    for edit, may_fit in zip(proposed, rewarded, strict=True):
        fits = (n for n in range(passed, len(gold)) if may_fit and _fits(edit, gold[n]))
        right.append((found := next(fits, None)) is not None)
        passed = passed if found is None else found + 1
    return right


def _fits(edit: Edit, gold: Edit) -> bool:
    same_span = (edit.start, edit.end) == (gold.start, gold.end)
    return same_span and edit.alternatives[0] in gold.alternatives


def choose(sentences: Iterable[Sequence[SentenceMatch]]) -> list[SentenceMatch]:
    """Picks, for each sentence in turn, the annotator who gives the best F0.5 so far."""
    chosen, so_far = [], (0, 0, 0)

    def total(outcome: SentenceMatch) -> Counts:
        correct, proposed, gold = outcome.counts
        return so_far[0] + correct, so_far[1] + proposed, so_far[2] + gold

    def merit(outcome: SentenceMatch) -> tuple[float, int, int]:
        correct, proposed, gold = total(outcome)
        size = 4 * proposed + gold
        return 5 * correct / size if size else 1, correct, -size

    for outcomes in sentences:
        chosen.append(max(outcomes, key=merit))
        so_far = total(chosen[-1])
    return chosen


def _lattice(source: Tokens, hypothesis: Tokens) -> tuple[_Lattice, set[_Arc]]:
    """Returns the lattice, and those of its steps that are cheapest under both costs."""
    last = len(source), len(hypothesis)
    lattice: _Lattice = {last: {}}
    in_both = set()
    for substitution in (1, 2):
        cost = _distances(source, hypothesis, substitution)
        waiting, seen = [last], set()
        while waiting:
            i, j = node = waiting.pop()
            same = i > 0 and j > 0 and source[i - 1] == hypothesis[j - 1]
            steps = (i - 1, j - 1, 0 if same else substitution), (i - 1, j, 1), (i, j - 1, 1)
            for a, b, price in steps:
                if a >= 0 and b >= 0 and cost[a][b] + price == cost[i][j]:
                    if node in lattice.setdefault((a, b), {}):
                        in_both.add(((a, b), node))
                    lattice[a, b][node] = not price
                    if (a, b) not in seen:
                        seen.add((a, b))
                        waiting.append((a, b))
    return dict(sorted(lattice.items())), in_both


def _distances(source: Tokens, hypothesis: Tokens, substitution: int) -> list[list[int]]:
    rows = [list(range(len(hypothesis) + 1))]
    for old in source:
        above = rows[-1]
        row = [cost := above[0] + 1]
        for new, corner, up in zip(hypothesis, above, above[1:], strict=False):
            if old == new:
                cost = corner
            else:  # The least of the three, without the cost of a call to min().
                cost = (up if up < cost else cost) + 1
                if corner + substitution < cost:
                    cost = corner + substitution
            row.append(cost)
        rows.append(row)
    return rows


def _rewarded(
    lattice: _Lattice, in_both: set[_Arc], hypothesis: Tokens, gold: Sequence[Edit]
) -> tuple[frozenset[_Arc], frozenset[_Arc]]:
    """Returns the arcs that count as right, and those of them that a closest gold placed."""
    placed, found = set[_Arc](), set[_Arc]()
    insertions = defaultdict[int, list[set[_Arc]]](list)
    for edit in gold:
        arcs = set(_arcs(lattice, hypothesis, edit))
        if there := {arc for arc in arcs if arc[0][1] == edit.output_start}:
            placed |= there
        elif edit.start == edit.end:
            insertions[edit.start].append(arcs)
        else:
            found |= arcs
    for start, wanted in insertions.items():
        if any(wanted):
            candidates = _insertions(lattice, in_both, start, len(hypothesis))
            found.update(_allotted([arc for arc in candidates if arc not in placed], wanted))
    return frozenset(found | placed), frozenset(placed)


def _insertions(lattice: _Lattice, in_both: set[_Arc], start: int, length: int) -> Iterator[_Arc]:
    """Yields in order the arcs that insert at one place.

    The official scorer lists a step twice if both costs give it, which affects `_allotted`.
    """
    for first in range(length):
        last = first
        while (start, last + 1) in lattice.get((start, last), ()):
            last += 1
            arc = (start, first), (start, last)
            yield from [arc] * (1 + (arc in in_both))


def _allotted(arcs: Sequence[_Arc], wanted: Sequence[set[_Arc]]) -> Iterator[_Arc]:
    """Gives each of the gold's insertions at one place to at most one of the arcs that fit it.

    Otherwise a path could earn one insertion many times. The choice is the official scorer's: it
    tries the first and the last arc in turn, and after a match goes on from that arc's far end.
    """
    waiting, golds, from_left = deque(arcs), deque(wanted), True
    while waiting and golds:
        from_left = from_left or len(waiting) == 1
        take = deque.popleft if from_left else deque.pop
        arc = take(waiting)
        if not any(arc in fitting for fitting in golds):
            from_left = not from_left
            continue
        yield arc
        while arc not in take(golds):
            pass  # The golds before the one that fits have lost their turn.
        while waiting and (waiting[0][0] != arc[1] if from_left else waiting[-1][1] != arc[0]):
            take(waiting)


def _arcs(lattice: _Lattice, hypothesis: Tokens, edit: Edit) -> Iterator[_Arc]:
    for words in map(str.split, edit.alternatives):
        for j in range(len(hypothesis) - len(words) + 1):
            first, last = (edit.start, j), (edit.end, j + len(words))
            fits = first in lattice and first != last and hypothesis[j : last[1]] == words
            if fits and _joined(lattice, first, last):
                yield first, last


def _joined(lattice: _Lattice, first: _Node, last: _Node) -> bool:
    """Whether one edit can reach from the first to the last."""
    waiting, seen = [(first, 0)], set()
    while waiting:
        node, unchanged = waiting.pop()
        if node == last:
            return True
        for after, same in lattice[node].items():
            state = after, unchanged + same
            within = after[0] <= last[0] and after[1] <= last[1] and state[1] <= MAX_UNCHANGED
            if within and state not in seen:
                seen.add(state)
                waiting.append(state)
    return False


def _search(lattice: _Lattice, rewarded: frozenset[_Arc], placed: frozenset[_Arc]) -> list[_Arc]:
    """Returns the edits of the best path. One `placed` arc outweighs all other rewards.

    Each node keeps one way there: the cheapest, and of those the one with the fewest unchanged
    words in its open edit. A dearer one never wins later, as a new edit costs the least unit.
    """
    last = next(reversed(lattice))
    step = sum(last) + 1
    reward = step * (step + 1)
    jumps: dict[_Node, list[tuple[_Node, int]]] = {}
    for node, after in rewarded:
        gain = reward * step if (node, after) in placed else reward
        jumps.setdefault(node, []).append((after, gain))
    best: dict[_Node, _Way] = {(0, 0): (0, _CLOSED, None)}
    for node, steps in lattice.items():
        cost, unchanged, chain = best[node]
        ways: list[tuple[_Node, _Way]]
        ways = [(x, (cost - gain, _CLOSED, (node, x, chain))) for x, gain in jumps.get(node, ())]
        for after, same in steps.items():
            if same:
                way = cost + step, min(unchanged + 1, _CLOSED), chain
            elif chain and unchanged < _CLOSED:
                way = cost + step, unchanged, (chain[0], after, chain[2])
            else:
                way = cost + step + 1, 0, (node, after, chain)
            ways.append((after, way))
        for after, way in ways:
            if after not in best or way[:2] < best[after][:2]:
                best[after] = way
    arcs, chain = [], best[last][2]
    while chain:
        first, end, chain = chain
        arcs.append((first, end))
    return arcs[::-1]


def _edit(source: Tokens, hypothesis: Tokens, arc: _Arc, whole: bool) -> Edit:
    (start, first), (end, last) = arc
    old, new = source[start:end], hypothesis[first:last]
    while not whole and old and new and old[-1] == new[-1]:
        old, new, end = old[:-1], new[:-1], end - 1
    while not whole and old and new and old[0] == new[0]:
        old, new, start = old[1:], new[1:], start + 1
    return Edit(start, end, (" ".join(new),), edit_kind(old, new))
