"""A launch: people arrive within a minute and answer at a steady pace, while a lead looks on."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import quantiles

from benchmarks.speed import studies
from tests.support.visitor import Visitor

PACE, ARRIVING, SECONDS = 10, 60, 120
# As often as the lead's page asks.
LIVE = 4


def measure(people: int, postgresql: str = "") -> str:
    with studies.installation(postgresql) as site:
        path = studies.open_study(site, 10_000, 20, filled=10)
        studies.serve(site)
        waits, joins, errors, over = list[float](), list[float](), list[str](), threading.Event()

        def annotate(number: int) -> None:
            visitor, own = Visitor(site.port, path, f"v{number}"), random.Random(number)
            time.sleep(own.uniform(0, ARRIVING))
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
                    waits.append(time.perf_counter() - sent)
                errors.extend([str(status)] * (status != 200))
            except (OSError, RuntimeError, KeyError) as error:
                errors.append(repr(error))

        with studies.lead(site) as lead, ThreadPoolExecutor(people) as pool:
            work, end = pool.map(annotate, range(people)), time.monotonic() + SECONDS
            views, analyses = list[float](), set[str]()
            while time.monotonic() < end:
                views.append(lead.get("/studies/study/").raise_for_status().elapsed.total_seconds())
                # With new answers, this starts another analysis as soon as one has ended.
                results = lead.get("/studies/study/results/").raise_for_status().text
                analyses.add(results.partition('data-job="')[2].partition('"')[0])
                time.sleep(LIVE)
            over.set()
            list(work)
        stored = sum(not x["annotator"].startswith("made-up") for x in site.judgements())
    cuts, first = quantiles(waits, n=100), quantiles(joins, n=20)[18]
    return (
        f"{people:,} people, {len(waits):,} answers, {stored:,} stored, errors: {errors or 0}; "
        f"median {cuts[49] * 1000:.0f} ms, 95% under {cuts[94] * 1000:.0f} ms, 99% under "
        f"{cuts[98] * 1000:.0f} ms; 95% of first tasks under {first * 1000:.0f} "
        f"ms; {len(analyses - {''})} analyses, and the live page in {max(views):.2f} s at worst"
    )
