"""How many inputs and people detect a difference between two systems, from a pilot's variances.

With I inputs and P people for each system, and r ratings of each output, a difference has variance

    2 (input:system / I + annotator:system / P + residual / (I r))

in the terms of `mixed_model`. Where systems do not share their inputs, or their annotators, that
term's own variance is added to its interaction's. Power is that of a t-test with Satterthwaite's
degrees of freedom, at 5% divided among all the pairs, which is Holm's strictest step.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import nctdtr, stdtrit

from manyvoices.stats.mixed_model import RESIDUAL

MOST_INPUTS = 1_000_000


@dataclass(frozen=True)
class Pilot:
    """A design to be repeated at another size."""

    variances: Mapping[str, float]
    systems: int
    ratings_per_output: int
    shares_inputs: bool
    shares_annotators: bool

    def power(self, difference: float, inputs: int, people: int) -> float:
        """`inputs` are for each system, and `people` are all that take part."""
        of_inputs = self._variance("input", self.shares_inputs) / inputs
        of_people = self._variance("annotator", self.shares_annotators) / self.raters(people)
        noise = self.variances[RESIDUAL] / (inputs * self.ratings_per_output)
        variance = of_inputs + of_people + noise
        unsure = (of_inputs + noise) ** 2 / (inputs - 1)
        if any("annotator" in term for term in self.variances):
            unsure += (of_people + noise) ** 2 / (self.raters(people) - 1)
        fewest = min(inputs, self.raters(people)) - 1
        freedom = (self.systems - 1) * max(variance**2 / unsure, fewest)
        critical = stdtrit(freedom, 1 - 0.025 / math.comb(self.systems, 2))
        missed = float(nctdtr(freedom, difference / math.sqrt(2 * variance), critical))
        # SciPy gives NaN far out in the tail, where the difference is never missed.
        return 1.0 if math.isnan(missed) else 1 - missed

    def inputs_needed(self, difference: float, people: int, power: float) -> int | None:
        """None if so few people differ too much among themselves, however much they rate."""
        if self.raters(people) < max(self.ratings_per_output, 2):
            return None
        sizes = range(2, MOST_INPUTS + 1)
        place = bisect_left(sizes, True, key=lambda n: self.power(difference, n, people) >= power)
        return sizes[place] if place < len(sizes) else None

    def raters(self, people: int) -> int:
        """How many of the people rate each system."""
        return people if self.shares_annotators else people // self.systems

    def _variance(self, term: str, is_shared: bool) -> float:
        own = 0 if is_shared else self.variances.get(term, 0)
        return own + self.variances.get(f"{term}:system", 0)
