import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.scoring.corrections.edits import KINDS, apply_edits, extract_edits
from manyvoices.scoring.corrections.tokens import tokens

WORDS = st.lists(
    st.sampled_from(["a", "A", "the", "teh", "cat", "cats", ",", ".", "猫"]), max_size=12
)


@given(WORDS, WORDS)
def test_applying_the_edits_to_the_source_gives_the_correction(source, target):
    edits = extract_edits(source, target)
    assert apply_edits(source, edits) == target
    assert bool(edits) == (source != target)
    assert all(
        x.kind in KINDS and x.alternatives != (" ".join(source[x.start : x.end]),) for x in edits
    )


@given(st.text(max_size=40), st.text(max_size=40), st.booleans())
def test_that_holds_for_any_text(source, target, tokenised):
    before, after = tokens(source, tokenised), tokens(target, tokenised)
    assert apply_edits(before, extract_edits(before, after)) == after


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("I saw cat.", "I saw a cat.", [(2, 2, "a", "insertion")]),
        ("We discussed about it", "We discussed it", [(2, 3, "", "deletion")]),
        ("Well I go", "Well, I go!", [(1, 1, ",", "punctuation"), (3, 3, "!", "punctuation")]),
        ("i beleive it", "I believe it", [(0, 1, "I", "case"), (1, 2, "believe", "spelling")]),
        ("He plays often chess", "He often plays chess", [(1, 3, "often plays", "order")]),
        ("alot of fun", "a lot of fun", [(0, 1, "a lot", "spelling")]),
        ("He did a mistake", "He made a mistake", [(1, 2, "made", "replacement")]),
        ("Я жыву в Москве.", "Я живу в Москве.", [(1, 2, "живу", "spelling")]),
        ("Це мій компютер", "Це мій комп’ютер", [(2, 3, "комп’ютер", "spelling")]),
        ("我昨天去学校。", "我昨天去了学校。", [(4, 4, "了", "insertion")]),
        ("Caf\u00e9,  please\r\n", "Cafe\u0301 , please", []),
    ],
)
def test_edits_have_their_places_and_kinds(source, target, expected):
    edits = extract_edits(tokens(source), tokens(target))
    assert [(x.start, x.end, *x.alternatives, x.kind) for x in edits] == expected


def test_tokenised_text_is_cut_at_spaces_unless_it_was_just_typed():
    assert tokens("It's 3.5 e-mails, ok") == ["It's", "3.5", "e-mails", ",", "ok"]
    assert tokens("Mr. X does n't", True) == ["Mr.", "X", "does", "n't"]
    assert tokens("Mr. X 's here, ok", True, {"Mr."}) == ["Mr.", "X", "'s", "here", ",", "ok"]
