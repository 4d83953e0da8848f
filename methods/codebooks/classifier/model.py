"""A logistic regression for each code on text embeddings, and active learning with it.

This is not scikit-learn's `LogisticRegression`, which fits one code at a time. Fitting a block of
codes at once takes a third of the time with 12 codes and a quarter with 100, and the calibration
needs weights that are drawn towards a prior, which that class cannot do.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating[Any]]

FOLDS = 4
# With calibrated probabilities, the threshold that gives the best F1 is half of that F1.
THRESHOLD = 1 / 3
_PENALTY = 0.3
# The number of all-zero rows added, so that even a lone code has negative examples.
_BLANKS = 50
# Calibration weighs a score, a code's rarity and a constant. These are its starting weights.
_CALIBRATION_PRIOR, _CALIBRATION_PENALTY = np.array([2.0, 0.0, 0.6]), 10
# These bound memory: the codes fitted at once, and the cells used for calibration.
_BLOCK, _MOST_CELLS = 64, 500_000


@dataclass(frozen=True)
class Classifier:
    """Has one model for each fold, trained without that fold, and a last one trained on all."""

    # Indexed by model, embedding dimension and code. The last dimension is the intercept.
    weights: Matrix
    # The checksums of the answered texts that it was trained on.
    checksums: NDArray[np.int64]

    @classmethod
    def train(cls, vectors: Matrix, shares: Matrix, answered: Sequence[str]) -> Self:
        """`shares` has the share of coders who gave each code, or NaN where none could.

        The first rows are those of the `answered` texts. The others describe the codes.
        """
        import scipy.optimize  # noqa: F401 (loaded first, so that its threads are limited too)
        from threadpoolctl import threadpool_limits

        # On a busy machine, threads that wait for each other make this forty times slower.
        with threadpool_limits(1):
            return cls._train(vectors, shares, checksums_of(answered))

    @classmethod
    def _train(cls, vectors: Matrix, shares: Matrix, checksums: NDArray[np.int64]) -> Self:
        inputs = _with_intercept(np.pad(vectors, ((0, _BLANKS), (0, 0))))
        shares = np.pad(shares, ((0, _BLANKS), (0, 0)))
        folds = np.pad(checksums % FOLDS, (0, len(inputs) - len(checksums)), constant_values=FOLDS)
        used = frozenset(folds.tolist()) - {FOLDS}
        # The weights lie in the span of the rows, so few rows can be fitted in a smaller space.
        basis = np.linalg.qr(inputs.T)[0]
        spanned = inputs @ basis

        @cache
        def fitted(without: frozenset[int]) -> tuple[Matrix, Matrix]:
            rows = ~np.isin(folds, list(without))
            weights, rarity = _fit(spanned[rows], shares[rows])
            return basis @ weights, rarity

        def calibrated(without: frozenset[int]) -> Matrix:
            """Returns weights that were fitted and calibrated without these folds."""
            cells, step = [np.empty((0, 4))], 1 + len(checksums) * shares.shape[1] // _MOST_CELLS
            for fold in sorted(used - without):
                weights, rarity = fitted(without | {fold})
                rows = np.flatnonzero(folds == fold)[::step]
                parts = np.broadcast_arrays(inputs[rows] @ weights, rarity, 1, shares[rows])
                cells.append(np.stack(parts, axis=-1)[~np.isnan(shares[rows])])
            terms, given = np.hsplit(np.vstack(cells), [3])
            [slope], [rarity_weight], [shift] = _regress(
                terms, given, 1 - given, _CALIBRATION_PENALTY, _CALIBRATION_PRIOR
            )
            weights, rarity = fitted(without)
            weights = max(slope, 0) * weights
            weights[-1] += rarity_weight * rarity + shift
            return weights

        models = [calibrated(used & {fold}) for fold in range(FOLDS + 1)]
        return cls(np.array(models, dtype=np.float32), checksums)

    def predict(self, vectors: Matrix, texts: Sequence[str], multiple: bool) -> Matrix:
        """Returns each code's probability. An answered text gets the model that never saw it."""
        checksums = checksums_of(texts)
        models = np.where(np.isin(checksums, self.checksums), checksums % FOLDS, FOLDS)
        probabilities = np.empty((len(texts), self.weights.shape[2]))
        for model, weights in enumerate(self.weights):
            rows = models == model
            probabilities[rows] = _sigmoid(_with_intercept(vectors[rows]) @ weights)
        totals = 1 if multiple else np.maximum(probabilities.sum(1, keepdims=True), 1)
        return probabilities / totals


def checksums_of(texts: Sequence[str]) -> NDArray[np.int64]:
    """A text's checksum decides its fold, so equal texts are always in the same fold."""
    return np.array([zlib.crc32(text.encode()) for text in texts], dtype=np.int64)


def predicted_codes(probabilities: Matrix, multiple: bool) -> list[int]:
    """Returns one text's codes. If only one is allowed, it must be likelier than no code."""
    if multiple:
        return [int(x) for x in np.flatnonzero(probabilities >= THRESHOLD)]
    return [int(probabilities.argmax())] if probabilities.max() >= 1 - probabilities.sum() else []


def informative_rows(vectors: Matrix, probabilities: Matrix, number: int) -> list[int]:
    """Picks the most uncertain rows, discounting each by its similarity to earlier picks."""
    uncertainty = (probabilities * (1 - probabilities)).sum(axis=1)
    similarity, picked = np.zeros(len(vectors)), []
    for _ in range(min(number, len(vectors))):
        picked.append(row := int(np.nanargmax(uncertainty * (1 - similarity))))
        similarity, uncertainty[row] = np.maximum(similarity, vectors @ vectors[row]), np.nan
    return picked


def _fit(inputs: Matrix, shares: Matrix) -> tuple[Matrix, Matrix]:
    """Returns the weights, and each code's rarity: the log of its positive examples' weight."""
    blocks, rarities = [], []
    for start in range(0, shares.shape[1], _BLOCK):
        block = shares[:, start : start + _BLOCK]
        yes, no = np.nan_to_num(block), np.nan_to_num(1 - block)
        odds = np.maximum(no.sum(axis=0) / np.maximum(yes.sum(axis=0), 1), 1)
        blocks.append(_regress(inputs, yes * odds, no, _PENALTY, np.zeros(inputs.shape[1])))
        rarities.append(np.log(odds))
    return np.hstack(blocks), np.hstack(rarities)


def _regress(inputs: Matrix, yes: Matrix, no: Matrix, penalty: float, prior: Matrix) -> Matrix:
    """Fits a column of weights for each column of `yes` and `no`, with an L2 pull to `prior`."""
    from scipy.optimize import minimize

    start, both = np.tile(prior[:, None], yes.shape[1]), yes + no

    def loss(flat: Matrix) -> tuple[float, Matrix]:
        weights = flat.reshape(start.shape)
        scores, deviation = inputs @ weights.astype(inputs.dtype), weights - start
        log_loss = (both * np.logaddexp(0, scores) - yes * scores).sum(dtype=np.float64)
        gradient = inputs.T @ (both * _sigmoid(scores) - yes) + penalty * deviation
        return log_loss + penalty / 2 * (deviation * deviation).sum(), gradient.ravel()

    limits = {"ftol": 1e-5, "maxiter": 300}
    found: Matrix = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=limits).x
    return found.reshape(start.shape)


def _sigmoid(scores: Matrix) -> Matrix:
    probabilities: Matrix = (1 + np.tanh(scores / 2)) / 2
    return probabilities


def _with_intercept(vectors: Matrix) -> Matrix:
    return np.pad(vectors.astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
