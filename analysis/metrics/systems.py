"""Each system's figure on a metric, from its texts' scores. Intervals resample the inputs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from analysis.metrics import mauve
from analysis.metrics.scored import Pooled, Scored, Values
from analysis.metrics.tables import Text
from analysis.results import Resampling, Result, mean_result, signature
from annotation.embeddings import Embedder
from projects.feedback import Feedback

NOTHING = "None of the system's texts could be scored."
# MAUVE makes a bucket for every ten texts, and its authors advise thousands of texts.
FEWEST, ADVISED = 20, 1000


def rows_by_system(texts: Sequence[Text]) -> dict[str, list[int]]:
    """In the order of the names, so that the order of a file's rows changes nothing."""
    found = defaultdict(list)
    for row in sorted(range(len(texts)), key=lambda n: (texts[n].system, texts[n].input)):
        found[texts[row].system].append(row)
    return found


def means(scored: Scored, texts: Sequence[Text], resampling: Resampling) -> list[Result]:
    """Where a metric has a corpus figure, that has the plain name, as it is what papers report."""
    measure, values = scored.name + "_mean" * bool(scored.pooled), scored.values
    return [
        mean_result(measure, system, parts, scored.settings, resampling, NOTHING)
        for system, rows in rows_by_system(texts).items()
        for parts in [{texts[n].input: float(values[n]) for n in rows if np.isfinite(values[n])}]
    ]


def corpus_figures(scored: Scored, texts: Sequence[Text], resampling: Resampling) -> list[Result]:
    if not (pooled := scored.pooled):
        return []
    stamp, found = signature(scored.name, pooled.settings, resampling), []
    for system, rows in rows_by_system(texts).items():
        counts = pooled.counts[rows][np.isfinite(scored.values[rows])]
        value, reason = (pooled.of(counts.sum(axis=0)), None) if len(counts) else (None, NOTHING)
        low, high = _interval(pooled, counts, resampling)
        found.append(Result(scored.name, system, value, low, high, len(counts), reason, stamp))
    return found


def _interval(
    pooled: Pooled, counts: Values, resampling: Resampling
) -> tuple[float, float] | tuple[None, None]:
    if not resampling.resamples or (size := len(counts)) < 2:
        return None, None
    random = np.random.default_rng(resampling.seed)
    drawn = [
        pooled.of(np.bincount(random.integers(size, size=size), minlength=size) @ counts)
        for _ in range(resampling.resamples)
    ]
    low, high = np.percentile(drawn, [2.5, 97.5])
    return float(low), float(high)


def mauves(
    texts: Sequence[Text], embedder: Embedder, seed: int, feedback: Feedback
) -> list[Result]:
    """A system's texts against the references of the same inputs.

    There is no interval: a resample repeats texts, which lowers MAUVE.
    """
    found, systems = [], rows_by_system(texts)
    last: tuple[list[str], Values] = [], np.empty(0)
    for done, (system, rows) in enumerate(systems.items()):
        feedback.progress("MAUVE", done, len(systems))
        own = [texts[n] for n in rows if texts[n].references]
        wanted = [y for x in own for y in x.references]
        value, reason = None, None
        if len(own) < FEWEST:
            reason = f"MAUVE needs {FEWEST} texts or more from a system."
        else:
            last = last if last[0] == wanted else (wanted, embedder(wanted))
            value = mauve.mauve(embedder([x.candidate for x in own]), last[1], seed)
            if len(own) < ADVISED:
                feedback.note(f"With under {ADVISED:,} texts, MAUVE tends to be high and unsteady.")
        settings = {"model": embedder.name, "buckets": mauve.buckets(len(own), len(wanted))}
        stamp = signature("mauve", settings, Resampling(0, seed))
        found.append(Result("mauve", system, value, None, None, len(own), reason, stamp))
    return found
