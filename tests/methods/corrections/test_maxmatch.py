"""MaxMatch, its results, and `score corrections`."""

import random

import numpy as np
import pytest

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling
from manyvoices.scoring.corrections import scores
from manyvoices.scoring.corrections.edits import Edit, extract_edits
from manyvoices.scoring.corrections.m2 import read_lines, read_m2
from manyvoices.scoring.corrections.maxmatch import SentenceMatch, choose, match

GOLD = "S a b\nA 0 1|||T|||x|||REQUIRED|||-NONE-|||0\n\n"


def outcome(source, hypothesis, *gold):
    edits = [Edit(start, end, tuple(texts)) for start, end, *texts in gold]
    return match(source.split(), hypothesis.split(), [edits])[0]


def counted(correct, proposed, gold):
    edit = Edit(0, 0, ("x",))
    return SentenceMatch([edit] * proposed, [n < correct for n in range(proposed)], [edit] * gold)


@pytest.mark.parametrize(
    ("hypothesis", "gold", "counts", "values"),
    [
        ("worked/hyp.txt", "rg.m2", [1, 2, 2], [0.5, 0.5, 0.5]),
        ("worked/hyp.txt", "cg.m2", [2, 2, 3], [1, 0.6667, 0.9091]),
        ("jfleg/jfleg_test.95.cor", "test.ref.m2", [461, 699, 1788], [0.6595, 0.2578, 0.5028]),
        ("jfleg/test.ref0", "test.ref.m2", [2518, 2679, 2534], [0.9399, 0.9937, 0.9502]),
        (
            "ua_gec/first300.annotator0.txt",
            "first300.annotator1.m2",
            [162, 271, 381],
            [0.5978, 0.4252, 0.5529],
        ),
    ],
)
def test_the_counts_are_the_official_scorers(run, data, hypothesis, gold, counts, values):
    path = data / "corrections" / hypothesis
    blocks = read_m2(Source.open(path.with_name(gold)), ProgressReporter())
    sentences = zip(blocks, read_lines(Source.open(path)), strict=True)
    found = [x.counts for x in choose(match(x.tokens, y.split(), x.golds) for x, y in sentences)]
    assert np.sum(found, axis=0).tolist() == counts
    results = scores.results("s", dict(enumerate(found)), {}, Resampling())
    assert [x.value for x in results] == pytest.approx(values, abs=5e-5)
    assert len(found) == 1 or all(x.low < x.value < x.high for x in results)
    command = run(
        "score", "corrections", "--gold", path.with_name(gold), "--hypothesis", path, "--json"
    )
    assert [x["value"] for x in command.json["results"][:3]] == [x.value for x in results]


@pytest.mark.parametrize(
    ("source", "hypothesis", "gold", "counts"),
    [
        ("a b c d", "x b c y", [], (0, 1, 0)),
        ("a b c d e", "x b c d y", [], (0, 2, 0)),
        ("a b c d", "x b c y", [(0, 4, "x b c y")], (1, 1, 1)),
        ("a b c d e", "x b c d y", [(0, 5, "x b c d y")], (0, 2, 1)),
        ("a b", "x y", [(0, 1, "z", "x")], (1, 2, 1)),
        ("a", "x", [(0, 1, ""), (1, 1, "x")], (2, 2, 2)),
        ("a", "a x x", [(1, 1, "x")], (1, 2, 1)),
        ("a", "a x x", [(1, 1, "x"), (1, 1, "x")], (2, 2, 2)),
        # The first "b" that could be inserted at 2 is not the one on the best path.
        ("a a a c", "a c b a b a", [(1, 1, "c b"), (2, 2, "b"), (3, 4, "")], (2, 3, 3)),
        # Insertions at one place count only in the gold's order.
        ("a b", "a x y b", [(1, 1, "y"), (1, 1, "x")], (1, 2, 2)),
        ("a b", "a x y b", [(1, 1, "x"), (1, 1, "y")], (2, 2, 2)),
        # An insertion that has lost its turn does not split the edits around it either.
        ("d", "d x e a", [(1, 1, "a"), (1, 1, "e"), (1, 1, "x")], (1, 2, 3)),
        ("c", "b g e c", [(0, 0, "e"), (0, 0, "b")], (1, 2, 2)),
        # So do all other edits.
        ("a b", "x y", [(1, 2, "y"), (0, 1, "x")], (1, 2, 2)),
        ("a b", "a x", [(0, 1, "a")], (0, 1, 1)),
        ("a b", "", [(0, 2, "")], (1, 1, 1)),
        ("", "a", [(0, 0, "a")], (1, 1, 1)),
        ("", "", [(0, 0, "a")], (0, 0, 1)),
    ],
)
def test_changes_are_read_as_the_gold_reads_them(source, hypothesis, gold, counts):
    assert outcome(source, hypothesis, *gold).counts == counts


def test_only_a_right_edit_keeps_its_unchanged_words():
    found = outcome("had a great show last night", "had great show last week", (0, 3, "had great"))
    assert [(x.start, x.end, *x.alternatives) for x in found.proposed] == [
        (0, 3, "had great"),
        (5, 6, "week"),
    ]
    assert found.right == [True, False]


def test_a_correction_in_which_no_word_repeats_is_wholly_right_by_its_own_edits():
    draw = random.Random(0)
    for _ in range(500):
        source = [f"old{n}" for n in range(draw.randrange(15))]
        target = [x for x in source if draw.random() < 0.8]
        for n in range(draw.randrange(5)):
            target.insert(draw.randint(0, len(target)), f"new{n}")
        gold = extract_edits(source, target)
        assert match(source, target, [gold])[0].counts == (len(gold),) * 3


@pytest.mark.parametrize(
    ("before", "worse", "better"),
    [
        ((0, 0, 0), (0, 1, 0), (1, 2, 9)),
        ((9, 9, 9), (1, 2, 9), (0, 1, 0)),
        ((0, 0, 0), (1, 1, 1), (2, 2, 2)),
        ((0, 0, 0), (0, 2, 0), (0, 1, 3)),
    ],
)
def test_the_annotator_is_chosen_by_the_running_score(before, worse, better):
    chosen = choose([[counted(*before)], [counted(*worse), counted(*better)]])
    assert chosen[1].counts == better


def test_no_edits_score_one_and_no_sentences_nothing():
    idle = scores.results("s", {"1": (0, 0, 0)}, {}, Resampling(), "closest_")
    assert {x.measure: x.value for x in idle} == {f"closest_{x}": 1 for x in scores.MEASURES}
    assert [(x.value, x.n, x.reason) for x in scores.results("s", {}, {}, Resampling())] == [
        (None, 0, "There are no sentences to score.")
    ] * 3


def difference(one, other, resamples=1000):
    counts = ({str(n): (x, 1, 1) for n, x in enumerate(own)} for own in (one, other))
    return scores.difference("f0.5", ("a", "b"), *counts, {}, Resampling(resamples))


def test_a_difference_is_paired_on_shared_sentences():
    pair = difference([1] * 30 + [0] * 80, [0] * 20 + [1] * 20 + [0] * 60, 10_000)
    gap, test = pair.results
    # Here F0.5 is a mean, so the error is known: the root of (0.3 - 0.1²) / 100.
    assert (gap.value, gap.n) == (pytest.approx(0.1), 100)
    assert (gap.low, gap.high, test.value) == pytest.approx((-0.005, 0.205, 0.063), abs=0.01)
    assert test.signature.startswith("f0.5_p|test:paired-jackknife|correction:holm")


@pytest.mark.parametrize(
    ("one", "other", "resamples", "p"),
    [
        ([1, 0], [1, 0], 1000, 1),
        ([1, 1, 1], [0, 0, 0], 1000, 0.25),
        ([1, 1, 1], [0, 0, 0], 0, 0.25),
        ([1], [0], 1000, None),
        ([1], [], 1000, None),
    ],
)
def test_p_is_cautious_where_there_is_no_error(one, other, resamples, p):
    test = difference(one, other, resamples).results[1]
    assert (test.value, bool(test.reason)) == (p, p is None)


def test_the_command_scores_systems_pairs_and_doing_nothing(run, write):
    files = write("good.v1.txt", "x b\nx b\n"), write("s.1", "x b\n\n"), write("s.2", "\n\n")
    gold = write("gold.m2", GOLD * 2)
    output = run(
        "score", "corrections", "--gold", gold, "--hypothesis", *files, "--pairs", "--json"
    )
    assert [output.result(x, "good.v1")["value"] for x in scores.MEASURES] == [1, 1, 1]
    assert output.result("f0.5_difference", f"good.v1 − {files[1]}")["value"] == 0.5
    assert output.result("f0.5_p", f"good.v1 − {files[2]}")["value"] == 1
    assert output.result("f0.5_baseline")["value"] == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a\nb\n\n", "has 3 lines, but .*gold.m2 has 2 sentences"), (GOLD, "is an M2 file")],
)
def test_the_command_refuses_a_hypothesis_that_does_not_fit(run, write, text, cause):
    gold = write("gold.m2", GOLD * 2)
    with pytest.raises(InputError, match=cause):
        run("score", "corrections", "--gold", gold, "--hypothesis", write("s.txt", text))
