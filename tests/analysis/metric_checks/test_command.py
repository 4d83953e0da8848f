import pytest

from manyvoices.errors import InputError

HEAD = "system,input,People,Good,errors,note\n"
ROWS = [f"s{s},d{d},{s + d},{s * s + d},{9 - s},fine\n" for s in range(4) for d in range(3)]
TABLE = HEAD + "".join(ROWS)


@pytest.fixture
def score(run, write):
    def score(*options, text=TABLE):
        return run(
            "score", "metrics", write("t.csv", text), "--human", "People", "--json", *options
        )

    return score


def test_every_column_of_numbers_is_a_metric_unless_some_are_named(score):
    found = score()
    assert found.result("correlation", "good")["value"] == 1
    assert found.result("misorder_rate", "errors")["value"] == 1
    assert "left out the column 'note', as it holds text" in found.err
    assert {x["subject"] for x in score("--metric", "Good").json["results"]} == {"Good"}
    assert score("--lower-is-better", "Errors").result("correlation", "errors")["value"] == 1


def test_the_order_of_rows_changes_nothing_and_gaps_are_counted(score):
    rows = [*ROWS[2:], "s0,d1,1,NA,9,\n"]
    found = score("--level", "global", "--pairs", text=HEAD + "".join(rows))
    assert found.json == score("--level", "global", "--pairs", text=HEAD + "".join(rows[::-1])).json
    assert found.result("correlation", "good")["n"] == 10
    assert "good: left out 2 of 12 cells" in found.err


def test_the_figures_are_drawn(score, tmp_path, data):
    text = (
        (data / "metaeval" / "realsumm_scores.csv")
        .read_text()
        .replace("litepyramid_recall", "people")
    )
    score("--metric", "rouge_2_recall", "js-2", "--pairs", "--figures", tmp_path / "f", text=text)
    for name in ("forest", "grid"):
        assert (tmp_path / "f" / f"{name}.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("system,input,m\na,1,2\n", [], "no column 'people'"),
        ("system,people,m\na,1,2\n", [], "no column 'input'"),
        ("system,input,people\na,1,2\n", [], "no column of a metric's scores"),
        (HEAD + ROWS[0], ["--metric", "bleu"], "no column 'bleu'"),
        (HEAD + ROWS[0], ["--lower-is-better", "ter"], "names 'ter', which is not being scored"),
        (HEAD + ROWS[0] + "s1,d0,1,high,1,\n", [], "row 3: under 'good', 'high' is not a number"),
        (HEAD + ROWS[0] + "s1,d0,1,inf,1,\n", [], "'inf' is not a number"),
        (HEAD + ROWS[0] * 2, [], "several rows for the input 'd0' of the system 's0'"),
        (HEAD + ",d0,1,1,1,\n", [], "row 2: has no system"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(score, text, options, message):
    with pytest.raises(InputError, match=message):
        score(*options, text=text)
