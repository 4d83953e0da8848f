"""Seeded train, development and test splits of a study's items."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from annotation.export_format.schema import SPLITS
from manyvoices.records import JSON

_NAMES = {split: split for split in SPLITS} | {"dev": "development", "validation": "development"}


class GroupMember(NamedTuple):
    """An item that belongs to a group, such as one of two twins."""

    key: str
    group: str
    # The split that its own column names.
    split: str | None


def named_split(cells: JSON) -> str | None:
    given = cells.get("split")
    return _NAMES.get(given.strip().lower()) if isinstance(given, str) else None


class Splitter:
    """Items are ranked by a hash of the seed and their id, so equal ids share a split.

    A group of items is ranked as one, so that it too is in one split.
    """

    def __init__(
        self,
        keys: Iterable[str],
        shares: Sequence[float],
        seed: int,
        development_items: Collection[str] = (),
        members: Iterable[GroupMember] = (),
    ) -> None:
        """`development_items` were used to revise the instructions, so they go in train."""
        self._seed, self._development_items = str(seed).encode(), development_items
        members = list(members)
        self._groups = _joined_groups(members)
        named: defaultdict[str, set[str]] = defaultdict(set)
        for member in members:
            if split := "train" if member.key in development_items else member.split:
                named[self._groups[member.key]].add(split)
        self._of_group = {group: max(own, key=SPLITS.index) for group, own in named.items()}
        # The groups whose items name different splits themselves.
        self.divided = sorted(group for group, own in named.items() if len(own) > 1)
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

    def of_item(self, key: str, cells: JSON, remember: bool) -> str:
        """An item's own `split` column decides, then its group's, and then its rank.

        Items that were used to revise the instructions are always in the train split. With
        `remember`, the split is stored for the items that are derived from this one.
        """
        own = named_split(cells) or self._of_group.get(self._groups.get(key, ""))
        drawn = SPLITS[bisect_right(self._bounds, self._rank(key))]
        split = "train" if key in self._development_items else own or drawn
        if remember and self._origins.get(key) != "test":
            self._origins[key] = split
        return split

    def of_derived(self, key: str, unknown: str = "train") -> str:
        """A derived item's id begins with its origin's. If several origins fit, test wins."""
        found = {self._origins[x] for x in _prefixes(key) if x in self._origins}
        return max(found, key=SPLITS.index, default=unknown)

    def _rank(self, key: str) -> int:
        # No stored text has a NUL, so a group never has the rank of an item.
        name = f"\0{self._groups[key]}" if key in self._groups else key
        digest = hashlib.blake2b(name.encode(), digest_size=8, key=self._seed).digest()
        return int.from_bytes(digest)


def _joined_groups(members: Sequence[GroupMember]) -> dict[str, str]:
    """Each item's group. Where stages put one id in different groups, those count as one."""
    from scipy.cluster.hierarchy import DisjointSet

    joined, first = DisjointSet(member.group for member in members), dict[str, str]()
    for member in members:
        joined.merge(member.group, first.setdefault(member.key, member.group))
    names = {joined[name]: name for name in map(min, joined.subsets())}
    return {key: names[joined[group]] for key, group in first.items()}


def _prefixes(key: str) -> Iterator[str]:
    while key:
        yield key
        key = key.rpartition("/")[0]
