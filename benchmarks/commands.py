"""Seconds of whole commands on simulated files, beside the usual Python tools in the same run.

`--peers` is a Python that has pandas, krippendorff, evalica and crowd-kit. Each command and its
peer run in turn, and the median counts. Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

PEER_ALPHA = """
import sys, krippendorff, numpy as np, pandas as pd
table = pd.read_csv(sys.argv[1])
(item, items), (label, labels) = pd.factorize(table["item"]), pd.factorize(table["label"])
counts = np.bincount(item * len(labels) + label, minlength=len(items) * len(labels))
counts = counts.reshape(len(items), len(labels))
print(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))
"""
PEER_PREFERENCES = """
import sys, evalica, pandas as pd
table = pd.read_csv(sys.argv[1])
outcomes = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
print(evalica.bradley_terry(table["left"], table["right"], table["winner"].map(outcomes)).scores)
"""
PEER_AGGREGATE = """
import sys, pandas as pd
from crowdkit.aggregation import DawidSkene
table = pd.read_csv(sys.argv[1]).rename(columns={"item": "task", "annotator": "worker"})
DawidSkene(n_iter=100).fit_predict(table).to_csv(sys.argv[2])
"""
# The files are written by a process of their own, as a child's peak memory includes its parent's.
WRITE_JUDGEMENTS = """
import sys, pyarrow as pa, pyarrow.compute as pc, pyarrow.csv
from benchmarks.aggregation import simulate
item, annotator, label, _ = simulate(int(sys.argv[2]), min(5000, int(sys.argv[2]) // 5), 5, seed=0)
named = lambda letter, ids: pc.binary_join_element_wise(letter, pa.array(ids).cast("str"), "")
table = pa.table({"item": named("i", item), "annotator": named("a", annotator), "label": label})
options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
pyarrow.csv.write_csv(table, sys.argv[1], options)
"""
WRITE_VOTES = """
import sys, pathlib
from benchmarks.preferences import write_table
write_table(pathlib.Path(sys.argv[1]), int(sys.argv[2]), 100, 0)
"""
Command = Sequence[str | Path | int]


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def run(command: Command) -> Usage:
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(time.perf_counter() - start, peak)


def compare(title: str, runs: int, ours: Command, peer: Command | None = None) -> Usage:
    commands = [[sys.executable, "manage.py", *ours], *([peer] if peer else [])]
    rounds = [[run(command) for command in commands] for _ in range(runs)]
    usage, *peers = (
        Usage(median(x.seconds for x in own), max(x.megabytes for x in own))
        for own in zip(*rounds, strict=True)
    )
    line = f"{title}: {usage.seconds:.2f} s, {usage.megabytes:.0f} MB"
    for seconds, megabytes in peers:
        ratio = usage.seconds / seconds
        line += f"; the peer {seconds:.2f} s, {megabytes:.0f} MB; {ratio:.2f} times its time"
    print(line, flush=True)
    return usage


def main() -> None:
    jobs = ("start", "agree", "preferences", "aggregate", "tenfold")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=jobs, default=jobs)
    options = parser.parse_args()
    runs, rows, quick = options.runs, options.rows, ("--resamples", 0)

    def peer(script: str, *files: Path) -> Command | None:
        return [options.peers, "-c", script, *files] if options.peers else None

    with tempfile.TemporaryDirectory() as folder:

        def written(script: str, size: int) -> Path:
            run([sys.executable, "-c", script, path := Path(folder, f"{time.time_ns()}.csv"), size])
            return path

        table, out = written(WRITE_JUDGEMENTS, rows), Path(folder, "labels.csv")
        agree: Command = ["agree", table, *quick]
        aggregate: Command = ["aggregate", table, "--method", "dawid-skene", "--out", out]
        if "start" in options.only:
            compare("--help", runs, ["--help"])
            compare("agree on 50 rows", runs, ["agree", written(WRITE_JUDGEMENTS, 50)])
        if "agree" in options.only:
            compare("agree", runs, agree, peer(PEER_ALPHA, table))
        if "preferences" in options.only:
            votes = written(WRITE_VOTES, rows)
            command: Command = ["score", "preferences", votes, *quick]
            compare("score preferences", runs, command, peer(PEER_PREFERENCES, votes))
        if "aggregate" in options.only:
            compare("aggregate", runs, aggregate, peer(PEER_AGGREGATE, table, out))
        if "tenfold" in options.only:
            larger = written(WRITE_JUDGEMENTS, 10 * rows)
            for command in (agree, aggregate):
                once = compare(f"{command[0]}, {rows:,} rows", 1, command)
                command = [larger if word == table else word for word in command]
                tenfold = compare(f"{command[0]}, {10 * rows:,} rows", 1, command)
                print(f"  {tenfold.seconds / once.seconds:.1f} times as long")


if __name__ == "__main__":
    main()
