"""Promises 1 and 2, through a real server that is killed under a real crowd."""

import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.installation import eventually
from tests.support.visitor import Visitor

ITEMS, PER_ITEM, PEOPLE = 20, 50, 65


def persistently(request, over):
    """As the page does: sends the same thing again until the server replies."""
    while not over.is_set():
        try:
            return request()
        except ConnectionError:
            time.sleep(0.2)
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
                time.sleep(0.5)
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
def test_every_item_gets_exactly_its_people_and_nothing_acknowledged_is_lost(site):
    path = site.load_questions(ITEMS, per_item=PER_ITEM, lease_minutes=0.05)
    server, acknowledged, over = site.serve("--processes", "2"), [], threading.Event()
    with ThreadPoolExecutor(PEOPLE) as crowd:
        try:
            people = [
                crowd.submit(take_part, site, path, n, acknowledged, over) for n in range(PEOPLE)
            ]
            for moment in (200, 600):
                eventually(lambda moment=moment: len(acknowledged) >= moment)
                site.kill(server)
                server = site.serve("--processes", "2")
            for person in people:
                person.result(timeout=180)
        finally:
            over.set()

    rows = site.judgements()
    assert Counter(row["answer"]["answers"][0] for row in rows) == Counter(set(acknowledged))
    counted = defaultdict(list)
    for row in rows:
        if row["status"] == "counted":
            counted[row["item"]].append(row["annotator"])
    sizes = [(len(people), len(set(people))) for people in counted.values()]
    assert sizes == [(PER_ITEM, PER_ITEM)] * ITEMS
    assert "Traceback" not in site.log.read_text("utf-8")
