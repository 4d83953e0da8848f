"""Time and memory of backing up and restoring many simulated judgements. Needs Linux or macOS."""

import argparse
import json
import os
import sys
import tempfile
import time
import zipfile
from contextlib import closing
from pathlib import Path

from benchmarks.exporting import KINDS
from benchmarks.filling import fill
from tests.support.installation import Installation

PER_ITEM = 10


def measure(label: str, site: Installation, *command: object) -> None:
    start = time.monotonic()
    _, status, usage = os.wait4(site.start(*command).pid, 0)
    if status:
        raise RuntimeError(site.log.read_text(encoding="utf-8"))
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    cpu = usage.ru_utime + usage.ru_stime
    seconds = time.monotonic() - start
    print(f"{label}: {seconds:.1f} s, {cpu:.1f} CPU s, {megabytes:.0f} MB", flush=True)


def counts(path: Path) -> dict[str, int]:
    with zipfile.ZipFile(path) as archive:
        tables = json.loads(archive.read("backup.json"))["tables"]
    return {name: table["rows"] for name, table in tables.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgements", type=int, default=1_000_000)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database, too")
    options = parser.parse_args()
    keys, column, stored, _ = KINDS["form"]

    with tempfile.TemporaryDirectory() as name, closing(Installation(folder := Path(name))) as site:
        items = range(options.judgements // PER_ITEM)
        rows = "".join(f"i{n},Here is the made-up text of item {n}.\n" for n in items)
        (folder / "items.csv").write_text(f"id,{column}\n{rows}", encoding="utf-8")
        stage = {"key": "stage", "type": "form", "items": "items.csv", "per_item": PER_ITEM, **keys}
        (folder / "s.yaml").write_text(json.dumps({"study": "s", "stages": [stage]}), "utf-8")
        site.run("load", "s.yaml", "--open")
        fill(site, "s", PER_ITEM, PER_ITEM, stored)

        measure("backup from SQLite", site, "backup", file := folder / "backup.zip")
        sizes = [x.stat().st_size / 2**20 for x in (folder / "home/manyvoices.sqlite3", file)]
        total = sum(counts(file).values())
        print(f"{total:,} rows: {sizes[0]:.0f} MB in SQLite, {sizes[1]:.0f} MB in the backup")
        site.env["MANYVOICES_HOME"] = str(folder / "second")
        measure("restore to SQLite", site, "restore", file)
        if options.database_url:
            site.env["MANYVOICES_HOME"] = str(folder / "third")
            site.env["DATABASE_URL"] = options.database_url
            measure("restore to PostgreSQL", site, "restore", file)
            measure("backup from PostgreSQL", site, "backup", again := folder / "again.zip")
            if counts(again) != counts(file):
                raise RuntimeError("the two backups differ in their rows")


if __name__ == "__main__":
    main()
