import csv
import math
from dataclasses import replace
from itertools import combinations, product
from statistics import fmean, median

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling
from manyvoices.scoring.preferences.biases import biases
from manyvoices.scoring.preferences.elo import elo, separability_weights
from manyvoices.scoring.preferences.ranking import leaderboard, win_rates
from manyvoices.scoring.preferences.tables import read_preferences
from manyvoices.scoring.preferences.votes import Vote, Votes, style_differences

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
    ("records", "order", "reasons"),
    [
        ({"ab": (3,), "cd": (2, 1)}, "acdb", {"a": "won every vote", "b": "lost every vote"}),
        ({"ab": (1, 1), "cd": (2, 1)}, "cdab", {"a": "never met", "b": "never met"}),
        ({"ab": (1, 1), "bc": (2,), "cd": (4, 3)}, "abcd", {"a": "above", "b": "above"}),
        ({"ab": (4, 3), "bc": (2,), "cd": (1, 1)}, "abcd", {"c": "below", "d": "below"}),
        ({"cb": (2,), "ba": (2,)}, "cba", {"c": "won every", "b": "one way", "a": "lost every"}),
        ({"ba": (30,)}, "ba", {"b": "won every vote", "a": "lost every vote"}),
        ({"ca": (9,), "cb": (9,), "ab": (4, 5)}, "cba", {"c": "won every vote"}),
        ({}, "", {}),
    ],
)
def test_what_has_no_finite_fit_is_explained_and_placed_by_its_wins(records, order, reasons):
    board = leaderboard(cast(**records), SOME)
    assert [x.subject for x in board.ratings] == [*order]
    for name, reason in reasons.items():
        result = by_subject(board.ratings)[name]
        assert (result.value, board.ranks[name]) == (None, None)
        assert reason in result.reason
        assert any(repr(name) in x and result.reason in x for x in board.notes)
    if rated := [x.value for x in board.ratings if x.subject not in reasons]:
        assert fmean(rated) == pytest.approx(1000)


def test_a_system_with_one_loss_ranks_first():
    board = leaderboard(cast(ab=(60, 1), bc=(30, 30), cd=(30, 30), bd=(30, 30)), SOME)
    assert board.ranks == {"a": 1, "b": 2, "c": 2, "d": 2}
    assert leaderboard(cast(ab=(60, 1)), SOME).ranks == {"a": 1, "b": 2}


@pytest.mark.parametrize(("record", "note"), [((2, 1), "at least 5"), ((0, 0, 9), "too alike")])
def test_few_votes_or_only_ties_give_no_interval(record, note):
    board = leaderboard(cast(ab=record), SOME)
    assert all(x.value and x.low is None and note in x.reason for x in board.ratings)
    assert note in board.notes[0]


@pytest.mark.parametrize("sampled", ["input", "annotator"])
@pytest.mark.parametrize("wins", [(10, 20, 30, 20), (12, 28, 15, 25, 20, 20, 9, 31)])
def test_an_interval_is_students_over_inputs_or_annotators(sampled, wins):
    votes = Votes.of(
        Vote("a", "b", n < won, **{sampled: name})
        for name, won in enumerate(wins)
        for n in range(40)
    )
    rating, shares = leaderboard(votes, SOME).ratings[0], np.array(wins) / 40
    # At even odds, the rating moves by 2 in log-odds for each unit of the share of wins.
    expected = 2 * stats.t.ppf(0.975, len(wins) - 1) * stats.sem(shares) * 2 * 400 / math.log(10)
    assert width(rating) == pytest.approx(expected)
    assert ("|random:items+annotators|" in rating.signature) == (sampled == "annotator")
    assert ("|unit:inputs|" in rating.signature) == (sampled == "input")


def test_one_busy_annotators_taste_neither_ranks_systems_apart_nor_shows_a_bias():
    rows = [Vote("a", "b", n % 10 > 0, n, annotator="busy") for n in range(200)]
    rows += [Vote("a", "b", n // 5 % 2, n, annotator=n % 5) for n in range(100)]
    votes = Votes.of(rows)
    unnamed = replace(votes, annotators=None)
    assert leaderboard(unnamed, SOME).ranks == {"a": 1, "b": 2}
    assert leaderboard(votes, SOME).ranks == {"a": 1, "b": 1}
    assert biases(votes, None, SOME)[0].low < 0.5 < biases(unnamed, None, SOME)[0].low


def test_many_equal_systems_are_seldom_ranked_apart():
    random, pairs = np.random.default_rng(0), np.repeat(np.triu_indices(30, 1), 6, axis=1)
    studies = (
        Votes([*map(str, range(30))], *pairs, random.integers(0, 2, 2610) * 1.0) for _ in range(60)
    )
    assert sum(max(leaderboard(x, SOME).ranks.values()) > 1 for x in studies) <= 4


def test_a_system_seen_on_one_input_or_by_one_annotator_has_no_interval():
    rows = [Vote("a", "b", n % 2, n % 7, annotator=n % 5) for n in range(70)]
    rows += [Vote("a", "c", n % 2, 0, annotator=n % 5) for n in range(10)]
    rows += [Vote("a", "d", n % 2, n % 7, annotator=0) for n in range(10)]
    board = leaderboard(Votes.of(rows), SOME)
    assert {x.subject: x.reason for x in board.ratings if x.low is None} == {
        "c": "All its votes are on one input.",
        "d": "All its votes come from one annotator.",
    }
    assert board.ranks == {"a": 1, "b": 1, "c": None, "d": None}


def test_unanimous_votes_leave_a_share_in_doubt():
    [share] = biases(cast(ab=(10,)), None, SOME)
    assert (share.low, share.high) == pytest.approx(stats.binomtest(10, 10).proportion_ci())


def test_an_empty_a_constant_and_a_shuffled_system_rank_below_a_real_one():
    random = np.random.default_rng(0)
    answers = [f"answer number {n}" for n in range(60)]
    outputs = {"real": answers, "empty": [""] * 60, "constant": [answers[0]] * 60}
    outputs["shuffled"] = random.permutation(answers).tolist()
    rows = []
    for n, (a, b) in product(range(60), combinations(outputs, 2)):
        texts = outputs[a][n], outputs[b][n]
        lead = (texts[0] == answers[n]) - (texts[1] == answers[n])
        rows.append(Vote(a, b, random.random() < 0.5 + 0.4 * lead, n, *texts, n % 10))
    votes = Votes.of(rows)
    for controlled in (False, True):
        board = leaderboard(votes, SOME, controlled=controlled)
        assert board.ratings[0].subject == elo(votes)[0].subject == "real"
        assert board.ranks["real"] == 1 < min(board.ranks["constant"], board.ranks["shuffled"])


def test_many_votes_give_the_interval_of_theory():
    [result, _] = leaderboard(cast(ab=(10_000, 10_000)), Resampling()).ratings
    assert width(result) == pytest.approx(3.92 * 400 / math.log(10) / 20_000**0.5, rel=1e-3)


def test_styles_are_relative_differences():
    text = "# Title\n- one\n2. **two**\n#tag -1"
    found = style_differences([text, "", " "], ["* x", "", "# x"]).tolist()
    assert found == [[29 / 35, 1, 1 / 3, 1], [0, 0, 0, 0], [0, 0, 0, 0]]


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


def test_llmfao_gives_the_published_ratings(run, data):
    folder = data / "preference"
    options = "--json", "--elo", "--resamples", 400, "--resample", "votes"
    output = run("score", "preferences", folder / "llmfao_votes.csv", *options)
    rows = {(x["measure"], x["subject"]): x for x in output.json["results"]}
    with (folder / "llmfao_expected.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for measure, column in (("rating", "bt_evalica"), ("elo", "elo_k4_file_order")):
                found = rows[measure, row["model"]]["value"]
                assert found == pytest.approx(float(row[column]), abs=0.001)
    widths = [x["high"] - x["low"] for x in rows.values() if x["measure"] == "rating"]
    assert median(widths) == pytest.approx(79, rel=0.05)
    assert rows["rank", "GPT 4"]["value"] == 1


def test_llmfaos_intervals_are_those_of_a_jackknife_over_prompts_and_wider_for_its_workers(data):
    votes = read_preferences(
        Source.open(data / "preference" / "llmfao_votes.csv"), ProgressReporter()
    ).votes()
    prompts = np.unique(votes.inputs)
    refits = [
        by_subject(leaderboard(votes.where(votes.inputs != x), NONE).ratings) for x in prompts
    ]
    values = np.array([[refit[name].value for name in votes.systems] for refit in refits], float)
    errors = values.std(axis=0) * math.sqrt(len(prompts) - 1)
    by_prompt, by_both = (
        median(width(x) for x in leaderboard(own, SOME).ratings if x.low)
        for own in (replace(votes, annotators=None), votes)
    )
    jackknife = 2 * stats.t.ppf(0.975, len(prompts) - 1) * np.nanmedian(errors)
    assert by_prompt == pytest.approx(jackknife, rel=0.1)
    assert by_both > by_prompt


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
    assert "unit:inputs" in ours.result("rank", "a")["signature"]
    assert ours.result("left_share")["value"] == 2 / 3


@pytest.mark.parametrize("column", ["annotator", "judge"])
def test_the_command_reads_who_voted(run, write, column):
    rows = [Vote("a", "b", n % 7 < n % 4 + 2, annotator=f"p{n % 4}") for n in range(280)]
    lines = "".join(f"a,b,{'left' if x.score else 'right'},{x.annotator}\n" for x in rows)
    output = run(
        "score", "preferences", write("v.csv", f"left,right,winner,{column}\n{lines}"), "--json"
    )
    found, expected = output.result("rating", "a"), leaderboard(Votes.of(rows), SOME).ratings[0]
    assert found["low"] == pytest.approx(expected.low)
    assert "|random:items+annotators|" in found["signature"]
    assert "|random:items+annotators|" in output.result("left_share")["signature"]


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
    assert output.result("rank", "a")["reason"].startswith("Intervals and ranks need at least 5")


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
        ("left,right,winner\na,b,left\na,b,best", [], "v.csv, row 3: the winner is 'best'"),
        ("left,right,winner\na,b,", [], "only 1 vote with no winner"),
        ("model_a,model_b,winner\na,b,c", [], "one of 'model_a', 'model_b'"),
        ("left,right,winner\na, ,left", [], "row 2: has no system under 'right'"),
        ("left,right,winner\na,a,left", [], "no vote between two different systems"),
        ("left,right,choice\na,b,left", [], "no column 'winner'.* 'choice'. .* --winner"),
        ("x,y,winner\na,b,left", [], "no column 'left'.* 'x', 'y', 'winner'. .* --left"),
        ("model_a,y,winner\na,b,left", [], "no column 'model_b'.* --right"),
        ("left,right,winner\na,b,left", ["--annotator", "who"], "no column 'who'.* --annotator"),
        ("left,right,winner\na,b,left", ["--right", "left"], "cannot be both sides"),
        ("left,right,winner\na,b,1", ["--winner-codes", "1", "1.0"], "a different one each"),
        ("left,right,winner\na,b,left", ["--control"], "no column 'left_text'"),
    ],
)
def test_a_bad_table_is_refused(run, write, table, options, cause):
    with pytest.raises(InputError, match=cause):
        run("score", "preferences", write("v.csv", table), *options)
