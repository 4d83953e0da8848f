import pytest

from manyvoices.errors import InputError
from manyvoices.scoring.qa.overlap import exact_match, f1, gives_away


@pytest.mark.parametrize(
    ("answer", "expected", "scores"),
    [
        ("the  U.S. Open!", "US open", (1, 1)),
        ("Roger Federer", "Federer", (0, 2 / 3)),
        ("Federer Roger", "Roger Federer", (0, 1)),
        ("very very good", "very good", (0, 0.8)),
        ("", "Federer", (0, 0)),
        ("«МОСКВА»", "Москва", (1, 1)),
        ("北京大学。", "北京", (0, 2 / 3)),
        ("नई दिल्ली।", "दिल्ली", (0, 2 / 3)),
        ("القاهرة،", "القاهرة", (1, 1)),
        ("cafe\u0301", "Café", (1, 1)),
        ("A", "a", (1, 1)),
        ("the", "A", (0, 0)),
    ],
)
def test_answers_are_compared_as_in_squad_in_any_script(answer, expected, scores):
    assert (exact_match(answer, expected), f1(answer, expected)) == pytest.approx(scores)


def test_a_question_gives_its_answer_away_only_by_whole_tokens():
    assert gives_away("Did a STORM stop it?", "The storm")
    assert gives_away("北京在哪里？", "北京")
    assert not gives_away("What did they brainstorm?", "storm")


@pytest.fixture
def score(run, write):
    def score(table, *options):
        score.said = run("score", "qa", write("mine.csv", table), "--json", *options)
        return {(x["measure"], x["subject"]): x["value"] for x in score.said.json["results"]}

    return score


def test_the_smallest_table_gives_the_papers_example(score):
    found = score("document,gold,prediction\nd,Nadal,Nadal\nd,Federer,Roger Federer\n")
    assert found == pytest.approx({("qa_exact_match", "mine"): 0.5, ("qa_f1", "mine"): 5 / 6})


def test_means_go_by_question_then_reference_then_document(score):
    rows = [
        "system,document,reference,question,expected,answer,verdict",
        *("a,d,1,Who?,Ann,Ann,yes", "a,d,1,Who?,Ann,she,1", "a,d,1,When?,May,,"),
        *("a,d,2,Where?,Rome,Rome,correct", "a,e,1,What?,tea,milk,no"),
        *(
            "b,d,1,Who?,Ann,Ann,",
            "b,d,1,When?,May,,",
            "b,d,2,Where?,Rome,,",
            "b,e,1,What?,tea,tea,true",
        ),
    ]
    found = score("\n".join(rows), "--pairs")
    assert found["qa_f1", "a"] == ((0.5 + 0) / 2 + 1) / 2 / 2
    assert found["qa_verdict", "a"] == ((1 + 0) / 2 + 1) / 2 / 2
    assert found["qa_verdict_difference", "a − b"] == -1
    assert "no verdict: 1 of the summaries" in score.said.err


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("document,answer\nd,x\n", "no column 'expected'"),
        ("document,expected,answer\nd,,x\n", "row 2: has no expected"),
        ("system,document,expected,answer\n,d,x,x\n", "row 2: has no system"),
        ("document,expected,answer,verdict\nd,x,x,maybe\n", "row 2: the verdict 'maybe'"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(score, table, cause):
    with pytest.raises(InputError, match=cause):
        score(table)


@pytest.mark.parametrize(("column", "measure"), [("worker", "qa_f1"), ("verifier", "qa_verdict")])
def test_intervals_allow_for_the_people_that_a_table_names(score, column, measure):
    def interval(heading):
        # One of the three people fails every answer, and the others pass them all.
        rows = [f"d{n},yes,{'yes,1' if n % 3 else 'no,0'},p{n % 3}\n" for n in range(60)]
        score(f"document,expected,answer,verdict,{heading}\n" + "".join(rows))
        return score.said.result(measure, "mine")

    unnamed, named = interval("remark"), interval(column)
    assert named["low"] < 0.2 < 0.5 < unnamed["low"]
    assert "|random:items+annotators|" in named["signature"]
