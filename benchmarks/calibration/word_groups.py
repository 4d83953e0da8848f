"""Word-grouping games of two or three groups of two words, played by people and by a model.

A player solves and names a game, or else gets half of each group and gives no names. The model
solves as often as the average person. The embeddings are random, so the difficulty is known.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial, covers, rejects
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.word_groups.games import Attempt, Game
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.scoring.word_groups.measures import chance_f1
from manyvoices.scoring.word_groups.scoring import ANNOTATORS, PlayerScores
from manyvoices.stats.arrays import Floats
from manyvoices.text.embeddings import Embedder

GAMES, GAME_VARIANCE, EASE = 40, 0.3, 0.4
# The groups in a table that games are dealt from.
TABLE = 24
Found = dict[tuple[str, str | None], Result]
SOLVED = float(ndtr(EASE))
# The cosine of two random vectors in five dimensions has the density 3/4 (1 - x²).
DIMENSIONS, THRESHOLD = 5, 0.7
DIFFICULTY = {
    "group_count": 2.5,
    "embedding_ari": 0,
    # A word is nearer to one other topic than to its own half of the time, and to two a third.
    "overlap": (2 + 2 * (2 + 2 / 3)) / 2,
    "group_f1_baseline": (chance_f1(2, 2) + chance_f1(3, 2)) / 2,
    "topic_achieved_baseline": 3 / 4 * (1 - THRESHOLD - (1 - THRESHOLD**3) / 3),
}


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    games = [
        _game(number, [f"{number}.{group}" for group in range(count)])
        for number, count in enumerate(random.integers(2, 4, GAMES))
    ]
    found = _played(games, random.normal(size=GAMES), design, random)
    subjects = {
        "people": ANNOTATORS,
        "people, one size": f"{ANNOTATORS}: size=2x2",
        "people, one language": f"{ANNOTATORS}: language=en",
        "people, one tag": f"{ANNOTATORS}: tag=food",
        "a model": "model",
    }
    yield from _scores(found, subjects, "")
    for measure, truth in DIFFICULTY.items():
        yield covers(f"Games' `{measure}`", found[measure, None], truth)

    # The games are now dealt from one table, and a game is as easy as its groups make it.
    dealt = np.argsort(random.random((GAMES, TABLE)))[:, :3]
    games = [_game(2 * number, list(map(str, own))) for number, own in enumerate(dealt)]
    ease = random.normal(size=TABLE)[dealt].sum(axis=1) / 3**0.5
    found = _played(games, ease, design, random)
    yield from _scores(found, {"people": ANNOTATORS, "a model": "model"}, ", shared groups")
    for measure in ("embedding_ari", "topic_achieved_baseline"):
        yield covers(
            f"Games' `{measure}`, shared groups", found[measure, None], DIFFICULTY[measure]
        )


def _played(
    games: list[Game], standard_ease: Floats, design: Design, random: np.random.Generator
) -> Found:
    ease, players = EASE + GAME_VARIANCE**0.5 * standard_ease, design.assign(GAMES, random)
    luck = random.normal(0, (1 - GAME_VARIANCE - ANNOTATOR_VARIANCE) ** 0.5, players.shape)
    solved = ease[:, None] + design.leanings(random)[players] + luck > 0
    model_solved = random.normal(ease, (1 - GAME_VARIANCE) ** 0.5) > 0
    attempts = {
        ANNOTATORS: [
            _attempt(games[number], bool(solved[number, place]), str(player))
            for (number, place), player in np.ndenumerate(players)
        ],
        "model": [_attempt(*each, "model") for each in zip(games, model_solved, strict=True)],
    }
    embedder = Embedder("random", lambda texts: random.normal(size=(len(texts), DIMENSIONS)))
    scores = PlayerScores(games, attempts, lambda: embedder, THRESHOLD, ProgressReporter())
    return {(x.measure, x.subject): x for x in scores.results(Resampling())}


def _scores(found: Found, subjects: dict[str, str], about: str) -> Iterator[Trial]:
    for name, subject in subjects.items():
        yield covers(f"Group F1, {name}{about}", found["group_f1", subject], (1 + SOLVED) / 2)
        yield covers(f"Topic achieved, {name}{about}", found["topic_achieved", subject], SOLVED)
    [pair] = paired_comparisons(
        [found["group_f1", player] for player in (ANNOTATORS, "model")], Resampling()
    )
    yield covers(f"Group F1, people less a model{about}", pair.difference, 0)
    yield rejects(f"Group F1, people against a model{about}", pair.p)


def _game(number: int, topics: list[str]) -> Game:
    """The languages take turns, and two games in five have a group with a tag."""
    groups = [WordGroup(topic, [f"{topic}a", f"{topic}b"]) for topic in topics]
    groups[0] = replace(groups[0], tags=["food"] if number % 5 < 2 else [])
    return Game(str(number), "de" if number % 2 else "en", groups)


def _attempt(game: Game, solved: bool, player: str) -> Attempt:
    neighbours = zip(game.groups, [*game.groups[1:], game.groups[0]], strict=True)
    mixed = [WordGroup("", [one.words[0], other.words[1]]) for one, other in neighbours]
    return Attempt(game.id, game.groups if solved else mixed, player)
