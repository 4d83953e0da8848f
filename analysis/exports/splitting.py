"""Seeded train, development and test splits of a study's items. Imports no Django."""

import hashlib
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from annotation.records import JSON
from annotation.releases.schema import SPLITS

_NAMES = {x: x for x in SPLITS} | {"dev": "development", "validation": "development"}


class Splitter:
    """Items are ranked by a hash of the seed and their id, so equal ids share a split."""

    def __init__(
        self, keys: Iterable[str], shares: Sequence[float], seed: int, taught: Collection[str] = ()
    ) -> None:
        """Items that a protocol was `taught` with are in the train split, as it shows them."""
        self._seed, self._taught = str(seed).encode(), taught
        ranks = np.unique(np.fromiter(map(self._rank, keys), np.uint64))
        # A split that has any share gets an item, as long as there are enough.
        later = [
            max(round(len(ranks) * x / sum(shares)), int(x > 0 and len(ranks) > 2))
            for x in shares[1:]
        ]
        first = max(len(ranks) - sum(later), 0) if shares[0] else 0
        starts = (first, max(len(ranks) - later[1], first))
        self._bounds = [int(ranks[x]) if x < len(ranks) else 2**64 for x in starts]
        self._bounds[0] = self._bounds[0] if shares[0] else 0
        self._origins: dict[str, str] = {}

    def of_item(self, key: str, cells: JSON, keep: bool) -> str:
        """Unless it was taught, its own `split` column decides. `keep` it for derived items."""
        own = (
            _NAMES.get(given.strip().lower())
            if isinstance(given := cells.get("split"), str)
            else None
        )
        drawn = SPLITS[bisect_right(self._bounds, self._rank(key))]
        split = "train" if key in self._taught else own or drawn
        if keep and self._origins.get(key) != "test":
            self._origins[key] = split
        return split

    def of_derived(self, key: str, unknown: str = "train") -> str:
        """A derived item's id begins with its origin's. Where several could be that, test wins."""
        found = {self._origins[x] for x in _starts(key) if x in self._origins}
        return max(found, key=SPLITS.index, default=unknown)

    def _rank(self, key: str) -> int:
        return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8, key=self._seed).digest())


def _starts(key: str) -> Iterator[str]:
    while key:
        yield key
        key = key.rpartition("/")[0]
