import csv
import io
import json

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from manyvoices.errors import InputError
from manyvoices.files.json_records import read_records
from manyvoices.files.limits import ARROW_LIMIT, PYTHON_LIMIT
from manyvoices.files.source import Source
from manyvoices.files.writers import atomic_write, escape_formula, json_line, unescape_formula
from manyvoices.tables.reader import is_table_name, read_table

CLEAN = 'id,text\n007,NA\n7,"Grüße, café"\nx,0\n'
ROWS = [{"id": "007", "text": "NA"}, {"id": "7", "text": "Grüße, café"}, {"id": "x", "text": "0"}]


def cells(content):
    content = content if isinstance(content, bytes) else content.encode()
    return [row.cells for row in read_table(Source("t.csv", content), ["id", "text"]).rows]


def read_number(text):
    return read_table(Source("t.csv", b"id;n\na;b"), ["id", "n"]).number(text)


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet()
    for row in (["Title"], [], ["ID", "Text"], ["007", "NA"], [7, "Grüße, café"], ["x", 0]):
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_parquet(rows):
    parquet.write_table(pa.Table.from_pylist(rows), file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "plain": CLEAN,
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "semicolons": "sep=;\nid;text\n007;NA\n7;Grüße, café\nx;0\n",
    "tabs": "id\ttext\n007\tNA\n7\tGrüße, café\nx\t0",
    "typed with spaces": 'id, text\n007, NA\n7, "Grüße, café"\nx, 0\n',
    "title and gaps": "My study, wave 1, final\n\n" + CLEAN.replace("\nx", "\n,\n\nx"),
    "other case": CLEAN.replace("id,text", " ID ,Text,"),
    "JSON": json.dumps(ROWS, indent=1),
    "JSON Lines": "\n".join(map(json.dumps, ROWS)),
    "in a Markdown fence": f"```csv\n{CLEAN}```\n",
    "wrapped JSON": json.dumps({"version": 2, "items": ROWS}),
    "xlsx": workbook(),
    "Parquet": as_parquet(ROWS),
    "Mac Roman with carriage returns": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "joined end to end": '\ufeffid,text\n007,NA\n\ufeffid,text\n7,"Grüße, café"\nx,0\n',
    "invisible characters in the header": CLEAN.replace("id,text", "\u200bid\xa0,text\x0b"),
    "pandas' index": ',id,text\n0,007,NA\n1,7,"Grüße, café"\n5,x,0\n',
    "that index read again": ',Unnamed: 0,id,text\n0,0,007,NA\n1,1,7,"Grüße, café"\n2,2,x,0\n',
    "R's write.csv": '"","id","text"\n"1","007","NA"\n"2","7","Grüße, café"\n"3","x","0"\n',
    "R's write.table": '"id" "text"\n"1" "007" "NA"\n"2" "7" "Grüße, café"\n"3" "x" "0"\n',
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form):
    assert cells(SAVED[form]) == ROWS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zásilka dorazila včas, ale řidič ji špatně uložil", "cp1250"),
        ("Посылка пришла вовремя", "cp1251"),
        ("荷物は時間どおりに届きました", "cp932"),
        ("Le colis est arrivé très tôt", "cp1252"),
    ],
)
def test_another_encoding_is_read_and_named(text, encoding):
    table = read_table(Source("t.csv", f"id;text\n1;{text}\n".encode(encoding)), ["id"])
    assert table.cells("text") == [text]
    assert "is not UTF-8, and was read as" in table.notes[0]


@pytest.mark.parametrize("stray", "\r\x01\x0b\x0c\x1b\x1c\x1e\x1f\x85\u2028")
def test_a_control_character_within_a_cell_ends_no_row(stray):
    rows = cells(f"id\ttext\tlabel\na\tone{stray}two\tx\nb\tthree\ty\n")
    kept = stray.replace("\r", "\n")
    assert [list(row.values()) for row in rows] == [
        ["a", f"one{kept}two", "x"],
        ["b", "three", "y"],
    ]


def test_json_may_hold_a_control_character_unescaped():
    assert cells('{"id": "a", "text": "x\ty"}\n') == [{"id": "a", "text": "x\ty"}]


def test_a_bare_na_from_r_is_empty_and_a_quoted_one_is_a_word():
    rows = cells('"id","text"\n"a",NA\n"b","NA"\n')
    assert [row["text"] for row in rows] == ["", "NA"]


def test_keys_are_trimmed_sorted_and_without_the_guard_against_formulas():
    table = read_table(Source("t.csv", "id,n\nb ,1\n'=a,2\n\u200bb,3\nc,4\n".encode()), ["id"])
    keys = table.keys("id")
    assert (keys.values, keys.codes.tolist()) == (["=a", "b", "c"], [1, 0, 1, 2])


def test_rows_keep_their_places_when_others_are_left_out():
    table = read_table(Source("t.csv", b"Title\n\nid,n\na,1\n\n ,\nid,n\nb,2\nc,3\n"), ["id", "n"])
    assert [row.place for row in table] == ["row 4", "row 8", "row 9"]
    assert table.take([2]).problem(0, "is odd.") == "t.csv, row 9: is odd."


def test_an_index_is_set_aside_unless_it_is_asked_for():
    source = Source("t.csv", b",a,b\n4,x,y\n9,u,v\n")
    assert read_table(source, []).index.to_pylist() == ["4", "9"]
    assert read_table(source, ["column 1"]).columns == ["column 1", "a", "b"]


def test_a_repeated_name_that_is_not_needed_is_numbered():
    table = read_table(Source("t.csv", b"id,Why?,Why?\n1,a,b\n"), ["id"])
    assert table.headings == {"id": "id", "why?": "Why?", "why? (2)": "Why?"}
    assert "were numbered" in table.notes[0]


def test_a_header_with_another_separator_than_its_rows_is_named():
    with pytest.raises(InputError, match=r"row 1: the header is separated by spaces, but .* tabs"):
        cells("id text\na\tx\nb\ty\n")


def test_ids_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(InputError, match=r"row 3: '1\.23457E\+17' under 'id' has lost digits"):
        cells("id,text\n12,a\n1.23457E+17,b\n")
    table = read_table(Source("t.csv", b"id,user_id,size\n1,1.2E+17,6.02E+23\n"), ["id"])
    assert ["'user_id' has lost digits" in note for note in table.notes] == [True]


def test_a_long_cell_and_a_line_break_inside_a_cell_survive():
    long = "x" * 200_000
    assert cells(f'id,text\r\na,{long}\r\nb,"one\r\ntwo"\r\n') == [
        {"id": "a", "text": long},
        {"id": "b", "text": "one\ntwo"},
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("id,text\n", "no rows"),
        ("id,text\na,one, two\n", "row 2: has 3 cells under 2"),
        ('id,text\na,fine\nb,"never closed\nc,x\n', "row 3: a cell starts with a quotation"),
        ("id,text,TEXT\na,b,c\n", "more than one column is called 'text'"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a text file, or is damaged"),
        ('{"id": "a"}\n{"id": }', "line 2, column 8: is not valid JSON"),
        ('{"id": "a", "id": "b"}', "'id' appears twice"),
        ('{"id": "\\ud800"}', "surrogate"),
        ('{"id":' + "[" * 100_000, "nested too deeply"),
        (b"PK\x03\x04 not a workbook", "cannot be read as a workbook"),
        ("id,text\na," + "x" * 1_100_000, "longer than 1,000,000"),
        ('{"id": "a"}\n{"id": "' + "x" * 1_000_001 + '"}', "line 2: a cell is longer than"),
        ('{"id":' + "[" * 100 + "]" * 100 + "}", "the limit is 100 levels"),
        ('{"items": [{"id": "\\u0000"}]}', "holds a NUL"),
        ("id,text\na,b\0", "line 2: .* NUL"),
        ('{"a": [{"id": 1}], "b": [{"id": 2}]}', "several lists of records: 'a', 'b'"),
        ("id" + ",x" * 20_000 + "\na", "row 1: has more than 20,000 columns"),
        (json.dumps(dict.fromkeys(range(20_001))), "more than 20,000 columns"),
    ],
    ids=range(19),
)
def test_a_faulty_table_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        cells(content)


@pytest.mark.parametrize(("limit", "most"), [("rows", 3), ("cells", 6)])
@pytest.mark.parametrize("form", ["plain", "tabs", "JSON", "JSON Lines", "wrapped JSON", "Parquet"])
def test_a_table_may_reach_a_limit_but_not_pass_it(monkeypatch, form, limit, most):
    def read(value):
        for limits in (ARROW_LIMIT, PYTHON_LIMIT):
            monkeypatch.setattr(limits, limit, value)
        return cells(SAVED[form])

    assert read(most) == ROWS
    with pytest.raises(InputError, match=f"has more than {most - 1} "):
        read(most - 1)


def test_json_numbers_keep_their_spelling_in_a_table_only():
    content = '{"id": 12345678901234567890123, "a": 1.50, "b": [1e3, "2", {"c": 2.0}], "d": true}'
    assert cells(content) == [
        {"id": "12345678901234567890123", "a": "1.50", "b": '[1e3, "2", {"c": 2.0}]', "d": "true"}
    ]
    assert read_records(Source("t", content.encode()))[0].values["a"] == 1.5


def test_only_a_table_is_unwrapped_and_only_if_it_is_no_row_itself():
    source = Source("t.json", b'{"items": [{"id": "a"}]}')
    assert read_table(source, ["id"]).header == "the list 'items'"
    assert [record.values for record in read_records(source)] == [{"items": [{"id": "a"}]}]
    assert cells('{"id": "q", "options": [{"a": 1}]}') == [{"id": "q", "options": '[{"a": 1}]'}]


def test_records_with_other_keys_get_every_column():
    assert cells('{"id": "a"}\n{"Text": "b"}') == [{"id": "a", "text": ""}, {"id": "", "text": "b"}]


def test_a_table_is_known_by_its_extension():
    names = ["a.CSV", "x/b.ndjson", "c.ods", "csv", "d.csv.zip", "e.png"]
    assert list(filter(is_table_name, names)) == names[:3]


def test_a_missing_column_lists_those_found():
    table = read_table(Source("t.csv", b"name;age\nx;1\n"), ["id"])
    with pytest.raises(InputError, match=r"no column 'id'\. Found 'name', 'age'"):
        table.column("id")
    with pytest.raises(InputError, match=r"no column 'id'\. .* Choose one with --item\."):
        table.column("id", "id", option="--item")


@given(st.binary(max_size=80) | st.text('id,tex;\t"\n\r{}[]:é\0', max_size=60).map(str.encode))
def test_any_bytes_give_rows_or_a_message_that_names_the_file(content):
    try:
        outcome = cells(content)
    except InputError as error:
        outcome = str(error).startswith("t.csv")
    assert outcome


@given(st.lists(st.text('ab ,;"\n\té报', max_size=8), min_size=1, max_size=5))
def test_written_cells_come_back_unchanged(texts):
    rows = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    writer = csv.DictWriter(file := io.StringIO(), ["id", "text"])
    writer.writeheader()
    writer.writerows(rows)
    assert cells(file.getvalue()) == rows


@pytest.mark.parametrize(
    ("text", "number"), [("2,5", 2.5), (" 7 ", 7), ("0,125", 0.125), ("1e2", 100)]
)
def test_numbers_may_have_a_decimal_comma(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize("text", ["1,234", "1.200", "nan", "1e999", "", "1_0", "seven"])
def test_what_is_ambiguous_or_no_number_is_refused(text):
    with pytest.raises(InputError):
        read_number(text)


@pytest.mark.parametrize("formula", ["=1+1", "+SUM(A1)", "-x", "@a", " =1", "\tx"])
def test_a_formula_is_written_as_text_and_read_back(formula):
    assert escape_formula(formula) == f"'{formula}"
    assert unescape_formula(escape_formula(formula)) == formula


def test_numbers_and_plain_text_are_written_as_they_are():
    assert [escape_formula(cell) for cell in ("-3.5", "tea", -1)] == ["-3.5", "tea", -1]


def test_a_json_line_is_one_line_for_every_reader():
    assert json_line(["报\u2028\n"]).splitlines() == ['["报\\u2028\\n"]']


def test_an_interrupted_write_leaves_the_earlier_file(write):
    path = write("out.txt", "earlier")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as file:
        file.write(f"half {1 / 0}")
    assert [each.read_text("utf-8") for each in path.parent.iterdir()] == ["earlier"]
