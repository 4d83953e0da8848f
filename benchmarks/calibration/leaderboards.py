"""Ratings, ranks, style coefficients and biases, from simulated votes on equal systems.

Each annotator has a taste for each system, for the left side and for length, with a standard
deviation of 0.3 in log-odds. Each prompt suits each system more or less, by 0.5.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.special import expit, ndtr

from benchmarks.calibration.designs import Design, Trial, covers
from manyvoices.results import Resampling
from manyvoices.scoring.preferences.adaptive import next_pairs
from manyvoices.scoring.preferences.biases import biases
from manyvoices.scoring.preferences.bradley_terry import POINTS, Contests, fit
from manyvoices.scoring.preferences.ranking import MEAN, Board, leaderboard
from manyvoices.scoring.preferences.votes import STYLES, Votes
from manyvoices.stats.arrays import Floats, Indices

TASTE, SUITABILITY = 0.3, 0.5
MODEL_LEFT, MODEL_NOISE = 0.3, 0.5
UNEQUAL = np.array([0.9, 0.3, -0.3, -0.9])


class Arena:
    """Systems' outputs for some prompts, and people who vote on them."""

    def __init__(
        self,
        design: Design,
        random: np.random.Generator,
        strengths: Floats,
        prompts: int = 60,
        taste: float = TASTE,
        suitability: float = SUITABILITY,
    ) -> None:
        self.design, self.random, size = design, random, len(strengths)
        self.systems = [f"system {n}" for n in range(size)]
        self.quality = strengths + random.normal(0, suitability, (prompts, size))
        self.lengths = random.lognormal(0, 0.5, (prompts, size))
        self.tastes = random.normal(0, taste, (design.annotators, size))
        self.for_left, self.for_length = random.normal(0, taste, (2, design.annotators))

    def random_pairs(self, count: int) -> Indices:
        size = len(self.systems)
        first = self.random.integers(size, size=count)
        return np.stack([first, (first + self.random.integers(1, size, size=count)) % size])

    def styles(self, prompt: Indices, left: Indices, right: Indices) -> Floats:
        styles = np.zeros((len(prompt), len(STYLES)))
        ours, theirs = self.lengths[prompt, left], self.lengths[prompt, right]
        styles[:, 0] = (ours - theirs) / (ours + theirs)
        return styles

    def votes(self, pairs: Indices) -> Votes:
        """`pairs` has two rows of systems. The prompts take turns."""
        who = self.design.assign(pairs.shape[1], self.random).ravel().astype(np.intp)
        pair = np.repeat(np.arange(pairs.shape[1]), self.design.per_item)
        swapped, prompt = self.random.random(len(pair)) < 0.5, pair % len(self.quality)
        left, right = np.where(swapped, pairs[::-1, pair], pairs[:, pair])
        styles = self.styles(prompt, left, right)
        odds = self.quality[prompt, left] - self.quality[prompt, right]
        odds += self.tastes[who, left] - self.tastes[who, right]
        odds += self.for_left[who] + self.for_length[who] * styles[:, 0] / styles[:, 0].std()
        score = (self.random.random(len(pair)) < expit(odds)).astype(float)
        return Votes(self.systems, left, right, score, prompt, styles, who)


def simulate(
    design: Design,
    random: np.random.Generator,
    strengths: Floats,
    prompts: int = 60,
    pairs: int = 300,
    taste: float = TASTE,
    suitability: float = SUITABILITY,
) -> Votes:
    arena = Arena(design, random, strengths, prompts, taste, suitability)
    return arena.votes(arena.random_pairs(pairs))


def _in_rounds(arena: Arena, rounds: int = 5, per_round: int = 60) -> Votes:
    """Each round's pairs are chosen from the votes so far, as an adaptive stage chooses them."""
    room = dict.fromkeys(combinations(arena.systems, 2), per_round)
    votes, columns = Votes.of([]), ("left", "right", "score", "inputs", "styles", "annotators")
    cast: list[Votes] = []
    for number in range(rounds):
        chosen = next_pairs(votes, per_round, room, number)
        pairs = np.array([[arena.systems.index(name) for name in pair] for pair in chosen])
        cast.append(arena.votes(arena.random.permutation(pairs).T))
        joined = {name: np.concatenate([getattr(x, name) for x in cast]) for name in columns}
        votes = Votes(arena.systems, **joined)
    return votes


def _model_biases(arena: Arena) -> Iterator[Trial]:
    """A model judges each pair in both orders. It favours the left side, and ignores length."""
    pairs = arena.random_pairs(150)
    left, right = np.hstack([pairs, pairs[::-1]])
    prompt = np.tile(np.arange(pairs.shape[1]) % len(arena.quality), 2)
    lead = arena.quality[prompt, left] - arena.quality[prompt, right]
    score = (arena.random.normal(lead + MODEL_LEFT, MODEL_NOISE) > 0).astype(float)
    votes = Votes(arena.systems, left, right, score, prompt, arena.styles(prompt, left, right))
    on_left, longer = biases(votes, "model", Resampling())
    truth = float(ndtr(MODEL_LEFT / (2 * SUITABILITY**2 + MODEL_NOISE**2) ** 0.5))
    yield covers("Left output's share of wins, a model judge", on_left, truth)
    yield covers("Longer output's share of wins, a model judge", longer, 0.5)


def _true_rating(strengths: Floats) -> float:
    """The first system's, from its chances of winning over all prompts and annotators."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    spread = (2 * SUITABILITY**2 + 4 * TASTE**2) ** 0.5
    gaps = np.subtract.outer(strengths, strengths)
    values = fit(Contests.of(expit(gaps[..., None] + spread * nodes) @ weights))
    assert values is not None
    return float(MEAN + POINTS * values[0])


def _first(figure: str, board: Board, truth: float = MEAN) -> Trial:
    return covers(figure, next(x for x in board.ratings if x.subject == "system 0"), truth)


def _apart(figure: str, board: Board) -> Trial:
    ranks = set(board.ranks.values()) - {None}
    return Trial(figure, "false positives", len(ranks) > 1 if ranks else None)


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    usual, equal = Resampling(), np.zeros(4)
    votes = simulate(design, random, equal)
    yield _first("Rating", board := leaderboard(votes, usual))
    yield _apart("Ranks, 4 equal systems", board)
    yield _first("Rating, style controlled", board := leaderboard(votes, usual, controlled=True))
    yield _apart("Ranks, style controlled", board)
    yield covers("Style coefficient", board.effects[0], 0)
    for name, share in zip(("Left", "Longer"), biases(votes, None, usual), strict=True):
        yield covers(f"{name} output's share of wins", share, 0.5)

    board = leaderboard(simulate(design, random, UNEQUAL), usual)
    yield _first("Rating, unequal systems", board, _true_rating(UNEQUAL))
    board = leaderboard(simulate(design, random, np.zeros(12), pairs=600), usual)
    yield _apart("Ranks, 12 equal systems", board)
    board = leaderboard(simulate(design, random, equal, prompts=4), usual)
    yield _first("Rating, 4 prompts", board)
    yield _apart("Ranks, 4 prompts", board)
    alike = simulate(design, random, equal, taste=0)
    yield _first("Rating, annotators alike", leaderboard(alike, usual))
    unnamed = replace(simulate(design, random, equal, prompts=4, taste=0), annotators=None)
    yield _first("Rating, 4 prompts, annotators alike and unnamed", leaderboard(unnamed, usual))
    independent = simulate(design, random, equal, taste=0, suitability=0)
    board = leaderboard(replace(independent, inputs=None, annotators=None), usual)
    yield _first("Rating, independent votes and `--resample votes`", board)
    yield _apart("Ranks, independent votes and `--resample votes`", board)
    board = leaderboard(_in_rounds(Arena(design, random, UNEQUAL)), usual)
    yield _first("Rating, adaptive rounds", board, _true_rating(UNEQUAL))
    board = leaderboard(_in_rounds(Arena(design, random, equal)), usual)
    yield _apart("Ranks, adaptive rounds", board)
    yield from _model_biases(Arena(design, random, equal))
