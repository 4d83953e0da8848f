import csv
import io

import pytest

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.tables.reader import read_table


def texts(content):
    return read_table(Source("t", content.encode()), ["id", "text"]).cells("text")


@pytest.mark.parametrize(
    "cells",
    [
        ['"Not for me', "Fine", 'A nail of 3"', "Good"],
        ['"Go home," he said.', '"They left."'],
        ['"Never closed', "Fine"],
        ['She said "yes"', '"A whole quotation"'],
        ['"A whole quotation"', "Fine"],
    ],
)
def test_among_tabs_with_no_quoting_each_line_is_a_row(cells):
    rows = "".join(f"{n}\t{cell}\tx\n" for n, cell in enumerate(cells))
    assert texts(f"id\ttext\tlabel\n{rows}") == cells


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("cells", [['"Go," he said.', "Fine"], ["Two\nlines", "a\tb"]])
def test_among_tabs_a_programs_quoting_is_undone(cells, quoting):
    writer = csv.writer(file := io.StringIO(), delimiter="\t", quoting=quoting)
    writer.writerows([("id", "text"), *enumerate(cells)])
    assert texts(file.getvalue()) == cells


def test_a_column_that_is_quoted_throughout_loses_its_marks():
    assert texts('id\ttext\n1\t"yes"\n2\t"no"\n') == ["yes", "no"]


def test_one_column_of_sentences_may_start_with_a_quotation():
    assert texts('text\n"Go," he said.\nFine, thanks\n') == ['"Go," he said.', "Fine, thanks"]


def test_among_commas_stray_marks_that_would_swallow_rows_are_questioned():
    with pytest.raises(InputError, match=r"line 2: .* each of those lines also looks like a row"):
        texts('id,text,label\n1,"Not for me,neg\n2,Fine,pos\n3,A nail of 3",pos\n')


def test_prose_over_several_lines_is_one_cell_whatever_its_commas():
    assert texts('id,n,text\n1,2,"Hello\nRed, green, blue"\n') == ["Hello\nRed, green, blue"]
