"""Judgements in the sparse form that the methods of aggregation share."""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array

from manyvoices.stats.arrays import Floats, Indices


class VoteCounts:
    """Counts of judgements, in an order that does not depend on the input's.

    A *candidate* is an item with a label that it was given, by a person or as gold. A *response*
    is an annotator with a label that they gave. `counts` is candidates x responses, so its size
    is bounded by the judgements however many labels there are. Labels are renumbered without the
    unused ones; `used` has their old numbers.
    """

    def __init__(
        self, item: Indices, annotator: Indices, label: Indices, gold: Mapping[int, int]
    ) -> None:
        size = len(item)
        self.gold_item = np.fromiter(gold, np.intp)
        label = np.append(label, np.fromiter(gold.values(), np.intp))
        self.used, label = _renumber(label)
        self.labels, self.gold_label = len(self.used), label[size:]

        candidates, row = _renumber(np.append(item, self.gold_item) * self.labels + label)
        responses, column = _renumber(annotator.astype(np.intp) * self.labels + label[:size])
        self.item, self.label = np.divmod(candidates, self.labels)
        self.annotator, self.answer = np.divmod(responses, self.labels)
        self.items = int(self.item[-1]) + 1
        cells = row[:size].astype(np.int32), column.astype(np.int32)
        self.counts = csr_array((np.ones(size), cells), shape=(len(candidates), len(responses)))
        self._true = row[size:].copy()
        self._known = np.flatnonzero(np.isin(self.item, self.gold_item))

    def fix_gold(self, chance: Floats) -> Floats:
        """Sets the chances of gold items' candidates, in place."""
        chance[self._known] = 0
        chance[self._true] = 1
        return chance

    def by_annotator(self, chance: Floats) -> Floats:
        """Sums the candidates' chances over each annotator's judgements."""
        return np.asarray(np.bincount(self.annotator, self.counts.T @ chance), dtype=float)

    def shares(self, weight: Floats | None = None) -> Floats:
        """Each candidate's share of its item's votes, with a weight for each annotator."""
        each = np.ones(len(self.answer)) if weight is None else weight[self.annotator]
        votes: Floats = self.fix_gold(self.counts @ each)
        return votes / np.bincount(self.item, votes)[self.item]

    def start(self) -> Floats:
        """Returns EM's start: shares weighted by each annotator's odds of being right on gold.

        The odds are (right + 1) / (wrong + 1). EM stays near its start, so from the plain vote a
        few gold items could not overturn a mistaken majority.
        """
        right = self.fix_gold(np.zeros(len(self.item)))
        wrong = 1 - self.fix_gold(np.ones(len(self.item)))
        return self.shares((self.by_annotator(right) + 1) / (self.by_annotator(wrong) + 1))

    def table(self, chance: Floats) -> Floats:
        """Returns items × labels. Labels that nobody gave an item share its remaining chance."""
        left = 1 - np.bincount(self.item, chance)
        left[left < 1e-12] = 0
        others = np.maximum(self.labels - np.bincount(self.item), 1)
        table = np.repeat((left / others)[:, None], self.labels, axis=1)
        table[self.item, self.label] = chance
        return table


def _renumber(values: Indices) -> tuple[Indices, Indices]:
    """Works like `np.unique` with its inverse, but avoids sorting if the values are small."""
    if values.max() > 4 * len(values):
        return np.unique(values, return_inverse=True)
    present = np.bincount(values) > 0
    return np.flatnonzero(present), (present.cumsum() - 1)[values]
