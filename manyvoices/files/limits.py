"""How large a table may be."""

from dataclasses import dataclass

from manyvoices.files.source import MAX_BYTES, Source

MAX_COLUMNS = 20_000
MAX_CELL = 1_000_000
MAX_NESTING = 100
MAX_UNPACKED = 4 * MAX_BYTES

TOO_LONG = f"a cell is longer than {MAX_CELL:,} characters"
TOO_DEEP = f"is nested too deeply: the limit is {MAX_NESTING} levels."
UNSTORABLE = "holds a NUL or half of a Unicode surrogate pair."


@dataclass
class SizeLimit:
    rows: int
    # Every row has a cell for every column, so a small file with gaps can stand for a vast table.
    cells: int

    def exceeded(self, rows: int, columns: int) -> str:
        """Names the limit that a table of this size exceeds, or returns ""."""
        if rows > self.rows:
            return f"more than {self.rows:,} rows"
        if columns > MAX_COLUMNS:
            return f"more than {MAX_COLUMNS:,} columns"
        if rows * columns > self.cells:
            return f"more than {self.cells:,} cells, counting the empty ones"
        return ""

    def check(self, source: Source, rows: int, columns: int, place: str = "") -> None:
        if cause := self.exceeded(rows, columns):
            raise source.error(f"has {cause}.", place)


# For CSV, Parquet and data frames, which Arrow reads.
ARROW_LIMIT = SizeLimit(rows=20_000_000, cells=100_000_000)
# For JSON and workbooks, whose cells pass through Python one by one.
PYTHON_LIMIT = SizeLimit(rows=5_000_000, cells=50_000_000)
