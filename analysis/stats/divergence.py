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
    return float(_divergence(people, np.asarray(system, dtype=float), smooth_people))


def kl_by_row(
    people: ArrayLike, systems: ArrayLike, smooth_people: bool = True
) -> NDArray[np.float64]:
    """`kl` for each row of counts."""
    return _divergence(people, np.asarray(systems, dtype=float), smooth_people)


def row_kl(people: NDArray[np.float64], system: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each row of counts, with one added on both sides."""
    p, q = ((x + 1) / (x + 1).sum(axis=1, keepdims=True) for x in (people, system))
    return np.asarray((p * np.log(p / q)).sum(axis=1))


def uniform_kl(people: ArrayLike, smooth_people: bool = True) -> float:
    """The baseline, Q = 1 / K."""
    return kl(people, np.zeros(np.shape(people)), smooth_people)


def sampling_kl(
    people: ArrayLike, answers: int, random: np.random.Generator, smooth_people: bool = True
) -> float:
    """The ceiling: the mean KL of `answers` answers drawn from people's own distribution."""
    counts = np.asarray(people, dtype=float)
    draws = random.multinomial(answers, counts / counts.sum(), size=CEILING_DRAWS)
    return float(_divergence(counts, draws.astype(float), smooth_people).mean())


def _divergence(
    people: ArrayLike, system: NDArray[np.float64], smooth_people: bool
) -> NDArray[np.float64]:
    p = np.asarray(people, dtype=float) + smooth_people
    p /= p.sum()
    q = (system + 1) / (system + 1).sum(axis=-1, keepdims=True)
    terms: NDArray[np.float64] = p[p > 0] * np.log(p[p > 0] / q[..., p > 0])
    return np.asarray(terms.sum(axis=-1))
