"""The table in which commands print results. A row is a `Result` as JSON, perhaps with more."""

from collections.abc import Mapping, Sequence
from typing import Any

from manyvoices.presentation.layout import Grid

Rows = Sequence[Mapping[str, Any]]


def result_grid(rows: Rows) -> Grid:
    names = ("stage", "question", "item", "measure", "subject")
    labels = [name for name in names if any(row.get(name) for row in rows)]
    cells = [
        [*(row.get(name) or "" for name in labels), _value(row), _interval(row), str(row["n"])]
        for row in rows
    ]
    return Grid([*labels, "value", "95% interval", "n"], cells, [False] * len(labels) + [True] * 3)


def reasons(rows: Rows) -> list[str]:
    """Why values or intervals are missing, each reason once."""
    sentences = (
        f"{'Undefined' if row['value'] is None else 'No interval'}: {row['reason']}"
        for row in rows
        if row["reason"]
    )
    return list(dict.fromkeys(sentences))


def result_text(rows: Rows) -> str:
    signatures = "\n".join(dict.fromkeys(row["signature"] for row in rows))
    return "\n\n".join([result_grid(rows).text(), *reasons(rows), signatures]).removesuffix("\n")


def _value(row: Mapping[str, Any]) -> str:
    if (value := row["value"]) is None:
        return "undefined"
    return f"{value:,}" if type(value) is int else f"{value:.6f}"


def _interval(row: Mapping[str, Any]) -> str:
    if row["low"] is not None:
        return f"{row['low']:.3f} to {row['high']:.3f}"
    return "none" if row["value"] is not None and row["reason"] else ""
