from random import Random

import pytest
from scipy import stats

from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.results import Resampling, mean_result
from manyvoices.stats.intervals import NO_VARIATION


def system(name, parts):
    return mean_result("score", name, parts, {}, Resampling(), "")


def test_p_is_a_paired_t_test_by_holms_correction_on_shared_items():
    random = Random(0)
    a, b, c = ({str(n): random.gauss(gain, 1) for n in range(30)} for gain in (1, 0.5, 0))
    del c["29"]
    pairs = paired_comparisons([system("a", a), system("b", b), system("c", c)], Resampling())
    raw = [
        stats.ttest_rel([x[key] for key in y], list(y.values())).pvalue
        for x, y in ((a, b), (a, c), (b, c))
    ]
    low, middle, high = sorted(raw)
    holm = [3 * low, max(3 * low, 2 * middle), max(3 * low, 2 * middle, high)]
    assert sorted(x.p for x in pairs) == pytest.approx([min(x, 1) for x in holm])
    assert [(x.difference.subject, x.difference.n) for x in pairs] == [
        ("a − b", 30),
        ("a − c", 29),
        ("b − c", 29),
    ]


@pytest.mark.parametrize(
    ("other", "p"),
    [({"1": 1, "2": 1}, 1), ({"1": 0, "2": 0}, 0.5), ({"1": 0}, None), ({"3": 0}, None)],
)
def test_too_little_to_go_on_is_never_a_clear_gap(other, p):
    [pair] = paired_comparisons([system("a", {"1": 1, "2": 1}), system("b", other)], Resampling())
    assert pair.p == p
    assert (pair.results[1].reason is None) == (p is not None)


def holds_zero(pair):
    return pair.difference.low <= 0 <= pair.difference.high


def test_five_items_give_no_interval_that_the_test_contradicts():
    ahead = {str(n): 1 + n / 100 for n in range(5)}
    [pair] = paired_comparisons(
        [system("a", ahead), system("b", dict.fromkeys(ahead, 0))], Resampling()
    )
    assert pair.p == 1 / 16
    assert (pair.difference.low, pair.difference.high) == pytest.approx((0, 1.0396), abs=1e-4)


def test_an_interval_holds_zero_exactly_when_the_corrected_test_cannot_tell():
    random = Random(0)
    parts = [{str(n): random.gauss(gain / 5, 1) for n in range(30)} for gain in range(8)]
    pairs = paired_comparisons([system(str(n), own) for n, own in enumerate(parts)], Resampling())
    assert {pair.told_apart for pair in pairs} == {True, False}
    assert all(holds_zero(pair) != pair.told_apart for pair in pairs)


def test_the_same_small_gap_on_every_item_has_a_test_and_no_interval():
    a, b = (
        mean_result("score", str(x), dict.fromkeys("abcdefgh", x), {}, Resampling(), "", (0, 1))
        for x in (0.6, 0.5)
    )
    [pair] = paired_comparisons([a, b], Resampling())
    assert pair.told_apart
    assert (pair.difference.low, pair.difference.reason) == (None, NO_VARIATION)
