"""The adjusted Rand index of two partitions (Hubert and Arabie, 1985).

It counts the pairs of elements that both put together, rescaled so that chance is 0 and identical
partitions are 1. An element with weight w stands for w elements that always stay together.

This is not scikit-learn's `adjusted_rand_score`, to which a test holds it equal. That takes no
weights, and takes 30 times as long on 50 elements, which leaving out each annotator multiplies.
"""

from collections import Counter
from collections.abc import Hashable, Iterable


def adjusted_rand(elements: Iterable[tuple[Hashable, Hashable, int]]) -> float | None:
    """From (first label, second label, weight). None if the two could not have differed."""
    first: Counter[Hashable] = Counter()
    second: Counter[Hashable] = Counter()
    both: Counter[Hashable] = Counter()
    for one, other, weight in elements:
        first[one] += weight
        second[other] += weight
        both[one, other] += weight

    a, b, together = (_pairs(sizes.values()) for sizes in (first, second, both))
    everything = _pairs([both.total()])
    room = (a + b) * everything - 2 * a * b
    return 2 * (together * everything - a * b) / room if room else None


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) // 2 for size in sizes)
