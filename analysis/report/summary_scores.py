"""Lays out systems' scores of summaries as the page's table, chart and comparisons."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from manyvoices.inference.paired_tests import PairedTest
from manyvoices.records import JSON
from manyvoices.results import Result
from manyvoices.summaries.system_scores import coverage_chart


def systems_table(
    ranked: Sequence[Result],
    results: Mapping[str, Sequence[Result]],
    ceilings: Mapping[str, Result],
    pairs: Sequence[PairedTest],
    names: Mapping[str, str],
) -> JSON:
    measure = next(iter(results))
    cells: dict[tuple[str | None, str | None], JSON] = {}
    for pair in (x for x in pairs if x.difference.value is not None):
        row = pair.difference.as_json()
        cell = {name: row[name] for name in ("value", "low", "high", "n")}
        cell |= {"p": pair.p, "clear": pair.told_apart}
        mirrored = {"value": cell["value"], "low": cell["high"], "high": cell["low"]}
        negated = {name: value and -value for name, value in mirrored.items()}
        cells[pair.first, pair.second], cells[pair.second, pair.first] = cell, cell | negated

    found = {
        (x.measure, x.subject): x.as_json() for of_measure in results.values() for x in of_measure
    }
    systems = []
    for system in ranked:
        others: list[JSON] = [
            cells[key] | {"name": x.subject}
            for x in ranked
            if (key := (system.subject, x.subject)) in cells
        ]
        systems.append(
            {"name": system.subject, "results": [found[x, system.subject] for x in results]}
            | {"others": others, "ahead": sum(x["clear"] and x["value"] > 0 for x in others)}
            | {"level_with": [x["name"] for x in others if not x["clear"]]}
        )
    tops = ceilings[measure].parts if ceilings else {}
    rows = [
        x.as_json()
        | {
            "name": x.subject,
            "ceiling": fmean(top)
            if (top := [tops[y] for y in x.parts if y in tops and x.n])
            else None,
        }
        for x in ranked
    ]
    return {
        "chart": coverage_chart(names[measure]).of_rows(rows),
        "names": [names[x] for x in results],
        "ceilings": [x.as_json() for x in ceilings.values()],
        "systems": systems,
    }
