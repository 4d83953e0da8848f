"""Seconds and peak memory to aggregate a simulated crowd, beside crowd-kit's if it is given.

Each fit has a process of its own. crowd-kit's Python needs nothing from this project, so the
project and crowd-kit are imported only where they are used.
"""

import argparse
import importlib
import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.intp]
PER_ITEM = 5


def simulate(
    judgements: int, annotators: int, labels: int, seed: int
) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """The item, annotator and label of each judgement, and the true label of each item.

    An item has five annotators, distinct if there are that many. A fifth of annotators always
    guess, and the rest know the truth 50% to 90% of the time. Each guesses with their own bias.
    """
    random = np.random.default_rng(seed)
    item, place = np.arange(judgements) // PER_ITEM, np.arange(judgements) % PER_ITEM
    truth = random.integers(labels, size=item[-1] + 1)
    first = random.integers(annotators, size=len(truth))
    stride = random.integers(max(1, annotators // PER_ITEM), size=len(truth)) + 1
    annotator = (first[item] + place * stride[item]) % annotators
    knows = random.uniform(0.5, 0.9, annotators) * (random.random(annotators) > 0.2)
    favourite = random.integers(labels, size=annotators)[annotator]
    guess = np.where(
        random.random(judgements) < 0.3, favourite, random.integers(labels, size=judgements)
    )
    label = np.where(random.random(judgements) < knows[annotator], truth[item], guess)
    # With few judgements some annotators draw none, and the numbers must have no gaps.
    return item, (np.cumsum(np.bincount(annotator) > 0) - 1)[annotator], label, truth


def fit(options: argparse.Namespace) -> str:
    """Times one fit, from judgements in memory to labels, and gives the result as JSON."""
    program, method = options.fit
    item, annotator, label, truth = simulate(
        options.judgements, options.annotators, options.labels, seed=0
    )
    if program == "ours":
        from manyvoices.stats import aggregation

        aggregation.ITERATIONS = options.iterations
        if not options.converge:
            aggregation.TOLERANCE = 0
        start = time.perf_counter()
        found = aggregation.aggregate(item, annotator, label, options.labels, method).label
    else:
        kit = importlib.import_module("crowdkit.aggregation")
        frame = importlib.import_module("pandas").DataFrame(
            {"task": item, "worker": annotator, "label": label}
        )
        if method == "mace":
            model = kit.MACE(n_iter=options.iterations, n_restarts=1)
        else:
            stop = {} if options.converge else {"tol": -np.inf}
            model = kit.DawidSkene(n_iter=options.iterations, **stop)
        start = time.perf_counter()
        found = model.fit_predict(frame).sort_index().to_numpy()
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    return json.dumps([seconds, megabytes, np.mean(found == truth)])


def measure(python: str, program: str, method: str, limit: int) -> float | None:
    """Prints one line, and returns the fit's seconds if it finished."""
    command = [python, "-m", "benchmarks.aggregation", *sys.argv[1:], "--fit", program, method]
    try:
        output = subprocess.check_output(command, cwd=Path(__file__).parents[1], timeout=limit)
    except subprocess.TimeoutExpired:
        print(f"{method}, {program}: stopped after {limit} s", flush=True)
        return None
    except subprocess.CalledProcessError:
        print(f"{method}, {program}: failed", flush=True)
        return None
    seconds, megabytes, accuracy = json.loads(output)
    print(
        f"{method}, {program}: {seconds:.2f} s, {megabytes:.0f} MB, accuracy {accuracy:.4f}",
        flush=True,
    )
    return float(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgements", type=int, default=1_000_000)
    parser.add_argument("--annotators", type=int, default=5000)
    parser.add_argument("--labels", type=int, default=4)
    parser.add_argument("--iterations", type=int, default=20, help="for both programs")
    parser.add_argument("--converge", action="store_true", help="let a fit stop before that many")
    parser.add_argument("--crowd-kit", metavar="PYTHON", help="a Python that has crowd-kit")
    parser.add_argument("--seconds", type=int, default=180, help="stop a process after this long")
    parser.add_argument("--fit", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        print(fit(options))
        return

    print(
        f"{options.judgements:,} judgements, {options.annotators:,} annotators, "
        f"{options.labels} labels; {'at most' if options.converge else 'exactly'} "
        f"{options.iterations} iterations from one start"
    )
    for method in ("majority", "auto", "dawid-skene", "mace"):
        ours = measure(sys.executable, "ours", method, options.seconds)
        if options.crowd_kit and method in ("dawid-skene", "mace"):
            theirs = measure(options.crowd_kit, "crowd-kit", method, options.seconds)
            if ours and theirs:
                print(f"{method}: ours is {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
