"""Reads a table of marks in texts, one a row."""

from collections import defaultdict
from collections.abc import Sequence

from manyvoices.agreement.variables import CodedVariable
from manyvoices.errors import InputError, refuse
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.records import Variable
from manyvoices.stats.codes import CodesBuilder, Mark
from manyvoices.stats.unitizing import MarkedText
from manyvoices.tables.cells import is_missing
from manyvoices.tables.reader import read_table
from manyvoices.text.strings import counted


def read_marks(
    source: Source,
    columns: Sequence[str],
    extent: tuple[int, int] | None,
    feedback: ProgressReporter,
) -> CodedVariable:
    """A row with no start says that the annotator saw the item and marked nothing."""
    item, annotator, label = columns
    table = read_table(source, (item, annotator, label, "start", "end", "length"), feedback)
    for name in (annotator, "start", "end", *([] if extent else ["length"])):
        try:
            table.column(name)
        except InputError as error:
            hint = " Or give every text's extent with --scale." if name == "length" else ""
            raise InputError(f"{error}{hint}") from None
    marks: defaultdict[str, dict[str, list[tuple[int, int, str]]]] = defaultdict(dict)
    lengths, problems = dict[str, int](), []
    for row in table.rows:
        key, person = row.cells.get(item, "text").strip(), row.cells[annotator].strip()
        own = marks[key].setdefault(person, [])
        try:
            first, last = extent or (0, int(table.number(row.cells["length"])))
            if not person or lengths.setdefault(key, last - first) != last - first:
                raise InputError("the annotator is empty, or the item had another length before.")
            if not (is_missing(row.cells["start"]) and is_missing(row.cells["end"])):
                start, end = (table.number(row.cells[name]) for name in ("start", "end"))
                if not first <= start < end <= last or start % 1 or end % 1:
                    raise InputError(
                        f"a mark needs whole numbers in order, from {first} to {last}."
                    )
                name = row.cells.get(label, row.cells.get("category", "")).strip()
                own.append((int(start) - first, int(end) - first, name))
        except InputError as error:
            problems.append(table.problem(row, error))
    refuse(problems)
    everybody = [own for people in marks.values() for own in people.values()]
    if twice := sum(len(own) - len(set(own)) for own in everybody):
        feedback.note(f"{source.name}: passed over {counted(twice, 'repeated mark')}.")
    feedback.note_lookalikes(source.name, labels=(mark[2] for own in everybody for mark in own))
    coder = CodesBuilder("set")
    for key, people in marks.items():
        for person, own in people.items():
            coder.add(key, person, frozenset(Mark(key, *x, f"{x[0]} to {x[1]}") for x in own))
    texts = [MarkedText(key, lengths[key], marks[key]) for key in sorted(marks)]
    return CodedVariable(label, Variable(label, "span"), coder.codes(), texts=texts)
