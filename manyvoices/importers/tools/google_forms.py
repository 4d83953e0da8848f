"""Reads the responses to a Google Form, as Forms downloads them or as their spreadsheet does."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from manyvoices.importers.batch import ImportBatch, ImportOptions, note_skipped
from manyvoices.importers.options import BY_ITEM
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.importers.times import DAY_FIRST, MONTH_FIRST
from manyvoices.importers.tools.export_reader import times_in
from manyvoices.importers.tools.signatures import timestamp_column
from manyvoices.importers.tools.survey import Response, Survey, read_survey
from manyvoices.importers.tools.survey_columns import (
    SurveyColumn,
    split_checkboxes,
    split_listed_checkboxes,
)
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import is_missing_among_words, trimmed
from manyvoices.tables.table import Table
from manyvoices.text.strings import fold

_GRID = re.compile(r"(.*?) ?\[([^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\]", re.DOTALL)
_SCORE = re.compile(r"(--|[\d.,]+) / \d+")
# The words for the halves of the day stand before or after the time, and are in any language.
_TIME = re.compile(
    r"(\d{4})[/.] ?(\d\d?)[/.] ?(\d\d?)\.? (\D*)(\d\d?)[:.](\d\d)[:.](\d\d)(\D*?)"
    r"(GMT(?:[+-][\d:]+)?|\b(?![AP]M)[A-Z]{3,4})?"
)
_BEFORE_NOON = {"am", "vorm", "fm", "ap", "dop", "de", "öö", "sa", "pg", "πμ", "дп", "ص"}
_BEFORE_NOON |= {"午前", "上午", "오전", "ก่อนเที่ยง"}
_AFTER_NOON = {"pm", "nachm", "em", "ip", "odp", "du", "ös", "ch", "ptg", "μμ", "пп", "م"}
_AFTER_NOON |= {"午後", "下午", "오후", "หลังเที่ยง"}
_BUDDHIST_ERA = 543


def read_table(
    table: Table, options: ImportOptions, feedback: ProgressReporter
) -> ImportBatch | None:
    """Gives None if the user says that its columns are no items. It is then a table like any."""
    names_columns = options.items or options.annotators[1:] or options.roles
    if options.layout != BY_ITEM and (options.layout or names_columns):
        return None
    stamps = [_plain_time(cell) for cell in table.cells(timestamp_column(table))]
    times = _times(table, stamps, options.dates, feedback)
    responses, seen = [], Counter[str]()
    for n, (stamp, time) in enumerate(zip(stamps, times, strict=True)):
        # A response has no id but its time. The spreadsheet has the same clock time, with no zone.
        clock = stamp[:19] if re.match(r"\d{4}-", stamp) or not time else f"{time:%F %T}"
        seen[clock] += 1
        key = clock if clock and seen[clock] == 1 else f"{clock} ({seen[clock]})"
        responses.append(Response(table.place(n), key, time))
    # Somebody's sums below the responses have no time.
    timeless = [n for n, stamp in enumerate(stamps) if not re.search(r"\d", stamp)]
    note_skipped(feedback, table.name, "rows with no time", [table.place(n) for n in timeless])
    rows = sorted(set(range(len(table))) - set(timeless))

    columns = _columns(table.take(rows), feedback)
    split_checkboxes(columns, ";")
    split_listed_checkboxes(columns)
    survey = Survey(table.name, "googleforms", [responses[n] for n in rows], columns)
    batch = read_survey(survey, options, feedback)
    batch.number = table.number
    return batch


def _plain_time(cell: str) -> str:
    text = " ".join(trimmed(cell).split())
    if not (found := _TIME.fullmatch(text)):
        return text
    year, month, day, hour = (int(found[n]) for n in (1, 2, 3, 5))
    if half := re.sub(r"[ .]", "", (found[4] + found[8]).lower()):
        if half not in _BEFORE_NOON | _AFTER_NOON:
            return text
        hour = hour % 12 + (12 if half in _AFTER_NOON else 0)
    year -= _BUDDHIST_ERA if year > 2500 else 0
    return f"{year}-{month:02}-{day:02} {hour:02}:{found[6]}:{found[7]} {found[9] or ''}".strip()


def _times(
    table: Table, stamps: Sequence[str], dates: str, feedback: ProgressReporter
) -> list[datetime | None]:
    """Sheets puts the month first only for the United States, and then pads nothing with zeros."""
    try:
        return times_in(stamps, table.name, dates, feedback)
    except AmbiguousFile:
        if "timestamp" not in table.columns or any(re.match(r"0|\d+/0", x) for x in stamps):
            dates = DAY_FIRST
        elif any(re.match(r"\d/|\d+/\d/", x) for x in stamps):
            dates = MONTH_FIRST
        else:
            raise
    feedback.note(f"{table.name}: read dates as {dates}, since Google Sheets writes those so.")
    return times_in(stamps, table.name, dates, feedback)


def _columns(table: Table, feedback: ProgressReporter) -> list[SurveyColumn]:
    columns: list[SurveyColumn] = []
    marks, seen, grids = list[str](), Counter[str](), Counter[str]()
    rows: set[str] = set()
    after_score = False
    timestamp = timestamp_column(table)
    for name in (x for x in table.columns if x != timestamp):
        heading, cells = table.headings[name], [trimmed(x) for x in table.cells(name)]
        grid = _GRID.fullmatch(heading)
        # A quiz has the points, and then the feedback, beside each answer.
        is_feedback = after_score and grid is not None
        after_score = any(cells) and all(_SCORE.fullmatch(x) for x in cells if x)
        if after_score or is_feedback:
            marks.append(heading)
            after_score = after_score and grid is not None
            continue
        title = " ".join((heading or name).split())
        seen[fold(title)] += 1
        title += f" ({seen[fold(title)]})" if seen[fold(title)] > 1 else ""
        column = SurveyColumn(
            title, heading, ["" if is_missing_among_words(x) else x for x in cells]
        )
        if grid:
            column.stem, column.row = grid[1].strip(), grid[2].strip()
            # A grid ends where its words change, or where one of its rows comes again.
            before = columns[-1] if columns else None
            if not (before and before.grid and before.stem == column.stem) or column.row in rows:
                grids[column.stem] += 1
                rows = set()
            rows.add(column.row)
            number = f" ({grids[column.stem]})" if grids[column.stem] > 1 else ""
            column.grid = " ".join((column.stem or "Grid").split()) + number
        columns.append(column)
    sizes = Counter(column.grid for column in columns)
    for column in (x for x in columns if sizes[x.grid] == 1):
        column.stem, column.grid, column.row = column.heading, "", ""
    note_skipped(feedback, table.name, "a quiz's points and feedback", marks)
    return columns
