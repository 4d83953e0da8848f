"""Simulated systems for validating a pipeline, drawn from a pool of answers that people matched.

With P people's distribution, U the uniform one and H that of the predictions alone, a target is

    diverse:   a P + (1 - a) U                           a uniform on (0, 1)
    centered:  z H + (1 - z) (v P + w U) / (v + w)       z on (0.5, 1), v and w on (0, 1)

and the set is the largest in those proportions that the pool allows without replacement.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from manyvoices.scoring.commonsense.questions import WRONG, Clustering, Prediction, Question
from manyvoices.text.strings import fold

SAMPLERS = ("diverse", "centered")
# About so many of people's own answers join the pool, so that it has some of every cluster.
FROM_PEOPLE = 50
# Larger counts of predictions are scaled down to this total.
_MOST = 1e6

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class AnswerPool:
    """Parallel arrays of an answer, the category that people gave it, and its count."""

    answers: Sequence[str]
    categories: Counts
    counts: Counts
    # People's counts by category: the clusters, and last `wrong`.
    people: Counts
    # The counts that H is made of: the predictions', or with none the whole pool's.
    centre: Counts

    @classmethod
    def of(
        cls,
        question: Question,
        clustering: Clustering,
        matched: Sequence[Prediction],
        random: np.random.Generator,
        around_pool: bool = False,
    ) -> "AnswerPool":
        numbers = {key: n for n, key in enumerate([*clustering.keys, WRONG])}
        people, entries = [*question.counts(clustering), 0], Counter[tuple[str, int]]()
        for key, size in zip(clustering.keys, people, strict=False):
            if size:
                own = [x for x in question.answers if clustering.placement.get(fold(x)) == key]
                wanted = -(-FROM_PEOPLE * size // sum(people))
                # A small study's answers are used more than once.
                stock = np.array([question.answers[x] for x in own]) * -(-wanted // size)
                drawn = random.multivariate_hypergeometric(stock, wanted)
                entries.update(
                    {(fold(x), numbers[key]): n for x, n in zip(own, drawn, strict=True)}
                )
        centre = np.zeros(len(people), np.int64)
        scale = _MOST / max(sum(x.count for x in matched), _MOST)
        for prediction in sorted(matched, key=lambda x: (fold(x.answer), x.cluster, x.count)):
            # A tie leaves fractions of an answer, which are rounded at random.
            whole, home = (
                int(prediction.count * scale + random.random()),
                numbers[prediction.cluster or WRONG],
            )
            entries[fold(prediction.answer), home] += whole
            centre[home] += whole
        answers, categories, counts = zip(*((*x, n) for x, n in entries.items() if n), strict=True)
        if around_pool or not centre.any():
            centre = np.bincount(categories, counts, len(people)).astype(np.int64)
        return cls(answers, np.array(categories), np.array(counts), np.array(people), centre)

    def draw(self, sampler: str, sets: int, random: np.random.Generator) -> Counts:
        """Returns the counts as sets × entries. A category with no entry is left out."""
        held = np.bincount(self.categories, self.counts, len(self.people))
        people, centre = ((x + 1) / (x + 1).sum() for x in (self.people, self.centre))
        uniform, drawn = 1 / len(held), np.zeros((sets, len(self.counts)), np.int64)
        members = {n: np.flatnonzero(self.categories == n) for n in np.flatnonzero(held)}
        for row in drawn:
            if sampler == "diverse":
                a = random.random()
                target = a * people + (1 - a) * uniform
            else:
                z, v, w = random.uniform(0.5, 1), random.random(), random.random()
                target = z * centre + (1 - z) * (v * people + w * uniform) / (v + w)
            wanted = (target * (held / target)[held > 0].min() + 1e-9).astype(int)
            for n, entries in members.items():
                row[entries] = random.multivariate_hypergeometric(self.counts[entries], wanted[n])
        return drawn
