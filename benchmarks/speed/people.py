"""Simulated people who arrive, answer at a steady pace, and note how long each reply takes."""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from statistics import quantiles

from benchmarks.speed import studies
from tests.support.installation import Installation
from tests.support.visitor import Visitor


@dataclass
class Waits:
    """In seconds."""

    # When the last person is due to arrive, by `time.perf_counter`.
    all_in: float
    first_tasks: list[float] = field(default_factory=list)
    while_arriving: list[float] = field(default_factory=list)
    with_all_in: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@contextmanager
def at_work(
    site: Installation, path: str, people: int, arriving: float, pace: float
) -> Iterator[Waits]:
    """They arrive within `arriving` seconds, and answer about every `pace` until the block ends."""
    waits, over = Waits(time.perf_counter() + arriving), threading.Event()

    def annotate(visitor: Visitor, own: random.Random) -> None:
        time.sleep(own.uniform(0, arriving))
        sent = time.perf_counter()
        visitor.join()
        status, reply = visitor.post({})
        waits.first_tasks.append(time.perf_counter() - sent)
        while status == 200 and not over.wait(pace * own.uniform(0.5, 1.5)):
            sent = time.perf_counter()
            status, reply = visitor.post({"lease": reply["lease"], "answer": studies.ANSWER})
            phase = waits.while_arriving if sent < waits.all_in else waits.with_all_in
            phase.append(time.perf_counter() - sent)
        if status != 200:
            waits.errors.append(str(status))

    def take_part(number: int) -> None:
        try:
            with closing(Visitor(site.port, path, f"v{number}")) as visitor:
                annotate(visitor, random.Random(number))
        except (OSError, RuntimeError, KeyError) as error:
            waits.errors.append(repr(error))

    with ThreadPoolExecutor(people) as pool:
        work = pool.map(take_part, range(people))
        try:
            yield waits
        finally:
            over.set()
        list(work)


def spread(waits: list[float]) -> str:
    if len(waits) < 2:
        return "too few to tell"
    *cuts, worst = [f"{x * 1000:,.0f} ms" for x in (*quantiles(waits, n=100), max(waits))]
    return f"median {cuts[49]}, 95% under {cuts[94]}, 99% under {cuts[98]}, at worst {worst}"
