"""Surveys the XML of an xlsx or ods file before calamine reads it.

Calamine sets aside memory for every cell up to the farthest value, however few are used. It also
reads a formula's error, and a formula that was never calculated, as an empty cell, and it rounds
whole numbers of more than 15 digits.
"""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from xml.parsers import expat

from manyvoices.errors import quoted
from manyvoices.files.limits import MAX_UNPACKED, PYTHON_LIMIT
from manyvoices.files.source import Source
from manyvoices.tables.workbook_process import UNREADABLE

# The text of the cells that calamine misses, by sheet, and by row and column counted from 1.
Missed = dict[str, dict[tuple[int, int], str]]
_Attributes = dict[str, str]
# What zipfile and expat raise for a damaged or encrypted archive.
_DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, OSError, RuntimeError)
# A spreadsheet would have made zeros of all digits after the 15th, so these are the true ones.
_LONG_NUMBER = re.compile(r"-?\d{15}0*[1-9]\d*")


def survey(source: Source) -> Missed:
    """Refuses a workbook that is too large, and returns the cells that calamine would miss."""
    missed: Missed = defaultdict(dict)
    if not source.is_zip:
        return missed
    try:
        with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
                raise source.error(f"unpacks to more than {MAX_UNPACKED >> 20} MB.")
            if "content.xml" in archive.namelist():
                _Ods(source, missed).read(archive, "content.xml")
            elif "xl/workbook.xml" in archive.namelist():
                for sheet, part in _xlsx_parts(archive):
                    _Xlsx(source, missed, sheet).read(archive, part)
    except (*_DAMAGE, LookupError, ValueError):
        raise source.error(UNREADABLE) from None
    return missed


class _Sheet:
    def __init__(self, source: Source, missed: Missed, name: str = "") -> None:
        self.source, self.missed, self.name = source, missed, name
        self.row = self.column = self.height = self.width = 0
        self.parser = expat.ParserCreate()

    def read(self, archive: zipfile.ZipFile, part: str) -> None:
        # Parsing every cell of a sheet that is too large would take minutes. With its height
        # known from a quick search, the first row that is too wide for it ends the parse.
        self.skim(_pieces(archive, part))
        self.parser.StartElementHandler = self.start
        for piece in _pieces(archive, part):
            self.parser.Parse(piece)

    def skim(self, pieces: Iterator[bytes]) -> None:
        raise NotImplementedError

    def start(self, tag: str, attributes: _Attributes) -> None:
        raise NotImplementedError

    def reach(self, row: int, column: int) -> None:
        """Notes that the sheet has values as far as this row and this column."""
        if row > self.height or column > self.width:
            self.height, self.width = max(self.height, row), max(self.width, column)
            if cause := PYTHON_LIMIT.exceeded(self.height - 1, self.width):
                raise self.source.error(
                    f"has {cause}: its values reach to row {self.height:,} and column "
                    f"{self.width:,}. Delete any that lie outside the table.",
                    f"sheet {quoted(self.name)}" if self.name else "",
                )

    def collect(self, then: Callable[[str], None]) -> None:
        """Hands over the text of the element that has just started."""
        pieces: list[str] = []

        def end(tag: str) -> None:
            self.parser.CharacterDataHandler = self.parser.EndElementHandler = None
            then("".join(pieces).strip())

        self.parser.CharacterDataHandler, self.parser.EndElementHandler = pieces.append, end

    def keep(self, text: str) -> None:
        if min(self.row, self.column) < 1:
            raise ValueError("A cell has no address.")
        self.reach(self.row, self.column)
        self.missed[self.name][self.row, self.column] = text

    def keep_long_number(self, digits: str) -> None:
        if _LONG_NUMBER.fullmatch(digits):
            self.keep(digits)


class _Xlsx(_Sheet):
    kind = ""

    def skim(self, pieces: Iterator[bytes]) -> None:
        rows = values = 0
        for piece in pieces:
            last_value = max(piece.rfind(b"<v>"), piece.rfind(b"<is>"), 0)
            cell = piece[piece.rfind(b"<c ", 0, last_value) : last_value]
            if address := re.match(rb'<c r="([A-Z]{1,3})(\d{1,10})"[^<]*\Z', cell):
                self.reach(int(address[2]), _column(address[1].decode()))
            else:
                # Without addresses, the rows and the values that they hold are counted.
                rows += piece.count(b"</c></row>")
                values += piece.count(b"<v>")
                self.reach(rows, 1)
                if values > PYTHON_LIMIT.cells:
                    self.reach(rows, -(-values // (rows or 1)))

    def start(self, tag: str, attributes: _Attributes) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self.kind = attributes.get("t", "")
            if address := attributes.get("r"):
                letters = address.rstrip("0123456789")
                self.row, self.column = int(address[len(letters) :]), _column(letters)
            else:
                self.column += 1
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag in ("v", "is", "f"):
            self.reach(self.row, self.column)
            if tag == "v" and self.kind == "e":
                self.collect(self.keep)
            elif tag == "v" and self.kind in ("", "n"):
                self.collect(self.keep_long_number)
            # A formula of the kind "str" has been calculated, perhaps to nothing.
            elif tag == "f" and self.kind != "str":
                self.collect(lambda formula: self.keep(f"={formula}"))


class _Ods(_Sheet):
    """`row` and `column` are the last of those that the present element is repeated over."""

    def skim(self, pieces: Iterator[bytes]) -> None:
        rows = 0
        for piece in pieces:
            # A sheet has at least as many rows as it has rows that end in a cell with content.
            _, starts_sheet, last_sheet = piece.rpartition(b"<table:table ")
            rows = (0 if starts_sheet else rows) + last_sheet.count(b"-cell></table:table-row>")
            self.reach(rows, 1)

    def start(self, tag: str, attributes: _Attributes) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self.column += int(attributes.get("table:number-columns-repeated", 1))
            if "office:value-type" in attributes or "table:formula" in attributes:
                self.reach(self.row, self.column)
            if attributes.get("calcext:value-type") == "error":
                self.collect(self.keep)
            self.keep_long_number(attributes.get("office:value", ""))
        elif tag == "table:table-row":
            self.row += int(attributes.get("table:number-rows-repeated", 1))
            self.column = 0
        elif tag == "table:table":
            self.name = attributes.get("table:name", "")
            self.row = self.height = self.width = 0


def _pieces(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as file:
        # The pieces are large, because older versions of expat reread a long tag with each one.
        while piece := file.read(2**20):
            yield piece


def _xlsx_parts(archive: zipfile.ZipFile) -> list[tuple[str, str]]:
    """Each sheet's name, and where it is in the archive."""
    sheets, targets = {}, {}

    def start(tag: str, attributes: _Attributes) -> None:
        local = {name.rpartition(":")[2]: value for name, value in attributes.items()}
        if tag.rpartition(":")[2] == "sheet" and local.get("id"):
            sheets[local["name"]] = local["id"]
        elif "Target" in local:
            targets[local["Id"]] = "xl/" + local["Target"].lstrip("/").removeprefix("xl/")

    for part in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"):
        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.Parse(archive.read(part))
    parts = {part.lower(): part for part in archive.namelist()}
    return [(name, parts[targets[key].lower()]) for name, key in sheets.items()]


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**n for n, letter in enumerate(letters.upper()[:-9:-1]))
