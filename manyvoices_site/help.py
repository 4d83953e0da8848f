"""The lists of commands that `--help` prints.

Each summary is read from its command's source, since importing all of them takes over a second.
"""

import ast
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path

from manyvoices.commands.catalogue import FILE_COMMANDS, SCORES

# The commands that are Django's management commands, by heading.
SITE_COMMANDS = {
    "Running the site": ("serve", "worker", "check", "backup", "restore", "password", "connect"),
    "Studies": (
        *("new", "load", "ingest", "outputs", "annotate", "advance", "simulate"),
        *("report", "export"),
    ),
}
_APPS = ("manyvoices_site", "analysis", "annotation")


def command_groups() -> dict[str, dict[str, str]]:
    """Each command's summary, by heading and name."""
    groups = {
        heading: {name: _management_summary(name) for name in names}
        for heading, names in SITE_COMMANDS.items()
    }
    files = {name: _function_summary(FILE_COMMANDS.path(name)) for name in FILE_COMMANDS}
    files["score"] = f"Score files: {', '.join(SCORES)}."
    return groups | {"Files (no study or database needed)": files}


def overview() -> str:
    lines = ["usage: manyvoices COMMAND [--help]"]
    for heading, summaries in command_groups().items():
        lines += ["", heading, *_listed(summaries)]
    return "\n".join(lines)


def score_overview() -> str:
    summaries = {kind: _function_summary(SCORES.path(kind)) for kind in SCORES}
    return "\n".join(["usage: manyvoices score KIND [--help]", "", *_listed(summaries)])


def _listed(summaries: Mapping[str, str]) -> Iterator[str]:
    width = max(9, *map(len, summaries))
    return (f"  {name:<{width}}  {summary}" for name, summary in summaries.items())


def _function_summary(path: str) -> str:
    """The first line of a function's docstring."""
    module, _, name = path.partition(":")
    for node in _statements(module):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return (ast.get_docstring(node) or "").partition("\n")[0]
    return ""


def _management_summary(name: str) -> str:
    """The `help` of a management command's class."""
    nodes = (x for app in _APPS for x in _statements(f"{app}.management.commands.{name}"))
    for node in (x for each in nodes if isinstance(each, ast.ClassDef) for x in each.body):
        match node:
            case ast.Assign([ast.Name("help")], ast.Constant(str(summary))):
                return summary
    return ""


def _statements(module: str) -> list[ast.stmt]:
    spec = find_spec(module)
    return ast.parse(Path(spec.origin).read_bytes()).body if spec and spec.origin else []
