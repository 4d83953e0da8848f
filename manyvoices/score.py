"""`manyvoices score KIND` as `manyvoices.score.KIND`, for the core and every installed method."""

from manyvoices.commands.catalogue import SCORES, function_named, function_names


def __getattr__(name: str) -> object:
    return function_named(name, SCORES, __name__)


def __dir__() -> list[str]:
    return function_names(SCORES)
