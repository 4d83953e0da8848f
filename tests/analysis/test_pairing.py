from random import Random

import pytest
from scipy import stats

from manyvoices.inference.paired_tests import compare
from manyvoices.results import Resampling, mean_result


def system(name, parts):
    return mean_result("score", name, parts, {}, Resampling(), "")


def test_p_is_a_paired_t_test_by_holms_correction_on_shared_items():
    random = Random(0)
    a, b, c = ({str(n): random.gauss(gain, 1) for n in range(30)} for gain in (1, 0.5, 0))
    del c["29"]
    pairs = compare([system("a", a), system("b", b), system("c", c)], Resampling())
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
    [pair] = compare([system("a", {"1": 1, "2": 1}), system("b", other)], Resampling())
    assert pair.p == p
    assert (pair.results[1].reason is None) == (p is not None)
