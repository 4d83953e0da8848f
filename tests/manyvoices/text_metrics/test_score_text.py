"""`score text`."""

import csv
import json
import sys

import pytest

from manyvoices.errors import InputError

HEAD = "system,input,candidate,reference\n"
TEXTS = ["the ferry sails on Friday at noon", "a storm is coming from the west", "cats sleep"]
WANTED = ["the ferry sails on Monday at noon", "a storm is coming from the sea", "the cats sleep"]
TABLE = HEAD + "".join(
    f"{system},{n},{text},{WANTED[n]}\n"
    for system, texts in (("a", TEXTS), ("b", WANTED))
    for n, text in enumerate(texts)
)


@pytest.fixture
def score(run, write):
    return lambda table, *more, name="t.csv": run(
        "score", "text", write(name, table), "--json", *more
    )


@pytest.mark.parametrize("name", ["BLEU", "CHRF"])
def test_a_systems_figure_and_signature_are_sacrebleus(score, name):
    import sacrebleu

    metric = getattr(sacrebleu, name)()
    found = score(TABLE + "a,2,cats sleep,a cat sleeps\n").result(name.lower(), "a")
    assert (
        found["value"] == metric.corpus_score(TEXTS, [WANTED, [None, None, "a cat sleeps"]]).score
    )
    assert metric.get_signature().format().replace("version", "sacrebleu") in found["signature"]
    assert found["low"] < found["value"] < found["high"]
    assert found["n"] == 3


def test_means_pairs_and_the_order_of_rows(score):
    output = score(TABLE, "--pairs")
    assert output.result("rouge1_recall", "a")["value"] == pytest.approx((12 / 7 + 2 / 3) / 3)
    assert output.result("bleu_mean", "b")["value"] == pytest.approx(100)
    # The gaps are -1/7, -1/7 and -1/3, and three are too few to tell the systems apart.
    gap = output.result("rouge1_recall_difference", "a − b")
    assert gap["high"] == pytest.approx(-13 / 63 + 4.302653 * 4 / 63, abs=1e-6)
    assert output.result("rouge1_recall_p", "a − b")["value"] == 0.25
    assert score(HEAD + "\n".join(TABLE.split("\n")[:0:-1]), "--pairs").out == output.out


def test_each_texts_scores_are_written_with_the_columns_to_keep(score, write, tmp_path):
    table = "system,document,summary,People\n=a,d,x y,4\n=a,e,x,2\n"
    options = ["--references", write("r.csv", "document,text\nd,q\nd,x z\n"), "--keep", "People"]
    output = score(table, *options, "--metric", "chrf", "--rouge", "su4", "--out", tmp_path / "o")
    with (tmp_path / "o").open(encoding="utf-8") as file:
        head, first, second = csv.reader(file)
    assert head[:5] == ["system", "input", "people", "chrf", "rougeSU4_precision"]
    assert first[:3] == ["'=a", "d", "4"]
    assert float(first[4]) == pytest.approx(1 / 3)
    assert second[2:] == ["2", "", "", "", ""]
    assert "left out 1 text with no reference, for 'e'" in output.err


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("m.csv", "output,ref1,ref2\nx y,q,x z\n"),
        ("m.jsonl", json.dumps({"id": 7, "prediction": "x y", "references": ["q", "x z"]})),
    ],
)
def test_other_layouts(score, name, table):
    assert score(table, name=name).result("rouge1_f1", "m")["value"] == 0.5


def test_accents_in_another_unicode_form_get_a_note(score):
    assert "NFC" in score(HEAD + "a,1,cafe\u0301,café\n").err
    assert not score(HEAD + "a,1,café,café\n").err


def test_mauve_needs_enough_texts(score, model):
    rows = [
        f"same,{n},{n} cats,{n} cats\nfar,{n},Tax law of {1900 + n},{n} cats\n" for n in range(20)
    ]
    output = score(HEAD + "".join(rows) + "few,0,a,b\n", "--metric", "mauve", "embedding")
    assert output.result("mauve", "same")["value"] == pytest.approx(1)
    assert output.result("mauve", "far")["value"] < 0.01
    assert "20 texts" in output.result("mauve", "few")["reason"]
    assert output.result("embedding_similarity", "same")["value"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("table", "options", "said"),
    [
        ("system,input,candidate\na,1,x\n", [], "needs a column reference"),
        (HEAD + "a,1,x,y\na,1,z,y\n", [], "row 3: 'a' has another text for '1'"),
        (HEAD + "a,,x,y\n", [], "row 2: has no input"),
        (HEAD + "a,1,,y\n", [], "the column 'candidate' is empty"),
        (HEAD + "a,1,x,\n", [], "no text has a reference"),
        ("system,output,reference\na,x,y\na,x,y\nb,x,y\n", [], "needs a column input"),
        (TABLE, ["--rouge", "Q"], "no ROUGE 'Q'"),
        (TABLE, ["--keep", "reference"], "--out, which is not given"),
    ],
)
def test_bad_input_is_named(score, table, options, said):
    with pytest.raises(InputError, match=said):
        score(table, *options)


def test_without_the_extra_it_says_how_to_get_it(score, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install '\.\[models\]'"):
        score(TABLE, "--metric", "bertscore")
