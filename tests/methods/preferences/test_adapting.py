from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from benchmarks.adaptive import adaptive, misordered, uniform
from manyvoices.scoring.preferences.adaptive import next_pairs
from manyvoices.scoring.preferences.bradley_terry import Contests
from manyvoices.scoring.preferences.votes import Vote, Votes
from tests.methods.preferences.test_ranking import cast


def room(systems, times=10_000):
    return dict.fromkeys(combinations(systems, 2), times)


def groups(pairs):
    return len(set(Contests.of(Votes.of(Vote(*x, 0.5) for x in pairs).wins()).groups()))


@pytest.mark.parametrize("number", [9, 10, 23, 45, 100])
@pytest.mark.parametrize("seed", range(3))
def test_with_no_votes_the_design_is_even_and_connected(number, seed):
    pairs = next_pairs(cast(), number, room("abcdefghij"), seed)
    systems, times = Counter("".join(map("".join, pairs))), Counter(pairs)
    assert (len(pairs), len(systems), groups(pairs)) == (number, 10, 1)
    assert max(systems.values()) - min(systems.values()) <= 2
    assert {times[x] for x in room("abcdefghij")} <= {number // 45, number // 45 + 1}


def test_votes_go_where_the_order_is_in_doubt():
    votes = cast(ab=(80, 20), ac=(80, 20), bc=(51, 49), bd=(80, 20), cd=(80, 20), ad=(94, 6))
    assert Counter(next_pairs(votes, 50, room("abcd")))["b", "c"] > 40


@pytest.mark.parametrize("votes", [cast(), cast(ab=(3, 2), bc=(4,))])
@pytest.mark.parametrize("number", [0, 5, 2500, 9999])
def test_no_pair_is_asked_more_than_it_can_be(votes, number):
    free = {("a", "b"): 2, ("a", "c"): 0, ("b", "c"): 3001, ("b", "d"): 1}
    pairs = next_pairs(votes, number, free)
    assert len(pairs) == min(number, 3004)
    assert Counter(pairs) <= Counter(free)
    assert next_pairs(votes, number, {}) == []


def test_groups_and_newcomers_are_linked_first_even_if_unbeaten():
    votes = cast(ab=(5000,), cd=(2, 1))
    assert groups([("a", "b"), ("c", "d"), *next_pairs(votes, 2, room("abcde"))]) == 1
    assert "e" in "".join(map("".join, next_pairs(votes, 2, room("abcde"))))


def test_a_system_with_no_room_left_still_informs_the_choice():
    assert next_pairs(cast(ab=(3, 2), ac=(2, 3)), 2, room("bc")) == [("b", "c")] * 2


def test_the_seed_decides_among_equals():
    first, again, other = (next_pairs(cast(), 6, room("abcdef"), x) for x in (1, 1, 2))
    assert first == again != other


def test_adaptive_rounds_misorder_fewer_pairs_than_uniform_ones():
    truth = np.linspace(-4, 4, 20)
    ours, plain = (
        sum(misordered(design, truth, 150, 5, seed)[-1] for seed in range(10))
        for design in (adaptive, uniform)
    )
    assert ours < 0.85 * plain
