"""Holds the real import between two chunks while the file `gate` exists, and signs that file."""

import os
import time
from contextlib import suppress
from pathlib import Path

from annotation.jobs import ingest_job
from projects.jobs.queue import job

GATE = Path("gate")


@job("ingest")
def held_half_way(job, feedback):
    report = feedback.progress

    def progress(step, done, total):
        report(step, done, total)
        if step == "Adding judgements" and done:
            with suppress(FileNotFoundError), GATE.open("r+", encoding="utf-8") as gate:
                gate.read()
                gate.write(f"{os.getpid()}\n")
            while GATE.exists():
                time.sleep(0.05)

    feedback.progress = progress
    try:
        ingest_job(job, feedback)
    except Exception:
        GATE.with_suffix(".error").touch()  # An empty file needs no room.
        raise
