"""Which file commands there are, found without importing any of them."""

from collections.abc import Callable
from typing import Any

from manyvoices.errors import suggestion
from manyvoices.registry import Registry

Commands = Registry[Callable[..., Any]]

FILE_COMMANDS: Commands = Registry(
    lambda method: method.file_commands,
    core={
        name: f"manyvoices.commands.{name}:{name}"
        for name in ("agree", "aggregate", "plan", "verify")
    },
)
SCORES: Commands = Registry(
    lambda method: method.score_commands,
    core={
        kind: f"manyvoices.commands.score_{kind}:{kind}"
        for kind in ("prevalence", "substitution", "metrics", "systems", "text")
    },
)


def function_names(commands: Commands) -> list[str]:
    return [name.replace("-", "_") for name in commands]


def function_named(name: str, commands: Commands, module: str) -> Callable[..., Any]:
    """Looks up an attribute of `module`, which has a function for each of the commands."""
    missing = f"module {module!r} has no attribute {name!r}."
    # Notebooks and test runners try many private names, and those need no search for methods.
    if name.startswith("_"):
        raise AttributeError(missing)
    for spelling in (name.replace("_", "-"), name):
        if spelling in commands:
            return commands[spelling]
    raise AttributeError(f"{missing} {suggestion(name, function_names(commands))}")
