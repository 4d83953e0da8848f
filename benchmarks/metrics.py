"""`score metrics` beside nlpstats (pip install nlpstats), and on a large table. Simulated scores.

Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from manyvoices.meta_evaluation.checking import Method, correlations
from manyvoices.stats.arrays import Floats


def simulated(systems: int, inputs: int, seed: int = 0) -> tuple[Floats, Floats]:
    """People's means of three ratings on a scale, and a noisy metric."""
    random = np.random.default_rng(seed)
    truth = random.normal(0, 0.4, (systems, 1)) + random.normal(3, 0.8, (systems, inputs))
    return (truth.clip(1, 5) * 3).round() / 3, truth + random.normal(0, 2, truth.shape)


def beside_nlpstats() -> None:
    from nlpstats.correlations import bootstrap

    people, metric = simulated(16, 100)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        ours = correlations(people, {"metric": metric}, Method("summary", resample="both"))[0]
        times.append(time.perf_counter() - start)
    start = time.perf_counter()
    theirs = bootstrap(metric, people, "input", "kendall", "both", n_resamples=1000)
    own, other = float(np.median(times)), time.perf_counter() - start
    print(f"Manyvoices: {own * 1000:.1f} ms, {ours.low:.3f} to {ours.high:.3f}")
    print(f"nlpstats: {other:.1f} s, {theirs.lower:.3f} to {theirs.upper:.3f}")
    print(f"{other / own:,.0f} times as fast", flush=True)


def large(systems: int, inputs: int, coefficients: list[str], released: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "t.csv")).open("w") as file:
            file.write("system,input,people,metric\n")
            for system, rows in enumerate(zip(*simulated(systems, inputs), strict=True)):
                for number, (people, metric) in enumerate(zip(*rows, strict=True)):
                    file.write(f"system-{system},input-{number},{people:.6f},{metric:.6f}\n")
        runs = [(Path(), level) for level in ("system", "summary", "global")]
        runs += [(released, "global")] if released else []
        for coefficient, (checkout, level) in product(coefficients, runs):
            command = [sys.executable, "manage.py", "score", "metrics", str(path), "--level", level]
            command += ["--human", "people", "--resample", "both", "--coefficient", coefficient]
            start = time.perf_counter()
            with subprocess.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL) as process:
                _, status, used = os.wait4(process.pid, 0)
            assert status == 0
            peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
            seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
            name = f"{coefficient}, {level}{', the release' if checkout == released else ''}"
            print(f"{name}: {seconds:.0f} s, {cpu:.0f} CPU s, {peak:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=int, default=100)
    parser.add_argument("--inputs", type=int, default=10_000)
    parser.add_argument("--coefficients", nargs="+", default=["kendall"])
    parser.add_argument("--alone", action="store_true", help="without nlpstats")
    parser.add_argument("--released", type=Path, help="a checkout of a release, to measure as well")
    options = parser.parse_args()
    large(options.systems, options.inputs, options.coefficients, options.released)
    if not options.alone:
        beside_nlpstats()


if __name__ == "__main__":
    main()
