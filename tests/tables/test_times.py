"""Clock times, durations and dates as numbers."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest
from tables.layouts import Loaded

from chalkfit.errors import DataError


def load(cells, how="in hours", header="Time", labels=None):
    rows = zip(cells.split("|"), labels or "a" * 99, strict=False)
    text = f"{header}\tg\ty\n" + "".join(f"{cell}\t{label}\t{n}.5\n" for n, (cell, label) in enumerate(rows))
    return Loaded(f'data t = "{header}" {how}\ndata y', text)


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        ("0:00:00|2:30:00|25:00:00", [0, 2.5, 25]),
        ("01:00:00|1 day, 1:00:00|2 days 00:30:00|-1 day, 23:00:00", [1, 25, 48.5, -1]),
        ("23:00:00|1.01:00:00|-0:30:00|0:00:01,8", [23, 25, -0.5, 0.0005]),
        ("23:00:00|1900-01-01|1900-01-01 01:30:00", [23, 24, 25.5]),
        ("23:00:00|1904-01-02 01:30:00", [23, 25.5]),
        ("0|900s|1 h 30 min|1.5d|PT25H30M00S", [0, 0.25, 1.5, 36, 25.5]),
        ("Day 0|day3|Week 1|Cycle 2 (1 h 30 min)", [0, 72, 168, 1.5]),
        ("0:00|0:30|26:15", [0, 0.5, 26.25]),
        ("0:00|30:00|1:00:00", [0, 0.5, 1]),
        ("11:30 AM|12:00 PM|1:30 pm", [11.5, 12, 13.5]),
        ("2026-03-02 09:00|2026-03-01T21:00:00|2026-03-03", [12, 0, 27]),
        ("28.02.2028 12:00|01.03.2028 12:00", [0, 48]),
        ("12/03/2026|13/03/2026", [0, 24]),
        ("3/12/26 11:00 PM|3/13/26 1:00 AM", [0, 2]),
        ("3/2/2026 9:00|3/2/2026 10:00", [0, 1]),
        ("31-Dec-2025|Jan 2, 2026|3 January 2026", [0, 48, 72]),
        ("2026-03-29T01:00:00+01:00|2026-03-29T03:00:00+02:00|2026-03-29T02:00Z", [0, 1, 2]),
        ("23:00:00|23:30:00|00:00:00|00:30:00", [23, 23.5, 24, 24.5]),
        ("0:00:00|1:00:00|2:00:00|0:00:00|1:00:00|2:00:00", [0, 1, 2] * 2),
        ("2:00:00|1:00:00|0:00:00", [2, 1, 0]),
    ],
)
def test_spellings(cells, hours):
    assert load(cells).numbers("t") == pytest.approx(hours, abs=1e-12)


@pytest.mark.parametrize(
    ("cells", "header", "how", "values"),
    [
        ("0:00|1:30", "Time", 'as "mm:ss" in seconds', [0, 90]),
        ("0:00|1:30", "Time", 'as "h:mm" in minutes', [0, 90]),
        ("0:00|1:30", "Time (mm:ss)", "in hours", [0, 0.025]),
        ("0:00.0|1:30.5", "Time", "in seconds", [0, 90.5]),
        ("0|90", "Time [s]", "in minutes", [0, 1.5]),
        ("0|90", "time/min", "in days", [0, 0.0625]),
        ("1/2/2026|3/2/2026", "Date", 'as "dd/mm/yyyy" in days', [0, 2]),
        ("1/2/2026|3/2/2026", "Date", 'as "month/day/year" in days', [0, 59]),
        ("9:00|17:00|9:00", "Time", 'as "clock" in hours', [9, 17, 33]),
        ("9:00|13:00|17:00|9:00", "Time", 'as "duration" in hours', [9, 13, 17, 9]),
    ],
)
def test_the_model_or_the_header_settles_what_the_cells_leave_open(cells, header, how, values):
    assert load(cells, how, header).numbers("t") == pytest.approx(values)


@pytest.mark.parametrize(
    ("cells", "how", "says"),
    [
        ("0:00|1:30", "in minutes", r"could be 90 \(hours and minutes\) or 1.5"),
        ("1/2/2026|3/2/2026", "in days", "could be 1 February 2026 or 2 January 2026"),
        ("13/2/2026|2/13/2026", "in days", "another order"),
        ("0|0.0104|0.0208", "in hours", "plain number"),
        ("0:00:00|1:00:00|2", "in hours", r'row 4.*"2" is a plain number among times'),
        ("1:00:00|2026-03-02", "in hours", "a date among times"),
        ("2026-03-02 09:00Z|2026-03-02 10:00", "in hours", "time zone"),
        ("0:00:00|8:00:00|16:00:00|0:00:00", "in hours", r'row 5.*follows "16:00:00".*next day'),
        ("9:00|13:00|17:00|9:00", "in hours", "next day"),
        ("1:00|23:00|22:00|0:30|2:00|23:30|0:00", "in hours", "next day"),
        ("0:00:00|1:OO:00", "in hours", r'row 3, column "Time": "1:OO:00" is not a time'),
    ],
)
def test_two_readings_and_slips_are_refused(cells, how, says):
    with pytest.raises(DataError, match=says):
        load(cells, how).numbers("t")


def test_a_clock_starts_again_with_each_series():
    assert load("0:00|8:00|16:00|0:00|8:00|16:00", labels="aaabbb").numbers("t") == [0, 8, 16] * 2
    assert load("22:00|23:00|0:00|22:00|23:00|0:00", labels="aaabbb").numbers("t") == [22, 23, 24] * 2
    assert load("22:00|22:00|23:00|23:00|0:00|0:00|1:00", labels="abababa").numbers("t") == [22, 22, 23, 23, 24, 24, 25]


def test_the_rows_of_an_aborted_run_are_no_next_day():
    text = "Time,y\n0:00:00,1\n8:00:00,2\n16:00:00,4\n0:00:00,\n0:00:00,\n"
    assert Loaded('data t = "Time" in hours, y', text).numbers("t") == [0, 8, 16, 0, 0]


def test_dates_count_from_the_earliest_of_all_files_whichever_rows_are_chosen():
    files = {"t": ["2026-03-05"], "y": [1]}, {"t": ["2026-03-02", "2026-03-04"], "y": [2, 3]}
    assert Loaded("data t in days, y", *files, where="t > 0").numbers("t") == [3, 2]


@pytest.mark.parametrize(
    "column",
    [
        [dt.time(0, 0), dt.timedelta(hours=25.5)],
        pd.to_timedelta([0, 25.5], unit="h"),
        np.array([0, 91_800], "m8[s]"),
        np.array([0, 91_800 * 10**9], "m8[ns]"),
        np.array(["2026-03-02T00:00", "2026-03-03T01:30"], "M8[ns]"),
        pd.to_datetime(["2026-03-29 00:00", "2026-03-30 02:30"]).tz_localize("Europe/Berlin"),
        pl.Series([dt.timedelta(0), dt.timedelta(hours=25.5)]),
    ],
    ids=range(7),
)
def test_times_in_memory(column):
    assert Loaded("data t in hours, y", {"t": column, "y": [1, 2]}).numbers("t") == pytest.approx([0, 25.5])


def test_a_time_can_be_a_limit():
    column = Loaded("data y in minutes", "y\n0:01:30\n>1:00:00\n").column("y")
    assert [part.tolist() for part in column.measurements()] == [[1.5, 60], [0, 1]]
