"""Judgements a second through the real server, with annotators who take no time to think.

The load comes from this process, on the same cores, and goes to loopback only.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tests.support.installation import Installation
from tests.support.visitor import Visitor


def annotate(visitor: Visitor, answers: int, deadline: float) -> list[float]:
    """The seconds that each acknowledged answer took."""
    waits: list[float] = []
    _, reply = visitor.post({})
    while reply["state"] == "task" and len(waits) < answers and time.monotonic() < deadline:
        start = time.perf_counter()
        status, reply = visitor.post({"lease": reply["lease"], "answer": {"answers": ["make tea"]}})
        if status != 200:
            raise RuntimeError(f"an answer got {status}: {reply}")
        waits.append(time.perf_counter() - start)
    return waits


def sync_milliseconds(folder: Path) -> float:
    """What this disk takes to sync one page, which bounds the rate."""
    with (folder / "probe").open("wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(200):
            file.write(bytes(4096))
            os.fsync(file.fileno())
    return (time.perf_counter() - start) / 200 * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--per-item", type=int, default=3)
    parser.add_argument("--annotators", type=int, default=20)
    parser.add_argument("--judgements", type=int, default=6000, help="stop after this many")
    parser.add_argument("--seconds", type=int, default=60, help="or after this long")
    parser.add_argument("--fill", choices=["evenly", "one_by_one"], default="evenly")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Installation(Path(folder), DATABASE_URL=options.database_url)) as site,
    ):
        path = site.load_questions(options.items, per_item=options.per_item, fill=options.fill)
        site.serve()
        visitors = [Visitor(site.port, path, f"v{n}") for n in range(options.annotators)]
        for visitor in visitors:
            visitor.join()
        time.sleep(2)  # The job runner is still starting.

        start, each = time.monotonic(), options.judgements // options.annotators
        with ThreadPoolExecutor(len(visitors)) as pool:
            work = pool.map(lambda x: annotate(x, each, start + options.seconds), visitors)
            waits = [wait for own in work for wait in own]
        seconds = time.monotonic() - start

        stored = Counter(row["item"] for row in site.judgements() if row["status"] == "counted")
        if stored.total() != len(waits) or max(stored.values()) > options.per_item:
            raise RuntimeError(f"{len(waits)} were acknowledged, but the export has {stored}")
        cuts = statistics.quantiles(waits, n=100)
        print(
            f"{len(waits) / seconds:.0f} judgements/s ({len(waits)} in {seconds:.1f} s); "
            f"median {cuts[49] * 1000:.0f} ms, 99% under {cuts[98] * 1000:.0f} ms; "
            f"{os.cpu_count()} cores, {sync_milliseconds(Path(folder)):.2f} ms a disk sync"
        )


if __name__ == "__main__":
    main()
