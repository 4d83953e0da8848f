"""Says in plain words what the coefficients mean, and what the disagreement may come from."""

from collections.abc import Sequence

import numpy as np

from analysis.agreement.coefficients import alpha_of
from analysis.agreement.groups import Camps, Comparison
from analysis.agreement.people import Person
from analysis.agreement.variables import Coded
from analysis.estimating import value_of
from analysis.results import Result
from projects.text import counted

# Krippendorff's (2004) marks for relying on data, and for tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667
FEWEST_TO_JUDGE = 10
Finding = tuple[str, str, str]


def read_out(coded: Coded, results: Sequence[Result]) -> list[str]:
    found = {result.measure: result for result in results}
    alpha, values = (
        found["alpha"],
        {name: x.value for name, x in found.items() if x.value is not None},
    )
    raw = values.get("raw_agreement")
    same = [] if raw is None else [f"Two people give the very same answer {raw:.0%} of the time."]
    if alpha.value is None:
        return [f"Alpha is undefined. {alpha.reason}", *same]

    interval = "" if alpha.low is None else f" (95% interval {alpha.low:.2f} to {alpha.high:.2f})"
    said = [
        f"Alpha is {alpha.value:.2f}{interval} over {counted(alpha.n, 'item')}: {_verdict(alpha)}.",
        *same,
    ]
    codes = coded.codes.pairable
    shares = np.bincount(codes.value) / len(codes.value)
    if raw is not None and shares.max() >= 0.75 and raw - alpha.value >= 0.25:
        other = (
            f" Gwet's AC, which skew does not depress, is {values['gwet_ac']:.2f}."
            if "gwet_ac" in values
            else ""
        )
        said.append(
            f"“{coded.label(codes.values[shares.argmax()])}” makes up {shares.max():.0%} of all "
            "answers. With labels so skewed, chance alone gives much agreement, so alpha and kappa "
            f"are low even when people seldom differ.{other}"
        )
    if (mean := values.get("split_half_mean", 0)) >= RELIABLE > alpha.value:
        said.append(f"An item's mean over all its raters is reliable all the same ({mean:.2f}).")
    if not coded.variable.shared:
        said.append(
            "Each item has its own labels, so chance is small and alpha is near raw agreement."
        )
    return said


def _verdict(alpha: Result) -> str:
    assert alpha.value is not None
    if alpha.value >= TENTATIVE and (alpha.n < 20 or (alpha.low or 1) < TENTATIVE - 0.1):
        return "good agreement here, but too few items to be sure of it"
    if alpha.value >= RELIABLE:
        return "one person's answer can be relied on"
    if alpha.value >= TENTATIVE:
        return "one person's answer supports only tentative conclusions"
    if alpha.high is not None and alpha.high < 0:
        return "people differ more than chance would have them"
    if (alpha.value if alpha.low is None else alpha.low) <= 0:
        return "no better than chance, as far as these items show"
    return "above chance, but one person's answer cannot stand for everybody's"


def carelessness(coded: Coded, alpha: float, people: Sequence[Person]) -> Finding:
    """A title, `yes`, `no` or `unknown`, and the evidence. To stand apart is no proof."""
    title = "A few people stand apart"
    judged = [x for x in people if x.judgements >= FEWEST_TO_JUDGE and x.with_others is not None]
    if len(judged) < 3:
        return (
            title,
            "unknown",
            f"That needs three people with {FEWEST_TO_JUDGE} answers or more each.",
        )
    worst = {person.name for person in judged[: max(len(judged) // 10, 1)]}
    kept = np.array([name not in worst for name in coded.codes.annotators])
    if (without := value_of(alpha_of(coded, kept))) is None:
        return title, "unknown", "Without those who agree least, alpha is undefined."
    who = (
        f"Without the {len(worst)} who agree least"
        if len(worst) > 1
        else "Without the one who agrees least"
    )
    figures = f"{who}, alpha goes from {alpha:.2f} to {without:.2f}."
    if without - alpha >= 0.2 * (1 - alpha):
        return (
            title,
            "yes",
            f"{figures} Read their answers: they may be careless, or a sincere minority.",
        )
    return title, "no", f"{figures} Removing people would change little."


def opinion(
    leaning: float | None, camps: Camps | None, comparisons: Sequence[Comparison]
) -> Finding:
    """From people, not from items: mere noise also splits many an item in two."""
    said, real = [], camps is not None
    if camps:
        said.append(
            f"They fall into two camps, of {camps.people[0]} and {camps.people[1]} people, with an "
            f"alpha of {camps.within[0]:.2f} and {camps.within[1]:.2f} within and "
            f"{camps.between:.2f} across."
        )
    if leaning is not None:
        real |= leaning >= 0.15
        said.append(f"People's steady leanings account for {leaning:.0%} of the disagreement.")
    tests = [
        (x.attribute, r.value) for x in comparisons for r in x.results if r.measure.startswith("p_")
    ]
    # Bonferroni's correction, as every attribute gets two tests.
    if differing := sorted({name for name, p in tests if p is not None and p * len(tests) <= 0.05}):
        real = True
        said.append(f"Groups by {', '.join(differing)} differ by more than chance.")
    title = "People hold different views"
    if not said:
        return (
            title,
            "unknown",
            "That needs people who each judged several items with shared labels.",
        )
    return title, "yes" if real else "no", " ".join(said)


def clarity(alpha: float, again: Result | None) -> Finding:
    title = "The question is unclear"
    if again is None or again.value is None or again.n < FEWEST_TO_JUDGE:
        few = (
            f"Only {counted(again.n, 'item')} had a repeat"
            if again
            else "Nobody judged an item twice"
        )
        return title, "unknown", f"{few}, so it is not known whether people agree with themselves."
    figures = (
        f"On repeats, people agree with themselves at {again.value:.2f} (others: {alpha:.2f})."
    )
    if again.value < TENTATIVE:
        return title, "yes", f"{figures} People who contradict themselves are unsure what is asked."
    return title, "no", f"{figures} Each person knows their own mind."
