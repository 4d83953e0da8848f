"""How often a cause of low agreement is named in a study that has no such cause."""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np

from benchmarks.calibration.designs import ANNOTATOR_VARIANCE, Design, Trial
from manyvoices.agreement.causes import APART, CONFUSED, UNCLEAR, VIEWS, causes
from manyvoices.agreement.coefficients import alpha_of, coefficients
from manyvoices.agreement.interpretation import TENTATIVE
from manyvoices.agreement.per_annotator import annotator_agreements
from manyvoices.agreement.variables import CodedVariable
from manyvoices.inference.estimates import value_of
from manyvoices.records import Variable
from manyvoices.results import Resampling, Result
from manyvoices.stats.arrays import Floats, Ints
from manyvoices.stats.codes import Codes

SHARES = [0.5, 0.25, 0.15, 0.1]


def coded(level: str, annotators: Ints, values: Ints | Floats) -> CodedVariable:
    """Both arguments are items × places."""
    items, places = annotators.shape
    present, annotator = np.unique(annotators.ravel(), return_inverse=True)
    used, value = np.unique(values.ravel(), return_inverse=True)
    item = np.arange(items, dtype=np.int32)
    codes = Codes(
        level,
        np.repeat(item, places),
        annotator.astype(np.int32),
        value.astype(np.int32),
        [f"label {x}" for x in used] if level == "nominal" else used.astype(float),
        [f"annotator {x}" for x in present],
        [f"item {x}" for x in item],
        item,
        [""] * items,
    )
    return CodedVariable("label", Variable("label", level), codes)  # type: ignore[arg-type]


def diagnose(study: CodedVariable) -> dict[str, tuple[str, str]]:
    """For each cause's title, whether there are signs of it, and the evidence."""
    alpha = Result("alpha", None, value_of(alpha_of(study)), None, None, study.codes.n, None, "")
    # Alpha without each annotator in turn takes most of the time, and no diagnosis reads it.
    with patch("manyvoices.agreement.per_annotator.LEAVE_OUT_BUDGET", 0):
        found = causes(study, [alpha], annotator_agreements(study), [])
    return {title: (signs, evidence) for title, signs, evidence in found}


def labels(shape: tuple[int, ...], random: np.random.Generator, shares: list[float]) -> Ints:
    """Everybody knows the truth 70% of the time, and otherwise picks any label."""
    truth = random.choice(len(shares), (shape[0], 1), p=shares)
    return np.where(random.random(shape) < 0.7, truth, random.integers(len(shares), size=shape))


def ratings(shifts: Floats, random: np.random.Generator) -> Ints:
    """On a scale of five points, with each judgement's shift."""
    felt = random.normal(3, 0.7, (len(shifts), 1)) + random.normal(shifts, 0.6)
    return np.asarray(felt.round().clip(1, 5), dtype=np.int32)


def check(design: Design, random: np.random.Generator) -> Iterator[Trial]:
    """Studies have 30 to 300 items. Only in the last does any annotator differ from another."""
    annotators = design.assign(int(random.choice([30, 100, 300])), random)
    shape, shifts = annotators.shape, design.leanings(random)[annotators]
    nominal = diagnose(coded("nominal", annotators, labels(shape, random, SHARES)))
    alike = diagnose(coded("ordinal", annotators, ratings(0 * shifts, random)))
    leaning = diagnose(coded("ordinal", annotators, ratings(shifts, random)))
    for kind, found, titles in (
        ("labels", nominal, [APART, VIEWS, CONFUSED]),
        ("ratings", alike, [APART, VIEWS]),
        ("ratings with ordinary leanings", leaning, [APART]),
    ):
        for title in titles:
            hit = title in found and found[title][0] == "yes"
            yield Trial(f"“{title}”, {kind}", "false positives", hit)
        camps = VIEWS in found and "two camps" in found[VIEWS][1]
        yield Trial(f"Two camps, {kind}", "false positives", camps)
    yield _unclear(annotators, design.leanings(random), random)


def _unclear(annotators: Ints, leanings: Floats, random: np.random.Generator) -> Trial:
    """People agree with themselves just as well as the diagnosis asks, which is its hardest case.

    One annotator of each item rates it twice. Alpha is then the share of variance that is steady.
    """
    steady = random.normal(0, (TENTATIVE - ANNOTATOR_VARIANCE) ** 0.5, (len(annotators), 1))
    again = annotators[np.arange(len(annotators)), random.integers(3, size=len(annotators))]
    who = np.sort(np.column_stack([annotators, again]), axis=1)
    felt = steady + leanings[who] + random.normal(0, (1 - TENTATIVE) ** 0.5, who.shape)
    study = coded("interval", who, felt.round(1))
    # The other coefficients take most of the time, and this diagnosis reads only alpha.
    with patch(
        "manyvoices.agreement.coefficients._applicable", lambda x, _: [("alpha", alpha_of(x))]
    ):
        found = causes(study, coefficients(study, Resampling(200)), [], [])
    named = any(title == UNCLEAR and signs == "yes" for title, signs, _ in found)
    return Trial(f"“{UNCLEAR}”", "false positives", named)
