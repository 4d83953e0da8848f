"""Separability: how far two systems' samples can be told apart (Ghosh et al., 2024).

A system's self-alignment is the mean similarity between its own samples for an input, and the
cross-alignment that between the two systems'. Separability is the larger self-alignment minus the
cross-alignment.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from statistics import fmean

from manyvoices.text.similarity import Similarity

SystemPair = tuple[str, str]


@dataclass(frozen=True)
class SampleAlignment:
    # Each system's mean similarity over distinct pairs of its own samples, if it has two.
    own: tuple[float | None, float | None]
    cross: float

    @property
    def separability(self) -> float:
        return max(x for x in self.own if x is not None) - self.cross


def alignments(
    samples: Mapping[str, Sequence[str]], pairs: Iterable[SystemPair], similar: Similarity
) -> dict[SystemPair, SampleAlignment]:
    """Aligns one input's samples, for the pairs in which a system has two samples or more."""
    wanted = [
        x for x in pairs if min(sizes := [len(samples.get(y, ())) for y in x]) and max(sizes) > 1
    ]
    if not (names := sorted({name for pair in wanted for name in pair})):
        return {}
    matrix = similar([text for name in names for text in samples[name]])
    ends = list(accumulate(len(samples[name]) for name in names))
    rows = {x: slice(end - len(samples[x]), end) for x, end in zip(names, ends, strict=True)}

    @cache
    def own(name: str) -> float | None:
        block, size = matrix[rows[name], rows[name]], len(samples[name])
        return float(block.sum() - block.trace()) / (size * (size - 1)) if size > 1 else None

    return {
        (a, b): SampleAlignment((own(a), own(b)), float(matrix[rows[a], rows[b]].mean()))
        for a, b in wanted
    }


def scaled(
    found: Mapping[str, Mapping[SystemPair, SampleAlignment]],
) -> dict[str, dict[SystemPair, SampleAlignment]]:
    """Scales all alignments by one range, from the least to the greatest over all inputs."""
    values = [
        v
        for own in found.values()
        for x in own.values()
        for v in (*x.own, x.cross)
        if v is not None
    ]
    low, high = min(values, default=0), max(values, default=0)
    width = high - low if high - low > 1e-9 else 1

    def scale(x: SampleAlignment) -> SampleAlignment:
        one, other = (None if v is None else (v - low) / width for v in x.own)
        return SampleAlignment((one, other), (x.cross - low) / width)

    return {key: {pair: scale(x) for pair, x in own.items()} for key, own in found.items()}


def of_input(found: Mapping[SystemPair, SampleAlignment]) -> float:
    return fmean(x.separability for x in found.values())


def consistency(answers: Collection[int]) -> float:
    """Gives 0 if a rater's answers (-1, 0 or 1) have both signs, else their mean magnitude."""
    return 0 if {-1, 1} <= set(answers) else fmean(map(abs, answers))
