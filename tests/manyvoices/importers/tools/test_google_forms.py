from datetime import UTC, datetime

import pytest

from manyvoices.importers.readings import AmbiguousFile

CLIPS = ["Which clip is better?"] * 2


@pytest.mark.parametrize(
    ("heading", "stamp", "hour"),
    [
        ("Timestamp", "2025/03/14 3:04:05 PM GMT+1", 14),
        ("Timestamp", "2025/03/14 12:04:05 AM EST", 5),
        ("Marca temporal", "2025/03/14 3:04:05 p.\xa0m. GMT-3", 18),
        ("Laiko žymė", "2025/03/14 3:04:05 PM GMT+2", 13),
        ("タイムスタンプ", "2025/03/14 3:04:05 午後 GMT+9", 6),
        ("Timestamp", "2568/03/14 3:04:05 หลังเที่ยง GMT+7", 8),
        ("타임스탬프", "2025. 3. 14 오후 3:04:05", 15),
        ("Timestamp", "3/14/2025 15:04:05", 15),
        ("Zeitstempel", "14.03.2025 15:04:05", 15),
    ],
)
def test_times_are_read_in_the_forms_language(read, heading, stamp, hour):
    batch = read([[heading, *CLIPS], [stamp, "A", "B"]])
    assert [x.time for x in batch.judgements] == [datetime(2025, 3, 14, hour, 4, 5, 0, UTC)] * 2


@pytest.mark.parametrize(("stamp", "month"), [("1/2/2025", 1), ("01/02/2025", 2)])
def test_the_way_that_sheets_pads_a_date_says_which_comes_first(read, stamp, month):
    batch = read([["Timestamp", *CLIPS], [f"{stamp} 10:00:00", "A", "B"]])
    assert batch.judgements[0].time.month == month
    assert "read dates as" in batch.notes


def test_a_date_that_could_be_either_asks(read):
    with pytest.raises(AmbiguousFile):
        read([["Timestamp", *CLIPS], ["10/11/2025 10:00:00", "A", "B"]])


def test_people_are_the_same_in_both_downloads_and_differ_within_a_second(read):
    forms, sheet = (
        read([["Timestamp", *CLIPS], [stamp, "A", "B"], [stamp, "B", "B"]])
        for stamp in ("2025/03/14 3:04:05 PM GMT+1", "3/14/2025 15:04:05")
    )
    assert forms.said == sheet.said
    assert len({who for _, who, _ in forms.said}) == 2


def test_an_address_is_the_persons_outside_id_and_a_quizs_points_are_left_out(read):
    quiz = [f"Clip {n}{x}" for n in "12" for x in ("", " [Score]", " [Feedback]")]
    answers = ["A", "1.00 / 1", "Well done", "B", "-- / 0", ""]
    header = ["Timestamp", "Username", "Total score", *quiz]
    batch = read([header, ["3/14/2025 15:04:05", "Ana@x.example", "1.00 / 1", *answers]])
    assert batch.said == [
        ("Clip 1", "ana@x.example", {"Clip …": "A"}),
        ("Clip 2", "ana@x.example", {"Clip …": "B"}),
    ]
    assert batch.platform
    assert not batch.attributes


def test_a_column_that_was_put_before_the_time_changes_nothing(read):
    batch = read([["Notes", "Timestamp", *CLIPS], ["", "3/14/2025 15:04:05", "A", "B"]])
    assert [x.time.day for x in batch.judgements] == [14, 14]


@pytest.mark.parametrize("separator", [";", ", "])
def test_checkboxes_are_sets(read, separator):
    cells = [("Slow", separator.join(["Slow", "Loud"]), "Yes, a lot"), ("Loud", "", "Yes, a bit")]
    rows = [["3/14/2025 15:04:05", *x, x[2]] for x in cells]
    batch = read([["Timestamp", "Faults of 1", "Faults of 2", "Liked 1?", "Liked 2?"], *rows])
    assert batch.said[1][2] == {"Faults of …": ("Slow", "Loud"), "Liked …?": "Yes, a lot"}
    assert batch.questions["Faults of …"].kind == "choices"


@pytest.mark.parametrize(
    "header", ["Timestamp,item,rater 1,rater 2", "timestamp,a 1,a 2,a 3", "Timestamp,cpu,disk,net"]
)
def test_other_tables_with_a_timestamp_are_left_alone(read, header):
    assert read(f"{header}\n2025-03-14 15:04:05,1,2,3\n") is None
