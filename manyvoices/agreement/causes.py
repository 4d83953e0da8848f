"""Diagnoses low agreement: a few outliers, real differences, the question, or two labels.

A cause is named only if it is large enough to matter and passes a test that allows for the search.
"""

from collections.abc import Sequence

import numpy as np

from manyvoices.agreement.camps import find_camps
from manyvoices.agreement.coefficients import alpha_of
from manyvoices.agreement.groups import GroupComparison
from manyvoices.agreement.interpretation import RELIABLE, TENTATIVE
from manyvoices.agreement.per_annotator import AnnotatorAgreement
from manyvoices.agreement.variables import CodedVariable
from manyvoices.inference.estimates import value_of
from manyvoices.inference.number_formats import rounded
from manyvoices.results import Result
from manyvoices.stats.annotator_bias import leaning_share
from manyvoices.stats.annotator_tests import leanings_p_value, outliers
from manyvoices.stats.codes import MOST_LABELS
from manyvoices.stats.confused_labels import most_confused
from manyvoices.text.strings import counted

APART = "A few people stand apart"
VIEWS = "People hold different views"
UNCLEAR = "The question is unclear"
CONFUSED = "Two labels get confused"
FEWEST_TO_JUDGE = 10
# Each cause may be named wrongly in 5% of studies. Most tests are run at a stricter level, since
# they are approximate. Camps, leanings and groups are signs of one cause, and share its 5%.
LEVEL, LEVEL_OF_GROUPS, LEVEL_OF_LABELS = 0.01, 0.03, 0.05
LEAST_LEANING = 0.15
# A title, whether there are signs of it (yes, no or unknown), and the evidence.
CauseFinding = tuple[str, str, str]


def causes(
    coded: CodedVariable,
    overall: Sequence[Result],
    people: Sequence[AnnotatorAgreement],
    groups: Sequence[GroupComparison],
) -> list[CauseFinding]:
    if (alpha := overall[0].value) is None or alpha >= RELIABLE:
        return []
    self_alpha = next((result for result in overall if result.measure == "self_alpha"), None)
    findings = [
        _outlier_finding(coded, alpha, people),
        _views_finding(coded, groups),
        _clarity_finding(alpha, self_alpha),
    ]
    return findings + _confusion_findings(coded)


def _outlier_finding(
    coded: CodedVariable, alpha: float, people: Sequence[AnnotatorAgreement]
) -> CauseFinding:
    """Somebody is always last, so only those further off than chance explains are counted."""
    title, names = APART, coded.codes.annotators
    judged = [x for x in people if x.judgements >= FEWEST_TO_JUDGE and x.with_others is not None]
    if len(judged) < 3:
        need = f"three known people with {FEWEST_TO_JUDGE} answers or more each"
        return title, "unknown", f"That needs {need}."
    tested = np.isin(names, [x.name for x in judged])
    far = {names[n] for n in np.flatnonzero(outliers(coded.codes, tested, LEVEL)).tolist()}
    worst = {*[x.name for x in judged if x.name in far][: max(len(judged) // 5, 1)]}
    if not worst:
        return (
            title,
            "no",
            "Nobody is further from the others than chance and ordinary leanings explain.",
        )
    kept = np.array([name not in worst for name in names])
    # Alpha is undefined when the rest all gave one label, and then they agree fully.
    without = value_of(alpha_of(coded, kept))
    who = f"Without the {counted(len(worst), 'annotator')} whose answers lie furthest from the rest"
    change = "the rest all agree"
    if without is not None:
        change = f"alpha goes from {_formatted(alpha)} to {_formatted(without)}"
    if without is None or without - alpha >= (1 - alpha) / 3:
        advice = "Read their answers: they may be careless, or a sincere minority."
        return title, "yes", f"{who}, {change}. {advice}"
    return title, "no", f"{who}, {change}. Most of the disagreement would remain."


def _views_finding(coded: CodedVariable, comparisons: Sequence[GroupComparison]) -> CauseFinding:
    """Looks at people and not at items, because noise alone splits many items in two."""
    personal = coded.named and coded.variable.shared
    leaning = leaning_share(coded.codes) if personal else None
    camps = find_camps(coded.codes, LEVEL) if personal else None
    sentences, has_signs = [], camps is not None
    if camps:
        sentences.append(
            f"They fall into two camps, of {camps.people[0]} and {camps.people[1]} people, with an "
            f"alpha of {_formatted(camps.within[0])} and {_formatted(camps.within[1])} within and "
            f"{_formatted(camps.between)} across."
        )
    if leaning is not None and leanings_p_value(coded.codes) < LEVEL:
        has_signs |= leaning >= LEAST_LEANING
        sentences.append(f"People's steady leanings account for {leaning:.0%} of the disagreement.")
    elif leaning is not None:
        sentences.append("People's steady leanings cannot be told apart from chance.")
    tests = [
        (x.attribute, r.value) for x in comparisons for r in x.results if r.measure.startswith("p_")
    ]
    # Bonferroni's correction, as every attribute gets two tests.
    level = LEVEL_OF_GROUPS / max(len(tests), 1)
    if differing := sorted({name for name, p in tests if p is not None and p <= level}):
        has_signs = True
        sentences.append(f"Groups by {', '.join(differing)} differ by more than chance.")
    if not sentences:
        need = "people who each judged several items with the same labels"
        return VIEWS, "unknown", f"That needs {need}."
    return VIEWS, "yes" if has_signs else "no", " ".join(sentences)


def _confusion_findings(coded: CodedVariable) -> list[CauseFinding]:
    """Tests only unordered labels, since neighbours on a scale are always confused most."""
    codes = coded.codes
    comparable = codes.level == "nominal" and coded.variable.shared and not coded.of_scheme
    if not comparable or len(codes.values) > MOST_LABELS or not (pair := most_confused(codes)):
        return []
    if pair.p >= LEVEL_OF_LABELS:
        return [(CONFUSED, "no", "No pair is confused more than chance would make some pair.")]
    one, other = (coded.label(codes.values[n]) for n in pair.values)
    evidence = (
        f"“{one}” against “{other}” makes up {pair.share:.0%} of the disagreements, which is more "
        "than their frequencies explain. Say how they differ, or merge them."
    )
    return [(CONFUSED, "yes", evidence)]


def _formatted(alpha: float) -> str:
    return rounded("alpha", alpha)


def _clarity_finding(alpha: float, self_alpha: Result | None) -> CauseFinding:
    title = UNCLEAR
    if self_alpha is None or self_alpha.value is None or self_alpha.n < FEWEST_TO_JUDGE:
        few = (
            f"Only {counted(self_alpha.n, 'item')} had a repeat"
            if self_alpha
            else "There are no repeats to compare"
        )
        return title, "unknown", f"{few}, so it is not known whether people agree with themselves."
    figures = (
        f"On repeats, people agree with themselves at {_formatted(self_alpha.value)} "
        f"(others: {_formatted(alpha)})."
    )
    if self_alpha.high is not None and self_alpha.high < TENTATIVE:
        return title, "yes", f"{figures} People who contradict themselves are unsure what is asked."
    if self_alpha.value < TENTATIVE:
        return title, "unknown", f"{figures} That is low, but no interval rules out chance."
    return title, "no", f"{figures} Each person knows their own mind."
