"""CPU seconds to score corrections by MaxMatch: in one process, and as a whole command."""

import argparse
import os
import random
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.corrections.edits import extract_edits
from manyvoices.scoring.corrections.m2 import M2Block, read_lines, read_m2, write_m2
from manyvoices.scoring.corrections.maxmatch import choose, match
from tests.support.installation import Installation


def timed(work: Callable[[], object], runs: int) -> str:
    seconds = []
    for _ in range(runs):
        start = sum(os.times()[:4])
        work()
        seconds.append(sum(os.times()[:4]) - start)
    return f"{median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def counts(gold: Path, hypothesis: Path) -> list[int]:
    blocks, lines = (
        read_m2(Source.open(gold), ProgressReporter()),
        read_lines(Source.open(hypothesis)),
    )
    chosen = choose(match(x.tokens, y.split(), x.golds) for x, y in zip(blocks, lines, strict=True))
    return [sum(column) for column in zip(*(x.counts for x in chosen), strict=True)]


def made_up(stem: Path, length: int, words: Sequence[str]) -> tuple[Path, Path]:
    """The files of one sentence, whose gold changes every tenth word."""
    source = [f"old{n}" for n in range(length)]
    edits = extract_edits(source, [x if n % 10 else f"new{n}" for n, x in enumerate(source)])
    gold, hypothesis = stem.with_suffix(".m2"), stem.with_suffix(".txt")
    gold.write_text(write_m2([M2Block(source, [edits])]))
    hypothesis.write_text(" ".join(words))
    return gold, hypothesis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corrections/")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    jfleg = options.data.resolve() / "corrections" / "jfleg"
    rewritten = set(random.Random(0).sample(range(250), 125))
    scattered = [f"new{n}" if n in rewritten else f"old{n}" for n in range(250)]
    halved = [f"new{n}" if n < 125 else f"old{n}" for n in range(250)]

    with tempfile.TemporaryDirectory() as name, closing(Installation(Path(name))) as site:
        cases = {
            "JFLEG, a system": (jfleg / "test.ref.m2", jfleg / "jfleg_test.95.cor"),
            "JFLEG, a reference": (jfleg / "test.ref.m2", jfleg / "test.ref0"),
            "250 tokens, a random half rewritten": made_up(site.folder / "a", 250, scattered),
            "250 tokens, the first half rewritten": made_up(site.folder / "b", 250, halved),
            "227 tokens against 97 unrelated": made_up(site.folder / "c", 227, halved[:97]),
        }
        for case, (gold, hypothesis) in cases.items():
            command = "score", "corrections", "--gold", gold, "--hypothesis", hypothesis
            print(f"{case}: correct, proposed and gold {counts(gold, hypothesis)}")
            print(
                f"  reading and matching: {timed(partial(counts, gold, hypothesis), options.runs)}"
            )
            print(f"  the whole command: {timed(partial(site.run, *command), options.runs)}")


if __name__ == "__main__":
    main()
