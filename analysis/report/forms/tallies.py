"""Counts the answers to one question, in the form that the pages draw as bars."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean, median
from typing import Any

from analysis.report.forms.pooling import PooledQuestion
from annotation.tasktypes.form.spans import Spans
from manyvoices.records import JSON
from manyvoices.results import Result

BINS = 10
MAX_TEXTS = 200
SHADES = 4


class Tallier:
    def __init__(self, pooled: PooledQuestion) -> None:
        self._pooled, self._kind = pooled, pooled.question.kind

    @cached_property
    def all_values(self) -> list[Any]:
        return [value for values in self._pooled.by_item.values() for value in values]

    def overall(self, results: Sequence[Result]) -> JSON:
        """The tally of all items. Figures that are among the question's `results` come from there.

        Each item weighs the same in a closed question's shares, however many people answered it.
        """
        values, by_item = self.all_values, self._pooled.by_item
        tally = self._heading(values) | {"items": len(by_item)}
        if not values or self._kind in ("text", "spans"):
            return tally | self.tally(values)
        reported = {x.subject: x.value for x in results if x.subject and x.value is not None}
        if self._kind == "rank":
            return tally | {"bars": self._ranks(len(values), reported or self._mean_ranks())}
        counts, shares = self._count_categories(values), reported or self._mean_shares()
        bars = [_bar(label, counts[key], shares.get(key, 0)) for key, label in self._labels.items()]
        return tally | {"bars": bars}

    def tally(self, values: Sequence[Any], fields: JSON | None = None) -> JSON:
        """`bars` has a label, count and share for each row. Pass `fields` to tally one item."""
        tally = self._heading(values)
        if not values:
            return tally
        if self._kind in ("scale", "number"):
            tally |= {"mean": fmean(values), "median": median(values)}
        if self._kind == "rank":
            means = {
                x: fmean(ranked.index(x) + 1 for ranked in values) for x in self._pooled.categories
            }
            return tally | {"bars": self._ranks(len(values), means)}
        if isinstance(question := self._pooled.question, Spans) and fields is not None:
            tally["runs"] = _runs(question.text(fields), values)
        counts = self._counts(values)
        return tally | {"bars": [_bar(label, n, n / len(values)) for label, n in counts]}

    def _heading(self, values: Sequence[Any]) -> JSON:
        name, prompt = self._pooled.name, self._pooled.question.prompt
        return {"name": name, "kind": self._kind, "prompt": prompt, "n": len(values)}

    def _counts(self, values: Sequence[Any]) -> list[tuple[str, int]]:
        labels = self._pooled.categories
        if self._kind == "text":
            return Counter(value.strip() for value in values).most_common(MAX_TEXTS)
        if self._kind == "spans":
            named = ({_mark(span, labels) for span in spans} or {"(nothing)"} for spans in values)
            return Counter(x for marks in named for x in sorted(marks)).most_common(MAX_TEXTS)
        counts = self._count_categories(values)
        return [(label, counts[key]) for key, label in self._labels.items()]

    def _count_categories(self, values: Sequence[Any]) -> Counter[str]:
        """Counts the values under the keys of `_labels`."""
        if self._kind == "number":
            return Counter(str(bisect_right(self._bins[0], value)) for value in values)
        return Counter(str(x) for v in values for x in (v if self._kind == "choices" else [v]))

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The label of each bar of a closed question."""
        if self._kind == "number":
            return {str(number): name for number, name in enumerate(self._bins[1])}
        offered = self._pooled.question.categories
        return {
            key: label if key in offered else f"{label} (no longer offered)"
            for key, label in self._pooled.categories.items()
            if key in offered or key in self._chosen
        }

    def _mean_shares(self) -> dict[str, float]:
        shares: defaultdict[str, float] = defaultdict(float)
        for values in (by_item := self._pooled.by_item).values():
            for key, count in self._count_categories(values).items():
                shares[key] += count / len(values) / len(by_item)
        return shares

    def _mean_ranks(self) -> dict[str, float]:
        by_item = self._pooled.by_item.values()
        return {
            key: fmean(fmean(ranked.index(key) + 1 for ranked in values) for values in by_item)
            for key in self._pooled.categories
        }

    @cached_property
    def _chosen(self) -> set[str]:
        return {str(x) for v in self.all_values for x in (v if isinstance(v, list) else [v])}

    @cached_property
    def _bins(self) -> tuple[list[float], list[str]]:
        """The inner edges and the labels of a number's bins.

        All items share them, so that their shapes compare. With few distinct values, each has a
        bin.
        """
        distinct = sorted(set(self.all_values))
        if len(distinct) <= BINS:
            return distinct[1:], [f"{value:.15g}" for value in distinct]
        least = max((distinct[-1] - distinct[0]) / BINS, 1e-300)
        power = 10 ** math.floor(math.log10(least))
        width = next(step * power for step in (1, 2, 5, 10) if step * power >= least)
        first, last = math.floor(distinct[0] / width), math.ceil(distinct[-1] / width)
        edges = [float(f"{n * width:.14g}") for n in range(first, last + 1)]
        return edges[1:-1], [f"{low:.14g} to {high:.14g}" for low, high in pairwise(edges)]

    def _ranks(self, count: int, means: dict[str, float]) -> list[JSON]:
        """The bars, best first. Each is the share of the other options that its own beat."""
        labels = self._pooled.categories
        return [
            _bar(labels[key], count, (len(labels) - mean) / (len(labels) - 1)) | {"rank": mean}
            for key, mean in sorted(means.items(), key=lambda pair: pair[1])
        ]


def _bar(label: str, count: int, share: float) -> JSON:
    return {"label": label, "count": count, "percent": 100 * share}


def _mark(span: JSON, labels: dict[str, str]) -> str:
    return f"“{span['text']}”" + (f" ({labels[span['label']]})" if "label" in span else "")


def _runs(text: str, values: Sequence[list[JSON]]) -> list[tuple[str, int, int]]:
    """The text in stretches, each with how many people marked it and a shade for that."""
    cuts = sorted({0, len(text), *(x[end] for v in values for x in v for end in ("start", "end"))})
    places = {cut: number for number, cut in enumerate(cuts)}
    people: Counter[int] = Counter()
    for spans in values:
        people.update({n for x in spans for n in range(places[x["start"]], places[x["end"]])})
    return [
        (text[start:end], people[n], -(-SHADES * people[n] // len(values)))
        for n, (start, end) in enumerate(pairwise(cuts))
    ]
