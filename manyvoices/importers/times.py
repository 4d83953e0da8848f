"""Reads a column of times. The whole column settles whether the day or the month comes first."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from manyvoices.errors import InputError, quoted
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.tables.cells import is_missing

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"

_YEAR_LAST = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?=\Z|[ ,T])")
# Since 1970, in seconds or in thousandths, millionths or billionths of one.
_EPOCH = re.compile(r"([12]\d{9})((?:\d{3}){0,3})(?:[.,](\d+))?")
# Days since 1900, as a spreadsheet shows a time that has lost its format. These are 2009 to 2036.
_SPREADSHEET_DAYS = re.compile(r"4\d{4}[.,]\d+")
_HOURS_AHEAD = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2},
    **{"MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "AWST": 8},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "AST": -4, "ADT": -3},
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


def read_times(
    cells: Sequence[str], file: str = "the table", dates: str = ""
) -> list[datetime | None]:
    """Each cell's time in UTC, which a time with no zone is taken to be in.

    A cell that is missing or cannot be read gives None, and `is_missing` tells those apart.
    `dates` is `ImportOptions.dates`. Without it, a column that fits both orders is an error.
    """
    texts = {cell: " ".join(cell.split()) for cell in cells}
    day_first = dates == DAY_FIRST if dates else _is_day_first(texts.values(), file)
    times = {cell: _read(text, day_first) for cell, text in texts.items()}
    return [times[cell] for cell in cells]


def is_time(cell: str) -> bool:
    """Whether it is a time with either the day or the month first."""
    text = " ".join(cell.split())
    return bool(_read(text, True) or _read(text, False))


def not_a_time(cell: str) -> str:
    return f"{quoted(cell)} is not a time such as 2024-01-31 14:05."


def _is_day_first(texts: Collection[str], file: str) -> bool:
    dates = [found for text in texts if (found := _YEAR_LAST.match(text))]
    day_first = next((x.string for x in dates if int(x[3]) <= 12 < int(x[1]) <= 31), None)
    month_first = next((x.string for x in dates if int(x[1]) <= 12 < int(x[3]) <= 31), None)
    if day_first and month_first:
        raise InputError(
            f"{file}: {quoted(day_first)} has the day first, and {quoted(month_first)} the month. "
            "Write all dates in one way."
        )
    if day_first or month_first:
        return bool(day_first)
    # Where dates are written with full stops, the day comes first.
    either = (x.string for x in dates if x[2] != "." and int(x[1]) != int(x[3]))
    if example := next((text for text in either if is_time(text)), None):
        raise AmbiguousFile(
            file,
            f"dates such as {quoted(example)} can be read in two ways.",
            Reading("the day comes first", f"give --dates {DAY_FIRST}", {"dates": DAY_FIRST}),
            Reading("the month comes first", f"give --dates {MONTH_FIRST}", {"dates": MONTH_FIRST}),
        )
    return True


def _read(text: str, day_first: bool) -> datetime | None:
    if found := _EPOCH.fullmatch(text):
        return datetime.fromtimestamp(float(f"{found[1]}.{found[2]}{found[3] or 0}"), UTC)
    if _SPREADSHEET_DAYS.fullmatch(text):
        seconds = round(float(text.replace(",", ".")) * 86_400)
        return datetime(1899, 12, 30, tzinfo=UTC) + timedelta(seconds=seconds)
    if found := _YEAR_LAST.match(text):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        year = found[4] if len(found[4]) == 4 else f"{20 if found[4] < '69' else 19}{found[4]}"
        text = f"{year}-{month:0>2}-{day:0>2}{text[found.end() :]}"
        if int(month) > 12:
            return None
    with suppress(ValueError, OverflowError):
        time = _parse(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def _parse(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if is_missing(text) or len(text) > 100 or re.fullmatch(r"[\d.,]{,7}", text):
        raise ValueError(text)

    from dateutil.parser import parse

    # dateutil reads GMT+1 as POSIX does, an hour behind. Browsers and forms mean an hour ahead.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)| \([\w ]+\)\Z", "", text)
    # It also fills in whatever a date lacks, which two different defaults reveal.
    first: datetime
    first, second = (
        parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone_offset) for n in (1, 3)
    )
    if first != second:
        raise ValueError(text)
    return first


def _zone_offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        if name not in _HOURS_AHEAD:
            raise ValueError(name)
        return 3600 * _HOURS_AHEAD[name]
    return seconds
