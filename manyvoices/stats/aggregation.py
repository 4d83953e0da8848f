"""Aggregates judgements into a label for each item and a competence for each annotator.

The methods are the majority vote, Dawid and Skene (1979) and MACE (Hovy et al., 2013). Each assumes
that an item has one true label.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.stats import dawid_skene, equal_annotators, mace
from manyvoices.stats.arrays import Floats
from manyvoices.stats.label_probability import calibrated
from manyvoices.stats.vote_counts import VoteCounts

METHODS = ("auto", "majority", "dawid-skene", "mace")
ITERATIONS = 100
TOLERANCE = 1e-4
# With more labels, Dawid-Skene's pseudo-counts outweigh the data, and smaller ones would overfit.
_MOST_AUTO_LABELS = 10
# `auto` uses the plain vote unless annotators differ at this level of significance.
_SIGNIFICANCE = 0.01
# If one label has this share of the votes, the models mistake errors for cases of rare labels.
_DOMINANT_SHARE = 0.7
_WEIGHTING_ROUNDS = 3
# The labels' shares are fitted only with this many judgements to a cell of a confusion matrix.
_JUDGEMENTS_PER_CELL = 10
# The soft labels are one dense table, which this limits to 400 MB.
_MOST_CELLS = 50_000_000


@dataclass(frozen=True)
class Aggregate:
    posterior: NDArray[np.float64]  # items x labels, rows sum to 1: the soft labels
    label: NDArray[np.intp]  # one an item; ties broken by a seeded draw
    competence: NDArray[np.float64]  # one an annotator: the chance that their label is true
    settings: dict[str, object]  # for the result's signature
    converged: bool


def aggregate(
    item: ArrayLike,
    annotator: ArrayLike,
    label: ArrayLike,
    labels: int,
    method: str = "auto",
    gold: Mapping[int, int] | None = None,
    seed: int = 0,
) -> Aggregate:
    """Aggregates judgements, given as equally long arrays of numbers counted from 0.

    `majority` gives each item's shares of the votes. The other methods give calibrated
    probabilities. `auto` follows the vote unless annotators differ. If they do and one label
    dominates, it weights their votes. Otherwise it follows the mean of the posteriors of MACE and
    of Dawid-Skene with pseudo-counts, or MACE alone with over ten labels or where Dawid-Skene would
    not fit in memory. It follows Dawid-Skene alone if one label dominates the items but not the
    votes.

    Every row counts, a person's repeats too. An item in `gold` is fixed to that label. A label that
    neither a judgement nor `gold` uses gets no probability, and changes nothing. `settings` has a
    `fallback` whenever a simpler method stood in.

    Competence is the mean, over an annotator's judgements, of the model's posterior of their label.
    Shares of votes are no chances of being true, so under `majority` the winner counts as true,
    and each of t tied winners as 1/t.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {quoted(method)}. {suggestion(method, METHODS)}")
    item, annotator, label = map(np.asarray, (item, annotator, label))
    if not len(item):
        raise InputError("There are no judgements to aggregate.")
    items = int(item.max()) + 1
    if items * labels > _MOST_CELLS:
        raise InputError(
            f"{items:,} items with {labels:,} different labels are too many to aggregate. "
            "Merge labels that mean the same, or split the table."
        )
    votes = VoteCounts(item, annotator, label, gold or {})
    posterior, best, settings, modelled, converged = _fit(votes, method)

    cells = votes.item, votes.label
    right = best[cells] / best.sum(axis=1)[votes.item] if method == "majority" else posterior[cells]
    competence = votes.by_annotator(right) / np.bincount(annotator)

    if modelled:
        posterior, correlation = calibrated(votes, posterior)
        _keep_ahead(posterior, best)
        best = _maxima(posterior)
        settings = settings | {"probability": "calibrated", "correlation": round(correlation, 2)}

    tied = best.sum(axis=1)
    draw = np.random.default_rng(seed).integers(tied)
    chosen = votes.used[np.nonzero(best)[1][tied.cumsum() - tied + draw]]

    if votes.labels < labels:
        narrow, posterior = posterior, np.zeros((votes.items, labels))
        posterior[:, votes.used] = narrow
    settings = {"method": method, **settings, "gold": len(votes.gold_item), "seed": seed}
    return Aggregate(posterior, chosen, competence, settings, converged)


class _Fit(NamedTuple):
    posterior: Floats
    # Items x labels: the labels that the method would choose, which are several in a tie.
    best: NDArray[np.bool_]
    settings: dict[str, object]
    # False if the posterior is only the shares of the votes.
    modelled: bool = True
    converged: bool = True


def _maxima(table: Floats) -> NDArray[np.bool_]:
    return np.asarray(table >= table.max(axis=1, keepdims=True) - 1e-12)


def _keep_ahead(probability: Floats, best: NDArray[np.bool_]) -> None:
    """Lowers, in place, any label that calibration raised to the method's choice or above."""
    # A choice whose probability underflowed to zero must still come first.
    np.maximum(probability, 1e-100, out=probability, where=best)
    limit = probability.max(axis=1, keepdims=True, where=best, initial=0) * (1 - 1e-4)
    np.minimum(probability, limit, out=probability, where=~best)
    probability /= probability.sum(axis=1, keepdims=True)


def _fit(votes: VoteCounts, method: str) -> _Fit:
    settings: dict[str, object] = {}
    if method != "majority" and votes.counts.nnz == votes.items and not len(votes.gold_item):
        # Nothing tells a right label from a wrong one, and EM would drift to the commonest.
        settings["fallback"] = "majority: no item has two judgements to compare"
    if method == "majority" or settings or votes.labels == 1:
        shares = votes.table(votes.shares())
        return _Fit(shares, _maxima(shares), settings, modelled=False)
    if method != "auto":
        return _fit_models(votes, method)
    if not equal_annotators.annotators_differ(votes, _SIGNIFICANCE):
        winners = _maxima(votes.table(votes.shares()))
        return _Fit(equal_annotators.posterior(votes), winners, {"chosen": "vote"})
    given = np.bincount(votes.answer, votes.counts.sum(axis=0))
    if given.max() >= _DOMINANT_SHARE * given.sum():
        # Calibration weighs each annotator by the other items, so it cannot diverge as EM can.
        posterior = equal_annotators.posterior(votes)
        for _ in range(_WEIGHTING_ROUNDS):
            posterior = calibrated(votes, posterior)[0]
        return _Fit(posterior, _maxima(posterior), {"chosen": "weighted-vote"})
    fit = _fit_models(votes, method)
    return fit._replace(settings={"chosen": "models"} | fit.settings)


def _fit_models(votes: VoteCounts, method: str) -> _Fit:
    settings: dict[str, object] = {"iterations": ITERATIONS, "tolerance": TOLERANCE}

    def by_mace(trust: float, guess: float = 10.0) -> tuple[Floats, bool]:
        settings.update(trust_prior=trust, guess_prior=guess)
        chance, converged = _iterate_to_convergence(
            mace.posteriors(votes, trust, guess), votes.items
        )
        return votes.table(chance), converged

    def by_dawid_skene(cell: float, diagonal: float, fit_shares: bool) -> tuple[Floats, bool]:
        settings.update(cell_prior=cell, diagonal_prior=diagonal, fit_shares=fit_shares)
        return _iterate_to_convergence(
            dawid_skene.posteriors(votes, cell, diagonal, fit_shares), votes.items
        )

    fits_in_memory = dawid_skene.fits_in_memory(votes)
    if method == "mace":
        posterior, converged = by_mace(trust=0.5)
    elif method == "dawid-skene":
        if not fits_in_memory:
            raise InputError(
                f"Dawid-Skene would need too much memory for {votes.labels:,} different labels "
                f"on {votes.items:,} items. Use mace or majority, or merge labels."
            )
        # This prior is just large enough to keep an unseen confusion possible.
        posterior, converged = by_dawid_skene(cell=0.01, diagonal=0.0, fit_shares=True)
    elif fits_in_memory and votes.labels <= _MOST_AUTO_LABELS and _needs_fitted_shares(votes):
        # MACE takes all labels to be equally common, and so turns slips into cases of a rare one.
        posterior, converged = by_dawid_skene(cell=0.5, diagonal=1.0, fit_shares=True)
    else:
        # The prior is flat, as 0.5 makes an expert or a spammer of anyone with few judgements.
        posterior, converged = by_mace(trust=1.0)
        if fits_in_memory and votes.labels <= _MOST_AUTO_LABELS:
            # With little data, fitted shares grow until the commonest label wins everywhere.
            second, also_converged = by_dawid_skene(cell=0.5, diagonal=1.0, fit_shares=False)
            posterior, converged = (posterior + second) / 2, converged and also_converged
        else:
            settings["fallback"] = "mace alone: too many labels or items for dawid-skene"
    return _Fit(posterior, _maxima(posterior), settings, converged=converged)


def _needs_fitted_shares(votes: VoteCounts) -> bool:
    """Whether one label dominates the true labels, and there are enough votes to fit shares."""
    cells = (votes.annotator.max() + 1) * votes.labels**2
    if votes.counts.sum() < _JUDGEMENTS_PER_CELL * cells:
        return False
    items_by_label = np.einsum("ik->k", equal_annotators.posterior(votes))
    return bool(items_by_label.max() >= _DOMINANT_SHARE * votes.items)


def _iterate_to_convergence(steps: Iterator[Floats], items: int) -> tuple[Floats, bool]:
    """Returns the last step, and whether the mean change per item fell below TOLERANCE.

    The largest change would not do, because in a large table some item is always changing label.
    """
    last = next(steps)
    for step in islice(steps, ITERATIONS - 1):
        change, last = step - last, step
        if np.abs(change, out=change).sum() < TOLERANCE * items:
            return last, True
    return last, False
