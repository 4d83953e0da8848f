"""The entry point of the `manyvoices` command. Only the site's own commands load Django."""

import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, TextIO

from manyvoices import __version__
from manyvoices.commands.catalogue import FILE_COMMANDS, SCORES
from manyvoices.errors import InputError, suggestion
from manyvoices_site.help import command_groups, overview, score_overview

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
        _run(sys.argv[1:])
    except InputError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"] and arguments[1:] and not arguments[1].startswith("-"):
        arguments = [*arguments[1:], "--help"]
    if arguments == ["--version"]:
        print(__version__)
    elif not arguments or arguments[0] in ("help", *HELP):
        print(overview())
    elif not run_file_command(arguments, sys.stdout, sys.stderr):
        _run_site_command(arguments)


def run_file_command(arguments: Sequence[str], out: TextIO, err: TextIO) -> bool:
    """Runs the command, unless it is no file command. Returns whether it is one."""
    name, *rest = arguments
    function: Callable[..., Any]
    if name == "score":
        if not rest or rest[0] in HELP:
            print(score_overview(), file=out if rest else err)
            sys.exit(0 if rest else 2)
        kind, *rest = rest
        if kind not in SCORES:
            raise InputError(f"there is no score {kind!r}. {suggestion(kind, SCORES)}")
        name, function = f"score {kind}", SCORES[kind]
    elif name == "verify":
        # `manyvoices.verify` starts this command, which therefore does the work itself.
        from analysis.exports.verify_command import verify_here as function
    elif name in FILE_COMMANDS:
        function = FILE_COMMANDS[name]
    else:
        return False

    from manyvoices.commands.command_line import run_command

    run_command(name, function, rest, out, err)
    return True


def _run_site_command(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    if arguments[0] not in get_commands():
        ours = [name for names in command_groups().values() for name in names]
        hint = "".join(f" Did you mean {x}?" for x in get_close_matches(arguments[0], ours, 1))
        raise InputError(f"there is no command {arguments[0]!r}.{hint} See: manyvoices --help")
    execute_from_command_line(["manyvoices", *arguments])
