import csv
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

META = [
    ("EndDate", "End Date", "endDate"),
    ("Status", "Response Type", "status"),
    ("IPAddress", "IP Address", "ipAddress"),
    ("Finished", "Finished", "finished"),
    ("ResponseId", "Response ID", "_recordId"),
    ("RecipientLastName", "Recipient Last Name", "recipientLastName"),
    ("DistributionChannel", "Distribution Channel", "distributionChannel"),
]
CLEAR = [(f"Q{n}", f"How clear is text {n}?", f"QID{n}") for n in (1, 2)]


def export(columns, *answers, status=(), zone="UTC"):
    """A column is its tag, its words, its import id and perhaps the id of a checkbox."""
    columns = [*META, *columns]
    keys = ("ImportId", "choiceId")
    ids = [dict(zip(keys, x[2:], strict=False)) for x in columns]
    ids[0]["timeZone"] = zone
    rows = [[x[0] for x in columns], [x[1] for x in columns], list(map(json.dumps, ids))]
    for n, given in enumerate(answers):
        code, finished, channel = status[n] if status else ("0", "1", "anonymous")
        meta = ["2025-01-31 10:00:00", code, "192.0.2.7", finished, f"R_{n}", "Secret", channel]
        rows.append([*meta, *given])
    return rows


def as_text(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def zipped(rows):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("My survey_January 31, 2025_10.00.csv", as_text(rows))
    return packed.getvalue()


def legacy(rows):
    tags = [*(f"V{n}" for n in range(1, 11)), *rows[0][7:]]
    words = "ResponseID ResponseSet Name ExternalDataReference EmailAddress IPAddress Status"
    words = [*words.split(), "StartDate", "EndDate", "Finished", *rows[1][7:]]
    below = (
        [x[4], "Default", x[5], "", "", x[2], x[1], x[0], x[0], x[3], *x[7:]] for x in rows[3:]
    )
    return [tags, words, *below]


@pytest.mark.parametrize(
    "save",
    [list, zipped, legacy, lambda x: as_text(x, "\t").encode("utf-16"), lambda x: x[:2] + x[3:]],
    ids=["csv", "zip", "legacy", "utf-16", "as in a workbook"],
)
def test_every_download_gives_the_same_judgements_and_nobodys_name(read, save):
    batch = read(save(export(CLEAR, ["1", "2"], ["-99", "4"])))
    asked = "How clear is text …?"
    assert batch.said == [
        ("Q1", "R_0", {asked: "1"}),
        ("Q2", "R_0", {asked: "2"}),
        ("Q2", "R_1", {asked: "4"}),
    ]
    assert batch.items["Q1"] == {"text": "How clear is text 1?"}
    assert not any(x in batch.kept for x in ("Secret", "192.0"))


def test_a_file_with_only_its_tags_is_read_unless_it_was_reshaped(read):
    rows = export(CLEAR, ["1", "2"], ["3", "4"])
    assert len(read([rows[0], *rows[3:]]).judgements) == 4
    assert list(read(rows[2:]).items) == ["QID1", "QID2"]
    assert read([rows[0], rows[3], rows[3]]) is None


def test_times_are_in_the_zone_that_the_export_names(read):
    batch = read(export(CLEAR, ["1", "2"], zone="America/Denver"))
    assert batch.judgements[0].time == datetime(2025, 1, 31, 17, tzinfo=UTC)


def test_previews_and_spam_do_not_count_but_an_unfinished_response_does(read):
    status = [("IP Address", "False", "email"), ("Umfragevorschau", "True", "preview")]
    status += [("Spam", "True", "anonymous"), ("9", "1", ""), ("4", "1", "")]
    batch = read(export(CLEAR, ["1", ""], *[["2", "3"]] * 4, status=status))
    assert [x.source_id for x in batch.judgements] == ["R_0", "R_4", "R_4"]
    assert {x.judgement.source_id for x in batch.retracted} == {"R_1", "R_2", "R_3"}
    assert batch.attributes == {"R_0": {"finished": "no"}, "R_4": {"finished": "yes"}}
    assert "“Spam in Qualtrics” (2): 'row 6', 'row 7'" in batch.notes


def test_technical_columns_and_embedded_data_are_no_items(read):
    others = [
        ("Q3_First Click", "Timing - First Click", "QID3_FIRST_CLICK"),
        ("Q1_DO", "How clear is text 1? - Display Order", "QID1_DO"),
        ("Q4_Browser", "Browser Meta Info - Browser", "QID4_BROWSER"),
        ("Q5", "What is your gender? - Selected Choice", "QID5"),
        ("Q5_3_TEXT", "What is your gender? - Other - Text", "QID5_3_TEXT"),
        ("SC0", "Score", "SC_abc"),
        ("condition", "condition", "condition"),
        ("PROLIFIC_PID", "PROLIFIC_PID", "PROLIFIC_PID"),
    ]
    rest = ["1.5", "1|2", "Edge", "2", "", "3", "plain"]
    batch = read(export(CLEAR + others, ["1", "2", *rest, "a" * 24], ["1", "2", *rest, ""]))
    assert list(batch.items) == ["Q1", "Q2"]
    known = {"what is your gender?": "2", "condition": "plain"}
    assert batch.attributes == {"a" * 24: known, "R_1": known}


@pytest.mark.parametrize("header_rows", [2, 3])
def test_each_pass_of_a_loop_is_an_item(read, header_rows):
    columns = [
        column
        for n, text in ((1, "A cat - or not"), (2, "A dog"))
        for column in (
            (f"{n}_Q1_1", f"{text} - Rate it - Fluency", f"{n}_QID1_1"),
            (f"{n}_Q1_2", f"{text} - Rate it - Adequacy", f"{n}_QID1_2"),
            (f"{n}_Q2", f"{text} - Is it true?", f"{n}_QID2"),
        )
    ]
    rows = export(columns, ["1", "2", "Yes", "3", "4", "No"], ["1", "2", "No", "3", "4", "No"])
    batch = read(rows[:header_rows] + rows[3:])
    assert batch.items == {"1_Q1": {"text": "A cat - or not"}, "2_Q1": {"text": "A dog"}}
    assert batch.said[1][2] == {"Fluency": "3", "Adequacy": "4", "Is it true?": "No"}


def test_a_matrixs_rows_are_items(read):
    texts = enumerate(["Well-made", "Ill-made"], 1)
    batch = read(export([(f"Q1_{n}", f"How good? - {x}", f"QID1_{n}") for n, x in texts], "12"))
    assert batch.said == [("Q1_1", "R_0", {"How good?": "1"}), ("Q1_2", "R_0", {"How good?": "2"})]


def test_checkboxes_are_sets_whether_or_not_they_were_split(read):
    joined = [(f"Q{n}", f"Faults of {n} - Selected Choice", f"QID{n}") for n in "12"]
    split = [
        (f"{tag}_{k}", f"{words} - {option}", qid, k)
        for tag, words, qid in joined
        for k, option in (("1", "Slow"), ("2", "Loud, harsh"))
    ]
    expected = [
        ("Q1", "R_0", {"Faults of …": ("Slow", "Loud, harsh")}),
        ("Q2", "R_0", {"Faults of …": ("Slow",)}),
    ]
    assert read(export(split, ["1", "1", "1", ""])).said == expected
    said = read(export(joined, ["Slow,Loud, harsh", "Slow"])).said
    assert said == [expected[0], ("Q2", "R_0", {"Faults of …": "Slow"})]


def test_a_response_may_judge_the_one_item_that_a_column_names(read):
    columns = [("Q1", "How clear?", "QID1"), ("story", "story", "story")]
    batch = read(export(columns, ["1", "s1"], ["2", "s1"]), items=["story"])
    assert batch.said == [("s1", "R_0", {"How clear?": "1"}), ("s1", "R_1", {"How clear?": "2"})]
