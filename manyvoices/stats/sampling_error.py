"""The sampling error of a figure whose items and annotators are both a sample.

The variance is clustered two ways (Cameron, Gelbach and Miller, 2011):

    over items + max(jackknife over annotators − over single judgements, 0)

Single judgements are subtracted as both other terms include them. The degrees of freedom are
Satterthwaite's (1946).

A few annotators often look alike by chance, and Satterthwaite's rule then trusts the variance too
much. So the interval that is clustered on annotators alone is a floor.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from manyvoices.stats.arrays import Floats, Ints

Bounds = tuple[float, float]
UNBOUNDED: Bounds = (-math.inf, math.inf)
# Below this, a standard error is rounding and not variation.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Influences:
    """Each judgement's effect on a figure, in arrays with an entry for each judgement."""

    item: Ints
    annotator: Ints
    # How much lower the figure would be without it, to first order.
    effect: Floats
    # The share of the figure's denominator that would be removed with it.
    weight: Floats | None = None
    # A jackknife counts a pair of judgements once for each of its people (Efron and Stein, 1981).
    # Where that leaves an interval wide enough already, it needs no floor for few annotators.
    errs_wide: bool = False


@dataclass(frozen=True)
class SamplingError:
    of_items: float
    items: int
    # The variance that annotators add, and the whole jackknife variance, which sets its noise.
    of_annotators: float = 0
    jackknife: float = 0
    # The effective number of annotators, or 0 if they cannot be treated as a sample.
    annotators: float = 0
    # How many annotators there are. 0 if the interval needs no floor.
    people: int = 0
    # The variance over single judgements: the jackknife's if annotators were all alike.
    singles: float = 0

    @property
    def over_items(self) -> "SamplingError":
        """The error with the annotators taken as fixed."""
        return SamplingError(self.of_items, self.items)

    @property
    def widening(self) -> float:
        """How many times wider the annotators make the interval."""
        return self.margin / self.over_items.margin if self.of_items else 1

    def scaled_to(self, of_items: float, items: int) -> "SamplingError":
        """Returns the error of another figure, to which annotators add in the same proportion."""
        scale = of_items / self.of_items
        return replace(
            self,
            of_items=of_items,
            items=items,
            of_annotators=scale * self.of_annotators,
            jackknife=scale * self.jackknife,
            singles=scale * self.singles,
        )

    @property
    def random(self) -> str:
        """What was treated as a sample, for a signature."""
        return "items+annotators" if self.annotators else "items"

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.of_items + self.of_annotators)

    @property
    def degrees_of_freedom(self) -> float:
        if not self.of_annotators:
            return self.items - 1
        # A sum of two variances is never known less well than the worse known of them.
        fewest = max(self.annotators - 1, 1)
        noise = self.of_items**2 / (self.items - 1) + self.jackknife**2 / fewest
        return min(max(self.standard_error**4 / noise, fewest), self.items - 1)

    @property
    def _t_distributions(self) -> list[tuple[float, float]]:
        """The degrees of freedom and standard error, clustered both ways and by annotator alone."""
        distributions = [(self.degrees_of_freedom, self.standard_error)]
        if self.people > 1 and self.jackknife and self.of_items:
            # Leaving out one of an item's few judgements can overstate the noise, which in truth
            # is no more than the variance over items.
            alone = self.jackknife * self.of_items / max(self.singles, self.of_items)
            distributions.append((self.people - 1, min(math.sqrt(alone), self.standard_error)))
        return distributions

    @property
    def margin(self) -> float:
        return max(float(stdtrit(df, 0.975)) * error for df, error in self._t_distributions)

    @property
    def varies(self) -> bool:
        return self.standard_error > _NEGLIGIBLE

    def p_value(self, difference: float) -> float:
        """Returns the two-sided p against no difference. It needs a figure that `varies`."""
        return max(
            float(2 * stdtr(df, -abs(difference) / error)) for df, error in self._t_distributions
        )

    def interval(self, value: float, bounds: Bounds = UNBOUNDED) -> Bounds | None:
        """Returns the 95% interval, which between finite bounds is Wilson's (1927).

        Wilson's takes the sample size that gives this variance. If nothing varies, only the bounds
        can say how far off the value may be.
        """
        least, most = bounds
        if not (math.isfinite(least) and math.isfinite(most) and least < most):
            low, high = max(value - self.margin, least), min(value + self.margin, most)
            return (low, high) if self.varies else None
        span = most - least
        share = min(max((value - least) / span, 0), 1)
        if not self.varies:
            # This share of the population could lie at either end without being sampled.
            unseen = 1 - 0.025 ** (1 / self.items)
            return value - unseen * share * span, value + unseen * (1 - share) * span
        pull = (self.margin / span) ** 2 / max(share * (1 - share), _NEGLIGIBLE)
        centre = (share + pull / 2) / (1 + pull)
        half_width = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return least + span * max(centre - half_width, 0), least + span * min(
            centre + half_width, 1
        )


def sampling_error(item_effects: Floats, influences: Influences | None = None) -> SamplingError:
    """`item_effects` say how much lower the figure would be without each of two or more items."""
    items = len(item_effects)
    of_items = float(np.sum((item_effects - item_effects.mean()) ** 2)) * items / (items - 1)
    if influences is None or not len(influences.effect):
        return SamplingError(of_items, items)
    return SamplingError(of_items, items, *_annotator_terms(influences, of_items))


def _annotator_terms(
    influences: Influences, of_items: float
) -> tuple[float, float, float, int, float]:
    """Returns `SamplingError`'s fields for annotators, or zeros if one of them is indispensable."""
    annotator, effect = influences.annotator, influences.effect
    loads = np.bincount(annotator).astype(float)
    count = int(np.count_nonzero(loads))
    lost = 0 if influences.weight is None else np.bincount(annotator, influences.weight)
    if count < 2 or np.max(lost) > 1 - _NEGLIGIBLE:
        return 0, 0, 0, 0, 0
    # Summing within an item first counts one person's several values for it as one judgement.
    cells = sparse.csr_array((effect, (annotator, influences.item)))
    scale = (count - 1) / count / (1 - lost) ** 2
    jackknife = float(np.sum(scale * cells.sum(axis=1) ** 2))
    # Effects are measured from the whole sample's figure, which an annotator's own items help to
    # set. So the part of their sum that comes from items shrinks by the share that they hold.
    squares = cells.power(2).sum(axis=1)
    from_items = min(of_items * np.sum(lost) / squares.sum(), 1) if squares.any() else 0
    singles = float(np.sum(scale * (1 - lost * from_items) * squares))
    # Somebody who moves nothing adds no noise to the jackknife, however much they judged.
    moving = loads[np.bincount(annotator, abs(effect)) > _NEGLIGIBLE]
    equally_busy = max(float(np.sum(x**2) ** 2 / np.sum(x**4)) for x in (loads, moving) if len(x))
    people = 0 if influences.errs_wide else count
    return max(jackknife - singles, 0), jackknife, equally_busy, people, singles
