"""A table as booktabs floats that fit a two-column paper. Imports no Django."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from analysis.paper.captions import shortened
from analysis.paper.latex import PREAMBLE, escape
from analysis.paper.tables import PaperCell, PaperRow, PaperTable

# In points, for the ACL's template: a column, the page, a letter, and what parts two columns.
COLUMN, PAGE, LETTER, GAP = 218, 455, 4.4, 8
# A longer label is wrapped, in a table of one column and of two.
LABELS = {COLUMN: 28, PAGE: 40}
MOST_COLUMNS, MOST_LINES = 6, 44
# The widths in order of choice, and whether each interval stands below its value.
LAYOUTS = ((COLUMN, False), (COLUMN, True), (PAGE, False), (PAGE, True))


def typeset(table: PaperTable) -> str:
    floats: list[str] = []
    for part in _by_columns(table):
        room, stacked = next((x for x in LAYOUTS if _width(part, *x) <= x[0]), LAYOUTS[-1])
        for rows in _by_rows(part.rows, room, stacked):
            floats.append(_float(replace(part, rows=rows), room, stacked, len(floats)))
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", PREAMBLE, *floats])


def _by_columns(table: PaperTable) -> Iterator[PaperTable]:
    """In parts of about the same size, each with n and without the rows that it leaves empty."""
    size = len(table.columns) - table.has_sizes
    parts = -(-size // MOST_COLUMNS)
    for start, end in pairwise(size * n // parts for n in range(parts + 1)):
        kept = [*range(start, end), *range(size, len(table.columns))]
        filled = (x for x in table.rows if any(cell.text for cell in x.cells[start:end]))
        rows = [replace(x, cells=[x.cells[n] for n in kept]) for x in filled]
        yield replace(table, columns=[table.columns[n] for n in kept], rows=rows)


def _by_rows(rows: Sequence[PaperRow], room: int, stacked: bool) -> Iterator[list[PaperRow]]:
    """Each part repeats the rows below the rule."""
    foot, part, lines = [x for x in rows if x.band], list[PaperRow](), 0.0
    for row in (x for x in rows if not x.band):
        lines += (height := -(-_length(row.label) // LABELS[room]) + 1.2 * stacked)
        if part and lines > MOST_LINES:
            yield part + foot
            part, lines = [], height
        part.append(row)
    yield part + foot


def _length(text: str) -> int:
    """In letters. pdfTeX prints a code point for a character that it lacks."""
    return len(re.sub("[^\0-\u017f\u2010-\u2212]", "[U+0000]", shortened(text, 120)))


def _heading(name: str) -> list[str]:
    return textwrap.wrap(shortened(name, 48), 14, break_on_hyphens=False) or [""]


def _width(table: PaperTable, room: int, stacked: bool) -> float:
    letters: float = min(max(_length(x.label) for x in table.rows), LABELS[room])
    for n, name in enumerate(table.columns):
        value = max(len(x.cells[n].text) for x in table.rows)
        interval = 0.78 * max(len(x.cells[n].interval) for x in table.rows)
        cells = max(value, interval) if stacked else value + interval + 1
        letters += max(cells, *map(_length, _heading(name)))
    return LETTER * letters + GAP * len(table.columns)


def _float(table: PaperTable, room: int, stacked: bool, number: int) -> str:
    kind = "table" if room == COLUMN else "table*"
    long = max(_length(x.label) for x in table.rows) > LABELS[room]
    wrap = LABELS[room] * LETTER if long else 0
    # Inline intervals have a column of their own, so that the values line up.
    inline = [
        not stacked and any(x.cells[n].interval for x in table.rows)
        for n in range(len(table.columns))
    ]
    columns = "".join("r@{\\,\\,}l" if x else "c" if stacked else "r" for x in inline)
    names = (_stack([_text(line) for line in _heading(x)], "b") for x in table.columns)
    headings = [
        rf"\multicolumn{{2}}{{c}}{{{x}}}" if both else x
        for x, both in zip(names, inline, strict=True)
    ]
    body = []
    for n, row in enumerate(table.rows):
        if not n or table.rows[n - 1].band != row.band:
            body.append(r"\midrule")
        elif stacked:
            body.append(r"\addlinespace[2pt]")
        body.append(_line(row, inline, stacked, wrap))
    used = {cell.mark for row in table.rows for cell in row.cells}
    notes = [rf"\textsuperscript{{{x}}}{escape(y)}" for x, y in table.notes.items() if x in used]
    lines = [
        rf"\begin{{{kind}}}[tbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        r"\sbox0{%",
        rf"\begin{{tabular}}{{@{{}}l{columns}@{{}}}}",
        r"\toprule",
        " & ".join([escape(table.corner), *headings]) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
        *[rf"\par\smallskip{{\footnotesize {' '.join(notes)}\par}}"] * bool(notes),
        rf"\caption{{{'Continued. ' * bool(number)}{escape(str(table.caption))}}}",
        rf"\label{{tab:{table.name}{f':{number + 1}' * bool(number)}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _stack(lines: Sequence[str], edge: str) -> str:
    text = r"\\[-1pt]".join(lines)
    return rf"\begin{{tabular}}[{edge}]{{@{{}}c@{{}}}}{text}\end{{tabular}}" if lines[1:] else text


def _text(text: str) -> str:
    return "$n$" if text == "n" else escape(shortened(text, 120))


def _line(row: PaperRow, inline: Sequence[bool], stacked: bool, wrap: float) -> str:
    label = _text(row.label)
    if wrap:
        label = rf"\parbox[t]{{{wrap:.0f}pt}}{{\raggedright\hangindent1em {label}\strut}}"
    cells = []
    for cell, both in zip(row.cells, inline, strict=True):
        value = escape(cell.text) + (rf"\textsuperscript{{{cell.mark}}}" if cell.mark else "")
        if stacked and cell.interval:
            value = _stack([value, _interval(cell)], "t")
        cells += [value, _interval(cell)] if both else [value]
    return " & ".join([label, *cells]) + r" \\"


def _interval(cell: PaperCell) -> str:
    return rf"{{\scriptsize[{escape(cell.interval[1:-1])}]}}" if cell.interval else ""
