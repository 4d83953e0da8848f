import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.styles import Font

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.tables.reader import read_table
from manyvoices.tables.workbook_process import read_sheets


def read(content):
    return read_table(Source("t", content), ["id"])


def values(content):
    return [list(row.cells.values()) for row in read(content).rows]


def book(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def packed(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(content, old, new):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return packed({name: archive.read(name).replace(old, new) for name in archive.namelist()})


def ods(*rows):
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    manifest = (
        f'<manifest:manifest xmlns:manifest="{urn}:manifest:1.0">'
        f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{kind}"/>'
        '<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>'
        "</manifest:manifest>"
    )
    content = (
        f'<office:document-content {spaces} office:version="1.2" '
        'xmlns:calcext="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0">'
        f'<office:body><office:spreadsheet><table:table table:name="Adverts">{"".join(rows)}'
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    return packed({"mimetype": kind, "META-INF/manifest.xml": manifest, "content.xml": content})


def row(*cells, times=1):
    inner = "".join(each if each.startswith("<") else cell(each) for each in cells)
    return f'<table:table-row table:number-rows-repeated="{times}">{inner}</table:table-row>'


def cell(text, kind="string", more=""):
    start = f'<table:table-cell office:value-type="{kind}" {more}>'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def empty(times):
    return f'<table:table-cell table:number-columns-repeated="{times}"/>'


def test_an_ods_file_reads_with_the_empty_rows_that_fill_its_sheet():
    table = read(
        ods(
            row("Title", empty(16383)),
            row(empty(16384), times=2),
            row("ID", "Value", empty(16382)),
            row("007", cell("1,50", "float", 'office:value="1.5"')),
            row("b", cell("2.1.24", "date", 'office:date-value="2024-01-02"')),
            row("c", cell("#DIV/0!", more='office:string-value="" calcext:value-type="error"')),
            row(empty(16384), times=1048569),
        )
    )
    assert table.header == "row 4 of the sheet 'Adverts'"
    assert [(each.place, each.cells) for each in table.rows] == [
        ("row 5", {"id": "007", "value": "1.5"}),
        ("row 6", {"id": "b", "value": "2024-01-02"}),
        ("row 7", {"id": "c", "value": "#DIV/0!"}),
    ]


def test_typed_cells_become_text():
    cells = {
        "2024-01-02": date(2024, 1, 2),
        "2024-01-02 03:04:05": datetime(2024, 1, 2, 3, 4, 5),
        "09:30:00": time(9, 30),
        "26:05:00": timedelta(hours=26, minutes=5),
        "true": True,
        "0.3": 0.1 + 0.2,
        "1234567890123456": 1234567890123456,
        "#N/A": "#N/A",
        "=1+1": "=1+1",
    }
    content = saved(book(["id", "value"], *(["x", value] for value in cells.values())))
    assert [value for _, value in values(content)] == list(cells)


def test_a_calculated_formula_gives_its_value():
    content = saved(book(["id", "value"], ["x", "=1+1"]))
    # openpyxl writes an empty element in one of two ways, by whether lxml is installed.
    content = edited(content, b"<v></v>", b"<v />")
    assert values(edited(content, b"</f><v />", b"</f><v>2</v>")) == [["x", "2"]]


def test_a_cover_sheet_is_passed_over_and_a_column_with_no_name_is_kept():
    workbook = book(["About this file"], ["Made in May"])
    sheet = workbook.create_sheet("Adverts")
    for cells in (["Title"], [], [None, "Brand", "Slogan"], [None, "x", "y", "z"]):
        sheet.append(cells)
    table = read(saved(workbook))
    assert table.header == "row 3 of the sheet 'Adverts'"
    assert [each.cells for each in table.rows] == [{"brand": "x", "slogan": "y", "column 4": "z"}]


def test_a_far_cell_may_have_a_style_but_no_value():
    workbook = book(["id"], ["a"])
    workbook.active["XFD1048576"].font = Font(bold=True)
    assert values(saved(workbook)) == [["a"]]
    workbook.active["XFD1048576"] = "x"
    with pytest.raises(InputError, match=r"sheet 'Sheet': .* row 1,048,576 and column 16,384"):
        read(saved(workbook))


WIDE = cell("x", more='table:number-columns-repeated="10000"')
PLAIN = saved(book(["id"], ["marker"]))
FAULTY = {
    "more than 5,000,000 rows": ods(row("id"), row("x", times=10**9)),
    "more than 20,000 columns": ods(row("id", empty(10**9), "x")),
    "more than 50,000,000 cells": ods(row(WIDE, times=10**6)),
    "row 2: a cell is longer than": ods(row("id"), row("x" * 1_000_001)),
    "row 2: holds a NUL": edited(PLAIN, b"marker", b"a_x0000_b"),
    "is empty": saved(book()),
    "cannot be read as a workbook": edited(PLAIN, b"</row>", b"<row"),
    "Save it as xlsx": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
}


@pytest.mark.parametrize("message", FAULTY)
def test_a_faulty_workbook_is_refused_with_its_cause(message):
    with pytest.raises(InputError, match=message):
        read(FAULTY[message])


def test_what_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr("manyvoices.tables.workbook_size.MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(PLAIN)


def test_a_panic_in_calamine_becomes_a_message():
    content = edited(saved(book(["id"], [date(2024, 1, 2)])), b"45293", b"-1e300")
    with pytest.raises(InputError, match="cannot be read as a workbook") as caught:
        read_sheets(Source("t", content))
    assert "PanicException" in str(caught.value.__cause__)


def test_a_long_id_keeps_the_digits_that_the_file_has():
    content = saved(book(["id"], [111], [222]))
    content = edited(content, b">111<", b">1234567890123456789<")
    assert values(content) == [["1234567890123456789"], ["222"]]
    long_number = cell("", "float", 'office:value="98765432109876543"')
    assert values(ods(row("id"), row(long_number))) == [["98765432109876543"]]
    with pytest.raises(InputError, match=r"row 3: .* Excel rounds long ids"):
        read(edited(content, b">222<", b">1.23456789012345E+18<"))


def test_a_sheet_that_is_as_good_as_the_one_read_is_named():
    workbook = book(["id"], ["a"])
    workbook.copy_worksheet(workbook.active).title = "Wave 2"
    assert read(saved(workbook)).notes == ("t: read the sheet 'Sheet', and not 'Wave 2'.",)
