"""Turns a stage's judgements into variables, through the codings of its task type."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from random import Random
from typing import Any

from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.capabilities import HasScheme
from manyvoices.agreement.variables import CodedVariable, gold_cell
from manyvoices.records import Coding, ItemRecord, JudgementRecord, StageRecord, Variable
from manyvoices.stats.codes import CodesBuilder, Mark
from manyvoices.stats.unitizing import MarkedText

# A partition is compared on at most this many pairs of an item's parts.
MAX_PAIRS = 2000
CodedJudgement = tuple[JudgementRecord, list[Coding]]


def variable_names(record: StageRecord) -> dict[tuple[int, str], str]:
    """The name that each version's variable is pooled under, by version and key.

    It is the key, or `key@version` for an earlier version whose values have another shape.
    """
    names: dict[tuple[int, str], str] = {}
    of_shape: dict[tuple[object, ...], str] = {}
    for version, settings in reversed(list(enumerate(record.protocols, 1))):
        for key, variable in TASK_TYPES[record.type](settings).variables().items():
            name = f"{key}@{version}" if key in of_shape.values() else key
            names[version, key] = of_shape.setdefault(
                (key, *(variable.shape or [variable.level])), name
            )
    return names


def coded_variables(record: StageRecord, assisted_apart: bool = True) -> list[CodedVariable]:
    """The variables that people answered, in the order asked, other than free text.

    People who saw the same suggestion agree because of it, so their values get their own variable.
    """
    task_types = [TASK_TYPES[record.type](settings) for settings in record.protocols]
    names, items = variable_names(record), {item.key: item for item in record.items}
    given: dict[tuple[str, bool], list[CodedJudgement]] = {
        (name, assisted): [] for assisted in (False, True) for name in names.values()
    }
    for judgement in sorted(record.judgements, key=lambda each: each.repeat):
        if judgement.kind != "model":
            by_name = defaultdict(list)
            answer = task_types[-1].migrate_answer(judgement.answer)
            for coding in task_types[judgement.protocol - 1].codings(items[judgement.item], answer):
                by_name[names[judgement.protocol, coding.variable]].append(coding)
            for name, codings in by_name.items():
                given[name, assisted_apart and judgement.assisted].append((judgement, codings))

    declared: dict[str, list[Variable]] = defaultdict(list)
    for (version, key), name in names.items():
        declared[name].append(task_types[version - 1].variables()[key])
    alone = len(task_types[-1].variables()) == 1 if task_types else False
    found = [
        (_coded(name, _merged(declared[name]), coded, items, record, alone), assisted)
        for (name, assisted), coded in given.items()
        if coded and declared[name][0].level != "text"
    ]
    return [replace(x, name=f"{x.name}, assisted") if assisted else x for x, assisted in found]


def _merged(versions: list[Variable]) -> Variable:
    """The latest version of a variable, with the labels that only earlier versions had.

    Levels differ only if a number could once be negative, so the merged level is then "interval".
    """
    labels, levels = dict(versions[0].labels), {each.level for each in versions}
    for earlier in versions:
        labels |= {key: label for key, label in earlier.labels.items() if key not in labels}
    return replace(
        versions[0], labels=labels, level=versions[0].level if len(levels) == 1 else "interval"
    )


def _coded(
    name: str,
    variable: Variable,
    given: list[CodedJudgement],
    items: dict[str, ItemRecord],
    record: StageRecord,
    is_only_variable: bool,
) -> CodedVariable:
    level = {"partition": "nominal", "span": "set"}.get(variable.level, variable.level)
    coder, unknown = CodesBuilder(level), Counter[str]()
    marks: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    pairs = _sampled_pairs(given) if variable.level == "partition" else {}
    for judgement, codings in given:
        unknown[judgement.item] += judgement.annotator is None
        who = judgement.annotator or f"unknown {unknown[judgement.item]}"
        for part, value in _values(
            judgement.item, variable, codings, pairs.get(judgement.item, [])
        ):
            coder.add(judgement.item, who, value, part, judgement.time)
        if variable.level == "span":
            spans = [(x["start"], x["end"], x.get("label", "")) for x in codings[0].value]
            marks[judgement.item].setdefault(who, spans)

    texts = [
        MarkedText(x, len(items[x].fields.get(variable.column, "")), marks[x])
        for x in sorted(marks)
    ]
    labels = [] if level == "set" or variable.level == "partition" else list(variable.labels)
    codes = coder.codes(map(float, labels) if level == "ordinal" else labels).on_scale()
    gold = {x: found for x in codes.items if (found := gold_cell(items[x], name, is_only_variable))}
    return CodedVariable(
        name,
        variable,
        codes,
        False,
        2 * unknown.total() < len(given),
        texts,
        record.attributes,
        gold | record.gold.get(name, {}),
        issubclass(TASK_TYPES[record.type], HasScheme) and variable.level != "span",
    )


def _values(
    item: str, variable: Variable, codings: list[Coding], pairs: list[tuple[str, str]]
) -> Iterator[tuple[str, Any]]:
    """A partition is read as a yes or no for each pair of parts, so its names do not matter."""
    if variable.level == "partition":
        home = {coding.unit: coding.value for coding in codings}
        for a, b in pairs:
            if a in home and b in home:
                yield f"{a} · {b}", "together" if home[a] == home[b] else "apart"
    elif variable.level == "span":
        marks = [(x["start"], x["end"], x.get("label", ""), x["text"]) for x in codings[0].value]
        yield "", frozenset(Mark(item, *mark) for mark in marks)
    else:
        for coding in codings:
            yield coding.unit, frozenset(coding.value) if variable.level == "set" else coding.value


def _sampled_pairs(given: list[CodedJudgement]) -> dict[str, list[tuple[str, str]]]:
    parts: defaultdict[str, set[str]] = defaultdict(set)
    for judgement, codings in given:
        parts[judgement.item] |= {coding.unit for coding in codings}
    pairs = {item: list(combinations(sorted(own), 2)) for item, own in parts.items()}
    return {item: Random(0).sample(x, min(len(x), MAX_PAIRS)) for item, x in pairs.items()}
