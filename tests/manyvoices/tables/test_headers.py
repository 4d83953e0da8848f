"""Tables whose column names the caller does not know."""

import csv
import io
import random

import pytest

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.tables.reader import read_table


def read(text):
    return read_table(Source("t.csv", text.encode()), ["id"])


def grid(table):
    return [table.columns, *(list(row.cells.values()) for row in table.rows)]


CASES = {
    "commas among semicolons": ("a;b\nx;one, two, three\ny;four, five, six", 1, "a/b", 2),
    "decimal commas": ("a;b;c\nx;1,5;2,5\ny;3,5;4,5", 1, "a/b/c", 2),
    "a comma in a name": ("a;price, net\nx;1,5\ny;3,5", 1, "a/price, net", 2),
    "semicolons in short rows": ("a,b,c\nx,p;q\ny,r;s\nz,t;u", 1, "a/b/c", 3),
    "an index": (",satz\n0,Hallo\n1,Welt", 1, "satz", 2),
    "an index of words": (",Satz\nx,Hallo\ny,Welt", 1, "column 1/satz", 2),
    "an index and a title": ("Adverts\n,a,b\n0,x,y\n1,z,w", 2, "a/b", 2),
    "a last column with no name": ("a,b,\nx,y,z\nu,v,", 1, "a/b/column 3", 2),
    "a name like those given": ("column 2,\nx,1\nu,2", 1, "column 2/column 2_", 2),
    "a short row": ("a,b,c\nx\nu,v,w\nr,s,t", 1, "a/b/c", 3),
    "a value that is expected": ("satz,sprache\nHalo,id\nHallo,de", 1, "satz/sprache", 2),
    "the same after a gap": ("a,b\nHallo,de\n\nHalo,id\nHi,en", 1, "a/b", 3),
    "values like names": ("a,b\nx,y\nquestion,text\nu,v", 1, "a/b", 3),
    "a gap below the header": ("a,b\n\nx,y\nu,v", 1, "a/b", 2),
    "gaps throughout": ("Product name\n\nApple\n\nRed pear\n\nOld plum", 1, "product name", 3),
    "sentences": ("Satz\nJa, gut\nNein, danke\nSo, so", 1, "satz", 3),
    "one column of decimals": ("Preis\n1,5\n2,5\n3,5", 1, "preis", 3),
    "one column that holds its name": ("word\ncat\nword\nid\ndog", 1, "word", 4),
    "a question and answers": ("What do you think?\nnice\nNot much, really", 1, None, 2),
    "a title above sentences": ("My study\ntext\nYes, fine\nNo, thanks", 2, "text", 2),
    "the same with commas": ("Study, wave 1\n\nsatz\nJa, gut\nNein, danke", 3, "satz", 2),
    "comments above sentences": ("# Made in May\n# By me\nSatz\nJa, gut\nSo, so", 3, "satz", 2),
    "a title": ("Adverts\na,b\nx,y", 2, "a/b", 1),
    "a padded title": ("Adverts,,\n,,\na,b,c\nx,y,z", 3, "a/b/c", 1),
    "a title with commas": ("Adverts, wave 1, final\na,b\nx,y\nu,v", 2, "a/b", 2),
    "a title as wide as the table": ("Adverts, wave 1\nid,b\nx,y", 2, "id/b", 1),
    "a title with another separator": ("Adverts, new\na;b\nx;p, q\ny;r, s", 2, "a/b", 2),
    "a title with a quotation": ('"Best" adverts\na,b\nx,y', 2, "a/b", 1),
    "a title with an open quotation": ('"Best adverts\na,b\nx,"y, z"\nu,v', 2, "a/b", 2),
    "a title in braces": ("{draft} adverts\na,b\nx,y", 2, "a/b", 1),
    "a title above years": ("Sales\n\nland,2019,2020\nx,1,2\ny,3,4", 3, "land/2019/2020", 2),
    "notes in pairs": ("Study,Ads\nDate,2024-01-02\n\nid,text\nx,y", 4, "id/text", 1),
    "a long first cell": ('a;b\nx;"' + "one, two\n" * 500 + '"\ny;z', 1, "a/b", 2),
    "typed with spaces": ("a, b\nx, y\nu, v", 1, "a/b", 2),
}


@pytest.mark.parametrize("case", CASES)
def test_the_header_is_found_and_no_row_is_lost(case):
    text, row, columns, count = CASES[case]
    table = read(text)
    columns = columns or text.splitlines()[0].lower()
    assert (table.header, "/".join(table.columns)) == (f"row {row}", columns)
    assert len(table.rows) == count


def test_one_column_keeps_its_commas_and_loses_its_quotation_marks():
    assert grid(read('text\nYes, fine\n"No, thanks"\n')) == [
        ["text"],
        ["Yes, fine"],
        ["No, thanks"],
    ]


@pytest.mark.parametrize("text", ["a,b\nx,y\nu,v,w\nr,s", "a,b\nx,y\nu,v,w\nr,s,t\no,p,q"])
def test_a_row_that_is_too_long_is_named_and_not_taken_for_the_header(text):
    with pytest.raises(InputError, match="row 3: has 3 cells under 2"):
        read(text)


def made_up(draw):
    names = draw.sample(["marke", "satz", "text", "id", "first name", "wert"], draw.randint(2, 4))
    kinds = [
        ["Yes, fine", "One, two, three", 'He said "no"; she left.', "Two\nlines, here", "Plain"],
        ["1,5", "2", "3.25", "NA", ""],
        ["de", "id", "en", "text"],
    ]
    columns = [draw.choice(kinds) for _ in names[1:]]
    count = draw.choice([2, 5, 40, 250])
    return [names, *([f"k{n}", *map(draw.choice, columns)] for n in range(count))]


def test_made_up_tables_come_back_under_any_separator_and_title():
    draw = random.Random(0)
    for _ in range(150):
        rows = made_up(draw)
        file = io.StringIO()
        file.write(draw.choice(["", "", "Adverts\n", "Adverts, wave 1\n\n", '"Ads" 2024\nBy me\n']))
        csv.writer(file, delimiter=draw.choice(",;\t|")).writerows(rows)
        assert grid(read(file.getvalue())) == rows
