"""Seconds and peak memory of alpha on a table of simulated judgements, for labels and for scores.

Each table is read and measured in a process of its own. Needs Linux or macOS.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.aggregation import simulate


def write_table(path: Path, judgements: int, annotators: int, continuous: bool) -> None:
    item, annotator, label, _ = simulate(judgements, annotators, 5, seed=0)
    values = label + 1 + (np.random.default_rng(0).random(len(label)) if continuous else 0)
    # Both kinds are written equally wide, so that the files are the same size.
    with path.open("w", encoding="utf-8") as file:
        file.write("item,annotator,label\n")
        for row in zip(item, annotator, values, strict=True):
            file.write("i{},a{},{:.6f}\n".format(*row))


def measure(path: str, level: str) -> str:
    from manyvoices.agreement.tables import read_judgements
    from manyvoices.files.source import Source
    from manyvoices.importers.options import ImportOptions
    from manyvoices.progress import ProgressReporter
    from manyvoices.stats.alpha import alpha
    from manyvoices.stats.intervals import intervals
    from manyvoices.stats.statistic import Statistic

    times = [time.perf_counter()]
    coded = read_judgements([Source.open(path)], ImportOptions(level=level), ProgressReporter())
    times.append(time.perf_counter())
    found = alpha(coded.codes)
    assert isinstance(found, Statistic)
    value = found.value
    times.append(time.perf_counter())
    [interval] = intervals([found], 1000, 0)
    times.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    reading, estimating, bounding = np.diff(times)
    return (
        f"{level}, {len(coded.codes.values):,} values: reading {reading:.1f} s, alpha "
        f"{estimating:.2f} s, interval {bounding:.2f} s, "
        f"{peak / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB "
        f"(alpha {value:.4f}, {np.round(interval.bounds or [], 4)})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgements", type=int, default=1_000_000)
    parser.add_argument("--annotators", type=int, default=5000)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(measure(*options.measure))
        return
    with tempfile.TemporaryDirectory() as folder:
        for continuous, levels in ((False, "nominal ordinal"), (True, "ordinal interval ratio")):
            write_table(
                path := Path(folder, "t.csv"), options.judgements, options.annotators, continuous
            )
            for level in levels.split():
                command = [
                    sys.executable,
                    "-m",
                    "benchmarks.agreement",
                    "--measure",
                    str(path),
                    level,
                ]
                subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
