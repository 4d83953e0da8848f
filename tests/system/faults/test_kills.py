"""Promises 1 and 2, through a real server that is killed under a real crowd and a job."""

import os
import random
import signal
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import eventually
from tests.support.visitor import Visitor
from tests.system.faults.scene import ANSWERS, Gate, Lead, hurry, stored, waiting

ITEMS, PER_ITEM, PEOPLE = 10, 20, 26


def persistently(request, over):
    """As the page does: sends the same thing again until the server replies."""
    while not over.is_set():
        try:
            return request()
        except ConnectionError:
            time.sleep(0.5)
    raise TimeoutError


def take_part(site, path, number, acknowledged, over):
    chance = random.Random(number)
    tabs = [Visitor(site.port, path, f"person{number}") for _ in range(2)]
    walks_away_after = chance.randrange(8) if number % 10 == 0 else ITEMS + 1

    def post(body, tab=0):
        status, reply = persistently(lambda: tabs[tab].post(body), over)
        assert status == 200, reply
        return reply

    for tab in tabs:
        persistently(tab.join, over)
    reply, answered = post({}), 0
    with ThreadPoolExecutor(2) as both:
        while reply["state"] != "done":
            if reply["state"] == "wait":
                time.sleep(1)
                reply = post({})
                continue
            if answered == walks_away_after:
                break
            text = f"{number} {reply['shown']['question']}"
            body = {"lease": reply["lease"], "answer": {"answers": [text]}}
            twice = chance.random() < 0.15
            reply = list(both.map(post, [body, body], [0, 1]))[-1] if twice else post(body)
            acknowledged.append(text)
            answered += 1
    for tab in tabs:
        tab.close()


@pytest.mark.slow
def test_the_job_runner_and_then_the_server_are_killed_and_nothing_is_lost_or_doubled(site):
    path = hurry(site).load_questions(ITEMS, per_item=PER_ITEM, lease_minutes=0.05)
    server, gate = site.serve("--processes", "2"), Gate(site)
    acknowledged, over = [], threading.Event()
    with Lead(site) as lead, ThreadPoolExecutor(PEOPLE) as crowd:
        lead.sign_up()
        lead.bring_in("kills")
        os.kill(gate.holder(), signal.SIGKILL)
        assert site.answers()
        assert gate.holder(2) != gate.holder()

        try:
            people = [
                crowd.submit(take_part, site, path, n, acknowledged, over) for n in range(PEOPLE)
            ]
            eventually(lambda: len(acknowledged) >= 2 * PEOPLE)
            site.kill(server)
            assert not stored(site, "kills")
            assert 0 < waiting(site) < ANSWERS
            gate.open()
            site.serve("--processes", "2")
            for person in people:
                person.result(timeout=180)
        finally:
            over.set()
        lead.finds_it_whole()

    rows = site.judgements()
    assert Counter(row["answer"]["answers"][0] for row in rows) == Counter(set(acknowledged))
    counted = defaultdict(list)
    for row in rows:
        if row["status"] == "counted":
            counted[row["item"]].append(row["annotator"])
    sizes = [(len(people), len(set(people))) for people in counted.values()]
    assert sizes == [(PER_ITEM, PER_ITEM)] * ITEMS
    log = site.log.read_text("utf-8")
    assert ("Traceback" in log, log.count("/setup/")) == (False, 1)
