import csv
import math
from dataclasses import replace
from statistics import fmean, median

import numpy as np
import pytest
from scipy.optimize import minimize

from analysis.preferences.biases import biases
from analysis.preferences.elo import elo, separability_weights
from analysis.preferences.ranking import leaderboard, win_rates
from analysis.results import Resampling
from annotation.preferences.votes import Vote, Votes, style_differences
from projects.errors import InputError

NONE, SOME = Resampling(0), Resampling(200)


def cast(**records):
    """`ab=(3, 1, 2)` is three wins of a over b, one loss and two ties."""
    return Votes.of(
        Vote(*pair, score)
        for pair, record in records.items()
        for score, times in zip((1, 0, 0.5), record, strict=False)
        for _ in range(times)
    )


def by_subject(results):
    return {x.subject: x for x in results}


def width(result):
    return result.high - result.low


def wordy(count=600):
    """Two equally good systems, of which `a` writes more, before people who like length."""
    random = np.random.default_rng(0)
    for n in range(count):
        a, b = random.integers(30, 120), random.integers(10, 80)
        won = random.random() < 1 / (1 + math.exp(-4 * (a - b) / (a + b)))
        yield Vote("a", "b", float(won), n // 10, "x" * a, "x" * b)


def test_two_systems_differ_by_their_odds_with_a_tie_as_half():
    first, second = leaderboard(cast(ba=(5, 1, 2)), NONE, {"criterion": "style"}).ratings
    assert (first.subject, first.measure, first.n) == ("b", "rating", 8)
    assert first.value == pytest.approx(1000 + 200 * math.log10(3))
    assert second.value == pytest.approx(1000 - 200 * math.log10(3))
    assert {"criterion:style", "tolerance:1e-06", "prior:none"} < set(first.signature.split("|"))


def test_a_lopsided_chain_converges():
    ratings = leaderboard(cast(ab=(9999, 1), bc=(9999, 1), cd=(1, 1)), NONE).ratings
    assert ratings[0].value - ratings[2].value == pytest.approx(800 * math.log10(9999))


def test_systems_whose_intervals_overlap_share_a_rank():
    votes = cast(ab=(52, 48), ac=(85, 15), bc=(85, 15))
    board = leaderboard(votes, SOME)
    assert (board.ranks, board.notes) == ({"a": 1, "b": 1, "c": 3}, [])
    assert leaderboard(votes, NONE).ranks == dict.fromkeys("abc")
    backwards = leaderboard(votes.where(np.arange(len(votes))[::-1]), SOME)
    assert [x.low for x in backwards.ratings] == pytest.approx([x.low for x in board.ratings])


@pytest.mark.parametrize(
    ("records", "rated", "reasons"),
    [
        ({"ab": (3,), "cd": (2, 1)}, "cd", {"a": "won every vote", "b": "lost every vote"}),
        ({"ab": (1, 1), "cd": (2, 1)}, "cd", {"a": "never met", "b": "never met"}),
        ({"ab": (1, 1), "bc": (2,), "cd": (4, 3)}, "cd", {"a": "above", "b": "above"}),
        ({"ab": (4, 3), "bc": (2,), "cd": (1, 1)}, "ab", {"c": "below", "d": "below"}),
        ({"ab": (2,), "bc": (2,)}, "", {"a": "won every", "b": "one way", "c": "lost every"}),
        ({}, "", {}),
    ],
)
def test_what_has_no_finite_fit_is_explained(records, rated, reasons):
    board = leaderboard(cast(**records), SOME)
    assert [x.subject for x in board.ratings] == [*rated, *reasons]
    for result in board.ratings[len(rated) :]:
        assert (result.value, board.ranks[result.subject]) == (None, None)
        assert reasons[result.subject] in result.reason
        assert any(repr(result.subject) in x and result.reason in x for x in board.notes)
    if rated:
        assert fmean(x.value for x in board.ratings[: len(rated)]) == pytest.approx(1000)


def test_a_system_that_resamples_leave_unbeaten_has_no_interval_but_a_rank():
    board = leaderboard(cast(ab=(60, 1), bc=(30, 30), cd=(30, 30), bd=(30, 30)), SOME)
    assert [x.low is None for x in board.ratings] == [True, False, False, False]
    assert board.ranks == {"a": 1, "b": 2, "c": 2, "d": 2}
    assert "of 200 resamples have no finite fit" in board.notes[0]
    assert "interval for 'a':" in board.notes[1]
    assert leaderboard(cast(ab=(60, 1)), SOME).ranks == {"a": 1, "b": 2}


@pytest.mark.parametrize(("record", "note"), [((2, 1), "at least 5"), ((0, 0, 9), "too alike")])
def test_few_votes_or_only_ties_give_no_interval(record, note):
    board = leaderboard(cast(ab=record), SOME)
    assert all(x.value and x.low is None for x in board.ratings)
    assert note in board.notes[0]


def test_inputs_are_resampled_where_there_are_enough():
    votes = Votes.of(Vote("a", "b", n % 2, n) for n in range(40) for _ in range(9))
    by_input, by_vote, few = (
        leaderboard(replace(votes, inputs=x), SOME) for x in (votes.inputs, None, votes.inputs % 3)
    )
    assert width(by_input.ratings[0]) / width(by_vote.ratings[0]) == pytest.approx(3, rel=0.25)
    assert "resampled:inputs" in by_input.ratings[0].signature
    assert "resampled:votes" in by_vote.ratings[0].signature
    assert few.ratings == by_vote.ratings
    assert "only 3 inputs" in few.notes[0]


def test_batches_of_many_votes_give_the_interval_of_theory():
    [result, _] = leaderboard(cast(ab=(10_000, 10_000)), Resampling()).ratings
    assert "batches:2000" in result.signature
    assert width(result) == pytest.approx(3.92 * 400 / math.log(10) / 20_000**0.5, rel=0.1)


def test_styles_are_relative_differences():
    text = "# Title\n- one\n2. **two**\n#tag -1"
    assert style_differences(text, "* x") == [29 / 35, 1, 1 / 3, 1]
    assert style_differences("", "") == [0, 0, 0, 0]


def test_controlling_for_length_takes_away_what_it_gave():
    votes = Votes.of(wordy())
    assert leaderboard(votes, SOME).ranks == {"a": 1, "b": 2}
    board = leaderboard(votes, SOME, controlled=True)
    assert board.ranks == {"a": 1, "b": 1}

    length = votes.styles[:, 0] / np.sqrt(np.mean(votes.styles[:, 0] ** 2))
    signs = 1 - 2 * votes.score
    lead, weight = minimize(
        lambda x: np.logaddexp(0, signs * (x[0] + x[1] * length)).sum(), [0, 0]
    ).x
    rating, effects = by_subject(board.ratings)["a"], by_subject(board.effects)
    assert rating.measure == "rating_controlled"
    assert rating.value == pytest.approx(1000 + 200 * lead / math.log(10), abs=0.01)
    assert 0 < effects["length"].low < effects["length"].value == pytest.approx(weight, abs=1e-4)
    assert effects["bold"].reason == "No two outputs differ in it."


def test_a_style_that_goes_with_the_system_is_not_controlled():
    votes = Votes.of(x._replace(left_text=f"# {x.left_text}") for x in wordy(100))
    board = leaderboard(votes, NONE, controlled=True)
    assert "cannot be told apart" in by_subject(board.effects)["headers"].reason
    assert "Not controlled: headers" in board.notes[0]
    assert "|styles:length|" in board.ratings[0].signature


def test_control_without_a_fit_or_without_texts_says_so():
    decided = Votes.of(x._replace(score=len(x.left_text) > len(x.right_text)) for x in wordy(100))
    for votes, reason in ((decided, "did not converge"), (cast(ab=(3, 3)), "texts")):
        board = leaderboard(votes, SOME, controlled=True)
        assert all(reason in x.reason for x in [*board.ratings, board.effects[0]])
        assert reason in board.notes[-1]


def test_win_rates():
    shares, counts = win_rates(cast(ab=(2, 0, 1), ba=(1,), bc=(1,)))
    nan = math.nan
    np.testing.assert_equal(shares, [[nan, 0.625, nan], [0.375, nan, 1], [nan, 0, nan]])
    assert counts.tolist() == [[0, 4, 0], [4, 0, 1], [0, 1, 0]]


def test_elo_follows_the_order_and_the_weights():
    votes = cast(ab=(1, 1))
    assert elo(votes)[0].subject == "b"
    assert [x.value for x in elo(votes, weights=np.array([2.0, 0]))] == [1004, 996]
    assert separability_weights([0.4, math.nan, 1]) == pytest.approx([1, 1, 1.9468], abs=1e-4)


def test_biases_are_shares_of_decided_votes():
    rows = [(1, "xx", "x"), (1, "x", "xx"), (0, "x", "xx"), (1, "x", "x"), (0.5, "xx", "x")] * 10
    votes = Votes.of(Vote("a", "b", score, None, *texts) for score, *texts in rows)
    left, longer = biases(votes, "people", SOME)
    assert (left.measure, left.subject, left.value, left.n) == ("left_share", "people", 0.75, 40)
    assert (longer.measure, longer.value, longer.n) == ("longer_share", 2 / 3, 30)
    assert left.low < 0.75 < left.high
    for undecided in (cast(ab=(0, 0, 2)), cast()):
        assert [x.reason for x in biases(undecided, None, SOME)] == ["No vote has a winner."]


@pytest.mark.parametrize("vote", [Vote("a", "b", 2), Vote("a", "a", 1)])
def test_a_vote_that_makes_no_sense_is_refused(vote):
    with pytest.raises(InputError, match="vote 2"):
        Votes.of([Vote("a", "b", 1), vote])


@pytest.mark.parametrize(("unit", "wide"), [("prompts", 124), ("votes", 79)])
def test_llmfao_gives_the_published_ratings(run, data, unit, wide):
    folder = data / "preference"
    options = "--json", "--elo", "--resamples", 400, "--resample", unit
    output = run("score", "preferences", folder / "llmfao_votes.csv", *options)
    rows = {(x["measure"], x["subject"]): x for x in output.json["results"]}
    with (folder / "llmfao_expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for measure, column in (("rating", "bt_evalica"), ("elo", "elo_k4_file_order")):
                found = rows[measure, row["model"]]["value"]
                assert found == pytest.approx(float(row[column]), abs=0.001)
    widths = [x["high"] - x["low"] for x in rows.values() if x["measure"] == "rating"]
    assert median(widths) == pytest.approx(wide, rel=0.05)
    assert rows["rank", "GPT 4"]["value"] == 1


def test_both_layouts_give_the_same(run, write):
    def scored(header, *winners):
        rows = "".join(f"{n % 7},a, b,{x}\n" for n, x in enumerate(winners * 6))
        return run("score", "preferences", write("v.csv", f"{header}\n{rows}"), "--json")

    ours = scored("prompt,left,right,winner", "left", " Left", "right", "tie", "both_bad")
    arena = scored(
        "question_id,model_a,model_b,winner", *["model_a"] * 2, "model_b", "tie", "tie (bothbad)"
    )
    assert ours.json == arena.json
    assert ours.result("rating", "b")["value"] == pytest.approx(1000 - 200 * math.log10(1.5))
    assert "resampled:inputs" in ours.result("rank", "a")["signature"]
    assert ours.result("left_share")["value"] == 2 / 3


def test_the_command_notes_what_it_leaves_out(run, write):
    table = "left,right,winner,prompt\na,b,tie,1\na,a,left,1\nA,b,left,\n"
    output = run("score", "preferences", write("v.csv", table), "--json")
    for note in (
        "itself: 'row 3'",
        "no prompt",
        "different systems: 'A', 'a'",
        "No rating for 'A'",
    ):
        assert note in output.err
    assert "won every vote" in output.result("rank", "A")["reason"]
    assert output.result("rank", "a")["reason"] == "A rank needs intervals."


def test_the_command_controls_for_style(run, write):
    rows = [f"a,b,{'left' if x.score else 'right'},{x[4]},{x[5]}\n" for x in wordy(200)]
    table = write("v.csv", "left,right,winner,left_text,right_text\n" + "".join(rows))
    output = run("score", "preferences", table, "--json", "--control", "--resamples", 100)
    assert [output.result(x, "b")["value"] for x in ("rank", "rank_controlled")] == [2, 1]
    assert output.result("style_coefficient", "length")["low"] > 0
    assert output.result("longer_share")["low"] > 0.5


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("left,right,winner\na,b,left\na,b,draw", [], "v.csv, row 3: the winner is 'draw'"),
        ("left,right,winner\na,b,", [], "row 2: the winner is empty"),
        ("model_a,model_b,winner\na,b,left", [], "one of 'model_a', 'model_b'"),
        ("left,right,winner\na, ,left", [], "row 2: has no system under 'right'"),
        ("left,right,winner\na,a,left", [], "no vote between two different systems"),
        ("left,right,choice\na,b,left", [], "no column 'winner'"),
        ("left,right,winner\na,b,left", ["--control"], "no column 'left_text'"),
    ],
)
def test_a_bad_table_is_refused(run, write, table, options, cause):
    with pytest.raises(InputError, match=cause):
        run("score", "preferences", write("v.csv", table), *options)
