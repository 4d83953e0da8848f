"""Reads YAML with the line of every value.

Scalars stay text, so `007` and `no` survive. Whoever declares a key as a number converts it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from manyvoices.errors import quoted
from manyvoices.files.source import Source
from manyvoices.text.strings import storable

Location = tuple[str | int, ...]
# Aliases can make a small file stand for a vast value.
MAX_VALUES = 100_000


@dataclass(frozen=True)
class YamlDocument:
    name: str
    value: Any
    lines: dict[Location, int]

    def problem(self, location: Sequence[str | int], cause: str) -> str:
        """A message at the line of `location`, or of the nearest thing that holds it."""
        if not self.lines:  # The values came as JSON, in a request.
            return f"{'.'.join(map(str, location)) or self.name}: {cause}"
        path = tuple(location)
        while path not in self.lines:
            path = path[:-1]
        return f"{self.name}, line {self.lines[path]}: {cause}"


def read_yaml(source: Source) -> YamlDocument:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    lines: dict[Location, int] = {(): 1}
    try:
        node = YAML(typ="safe", pure=True).compose(source.text())
        return YamlDocument(source.name, node and _convert(source, node, (), lines), lines)
    except RecursionError:
        raise source.error("is nested too deeply.") from None
    # ruamel.yaml does not check the two faults that are named below.
    except (ValueError, OverflowError, AssertionError):
        cause = "a \\U escape names no character, or a %YAML line no known version"
        raise source.error(f"is not valid YAML: {cause}.") from None
    except YAMLError as error:
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        mark, opened = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        if "'\\t'" in cause:
            cause = "indent with spaces, not tabs"
        elif "mapping values" in cause:
            cause = "check the indentation, and put text that holds ': ' in quotation marks"
        elif mark and opened and opened.line != mark.line:
            cause += f", in what begins on line {opened.line + 1}"
        place = f"line {mark.line + 1}" if mark else ""
        raise source.error(f"is not valid YAML: {cause}.", place) from None


def _convert(source: Source, node: Any, path: Location, lines: dict[Location, int]) -> Any:
    if len(lines) > MAX_VALUES:
        raise source.error(f"holds more than {MAX_VALUES:,} values.")
    lines.setdefault(path, node.start_mark.line + 1)
    if node.id == "scalar":
        if not storable(node.value):
            raise source.error("holds a character that cannot be stored.", f"line {lines[path]}")
        return None if str(node.tag).endswith(":null") else node.value
    if node.id == "sequence":
        return [_convert(source, child, (*path, n), lines) for n, child in enumerate(node.value)]

    values: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, child in node.value:
        line = key.start_mark.line + 1
        if key.id != "scalar":
            raise source.error("a key must be plain text.", f"line {line}")
        if not storable(key.value):
            raise source.error("holds a character that cannot be stored.", f"line {line}")
        if key.value in values:
            raise source.error(f"the key {quoted(key.value)} appears twice.", f"line {line}")
        if key.value == "<<" and child.id == "mapping":
            merged = _convert(source, child, path, lines)
        else:
            lines[(*path, key.value)] = line
            values[key.value] = _convert(source, child, (*path, key.value), lines)
    return merged | values
