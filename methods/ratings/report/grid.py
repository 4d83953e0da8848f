"""People's mean rating of each item, for metrics to be checked against."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np

from analysis.metric_checks.form_columns import INPUT, OUTPUT, SYSTEM, is_reference
from manyvoices.agreement.variables import CodedVariable
from manyvoices.meta_evaluation.grids import Grid, GridCell
from manyvoices.records import JSON, ItemRecord
from manyvoices.stats.arrays import Floats
from manyvoices.stats.codes import Codes
from manyvoices.stats.distribution_shape import means_and_spreads
from manyvoices.tables.references import is_absent, is_list_of_texts, texts_in


def rating_grid(
    coded: CodedVariable, items: Sequence[ItemRecord], systems: Mapping[str, Mapping[str, JSON]]
) -> Grid:
    """Builds the grid. Each system predicts the ratings, so its mean rating is a metric."""
    codes, rows = coded.codes, {x.key: x.private | x.fields for x in items}
    means = means_and_spreads(codes.unit, codes.values[codes.value], len(codes.sizes))[0]
    cells = [
        GridCell(
            _first(rows[x], SYSTEM), _first(rows[x], INPUT) or x, x, y, _first(rows[x], OUTPUT)
        )
        for x, y, size in zip(codes.items, means.tolist(), codes.sizes, strict=True)
        if size
    ]
    if len({x[:2] for x in cells}) < len(cells):  # With several samples, each is its own input.
        cells = [x._replace(input=x.item) for x in cells]
    references = {x.item: own for x in cells if (own := _references(rows[x.item]))}
    if not (references and any(x.text for x in cells)):
        cells, references = [x._replace(text="") for x in cells], {}
    given = {
        f"Ratings by {name}": [_mean(own.get(x.item, {}).get("counts")) for x in cells]
        for name, own in systems.items()
    }
    title, left_out = f"Mean rating of {coded.name}", _left_out(codes, means)
    return Grid(coded.name, title, cells, references, given, left_out=left_out)


def _left_out(codes: Codes, means: Floats) -> list[list[float | None]]:
    """Returns each item's mean without each of its ratings, in the layout that a grid keeps."""
    sizes, cell = codes.sizes[codes.unit], np.cumsum(codes.sizes > 0)[codes.unit] - 1
    others = (means[codes.unit] * sizes - codes.values[codes.value]) / np.maximum(sizes - 1, 1)
    without = [x if size > 1 else None for x, size in zip(others.tolist(), sizes, strict=True)]
    return [cell.tolist(), codes.annotator.tolist(), without]


def _first(row: JSON, columns: Sequence[str]) -> str:
    return next((str(row[x]) for x in columns if row.get(x)), "")


def _references(row: JSON) -> list[str]:
    found = [y for x, y in row.items() if is_reference(x)]
    cells = [x for x in found if isinstance(x, str)]
    if is_list_of_texts(_first(row, OUTPUT)):  # The task is to write a list.
        return [x for x in cells if not is_absent(x)]
    return [text for cell in cells for text in texts_in(cell)]


def _mean(counts: Mapping[str, float] | None) -> float | None:
    if not counts or not any(counts.values()):
        return None
    return fmean([float(x) for x in counts], list(counts.values()))
