"""An empty, a constant and a shuffled model cannot rank above a real one."""

import numpy as np
import pytest

from manyvoices.model_labels.substitution import substitution
from manyvoices.results import Resampling
from manyvoices.scoring.codebooks.codes import CodeReading
from methods.codebooks.report.readings import CoderReading
from methods.codebooks.report.scores import f1


@pytest.mark.parametrize("trivial", ["empty", "constant", "shuffled"])
def test_a_real_model_has_the_higher_f1_and_advantage(trivial):
    random = np.random.default_rng(0)
    truth = random.choice(list("abc"), 120, p=[0.6, 0.3, 0.1])
    noisy = np.where(random.random((4, 120)) < 0.8, truth, random.choice(list("abc"), (4, 120)))
    real, *coders = ([frozenset(x) for x in own] for own in noisy)
    junk = {
        "empty": [frozenset()] * 120,
        "constant": [frozenset("a")] * 120,
        "shuffled": [real[n] for n in random.permutation(120)],
    }[trivial]
    people = {str(n): {str(who): own[n] for who, own in enumerate(coders)} for n in range(120)}

    def scores(said):
        model = dict(zip(people, said, strict=True))
        pairs = [
            [
                (CoderReading(None, CodeReading(model[item])), CoderReading(x, CodeReading(y)))
                for x, y in own.items()
            ]
            for item, own in people.items()
        ]
        verdict = substitution("m", people, model, "set", 0.1, Resampling(0))
        return np.array([f1(pairs, "").value, verdict.results[1].value])

    assert (scores(real) > scores(junk)).all()
