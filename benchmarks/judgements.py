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
from typing import Any

from benchmarks.speed.rate import sync_milliseconds
from tests.support.installation import Installation
from tests.support.visitor import Visitor

ANSWER = {"answers": ["make tea"]}


def with_checks(folder: Path) -> dict[str, Any]:
    """A stage's keys for one extra task in five, with known items that never run out."""
    rows = "".join(f"{x}{n},{x},Why?,make tea\n" for x in ("attention", "gold") for n in range(500))
    (folder / "known.csv").write_text(f"id,use,question,gold\n{rows}", encoding="utf-8")
    rates = {"attention_rate": 0.1, "gold_rate": 0.1, "repeat_rate": 0.05}
    return {"known": "known.csv", "consent": "I agree.", "stop_after_failed": 2, **rates}


def annotate(visitor: Visitor, answers: int, deadline: float) -> list[float]:
    """The seconds that each acknowledged answer took."""
    waits: list[float] = []
    _, reply = visitor.post({})
    if reply["state"] == "consent":
        _, reply = visitor.post({"consent": True})
    while reply["state"] == "task" and len(waits) < answers and time.monotonic() < deadline:
        start = time.perf_counter()
        typing = {"typing": {"typed": 8}} if reply.get("counts_typing") else {}
        status, reply = visitor.post({"lease": reply["lease"], "answer": ANSWER, **typing})
        if status != 200:
            raise RuntimeError(f"an answer got {status}: {reply}")
        waits.append(time.perf_counter() - start)
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000)
    parser.add_argument("--per-item", type=int, default=3)
    parser.add_argument("--annotators", type=int, default=20)
    parser.add_argument("--judgements", type=int, default=6000, help="stop after this many")
    parser.add_argument("--seconds", type=int, default=60, help="or after this long")
    parser.add_argument("--fill", choices=["evenly", "one_by_one"], default="evenly")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    parser.add_argument("--checks", action="store_true", help="with consent, checks and repeats")
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Installation(Path(folder), DATABASE_URL=options.database_url)) as site,
    ):
        keys = {"per_item": options.per_item, "fill": options.fill}
        keys |= with_checks(Path(folder)) if options.checks else {}
        path = site.load_questions(options.items, **keys)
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

        rows = site.judgements()
        stored = Counter(row["item"] for row in rows if row["status"] == "counted")
        checks = sum(row["status"] == "check" for row in rows)
        if stored.total() + checks != len(waits) or max(stored.values()) > options.per_item:
            raise RuntimeError(f"{len(waits)} were acknowledged, but the export has {stored}")
        cuts = statistics.quantiles(waits, n=100)
        print(
            f"{len(waits) / seconds:.0f} judgements/s ({len(waits)} in {seconds:.1f} s, "
            f"{checks} of them checks); "
            f"median {cuts[49] * 1000:.0f} ms, 99% under {cuts[98] * 1000:.0f} ms; "
            f"{os.cpu_count()} cores, {sync_milliseconds(Path(folder)):.2f} ms a disk sync"
        )


if __name__ == "__main__":
    main()
