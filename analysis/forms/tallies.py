"""The distribution of some answers to one question, in the form that the pages draw."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from statistics import fmean, median
from typing import Any

from analysis.forms.pooling import Pooled
from annotation.forms.spans import Spans
from annotation.records import JSON

BINS = 10
MOST_TEXTS = 200
SHADES = 4


class Tallier:
    def __init__(self, pooled: Pooled) -> None:
        self._pooled, self._kind = pooled, pooled.question.kind

    @cached_property
    def everything(self) -> list[Any]:
        return [value for values in self._pooled.by_item.values() for value in values]

    def tally(self, values: Sequence[Any], fields: JSON | None = None) -> JSON:
        """`bars` has a label, count and share for each row. With `fields`, it is of one item."""
        name, prompt = self._pooled.name, self._pooled.question.prompt
        tally: JSON = {"name": name, "kind": self._kind, "prompt": prompt, "n": len(values)}
        if not values:
            return tally
        if self._kind in ("scale", "number"):
            tally |= {"mean": fmean(values), "median": median(values)}
        if self._kind == "rank":
            return tally | {"bars": self._ranks(values)}
        if isinstance(question := self._pooled.question, Spans) and fields is not None:
            tally["runs"] = _runs(question.text(fields), values)
        counts = self._counts(values)
        return tally | {"bars": [_bar(label, n, n / len(values)) for label, n in counts]}

    def _counts(self, values: Sequence[Any]) -> list[tuple[str, int]]:
        labels = self._pooled.categories
        if self._kind == "number":
            edges, names = self._bins
            bins = Counter(bisect_right(edges, value) for value in values)
            return [(name, bins[number]) for number, name in enumerate(names)]
        if self._kind == "text":
            return Counter(value.strip() for value in values).most_common(MOST_TEXTS)
        if self._kind == "spans":
            named = ({_mark(span, labels) for span in spans} or {"(nothing)"} for spans in values)
            return Counter(x for marks in named for x in sorted(marks)).most_common(MOST_TEXTS)
        keys = Counter(str(x) for v in values for x in (v if self._kind == "choices" else [v]))
        offered = self._pooled.question.categories
        return [
            (label if key in offered else f"{label} (no longer offered)", keys[key])
            for key, label in labels.items()
            if key in offered or key in self._chosen
        ]

    @cached_property
    def _chosen(self) -> set[str]:
        return {str(x) for v in self.everything for x in (v if isinstance(v, list) else [v])}

    @cached_property
    def _bins(self) -> tuple[list[float], list[str]]:
        """The same for every item, so that their shapes compare. Few values get a bar each."""
        distinct = sorted(set(self.everything))
        if len(distinct) <= BINS:
            return distinct[1:], [f"{value:.15g}" for value in distinct]
        least = max((distinct[-1] - distinct[0]) / BINS, 1e-300)
        power = 10 ** math.floor(math.log10(least))
        width = next(step * power for step in (1, 2, 5, 10) if step * power >= least)
        first, last = math.floor(distinct[0] / width), math.ceil(distinct[-1] / width)
        edges = [float(f"{n * width:.14g}") for n in range(first, last + 1)]
        return edges[1:-1], [f"{low:.14g} to {high:.14g}" for low, high in pairwise(edges)]

    def _ranks(self, values: Sequence[list[str]]) -> list[JSON]:
        """Best first. The bar is the share of the other options that this one was put above."""
        labels = self._pooled.categories
        means = {key: fmean(ranked.index(key) + 1 for ranked in values) for key in labels}
        return [
            _bar(labels[key], len(values), (len(labels) - mean) / (len(labels) - 1))
            | {"rank": mean}
            for key, mean in sorted(means.items(), key=lambda pair: pair[1])
        ]


def _bar(label: str, count: int, share: float) -> JSON:
    return {"label": label, "count": count, "percent": round(100 * share, 2)}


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
