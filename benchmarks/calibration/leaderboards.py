"""Ratings, ranks, style coefficients and biases, from simulated votes on equal systems.

Each annotator has a taste for each system, for the left side and for length, with a standard
deviation of 0.3 in log-odds. Each prompt suits each system more or less, by 0.5.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmarks.calibration.designs import Design, Trial, covers
from manyvoices.results import Resampling
from manyvoices.scoring.preferences.biases import biases
from manyvoices.scoring.preferences.bradley_terry import POINTS, Contests, fit
from manyvoices.scoring.preferences.ranking import MEAN, Board, leaderboard
from manyvoices.scoring.preferences.votes import STYLES, Floats, Votes

TASTE, SUITABILITY = 0.3, 0.5
UNEQUAL = np.array([0.9, 0.3, -0.3, -0.9])


def simulate(
    design: Design,
    random: np.random.Generator,
    strengths: Floats,
    prompts: int = 60,
    pairs: int = 300,
    taste: float = TASTE,
) -> Votes:
    size, who = len(strengths), design.assign(pairs, random).ravel().astype(np.intp)
    pair = np.repeat(np.arange(pairs), design.per_item)
    first = random.integers(size, size=pairs)
    second = (first + random.integers(1, size, size=pairs)) % size
    swapped, prompt = random.random(len(pair)) < 0.5, pair % prompts
    left, right = np.where(swapped, [second[pair], first[pair]], [first[pair], second[pair]])
    quality = strengths + random.normal(0, SUITABILITY, (prompts, size))
    tastes = random.normal(0, taste, (design.annotators, size))
    for_left, for_length = random.normal(0, taste, (2, design.annotators))
    lengths, styles = random.lognormal(0, 0.5, (prompts, size)), np.zeros((len(pair), len(STYLES)))
    ours, theirs = lengths[prompt, left], lengths[prompt, right]
    styles[:, 0] = (ours - theirs) / (ours + theirs)
    odds = quality[prompt, left] - quality[prompt, right] + tastes[who, left] - tastes[who, right]
    odds += for_left[who] + for_length[who] * styles[:, 0] / styles[:, 0].std()
    score = (random.random(len(pair)) < expit(odds)).astype(float)
    return Votes([f"system {n}" for n in range(size)], left, right, score, prompt, styles, who)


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
