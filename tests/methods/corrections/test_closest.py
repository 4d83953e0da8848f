"""The gold edits of a closest gold."""

from random import Random

import pytest

from manyvoices.scoring.corrections.closest_gold import closest_edits
from manyvoices.scoring.corrections.edits import apply_edits, common_lengths
from manyvoices.scoring.corrections.maxmatch import match


def outcome(source, output, correction):
    gold = closest_edits(source, output, correction)
    assert apply_edits(source, gold) == correction
    return match(source, output, [gold])[0]


@pytest.mark.parametrize(
    ("source", "output", "correction", "counts"),
    [
        ("I has a apple", "I have a apple", "I have an apple", (1, 1, 2)),
        ("I has a apple", "I have the apple", "I have an apple", (1, 2, 2)),
        ("I has a apple", "I have apple", "I have a apple", (1, 2, 1)),
        ("he go home", "he has went home", "he has gone home", (1, 2, 2)),
        ("I saw cat", "I saw a cat", "I saw a black cat", (1, 1, 2)),
        ("discuss about plan", "discuss plan", "discuss the plan", (1, 1, 2)),
        ("had a performance", "had performance", "had performances", (1, 1, 2)),
        ("He play often chess", "He often play chess", "She often play go", (1, 1, 3)),
        # What the corrector undid, or put back in another form, is wrong.
        ("I have a apple", "I have apple", "I have an apple", (0, 1, 1)),
        ("a lot of cats", "much cats", "many cats", (0, 1, 1)),
        ("plays often chess", "plays chess often", "often plays chess", (0, 1, 1)),
        ("we often play", "we play often", "we often play .", (0, 1, 1)),
        ("he is a boys", "", "he are boys", (0, 1, 1)),
    ],
)
def test_an_edit_is_right_if_it_was_left_standing(source, output, correction, counts):
    assert outcome(source.split(), output.split(), correction.split()).counts == counts


def changed(tokens, words, random):
    tokens = list(tokens)
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(tokens))
        end = start + random.randint(0, 3)
        if random.random() < 0.2:
            tokens[start:end] = tokens[start:end][::-1]
        else:
            tokens[start:end] = random.choices(words, k=random.randint(0, 2))
    return tokens


def distance(one, other):
    return len(one) + len(other) - 2 * common_lengths(one, other)[0][0]


@pytest.mark.parametrize("letters", ["ab", "abcd", "abcdefghijklmnop"])
def test_precision_is_one_if_the_corrector_undid_nothing_however_words_repeat(letters):
    random, checked = Random(0), 0
    for _ in range(700):
        source = random.choices(letters, k=random.randint(0, 10))
        output = changed(source, letters, random)
        correction = changed(output, letters, random)
        correct, proposed, gold = outcome(source, output, correction).counts
        # Nothing was undone if the output lies on a shortest way from the source to the correction.
        if distance(source, correction) == distance(source, output) + distance(output, correction):
            checked += 1
            assert (correct, gold > correct) == (proposed, output != correction)
        elif source == correction:
            assert correct == gold == 0
    assert checked > 200


def test_the_systems_edits_are_right_and_the_correctors_missed_even_side_by_side():
    random = Random(0)
    for _ in range(500):
        # Each word is one character, so that none looks like another.
        words = map(chr, range(0x4E00, 0x4F00))
        source, output, correction = [], [], []
        for _ in range(random.randint(1, 8)):
            old, new = ([next(words) for _ in range(random.randint(0, 2))] for _ in range(2))
            who = random.choice(["nobody", "system", "corrector"])
            source += old
            output += new if who == "system" else old
            correction += old if who == "nobody" else new
        found = outcome(source, output, correction)
        assert all(found.right)
        assert apply_edits(source, found.proposed) == output
        missed = [edit for edit in found.gold if edit.output_start is None]
        added = {word for edit in missed for word in edit.alternatives[0].split()}
        assert added == set(correction) - set(output)
