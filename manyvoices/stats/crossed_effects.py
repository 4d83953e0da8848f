"""The covariance of ratings under two crossed sets of random intercepts, such as inputs and people.

Each *side* has groups, and cells nested in them: inputs and their outputs, or annotators and their
ratings of each system. In units of the residual variance, the covariance is

    V = I + Σ ratio[k] Z[k] Z[k]'

where Z[k] says which level of term k each rating has. One side alone has an inverse in closed form,
so the side with more levels is absorbed that way. That leaves one linear system, S, as large as the
other side. A small S is factorised. A large one is solved by conjugate gradients.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse.linalg import splu

from manyvoices.stats.arrays import Floats, Indices

MOST_FACTORISED = 1500
# Up to this many ratings × levels of the smaller side, traces are exact. Beyond, they are probed.
MOST_EXACT_WORK = 30_000_000
_PROBED_WORK = 6_000_000
_COLUMNS_AT_ONCE = 64
_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Side:
    """Each rating's group and cell, numbered from 0. Cells are numbered in their groups' order."""

    group: Indices
    cell: Indices

    @cached_property
    def group_of_cell(self) -> Indices:
        groups = np.zeros(self.cell.max() + 1, np.intp)
        groups[self.cell] = self.group
        return groups

    @cached_property
    def indicators(self) -> list[Any]:
        """Z for the groups, and for the cells."""
        return [_indicator(levels) for levels in (self.group, self.cell)]

    @property
    def levels(self) -> int:
        return int(self.group.max() + self.cell.max() + 2)


class CrossedDesign:
    """What does not depend on the variances. Terms are ordered as the sides' groups and cells."""

    def __init__(self, first: Side, second: Side) -> None:
        self.terms = [*first.indicators, *second.indicators]
        self.is_first_absorbed = first.levels >= second.levels
        self.absorbed, self.kept = (first, second) if self.is_first_absorbed else (second, first)
        self.kept_indicator = sparse.hstack(self.kept.indicators, format="csr")
        # How many ratings each term's levels share with the kept levels, and with absorbed cells.
        self.with_kept = [(z.T @ self.kept_indicator).tocsr() for z in self.terms]
        self.with_cells = [(z.T @ self.absorbed.indicators[1]).tocsr() for z in self.terms]
        size = len(first.group)
        self.is_exact = size * self.kept.levels <= MOST_EXACT_WORK
        self.is_exact &= self.kept.levels <= MOST_FACTORISED
        self.probes = self._probes(_PROBED_WORK // size)

    def _probes(self, columns: int) -> Any:
        """A matrix P of the kept levels with P P' close to the identity, so that tr A ≈ tr P'A P.

        This is Hutchinson's (1990) estimator, with each level in one column only. The levels of one
        group depend most on each other, so they never share a column.
        """
        if self.is_exact:
            return sparse.eye_array(self.kept.levels, format="csc")
        of_cell = self.kept.group_of_cell
        group = np.concatenate([np.arange(of_cell[-1] + 1), of_cell])
        place = np.zeros(len(group), np.intp)
        place[-len(of_cell) :] = 1 + np.arange(len(of_cell)) - np.searchsorted(of_cell, of_cell)
        places = min(place.max() + 1, 2 * _COLUMNS_AT_ONCE)
        column = place % places + places * (group % max(columns // places, 1))
        signs = np.random.default_rng(0).choice([-1.0, 1.0], len(group))
        return sparse.csc_array((signs, (np.arange(len(group)), column)))


class Covariance:
    """V for given ratios of each term's variance to the residual's."""

    def __init__(self, design: CrossedDesign, ratios: Floats) -> None:
        self.design = design
        absorbed, kept = (ratios[:2], ratios[2:])[:: 1 if design.is_first_absorbed else -1]
        group_of_cell, sizes = design.absorbed.group_of_cell, np.bincount(design.absorbed.cell)
        # The absorbed side's inverse is I − F diag(shrinkage) F', with F = Z[cells] × `spread`.
        weight = 1 / (1 + absorbed[1] * sizes)
        in_group = np.bincount(group_of_cell, sizes * weight)
        shrinkage = np.concatenate(
            [absorbed[1] * weight, absorbed[0] / (1 + absorbed[0] * in_group)]
        )
        to_groups = sparse.diags_array(weight) @ _indicator(group_of_cell)
        spread = sparse.hstack([sparse.eye_array(len(sizes)), to_groups], format="csr")
        # From here on, F includes the root of the shrinkage.
        self._spread = spread @ sparse.diags_array(np.sqrt(shrinkage))
        levels = [z.shape[1] for z in design.kept.indicators]
        self._scale = sparse.diags_array(np.repeat(np.sqrt(kept), levels))
        cells_term = 1 if design.is_first_absorbed else 3
        self._kept_by_f = (self._spread.T @ design.with_kept[cells_term] @ self._scale).tocsr()
        self._solve_kept = self._solver()

    def solve(self, columns: Floats) -> Floats:
        """Returns V⁻¹ × columns."""
        kept = self.design.kept_indicator
        absorbed = self._solve_absorbed(columns)
        effects = self._scale @ self._solve_kept(self._scale @ (kept.T @ absorbed))
        return np.asarray(absorbed - self._solve_absorbed(kept @ effects))

    def traces(self) -> Floats:
        """Returns tr(Z' V⁻¹ Z) for each term."""
        design = self.design
        by_f = [counts @ self._spread for counts in design.with_cells]
        traces = np.array([len(design.kept.cell) - (x.data**2).sum() for x in by_f])
        for start in range(0, design.probes.shape[1], _COLUMNS_AT_ONCE):
            probes = design.probes[:, start : start + _COLUMNS_AT_ONCE].toarray()
            both = np.hstack([probes, self._solve_kept(probes)])
            scaled, in_cells = self._scale @ both, self._spread @ (self._kept_by_f @ both)
            for term in range(len(traces)):
                summed = design.with_kept[term] @ scaled - design.with_cells[term] @ in_cells
                traces[term] -= np.einsum("ij,ij->", *np.hsplit(summed, 2))
        return traces

    def _solve_absorbed(self, columns: Floats) -> Floats:
        cells, spread = self.design.absorbed.indicators[1], self._spread
        return np.asarray(columns - cells @ (spread @ (spread.T @ (cells.T @ columns))))

    def _solver(self) -> Callable[[Floats], Floats]:
        """Solves S, which is `alone` less the part that the absorbed side explains."""
        design, by_f = self.design, self._kept_by_f
        counts = sparse.vstack(
            design.with_kept[2:] if design.is_first_absorbed else design.with_kept[:2]
        )
        alone = sparse.eye_array(counts.shape[0]) + self._scale @ counts @ self._scale
        if design.kept.levels <= MOST_FACTORISED:
            factor = cho_factor((alone - by_f.T @ by_f).toarray(), check_finite=False)
            return lambda columns: np.asarray(cho_solve(factor, columns, check_finite=False))
        precondition = splu(alone.tocsc()).solve
        return lambda columns: _conjugate_gradients(
            lambda x: alone @ x - by_f.T @ (by_f @ x), precondition, columns
        )


def _indicator(levels: Indices) -> Any:
    return sparse.csr_array((np.ones(len(levels)), levels, np.arange(len(levels) + 1)))


def _conjugate_gradients(
    multiply: Callable[[Floats], Floats], precondition: Callable[[Floats], Floats], columns: Floats
) -> Floats:
    """Solves for all the columns at once. SciPy's solver takes one at a time."""

    def dots(one: Floats, other: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", one, other) + 1e-300)

    solution, residual = np.zeros(columns.shape), columns.copy()
    direction = precondition(residual)
    first = error = dots(residual, direction)
    for _ in range(len(columns)):
        if (error <= _TOLERANCE**2 * first + 1e-290).all():
            break
        moved = multiply(direction)
        step = error / dots(direction, moved)
        solution += step * direction
        residual -= step * moved
        preconditioned = precondition(residual)
        before, error = error, dots(residual, preconditioned)
        direction = preconditioned + error / before * direction
    return solution
