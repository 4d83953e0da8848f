from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from analysis.exports.delivery import export_destination
from analysis.exports.export import ExportSummary, export_study
from analysis.exports.options import ExportOptions
from analysis.exports.people import identity_rows
from manyvoices.errors import listed, quoted
from manyvoices.files.writers import write_csv
from manyvoices.settings_schema import checked
from projects.commands import DatabaseCommand
from projects.studies import find_study
from projects.temporary_folders import temporary_folder

MAX_WARNINGS = 20


class Command(DatabaseCommand):
    help = "Write a study's data, results, and everything a paper needs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument(
            "--out", type=Path, metavar="DIR", help="a folder, or a file ending in .zip"
        )
        what.add_argument(
            "--review", action="store_true", help="only list text that could identify somebody"
        )
        what.add_argument(
            "--identities", type=Path, metavar="CSV", help="only write the key to the pseudonyms"
        )
        for name, declared in ExportOptions.model_fields.items():
            flag, about = f"--{name.replace('_', '-')}", str(declared.description).lower()
            if declared.default is True:
                parser.add_argument(
                    flag, action=BooleanOptionalAction, help=f"{about} (the default)"
                )
            elif declared.annotation is bool:
                parser.add_argument(flag, action="store_true", help=about)
            elif name not in ("formats", "keep_columns"):
                parser.add_argument(flag, help=about)
        parser.add_argument(
            "--keep-column",
            dest="keep_columns",
            action="append",
            metavar="NAME",
            help="publish this private column, though no result needs it",
        )
        choices = ("parquet", "xlsx")
        parser.add_argument(
            "--format",
            dest="formats",
            action="append",
            choices=choices,
            help="also write the tables so",
        )

    def handle(self, *args: Any, **given: Any) -> None:
        study = find_study(given["study"])
        options = checked(ExportOptions, {name: given[name] for name in ExportOptions.model_fields})
        if given["identities"]:
            write_csv(given["identities"], identity_rows(study))
            return
        with self.feedback() as feedback:
            if given["review"]:
                tables = options.model_copy(update={"data_only": True, "formats": []})
                with temporary_folder() as folder:
                    summary = export_study(study, Path(folder), tables, feedback)
                self.stdout.write(
                    "\n".join(_warnings(summary))
                    or "Nothing looks like an address, a phone number or an id."
                )
                return
            with export_destination(given["out"]) as place:
                summary = export_study(study, place, options, feedback)
            for line in (lines := _warnings(summary))[:MAX_WARNINGS]:
                feedback.note(line)
            if len(lines) > MAX_WARNINGS:
                feedback.note("There are more, which --review lists.")
            if summary.left_out:
                feedback.note(
                    f"No result needs the private columns {listed(summary.left_out, 20)}, so they "
                    "are left out. --keep-column NAME publishes one."
                )
        self.stdout.write(f"{given['out']}: {len(summary.files):,} files")


def _warnings(summary: ExportSummary) -> list[str]:
    lines = []
    for sighting in summary.sightings:
        place = ", ".join(filter(None, sighting.place))
        masked = "It is masked." if sighting.masked else "It is not masked."
        lines.append(f"{place}: {quoted(sighting.text, 100)} looks like {sighting.kind}. {masked}")
    return [*lines, f"And {summary.unlisted:,} more."] if summary.unlisted else lines
