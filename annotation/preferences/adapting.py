from collections.abc import Mapping
from itertools import cycle, islice

from annotation.preferences.votes import Votes


def next_pairs(
    votes: Votes, number: int, room: Mapping[tuple[str, str], int], seed: int = 0
) -> list[tuple[str, str]]:
    return list(islice(cycle(room), number))
