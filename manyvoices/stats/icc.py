"""The six intraclass correlations of Shrout and Fleiss (1979).

ICC(1, ·) lets each unit have its own annotators, and takes unequal numbers of them through the
usual k₀. ICC(2, ·) and ICC(3, ·) need every annotator to have judged a unit.

ICC(2, ·) rests on the variance between what may be very few annotators, so it has the generalised
interval of Tian and Cappelleri (2004). ICC(3, ·) takes the annotators as fixed by definition.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from manyvoices.stats.alpha import why_undefined
from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes
from manyvoices.stats.sampling_error import Influences
from manyvoices.stats.statistic import CORRELATION, Estimate, Statistic, Undefined


def one_way_iccs(codes: Codes) -> dict[str, Estimate]:
    return _iccs(codes.pairable, "1", why_undefined(codes))


def iccs(codes: Codes) -> dict[str, Estimate]:
    one_way = one_way_iccs(codes)
    first_ratings = codes.only(~codes.is_repeat)
    people = np.count_nonzero(np.bincount(codes.annotator))
    complete = first_ratings.only(first_ratings.sizes[first_ratings.unit] == people)
    undefined = why_undefined(codes)
    if not undefined and 2 * complete.n < codes.n:
        reason = f"Under half of the items were judged by all {people:,} annotators."
        undefined = Undefined(reason, complete.n)
    return one_way | _iccs(complete, "23", undefined or why_undefined(complete))


def _iccs(codes: Codes, models: str, undefined: Undefined | None) -> dict[str, Estimate]:
    names = [(model, unit) for model in models for unit in "1k"]
    if not undefined and np.count_nonzero(codes.sizes) < 2:
        undefined = Undefined("An ICC needs two items or more.", codes.n)
    if undefined:
        return {f"icc_{model}_{unit}": undefined for model, unit in names}

    x, sizes = codes.values[codes.value], codes.sizes
    x = x - x.mean()
    sums, squares = (np.bincount(codes.unit, each, len(sizes)) for each in (x, x * x))
    columns = _columns(sizes, sums, squares)

    def influences(slopes: Floats) -> Influences:
        # Equal ratings of a unit have the same effect, so it is found for one of them.
        rating = np.empty(codes.counts.nnz, np.int32)
        rating[codes.cell] = np.arange(len(codes.cell))
        unit, own = codes.unit[rating], x[rating]
        before = _columns(sizes[unit], sums[unit], squares[unit])
        after = _columns(sizes[unit] - 1, sums[unit] - own, squares[unit] - own * own)
        stays = sizes[unit] > 2  # Removing one of two ratings removes the unit.
        effect = sum(g * (a - b * stays) for g, a, b in zip(slopes, before, after, strict=True))
        weight = (2 - stays) / len(x)
        return codes.influences(np.asarray(effect)[codes.cell], weight[codes.cell], errs_wide=True)

    if models != "1":
        people = np.unique(codes.annotator, return_inverse=True)[1]
        columns.append(sparse.csr_array((x, (codes.unit, people)), (len(sizes), people.max() + 1)))
    parts = codes.by_item(*columns)
    estimates = {
        f"icc_{model}_{unit}": Statistic(
            parts,
            partial(_icc, model, unit == "k"),
            codes.n,
            CORRELATION if unit == "1" and model != "2" else (-np.inf, 1),
            influences=influences if (model, unit) == ("1", "1") else None,
            pivot=partial(_pivot, parts, unit == "k") if model == "2" else None,
            floor=codes.least_agreement if unit == "1" and model != "2" else -np.inf,
        )
        for model, unit in names
    }
    if models == "1":
        # Leaving an annotator out lowers k, and so ICC(1,k), however alike the annotators are.
        estimates["icc_1_k"] = replace(estimates["icc_1_k"], like=estimates["icc_1_1"])
    return {**estimates}


def _columns(sizes: Floats, sums: NDArray[Any], squares: NDArray[Any]) -> list[Any]:
    return [(sizes > 0) * 1.0, sizes, sizes**2, sums, squares, sums**2 / np.maximum(sizes, 1)]


def _pivot(parts: Any, of_mean: bool, random: np.random.Generator, count: int) -> Floats:
    """Draws the generalised pivot of ICC(2, ·), with each mean square drawn by chi-squared."""
    sums = np.asarray(parts.sum(axis=0)).ravel()
    n, size, _, total, squares, of_units = sums[:6]
    k, correction = size / n, total**2 / size
    of_people = (sums[6:] ** 2).sum() / n - correction
    between, people, error = (
        max(own, 0) / random.chisquare(freedom, count)
        for own, freedom in (
            (of_units - correction, n - 1),
            (of_people, k - 1),
            (squares - of_units - of_people, (n - 1) * (k - 1)),
        )
    )
    shift = (people - error) / n
    whole = between + shift if of_mean else between + (k - 1) * error + k * shift
    return np.asarray((between - error) / np.where(whole > 0, whole, np.nan))


def _icc(model: str, of_mean: bool, sums: Floats) -> Floats:
    n, size, squared_sizes, total, squares, of_units = sums[:6]
    k, correction = (size - squared_sizes / size) / (n - 1), total**2 / size
    between, within = (of_units - correction) / (n - 1), squares - of_units
    between = np.where(between > 1e-12 * squares / size, between, 0)
    if model == "1":
        error, shift = within / (size - n), 0
    else:
        of_people = (sums[6:] ** 2).sum(axis=0) / n - correction
        error = (within - of_people) / ((n - 1) * (k - 1))
        shift = (of_people / (k - 1) - error) / n if model == "2" else 0
    whole = between + shift if of_mean else between + (k - 1) * error + k * shift
    return np.where(whole > 1e-12 * squares / size, (between - error) / whole, np.nan)
