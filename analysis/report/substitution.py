"""Whether each of a stage's models may stand in for an annotator. Imports no Django."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from statistics import fmean, mode
from typing import Any

from analysis.report.sections import Finding
from analysis.report.variables import variable_names
from annotation.tasktypes import TASK_TYPES
from manyvoices.model_labels.substitution import substitution
from manyvoices.records import JSON, StageRecord
from manyvoices.results import Resampling
from manyvoices.stats.codes import ORDERED

# How much worse a model may be, for what it saves: against crowd workers, and against experts.
EPSILONS = (0.1, 0.2)
# The verdict of a model whose choice changes with the order. It equals no person's answer.
CONTRADICTION = "contradiction"


def standings(record: StageRecord, resampling: Resampling) -> tuple[list[Finding], list[JSON]]:
    """For each model's last run, on blind first judgements of items it was not taught with."""
    runs = record.assistance.runs
    latest = {x["model"]: x["name"] for x in runs if x["done"] and x["scope"] in ("all", "sealed")}
    passed_over = {x["name"] for x in runs} - set(latest.values())
    kinds = [TASK_TYPES[record.type](settings) for settings in record.protocols]
    blind = [x for x in record.judgements if x.kind != "model" and not (x.repeat or x.assisted)]
    judged = {x.item for x in blind}.difference(record.assistance.reviewed)
    labels = [x for x in record.judgements if x.kind == "model" and x.annotator not in passed_over]
    if not labels:
        return [], []

    items, names = {x.key: x for x in record.items if x.key in judged}, variable_names(record)
    people: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    models: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    # For pairs, the side on the left in each of those samples.
    lefts: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    paired = record.type == "pairwise"
    for each in (x for x in [*blind, *labels] if x.item in judged and x.annotator):
        answer, who = kinds[-1].migrate_answer(each.answer), str(each.annotator)
        for coding in kinds[each.protocol - 1].codings(items[each.item], answer):
            if not coding.unit and coding.level in ("nominal", "set", *ORDERED):
                name = names[each.protocol, coding.variable]
                value = frozenset(coding.value) if coding.level == "set" else coding.value
                if each.kind == "model":
                    models[who, name][each.item].append(value)
                    if paired:
                        lefts[who, name, each.item].append(each.answer["left"])
                else:
                    people[name][each.item][who] = value

    findings, rows, variables = [], [], kinds[-1].variables()
    for (model, name), samples in sorted(x for x in models.items() if x[0][1] in variables):
        level = variables[name].level
        if paired:
            both = {x: _verdict(own, lefts[model, name, x]) for x, own in samples.items()}
            said: dict[str, Any] = {x: verdict for x, verdict in both.items() if verdict}
        else:
            said = {x: fmean(own) if level in ORDERED else mode(own) for x, own in samples.items()}
        stamp = {"orders": "both"} if paired else {}
        verdicts = [
            substitution(model, people[name], said, level, x, resampling, stamp) for x in EPSILONS
        ]
        findings += [Finding(record.key, result, name) for result in verdicts[0].results]
        rates = [x.results[0].as_json() | {"passes": x.passes} for x in verdicts]
        rows.append(
            {"model": model, "question": name, "people": len(verdicts[0].people), "rates": rates}
            | {"advantage": verdicts[0].results[1].as_json()}
        )
    return findings, rows


def _verdict(choices: Sequence[str], lefts: Sequence[str]) -> str | None:
    """The output that a model favours over both orders of a pair. None if an order is lacking."""
    orders = [
        [choice for choice, left in zip(choices, lefts, strict=True) if left == side]
        for side in "ab"
    ]
    if not all(orders):
        return None
    lead = sum(Fraction(own.count("a") - own.count("b"), len(own)) for own in orders)
    if lead:
        return "a" if lead > 0 else "b"
    neither = [choice for choice in choices if choice not in ("a", "b")]
    return mode(neither) if 2 * len(neither) >= len(choices) else CONTRADICTION
