"""A game of word grouping, an attempt at it, and how games are drawn from a table's groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from random import Random
from typing import Self

from manyvoices.records import ItemRecord
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.text.strings import fold

# How many groups a game may have, and how many words each of them.
COUNTS = range(2, 5)
# After this many failed draws, the groups are taken to hold no further game.
TRIES = 300


@dataclass(frozen=True)
class Game:
    id: str
    language: str
    # All have the same number of words.
    groups: Sequence[WordGroup]
    # For each topic, the words that could belong to it, if a file gave them.
    candidates: Sequence[Sequence[str]] = ()

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.groups), len(self.groups[0].words)

    @property
    def size(self) -> str:
        return "{}x{}".format(*self.shape)

    @property
    def words(self) -> list[str]:
        """The words in alphabetical order, which reveals nothing about the groups."""
        return sorted(word for group in self.groups for word in group.words)

    def as_item(self) -> ItemRecord:
        fields = {"language": self.language, "words": self.words, "group_count": len(self.groups)}
        return ItemRecord(self.id, fields, {"groups": _as_lists(self.groups)})

    @classmethod
    def of_item(cls, item: ItemRecord) -> Self:
        return cls(
            item.key, item.fields["language"], [WordGroup(**x) for x in item.private["groups"]]
        )


@dataclass(frozen=True)
class Attempt:
    game: str
    # Each group's topic is the name that the player gave it.
    groups: Sequence[WordGroup]
    annotator: str = ""


def _as_lists(groups: Sequence[WordGroup]) -> list[dict[str, object]]:
    return [{k: v if k == "topic" else list(v) for k, v in asdict(x).items()} for x in groups]


def draw_games(
    language: str, groups: Sequence[WordGroup], size: str, seed: int, kept: Mapping[str, Game]
) -> Iterator[Game]:
    """Yields games numbered from 1, until no new one is found. Those in `kept` keep their ids.

    A game depends neither on the order of the table's rows and columns nor on its other languages.
    """
    count, length = map(int, size.split("x"))
    pool = [replace(x, words=sorted(x.words)) for x in groups if len(x.words) >= length]
    pool.sort(key=lambda x: (x.topic, x.words, x.tags))
    seen = {tuple(x.words) for x in kept.values() if (x.language, x.size) == (language, size)}
    number = 0
    while len(pool) >= count:
        key = f"{language}/{size}/{(number := number + 1)}"
        random = Random(f"{seed} {key}")
        drawn = (_drawn(random.sample(pool, count), length, random) for _ in range(TRIES))
        games = (Game(key, language, x) for x in drawn if x)
        game = kept.get(key) or next((x for x in games if tuple(x.words) not in seen), None)
        if game is None:
            return
        seen.add(tuple(game.words))
        yield game


def _drawn(groups: Sequence[WordGroup], length: int, random: Random) -> list[WordGroup] | None:
    """Draws words for the groups, or gives None if the game would have repeats or two solutions."""
    if len({fold(x.topic) for x in groups}) < len(groups):
        return None
    taken: dict[str, str] = {}
    cut = []
    for group in groups:
        free = [x for x in group.words if fold(x) not in taken]
        if len(free) < length:
            return None
        cut.append(replace(group, words=sorted(random.sample(free, length))))
        taken |= {fold(x): x for x in cut[-1].words}
    for number, (whole, own) in enumerate(zip(groups, cut, strict=True)):
        fitting = {taken[fold(x)] for x in whole.words if fold(x) in taken}
        cut[number] = replace(own, also=sorted(fitting - set(own.words)))
    return None if _can_swap(cut) else cut


def _can_swap(groups: Sequence[WordGroup]) -> bool:
    """Whether some groups could each take a word from another of them, which is a second answer."""
    while len(left := [x for x in groups if _takes_from(x, groups)]) < len(groups):
        groups = left
    return bool(groups)


def _takes_from(group: WordGroup, others: Sequence[WordGroup]) -> bool:
    return any(word in other.words for word in group.also for other in others)
