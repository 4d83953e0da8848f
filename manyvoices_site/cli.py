"""The entry point of the `manyvoices` command."""

import gc
import io
import os
import sys
from difflib import get_close_matches

from manyvoices import __version__
from manyvoices.errors import InputError


def command_groups() -> dict[str, list[str]]:
    """The commands that `--help` lists, by heading."""
    from manyvoices.registry import installed_methods

    return {
        "Running the site": [
            "serve",
            "worker",
            "check",
            "backup",
            "restore",
            "password",
            "connect",
        ],
        "Studies": [
            *("new", "load", "ingest", "outputs", "annotate", "advance", "simulate"),
            *("report", "export"),
        ],
        "Files (no study or database needed)": [
            *("agree", "aggregate", "plan"),
            *(name for method in installed_methods().values() for name in method.file_commands),
            *("score", "verify"),
        ],
    }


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
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    if arguments == ["--version"]:
        print(__version__)
        return

    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
    elif arguments[0] in get_commands() or arguments[0] == "help":
        execute_from_command_line(["manyvoices", *arguments])
    else:
        ours = [name for names in command_groups().values() for name in names]
        hint = "".join(f" Did you mean {x}?" for x in get_close_matches(arguments[0], ours, 1))
        raise InputError(f"there is no command {arguments[0]!r}.{hint} See: manyvoices --help")


def _overview() -> str:
    from django.core.management import get_commands, load_command_class

    lines = ["usage: manyvoices COMMAND [--help]"]
    for heading, names in command_groups().items():
        lines += ["", heading]
        lines += [f"  {x:<11}{load_command_class(get_commands()[x], x).help}" for x in names]
    return "\n".join(lines)
