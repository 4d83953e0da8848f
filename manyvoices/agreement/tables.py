"""Reads a table with a row for each judgement."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from manyvoices.agreement.span_tables import read_marks
from manyvoices.agreement.variables import CodedVariable
from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.files.writers import unescape_formula
from manyvoices.progress import ProgressReporter
from manyvoices.records import Variable
from manyvoices.stats.codes import ORDERED, Codes, CodesBuilder
from manyvoices.tables.label_sets import split_labels
from manyvoices.tables.reader import read_table
from manyvoices.tables.table import Row, Table
from manyvoices.text.strings import counted, fold, lookalikes


@dataclass(frozen=True)
class JudgementColumns:
    item: str = "item"
    annotator: str = "annotator"
    label: str = "label"
    level: str | None = None
    count_repeats: bool = False
    # The ends of the scale, or of every text whose marks are compared.
    scale: tuple[int, int] | None = None
    # Words for the points of a scale, the lowest first.
    order: Sequence[str] = ()
    # The column that says when each judgement was given, if any.
    time: str = ""

    @property
    def columns(self) -> list[str]:
        return [fold(name) for name in (self.item, self.annotator, self.label)]


def read_judgements(
    source: Source, layout: JudgementColumns, feedback: ProgressReporter
) -> CodedVariable:
    """Streams the rows, so that a million of them fit in memory."""
    if layout.level == "span":
        return read_marks(source, layout.columns, layout.scale, feedback)
    level = layout.level or ("ordinal" if layout.order else "nominal")
    builder, problems, empty = CodesBuilder(level), list[str](), 0
    columns, parse, known = layout.columns, _parser(level, layout), dict[str, Any]()

    timed = fold(layout.time)

    def take(table: Table, row: Row) -> None:
        nonlocal empty
        item, annotator, label = [row.cells.get(name, "") for name in columns]
        item, annotator = item.strip(), annotator.strip()
        try:
            if not (item and annotator):
                raise InputError(f"the {'annotator' if item else 'item'} is empty.")
            if label not in known:
                if len(known) > 10_000:
                    known.clear()
                known[label] = parse(table, unescape_formula(label))
            time = _timestamp(row.cells.get(timed, "")) if timed else 0
        except InputError as error:
            if len(problems) < 1000:
                problems.append(table.problem(row, error))
            return
        if known[label] is None:
            empty += 1
        else:
            builder.add(item, annotator, known[label], time=time)

    table = read_table(source, columns, feedback)
    for name in filter(None, [*columns, timed]):
        table.column(name)
    for row in table:
        take(table, row)
    refuse(problems)
    if empty:
        feedback.note(f"{source.name}: {counted(empty, 'empty label')} taken as missing.")
    ends = (1, len(layout.order)) if layout.order else layout.scale
    codes = _merge_spellings(builder.codes(), table, layout, feedback).on_scale(ends)
    _note_oddities(source.name, codes, layout, feedback)
    labels = {str(n): word for n, word in enumerate(layout.order, 1)}
    return CodedVariable(
        layout.label,
        Variable(layout.label, level, labels),  # type: ignore[arg-type]
        codes,
        layout.count_repeats,
    )


def _timestamp(cell: str) -> float:
    try:
        moment = datetime.fromisoformat(cell.strip())
    except ValueError:
        raise InputError(f"{quoted(cell)} is not a time such as 2024-01-31 14:05.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parser(level: str, layout: JudgementColumns) -> Callable[[Table, str], Any]:
    points = {fold(word): n for n, word in enumerate(layout.order, 1)}

    def parse(table: Table, cell: str) -> Any:
        if level == "set":
            return frozenset(split_labels(cell))
        if not cell.strip():
            return None
        if level not in ORDERED:
            return cell
        if points:
            if fold(cell) not in points:
                raise InputError(f"the label {quoted(cell)} is not one of {listed(layout.order)}.")
            return points[fold(cell)]
        try:
            number = table.number(cell)
        except InputError as error:
            raise InputError(f"the label {error} The level is {level}.") from None
        low, high = layout.scale or (0 if level == "ratio" else -1e100, 1e100)
        if not low <= number <= high:
            raise InputError(
                f"the label {quoted(cell)} is outside the {level} scale, {low:g} to {high:g}."
            )
        return number

    return parse


def _merge_spellings(
    codes: Codes, table: Table, layout: JudgementColumns, feedback: ProgressReporter
) -> Codes:
    """Strips nominal labels of outer spaces and, if all are numbers, makes 1 equal 1.0."""
    if codes.level != "nominal" or not len(codes.values):
        return codes
    names: list[Any] = [text.strip() for text in codes.values]
    with suppress(InputError):
        numbers = [table.number(text) for text in names]
        # Beyond this, different whole numbers would be read as the same.
        names = numbers if max(map(abs, numbers)) < 2**53 else names
        if not layout.level and len(set(names)) > 2:
            feedback.note(
                f"{table.name}: the labels are numbers, and are compared as unordered. For a "
                "scale, give --level ordinal or --level interval."
            )
    spellings: dict[Any, list[str]] = {name: [] for name in sorted(set(names))}
    for name, text in zip(names, codes.values, strict=True):
        spellings[name].append(text)
    if merged := [listed(texts) for texts in spellings.values() if len(texts) > 1]:
        feedback.note(f"{table.name}: taken for one label: {'; '.join(merged[:3])}.")
    number = {name: n for n, name in enumerate(spellings)}
    values = [min(map(str.strip, texts), key=len) for texts in spellings.values()]
    renumbered = np.array([number[name] for name in names], dtype=np.int32)
    return replace(codes, values=values, value=renumbered[codes.value])


def _note_oddities(
    name: str, codes: Codes, layout: JudgementColumns, feedback: ProgressReporter
) -> None:
    kinds = {"labels": [] if codes.ordered else codes.labels, "annotators": codes.annotators}
    for what, texts in kinds.items():
        if groups := lookalikes(texts):
            shown = "; ".join(listed(group) for group in groups[:3])
            feedback.note(
                f"{name}: these {what} differ only in case or spaces, and count as different: "
                f"{shown}."
            )
    if (repeats := np.flatnonzero(codes.is_repeat)).size:
        who, item = (
            codes.annotators[codes.annotator[repeats[0]]],
            codes.items[codes.unit[repeats[0]]],
        )
        treated = "All count." if layout.count_repeats else "The first counts; see --repeats all."
        feedback.note(
            f"{name}: {counted(len(repeats), 'row')} repeat an annotator and item, such as "
            f"{quoted(who)} on {quoted(item)}. {treated}"
        )
