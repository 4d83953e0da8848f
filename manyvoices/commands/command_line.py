"""A command's parser and output, derived from its function."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TextIO

from manyvoices.commands.function import CommandFunction
from manyvoices.commands.options import REQUIRED, Parameter
from manyvoices.commands.terminal import json_text, terminal_feedback
from manyvoices.errors import InputError


def run_command(
    name: str, function: Callable[..., Any], arguments: Sequence[str], out: TextIO, err: TextIO
) -> None:
    given = vars(parser_of(name, function).parse_args(arguments))
    as_json = given.pop("json", False)
    command = CommandFunction.of(function)
    for parameter in (command.parameters[name] for name in given):
        if (needed := parameter.option.needs) and needed not in given:
            flag = command.parameters[needed].flag
            raise InputError(f"{parameter.flag} is for the file of {flag}, which is not given.")
    with terminal_feedback(err) as feedback:
        result = command.run(given, feedback)
    if text := json_text(result.as_json()) if as_json else result.text():
        print(text, file=out)
    if result.receipt:
        print(result.receipt, file=err)
    result.raise_for_failure()


def parser_of(name: str, function: Callable[..., Any]) -> ArgumentParser:
    command = CommandFunction.of(function)
    summary = command.description.partition("\n")[0]
    parser = ArgumentParser(f"manyvoices {name}", description=summary, argument_default=SUPPRESS)
    add_options(parser, command.parameters.values())
    if hasattr(command.returns, "as_json"):
        add_json_option(parser)
    return parser


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def add_options(parser: ArgumentParser, parameters: Iterable[Parameter]) -> None:
    for parameter in parameters:
        declared, option = parameter.declared, parameter.option
        settings: dict[str, Any] = {"help": parameter.help.replace("%", "%%")}
        if parameter.is_switch:
            parser.add_argument(parameter.flag, action="store_true", **settings)
            continue
        settings |= _how_many(parameter) | {"metavar": option.metavar}
        if parameter.choices:
            settings["choices"] = parameter.choices
        elif parameter.value_type in (int, float):
            settings["type"] = partial(_number, parameter)
        if declared.kind is declared.KEYWORD_ONLY or option.required_flag:
            required = option.required_flag or declared.default is REQUIRED
            parser.add_argument(parameter.flag, required=required, **settings)
        else:
            parser.add_argument(parameter.name, **settings)


def _how_many(parameter: Parameter) -> dict[str, Any]:
    if parameter.declared.kind is parameter.declared.VAR_POSITIONAL:
        return {"nargs": "+"}
    if not parameter.is_list:
        return {"nargs": parameter.length}
    ways: dict[str, dict[str, str]] = {
        "words": {"nargs": "+", "action": "extend"},
        "repeated": {"action": "append"},
        "commas": {},
        "words or none": {"nargs": "*"},
    }
    return ways[parameter.option.several]


def _number(parameter: Parameter, text: str) -> object:
    try:
        return parameter.single(parameter.value_type(text))
    except (ValueError, InputError):
        raise ArgumentTypeError(f"{text!r} is not {parameter.expected}") from None
