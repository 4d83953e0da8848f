import json
import math
from itertools import product

import pytest

from manyvoices.errors import InputError
from manyvoices.results import Resampling
from manyvoices.scoring.choices.giveaways import against_chance, giveaways
from manyvoices.scoring.choices.grouped import GroupScorer

HEAD = "group,gold,prediction\n"


@pytest.fixture
def score(run, write):
    return lambda table, *more: run("score", "groups", write("t.csv", table), "--json", *more)


def figures(output, *measures, subject=None):
    return [(x["value"], x["n"]) for x in (output.result(y, subject) for y in measures)]


def test_mctaco_has_its_published_scores(run, data):
    output = run("score", "groups", data / "grouped" / "mctaco_bert.csv", "--json")
    for measure, value in {"group_accuracy": 0.427177, "positive_f1": 0.699303}.items():
        found = output.result(measure)
        assert (found["value"], found["n"]) == (pytest.approx(value, abs=5e-7), 1332)
        assert output.result(f"{measure}_baseline")["value"] < found["low"] < value < found["high"]


def test_always_answering_1_gets_half_of_winograndes_twins_and_no_pair(score, data):
    rows = map(json.loads, (data / "grouped" / "winogrande_dev.jsonl").read_bytes().splitlines())
    table = HEAD + "".join(f"{x['qID'].rpartition('-')[0]},{x['answer']},1\n" for x in rows)
    paired = score(table, "--min-size", 2)
    measures = "group_accuracy", "item_accuracy", "group_accuracy_baseline"
    assert figures(paired, *measures) == [(0, 284), (0.5, 568), (0.25, 284)]
    assert "Left out 699 groups" in paired.err
    assert score(table).result("group_accuracy")["n"] == 284 + 699


def test_intervals_resample_groups_whatever_the_order_of_the_rows(score):
    rows = [f"g{n},a,{'ab'[n % 2]}\n" for n in range(20) for _ in range(10)]
    output = score(HEAD + "".join(rows))
    items, groups = output.result("item_accuracy"), output.result("group_accuracy")
    assert (items["low"], items["high"]) == pytest.approx((groups["low"], groups["high"]))
    assert items["high"] - items["low"] > 0.35  # 200 independent items would give 0.14.
    assert score(HEAD + "".join(reversed(rows))).out == output.out


def test_expected_scores_equal_those_of_every_outcome_weighed_by_its_chance():
    def f1(golds, said):
        hits = sum(a == b == "y" for a, b in zip(golds, said, strict=True))
        precision = hits / said.count("y") if "y" in said else 1
        recall = hits / golds.count("y") if "y" in golds else 1
        return 2 * precision * recall / (precision + recall or 1)

    shares = [{"y": x, "n": 1 - x} for x in (0.2, 0.2, 1, 0.7, 0)]
    for golds in ("yynny", "nnnnn", "nnynn", "yyyyy"):
        outcomes = {
            said: math.prod(x[y] for x, y in zip(shares, said, strict=True))
            for said in product("yn", repeat=5)
        }
        group = {"g": list(zip(golds, shares, strict=True))}
        whole, _, found = GroupScorer(2, "y", 1, Resampling()).scores(group, None)
        assert whole.value == pytest.approx(outcomes[tuple(golds)])
        assert found.value == pytest.approx(sum(p * f1(golds, x) for x, p in outcomes.items()))


def test_systems_are_compared_and_a_missing_answer_is_wrong(score):
    rows = "a,g,1,1.0\na,g,2,2\na,h,1,1\nb,g,1,1\nb,g,2,\nb,h,1,3\n"
    output = score(f"system,{HEAD}{rows}", "--pairs", "--choices", 4, "--positive", "2")
    assert figures(output, "group_accuracy", "item_accuracy", subject="a") == [(1, 2), (1, 3)]
    assert figures(output, "item_accuracy", "positive_f1", subject="b") == [(1 / 3, 3), (0.5, 2)]
    assert output.result("group_accuracy_difference", "a − b")["value"] == 1
    assert output.result("group_accuracy_baseline")["value"] == (1 / 16 + 1 / 4) / 2
    assert "1 row without a prediction" in output.err
    assert "no gold is '3'" in output.err
    uneven = score(f"system,{HEAD}{rows}b,h,2,2\n")
    assert "a lacks 1 ('h') and is not ranked" in uneven.err
    assert uneven.result("group_accuracy_baseline")["value"] == 0.25


def test_no_group_large_enough_is_undefined(score):
    found = score(HEAD + "g,Yes,yes\n", "--min-size", 2).result("positive_f1")
    assert found["value"] is None
    assert "2 or more items" in found["reason"]


@pytest.mark.parametrize(
    ("table", "more", "cause"),
    [
        ("group,gold\ng,1\n", (), "no column 'prediction'"),
        (HEAD + "g,1,1\n,1,1\ng,,1\n", (), "row 3: has no group.\n.*row 4: has no gold"),
        (HEAD + "g,yes,no\n", ("--positive", "ja"), "no gold is 'ja'"),
    ],
)
def test_bad_input_is_named(score, table, more, cause):
    with pytest.raises(InputError, match=cause):
        score(table, *more)


def test_with_one_answer_an_item_the_test_against_chance_is_the_binomial():
    groups = {str(n): [("abc"[n % 3], {"abc"[(n + (n >= 11)) % 3]: 1})] for n in range(20)}
    accuracy, p, _ = against_chance(groups, "abc", None, Resampling(10_000))
    exact = sum(math.comb(20, k) * 2 ** (20 - k) for k in range(11, 21)) / 3**20
    assert (accuracy.value, p.value) == (0.55, pytest.approx(exact, abs=0.006))


def test_people_who_all_lean_one_way_do_not_beat_chance_on_twins():
    groups = {str(n): [("a", {"a": 1}), ("b", {"a": 1})] for n in range(50)}
    assert [x.value for x in against_chance(groups, "ab", None, Resampling())] == [0.5, 1, 0.5]


def test_an_item_gives_itself_away_only_with_enough_answers():
    counts = {"all": (5, 5), "most": (4, 5), "few": (4, 4)}
    votes = {x: [(None, k < right) for k in range(n)] for x, (right, n) in counts.items()}
    found, (share, by_luck) = giveaways(votes, 2, Resampling())
    assert found == {"all": pytest.approx(1 / 32)}
    assert (share.value, share.n, by_luck.value) == (0.5, 2, pytest.approx(1 / 32))
    assert "needs 5 answers" in giveaways({"few": votes["few"]}, 2, Resampling())[1][0].reason
