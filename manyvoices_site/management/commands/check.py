from argparse import ArgumentParser
from typing import Any

from manyvoices.errors import InputError
from manyvoices.text.strings import counted
from manyvoices_site import checks
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Try the database, the storage and Redis. With --deploy, also name what is unsafe."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--deploy", action="store_true", help="also name what is unsafe on a public server"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.check()  # Django's own checks of the code, as this command takes the place of its.
        found = [x for x in checks.findings() if options["deploy"] or x.level == checks.BROKEN]
        for finding in sorted(found, key=lambda x: x.level == checks.NOTE):
            self.stdout.write(f"{finding.level}: {finding.what}\n  {finding.remedy}")
        if faults := sum(x.level != checks.NOTE for x in found):
            raise InputError(f"{counted(faults, 'thing')} to put right.")
        self.stdout.write("Nothing unsafe was found." if options["deploy"] else "All of it works.")
