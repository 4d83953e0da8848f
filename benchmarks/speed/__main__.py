"""Collecting at speed, beside Potato. The annotators are simulated.

The load comes from this process, on the same cores, and goes to loopback only.
"""

import argparse
import os
import resource
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.speed import crowd, feel, potato, rate, scale

PARTS = ("rate", "crowd", "scale", "browser", "start", "install")
say = partial(print, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--potato", help="the program, from an environment of its own")
    parser.add_argument("--postgresql", help="a server's address, where databases may be made")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--people", type=int, default=2000)
    parser.add_argument("--arriving", type=float, default=240, help="within so many seconds")
    parser.add_argument("--places", type=int, default=1_000_000)
    options = parser.parse_args()
    # Every annotator keeps a connection open.
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
    with tempfile.TemporaryDirectory() as folder:
        say(f"{os.cpu_count()} cores, {rate.sync_milliseconds(Path(folder)):.2f} ms a disk sync")

    theirs = []
    if options.potato and "rate" in options.parts:
        theirs = [potato.measure(options.potato) for _ in range(options.runs)]
        say(f"Potato: {rate.summary(theirs)}")
    databases = {"SQLite": ""} | ({"PostgreSQL": options.postgresql} if options.postgresql else {})
    for name, url in databases.items():
        if "rate" in options.parts:
            ours = [rate.measure(url) for _ in range(options.runs)]
            say(f"{name}: {rate.summary(ours)}")
            if theirs:
                times = median(x.rate for x in ours) / median(x.rate for x in theirs)
                say(f"{name}: {times:.0f} times Potato's")
        if "crowd" in options.parts:
            say(f"{name}: {crowd.measure(options.people, options.arriving, url)}")
        for line in scale.measure(options.places, url) if "scale" in options.parts else ():
            say(f"{name}: {line}")
    waits = {"browser": feel.next_task, "start": feel.warm_start, "install": feel.install_size}
    for part in (x for x in waits if x in options.parts):
        say(f"{part.capitalize()}: {waits[part]()}")


if __name__ == "__main__":
    main()
