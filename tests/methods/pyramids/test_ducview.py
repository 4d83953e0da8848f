"""Reading and writing DUCView's files."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.pyramids import scores
from manyvoices.scoring.pyramids.ducview.file_names import file_name, names_of
from manyvoices.scoring.pyramids.ducview.parser import Extras
from manyvoices.scoring.pyramids.ducview.reader import Peer, read_ducview
from manyvoices.scoring.pyramids.ducview.writer import write_ducview
from manyvoices.scoring.pyramids.patterns import matches
from manyvoices.scoring.pyramids.units import (
    Contributor,
    MarkedPiece,
    Pyramid,
    Unit,
    merge_overlaps,
)
from tests.support.ducview import TEXT, UNITS, pan, pyr

REFERENCES = ["🙂 Rain fell. Roads shut.", "It rained hard."]


def read(content, name="x.pan", feedback=None):
    content = content if isinstance(content, bytes) else content.encode()
    return read_ducview(Source(name, content), feedback or ProgressReporter())


def test_offsets_become_code_points_within_each_reference():
    file = read(pan())
    assert file.pyramid == Pyramid(
        REFERENCES,
        [
            Unit("7", "Rain", [Contributor(0, ((2, 6), (7, 11))), Contributor(1, ((3, 9),))]),
            Unit("3", "Roads", [Contributor(0, ((13, 23),))]),
        ],
    )
    assert file.peer.pieces == [MarkedPiece("7", ((0, 7),)), MarkedPiece(None, ((9, 19),))]


@pytest.mark.parametrize("pattern", ["", "matches nowhere"])
@pytest.mark.parametrize(
    "layout",
    [
        "#2\n\n-----\nD01.M.A\n-----\n\n{}\n\n-----\n D01.M.B\n-----\n{}\n",
        "A long title that belongs to nobody\n---\nSummary 1\n---\n{}\n---\nSummary 2\n---\n{}\n",
        "{}\n----------\n{}\n",
        "#2\n----------\n{}\n---------- \n{}\n----------\n",
    ],
)
def test_lines_of_dashes_part_the_references_where_no_pattern_does(layout, pattern):
    file = read(pyr(layout.format(*REFERENCES), pattern=pattern))
    assert file.pyramid == read(pyr()).pyramid


def test_a_reference_with_no_unit_still_counts():
    text = f"{TEXT}---\nT.C\n---\nNobody found anything in this one.\n"
    assert [read(pyr(text, pattern=x)).pyramid.average for x in ("", r"-+\nT..\n-+")] == [1, 1]


def test_a_reference_counts_once_and_units_that_are_none_are_passed_over():
    units = {"7": ("", [["Rain"], ["Rain fell"], ["rained"]]), "0": ("", [["It"]]), "9": ("", [])}
    file = read(pan(marks={"9": ["Wet"]}, units=units), feedback=(feedback := ProgressReporter()))
    assert [(x.key, x.label, x.weight) for x in file.pyramid.units] == [("7", "Rain fell", 2)]
    assert file.peer.pieces == [MarkedPiece(None, ((0, 3),))]
    assert "'0', '9'" in feedback.notes[0]
    assert "contributes twice to '7'" in feedback.notes[1]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "cp1252"),
        ("\n", "utf-8-sig"),
        ('<?xml version="1.0" encoding="UTF-16"?>', "utf-16"),
        ('<?xml version="1.0" encoding="ISO-8859-15"?>', "iso-8859-15"),
    ],
)
def test_encodings(head, encoding):
    content = head + pyr("Café: 3 €", {"1": ("x", [["3 €"]])}, "")
    assert read(content.encode(encoding)).pyramid.references == ["Café: 3 €"]


def with_unit(*quotes):
    return pyr(units=UNITS | {"5": ("Odd", [quotes])})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pyr().replace('end="19"', 'end="20"'), r"x.pan, unit 7 \('Rain'\).* 'Rain ', but its"),
        (pyr().replace('end="19"', 'end="999"'), "unit 7 .* within 0 to 66"),
        (pyr().replace('start="15"', 'start="-1"'), "unit 7 .* within 0 to 66"),
        (pyr().replace('start="15"', 'start="x"'), "unit 7 .* whole numbers"),
        (pyr().replace('start="15"', 'start="13"'), "unit 7 .* cuts a character in two"),
        (with_unit("shut.\n---\nT.B\n---\nIt"), "unit 5 .* crosses from reference A to B"),
        (with_unit("shut", "hard"), "unit 5 .* crosses from reference A to B"),
        (with_unit("T.B"), "unit 5 .* into a heading"),
        (with_unit(), "unit 5 .* has no part"),
        (pyr().replace('uid="3"', 'uid="7"'), "unit 7 .* the same uid"),
        (pan().replace('"Wet day"', '"Dry day"'), "the summary's unit 7 .* 'Dry day'"),
        (pan(marks={"8": ["Wet"]}), "unit 8 .* the pyramid lacks it"),
        (pyr(units={}), "has no units"),
        (pyr(pattern="(a"), "startDocumentRegEx .* is not a regular expression"),
        (pyr(pattern="."), "may have 1 to 26"),
        (pyr("Rain", {"1": ("", [["Rain"]])}), "matches nowhere"),
        (pyr(TEXT + "a" * 60 + "!", pattern="(a|aa|aaa)+$"), "takes too long"),
        (pyr(pattern="((a{999}){999}){999}"), "repeats too much"),
        (pyr(pattern="(" * 40 + "a" + ")+" * 40), "repeats too much"),
        ('<!DOCTYPE pyramid [<!ENTITY a "b">]>' + pyr(), "line 1: declares an XML entity"),
        ('<!DOCTYPE pyramid [<!ENTITY % a SYSTEM "own.dtd">]>' + pyr(), "declares an XML entity"),
        ('<!DOCTYPE pyramid SYSTEM "own.dtd">' + pyr(), "never loaded"),
        ("<!DOCTYPE pyramid [%a;]>" + pyr(), "never loaded"),
        ('<?xml version="1.0" encoding="unheard-of"?>' + pyr(), "its encoding cannot be read"),
        (pyr()[:-3], "line 1: cannot be read as XML"),
        ("<html/>", "is not a DUCView file"),
        ("", "is empty"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(content, message):
    with pytest.raises(InputError, match=message) as error:
        read(content)
    assert str(error.value).startswith("x.pan")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        (r"\Q.[\E", ".["),
        (r"(?<x>b)\k<x>", "bb"),
        (r"[a-z&&[^ab]]++", "c"),
        (r"\x{1F642}\R", "🙂\n"),
        (r"\p{Digit}{2}\Z", "12"),
    ],
)
def test_patterns_are_javas(pattern, found):
    assert [x[0] for x in matches(pattern, "a.[bbc🙂\n12\n")] == [found]


AWKWARD = [
    "🙂",
    "e\u0301",
    "جسر",
    "\n",
    "\r",
    "\t",
    " ",
    "\x0b",
    "\x1a",
    "\uffff",
    "\ue000",
    "\x85",
]
AWKWARD += ["]]>", "?>", "&amp;", '"', "\n----------\n", "----------\nReference B\n----------\n"]
LETTERS = st.characters(codec="utf-8", min_codepoint=1)
texts = st.lists(st.sampled_from(AWKWARD) | LETTERS, max_size=10).map("".join).filter(str.strip)


def parts_of(text):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)
    return st.lists(ends.map(sorted).map(tuple), min_size=1, max_size=3).map(merge_overlaps)


@st.composite
def marked(draw):
    references, summary = draw(st.lists(texts, min_size=1, max_size=3)), draw(texts)
    keys = draw(st.lists(st.integers(1, 999).map(str), min_size=1, max_size=4, unique=True))
    some = st.sets(st.integers(0, len(references) - 1), min_size=1).map(sorted)
    units = [
        Unit(key, draw(texts), [Contributor(n, draw(parts_of(references[n]))) for n in draw(some)])
        for key in keys
    ]
    piece = st.builds(MarkedPiece, st.sampled_from([None, *keys]), parts_of(summary))
    return Pyramid(references, units), Peer(summary, draw(st.lists(piece, max_size=4)))


@given(marked())
def test_what_is_written_is_read_back_exactly(example):
    pyramid, peer = example
    assert read(write_ducview(pyramid)).pyramid == pyramid
    file = read(written := write_ducview(pyramid, peer))
    assert (file.pyramid, file.peer.text) == (pyramid, peer.text)
    assert Counter(file.peer.pieces) == Counter(peer.pieces)

    # As DUCView sees it: valid, and with every label at its offsets in UTF-16.
    root = ElementTree.fromstring(written.encode())
    models = dict(re.findall(r"<!ELEMENT (\w+) (.*)>", written.partition("]>")[0]))
    for element in root.iter():
        model = re.sub(
            "[, ]|#PCDATA|EMPTY", "", re.sub(r"\b[a-z]\w+", r"(\g<0>;)", models[element.tag])
        )
        assert re.fullmatch(model, "".join(f"{x.tag};" for x in element))
    for half in root:
        text = "".join(f"{x.text or ''}\n" for x in half.iter("line")).encode("utf-16-le")
        for x in half.iter("part"):
            there = text[2 * int(x.get("start")) : 2 * int(x.get("end"))]
            assert there.decode("utf-16-le") == x.get("label")


@given(texts.map(str.strip), texts.map(str.strip), st.integers(1, 3))
def test_a_safe_file_name_gives_back_any_document_and_system(document, system, copy):
    name, file = file_name(document, system, copy), read(pan())
    assert re.fullmatch(r"\w[\w~-]*\.\w[\w-]*\.pan", name, re.ASCII)
    written = write_ducview(file.pyramid, file.peer, Extras(document=document, system=system))
    assert names_of(read(written, name)) == (document, system)
    assert names_of(read(written, name), "[^.]+$") == (document, system)
    assert names_of(read(written, "re.named.pan")) == ("re", "named")


@pytest.mark.parametrize(
    ("name", "pattern", "names"),
    [
        ("in/bridge.peer1.pan", "", ("bridge", "peer1")),
        ("D0801-A.M.100.A.12.pan", "", ("D0801-A.M.100.A", "12")),
        ("gpt.pan", "", ("", "gpt")),
        ("a_data.pan", "^[^_]+", ("data", "a")),
        ("d1.gpt.pan", r"(d\d)\.(?<system>\w+)", ("d1", "gpt")),
        ("d1.gpt.pan", r"(\w+)\.pan$", ("d1", "gpt")),
        ("gpt/d1.pan", r"(\w+)/", ("d1", "gpt")),
    ],
)
def test_a_files_name_gives_its_document_and_system(name, pattern, names):
    assert names_of(read(pan(), name), pattern) == names


def test_the_samples_references_score_as_in_sacrerouge_and_its_files_survive_writing(data):
    files = [read(x.read_bytes()) for x in sorted((data / "pyramid").iterdir())]
    own = [x[scores.MODIFIED] for x in scores.reference_scores(files[0].pyramid, "sacrerouge")]
    assert own == pytest.approx([1.125, 0.8, 0.416667, 0.545455], abs=1e-6)
    assert [len(x.peer.pieces) for x in files if x.peer] == [5, 6, 1]
    for file in files:
        again = read(write_ducview(file.pyramid, file.peer))
        assert (again.pyramid, again.peer) == (files[0].pyramid, file.peer)
