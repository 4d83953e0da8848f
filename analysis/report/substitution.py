"""Tests whether models may stand in for an annotator (Calderon, Reichart and Dror, 2025)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, mode
from typing import Any

from analysis.report.sections import Finding
from analysis.report.variables import variable_names
from annotation.tasktypes import TASK_TYPES
from manyvoices.judgement_table import JudgementTable
from manyvoices.model_labels.substitution import substitution
from manyvoices.records import JSON, StageRecord
from manyvoices.results import Resampling
from manyvoices.stats.codes import ORDERED

# The advantage that a model is granted for being cheaper: against crowd workers, and experts.
EPSILONS = (0.1, 0.2)
# Makes a model's one label for an item from its samples, each a value and the answer that it is
# from. None leaves the item out.
LabelRule = Callable[[Sequence[tuple[Any, JSON]]], Any]


def substitution_results(
    record: StageRecord, resampling: Resampling, verdict: LabelRule | None = None, **stamp: str
) -> tuple[list[Finding], list[JSON]]:
    """Tests each model's last run against people's unassisted first judgements.

    Items that a model was taught with are left out. With no `verdict`, a model's label is the mean
    or mode of its samples. `stamp` is added to the results' signatures.
    """
    if JudgementTable.of(record.judgements).by_people.all():
        return [], []
    runs = record.assistance.runs
    latest = {x["model"]: x["name"] for x in runs if x["done"] and x["scope"] in ("all", "sealed")}
    passed_over = {x["name"] for x in runs} - set(latest.values())
    task_types = [TASK_TYPES[record.type](settings) for settings in record.protocols]
    blind = [x for x in record.judgements if x.kind != "model" and not (x.repeat or x.assisted)]
    judged = {x.item for x in blind}.difference(record.assistance.reviewed)
    labels = [x for x in record.judgements if x.kind == "model" and x.annotator not in passed_over]
    if not labels:
        return [], []

    items, names = {x.key: x for x in record.items if x.key in judged}, variable_names(record)
    people: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    models: dict[tuple[str, str], dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for judgement in (x for x in [*blind, *labels] if x.item in judged and x.annotator):
        answer, who = task_types[-1].migrate_answer(judgement.answer), str(judgement.annotator)
        for coding in task_types[judgement.protocol - 1].codings(items[judgement.item], answer):
            if not coding.unit and coding.level in ("nominal", "set", *ORDERED):
                name = names[judgement.protocol, coding.variable]
                value = frozenset(coding.value) if coding.level == "set" else coding.value
                if judgement.kind == "model":
                    models[who, name][judgement.item].append((value, judgement.answer))
                else:
                    people[name][judgement.item][who] = value

    findings, rows, variables = [], [], task_types[-1].variables()
    for (model, name), samples in sorted(x for x in models.items() if x[0][1] in variables):
        level = variables[name].level
        model_labels = {}
        for item, item_samples in samples.items():
            values = [value for value, _ in item_samples]
            label = (
                verdict(item_samples)
                if verdict
                else fmean(values)
                if level in ORDERED
                else mode(values)
            )
            if label is not None:
                model_labels[item] = label
        tests = [
            substitution(model, people[name], model_labels, level, x, resampling, stamp)
            for x in EPSILONS
        ]
        findings += [Finding(record.key, result, name) for result in tests[0].results]
        rates = [x.results[0].as_json() | {"passes": x.passes} for x in tests]
        rows.append(
            {"model": model, "question": name, "people": len(tests[0].people), "rates": rates}
            | {"advantage": tests[0].results[1].as_json()}
        )
    return findings, rows
