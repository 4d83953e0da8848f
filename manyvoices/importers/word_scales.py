"""Scales whose points are words, and the order of the usual English ones."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from manyvoices.stats.scales import MOST_POINTS
from manyvoices.tables.cells import trimmed
from manyvoices.text.strings import fold

# Each runs from low to high. Words that are joined by | share a point.
_LADDERS = (
    "never, almost never|hardly ever|very rarely, rarely|seldom, occasionally, sometimes, "
    "about half the time, often|frequently, very often|very frequently, usually|most of the time, "
    "almost always, always",
    "terrible|awful, very poor|very bad, bad, poor, below average, "
    "fair|average|ok|okay|acceptable|neutral, above average, good, very good, great, excellent, "
    "perfect",
    "none, very low, low, mid|medium|moderate|middle|med, high, very high",
    "none|absent, minimal, slight, mild, moderate, severe, very severe, extreme",
    "not at all, very little, a little|slightly, somewhat, moderately, "
    "quite|quite a bit|mostly, very|very much|a lot, a great deal, extremely|completely",
    "much worse, worse, slightly worse|somewhat worse, same|about the same|equal, "
    "slightly better|somewhat better, better, much better",
)
# These have an order too, but are so often meant as plain classes that it is used only on request.
_CLASSES = (
    "no, maybe|unsure|partly|partially, yes",
    "very negative, negative|neg, somewhat negative|slightly negative, neutral|neu, "
    "somewhat positive|slightly positive, positive|pos, very positive",
    "no error|none, minor, major, critical",
    "easy, medium|moderate, hard|difficult",
    "small, medium, large",
)
# How far each word moves "agree" or "unlikely" from the middle. No word at all counts as 5.
_STRENGTHS = {"slightly": 1, "a little": 1, "somewhat": 2, "tend to": 2, "rather": 3}
_STRENGTHS |= {"moderately": 3, "fairly": 3, "mostly": 4, "": 5, "quite": 6, "very": 7, "highly": 7}
_STRENGTHS |= {"strongly": 7, "extremely": 8, "completely": 8, "totally": 8, "entirely": 8}
_STRENGTH = "|".join(filter(None, _STRENGTHS))
_MIDDLE = re.compile(r"neutral|undecided|neither( .+ n?or .+)?")
_OPPOSITES = {"bad": "good", "poor": "good", "difficult": "easy", "hard": "easy"}
_NUMBERED = re.compile(r"\(?([+-]?\d{1,3})(?:\.0)?(?:[\s):=.–—-]+\(?([^\W\d].*?)\)?)?")


@dataclass(frozen=True)
class WordScale:
    # The word for each point that has one.
    words: Mapping[int, str]

    @classmethod
    def of(cls, order: Sequence[str]) -> Self:
        return cls(dict(enumerate(order, 1)))

    @property
    def order(self) -> list[str]:
        return [self.words[point] for point in sorted(self.words)]

    @property
    def ends(self) -> tuple[int, int]:
        return min(self.words), max(self.words)

    def point(self, cell: str) -> int | None:
        return self._points.get(fold(trimmed(cell)))

    @cached_property
    def _points(self) -> dict[str, int]:
        return {fold(word): point for point, word in self.words.items()}


def usual_scale(cells: Collection[str], wanted: bool) -> WordScale | None:
    """The scale that all these labels belong to, if it is a usual one or they are numbered.

    `wanted` says that the user asked for an order, so that less evidence of one will do.
    """
    words = list({fold(trimmed(x)): trimmed(x) for x in sorted(cells, reverse=True)}.values())
    if not (2 if wanted else 3) <= len(words) <= MOST_POINTS:
        return None
    if all(numbered := [_NUMBERED.fullmatch(word) for word in words]):
        return _numbered([x for x in numbered if x], wanted)
    ladders = (*_LADDERS, *_CLASSES) if wanted else _LADDERS
    places = _graded(words) or next(filter(None, (_rungs(words, x) for x in ladders)), None)
    if not places or len(set(places.values())) < len(places):
        return None
    return WordScale.of(sorted(places, key=places.__getitem__))


def _plain(word: str) -> str:
    return re.sub(r"[_-]", " ", fold(word)).rstrip(".")


def _numbered(labels: Sequence[re.Match[str]], wanted: bool) -> WordScale | None:
    """Labels such as `1 - poor`, of which some may be bare numbers. Codes are numbered too."""
    words = {int(label[1]): label[0] for label in labels}
    texts = [label[2] for label in labels if label[2]]
    if not texts or len(words) < len(labels) or max(words) - min(words) >= MOST_POINTS:
        return None
    only_ends = all(bool(x[2]) == (int(x[1]) in (min(words), max(words))) for x in labels)
    return WordScale(words) if wanted or only_ends or usual_scale(texts, False) else None


def _rungs(words: Sequence[str], ladder: str) -> dict[str, int] | None:
    rungs = {x: n for n, rung in enumerate(ladder.split(", ")) for x in rung.split("|")}
    return {x: rungs[_plain(x)] for x in words} if set(map(_plain, words)) <= set(rungs) else None


def _graded(words: Sequence[str]) -> dict[str, int] | None:
    """Degrees of one quality and of its opposite, as from `very unlikely` to `very likely`."""
    places, degrees = {}, {}
    for word in words:
        if _MIDDLE.fullmatch(text := _plain(word)):
            places[word] = 0
        elif found := re.fullmatch(rf"(?:({_STRENGTH}) )?(.+?)(?: ({_STRENGTH}))?", text):
            degrees[word] = found[2], found[1] or found[3] or ""
    qualities = {quality for quality, _ in degrees.values()}
    good = next((x for x in qualities if all(y == x or _negates(y, x) for y in qualities)), None)
    if good is None or good in ("positive", "negative"):
        return None
    if len(qualities) == 1 and re.match("dis|un(?!der)|not |bad|poor", good):
        return None
    for word, (quality, degree) in degrees.items():
        strength = {"not at all": 9, "not very": 1}.get(quality.removesuffix(f" {good}"))
        places[word] = (strength or _STRENGTHS[degree]) * (1 if quality == good else -1)
    return places | _unused_opposites(degrees, good, places)


def _negates(quality: str, good: str) -> bool:
    prefix = quality.removesuffix(good) if quality.endswith(good) else None
    negations = ("un", "dis", "in", "im", "ir", "non ", "not ", "not at all ", "not very ")
    return prefix in negations or _OPPOSITES.get(quality) == good


def _unused_opposites(
    degrees: Mapping[str, tuple[str, str]], good: str, places: Mapping[str, int]
) -> dict[str, int]:
    """A scale with `strongly agree` had `strongly disagree` too, even if nobody chose it."""
    bad = {quality for quality, _ in degrees.values()} - {good}
    if len(bad) != 1 or min(bad).startswith("not "):
        return {}
    return {
        _plain(word).replace(quality, min(bad) if quality == good else good).capitalize(): -place
        for word, (quality, _) in degrees.items()
        if -(place := places[word]) not in places.values()
    }
