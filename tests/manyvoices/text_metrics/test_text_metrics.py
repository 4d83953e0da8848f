"""Each metric, against its usual package or a published example."""

import csv
import importlib.util
import math
import random
from collections import defaultdict

import numpy as np
import pytest

from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.embeddings import unit_vectors
from manyvoices.text.similarity import similarity
from manyvoices.text_metrics import mauve, perplexity, rouge
from manyvoices.text_metrics.catalogue import METRICS
from tests.support.needs import SMALL_ENCODER, lacking, need_the_extra

CANDIDATES = ["The ferry won't sail on Friday, 3 May.", "a storm, a storm_warning", "Cats sleep."]
REFERENCES = [
    ["Friday's ferry does not sail.", "No ferry on 3 May."],
    ["There is a warning of a storm."],
    ["Roads shut.", "The cats are asleep.", "Sleep"],
]


def scores(family, candidates, references, model=None):
    found = METRICS[family].score(candidates, references, ProgressReporter(), model)
    return {x.name: x.values for x in found}


def rouge_of(kind, candidate, reference):
    return [
        x.values[0]
        for x in rouge.score([candidate], [[reference]], ProgressReporter(), None, [kind])
    ]


def assert_equals_rouge_score(candidates, references):
    from rouge_score.rouge_scorer import RougeScorer

    kinds = ["1", "2", "3", "L"]
    package = RougeScorer([f"rouge{x}" for x in kinds])
    theirs = [package.score_multi(*x) for x in zip(references, candidates, strict=True)]
    ours = [x.values for x in rouge.score(candidates, references, ProgressReporter(), None, kinds)]
    expected = [[y for kind in kinds for y in x[f"rouge{kind}"]] for x in theirs]
    np.testing.assert_allclose(np.transpose(ours), expected, atol=1e-12)


def test_rouge_equals_the_package():
    assert_equals_rouge_score([*CANDIDATES, "", "one"], [*REFERENCES, ["a b"], ["one"]])


def test_rouge_equals_the_package_on_real_summaries(data):
    def rows(name):
        with (data / "realsumm" / name).open(encoding="utf-8") as file:
            return [x for x in csv.DictReader(file) if x["text"].isascii()]

    references = {x["document"]: [x["text"]] for x in rows("references.csv")}
    summaries = [x for x in rows("summaries.csv") if x["document"] in references][::15]
    assert len(summaries) > 100
    assert_equals_rouge_score(
        [x["text"] for x in summaries], [references[x["document"]] for x in summaries]
    )


@pytest.mark.parametrize(
    ("candidate", "reference", "recall"),
    [
        ("Кошка спит", "кошка громко спит дома", 1 / 2),
        ("猫在睡觉", "狗在睡觉", 3 / 4),
        ("ねこが好き", "いぬが好き", 3 / 5),
        ("แมวกิน", "หมากิน", 3 / 5),
        ("बिल्ली सोती है", "बिल्ली खाती है", 2 / 3),
        ("القطة نائمة", "القطة جائعة", 1 / 2),
        ("cafe\u0301 noir", "café cafè", 1 / 2),
    ],
)
def test_rouge_drops_no_script(candidate, reference, recall):
    _, found, f1 = rouge_of("1", candidate, reference)
    assert found == pytest.approx(recall)
    assert f1 == pytest.approx(similarity("words", None)([candidate, reference])[0, 1])
    assert all(x == pytest.approx(1) for x in scores("rouge", [reference], [[reference]]).values())


@pytest.mark.parametrize(
    ("kind", "candidate", "reference", "f1"),
    [  # The first five are in Lin's paper, but for their words.
        ("S", "a x c d", "a b c d", 1 / 2),
        ("S", "c d x a", "a b c d", 1 / 6),
        ("S", "c d a b", "a b c d", 1 / 3),
        ("W", "a b c d h i k", "a b c d e f g", 4 / 7),
        ("W", "a h b k c i d", "a b c d e f g", 4 ** (1 / 1.2) / 7),
        ("S0", "a x c d", "a b c d", 1 / 3),
        ("S1", "a x x d", "a b c d", 0),
        ("SU", "d c b a", "a b c d", 4 / 10),
    ],
)
def test_skipping_and_weighted_rouge(kind, candidate, reference, f1):
    assert rouge_of(kind, candidate, reference)[2] == pytest.approx(f1)


def test_weighted_rouge_equals_its_whole_table():
    draw = random.Random(0)
    for _ in range(200):
        x, y = (draw.choices(own, k=draw.randint(1, 12)) for own in ("abcxy", "abcuv"))
        c, w = defaultdict(float), defaultdict(int)
        for i, j in np.ndindex(len(x), len(y)):
            if x[i] == y[j]:
                w[i, j] = k = w[i - 1, j - 1] + 1
                c[i, j] = c[i - 1, j - 1] + k**1.2 - (k - 1) ** 1.2
            else:
                c[i, j] = max(c[i - 1, j], c[i, j - 1])
        recall = rouge_of("W", " ".join(y), " ".join(x))[1]
        assert recall == pytest.approx(c[i, j] ** (1 / 1.2) / len(x))


@pytest.mark.parametrize("family", ["bleu", "chrf"])
def test_a_text_scores_as_in_sacrebleu(family):
    import sacrebleu

    theirs = map(getattr(sacrebleu, f"sentence_{family}"), CANDIDATES, REFERENCES)
    assert scores(family, CANDIDATES, REFERENCES)[family].tolist() == [x.score for x in theirs]


@pytest.mark.parametrize(
    ("candidate", "reference", "tokenizer"),
    [("猫在床上睡觉", "狗在床上睡觉", "zh"), ("ねこが好きです", "いぬが好きです", "char")],
)
def test_bleu_cuts_text_that_has_no_spaces(candidate, reference, tokenizer):
    [found] = METRICS["bleu"].score([candidate], [[reference]], ProgressReporter())
    assert found.settings["tok"] == tokenizer
    assert 50 < found.values[0] < 100


@pytest.mark.parametrize("family", ["rouge", "bleu", "chrf", "embedding"])
def test_an_empty_text_scores_0_and_one_with_no_reference_nothing(model, family):
    for values in scores(family, ["", "a b", "a b"], [["a b"], [], [" "]]).values():
        np.testing.assert_array_equal(values, [0, np.nan, np.nan])


def test_embedding_similarity_takes_the_nearest_reference(model):
    [found] = scores("embedding", CANDIDATES[2:], REFERENCES[2:]).values()
    assert found == pytest.approx((model(CANDIDATES[2:]) @ model(REFERENCES[2]).T).max(), abs=1e-5)


def test_mauve_of_histograms():
    assert mauve.area(*np.array([[0.3, 0.7, 0]] * 2)) == pytest.approx(1)
    # With nothing in common the curve is (w⁵, (1 − w)⁵), and its area 1/252.
    assert mauve.area(*np.eye(2)) == pytest.approx(1 / 252, abs=2e-4)


def test_mauve_falls_as_the_sets_part_whatever_their_order():
    draw = np.random.default_rng(0)
    one, other = draw.normal(size=(2, 200, 6))
    found = [
        mauve.mauve(unit_vectors(one), unit_vectors(other + shift), 0) for shift in (0, 0.5, 3)
    ]
    assert found[0] > 0.9 > found[1] > 0.1 > found[2]
    assert mauve.mauve(unit_vectors(one[::-1]), unit_vectors(other + 0.5), 0) == found[1]
    assert mauve.mauve(np.ones((20, 3)), np.ones((20, 3)), 2**63) == pytest.approx(1)


@pytest.mark.slow
def test_bertscore_equals_the_package():
    need_the_extra()
    if not importlib.util.find_spec("bert_score"):
        lacking("This needs: .venv/bin/pip install -r requirements-dev-models.txt")
    import bert_score

    candidates, references = [*CANDIDATES, " 雨 " + "rain " * 600], [*REFERENCES, ["It rained."]]
    theirs = bert_score.score(candidates, references, SMALL_ENCODER, num_layers=2)
    feedback = ProgressReporter()
    ours = METRICS["bertscore"].score(
        [*candidates, "", "a"], [*references, ["a"], []], feedback, f"{SMALL_ENCODER}@2"
    )
    expected = [[*x.tolist(), 0, np.nan] for x in theirs]
    np.testing.assert_allclose([x.values for x in ours], expected, atol=1e-5)
    assert feedback.notes == ["BERTScore read only the first 512 tokens of some texts."]


@pytest.mark.slow
def test_perplexity_is_that_of_the_models_own_loss():
    need_the_extra()
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, texts = "distilbert/distilgpt2", ["The cat sat on the mat.", "Mat the on cat", ""]
    [found] = METRICS["perplexity"].score(texts, [[], [], []], ProgressReporter(), name)
    network, cut = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    ids = [cut(cut.bos_token + x, return_tensors="pt").input_ids for x in texts[:2]]
    expected = [math.exp(network(x, labels=x).loss.item()) for x in ids]
    np.testing.assert_allclose(found.values, [*expected, np.nan], rtol=1e-3)
    assert expected[0] < found.pooled.of(found.pooled.counts.sum(axis=0)) < expected[1]
    assert not found.higher_is_better


@pytest.mark.parametrize("length", [1, 2, 8, 9, 21])
def test_windows_predict_every_token_but_the_first_once(length):
    found = list(perplexity.windows(list(range(length)), 8))
    assert [x for ids, new in found for x in ids[-new:]] == list(range(1, length))
    assert all(new < len(ids) <= 8 for ids, new in found)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "name", "said"),
    [
        ("bertscore", "./missing", "no such folder.*set MANYVOICES_BERTSCORE"),
        ("bertscore", f"{SMALL_ENCODER}@7", "its layers are 1 to 6"),
        ("perplexity", SMALL_ENCODER, "not a model that predicts the next token"),
    ],
)
def test_a_model_that_will_not_do_is_refused(family, name, said):
    need_the_extra()
    with pytest.raises(InputError, match=said):
        scores(family, ["a"], [["a"]], name)
