"""An empty, a constant and a shuffled system against a real one, on the metrics that use models."""

import random
from itertools import product

import pytest

from manyvoices.text_metrics.systems import CONSTANT, NO_SCORES
from tests.support.needs import SMALL_ENCODER, need_the_extra

# Each pair is a reference's words, and the real system's paraphrase of them.
WHO = [
    ("The farmer", "A farmer"),
    ("Our doctor", "The physician"),
    ("A young pilot", "The pilot"),
    ("My teacher", "The tutor"),
]
WHAT = [
    ("bought a red tractor", "purchased a tractor"),
    ("lost the keys to the house", "mislaid the house keys"),
    ("cooked fish for dinner", "made a fish supper"),
    ("sang at the wedding", "performed a wedding song"),
    ("swam across the lake", "crossed the lake swimming"),
    ("paid a parking fine", "settled a parking ticket"),
]
REFERENCES, REAL = (
    [f"{who[side]} {what[side]}." for who, what in product(WHO, WHAT)] for side in (0, 1)
)
SYSTEMS = {
    "real": REAL,
    "empty": [""] * len(REAL),
    # GPT-2 finds this far less surprising than any of the real system's texts.
    "constant": ["Thank you very much for your time."] * len(REAL),
    "shuffled": random.Random(0).sample(REAL, len(REAL)),
}
TRIVIAL = ("empty", "constant", "shuffled")


@pytest.fixture
def score(run, write):
    rows = [
        f"{system},{n},{text},{REFERENCES[n]}\n"
        for system, texts in SYSTEMS.items()
        for n, text in enumerate(texts)
    ]
    table = write("texts.csv", "system,input,candidate,reference\n" + "".join(rows))
    return lambda *options: run("score", "text", table, "--json", "--metric", *options)


def values(printed, measure):
    return {system: printed.result(measure, system)["value"] for system in SYSTEMS}


def test_embedding_similarity_puts_the_real_system_first(model, score):
    found = values(score("embedding"), "embedding_similarity")
    assert all(found[system] < found["real"] for system in TRIVIAL)


def test_mauve_puts_no_trivial_system_higher_and_says_what_it_ignores(model, score):
    found = values(printed := score("mauve"), "mauve")
    assert max(found["empty"], found["constant"]) < found["real"]
    assert found["shuffled"] == pytest.approx(found["real"])
    assert "cannot say which system is best" in printed.err


@pytest.mark.slow
def test_bertscore_puts_the_real_system_first(score):
    need_the_extra()
    printed = score("bertscore", "--bertscore-model", f"{SMALL_ENCODER}@5")
    for side in ("precision", "recall", "f1"):
        found = values(printed, f"bertscore_{side}")
        assert all(found[system] < found["real"] for system in TRIVIAL)


@pytest.mark.slow
def test_perplexity_puts_no_trivial_system_lower_and_says_what_it_ignores(score):
    need_the_extra()
    printed = score("perplexity", "--perplexity-model", "distilbert/distilgpt2", "--pairs")
    for measure in ("perplexity", "perplexity_mean"):
        found = values(printed, measure)
        assert (found["empty"], found["constant"]) == (None, None)
        assert found["shuffled"] == pytest.approx(found["real"], rel=1e-4)
        reasons = [printed.result(measure, system)["reason"] for system in ("empty", "constant")]
        assert reasons == [NO_SCORES, CONSTANT]
    assert printed.result("perplexity_mean_p", "real − shuffled")["value"] > 0.05
    assert "cannot say which system is best" in printed.err
