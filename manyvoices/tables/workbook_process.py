"""Reads a workbook's cells with calamine, in a process of its own.

When a damaged file asks for more memory than there is, calamine aborts its process. That must not
be the server's.
"""

import io
import pickle
import subprocess
import sys
from contextlib import suppress
from datetime import datetime, time, timedelta
from pathlib import Path

from manyvoices.files.json_records import cell_text
from manyvoices.files.source import Source

MAX_MEMORY = 4 * 2**30
UNREADABLE = "cannot be read as a workbook. Save it as xlsx, ods or CSV, without a password."


def read_sheets(source: Source) -> dict[str, tuple[bool, list[list[str]]]]:
    """By each sheet's name, whether it is visible, and its rows from A1 on."""
    child = subprocess.run(
        [sys.executable, "-m", __name__],
        input=source.content,
        capture_output=True,
        cwd=Path(__file__).parents[2],
    )
    if b"memory allocation" in child.stderr or b"MemoryError" in child.stderr:
        raise source.error(
            f"is damaged, or needs more than {MAX_MEMORY >> 30} GB of memory. Save it as CSV."
        )
    if child.returncode:
        # The cause is kept for whoever has to tell a bad file from a bad installation.
        raise source.error(UNREADABLE) from RuntimeError(child.stderr.decode(errors="replace"))
    return dict(pickle.loads(child.stdout))


def _text(value: object) -> str:
    """The value much as a spreadsheet shows it, but the same in every country."""
    if isinstance(value, float):
        # Spreadsheets show 15 digits, which hides the error in 0.1 + 0.2.
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return cell_text(value)


def _main() -> None:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    # Not every system has this limit, and a lower one may be in force.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    sheets = {}
    for sheet in book.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet:
            rows = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for row in rows:
                row[:] = map(_text, row)
            sheets[sheet.name] = (sheet.visible == SheetVisibleEnum.Visible, rows)
    pickle.dump(sheets, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
