from datetime import UTC, datetime

import pytest

from manyvoices.errors import InputError
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.importers.times import read_times

MOMENT = datetime(2024, 3, 15, 14, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-15 14:07",
        "2024-03-15T15:07:00+01:00",
        "2024-03-15T14:07:00.000000Z",
        " 2024-03-15 15:07:00 +0100 ",
        "2024-03-15 14:07:00 UTC",
        "2024/3/15 14:07",
        "2024/03/15 3:07:00 PM GMT+1",
        "2024/03/15 9:07:00 AM EST",
        "1710511620",
        "1710511620.0",
        "1710511620000",
        "1710511620000000000",
        "45366.58819444",
        "15/03/2024 14:07",
        "15.03.24 14:07",
        "15-03-2024, 14:07:00",
        "3/15/2024 2:07\u202fPM",
        "3/15/24 14:07",
        "Fri Mar 15 07:07:00 PDT 2024",
        "Fri, 15 Mar 2024 14:07:00 GMT",
        "Fri Mar 15 2024 15:07:00 GMT+0100 (Central European Standard Time)",
        "15 March 2024 14:07",
        "March 15, 2024 at 2:07 PM",
    ],
)
def test_a_time_is_read_as_programs_write_it(cell):
    assert read_times([cell]) == [MOMENT]


@pytest.mark.parametrize(
    "cell",
    ["", "NA", "14:07", "March 15", "12", "3.5", "45000", "soon", "31/02/2024", "13/13/2024"],
)
def test_what_is_no_whole_date_never_becomes_one(cell):
    assert read_times([cell, "2024-03-15 14:07"]) == [None, MOMENT]


def test_an_unknown_zone_is_not_taken_for_utc():
    assert read_times(["2024/03/15 2:07:00 PM XYZT"]) == [None]


@pytest.mark.parametrize(
    ("cells", "dates", "month"),
    [
        (["03/05/2024", "13/05/2024"], "", 5),
        (["03/05/2024", "03/13/2024"], "", 3),
        (["03.05.2024"], "", 5),
        (["05/05/2024"], "", 5),
        (["03/05/2024"], "day-first", 5),
        (["03/05/2024"], "month-first", 3),
    ],
)
def test_the_column_or_the_option_says_which_comes_first(cells, dates, month):
    assert read_times(cells, dates=dates)[0].month == month


def test_a_column_that_fits_both_orders_or_neither_is_not_guessed():
    with pytest.raises(AmbiguousFile, match=r"a\.csv: .*--dates day-first.*--dates month-first"):
        read_times(["03/05/2024 10:00", "04/05/2024 10:00"], "a.csv")
    with pytest.raises(InputError, match="'13/05/2024' has the day first, and '05/13/2024' the"):
        read_times(["13/05/2024", "05/13/2024"])
    assert read_times(["05/13/2024"], dates="day-first") == [None]
