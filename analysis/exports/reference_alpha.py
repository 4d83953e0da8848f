"""Checks our Krippendorff's alpha against the krippendorff package, a second implementation."""

from collections.abc import Iterator, Sequence
from typing import Any

from analysis.report.variables import coded_variables
from manyvoices.records import StudyStage

_LEVELS = ("nominal", "ordinal", "interval", "ratio")
# The package needs memory for units × values², so larger variables are left to our own code.
_MOST_CELLS = 20_000_000


def reference_alphas(stages: Sequence[StudyStage]) -> Iterator[tuple[str, str, float]]:
    """The stage, the variable and the package's alpha, for each variable that it can measure."""
    import krippendorff

    for stage in stages:
        for coded in coded_variables(stage.record):
            codes = coded.codes
            level: Any = codes.level
            if level not in _LEVELS or len(codes.sizes) * len(codes.values) ** 2 > _MOST_CELLS:
                continue
            counts = codes.counts[codes.sizes > 1].toarray()
            if (counts.sum(axis=0) > 0).sum() > 1:  # Alpha is undefined if nothing varies.
                values = codes.values if codes.ordered else None
                alpha = krippendorff.alpha(None, counts, values, level)
                yield stage.record.key, coded.name, float(alpha)
