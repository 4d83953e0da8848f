"""What all commands share: clean errors, warnings and a progress bar on standard error."""

import json
import sys
from argparse import SUPPRESS, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError
from rich.console import Console
from rich.progress import Progress

from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from projects.database import installation


class FileCommand(BaseCommand):
    """A command that needs no database."""

    requires_system_checks = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if self.suppressed_base_arguments.intersection(action.option_strings):
                action.help = SUPPRESS
        return parser

    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except BrokenPipeError:
            sys.exit(1)
        except OSError as error:
            raise InputError(f"{error.filename or 'a file'}: {error.strerror}") from error

    @contextmanager
    def feedback(self) -> Iterator[ProgressReporter]:
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            feedback = _TerminalProgress(bar)
            yield feedback
        for note in feedback.notes:
            self.stderr.write(f"Warning: {note}", self.style.WARNING)

    def write_json(self, value: Any) -> None:
        self.stdout.write(json.dumps(value, ensure_ascii=False, allow_nan=False, indent=2))


class DatabaseCommand(FileCommand):
    """A command that uses the database, which it first creates and migrates if need be."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            installation.prepare()
            return super().execute(*args, **options)
        except DatabaseError as error:
            raise InputError(f"the database cannot be used: {error}") from error


class _TerminalProgress(ProgressReporter):
    def __init__(self, bar: Progress) -> None:
        super().__init__()
        self._bar, self._task = bar, bar.add_task("", visible=False)

    def progress(self, step: str, done: int, total: int) -> None:
        self._bar.update(self._task, description=step, completed=done, total=total, visible=True)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An argparse type for an integer within these bounds."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
        return int(text)

    return parse
