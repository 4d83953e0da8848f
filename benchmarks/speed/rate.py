"""Judgements a second from annotators who take no time to think."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.speed import studies
from tests.support.installation import Installation
from tests.support.visitor import Visitor

ANNOTATORS, ITEMS, PER_ITEM = 20, 1000, 3
# No run is longer than this.
SECONDS = 60


@dataclass(frozen=True)
class Run:
    judgements: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.judgements / self.seconds


def summary(runs: list[Run]) -> str:
    rates = [x.rate for x in runs]
    return f"{median(rates):,.0f} judgements/s ({min(rates):,.0f} to {max(rates):,.0f})"


def answer(site: Installation, path: str, most: int, group: str = "v") -> Run:
    """Until each of the annotators has given `most` answers, or there is no task left."""
    visitors = [Visitor(site.port, path, f"{group}{n}") for n in range(ANNOTATORS)]
    for visitor in visitors:
        visitor.join()

    def annotate(visitor: Visitor) -> int:
        done, (_, reply) = 0, visitor.post({})
        while reply["state"] == "task" and done < most and time.monotonic() < start + SECONDS:
            status, reply = visitor.post({"lease": reply["lease"], "answer": studies.ANSWER})
            if status != 200:
                raise RuntimeError(f"an answer got {status}: {reply}")
            done += 1
        visitor.post({"stop": True})
        visitor.close()
        return done

    start = time.monotonic()
    with ThreadPoolExecutor(ANNOTATORS) as pool:
        return Run(sum(pool.map(annotate, visitors)), time.monotonic() - start)


def measure(setup: studies.Setup) -> Run:
    with studies.installation(setup) as site:
        path = studies.open_study(site, ITEMS, PER_ITEM)
        studies.serve(site)
        run = answer(site, path, ITEMS)
        stored = Counter(x["item"] for x in site.judgements() if x["status"] == "counted")
        if stored.total() != run.judgements or set(stored.values()) != {PER_ITEM}:
            raise RuntimeError(f"{run.judgements} were acknowledged, but the export has {stored}")
        return run


def sync_milliseconds(folder: Path) -> float:
    """What this disk takes to sync one page, which bounds the rate."""
    with (folder / "probe").open("wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(200):
            file.write(bytes(4096))
            os.fsync(file.fileno())
    return (time.perf_counter() - start) / 200 * 1000
