import csv
import json

import pytest

from manyvoices.errors import InputError
from manyvoices.stats.divergence import kl
from tests.support.studies import reference

pytestmark = pytest.mark.method("commonsense")

PEOPLE = [8, 3, 1, 0]
MATCHED = (
    "item,answer,count,cluster\nq1,tea,4,q1.0\nq1,x,3,q1.2\nq1,y,2,Wrong\nq1,,1,q1.0\nq1,z,1,\n"
)


@pytest.fixture
def score(run, write):
    def score(predictions, people=None, *options):
        files = write("people.jsonl", people or reference()), write("mine.v1.csv", predictions)
        arguments = "--reference", files[0], "--predictions", files[1], "--json", *options
        return run("score", "distribution", *arguments)

    return score


def test_a_cluster_column_is_the_matching_and_blanks_are_wrong(score):
    printed = score(MATCHED)
    assert printed.result("kl", "mine.v1")["value"] == pytest.approx(kl(PEOPLE, [4, 0, 3, 4]))
    assert [(x["measure"], x["subject"], x["n"]) for x in printed.json["results"]] == [
        ("kl", "mine.v1", 1),
        ("kl_rescaled", "mine.v1", 1),
        ("kl_ceiling", "mine.v1", 1),
        ("kl_baseline", None, 1),
        ("kl_difference", "mine.v1 − (baseline)", 1),
        ("kl_p", "mine.v1 − (baseline)", 1),
    ]
    assert list(printed.json["results"][0]) == [
        *("measure", "subject", "value", "low", "high", "n", "reason", "signature")
    ]


def test_automatic_clusters_leave_peoples_side_unsmoothed_and_the_signature_says_so(score):
    result = score(MATCHED, reference(clustering="automatic")).result("kl", "mine.v1")
    assert result["value"] == pytest.approx(kl(PEOPLE, [4, 0, 3, 4], smooth_people=False))
    assert "clusters:automatic" in result["signature"]


@pytest.mark.parametrize(
    "predictions",
    [
        "item,label\nq1,MAKE TEA\nq1,ｍａｋｅ tea\nq1,\nq1,kill germs\n",
        '{"q1": ["make tea", "make  tea", "", "kill germs"]}',
        '{"question_id": "q1", "ranked_answers": ["for tea", "for tea", null, "kill germs"]}',
        json.dumps([{"item": "q1", "answer": x} for x in ("for tea", "for tea", "", "kill germs")]),
    ],
    ids=["table", "lists", "ranked", "records"],
)
def test_equal_answers_need_no_model_in_any_layout(score, predictions):
    result = score(predictions).result("kl", "mine.v1")
    assert result["value"] == pytest.approx(kl(PEOPLE, [2, 0, 1, 1]))
    assert "matches:exact" in result["signature"]


def test_gaps_and_unequal_numbers_of_answers_are_reported(score):
    table = "system,item,answer,count\na,q1,for tea,5\na,q2,for tea,5\nb,q1,for tea,50\nb,q9,x,1\n"
    table += "b,q2,for tea,50\n"
    printed = score(
        table,
        reference()
        + reference(key="q2")
        + reference(key="q3", clusters=None)
        + reference(key="q4"),
    )
    assert [printed.result("kl", name)["n"] for name in "ab"] == [2, 2]
    assert printed.result("kl_ceiling", "a")["value"] > printed.result("kl_ceiling", "b")["value"]
    for note in (
        "'q3'",
        "No system has predictions, so left out: 1 question ('q4')",
        "'q9'",
        "(median: a 5, b 50)",
    ):
        assert note in printed.err


@pytest.mark.parametrize(
    ("predictions", "reason"),
    [("item,answer\nq9,tea\n", "no predictions"), ("item,answer\nq1,tea\n", "cannot be loaded")],
)
def test_an_undefined_score_has_a_reason_and_the_command_succeeds(score, predictions, reason):
    result = score(predictions).result("kl", "mine.v1")
    assert (result["value"], result["low"], result["n"]) == (None, None, 0)
    assert reason in result["reason"]


def test_the_same_input_gives_the_same_output_and_the_options_govern_intervals(score):
    people = "".join(reference(key=f"q{n}") for n in range(9))
    table = "item,answer,count\n" + "".join(f"q{n},for tea,{n * n + 1}\n" for n in range(9))
    first = score(table, people).result("kl", "mine.v1")
    assert first["low"] < first["value"] < first["high"]
    assert score(table, people).result("kl", "mine.v1") == first
    usual, reseeded = score(table, people), score(table, people, "--seed", 1)
    assert reseeded.result("kl", "mine.v1")["low"] == first["low"]
    ceilings = {x.result("kl_ceiling", "mine.v1")["value"] for x in (usual, reseeded)}
    assert len(ceilings) == 2
    assert score(table, people, "--resamples", 0).result("kl", "mine.v1")["low"] is None


def test_the_table_shows_names_literally(run, write):
    files = (
        write("r.jsonl", reference()),
        write("p.csv", "system,item,answer\n[bold]a,q1,for tea\n"),
    )
    printed = run("score", "distribution", "--reference", files[0], "--predictions", files[1])
    assert printed.out.splitlines()[1].split()[:2] == ["kl", "[bold]a"]


def test_cluster_then_match_then_score_equals_scoring_in_one_step(
    run, write, tmp_path, model, score
):
    people = reference(clusters=None, source="kept")
    table = "item,answer,count\nq1,a cup of tea,3\nq1,=HYPERLINK(1),1\nq1,cook pasta,2\nq1,,1\n"
    clusters, matches = tmp_path / "clusters.jsonl", tmp_path / "matches.csv"
    run("cluster", write("raw.jsonl", people), "--out", clusters)
    record = json.loads(clusters.read_text("utf-8"))
    assert record["metadata"].items() >= {"clustering": "automatic", "source": "kept"}.items()
    tea = {"count": 8, "answers": ["make tea", "Make  Tea", "for tea"]}
    assert record["answers"]["clusters"]["q1.0"] == tea

    run("match", "--reference", clusters, "--predictions", write("p.csv", table), "--out", matches)
    assert list(csv.reader(matches.read_text("utf-8").splitlines())) == [
        ["item", "answer", "count", "cluster"],
        ["q1", "a cup of tea", "3", "q1.0"],
        ["q1", "cook pasta", "2", "q1.1"],
        ["q1", "", "1", "wrong"],
        ["q1", "'=HYPERLINK(1)", "1", "wrong"],
    ]
    stepwise = score(matches.read_bytes(), clusters.read_bytes()).result("kl", "mine.v1")
    assert stepwise["value"] == score(table, people).result("kl", "mine.v1")["value"]


def test_match_needs_clusters(run, write, tmp_path):
    files = write("r.jsonl", reference(clusters=None)), write("p.csv", MATCHED)
    with pytest.raises(InputError, match="has no clusters"):
        run("match", "--reference", files[0], "--predictions", files[1], "--out", tmp_path / "o")


def test_a_matching_to_other_clusters_does_not_pass_unremarked(score):
    assert not score("item,answer,cluster\nq1,make tea,q1.0\n").err
    assert "other clusters?" in score("item,answer,cluster\nq1,make tea,q1.1\n").err
