"""Lays out rows of cells as plain text, as HTML for a notebook, and as a data frame."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any
from unicodedata import category, east_asian_width

if TYPE_CHECKING:
    from pandas import DataFrame

# In a terminal these would break a row, or act as commands.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Grid:
    """A table whose cells are already written as text."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Whether each column holds numbers, which are set to the right.
    numeric: Sequence[bool]

    def text(self) -> str:
        lines = [[_CONTROL.sub(" ", x) for x in row] for row in (self.headings, *self.rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(_padded, line, widths, self.numeric)) for line in lines)

    def html(self, remarks: Iterable[str]) -> str:
        def line(tag: str, cells: Sequence[str]) -> str:
            sides = ("right" if numeric else "left" for numeric in self.numeric)
            return "<tr>{}</tr>".format(
                "".join(
                    f'<{tag} dir="auto" style="text-align: {side}">{escape(cell)}</{tag}>'
                    for cell, side in zip(cells, sides, strict=True)
                )
            )

        body = "".join(line("td", row) for row in self.rows)
        table = f"<table><thead>{line('th', self.headings)}</thead><tbody>{body}</tbody></table>"
        below = "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
        # Without these classes, a notebook sets whatever is between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{below}</div>'


def data_frame(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise ImportError("A data frame needs pandas. Install it: pip install pandas") from None
    return pandas.DataFrame(rows, columns=list(columns))


def _padded(cell: str, width: int, to_right: bool) -> str:
    padding = " " * (width - _width(cell))
    return padding + cell if to_right else cell + padding


def _width(text: str) -> int:
    """The number of columns that a text takes in a terminal."""
    if text.isascii():
        return len(text)
    spacing = (x for x in text if category(x) not in ("Mn", "Mc", "Me", "Cf"))
    return sum(2 if east_asian_width(x) in "WF" else 1 for x in spacing)
