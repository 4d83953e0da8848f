"""How many votes adaptive rounds need to order systems as well as uniform pairs do.

True ratings are drawn from a normal distribution, and votes from the Bradley–Terry model.
"""

import argparse
from collections.abc import Callable
from itertools import combinations
from unittest.mock import patch

import numpy as np
from scipy.special import expit

from manyvoices.scoring.preferences.adaptive import PRIOR, next_pairs
from manyvoices.scoring.preferences.bradley_terry import POINTS, Contests, fit
from manyvoices.scoring.preferences.votes import Votes
from manyvoices.stats.arrays import Floats, Indices

# From the votes so far and the size of a round to its two sides.
Design = Callable[[Votes, int, np.random.Generator], Indices]
# Uniform pairs get this many rounds, and the accuracy that they reach is the target.
ROUNDS = 10


def uniform(votes: Votes, number: int, random: np.random.Generator) -> Indices:
    """All pairs equally often, which is a stronger rival than pairs drawn independently."""
    pairs = np.array(np.triu_indices(len(votes.systems), 1))
    met = (votes.wins() + votes.wins().T)[*pairs]
    turns = met + random.random(len(met)) + np.arange(number // len(met) + 2)[:, None]
    return pairs[:, np.argsort(turns, axis=None)[:number] % len(met)]


def adaptive(votes: Votes, number: int, random: np.random.Generator) -> Indices:
    room = dict.fromkeys(combinations(votes.systems, 2), number)
    return np.array(next_pairs(votes, number, room, int(random.integers(2**32))), np.intp).T


def precise(votes: Votes, number: int, random: np.random.Generator) -> Indices:
    """The least variance of all differences alike, whether or not their sign is in doubt."""
    with patch(
        "manyvoices.scoring.preferences.adaptive.uncertainty_weights",
        lambda gaps, _: np.ones_like(gaps),
    ):
        return adaptive(votes, number, random)


def neighbours(votes: Votes, number: int, random: np.random.Generator) -> Indices:
    """Systems that are up to three places apart so far."""
    found = fit(Contests.of(votes.wins()), prior=PRIOR)
    if not len(votes) or found is None:
        return uniform(votes, number, random)
    order = np.argsort(found)
    pairs = np.hstack([[order[:-n], order[n:]] for n in (1, 2, 3)])
    return pairs[:, np.resize(random.permutation(pairs.shape[1]), number)]


def rates(votes: Votes, number: int, random: np.random.Generator) -> Indices:
    """In proportion to how much a vote would narrow the interval of the pair's own win rate."""
    if not len(votes):
        return uniform(votes, number, random)
    pairs, wins = np.array(np.triu_indices(len(votes.systems), 1)), votes.wins() + 0.5
    won, met = wins[*pairs], (wins + wins.T)[*pairs]
    gains = np.sqrt(won * (met - won)) / met * (met**-0.5 - (met + 1) ** -0.5)
    return pairs[:, random.choice(len(gains), number, p=gains / gains.sum())]


DESIGNS: dict[str, Design] = {x.__name__: x for x in (adaptive, precise, neighbours, rates)}


def misordered(design: Design, truth: Floats, size: int, rounds: int, seed: int) -> list[float]:
    """The share of pairs that are in the wrong order after each round. A draw is half wrong."""
    random, shares = np.random.default_rng([seed, 1]), []
    sides, score = np.empty((2, 0), np.intp), np.empty(0)
    votes = Votes([f"{n:03}" for n in range(len(truth))], sides[0], sides[1], score)
    first, second = np.triu_indices(len(truth), 1)
    for _ in range(rounds):
        new = design(votes, size, random)
        won = random.random(size) < expit(truth[new[0]] - truth[new[1]])
        sides, score = np.hstack([sides, new]), np.append(score, won)
        votes = Votes(votes.systems, sides[0], sides[1], score)
        # So slight a prior only puts an unbeaten system first.
        found = fit(Contests.of(votes.wins()), prior=1e-3)
        assert found is not None
        order = np.sign(np.round(found[first] - found[second], 9) * (truth[first] - truth[second]))
        shares.append(float(np.mean(1 - order) / 2))
    return shares


def needed(curve: Floats, target: float) -> float:
    """The rounds after which the curve reaches the target, interpolated on logarithmic scales."""
    falling, rounds = np.minimum.accumulate(curve), np.arange(1, len(curve) + 1)
    return float(np.exp(np.interp(-np.log(target), -np.log(falling), np.log(rounds))))


def compare(design: Design, systems: int, spread: float, each: int, runs: int, seed: int) -> str:
    size, seeds = systems * each // ROUNDS, range(seed, seed + runs)
    truths = {n: np.random.default_rng(n).normal(0, spread / POINTS, systems) for n in seeds}
    plain = np.array([misordered(uniform, x, size, ROUNDS, n)[-1] for n, x in truths.items()])
    # Two more rounds, so that a loss would show.
    ours = np.array([misordered(design, x, size, ROUNDS + 2, n) for n, x in truths.items()])
    draws = [np.arange(runs), *np.random.default_rng(0).integers(runs, size=(1000, runs))]
    saved = [1 - needed(ours[x].mean(axis=0), plain[x].mean()) / ROUNDS for x in draws]
    low, high = np.percentile(saved[1:], [2.5, 97.5])
    return (
        f"| {systems} | {spread:g} | {size * ROUNDS:,} | {plain.mean():.1%} | "
        f"{ours[:, ROUNDS - 1].mean():.1%} | {saved[0]:.0%} ({low:.0%} to {high:.0%}) | {runs} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, nargs="+", default=[8, 20, 59])
    about = "standard deviations of the ratings; LLMFAO's is 81"
    parser.add_argument("--spreads", type=float, nargs="+", default=[81, 200, 400], help=about)
    about = "the uniform design's votes, divided by the number of systems"
    parser.add_argument("--votes", type=int, nargs="+", default=[150], help=about)
    parser.add_argument("--design", choices=DESIGNS, default="adaptive")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    design = DESIGNS[options.design]
    print("| Systems | Spread | Votes | Misordered, uniform | Adaptive | Votes saved | Runs |")
    for systems in options.systems:
        for spread in options.spreads:
            for each in options.votes:
                row = compare(design, systems, spread, each, options.runs, options.seed)
                print(row, flush=True)


if __name__ == "__main__":
    main()
