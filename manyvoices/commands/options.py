"""An option's one declaration, as a parameter annotated with `Option`, and its check."""

import inspect
import math
import os
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

from manyvoices.commands.files import File
from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.source import Data, Source
from manyvoices.presentation.tables import ResultTable

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True, eq=False)
class Option:
    """What a parameter's name, type and default do not say.

    The type is `bool`, `int`, `float`, `str`, a `Literal`, a `Sequence` or `tuple` of one of
    those, or a type of file. It may also allow None.
    """

    about: str = ""
    metavar: str | tuple[str, ...] | None = None
    # The allowed values, where they are a table's keys and so cannot be written as a `Literal`.
    choices: Collection[str] = ()
    # The least and the greatest number allowed.
    within: tuple[int, int] | None = None
    # How the command line takes a list: `--x A B`, `--x A --x B`, `--x A,B` or `--x [A B]`.
    several: Literal["words", "repeated", "commas", "words or none"] = "words"
    # The command line needs it as `--name`, even if Python takes it by position or not at all.
    required_flag: bool = False
    # Another option, without which this one would do nothing on the command line.
    needs: str = ""
    # Only for a field of a `TypedDict`, which has no other place for its default.
    default: object = None


@dataclass(frozen=True)
class Parameter:
    """A parameter of a command's function. `declared` has its type without the `Option`."""

    declared: inspect.Parameter
    option: Option

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def help(self) -> str:
        default = self.declared.default
        shown = type(default) in (str, int, float) and default != ""
        return f"{self.option.about} (default {default})".strip() if shown else self.option.about

    @cached_property
    def _alternatives(self) -> list[Any]:
        return [x for x in _union_members(self.declared.annotation) if x is not NoneType]

    @property
    def is_switch(self) -> bool:
        return self._alternatives == [bool]

    @property
    def is_file(self) -> bool:
        return Source in self._alternatives

    @property
    def is_list(self) -> bool:
        if self.is_file:
            return any(x in self._alternatives for x in (Sequence[Data], Sequence[File]))
        return any(get_origin(x) is Sequence for x in self._alternatives)

    @property
    def length(self) -> int | None:
        """The number of values in a tuple."""
        return next((len(get_args(x)) for x in self._alternatives if get_origin(x) is tuple), None)

    @cached_property
    def value_type(self) -> Any:
        """The type of the value, or of each of its values."""
        if self.is_file:
            return str
        inner = [get_args(x)[0] for x in self._alternatives if get_origin(x) in (Sequence, tuple)]
        return [*inner, *self._alternatives][0]

    @property
    def choices(self) -> list[str]:
        literals = (x for x in _union_members(self.value_type) if get_origin(x) is Literal)
        return [*self.option.choices, *(choice for x in literals for choice in get_args(x))]

    @property
    def expected(self) -> str:
        """What a single value must be, in words."""
        if self.choices:
            return f"one of {listed(self.choices, 25)}"
        kinds = {bool: "True or False", int: "a whole number", float: "a number"}
        within = " from {} to {}".format(*self.option.within) if self.option.within else ""
        return kinds.get(self.value_type, "a name or a path") + within

    def checked(self, value: object) -> object:
        """The value as the function's body gets it. None stands for the default."""
        default = self.declared.default
        if default is not REQUIRED and (value is None or value is default):
            return default
        if self.is_file:
            if default is REQUIRED and isinstance(value, list | tuple) and not value:
                raise InputError(f"{self.name}: is empty.")
            return value.records if isinstance(value, ResultTable) else value
        if isinstance(value, bool) and bool in self._alternatives:
            return value
        if not (self.is_list or self.length):
            return self.single(value)
        if isinstance(value, str) and self.option.several == "commas":
            value = [word.strip() for word in value.split(",")] if value else []
        values = list(map(self.single, as_list(value)))
        if self.length and len(values) != self.length:
            raise InputError(f"{self.flag}: {quoted(value)} is not {self.length} values.")
        return tuple(values) if self.length else values

    def single(self, given: Any) -> object:
        # A number that comes out of numpy or pandas is not one of Python's own.
        value = given.item() if getattr(given, "shape", None) == () else given
        low, high = self.option.within or (-math.inf, math.inf)
        if self.value_type is bool:
            if isinstance(value, int) and value in (0, 1):
                return bool(value)
        elif self.value_type in (int, float):
            is_number = type(value) is int or (type(value) is float and math.isfinite(value))
            if is_number and low <= value <= high and (self.value_type is float or not value % 1):
                return self.value_type(value)
        # A column or a label may well be named by a number.
        elif isinstance(value, str | int | float | os.PathLike):
            text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
            if not self.choices or text in self.choices:
                return text
        raise InputError(f"{self.flag}: {quoted(given)} is not {self.expected}.")


def parameter_of(declared: inspect.Parameter) -> Parameter:
    hint, option = declared.annotation, Option()
    if get_origin(hint) is Annotated:
        hint, option = get_args(hint)
    return Parameter(declared.replace(annotation=hint), option)


def parameters_in(group: type) -> list[Parameter]:
    """The options in a `TypedDict`, which several commands share as `**options: Unpack[…]`."""
    return [
        parameter_of(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                annotation=hint,
                default=get_args(hint)[1].default,
            )
        )
        for name, hint in get_type_hints(group, include_extras=True).items()
    ]


@overload
def as_list(value: str | Sequence[str]) -> list[str]: ...
@overload
def as_list(value: object) -> list[Any]: ...
def as_list(value: object) -> list[Any]:
    """The values of an option that takes either one or several."""
    # A set or a dict is not taken for a list, since the order of the values can matter.
    if isinstance(value, Iterable) and not isinstance(value, str | Set | Mapping):
        return list(value)
    return [value]


def _union_members(hint: object) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
