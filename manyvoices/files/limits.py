"""How large a table may be, whatever its format."""

from manyvoices.files.source import MAX_BYTES, Source

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
# Every row has a cell for every column, so a small file with many gaps can stand for a vast table.
MAX_CELLS = 50_000_000
MAX_CELL = 1_000_000
MAX_NESTING = 100
MAX_UNPACKED = 4 * MAX_BYTES

TOO_LONG = f"a cell is longer than {MAX_CELL:,} characters"
UNSTORABLE = "holds a NUL or half of a Unicode surrogate pair."


def exceeded_limit(rows: int, columns: int) -> str:
    """Names the limit that a table of this size exceeds, or returns ""."""
    if rows > MAX_ROWS:
        return f"more than {MAX_ROWS:,} rows"
    if columns > MAX_COLUMNS:
        return f"more than {MAX_COLUMNS:,} columns"
    if rows * columns > MAX_CELLS:
        return f"more than {MAX_CELLS:,} cells, counting the empty ones"
    return ""


def check_size(source: Source, rows: int, columns: int, place: str = "") -> None:
    if cause := exceeded_limit(rows, columns):
        raise source.error(f"has {cause}.", place)
