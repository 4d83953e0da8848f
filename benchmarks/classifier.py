"""Rate and memory of labelling a corpus with the classifier, which is killed midway and resumed.

The texts are the recipe's made-up comments, each with a number of its own. Simulated coders supply
what it learns from. The figures are those of both labelling processes, Python's start and the
training included. Needs Linux or macOS, and the embedding model. `--beside` first measures another
checkout, such as the last release, with that checkout's own benchmark.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path

import yaml

from manyvoices.text.embeddings import SPELLING
from tests.support.installation import ROOT, Installation, eventually

RECIPE = ROOT / "methods/codebooks/recipes/codebook"

LABEL = """
from annotation.model_annotators import run_job, runs
from annotation.models import Stage
from manyvoices.progress import ProgressReporter

feedback, stage = ProgressReporter(), Stage.objects.get()
feedback.progress = lambda step, done, total: print(step, done, "of", total, flush=True)
options = runs.RunOptions(suggests=True)
run = stage.runs.filter(state="running").last() or runs.create(stage, options)
run_job.execute_run(run, feedback)
"""
COUNT = """
import json
from annotation.models import Run

run = Run.objects.last()
items = run.round.judgements.values("item")
print(json.dumps([run.settings, run.state, items.count(), items.distinct().count()]))
"""


def write_study(folder: Path, items: int) -> Path:
    with (RECIPE / "comments.csv").open(encoding="utf-8", newline="") as file:
        comments = [row["text"] for row in csv.DictReader(file)]
    with (folder / "comments.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "text"])
        rows = zip(range(items), cycle(comments))
        table.writerows([f"i{number}", f"{text} (Reply {number})"] for number, text in rows)
    study = yaml.safe_load((RECIPE / "study.yaml").read_text(encoding="utf-8"))
    study["stages"][0] |= {"simulation": "", "per_item": 1, "sealed": 200, "ask": 460}
    (folder / "study.yaml").write_text(json.dumps(study), encoding="utf-8")
    return folder / "study.yaml"


def reported(site: Installation) -> list[int]:
    log = site.log.read_text(encoding="utf-8")
    if "Traceback" in log:
        raise RuntimeError(log)
    return [int(done) for done in re.findall(r"Labelling (\d+) of", log)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=27_000, help="2,000 or more")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    parser.add_argument("--beside", type=Path, metavar="FOLDER", help="another checkout, on SQLite")
    options = parser.parse_args()
    if options.beside:
        print(f"{options.beside.name}: ", end="", flush=True)
        command = [sys.executable, "-m", "benchmarks.classifier", "--items", str(options.items)]
        variables = os.environ | {"PYTHONPATH": str(options.beside.resolve())}
        subprocess.run(command, cwd=options.beside, env=variables, check=True)

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Installation(Path(folder), DATABASE_URL=options.database_url)) as site,
    ):
        site.run("load", write_study(Path(folder), options.items))
        site.run("simulate", "codebook")

        start, first = time.monotonic(), site.start("shell", "-c", LABEL)
        eventually(lambda: max(reported(site), default=0) >= options.items / 2, 3600)
        first.kill()
        usages = [os.wait4(first.pid, 0)[2]]
        killed_at = reported(site)[-1]
        usages.append(os.wait4(site.start("shell", "-c", LABEL).pid, 0)[2])
        seconds, progress = time.monotonic() - start, reported(site)

        settings, *outcome = json.loads(site.run("shell", "-c", COUNT).splitlines()[-1])
        if settings["embeddings"] == SPELLING.name:
            raise RuntimeError("the embedding model could not be loaded")
        if not (progress == sorted(set(progress)) and killed_at < progress[-1] == options.items):
            raise RuntimeError(f"killed at {killed_at}, and the progress was {progress}")
        if outcome != ["done", options.items, options.items]:
            raise RuntimeError(f"not every item has exactly one label: {outcome}")
        megabytes = max(x.ru_maxrss for x in usages) / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        print(
            f"{options.items:,} items in {seconds:.1f} s ({options.items / seconds:.0f} a second), "
            f"{sum(x.ru_utime + x.ru_stime for x in usages):.1f} CPU s and {megabytes:.0f} MB; "
            f"trained on {settings['trained_on']}, {len(progress)} reports of progress, "
            f"killed at {killed_at:,}, one label each"
        )


if __name__ == "__main__":
    main()
