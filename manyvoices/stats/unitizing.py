"""Krippendorff's alpha for unitizing (2004): agreement on where marks begin and end.

For one label, m annotators, a text of length L and N marks of lengths l: over ordered pairs of
annotators, a mark adds (Δstart)² + (Δend)² for each mark that it overlaps, or 2 l² if none, and

    observed = that sum / (m (m - 1) L²)
    expected = (2 / L) Σ [(N - 1)(2l³ - 3l² + l) / 3 + l² Σ_{gaps g ≥ l} (g - l + 1)]
               / (mL (mL - 1) - Σ l (l - 1))

Several texts are pooled as if joined, each with its own annotators. No mark can lie across two, so
the count of places in gaps is scaled for the places that the joins rule out. With one text that
changes nothing. Over labels, the observed and the expected disagreements are summed.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np
from scipy import sparse

from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import Estimate, Statistic, Undefined

Stretch = tuple[int, int]


@dataclass(frozen=True)
class MarkedText:
    item: str
    length: int
    # For each annotator who saw it, their marks as (start, end, label).
    marks: Mapping[str, Sequence[tuple[int, int, str]]]

    def stretches(self, label: str) -> list[list[Stretch]]:
        """Returns each annotator's marks with this label, with overlapping ones merged."""
        everybody = []
        for marks in self.marks.values():
            own: list[Stretch] = []
            for start, end in sorted(mark[:2] for mark in marks if mark[2] == label):
                if own and start < own[-1][1]:
                    start, end = own[-1][0], max(own.pop()[1], end)
                own.append((start, end))
            everybody.append(own)
        return everybody


def unitizing_alpha(texts: Sequence[MarkedText], labels: Sequence[str]) -> Estimate:
    shared = [text for text in texts if len(text.marks) > 1 and text.length]
    if not shared:
        return Undefined("No item was judged twice.")
    used = {mark[2] for text in shared for marks in text.marks.values() for mark in marks}
    if not (labels := [label for label in labels if label in used]):
        return Undefined("Nobody marked anything.", len(shared))

    # One column for each thing that is summed, and for each length that occurs.
    rows = [_sums(text, labels) if len(text.marks) > 1 else Counter() for text in texts]
    columns = {key: n for n, key in enumerate(sorted({key for row in rows for key in row}))}
    cells = [(float(x), n, columns[key]) for n, row in enumerate(rows) for key, x in row.items()]
    data, *places = zip(*cells, strict=True)
    parts = sparse.csr_array((data, places), (len(texts), len(columns)))

    def finish(sums: Floats) -> Floats:
        def of(kind: str, label: str = "") -> tuple[Floats, Floats]:
            own = {key[2]: n for key, n in columns.items() if key[:2] == (kind, label)}
            return np.array(list(own), float)[:, None], sums[list(own.values())]

        (lengths, seen), length = of("text"), of("length")[1][0]
        whole = (lengths * seen).sum(axis=0)
        observed = expected = np.zeros(sums.shape[1])
        for label in labels:
            size, marks = of("mark", label)
            room = _placements(size, lengths, seen) / np.maximum(length - size + 1, 1) * length
            in_gaps = _placements(size, *of("gap", label)) * whole / np.maximum(room, 1)
            overlaps = (marks.sum(axis=0) - 1) * (2 * size**3 - 3 * size**2 + size) / 3
            pairs = whole * (whole - 1) - (marks * size * (size - 1)).sum(axis=0)
            expected = expected + 2 * (marks * (overlaps + size**2 * in_gaps)).sum(axis=0) / pairs
            observed = observed + of("apart", label)[1].sum(axis=0) / whole
        return np.asarray(1 - observed / expected)

    def influences(slopes: Floats) -> Influences:
        slope, of_text = dict(zip(columns, slopes.tolist(), strict=True)), parts @ slopes
        effects = []
        for number, text in enumerate(texts):
            if len(text.marks) == 2:  # Removing one of two annotators removes the text.
                effects += [(number, name, of_text[number], 1 / len(shared)) for name in text.marks]
            elif len(text.marks) > 2:
                for name, own in zip(text.marks, _sums_of_each(text, labels), strict=True):
                    effects.append((number, name, sum(slope[key] * x for key, x in own.items()), 0))
        item, names, effect, weight = map(np.array, zip(*effects, strict=True))
        annotator = np.unique(names, return_inverse=True)[1].astype(np.int32)
        return Influences(item, annotator, effect, weight)

    return Statistic(parts, finish, len(shared), influences=influences)


def _placements(sizes: Floats, lengths: Floats, counts: Floats) -> Floats:
    """Counts the places in which a mark of each size fits into stretches of rising `lengths`."""
    none = np.zeros((1, counts.shape[1]))
    number, total = (
        np.vstack([np.cumsum(x[::-1], 0)[::-1], none]) for x in (counts, counts * lengths)
    )
    first = np.searchsorted(lengths[:, 0], sizes[:, 0])
    return np.asarray(total[first] - (sizes - 1) * number[first])


def _sums(text: MarkedText, labels: Sequence[str]) -> Counter[tuple[str, str, int]]:
    people = len(text.marks)
    sums = Counter({("text", "", text.length): people, ("length", "", 0): text.length})
    for label in labels:
        everybody = text.stretches(label)
        for own in everybody:
            sums.update(_marks_and_gaps(own, label, text.length))
        alike = Counter(map(tuple, everybody))
        apart = sum(alike[a] * alike[b] * _disagreement(a, b) for a, b in permutations(alike, 2))
        sums["apart", label, 0] = apart / (people - 1)  # type: ignore[assignment]
    return sums


def _sums_of_each(
    text: MarkedText, labels: Sequence[str]
) -> list[dict[tuple[str, str, int], float]]:
    """Returns how much lower the text's sums are without each of three or more annotators."""
    people = len(text.marks)
    sums: list[dict[tuple[str, str, int], float]] = [
        {("text", "", text.length): 1} for _ in range(people)
    ]
    for label in labels:
        everybody = list(map(tuple, text.stretches(label)))
        alike = Counter(everybody)
        to_others = {
            a: sum(
                times * (_disagreement(a, b) + _disagreement(b, a)) for b, times in alike.items()
            )
            for a in alike
        }
        apart = sum(to_others[own] for own in everybody) / 2
        for own, lost in zip(everybody, sums, strict=True):
            lost.update(Counter(_marks_and_gaps(own, label, text.length)))
            lost["apart", label, 0] = apart / (people - 1) - (apart - to_others[own]) / (people - 2)
    return sums


def _marks_and_gaps(
    own: Sequence[Stretch], label: str, length: int
) -> Iterator[tuple[str, str, int]]:
    yield from (("mark", label, end - start) for start, end in own)
    yield from (("gap", label, b[0] - a[1]) for a, b in pairwise([(0, 0), *own, (length, length)]))


def _disagreement(own: Sequence[Stretch], others: Sequence[Stretch]) -> int:
    total = 0
    for start, end in own:
        met = [(a - start) ** 2 + (b - end) ** 2 for a, b in others if a < end and start < b]
        total += sum(met) if met else 2 * (end - start) ** 2
    return total
