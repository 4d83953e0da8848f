"""What is masked in a text, and what must be left as it is."""

import pytest

from analysis.exports.masking import Redactor
from annotation.crowd import exclusions, links
from annotation.privacy.masker import Masker
from tests.support.exports import document, rows
from tests.support.planting import leaks_in_folder
from tests.support.studies import Person, annotator

PROLIFIC, MTURK = "5f3a9c0e1b2d4e6f7a8b9c0d", "A2X9Z0QWERTY1"
CONNECT = "9B1DEB4D3B7D4BAD9BDD2B0D7B3DCB6D"
PLACE = ("judgements", "form", "i1")
KNOWN = ["worker-77x", "qwertyuiopas", "Zofia Nowak", "Wendeline", "rose", "w123", "48213", "7"]
WHY = [{"key": "why", "kind": "text"}]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("write to a.b+c@lab.example.", ["a.b+c@lab.example"]),
        ("call +44 (20) 7946-0958, or 07700900123", ["+44 (20) 7946-0958", "07700900123"]),
        (
            "(415) 555-0123; 415.555.0124; 4155550125",
            ["(415) 555-0123", "415.555.0124", "4155550125"],
        ),
        ("+44 20 7946 0150 or 0161 49 60 000", ["+44 20 7946 0150", "0161 49 60 000"]),
        ("tel:612345678 or (06 12 34 56 78)", ["612345678", "06 12 34 56 78"]),
        (f"my id:{PROLIFIC} or {MTURK}", [PROLIFIC, MTURK]),
        (f"ID-{PROLIFIC.upper()}_x {CONNECT.lower()}", [PROLIFIC.upper(), CONNECT.lower()]),
        (f"{PROLIFIC}@email.prolific.com", [f"{PROLIFIC}@email.prolific.com"]),
        (f"myid{PROLIFIC}thanks", [f"d{PROLIFIC}"]),
        (f"myid{MTURK.lower()} 我是{PROLIFIC}です", [MTURK.lower(), PROLIFIC]),
        (f"worker{MTURK}here", [MTURK]),
        ("xxWORKER-77Xxx, idQwertyuiopas", ["WORKER-77X", "Qwertyuiopas"]),
        ("İ am zofia nowak, or WENDELINE", ["zofia nowak", "WENDELINE"]),
        ("W123, 48213. My name is Rose", ["W123", "48213", "Rose"]),
    ],
)
def test_identifying_text_is_masked_in_its_own_length(text, found):
    masked = (mask := Redactor(Masker(KNOWN))).value(text, PLACE)
    assert list(mask.sightings) == found
    assert [len(x) for x in masked.split()] == [len(x) for x in text.split()]
    assert not any(x in masked for x in found)


@pytest.mark.parametrize(
    "text",
    [
        "2026-12-25 10:30, 25.12.2026 10, 01.02.2020 11:15, 1990-2020, 1990-2020 2021",
        "3.14159265358, 0.123456789, 1,234,567,890, 1 234 567 890, 1 2 3 4 5 6 7 8 9",
        "299792458, 1700000000, 8000000000, $4155550125, 10 20 30 40 50, +1.234567891",
        "ISBN 978-3-16-148410-0, 9780306406157, 192.168.100.200, 1050118621198921728",
        "ABSOLUTELYNOTHING @home, f1@0.5, automatic1111, llama3instruct70b, p-a1b2c3d4e5f6",
        "da39a3ee5e6b4b0d3255bfef95601890afd80709 media/9b1deb4d3b7d4bad9bdd2b0d7b3dcb6d.png",
        "The sun rose at 7, w1234 got 0.48213 or 482130, and Wendelines",
    ],
)
def test_ordinary_words_numbers_and_dates_stay(text):
    assert Redactor(Masker(KNOWN)).value(text, PLACE) == text


def test_joins_labels_and_the_contact_stay_readable(make_form, export, run):
    pick = {"key": "pick", "kind": "choice", "options": ["delightful", "dreadful"]}
    table = f"id,text\n{PROLIFIC},See {PROLIFIC} and 2147483647\n"
    contact = "team@lab.example, +44 20 7946 0958"
    stage = make_form(table, questions=[pick, *WHY], contact=contact)
    links.invite(stage, ["team@lab.example"])
    why = "I wrote to team@lab.example about 2147483647"
    Person(stage, "delightful").give(pick="delightful", why=why)
    out = export("--resamples", 0)
    assert rows(out, "judgements")[0]["answer"] == {"pick": "delightful", "why": why}
    assert rows(out, "items")[0]["fields"]["text"] == f"See {PROLIFIC} and 2147483647"
    about = document(out, "study.json")
    assert (about["masked"], about["stages"][0]["terms"][0]["settings"]["contact"]) == (
        False,
        contact,
    )


def test_an_id_that_is_also_a_key_does_not_break_the_export(make_form, export, run):
    stage = make_form(questions=[{"key": "fluency_2", "kind": "scale", "max": 3}])
    for name in ("fluency_2", "input_id", "results"):
        Person(stage, name).give(fluency_2=1)
    assert not document(out := export("--resamples", 0), "study.json")["masked"]
    assert "Verified" in run("verify", out).out


def test_a_code_that_is_a_word_is_masked_where_it_is_in_capitals(make_stage, export, run):
    keys = {"completion_code": "COMPLETE", "instructions": "To complete, give COMPLETE."}
    stage = make_stage(then=[{"key": "groups", "type": "cluster", "pregroup": False}], **keys)
    for name, text in (("a", "got COMPLETE"), ("b", "a complete meal")):
        Person(stage, name).finish(text)
    run("advance", "study", "groups")
    sorter = Person(stage.followers.get(), "c")
    sorter.give(clusters=[{"answers": [x["text"] for x in sorter.post()["shown"]["answers"]]}])
    out = export("--resamples", 0)
    assert rows(out, "protocols")[0]["instructions"].startswith("To complete, give ██")
    said = [x["answer"]["answers"][0][:5] for x in rows(out, "judgements")[:2]]
    assert said == ["got █", "a com"]
    assert "Verified" in run("verify", out).out


def test_a_span_over_part_of_an_address_is_masked_with_its_item(make_form, export, run):
    stage = make_form(
        "id,text\ni1,Ask zofia.nowak@post.example\n", questions=[{"key": "name", "kind": "spans"}]
    )
    Person(stage, "a").give(name=[{"start": 0, "end": 15, "text": "Ask zofia.nowak"}])
    out = export("--resamples", 0)
    assert leaks_in_folder(out, ["zofia"]) == []
    [span] = rows(out, "judgements")[0]["answer"]["name"]
    assert span["text"] == rows(out, "items")[0]["fields"]["text"][:15]
    assert "Verified" in run("verify", out).out


def test_names_in_the_header_of_an_imported_table_are_not_exported(db, run, write, export):
    table = "item,annotator_kim,annotator_ola\n" + "".join(
        f"i{n},a,{'ab'[n % 2]}\n" for n in range(6)
    )
    run("ingest", write("t.csv", table), "--study", "study")
    out = export("--resamples", 0)
    assert len(rows(out, "annotators")) == 2
    assert leaks_in_folder(out, ["annotator_kim", "kim"]) == []


def test_the_lead_is_told_of_an_item_whose_id_is_a_persons(make_form, export):
    Person(make_form(f"id,text\nby-{MTURK},One\n"), MTURK).rate()
    export("--data-only")
    assert f"that the study knows: 'by-{MTURK}'" in export.output.err


def test_a_derived_item_is_masked_though_its_author_has_withdrawn(make_stage, export, run):
    stage = make_stage(then=[{"key": "groups", "type": "cluster", "pregroup": False}])
    for name, text in (("a", f"kim@post.example {MTURK}"), ("b", "tea")):
        Person(stage, name).finish(text)
    run("advance", "study", "groups")
    exclusions.withdraw(annotator("a"), with_answers=True)
    assert leaks_in_folder(export("--data-only"), ["kim@post", MTURK]) == []
