"""What a check's page and figures show, as JSON."""

from collections.abc import Sequence

from manyvoices.meta_evaluation.checking import Method
from manyvoices.records import JSON
from manyvoices.results import Result

COEFFICIENTS = {"kendall": "Kendall's τ", "spearman": "Spearman's ρ", "pearson": "Pearson's r"}
SIGNIFICANT = 0.05


def check_page(results: Sequence[Result], method: Method) -> JSON:
    """A row for each metric, best first, with a cell against each other one."""
    found = {(result.measure, result.subject): result for result in results}

    def value(measure: str, subject: str) -> float | None:
        return found[measure, subject].value if (measure, subject) in found else None

    def cell(a: str, b: str) -> JSON:
        own = {
            name: value(measure, f"{a} > {b}")
            for name, measure in (
                ("gap", "correlation_difference"),
                ("p", "permutation_p_holm"),
                ("williams", "williams_p_holm"),
            )
        }
        return own | {"name": b, "clear": own["p"] is not None and own["p"] < SIGNIFICANT}

    ranked = [result for result in results if result.measure == "correlation"]
    ranked.sort(key=lambda x: (x.value is None, -(x.value or 0)))
    names = [result.subject or "" for result in ranked if result.value is not None]
    rows: list[JSON] = [
        result.as_json()
        | {"name": result.subject, "ceiling": None}
        | {"misorder": (own := found.get(("misorder_rate", result.subject))) and own.as_json()}
        | {"against": [cell(result.subject or "", y) for y in names if result.value is not None]}
        for result in ranked
    ]
    axis = f"{COEFFICIENTS[method.coefficient]} with people, {method.level} level"
    charts: JSON = {}
    if names:
        charts["forest"] = {"kind": "intervals", "rows": rows, "x": axis, "baseline": 0.0}
        charts["forest"] |= {"lower_is_better": False, "legend": ["Metric", "", "No relation"]}
    gaps = [[y["gap"] if y["clear"] else None for y in x["against"]] for x in rows[: len(names)]]
    if widest := max((abs(y) for x in gaps for y in x if y), default=0):
        charts["grid"] = {"kind": "map", "names": names, "values": gaps}
        charts["grid"] |= {"range": [-round(widest + 0.005, 2), round(widest + 0.005, 2)]}
        charts["grid"] |= {"label": "Row's lead, where significant"}
    others = rows[0]["against"][1:] if names else []
    return {
        "rows": rows,
        "names": names,
        "charts": charts,
        "best_is_clear": bool(others) and all(other["clear"] for other in others),
        # Those that were tested against the first, and that it did not clearly beat.
        "rivals": [x["name"] for x in others if x["p"] is not None and not x["clear"]],
    }
