"""The effect of each annotator's ratings on a system's score, for the score's interval.

Each score is a function of sums over items. A rating's effect is found by working out its item's
terms again without it. All ratings of one item with the same value have the same effect.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import Codes
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import Estimate, Statistic, Undefined

# An item's pairs are counted against at most this many others to find a rating's effect on them.
_MOST_PARTNERS = 200
_CELLS = 2_000_000


class Omissions:
    """Each way to leave out one rating: an item, and a value that somebody gave it."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self._of_rating, cells = codes.cell, codes.counts.tocoo()
        self.item, self.value = cells.row.astype(np.int64), cells.col.astype(np.int64)

    def applied(self, score: Estimate, terms: Callable[[], Floats]) -> Estimate:
        """Adds the influences to a score. `terms` gives the item's parts after each omission."""
        if isinstance(score, Undefined):
            return score
        codes, parts, once = self.codes, score.parts, cache(terms)

        def influences(slopes: Floats) -> Influences:
            sizes, whole = codes.sizes[codes.unit], (parts @ slopes)[codes.unit]
            effect = whole - (once() @ slopes)[self._of_rating]
            # Any smaller sample shifts a score. As in a jackknife, only the spread counts.
            effect -= np.bincount(codes.unit, effect)[codes.unit] / sizes
            used = parts.any(axis=1)
            scored, alone = used[codes.unit], sizes == 1
            effect, weight = np.where(alone, whole, effect), alone / used.sum()
            own = codes.only(scored)
            return own.influences(effect[scored], weight[scored])

        return replace(score, influences=influences)

    @cached_property
    def means_and_spreads(self) -> tuple[Floats, Floats]:
        """The mean and spread of the item's other ratings, or NaN where too few are left."""
        codes, ratings = self.codes, self.codes.values[self.codes.value]
        means = np.bincount(codes.unit, ratings, len(codes.sizes)) / np.maximum(codes.sizes, 1)
        squares = np.bincount(codes.unit, (ratings - means[codes.unit]) ** 2)[self.item]
        left, gap = codes.sizes[self.item] - 1, codes.values[self.value] - means[self.item]
        left = np.where(left > 0, left, np.nan)
        squares = np.maximum(squares - gap**2 * (left + 1) / left, 0)
        variances = (squares / np.where(left > 1, left - 1, np.nan)).round(12)
        return means[self.item] - gap / left, np.sqrt(variances)

    def divergence(self, people: Floats, system: Floats, scored: Floats) -> Floats:
        log_q = np.log(_smoothed(system, system.sum(axis=1, keepdims=True)))
        return self._divergence(people, lambda _: log_q, scored)

    def ceiling(self, people: Floats, sizes: Floats, scored: Floats) -> Floats:
        """Approximates, to second order, the KL of `sizes` ratings drawn from people's."""

        def expected_log_q(shares: Floats) -> Floats:
            counts = sizes[:, None] * shares
            noise = counts * (1 - shares) / (2 * (counts + 1) ** 2)
            return np.asarray(np.log(_smoothed(counts, sizes[:, None])) - noise)

        return self._divergence(people, expected_log_q, scored)

    def _divergence(
        self, people: Floats, log_q: Callable[[Floats], Floats], scored: Floats
    ) -> Floats:
        """The other ratings are scaled up to the whole, or smoothing would hide the change."""
        totals = people.sum(axis=1, keepdims=True)

        def terms(counts: Floats) -> Floats:
            shares = counts / np.maximum(totals - 1, 1)
            p = _smoothed(shares * totals, totals)
            return np.asarray(p * (np.log(p) - log_q(shares)))

        kept, fewer, cell = terms(people), terms(np.maximum(people - 1, 0)), (self.item, self.value)
        values = kept.sum(axis=1)[self.item] - kept[cell] + fewer[cell]
        return np.column_stack([values * scored[self.item], scored[self.item]])

    def rank_moments(self, parts: Floats, people: Floats, without: Floats) -> Floats:
        """Recomputes Spearman's `parts`, giving the item the rank that its new value has."""
        used, y = parts[:, 0] > 0, parts[self.item, 2]
        values, first = np.unique(people[used].round(9), return_index=True)
        x = np.interp(without, values, parts[used, 1][first])
        found = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])
        return np.where((used[self.item] & np.isfinite(without))[:, None], found, 0)

    def ordered_pairs(self, people: Floats, system: Floats, gap: float) -> Floats:
        """Works like `ranks.ordered_pairs`, for the item's new mean against the other items."""
        both = np.flatnonzero(np.isfinite(people) & np.isfinite(system))
        ordered = both[np.lexsort((system[both], people[both]))]
        stride = -(-len(both) // _MOST_PARTNERS)
        partners, without = ordered[stride // 2 :: stride], self.means_and_spreads[0]
        found, step = np.zeros((len(self.item), 2)), _CELLS // len(partners)
        cases = np.flatnonzero(np.isfinite(without) & np.isfinite(system[self.item]))
        for start in range(0, len(cases), step):
            rows = cases[start : start + step]
            ours = without[rows, None] - people[partners]
            theirs = (system[self.item[rows], None] - system[partners]).round(9)
            clear = (abs(ours) > gap + 1e-8) & (self.item[rows, None] != partners)
            right = clear * (np.sign(ours * theirs) + 1) / 2
            found[rows] = np.column_stack([clear.sum(axis=1), right.sum(axis=1)])
        return found * len(both) / len(partners)

    def of_items(self, items: Ints) -> tuple[Ints, Ints]:
        """Joins these items to their omissions, and returns each match's index in both lists."""
        starts, ends = (np.searchsorted(self.item, items, side) for side in ("left", "right"))
        places = np.repeat(np.arange(len(items)), ends - starts)
        within = np.arange(len(places)) - np.searchsorted(places, places)
        return places.astype(np.int32), (starts[places] + within).astype(np.int32)


def _smoothed(counts: Floats, totals: Floats) -> Floats:
    return np.asarray((counts + 1) / (totals + counts.shape[1]))


def pool_slopes(people: Floats, scored: Floats) -> Floats:
    """Returns the effect on the baseline's KL of one more rating of each value in the pool."""
    pool = people.sum(axis=0)
    shares = scored @ _smoothed(people, people.sum(axis=1, keepdims=True)) / max(scored.sum(), 1)
    slopes = -shares / (pool + 1)
    return np.asarray(slopes - pool @ slopes / max(pool.sum(), 1))


def difference(first: Statistic, second: Statistic) -> Statistic:
    """Subtracts the second score from the first, on the same items and ratings."""
    width, span = first.parts.shape[1], first.bounds[1] - first.bounds[0]

    def influences(slopes: Floats) -> Influences:
        assert first.influences
        assert second.influences
        one, other = first.influences(slopes[:width]), second.influences(slopes[width:])
        arrays = ((x.item, x.annotator, x.effect, x.weight) for x in (one, other))
        columns = zip(*arrays, strict=True)
        item, annotator, effect, weight = map(np.concatenate, columns)
        return Influences(item, annotator, effect, weight / 2)

    return Statistic(
        np.hstack([first.parts, second.parts]),
        lambda sums: first.finish(sums[:width]) - second.finish(sums[width:]),
        min(first.n, second.n),
        (-span, span),
        influences,
    )
