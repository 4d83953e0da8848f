"""The first-order effect of each cell and judgement on Pearson's correlation of two tables.

The variances that follow from this are used for the rank coefficients too. These move in
steps, so a small change to a table says little about them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from manyvoices.meta_evaluation.levels import Level, mean, ratio
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.sampling_error import Influences, SamplingError, sampling_error


@dataclass(frozen=True)
class CellJudgements:
    """The judgements behind people's scores, with an entry for each cell and annotator."""

    system: Ints
    input: Ints
    annotator: Ints
    # How much lower the cell's score would be without them. NaN if it would have no score.
    change: Floats

    def among(self, there: np.ndarray, scale: float) -> Self:
        """Reindexes them for the tables that `shared_cells` makes of the cells that are `there`."""
        kept = there[self.system, self.input]
        rows, columns = ((np.cumsum(there.any(axis)) - 1).astype(np.int32) for axis in (1, 0))
        places = rows[self.system[kept]], columns[self.input[kept]]
        return type(self)(*places, self.annotator[kept], self.change[kept] * scale)


@dataclass(frozen=True)
class CorrelationEffects:
    """Effects on a correlation, or on the difference of two. The tables are systems × inputs."""

    # The axis whose members are the main sample, and how much lower it is without each of them.
    axis: int
    of_members: Floats
    # How much lower it is without each cell, beyond what that cell's member does.
    of_cells: Floats
    # How fast it rises with people's score in each cell.
    slopes: Floats
    there: np.ndarray

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            of_members=self.of_members - other.of_members,
            of_cells=self.of_cells - other.of_cells,
            slopes=self.slopes - other.slopes,
        )

    def crossed_error(self) -> SamplingError:
        """Returns the error with the other axis as the second sample, in place of annotators."""
        places = [index.astype(np.int32) for index in np.nonzero(self.there)]
        weights = np.full(len(places[0]), 1 / len(places[0]))
        members, others = places[self.axis], places[1 - self.axis]
        influences = Influences(members, others, self.of_cells[self.there], weights)
        return sampling_error(self.of_members, influences)

    def annotators_error(self, judgements: CellJudgements) -> SamplingError:
        cells, gone = (judgements.system, judgements.input), np.isnan(judgements.change)
        effects = np.where(gone, self.of_cells[cells], self.slopes[cells] * judgements.change)
        # An annotator's judgements of different cells are not independent merely because the
        # cells share a system or an input, so each cell is an item here.
        item = np.ravel_multi_index(cells, self.there.shape).astype(np.int32)
        influences = Influences(item, judgements.annotator, effects, gone / self.there.sum())
        return sampling_error(self.of_members, influences)


def main_axis(level: Level, shape: tuple[int, ...]) -> int:
    """Returns 0 for systems and 1 for inputs. At global level it is the longer axis."""
    return int(shape[1] >= shape[0] if level == "global" else level == "summary")


def effects(metric: Floats, people: Floats, level: Level) -> CorrelationEffects:
    present, axis = np.isfinite(metric), main_axis(level, metric.shape)
    if level == "system":
        means = (mean(table, 1)[:, None] for table in (metric, people))
        _, of_members, by_metric, by_people = _point_effects(*means)
        weights = present / present.sum(axis=1, keepdims=True)
        of_cells = weights * (by_metric * residuals(metric) + by_people * residuals(people))
        return CorrelationEffects(axis, of_members[:, 0], of_cells, weights * by_people, present)
    if level == "summary":
        correlations, of_cells, _, slopes = _point_effects(metric, people)
        count = np.isfinite(correlations).sum()
        of_members = np.nan_to_num(correlations - mean(correlations, 0)) / count
        return CorrelationEffects(axis, of_members, of_cells / count, slopes / count, present)
    _, of_cells, _, slopes = _point_effects(metric.reshape(-1, 1), people.reshape(-1, 1))
    of_cells, slopes = of_cells.reshape(present.shape), slopes.reshape(present.shape)
    of_members = of_cells.sum(axis=1 - axis)
    return CorrelationEffects(
        axis, of_members, residuals_along(of_cells, present, 1 - axis), slopes, present
    )


def residuals(table: Floats) -> Floats:
    """Subtracts each score's system mean and input mean. A missing score gives 0."""
    there = np.isfinite(table)
    return residuals_along(residuals_along(table, there, 1), there, 0)


def residuals_along(table: Floats, there: np.ndarray, axis: int) -> Floats:
    means = np.expand_dims(mean(np.where(there, table, np.nan), axis), axis)
    return np.where(there, table - means, 0)


def _point_effects(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Returns each column's correlation, each point's effect on it, and its x and y slopes."""
    there = np.isfinite(x)
    # Subtracting the minimum makes a constant column exactly 0.
    a, b = (residuals_along(z - np.fmin.reduce(z, axis=0), there, 0) for z in (x, y))
    x_size, y_size = (np.sqrt((z * z).sum(axis=0)) for z in (a, b))
    a, b = ratio(a, x_size), ratio(b, y_size)
    r = (a * b).sum(axis=0)
    effect = a * b - r * (a * a + b * b) / 2
    by_x, by_y = ratio(b - r * a, x_size), ratio(a - r * b, y_size)
    return r, np.nan_to_num(effect), np.nan_to_num(by_x), np.nan_to_num(by_y)
