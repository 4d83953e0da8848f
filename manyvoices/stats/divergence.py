"""How far a system's answer distribution is from people's (ProbEval; Cheng et al., ACL 2024).

The K categories are the reference clusters and `wrong`. With people's counts g (total N) and the
system's counts h (total M):

    Q = (h + 1) / (M + K)
    P = (g + 1) / (N + K) for people's clusters, and g / N for automatic ones
    KL = sum of P ln(P / Q), in nats
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

CEILING_DRAWS = 500


def kl(people: ArrayLike, system: ArrayLike, smooth_people: bool = True) -> float:
    return float(kl_by_row(people, system, smooth_people))


def kl_by_row(
    people: ArrayLike, systems: ArrayLike, smooth_people: bool = True
) -> NDArray[np.float64]:
    """Returns `kl` for each row of `systems`. `people` has one row for all, or one for each."""
    p, q = np.asarray(people, dtype=float) + smooth_people, np.asarray(systems, dtype=float) + 1
    p, q = p / p.sum(axis=-1, keepdims=True), q / q.sum(axis=-1, keepdims=True)
    return np.asarray((p * np.log(np.where(p > 0, p, q) / q)).sum(axis=-1))


def uniform_kl(people: ArrayLike, smooth_people: bool = True) -> float:
    """Returns the baseline, which is the KL of the uniform distribution Q = 1 / K."""
    return kl(people, np.zeros(np.shape(people)), smooth_people)


def sampling_kl(
    people: ArrayLike, answers: int, random: np.random.Generator, smooth_people: bool = True
) -> float:
    """Returns the ceiling: the mean KL of `answers` answers drawn from people's distribution."""
    counts = np.asarray(people, dtype=float)
    draws = random.multinomial(answers, counts / counts.sum(), size=CEILING_DRAWS)
    return float(kl_by_row(counts, draws, smooth_people).mean())
