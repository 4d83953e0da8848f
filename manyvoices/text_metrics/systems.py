"""Each system's figure on a metric, from its texts' scores. The inputs are the sample."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from manyvoices.inference.common_items import common_items
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, mean_result, signature
from manyvoices.stats.arrays import Floats
from manyvoices.stats.intervals import Interval, interval_of_mean
from manyvoices.stats.sampling_error import Bounds, sampling_error
from manyvoices.text.embeddings import Embedder
from manyvoices.text.strings import fold
from manyvoices.text_metrics import mauve
from manyvoices.text_metrics.scores import CandidateScores, CorpusScore
from manyvoices.text_metrics.tables import CandidateText

NO_SCORES = "None of the system's texts could be scored."
CONSTANT = (
    "The system gave the same text for most inputs. This metric ignores the input, so one fluent "
    "sentence would beat real systems."
)
IGNORES_INPUT = (
    "{} does not check that a text suits its input: shuffling a system's texts leaves it "
    "unchanged. It describes the texts, and cannot say which system is best."
)
# MAUVE makes a bucket for every ten texts, and its authors advise thousands of texts.
FEWEST, ADVISED = 20, 1000


def rows_by_system(texts: Sequence[CandidateText]) -> dict[str, list[int]]:
    """Groups the row numbers in sorted order, so that the order of a file changes nothing."""
    rows = defaultdict(list)
    for row in sorted(range(len(texts)), key=lambda n: (texts[n].system, texts[n].input)):
        rows[texts[row].system].append(row)
    return rows


def _scorable(
    scored: CandidateScores, texts: Sequence[CandidateText]
) -> tuple[Floats, dict[str, str]]:
    """Returns the scores that count, and the reason to give if a system has none."""
    values, reasons = scored.values.copy(), {}
    for system, rows in rows_by_system(texts).items():
        reasons[system] = NO_SCORES
        if not scored.depends_on_input and _is_constant([texts[n].candidate for n in rows]):
            values[rows], reasons[system] = np.nan, CONSTANT
    return values, reasons


def _is_constant(candidates: Sequence[str]) -> bool:
    given = Counter(fold(text) for text in candidates if text.strip())
    return max(given.values(), default=0) > max(given.total() / 2, 1)


def mean_results(
    scored: CandidateScores, texts: Sequence[CandidateText], resampling: Resampling
) -> list[Result]:
    """Returns each system's mean, suffixed `_mean` if papers report a corpus figure instead."""
    measure = f"{scored.name}_mean" if scored.pooled else scored.name
    values, reasons = _scorable(scored, texts)
    return [
        mean_result(
            measure, system, parts, scored.settings, resampling, reasons[system], scored.bounds
        )
        for system, rows in rows_by_system(texts).items()
        for parts in [{texts[n].input: float(values[n]) for n in rows if np.isfinite(values[n])}]
    ]


def corpus_figures(
    scored: CandidateScores, texts: Sequence[CandidateText], resampling: Resampling
) -> list[Result]:
    """Returns each system's corpus figure, over the inputs that the systems have in common."""
    if not (pooled := scored.pooled):
        return []
    values, reasons = _scorable(scored, texts)

    def figure(system: str, rows: list[int]) -> list[Result]:
        counts, value, interval = pooled.counts[rows], None, Interval(None, reasons[system])
        if rows:
            value, interval = pooled.of(counts.sum(axis=0)), Interval(None)
        if rows and resampling.resamples:
            interval = _interval(pooled, counts, scored.bounds)
        settings = {**pooled.settings, "variance": "jackknife", **interval.settings}
        stamp = signature(scored.name, settings, resampling)
        low, high = interval.bounds or (None, None)
        return [Result(scored.name, system, value, low, high, len(rows), interval.reason, stamp)]

    return _on_common_inputs(texts, np.isfinite(values).tolist(), figure)


def _on_common_inputs(
    texts: Sequence[CandidateText],
    usable: Sequence[bool],
    figure: Callable[[str, list[int]], list[Result]],
) -> list[Result]:
    """`figure` gives a system's results on some of its rows."""
    rows = {name: [n for n in own if usable[n]] for name, own in rows_by_system(texts).items()}
    common = common_items({name: [texts[n].input for n in own] for name, own in rows.items()})
    results = []
    for system, own in rows.items():
        shared = [n for n in own if texts[n].input in common.items]
        results += common.results(system, figure(system, own), partial(figure, system, shared))
    return results


def _interval(pooled: CorpusScore, counts: Floats, bounds: Bounds) -> Interval:
    """Jackknifes over the inputs. Perplexity has no upper bound, so its logarithm is used."""
    total, size = counts.sum(axis=0), len(counts)
    value = pooled.of(total)
    if size < 2:
        return interval_of_mean(value, None, bounds)
    others = np.array([pooled.of(total - row) for row in counts])
    if math.isfinite(bounds[1]):
        return interval_of_mean(value, sampling_error(others * (size - 1) / size), bounds)
    error = sampling_error(np.log(others) * (size - 1) / size)
    interval = interval_of_mean(math.log(value), error, (0, math.inf))
    ends = interval.bounds and (math.exp(interval.bounds[0]), math.exp(interval.bounds[1]))
    return replace(interval, bounds=ends, method="log-t")


def mauve_results(
    texts: Sequence[CandidateText], embedder: Embedder, seed: int, feedback: ProgressReporter
) -> list[Result]:
    """Compares each system's texts with the references of the same inputs.

    There is no interval: a resample repeats texts, which lowers MAUVE.
    """
    embedder = embedder.for_texts({reference for text in texts for reference in text.references})
    systems = list(rows_by_system(texts))
    feedback.note(IGNORES_INPUT.format("MAUVE"))
    embedded = lru_cache(maxsize=2)(lambda references: embedder(list(references)))

    def figure(system: str, rows: list[int]) -> list[Result]:
        feedback.progress("MAUVE", systems.index(system), len(systems))
        own = [texts[n] for n in rows]
        wanted = tuple(y for x in own for y in x.references)
        value, reason = None, None
        if len(own) < FEWEST:
            reason = f"MAUVE needs {FEWEST} texts or more from a system."
        else:
            value = mauve.mauve(embedder([x.candidate for x in own]), embedded(wanted), seed)
            if len(own) < ADVISED:
                feedback.note(f"With under {ADVISED:,} texts, MAUVE tends to be high and unsteady.")
        settings = embedder.settings | {"buckets": mauve.buckets(len(own), len(wanted))}
        stamp = signature("mauve", settings, Resampling(0, seed))
        return [Result("mauve", system, value, None, None, len(own), reason, stamp)]

    return _on_common_inputs(texts, [bool(x.references) for x in texts], figure)
