from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from analysis.exports.verify import verify
from annotation.export_format.archive import ExportArchive, find_export
from manyvoices.errors import InputError
from manyvoices.text.strings import counted
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Check an export's hashes, and recompute its results from its data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("export", type=Path, metavar="DIR", help="an export's folder or zip")
        parser.add_argument("--json", action="store_true", help="print the verdict as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        if (files := find_export(options["export"])) is None:
            raise InputError(f"{options['export']}: is no export, as it has no manifest.json.")
        with self.feedback() as feedback:
            verdict = verify(ExportArchive(files), feedback)
        if options["json"]:
            self.write_json(asdict(verdict))
        else:
            for name, why in verdict.withheld:
                self.stdout.write(f"Not recomputed, as {why}: {name}")
            for name, why, figures in verdict.corrected:
                self.stdout.write(f"The method was corrected ({why}). {name}: {figures}")
        if found := verdict.differences:
            raise InputError("\n".join([f"{counted(len(found), 'difference')}:", *found]))
        if not options["json"]:
            notes = f" {len(verdict.withheld):,} rest on withheld data." if verdict.withheld else ""
            if verdict.corrected:
                notes += f" Corrected methods change {len(verdict.corrected):,}."
            if verdict.confirmed_alphas:
                variables = counted(verdict.confirmed_alphas, "variable")
                notes += f" The krippendorff package gives the same alpha for {variables}."
            done = f"{counted(verdict.files, 'file')} and {counted(verdict.recomputed, 'result')}"
            self.stdout.write(f"Verified {done}.{notes}")
