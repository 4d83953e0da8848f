"""Agreement, aggregation and scores of human annotations, from files or data frames.

    import manyvoices as mv

    mv.agree("ratings.csv", level="ordinal")["alpha"].value

Every file command is the function of the same name, and `manyvoices score KIND` is
`mv.score.KIND`. Each name is imported when it is first used, and none imports Django.
"""

from manyvoices.version import VERSION

__version__ = VERSION

# Type checkers read these names, and the commands, from `__init__.pyi`.
_EXPORTS = {
    "Client": "manyvoices.client:Client",
    "InputError": "manyvoices.errors:InputError",
    "InputWarning": "manyvoices.errors:InputWarning",
    "Result": "manyvoices.results:Result",
    "ResultTable": "manyvoices.presentation.tables:ResultTable",
    "Results": "manyvoices.presentation.results:Results",
    "score": "manyvoices.score",
}


def __getattr__(name: str) -> object:
    from pkgutil import resolve_name

    from manyvoices.commands.catalogue import FILE_COMMANDS, function_named

    if name in _EXPORTS:
        return resolve_name(_EXPORTS[name])
    return function_named(name, FILE_COMMANDS, __name__)


def __dir__() -> list[str]:
    from manyvoices.commands.catalogue import FILE_COMMANDS, function_names

    return [*_EXPORTS, *function_names(FILE_COMMANDS), "__version__"]
