"""Turns one annotated function into both the Python function and the command of its name."""

import inspect
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args

from manyvoices.commands.options import Parameter, parameter_of, parameters_in
from manyvoices.errors import InputError, InputWarning
from manyvoices.presentation.base import CommandResult
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter

P = ParamSpec("P")
R = TypeVar("R", bound=CommandResult)


def file_command(body: Callable[Concatenate[ProgressReporter, P], R]) -> Callable[P, R]:
    """Declares a command. Callers do not see the first parameter, which takes notes and progress.

    The other parameters are annotated with `Option`, and are checked before the body runs. Those
    before `*` are positional on the command line too. The docstring's first line is the summary
    in `--help`. Messages name options as `--flags`, which Python's callers see as keywords.
    """
    command = CommandFunction(body)

    @wraps(body)
    def function(*args: P.args, **kwargs: P.kwargs) -> R:
        given, feedback = command.signature.bind(*args, **kwargs).arguments, ProgressReporter()
        try:
            result: R = command.run(given, feedback)
        except InputError as error:
            error.args = (command.in_python(str(error)),)
            raise
        result.notes = list(map(command.in_python, feedback.notes))
        for note in result.notes:
            warnings.warn(note, InputWarning, stacklevel=2)
        return result

    function.__doc__ = command.documentation
    vars(function).update(__signature__=command.signature, command=command)
    return function


class CommandFunction:
    def __init__(self, body: Callable[..., Any]) -> None:
        self._body, self._declared = body, inspect.signature(body, eval_str=True)
        self.parameters = {parameter.name: parameter for parameter in self._parameters()}
        self.returns: type[CommandResult] = self._declared.return_annotation
        self.description = inspect.getdoc(body) or ""

    @staticmethod
    def of(function: Callable[..., Any]) -> "CommandFunction":
        """The command behind a function that `file_command` has marked."""
        command: CommandFunction = vars(function)["command"]
        return command

    def _parameters(self) -> Iterator[Parameter]:
        for declared in list(self._declared.parameters.values())[1:]:
            if declared.kind is declared.VAR_KEYWORD:
                yield from parameters_in(get_args(declared.annotation)[0])
            else:
                yield parameter_of(declared)

    @cached_property
    def signature(self) -> inspect.Signature:
        """What callers see, with the shared options spelt out."""
        return self._declared.replace(parameters=[x.declared for x in self.parameters.values()])

    @property
    def documentation(self) -> str:
        lines = ["Args:"]
        for name, parameter in self.parameters.items():
            choices = f"; {parameter.expected}" if parameter.choices else ""
            line = f"{name}: {self.in_python(parameter.help)}{choices}"
            lines += textwrap.wrap(line, 92, initial_indent=" " * 4, subsequent_indent=" " * 8)
        return "\n".join([self.description, "", *lines])

    def run(self, given: Mapping[str, object], feedback: ProgressReporter) -> Any:
        """Checks the arguments, which come by name from Python or the command line, and runs."""
        bound = self.signature.bind_partial()
        bound.arguments.update({x: self.parameters[x].checked(given[x]) for x in given})
        bound.apply_defaults()
        try:
            result = self._body(feedback, *bound.args, **bound.kwargs)
        except OSError as error:
            raise InputError(f"{error.filename or 'a file'}: {error.strerror}") from error
        if isinstance(result, Results):
            result.per_item = bound.arguments.get("per_item", False)
        return result

    def in_python(self, message: str) -> str:
        """Rewrites `--level ordinal` as `level='ordinal'`, and likewise the other flags."""

        def keyword(found: re.Match[str]) -> str:
            name, after = found[1].replace("-", "_"), found[2] or ""
            if (parameter := self.parameters.get(name)) is None:
                return found[0]
            if after.strip() in parameter.choices:
                return f"{name}={after.strip()!r}"
            return (f"{name}=True" if parameter.is_switch else f"`{name}`") + after

        return re.sub(r"(?<!\S)--([a-z][a-z-]*)( \w[\w-]*)?", keyword, message)
