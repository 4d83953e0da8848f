"""M2 files, and files of lines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.corrections.edits import KINDS, Edit
from manyvoices.scoring.corrections.m2 import M2Block, is_m2, read_lines, read_m2, write_m2


def line(span, correction="x", annotator=0, kind="T"):
    return f"A {span}|||{kind}|||{correction}|||REQUIRED|||-NONE-|||{annotator}\n"


def read(text, feedback=None):
    return read_m2(Source("gold.m2", text.encode()), feedback or ProgressReporter())


@pytest.mark.parametrize(
    ("field", "alternatives"),
    [
        ("", ("",)),
        ("-NONE-", ("",)),
        ("a||b  c", ("a", "b c")),
        ("a||-NONE-", ("a", "")),
        ("a||", ("a", "")),
        ("|", ("|",)),
        ("a | b|", ("a | b|",)),
    ],
)
def test_a_correction_is_read(field, alternatives):
    assert read("S a b\n" + line("0 1", field))[0].golds == [[Edit(0, 1, alternatives, "T")]]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n\n"])
def test_blocks_need_no_blank_lines_edits_or_tokens(ending):
    noop = line("-1 -1", "-NONE-", 2, "noop")
    text = "S a\nS\nS \n" + line("0 0") + "S S A\n" + line("0 1", annotator=10) + noop
    assert read(text.replace("\n", ending).rstrip()) == [
        M2Block(["a"], [[]]),
        M2Block([], [[]]),
        M2Block([], [[Edit(0, 0, ("x",), "T")]]),
        M2Block(["S", "A"], [[], [Edit(0, 1, ("x",), "T")]]),
    ]


def test_an_edit_past_the_end_is_dropped_and_its_annotator_kept():
    feedback = ProgressReporter()
    [block] = read("S a b\n" + line("2 2") + line("2 3", annotator=1), feedback)
    assert block.golds == [[Edit(2, 2, ("x",), "T")], []]
    assert feedback.notes == ["gold.m2, line 3: edits past their sentence's end are dropped."]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("Some text", "begins with neither"),
        ("A 0 1|||T|||x", "six fields"),
        ("A 0 1" + "|" * 5000 + "x|", "six fields"),
        (line("0"), "span '0' is not two whole numbers"),
        (line("0 one"), "not two whole numbers"),
        (line("2 1"), "ends before it starts"),
        (line("-1 1"), "is negative"),
        (line("0 1", annotator="me"), "annotator 'me'"),
    ],
    ids=lambda x: x[:20],
)
def test_a_malformed_line_is_named(bad, cause):
    with pytest.raises(InputError, match=f"gold.m2, line 3: .*{cause}"):
        read(f"\nS a b\n{bad}")


def test_an_edit_needs_a_sentence():
    with pytest.raises(InputError, match="line 1: has an edit before any sentence"):
        read(line("0 1"))


def test_an_annotator_with_no_edits_is_written_as_noop():
    written = write_m2([M2Block(["a"], [[], [Edit(0, 1, ("x",), "T")]])])
    assert written == "S a\n" + line("-1 -1", "-NONE-", 0, "noop") + line("0 1", "x", 1) + "\n"


def test_a_deletion_is_written_as_an_empty_field_which_errant_reads():
    written = write_m2([M2Block(["a"], [[Edit(0, 1, ("",), "T")]])])
    assert written == "S a\nA 0 1|||T||||||REQUIRED|||-NONE-|||0\n\n"


def test_cherrants_corrected_sentences_are_passed_over():
    assert read("S a b\nT0-A0 x b\n" + line("0 1")) == read("S a b\n" + line("0 1"))


def test_each_of_cherrants_alignments_is_a_gold_of_its_own(run, write):
    edit = "A {}|||S|||{}|||REQUIRED|||-NONE-|||0\n".format
    gold = (
        "S 去 公 元\nT0-A0 去 公 园\n"
        + edit("2 3", "园")
        + "T0-A1 去 公 园\n"
        + edit("1 3", "公 园")
    )
    gold += "\nS 好\nT0 没有错误\nA -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0\n"
    files = "--gold", write("gold.m2", gold), "--hypothesis", write("out.txt", "去 公 园\n好\n")
    results = run("score", "corrections", *files, "--json").json["results"]
    assert [x["value"] for x in results[:3]] == [1, 1, 1]


@st.composite
def blocks(draw):
    pieces = st.sampled_from(["a", "S", "A", "ї", "|", "||", "|||", "\\", "-NONE-"])
    words = st.lists(st.lists(pieces, min_size=1, max_size=3).map("".join), max_size=3)
    tokens = draw(words)
    edits = st.builds(
        lambda span, texts, kind: Edit(*sorted(span), tuple(texts), kind),
        st.tuples(*[st.integers(0, len(tokens))] * 2),
        st.lists(words.map(" ".join), min_size=1, max_size=3),
        st.sampled_from(["", *KINDS]),
    )
    return M2Block(tokens, draw(st.lists(st.lists(edits, max_size=2), min_size=1, max_size=2)))


@given(st.lists(blocks(), min_size=1, max_size=2))
def test_what_is_written_reads_back(written):
    assert read(write_m2(written)) == written


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("gold.M2", b"", True),
        ("gold.txt", ("\nS a\n\nS\nS b\n" + line("0 1")).encode("utf-16"), True),
        ("gold.txt", b"S is a letter .\nA is another .\n", False),
        ("gold.txt", b"S  \n \n" * 200, False),
        ("gold.txt", b"", False),
        ("gold.png", bytes(range(256)), False),
        ("gold.xlsx", b"PK\x03\x04\xff\x00", False),
    ],
    ids=range(7),
)
def test_m2_is_known_by_its_name_or_content(name, content, expected):
    assert is_m2(Source(name, content)) is expected


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a\r\n\rb", ["a", "", "b"]),
        ("a\n\n", ["a", ""]),
        ("\n", [""]),
        ("\r\n\r\n", ["", ""]),
        ("a\u2028b\x0c\x85c\n", ["a\u2028b\x0c\x85c"]),
    ],
)
def test_an_empty_line_is_a_sentence(text, lines):
    assert read_lines(Source("output.txt", text.encode())) == lines
