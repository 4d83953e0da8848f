"""Columns of shared values, against the same work done row by row."""

import numpy as np
import pytest

from analysis.report.variables import with_unknown_named
from manyvoices.stats.categorical import Categorical, distinct_rows, stable_order


@pytest.mark.parametrize("rows", [0, 1, 500])
def test_rows_are_ordered_and_grouped_as_numpy_does_it(rows):
    one, other = np.random.default_rng(0).choice([0, 1, 7, 2**31 - 1], (2, rows))
    assert stable_order(one, other).tolist() == np.lexsort((other, one)).tolist()
    expected = np.unique(np.column_stack([one, other]), True, True, axis=0)[1:]
    assert [x.tolist() for x in distinct_rows(one, other)] == [x.tolist() for x in expected]


def test_unused_values_are_dropped_and_equal_ones_merged():
    column = Categorical.of("zBbaB").take(np.array([3, 4, 2, 1]))
    assert column.used().values == ["a", "B", "b"]
    assert column.sorted().values == ["B", "a", "b"]
    assert column.used().tolist() == column.sorted().tolist() == [*"aBbB"]
    assert column.map(str.lower).used().index.tolist() == [0, 1, 1, 1]
    assert column.where(str.isupper).tolist() == [False, True, False, True]


def test_values_may_be_lists_of_one_length():
    assert Categorical([[1, 2], [3, 4]], np.array([1, 1])).tolist() == [[3, 4], [3, 4]]


def test_unknown_annotators_are_numbered_within_each_item():
    annotator = Categorical.of([None, "ann", None, None, None])
    named, unknown = with_unknown_named(annotator, np.array([1, 0, 0, 1, 0]))
    assert named.tolist() == ["unknown 1", "ann", "unknown 1", "unknown 2", "unknown 2"]
    assert unknown == 4
