"""Word-grouping games of two or three groups of two words, played by people and by a model.

A player solves and names a game, or else gets half of each group and gives no names. The model
solves as often as the average person. The embeddings are random, so the difficulty is known.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial, covers, rejects
from manyvoices.inference.paired_tests import compare
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling
from manyvoices.scoring.word_groups.games import Attempt, Game
from manyvoices.scoring.word_groups.groups import NO_LANGUAGE, WordGroup
from manyvoices.scoring.word_groups.measures import chance_f1
from manyvoices.scoring.word_groups.scoring import ANNOTATORS, PlayerScores
from manyvoices.text.embeddings import Embedder

GAMES, GAME_VARIANCE, EASE = 40, 0.3, 0.4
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
    games = [_game(number, count) for number, count in enumerate(random.integers(2, 4, GAMES))]
    ease = random.normal(EASE, GAME_VARIANCE**0.5, GAMES)
    players = design.assign(GAMES, random)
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
    found = {(x.measure, x.subject): x for x in scores.results(Resampling())}

    subjects = {"people": ANNOTATORS, "people, one size": f"{ANNOTATORS}: size=2x2"}
    for name, subject in (subjects | {"a model": "model"}).items():
        yield covers(f"Group F1, {name}", found["group_f1", subject], (1 + SOLVED) / 2)
        yield covers(f"Topic achieved, {name}", found["topic_achieved", subject], SOLVED)
    [pair] = compare([found["group_f1", player] for player in attempts], Resampling())
    yield covers("Group F1, people less a model", pair.difference, 0)
    yield rejects("Group F1, people against a model", pair.p)
    for measure, truth in DIFFICULTY.items():
        yield covers(f"Games' `{measure}`", found[measure, None], truth)


def _game(number: int, count: int) -> Game:
    topics = [f"{number}.{group}" for group in range(count)]
    return Game(str(number), NO_LANGUAGE, [WordGroup(x, [f"{x}a", f"{x}b"]) for x in topics])


def _attempt(game: Game, solved: bool, player: str) -> Attempt:
    neighbours = zip(game.groups, [*game.groups[1:], game.groups[0]], strict=True)
    mixed = [WordGroup("", [one.words[0], other.words[1]]) for one, other in neighbours]
    return Attempt(game.id, game.groups if solved else mixed, player)
