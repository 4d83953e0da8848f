"""Whether a model that judges pairs may stand in for a person."""

import pytest

from manyvoices.records import ItemRecord, JudgementRecord, StageRecord
from manyvoices.results import Resampling
from methods.preferences.report.stand_in import pair_standings


def standing(people, with_a_left, with_b_left):
    """Three people give one answer to 40 pairs, and a model one in each order, or None."""
    items = [ItemRecord(f"p{n}", {"input": "?", "a": "x", "b": "y"}) for n in range(40)]
    said = [(name, "person", 0, "a", people) for name in ("ann", "bob", "cat")]
    said += [("judge", "model", 0, "a", with_a_left), ("judge", "model", 1, "b", with_b_left)]
    judgements = [
        JudgementRecord(item.key, {"choices": {"overall": x}, "left": left}, name, kind, 1, repeat)
        for item in items
        for name, kind, repeat, left, x in said
        if x
    ]
    record = StageRecord("pairs", "pairwise", items, judgements, protocols=[{}])
    [row] = pair_standings(record, Resampling())[1]
    return row["rates"][0]["passes"]


@pytest.mark.parametrize("people", ["a", "b", "tie"])
def test_a_judge_that_always_takes_one_side_fails(people):
    assert standing(people, "a", "b") is False
    assert standing(people, "b", "a") is False


@pytest.mark.parametrize("people", ["a", "b", "tie", "both_bad"])
def test_a_judge_that_agrees_in_both_orders_passes(people):
    assert standing(people, people, people) is True


def test_a_tie_in_one_order_leaves_the_side_of_the_other():
    assert standing("b", "tie", "b") is True


def test_one_order_alone_is_not_tested():
    assert standing("a", "a", None) is None
