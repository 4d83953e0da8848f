"""The coefficients, against published values, the krippendorff package and simulation."""

from itertools import combinations

import krippendorff
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from manyvoices.stats import distances
from manyvoices.stats.alpha import alpha
from manyvoices.stats.codes import CodesBuilder
from manyvoices.stats.intervals import intervals
from manyvoices.stats.statistic import Undefined
from manyvoices.stats.unitizing import MarkedText, unitizing_alpha

ICCS = {"1_1": 0.165742, "2_1": 0.289764, "3_1": 0.714841}
ICCS |= {"1_k": 0.442797, "2_k": 0.620051, "3_k": 0.909316}
COHEN = {"": 0.491525, "_linear": 0.473684, "_quadratic": 0.454545}
CROWD = {
    "rte": 0.241479,
    "bluebird": 0.125501,
    "dog": 0.519418,
    "web": 0.210421,
    "weather": 0.521245,
}
K, HAYES = "agreement/krippendorff_4x12", "agreement/hayes_krippendorff2007"
PUBLISHED = [
    (K, "nominal", {"alpha": 0.743421, "gwet_ac": 0.775152, "fleiss_kappa": 0.762483}),
    (K, "ordinal", {"alpha": 0.815388, "gwet_ac": 0.912798, "gwet_ac1": 0.775152}),
    (K, "interval", {"alpha": 0.849107}),
    (K, "ratio", {"alpha": 0.797403}),
    (HAYES, "nominal", {"alpha": 0.476510}),
    (HAYES, "ordinal", {"alpha": 0.759829}),
    (HAYES, "interval", {"alpha": 0.757378}),
    (
        "agreement/fleiss1971",
        "nominal",
        {"fleiss_kappa": 0.430245, "alpha": 0.43341, "gwet_ac": 0.447885},
    ),
    ("agreement/cohen1960", "ordinal", {f"cohen_kappa{k}": v for k, v in COHEN.items()}),
    (
        "agreement/skewed_2x2",
        "nominal",
        {"raw_agreement": 0.85, "cohen_kappa": 0.314442, "gwet_ac": 0.808},
    ),
    ("agreement/shrout_fleiss1979", "interval", {f"icc_{k}": v for k, v in ICCS.items()}),
    ("agreement/sets_9x2", "set", {"alpha": 0.273081}),
    ("subjective/popquorn_labels", "ordinal", {"alpha": 0.286489}),
    *((f"crowd/{name}_labels", "nominal", {"alpha": value}) for name, value in CROWD.items()),
]


def coded(level, rows):
    coder = CodesBuilder(level)
    for item, row in enumerate(rows):
        for annotator, value in enumerate(row):
            if value is not None:
                coder.add(f"i{item}", f"a{annotator}", value)
    return coder.codes()


@pytest.mark.parametrize(("name", "level", "values"), PUBLISHED)
def test_published_values_are_reproduced(run, data, name, level, values):
    options = ("--level", level, "--repeats", "all", "--resamples", 0, "--json")
    printed = run("agree", data / f"{name}.csv", *options)
    assert {x: printed.result(x)["value"] for x in values} == pytest.approx(values, abs=1e-6)


def test_unitizing_alpha_is_krippendorffs(run, data):
    file = data / "agreement/unitizing_krippendorff2004.csv"
    printed = run("agree", file, "--level", "span", "--scale", 150, 450, "--details", "--json")
    found = [
        printed.result(*x)["value"]
        for x in (("alpha_label", "c"), ("alpha_label", "k"), ("alpha",))
    ]
    assert found == pytest.approx([0.7286, 1, 0.859], abs=1e-3)


def test_marks_at_random_in_many_short_texts_agree_by_chance_only():
    random = np.random.default_rng(0)

    def marks(length):
        start = int(random.integers(length - 11))
        return [(start, start + int(random.integers(4, 12)), "")]

    lengths = random.integers(40, 120, 600).tolist()
    texts = [
        MarkedText(str(n), x, {who: marks(x) for who in "abcd"[: 2 + n % 3]})
        for n, x in enumerate(lengths)
    ]
    assert abs(unitizing_alpha(texts, [""]).value) < 0.06


VALUES = st.none() | st.sampled_from([0, 1, 2, 2.5, 7, 1000])


@given(
    st.sampled_from(["nominal", "ordinal", "interval", "ratio"]),
    st.lists(st.lists(VALUES, min_size=4, max_size=4), min_size=1, max_size=12),
)
def test_alpha_equals_the_krippendorff_packages(level, rows):
    ours = alpha(coded(level, rows))
    assume(not isinstance(ours, Undefined))
    theirs = krippendorff.alpha(np.array(rows, float).T, level_of_measurement=level)
    assert ours.value == pytest.approx(theirs, abs=1e-9)


@given(
    st.lists(
        st.lists(st.frozensets(st.sampled_from("abc")), min_size=2, max_size=3),
        min_size=2,
        max_size=8,
    )
)
def test_alpha_on_sets_follows_its_definition(rows):
    def masi(a, b):
        weight = 1 if a == b else 2 / 3 if a <= b or b <= a else 1 / 3
        return 1 - len(a & b) / len(a | b) * weight if a | b else 0

    def mean(values):
        return np.mean([masi(*pair) for pair in combinations(values, 2)])

    everything = [value for row in rows for value in row]
    assume(len(set(everything)) > 1)
    observed = np.average([mean(row) for row in rows], weights=list(map(len, rows)))
    assert alpha(coded("set", rows)).value == pytest.approx(1 - observed / mean(everything))


@pytest.mark.parametrize("level", ["ordinal", "interval", "ratio"])
def test_the_way_for_many_distinct_values_gives_what_the_exact_one_does(level, monkeypatch):
    random = np.random.default_rng(0)
    rows = np.exp(random.normal(size=(400, 1)) + random.normal(size=(400, 3)) / 2).round(3)
    rows[:9, 0] = 0
    exact = alpha(coded(level, rows))
    for module in ("alpha", "distances"):
        monkeypatch.setattr(f"manyvoices.stats.{module}.MOST_EXACT", 700)
    codes = coded(level, rows)
    assert len(codes.values) > distances.MOST_EXACT
    value = alpha(codes).value
    [found] = intervals([alpha(codes)], 200, 0)
    monkeypatch.undo()
    assert value == pytest.approx(exact.value, abs=1e-4)
    assert found.bounds == pytest.approx(intervals([exact], 200, 0)[0].bounds, abs=0.02)


@pytest.mark.parametrize("level", ["nominal", "interval"])
@pytest.mark.slow
def test_95_percent_intervals_cover_about_95_percent(level):
    random = np.random.default_rng(0)

    def sample():
        if level == "interval":
            return random.normal(size=(60, 1)) + random.normal(size=(60, 3))
        truth, guess = random.choice(3, (2, 60, 3), p=[0.6, 0.3, 0.1])
        return np.where(random.random((60, 3)) < 0.5**0.5, truth[:, :1], guess)

    # In both models, alpha is one half.
    found = [intervals([alpha(coded(level, sample().tolist()))], 300, n)[0] for n in range(600)]
    assert 0.92 <= np.mean([low <= 0.5 <= high for low, high in (x.bounds for x in found)]) <= 0.98
