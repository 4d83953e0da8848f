"""The entry point of the `manyvoices` command. Only the site's own commands load Django."""

import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any, TextIO

from manyvoices import __version__
from manyvoices.commands.catalogue import FILE_COMMANDS, SCORES
from manyvoices.errors import InputError, suggestion
from manyvoices_site.help import command_groups, overview, score_overview
from manyvoices_site.startup import quick_imports

HELP = ("-h", "--help")


def main() -> None:
    # Another project's settings in the environment must not take over this command.
    os.environ["DJANGO_SETTINGS_MODULE"] = "manyvoices_site.settings"
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # By default Python looks for cycles so often that it slows down reading a large table.
    gc.set_threshold(50_000)
    try:
        _run(_with_wildcards_expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:])
    except InputError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _with_wildcards_expanded(arguments: list[str]) -> list[str]:
    """Does for `*.pan` what other systems' shells do, and those of Windows leave to a program."""
    from glob import glob

    return [path for x in arguments for path in ("*" in x and sorted(glob(x))) or [x]]  # noqa: PTH207


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"] and arguments[1:] and not arguments[1].startswith("-"):
        arguments = [*arguments[1:], "--help"]
    if arguments == ["--version"]:
        print(__version__)
    elif not arguments or arguments[0] in ("help", *HELP):
        print(overview())
    elif arguments[0] == "score" and (not arguments[1:] or arguments[1] in HELP):
        print(score_overview(), file=sys.stdout if arguments[1:] else sys.stderr)
        sys.exit(0 if arguments[1:] else 2)
    elif is_file_command(arguments[0]):
        with quick_imports():
            run = file_command_line(arguments)
        run(sys.stdout, sys.stderr)
    else:
        _run_site_command(arguments)


def is_file_command(name: str) -> bool:
    return name == "score" or name in FILE_COMMANDS


def file_command_line(arguments: Sequence[str]) -> Callable[[TextIO, TextIO], None]:
    """Imports a file command. What it returns runs that, given standard output and error."""
    from manyvoices.commands.command_line import run_command

    name, *rest = arguments
    function: Callable[..., Any]
    if name == "score":
        kind, *rest = rest
        if kind not in SCORES:
            raise InputError(f"there is no score {kind!r}. {suggestion(kind, SCORES)}")
        name, function = f"score {kind}", SCORES[kind]
    elif name == "verify":
        # `manyvoices.verify` starts this command, which therefore does the work itself.
        from analysis.exports.verify_command import verify_here as function
    else:
        function = FILE_COMMANDS[name]
    return partial(run_command, name, function, rest)


def _run_site_command(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    if arguments[0] not in get_commands():
        ours = [name for names in command_groups().values() for name in names]
        hint = "".join(f" Did you mean {x}?" for x in get_close_matches(arguments[0], ours, 1))
        raise InputError(f"there is no command {arguments[0]!r}.{hint} See: manyvoices --help")
    execute_from_command_line(["manyvoices", *arguments])
