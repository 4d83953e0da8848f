"""Logistic regression on unit vectors for every code, and which texts would teach it most.

Imports no Django.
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
# With true chances, the threshold that gives the best F1 is half of that F1.
THRESHOLD = 1 / 3
_PENALTY = 0.3
# Texts about nothing, which have no code. They give even a lone code something to differ from.
_BLANKS = 50
# How a score, a code's rarity and a constant add up to log odds, until answers say otherwise.
_CALIBRATION_PRIOR, _CALIBRATION_PENALTY = np.array([2.0, 0.0, 0.6]), 10
# Codes that are fitted at once, and the cells that calibration looks at. Both bound the memory.
_BLOCK, _MOST_CELLS = 64, 500_000


@dataclass(frozen=True)
class Classifier:
    """One model for each fold, which never saw that fold, and a last one that saw everything."""

    # By model, dimension and code. The last dimension is the intercept.
    weights: Matrix
    # Those of the texts that were answered.
    marks: NDArray[np.int64]

    @classmethod
    def train(cls, vectors: Matrix, shares: Matrix, answered: Sequence[str]) -> Self:
        """`shares` has the share of coders who gave each code, or NaN where none could.

        The first rows are those of the `answered` texts. The others describe the codes.
        """
        import scipy.optimize  # noqa: F401 (so that its own library is limited too)
        from threadpoolctl import threadpool_limits

        # On a busy machine, threads that wait for each other make this forty times slower.
        with threadpool_limits(1):
            return cls._train(vectors, shares, checksums_of(answered))

    @classmethod
    def _train(cls, vectors: Matrix, shares: Matrix, marks: NDArray[np.int64]) -> Self:
        inputs = _with_intercept(np.pad(vectors, ((0, _BLANKS), (0, 0))))
        shares = np.pad(shares, ((0, _BLANKS), (0, 0)))
        folds = np.pad(marks % FOLDS, (0, len(inputs) - len(marks)), constant_values=FOLDS)
        used = frozenset(folds.tolist()) - {FOLDS}
        # The weights lie in the span of the rows, which is the smaller space while those are few.
        basis = np.linalg.qr(inputs.T)[0]
        spanned = inputs @ basis

        @cache
        def fitted(without: frozenset[int]) -> tuple[Matrix, Matrix]:
            rows = ~np.isin(folds, list(without))
            weights, rarity = _fit(spanned[rows], shares[rows])
            return basis @ weights, rarity

        def calibrated(without: frozenset[int]) -> Matrix:
            """Not even the calibration of a fold's model draws on that fold."""
            cells, step = [np.empty((0, 4))], 1 + len(marks) * shares.shape[1] // _MOST_CELLS
            for fold in sorted(used - without):
                weights, rarity = fitted(without | {fold})
                rows = np.flatnonzero(folds == fold)[::step]
                parts = np.broadcast_arrays(inputs[rows] @ weights, rarity, 1, shares[rows])
                cells.append(np.stack(parts, axis=-1)[~np.isnan(shares[rows])])
            terms, given = np.hsplit(np.vstack(cells), [3])
            [slope], [lean], [shift] = _regress(
                terms, given, 1 - given, _CALIBRATION_PENALTY, _CALIBRATION_PRIOR
            )
            weights, rarity = fitted(without)
            weights = max(slope, 0) * weights
            weights[-1] += lean * rarity + shift
            return weights

        models = [calibrated(used & {fold}) for fold in range(FOLDS + 1)]
        return cls(np.array(models, dtype=np.float32), marks)

    def predict(self, vectors: Matrix, texts: Sequence[str], multiple: bool) -> Matrix:
        """The chance that a coder gives each code. No text's own answers have a part in it."""
        marks = checksums_of(texts)
        models = np.where(np.isin(marks, self.marks), marks % FOLDS, FOLDS)
        chances = np.empty((len(texts), self.weights.shape[2]))
        for model, weights in enumerate(self.weights):
            chances[models == model] = _sigmoid(_with_intercept(vectors[models == model]) @ weights)
        return chances if multiple else chances / np.maximum(chances.sum(1, keepdims=True), 1)


def checksums_of(texts: Sequence[str]) -> NDArray[np.int64]:
    """Equal texts have one mark, and so one fold, whichever items they belong to."""
    return np.array([zlib.crc32(text.encode()) for text in texts], dtype=np.int64)


def predicted_codes(chances: Matrix, multiple: bool) -> list[int]:
    """One text's codes. Where it can have only one, the likeliest must be likelier than none."""
    if multiple:
        return [int(x) for x in np.flatnonzero(chances >= THRESHOLD)]
    return [int(chances.argmax())] if chances.max() >= 1 - chances.sum() else []


def informative_rows(vectors: Matrix, chances: Matrix, number: int) -> list[int]:
    """Rows that are in doubt, each discounted by its likeness to those picked before it."""
    doubt = (chances * (1 - chances)).sum(axis=1)
    likeness, picked = np.zeros(len(vectors)), []
    for _ in range(min(number, len(vectors))):
        picked.append(row := int(np.nanargmax(doubt * (1 - likeness))))
        likeness, doubt[row] = np.maximum(likeness, vectors @ vectors[row]), np.nan
    return picked


def _fit(inputs: Matrix, shares: Matrix) -> tuple[Matrix, Matrix]:
    """Also gives each code's rarity: the log of how far its few examples were weighted up."""
    blocks, rarities = [], []
    for at in range(0, shares.shape[1], _BLOCK):
        some = shares[:, at : at + _BLOCK]
        yes, no = np.nan_to_num(some), np.nan_to_num(1 - some)
        odds = np.maximum(no.sum(axis=0) / np.maximum(yes.sum(axis=0), 1), 1)
        blocks.append(_regress(inputs, yes * odds, no, _PENALTY, np.zeros(inputs.shape[1])))
        rarities.append(np.log(odds))
    return np.hstack(blocks), np.hstack(rarities)


def _regress(inputs: Matrix, yes: Matrix, no: Matrix, penalty: float, prior: Matrix) -> Matrix:
    """A column of weights for each column of `yes` and `no`, all drawn towards `prior`."""
    from scipy.optimize import minimize

    start, both = np.tile(prior[:, None], yes.shape[1]), yes + no

    def loss(flat: Matrix) -> tuple[float, Matrix]:
        weights = flat.reshape(start.shape)
        scores, away = inputs @ weights.astype(inputs.dtype), weights - start
        misfit = (both * np.logaddexp(0, scores) - yes * scores).sum(dtype=np.float64)
        slope = inputs.T @ (both * _sigmoid(scores) - yes) + penalty * away
        return misfit + penalty / 2 * (away * away).sum(), slope.ravel()

    limits = {"ftol": 1e-5, "maxiter": 300}
    found: Matrix = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=limits).x
    return found.reshape(start.shape)


def _sigmoid(scores: Matrix) -> Matrix:
    chances: Matrix = (1 + np.tanh(scores / 2)) / 2
    return chances


def _with_intercept(vectors: Matrix) -> Matrix:
    return np.pad(vectors.astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
