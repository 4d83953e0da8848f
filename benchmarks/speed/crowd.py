"""A launch: people arrive, and answer at a steady pace while a lead looks on."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles

from benchmarks.speed import studies
from tests.support.visitor import Visitor

PACE, ITEMS, FILLED = 10, 10_000, 10
# How long the whole crowd works once everybody is in.
SECONDS = 60
# As often as the lead's page asks.
LIVE = 4


def measure(people: int, arriving: float, postgresql: str = "") -> str:
    with studies.installation(postgresql) as site:
        path = studies.open_study(site, ITEMS, 2 * FILLED, FILLED)
        studies.serve(site)
        early, late, joins = list[float](), list[float](), list[float]()
        errors, over = list[str](), threading.Event()

        def annotate(number: int) -> None:
            visitor, own = Visitor(site.port, path, f"v{number}"), random.Random(number)
            time.sleep(own.uniform(0, arriving))
            try:
                sent = time.perf_counter()
                visitor.join()
                status, reply = visitor.post({})
                joins.append(time.perf_counter() - sent)
                while status == 200 and not over.wait(PACE * own.uniform(0.5, 1.5)):
                    sent = time.perf_counter()
                    status, reply = visitor.post(
                        {"lease": reply["lease"], "answer": studies.ANSWER}
                    )
                    (early if sent < full else late).append(time.perf_counter() - sent)
                errors.extend([str(status)] * (status != 200))
            except (OSError, RuntimeError, KeyError) as error:
                errors.append(repr(error))

        with studies.lead(site) as lead, ThreadPoolExecutor(people) as pool:
            full = time.perf_counter() + arriving
            work = pool.map(annotate, range(people))
            views, analyses = list[float](), set[str]()
            while time.perf_counter() < full + SECONDS:
                views.append(lead.get("/studies/study/").raise_for_status().elapsed.total_seconds())
                # With new answers, this starts another analysis as soon as one has ended.
                results = lead.get("/studies/study/results/").raise_for_status().text
                analyses.add(results.partition('data-job="')[2].partition('"')[0])
                time.sleep(LIVE)
            over.set()
            list(work)
        stored = len(site.judgements()) - ITEMS * FILLED
    return (
        f"{people:,} people, {len(early + late):,} answers, {stored:,} stored, "
        f"errors: {errors or 0}\n  first tasks: {_spread(joins)}\n"
        f"  answers while people arrive: {_spread(early)}\n  with everybody in: {_spread(late)}\n"
        f"  {len(analyses - {''})} analyses, and the live page in {max(views):.2f} s at worst"
    )


def _spread(waits: list[float]) -> str:
    cuts = [f"{x * 1000:,.0f} ms" for x in quantiles(waits, n=100)]
    return f"median {cuts[49]}, 95% under {cuts[94]}, 99% under {cuts[98]}"
