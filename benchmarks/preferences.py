"""Seconds and peak memory of `score preferences` as a whole process, on simulated votes.

Needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.special import expit


def write_table(path: Path, votes: int, systems: int, prompts: int) -> None:
    """A fifth of the votes are ties."""
    random = np.random.default_rng(0)
    strengths = random.normal(0, 0.5, systems)
    with path.open("w", encoding="utf-8") as file:
        file.write(f"left,right,winner{',prompt' if prompts else ''}\n")
        # In parts, as a child's peak memory is never reported as less than its parent's.
        for start in range(0, votes, 10_000):
            left = random.integers(systems, size=(size := min(10_000, votes - start)))
            right = (left + random.integers(1, systems, size=size)) % systems
            won = random.random(size) < expit(strengths[left] - strengths[right])
            winners = np.where(random.random(size) < 0.2, "tie", np.where(won, "left", "right"))
            ends = [f",p{n}" if prompts else "" for n in random.integers(prompts or 1, size=size)]
            for row in zip(left, right, winners, ends, strict=True):
                file.write("system-{},system-{},{}{}\n".format(*row))


def measure(path: Path) -> tuple[float, float, float]:
    """Seconds on the clock, CPU seconds and megabytes."""
    command = [sys.executable, "manage.py", "score", "preferences", str(path), "--json"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    peak = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--votes", type=int, default=1_000_000)
    parser.add_argument("--systems", type=int, default=100)
    parser.add_argument("--prompts", type=int, nargs="+", default=[0, 1000, 100_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for prompts in options.prompts:
            write_table(path := Path(folder, "t.csv"), options.votes, options.systems, prompts)
            runs = np.array([measure(path) for _ in range(options.runs)])
            clock, cpu, peak = (
                f"{np.median(x):.1f} ({x.min():.1f} to {x.max():.1f})" for x in runs.T
            )
            print(f"{prompts:,} prompts: {clock} s, {cpu} CPU s, {peak} MB", flush=True)


if __name__ == "__main__":
    main()
