"""`score separability`, `baselines`, and the table of outputs that they read."""

import csv
import json
import math

import pytest

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.scoring.preferences.baselines import consensus, minimum_risk
from manyvoices.scoring.preferences.separability_results import histogram
from manyvoices.text.embeddings import SPELLING
from manyvoices.text.similarity import similarity
from methods.preferences.tasks.outputs import OutputsTask

WORDS = similarity("words", None)
VOTES = "annotator,prompt,left,right,winner\n"
# Self-alignments of 1 and 1/2 around a cross-alignment of 1/4, and 1/2 all through.
SAMPLES = {
    "q1": {"a": ["x y", "x y"], "b": ["x z", "w z"]},
    "q2": {"a": ["x p", "x q"], "b": ["x r", "x s"]},
}


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def table(write):
    def table(samples):
        rows = [
            {"input_id": key, "input": f"About {key}", "system": system, "output": text}
            for key, own in samples.items()
            for system, texts in own.items()
            for text in texts
        ]
        return write("outputs.json", json.dumps(rows))

    return table


@pytest.fixture
def score(run):
    return lambda *given: run("score", "separability", *given, "--json", "--resamples", 50)


@pytest.mark.parametrize(
    ("name", "expected"), [("cnndm", (0.3603, 0.8, 0.468)), ("samsum", (0.3196, 0.4067, 0.459))]
)
def test_the_published_ratings_give_the_reference_values(data, table, write, score, name, expected):
    samples, votes = {}, VOTES
    for row in rows_of(data / "preference" / f"separability_{name}.csv"):
        signs = {n: -1 if row[f"Input.id{n}"] == "2" else 1 for n in range(1, 6)}
        pairs = [[row[f"Input.model{m}_summary{n}"] for m in (1, 2)][:: signs[n]] for n in signs]
        sides = tuple(zip(*pairs, strict=True))
        key = samples.setdefault(sides, len(samples))
        for n, sign in signs.items():
            winner = ("tie", "right", "left")[int(row[f"Answer.pref{n}"]) * sign]
            votes += f"{row['WorkerId']},{key},a,b,{winner}\n"
    outputs = table({key: {"a": a, "b": b} for (a, b), key in samples.items()})
    output = score(outputs, "--votes", write("votes.csv", votes))
    measures = {"separability": 4, "consistency": 4, "separability_spearman": 3}
    assert tuple(round(output.result(x)["value"], n) for x, n in measures.items()) == expected
    assert all(x["n"] == 50 and x["low"] < x["value"] < x["high"] for x in output.json["results"])


def test_a_worked_case_by_input(table, score):
    results = score(table(SAMPLES), "--per-item").json["results"]
    found = {}
    for x in results:
        found.setdefault((x["measure"], x["subject"]), {})[x["item"]] = x["value"]
    assert found == {
        ("separability", None): {None: 0.375, "q1": 0.75, "q2": 0},
        ("self_alignment", "a"): {None: 0.75, "q1": 1, "q2": 0.5},
        ("self_alignment", "b"): {None: 0.5, "q1": 0.5, "q2": 0.5},
        ("cross_alignment", None): {None: 0.375, "q1": 0.25, "q2": 0.5},
    }


def test_scaling_takes_one_range_over_all_inputs(table, score, tmp_path):
    output = score(table(SAMPLES), "--scale", "--out", out := tmp_path / "out.csv")
    assert "scaled:True" in output.result("separability")["signature"]
    found = [float(x) for row in rows_of(out) for x in list(row.values())[3:7]]
    assert found == pytest.approx([1, 1 / 3, 0, 1, 1 / 3, 1 / 3, 1 / 3, 0])
    same = table({"q": {"a": ["x", "x"], "b": ["x"]}})
    assert score(same, "--scale").result("separability")["value"] == 0


def test_one_sample_on_a_side_is_enough_but_not_on_both(table, score):
    output = score(table({"q1": {"a": ["x y", "x y"], "b": ["x z"]}, "q2": {"a": "x", "b": "y"}}))
    assert [output.result("separability")[x] for x in ("value", "n")] == [0.5, 1]
    assert "two texts" in output.result("self_alignment", "b")["reason"]
    assert score(table({"q": {"a": "x", "b": "y"}})).result("separability")["value"] is None


@pytest.mark.parametrize(
    ("name", "one", "other", "expected"),
    [
        ("words", "The the cat.", "THE dog", 0.4),
        ("words", "我喜欢猫。", "我喜欢狗", 0.75),
        ("words", "Привет, мир", "__мир__", 2 / 3),
        ("words", "👍", "👎", 0),
        ("words", "", " ", 1),
        ("words", "", "x", 0),
        ("characters", "cat", "cats", 4 / 7),
        ("characters", "", "", 1),
        ("embeddings", "aaa aaa", "aaa aaa aaa aaa", 1),
        ("embeddings_by_length", "aaa aaa", "aaa aaa aaa aaa", math.exp(-1)),
    ],
)
def test_similarities(name, one, other, expected):
    assert similarity(name, lambda: SPELLING)([one, other])[0, 1] == pytest.approx(expected)


def test_consistency_follows_the_system_and_not_the_side(table, write, score, tmp_path):
    votes = (
        "r1,q1,a,b,left\nr1,q1,a,a,left\nr1,About q1,b,a,right\n"  # 1
        "r2,q1,a,b,left\nr2,q1,a,b,tie\nr3,q1,a,b,right\n"  # 1/2, and one vote alone
        "r1,q2,a,b,left\nr1,q2,b,a,left\nr1,q3,a,b,left\nr1,q2,a,c,left\n"  # 0
    )
    given = "--votes", write("votes.csv", VOTES + votes), "--out", tmp_path / "out.csv"
    output = score(table(SAMPLES), *given)
    assert [x["consistency"] for x in rows_of(given[-1])] == ["0.75", "0.0"]
    assert "three cases" in output.result("separability_spearman")["reason"]
    assert "not among the outputs: 'row 10', 'row 11'" in output.err


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (VOTES + "r,q1,a,b,best\n", "row 2: the winner is 'best'"),
        (VOTES + "r,q1,a,b,tie\n,q1,a,b,tie\n", "row 3: the annotator is empty"),
        (VOTES + "r,1,a,b,tie\n", "whose inputs have the ids 'q1', 'q2'"),
        ("prompt,left,right,winner\nq1,a,b,tie\n", "has no column 'annotator'"),
    ],
)
def test_faulty_votes_are_refused(table, write, score, votes, message):
    with pytest.raises(InputError, match=f"votes.csv.*{message}"):
        score(table(SAMPLES), "--votes", write("votes.csv", votes))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input,output\nq,x\n", "has no column 'system'"),
        ("input,system,output\nq,a,x\nq,,y\n", "row 3: the system's name is empty"),
        ("input,system,output\nq,a,x\nr,b,y\n", "no two systems"),
        ("input,system,output\nq,a,x.png\nq,b,y.png\n", "only texts"),
    ],
)
def test_faulty_outputs_are_refused(write, score, text, message):
    with pytest.raises(InputError, match=f"outputs.csv.*{message}"):
        score(write("outputs.csv", text))


@pytest.mark.parametrize("name", ["ID", "Input Id", "promptId"])
def test_other_names_for_columns_are_read_and_oddities_are_told(write, score, name):
    text = f"{name};Prompt;Model;Response\n7;1.png;a;x\n7;;a;\n7;2.png;A;x\n7;;a.;x\n"
    output = score(write("outputs.csv", text), "--per-item")
    assert {x["item"] for x in output.json["results"]} == {None, "7"}
    for said in ("have another: 'row 4'", "among the samples: 'row 3'", "'a', 'A'; 'a', 'a.'"):
        assert said in output.err


def test_values_that_differ_by_rounding_share_a_bar():
    assert [x["count"] for x in histogram([0.5 + n * 2**-53 for n in range(30)])] == [30]


def test_minimum_risk_is_the_most_typical_sample_that_is_not_blank():
    assert minimum_risk(["red fig", "red ripe fig", "ripe pear"], WORDS) == "red ripe fig"
    assert minimum_risk(["fig", "pear"], WORDS) == "fig"
    assert minimum_risk(["", "", "fig"], WORDS) == "fig"


def test_consensus_keeps_what_enough_samples_say_in_its_usual_order():
    samples = ["It rained. We left early.", "It rained hard. Dogs barked.", "We left early."]
    assert consensus(samples, WORDS, 0.5) == "It rained. We left early."
    assert "Dogs barked." in consensus(samples, WORDS, 0.3)
    assert consensus(samples, WORDS, 1) == consensus(["", " "], WORDS, 0.5) == ""
    assert consensus(["下雨了。狗叫。", "下雨了。", "下雨了。快走。"], WORDS, 0.5) == "下雨了。"


def test_baselines_are_written_as_a_table_of_outputs(run, table, write, tmp_path):
    outputs = table({"q": {"a": ["- fig", "- fig", "pear"], "b": ["x"]}})
    output = run("baselines", outputs, "--method", "mbr", "--out", out := tmp_path / "out.csv")
    assert "b (MBR) has no output for 1 input" in output.err
    [row] = rows_of(out)
    assert row == {"input_id": "q", "input": "About q", "system": "a (MBR)", "output": "'- fig"}

    # The apostrophe is for spreadsheets, and no part of the text.
    twice = write("twice.csv", out.read_text() + "q,,a (MBR),- fig\n")
    run("baselines", twice, "--method", "consensus", "--system", "a (MBR)", "--out", out)
    assert [x["system"] for x in rows_of(out)] == ["a (MBR) (consensus)"]
    assert OutputsTask({}).read_table(Source.open(twice)).rows[0].cells["output"] == "- fig"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--system", "c"], "there is no system 'c'"),
        (["--share", "50"], "at most 1"),
        (["--system", "b"], "gives no baseline.*lack of two texts"),
    ],
)
def test_baselines_that_cannot_be_made_write_nothing(run, table, tmp_path, options, message):
    outputs, out = table({"q": {"a": ["x", "x"], "b": ["x"]}}), tmp_path / "out.csv"
    with pytest.raises(InputError, match=message):
        run("baselines", outputs, "--method", "consensus", *options, "--out", out)
    assert not out.exists()
