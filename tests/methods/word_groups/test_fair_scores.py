"""Trivial players cannot win, and intervals allow for who played."""

from random import Random

import numpy as np
import pytest
from scipy import stats

from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling
from manyvoices.scoring.word_groups.games import Attempt, Game
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.scoring.word_groups.scoring import PlayerScores
from manyvoices.text.embeddings import SPELLING

TOPICS = ["fruit", "vehicles", "colours", "animals"]
GAMES = [
    Game(str(n), "en", [WordGroup(x, [f"{x}{n}{y}" for y in "abc"], ["tag"]) for x in TOPICS])
    for n in range(20)
]


def results(players):
    scores = PlayerScores(GAMES, players, lambda: SPELLING, 0.5, ProgressReporter())
    return {(x.measure, x.subject): x for x in scores.results(Resampling())}


def two_words_swapped(game):
    first, second, *rest = game.groups
    return [
        WordGroup(first.topic, [second.words[0], *first.words[1:]]),
        WordGroup("", [first.words[0], *second.words[1:]]),
        *rest,
    ]


def shuffled(game):
    words = Random(game.id).sample(game.words, 12)
    return [WordGroup(topic, words[n::4]) for n, topic in enumerate(TOPICS)]


TRIVIAL = {
    "empty": lambda game: [WordGroup("", [])],
    "constant": lambda game: GAMES[0].groups,
    "shuffled": shuffled,
    "one heap": lambda game: [WordGroup("fruit", game.words)],
    "each word alone": lambda game: [WordGroup("fruit", [word]) for word in game.words],
    "the surest group alone": lambda game: game.groups[:1],
    "the surest group four times": lambda game: game.groups[:1] * 4,
}


@pytest.mark.parametrize("name", TRIVIAL)
def test_a_trivial_player_ranks_below_one_who_makes_a_mistake(name):
    plays = {"real": two_words_swapped, "trivial": TRIVIAL[name]}
    found = results({x: [Attempt(y.id, play(y)) for y in GAMES] for x, play in plays.items()})
    assert found["group_f1", "real"].value == pytest.approx(5 / 6)
    for measure in ("group_f1", "topic_achieved"):
        for part in ("", ": tag=tag"):
            assert found[measure, f"trivial{part}"].value < found[measure, f"real{part}"].value


def test_the_interval_allows_for_players_who_differ():
    def attempts(name_of):
        return [
            Attempt(game.id, two_words_swapped(game) if n % 2 else game.groups, name_of(n))
            for game in GAMES
            for n in range(6)
        ]

    found = results({"named": attempts(str), "unnamed": attempts(lambda n: "")})
    named = found["group_f1", "named"]
    assert "|random:items+annotators|" in named.signature
    assert "|random:items|" in found["group_f1", "unnamed"].signature
    # Every game has the same mean, so all the uncertainty is that of a mean of six people.
    people = np.array([1, 5 / 6] * 3)
    low, high = stats.t.interval(0.95, 5, people.mean(), stats.sem(people))
    assert named.high - named.low == pytest.approx(high - low, rel=0.1)


def test_a_perfect_player_has_an_interval_with_width():
    found = results({"perfect": [Attempt(game.id, game.groups) for game in GAMES]})
    exact = stats.binomtest(20, 20).proportion_ci()
    for measure in ("group_f1", "topic_achieved"):
        assert (found[measure, "perfect"].low, found[measure, "perfect"].high) == pytest.approx(
            exact
        )
