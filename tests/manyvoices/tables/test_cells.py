import pytest

from manyvoices.tables.cells import is_missing, is_missing_among_words, list_in


@pytest.mark.parametrize(
    "cell",
    [
        '["a", "b c"]',
        "['a', 'b c']",
        "['a' 'b c']",
        "['a'\n 'b c']",
        'c("a", "b c")',
        "('a', 'b c')",
        "{'a', 'b c'}",
        ' ["a", null, "b c"] ',
    ],
)
def test_a_list_is_read_as_each_program_prints_it(cell):
    assert list_in(cell) == ["a", "b c"]


def test_lists_may_hold_numbers_escapes_or_nothing():
    assert [list_in(x) for x in ("[1, 2.0]", "[1. 2.]", "c(1L, 2L)")] == [["1", "2"]] * 3
    assert list_in(r"""["it's", 'a \'b\' "c"']""") == ["it's", "a 'b' \"c\""]
    assert list_in("[]") == list_in("character(0)") == []


@pytest.mark.parametrize(
    "cell", ["[laughs]", "(1)", "('sic')", "[1] See [2]", '{"a": "b"}', '[{"a": 1}]', "a|b", ""]
)
def test_other_text_is_no_list(cell):
    assert list_in(cell) is None


def test_some_words_for_a_missing_number_can_be_labels():
    assert all(map(is_missing, ["NA", " nan", "<NA>", "#N/A", "None", "NULL", ".", ""]))
    assert not any(map(is_missing, ["0", "-1", "no"]))
    cells = ["NA", "None", "-", "nan", "<NA>", "#N/A"]
    assert list(filter(is_missing_among_words, cells)) == cells[3:]
