"""Promise 2, through a real server under a real crowd."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.visitor import Visitor


def at_once(act, visitors):
    together = threading.Barrier(len(visitors), timeout=60)

    def when_all_are_ready(visitor):
        together.wait()
        return act(visitor)

    with ThreadPoolExecutor(len(visitors)) as crowd:
        return list(crowd.map(when_all_are_ready, visitors))


def test_one_place_goes_to_one_of_many_who_ask_at_once(site):
    path = site.load_questions(1, per_item=1)
    site.serve()
    visitors = [Visitor(site.port, path, f"person{number}") for number in range(24)]
    at_once(Visitor.join, visitors)
    states = at_once(lambda x: x.post({})[1]["state"], visitors)
    assert Counter(states) == {"task": 1, "wait": 23}


def test_a_stranger_who_opens_many_tabs_at_once_is_one_person(site):
    path = site.load_questions(20, per_item=1)
    site.serve()
    tabs = [Visitor(site.port, path, f"person{number // 6}") for number in range(18)]
    at_once(Visitor.join, tabs)
    leases = at_once(lambda x: x.post({})[1]["lease"], tabs)
    assert list(Counter(leases).values()) == [6, 6, 6]


@pytest.mark.slow
def test_people_keep_answering_during_a_large_import(site):
    path = site.load_questions(2000, per_item=20)
    site.serve()

    def answer_until_imported(number):
        visitor, answered = Visitor(site.port, path, f"person{number}"), 0
        visitor.join()
        _, reply = visitor.post({})
        while not importing.done() and reply["state"] == "task":
            status, reply = visitor.post({"lease": reply["lease"], "answer": {"answers": ["a"]}})
            assert status == 200, reply
            answered += 1
            time.sleep(0.1)
        return answered

    with ThreadPoolExecutor(21) as pool:
        importing = pool.submit(site.load_questions, 10_000, "other")
        answered = list(pool.map(answer_until_imported, range(20)))
    assert importing.result().startswith("/join/")
    assert len(site.judgements()) == sum(answered) > 0
