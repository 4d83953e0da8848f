"""Says in plain words what the coefficients mean."""

from collections.abc import Sequence

import numpy as np

from manyvoices.agreement.variables import CodedVariable
from manyvoices.inference.number_formats import rounded
from manyvoices.results import Result
from manyvoices.text.strings import counted

# Krippendorff's (2004) thresholds for relying on data, and for tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667


def interpret_agreement(coded: CodedVariable, results: Sequence[Result]) -> list[str]:
    by_measure = {result.measure: result for result in results}
    alpha, values = (
        by_measure["alpha"],
        {name: x.value for name, x in by_measure.items() if x.value is not None},
    )
    raw = values.get("raw_agreement")
    written = {name: rounded(name, value) for name, value in values.items()}
    same = []
    if raw is not None:
        same = [f"Two people give the very same answer {written['raw_agreement']} of the time."]
    if alpha.value is None:
        return [f"Alpha is undefined. {alpha.reason}", *same]

    ends = " to ".join(rounded("alpha", x) for x in (alpha.low, alpha.high) if x is not None)
    interval = f" (95% interval {ends})" if ends else ""
    sentences = [
        f"Alpha is {written['alpha']}{interval} over {counted(alpha.n, 'item')}: "
        f"{_verdict(alpha)}.",
        *same,
    ]
    codes = coded.codes.pairable
    shares = np.bincount(codes.value) / len(codes.value)
    if raw is not None and alpha.n > 2 and shares.max() >= 0.75 and raw - alpha.value >= 0.25:
        other = (
            f" Gwet's AC, which skew does not depress, is {written['gwet_ac']}."
            if "gwet_ac" in values
            else ""
        )
        sentences.append(
            f"“{coded.label(codes.values[shares.argmax()])}” makes up three quarters or more of "
            "the answers. With labels so skewed, chance alone gives much agreement, so alpha and "
            f"kappa are low even when people seldom differ.{other}"
        )
    if values.get("split_half_mean", 0) >= RELIABLE > alpha.value:
        mean = written["split_half_mean"]
        sentences.append(f"An item's mean over all its raters is reliable all the same ({mean}).")
    if not coded.variable.shared:
        sentences.append(
            "Each item has its own labels, so chance is small and alpha is near raw agreement."
        )
    return sentences


def _verdict(alpha: Result) -> str:
    assert alpha.value is not None
    if alpha.n < 3:
        return "too few items to say anything"
    low = alpha.value if alpha.low is None else alpha.low
    if alpha.value >= TENTATIVE and alpha.n < 20:
        return "good agreement here, but too few items to be sure of it"
    if alpha.value >= TENTATIVE > low:
        return "good agreement here, but too few items or annotators to be sure of it"
    if low >= RELIABLE:
        return "one person's answer can be relied on"
    if alpha.value >= TENTATIVE:
        return "one person's answer supports only tentative conclusions"
    if alpha.high is not None and alpha.high < 0:
        return "people differ more than chance would have them"
    if alpha.low is None:
        return "one person's answer cannot stand for everybody's"
    if alpha.low <= 0:
        return "agreement cannot be told apart from chance"
    return "above chance, but one person's answer cannot stand for everybody's"
