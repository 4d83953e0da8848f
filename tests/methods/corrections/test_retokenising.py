"""Outputs that are cut or spelt otherwise than their source."""

import re

import pytest

from manyvoices.errors import InputError
from manyvoices.scoring.corrections.edits import extract_edits
from manyvoices.scoring.corrections.retokenise import Retokeniser, mixed_marks
from manyvoices.scoring.corrections.tokens import tokens

GOLD = "S He do n't go , Mr. Li .\nA 1 2|||V|||does|||REQUIRED|||-NONE-|||0\n"


@pytest.mark.parametrize(
    ("source", "reference", "text"),
    [
        ("He do n't go , Mr. Li .", "He does n't go , Mr. Li .", "He doesn’t go, Mr. Li."),
        ("He dont go .", "He does n't go .", "He doesn't go."),
        ("He don't go .", "He doesn't go .", "He doesn’t go ."),
        ("He don’t go .", "He doesn't go .", "He doesn’t go ."),
        ("He doesn’t goes .", "He doesn’t go .", "He does n't go ."),
        ("I ca n't , can not .", "I ca n't , can not .", "I can't, cannot."),
        ("John book cost $ 3.50 .", "John 's book costs $ 3.50 .", "John's book costs $3.50."),
        ("a well - known U.S. firm", "a well - known U.S. firm .", "a well-known U.S. firm."),
        ("a e-mail", "an e-mail", "an e - mail"),
        ("He say `` go '' .", "He says `` go '' .", "He says “go”."),
        ("He say “ go ” .", "He says “ go ” .", 'He says "go".'),
        ("He said go .", "He said “ go ” .", 'He said "go".'),
        ("a -LRB- b -RRB- it 's", "a -LRB- b -RRB- it 's", "a (b) it &apos;s"),
        ("l' homme est la", "l' homme est là", "l’homme est la\u0300"),
        ("我 去 公 元 。", "我 去 公 园 。", "我去公园。"),
        ("It is bag.", "It is my bag.", "It is my bag ."),
        # These are real changes, and stay.
        ("every day , alot", "everyday , a lot", "everyday , a lot"),
        ("home.He left", "home . He left", "home . He left"),
        ("a well known man", "a well-known man", "a well-known man"),
    ],
)
def test_a_text_gets_the_tokens_of_its_source_and_gold(source, reference, text):
    gold = extract_edits(source.split(), reference.split())
    assert Retokeniser(source.split(), [gold], True).tokens(text) == reference.split()


@pytest.mark.parametrize("text", ['He doesn\'t say "go".', "He does n't say “ go ” ."])
def test_that_holds_for_a_raw_source(text):
    source = tokens("He doesn’t say “go”.")
    assert Retokeniser(source, [], False).tokens(text) == source


def test_a_stray_curly_mark_does_not_make_a_corpus_mixed():
    assert mixed_marks([["it's"]] * 20 + [["it’s", "“", '"']]) == {'"'}


def test_the_command_aligns_unless_it_is_told_not_to(run, write):
    files = "--gold", write("g.m2", GOLD), "--hypothesis", write("s.txt", "He doesn’t go, Mr. Li.")
    assert "1 line were aligned" in run("score", "corrections", *files).err
    for options, value, stamp in (((), 1, "aligned"), (("--exact-tokens",), 0, "exact")):
        found = run("score", "corrections", *files, *options, "--json").result("precision", "s")
        assert (found["value"], f"|tokens:{stamp}|" in found["signature"]) == (value, True)


def test_the_command_stops_at_words_that_only_a_segmenter_can_cut(run, write):
    gold = write("g.m2", "S 我们 明天 去 公园 。\n")
    with pytest.raises(InputError, match=r"line 1: is not cut into words.*--exact-tokens"):
        run(
            "score",
            "corrections",
            "--gold",
            gold,
            "--hypothesis",
            write("s.txt", "我们明天去公园。"),
        )


def test_jfleg_scores_alike_with_its_tokenisation_undone(run, write, data):
    folder = data / "corrections" / "jfleg"
    text = (folder / "jfleg_test.95.cor").read_text("utf-8")
    raw = re.sub(r" (n't|'(?:s|m|d|re|ve|ll)|[.,!?;:])(?=\s)", r"\1", text).replace("'", "’")
    files = "--gold", folder / "test.ref.m2", "--hypothesis", write("raw.txt", raw)
    found = run("score", "corrections", *files, "--json").result("f0.5", "raw")
    assert found["value"] == pytest.approx(0.5028, abs=0.002)
