"""The sampling error of a mean whose items share members, and so are not independent.

Each member is taken to add an effect of its own to every item that holds it. The variance of those
effects is estimated by the method of moments (Henderson, 1953).
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from manyvoices.stats.arrays import Floats
from manyvoices.stats.sampling_error import SamplingError


def with_shared_members(
    error: SamplingError, values: Floats, members: Sequence[Collection[str]]
) -> SamplingError:
    """Widens `error`, which is that of the values' mean if the items were independent."""
    holders = Counter(name for own in members for name in own)
    numbers = {name: n for n, name in enumerate(sorted(x for x in holders if holders[x] > 1))}
    if not numbers:
        return error
    cells = [(numbers[x], item) for item, own in enumerate(members) for x in own if x in numbers]
    count, residuals = len(values), values - values.mean()
    holds = sparse.csr_array((np.ones(len(cells)), np.array(cells).T), (len(numbers), count))
    sizes, together = holds.sum(axis=1), holds @ holds.T
    # The trace and the sum of squares of `together`, once each item's mean is taken out of it.
    overlap = sizes @ sizes / count
    trace = sizes.sum() - overlap
    squares = together.power(2).sum() - 2 * sizes @ (together @ sizes) / count + overlap**2
    determinant = (count - 1) * squares - trace**2
    if determinant < 1e-9:  # The members' effects cannot be told from the items' own.
        return error
    total, by_member = residuals @ residuals, np.sum((holds @ residuals) ** 2)
    of_members = min(((count - 1) * by_member - trace * total) / determinant, total / trace)
    variance = ((total - of_members * trace) / (count - 1) + of_members * overlap) / count
    if of_members <= 0 or variance <= error.of_items:
        return error
    independent = min(round(trace**2 / squares) + 1, error.items)
    return replace(error, of_items=float(variance), items=independent)
