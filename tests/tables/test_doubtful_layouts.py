"""Cells that stand among the readings and are none: titles, means, times, and readings on another scale."""

import numpy as np
import pytest
from tables.layouts import Loaded, file

import chalkfit
from chalkfit.errors import DataError

REPLICATES = np.random.default_rng(0).normal(np.arange(1, 7)[:, None], 0.3, (6, 3)).round(2)
STACKED = REPLICATES.T.ravel().tolist()
MEAN, SD = REPLICATES.mean(axis=1), REPLICATES.std(axis=1, ddof=1)


def rows(*further, labels=range(6)):
    cells = np.column_stack([REPLICATES, *further]).tolist()
    return "".join(",".join(map(str, [label, *own])) + "\n" for label, own in zip(labels, cells, strict=True))


@pytest.mark.parametrize("labels", [range(6), list("abcdef"), [f"{n}s" for n in range(6)]])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_title_between_rows_is_not_dropped_as_a_row_without_readings(labels, gap):
    content = f"x,r1,r2,r3\n{rows(labels=labels)}{gap}normalised\n{rows(labels=labels)}"
    lines = 'data y = columns("r1" to "r3")'
    with pytest.raises(DataError, match=r'"normalised" stands alone.*--range A1:D7'):
        Loaded(lines, content)
    assert Loaded(lines, content, range="A1:D7").numbers() == STACKED


def test_a_sample_without_readings_is_no_title():
    content = "sample,r1,r2\nliver,1,2\nspleen,,\nheart,3,4\n"
    assert Loaded('data y = columns("r1", "r2")', content).numbers() == [1, 3, 2, 4]


@pytest.mark.parametrize(
    ("head", "further"),
    [
        ("x,WT,,,", [MEAN]),
        ("x,WT,,,,", [MEAN.round(3), SD.round(3)]),
        ("x,WT,,,", [(SD / np.sqrt(3)).round(3)]),
        ("x,WT,,,", [MEAN.round(1)]),
        ("x,WT,,,", [np.append(9, MEAN[1:])]),
        ("x,WT,,,,", [MEAN, 100 * SD / MEAN]),
        ("x,WT,,,\n,Rep 1,Rep 2,Rep 3,Blank", [np.full(6, 0.04)]),
        ("x,WT,,,\n,A,B,C,Fold change", [MEAN / MEAN[0]]),
        ("x,WT,,,,\n,R1,R2,R3,MW,SD", [MEAN.round(), SD.round()]),
        ("x,WT,,,,\n,Rep 1,Rep 2,Rep 3,Mean,% of control", [MEAN, 100 * MEAN / MEAN[0]]),
    ],
)
def test_what_is_worked_out_from_replicates_is_passed_over_under_their_header(head, further):
    loaded = Loaded('data y = columns("WT")', f"{head}\n{rows(*further)}")
    assert loaded.numbers() == STACKED
    assert "Not taken for replicates" in loaded.account


@pytest.mark.parametrize("names", ["A,B,C", "M,F,M", "Rep 1,Rep 2,Rep3", "1,2,100", "Rep A,Rep B,Rep C"])
def test_no_column_under_a_header_is_lost_for_its_name(names):
    assert Loaded('data y = columns("WT")', f"x,WT,,\n,{names}\n{rows()}").numbers() == STACKED


def test_a_title_may_stand_over_the_middle_of_its_replicates():
    content = ",,WT,,,KO,\nx,1,2,3,1,2,3\n0,1.1,1.2,1.4,2.1,2.2,2.4\n1,1.5,1.6,1.8,2.5,2.6,2.8\n"
    loaded = Loaded('data y = columns("WT", "KO") by g', content)
    assert loaded.labels("g") == ["WT" if value < 2 else "KO" for value in loaded.numbers()]
    assert len(loaded.numbers()) == 12


def test_a_mean_by_another_name_is_refused_in_a_range():
    with pytest.raises(DataError, match='takes in "keskiarvo"'):
        Loaded('data y = columns("a" to "keskiarvo")', f"x,a,b,c,keskiarvo\n{rows(MEAN.round(3))}")


@pytest.mark.parametrize("digits", [0, 1, 2])
def test_true_replicates_are_never_taken_for_a_mean(digits):
    random = np.random.default_rng(digits)
    for count in random.integers(3, 10, 30):
        values = random.normal(5, 0.3, (count, count)).round(digits)
        content = "x,WT" + "," * (count - 1) + "\n" + "".join(f"1,{','.join(map(str, row))}\n" for row in values)
        assert len(Loaded('data y = columns("WT")', content).numbers()) == values.size


@pytest.mark.parametrize("constant", [0, 100])
def test_a_column_of_one_value_is_no_summary(constant):
    content = "x,a,b,c,d\n" + rows(np.full(6, constant))
    assert Loaded('data y = columns("a" to "d")', content).numbers() == STACKED + [constant] * 6


def test_a_dose_under_a_spanning_header_is_no_replicate():
    with pytest.raises(DataError, match='"Dose" seems to be no replicate'):
        Loaded('data y = columns("WT", "KO") by g', "WT,,,KO,\nDose,Rate,,Dose,Rate\n0,1.2,,0,3.1\n1,1.4,,2,3.5\n")


@pytest.mark.parametrize(
    ("head", "stack"),
    [
        ("Well,Raw,Raw,Raw\nTime [min],0,15,30", '"Raw"'),
        ("Well,0 h,1 h,2 h\nTemp. [°C],37.1,37,37.2", '"0 h" to "2 h"'),
        ("Cycle Nr.,1,2,3\nTime [s],0,900,1800\nTemp. [°C],37.1,37,37.2", '"1" to "3"'),
    ],
)
def test_times_and_temperatures_above_the_wells_are_no_readings(head, stack):
    wells = rows(labels=["A1", "A2", "A3", "B1", "B2", "B3"])
    assert Loaded(f"data y = columns({stack})", f"{head}\n{wells}").numbers() == STACKED


def test_a_treatment_may_be_called_temperature():
    content = "stress,a,b,c\n" + rows(labels=["Temperature", "Salt", "Drought", "Light", "Cold", "Wind"])
    assert Loaded('data y = columns("a" to "c")', content).numbers() == STACKED


def test_headers_that_are_times_have_the_unit_of_their_row():
    content = "Well,Raw,Raw,Raw\nTime [min],0,15,30\nA1,0.1,0.2,0.3\nA2,0.1,0.2,0.4\n"
    assert Loaded('data y = columns("0" to "30") by t in hours', content).numbers("t") == [0, 0, 0.25, 0.25, 0.5, 0.5]


def test_a_third_row_of_the_head_may_count_the_replicates():
    content = "x,24 h,,,\n,WT,,KO,\n,1,2,1,2\n0,1.5,2.5,3.5,4.5\n1,5.5,6.5,7.5,8.5\n"
    assert Loaded('data y = columns("24 h")', content).numbers() == [1.5, 5.5, 2.5, 6.5, 3.5, 7.5, 4.5, 8.5]


@pytest.mark.parametrize(
    ("lines", "first", "second", "message"),
    [
        ("data y", "y\n0.01\n0.02\n", "y\n1%\n2%\n", "is in %, but .* has plain numbers"),
        ('data y = columns("v*")', "x,v (mM/s)\n1,2\n", "x,v (µM/s)\n1,2\n", "is in mM/s, but .* in µM/s"),
        ('data y = columns("v*")', "x,v (g)\n1,2\n", "x,v (mg)\n1,2\n", "is in g, but .* in mg"),
        ('data y = columns("a" to "c")', "a,b,c\n1,2,3\n", "a,c,b\n1,2,3\n", '"b" stands outside "a" to "c"'),
    ],
)
def test_files_that_do_not_agree_are_not_stacked(lines, first, second, message):
    with pytest.raises(DataError, match=message):
        Loaded(lines, file(first, "one.csv"), file(second, "two.csv"))


@pytest.mark.parametrize("head", ["m1 (F),m2 (M)", "a (uM),b (µM)", "a (h),b (hr)"])
def test_brackets_in_headers_raise_no_false_alarm(head):
    assert Loaded('data y = columns("column 1" to "column 2")', f"{head}\n1,2\n3,4\n").numbers() == [1, 3, 2, 4]


@pytest.mark.parametrize(("header", "form"), [("t", 'as "mm:ss"'), ("t (min:s)", "")])
def test_minutes_that_a_spreadsheet_may_have_taken_for_hours_are_refused(header, form):
    content = f"{header},y\n00:30:00,1\n01:30:00,2\n"
    with pytest.raises(DataError, match=r"could be 90 .* or 1\.5 "):
        Loaded(f'data y, t = "{header}" {form} in minutes', content)
    assert Loaded(f'data y, t = "{header}" as "h:mm" in minutes', content).numbers("t") == [30, 90]


def test_a_column_of_dates_shows_the_days_that_a_clock_cannot():
    content = "Date,t,y\n2026-03-02,09:00:00,1\n2026-03-02,22:00:00,2\n2026-03-03,08:00:00,3\n2026-03-06,10:00:00,4\n"
    with pytest.raises(DataError, match=r'row 5.*going by the column "Date"'):
        Loaded("data y, t in hours", content)
    assert Loaded('data y, t = "t" as "clock" in hours', content).numbers("t") == [9, 22, 32, 106]
    assert Loaded('data y, t = "t" as "duration" in hours', content).numbers("t") == [9, 22, 8, 10]


@pytest.mark.parametrize("days", [("2026-03-16", "2026-03-18"), ("1", "3")])
def test_days_count_across_files_unless_each_is_a_level(days):
    files = [file(f"Day,t,y\n{day},9:00,1\n{day},12:00,2\n", f"{n}.csv") for n, day in enumerate(days)]
    with pytest.raises(DataError, match='as "clock" before the in'):
        Loaded("data y, t in hours", *files)
    assert Loaded('data y, t = "t" as "clock" in hours', *files).numbers("t") == [9, 12, 57, 60]
    by_file = "data y, file, t in hours\nm[file] ~ Flat()\ny ~ Normal(m[file] * t, 1)"
    assert Loaded(by_file, *files).numbers("t") == [9, 12, 9, 12]


@pytest.mark.parametrize("days", [("16-Mar", "20-Mar"), ("Mon", "Thu"), ("20260331", "20260401")])
def test_days_that_cannot_be_counted_are_refused(days):
    with pytest.raises(DataError, match="write full dates"):
        Loaded('data y, t = "t" as "clock" in hours', f"Date,t,y\n{days[0]},9:00,1\n{days[1]},12:00,2\n")


def test_the_dates_of_runs_do_not_add_to_their_durations():
    content = "Date,t,y\n2026-03-02,0:00:00,1\n2026-03-02,1:00:00,2\n2026-03-06,0:00:00,3\n2026-03-06,1:00:00,4\n"
    assert Loaded("data y, t in hours", content).numbers("t") == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("lines", "content", "plate_map"),
    [
        ("data y, dose", "Well Row,Well Col,y\nA,1,0.1\nB,2,0.2\n", "dose,1,2\nA,5,6\nB,7,8\n"),
        ("data y, dose", "well,y\nA1,0.1\nB2,0.2\n", "Row,Col,dose\n2,2,8\n1,1,5\n"),
        ("data y, dose", "well,y\nA01,0.1\nB02,0.2\n", "row,column,dose\nB,2,8\nA,1,5\n"),
        ('data y = columns("Un*") by well, dose', "Un1 (A01),Un2 (B02)\n0.1,0.2\n", "dose,1,2\nA,5,6\nB,7,8\n"),
    ],
)
def test_wells_match_however_they_are_written(lines, content, plate_map):
    assert Loaded(lines, content, join=[plate_map]).numbers("dose") == [5, 8]


@pytest.mark.parametrize("plate_map", ["growth,colonies,dose\n1,1,5\n2,2,8\n", "row,col,dose\n0,0,5\n1,1,8\n"])
def test_other_numbers_make_no_wells(plate_map):
    with pytest.raises(DataError, match="shares no column"):
        Loaded("data y, dose", "well,y\nA1,0.1\nB2,0.2\n", join=[plate_map])


def test_a_grid_goes_by_the_label_that_opens_its_settings():
    def reading(name, value):
        return f"Label: {name}\nGain,,60\n\n,Temperature: 25 °C\n<>,1,2\nA,{value},1\nB,2,3\n\n"

    assert Loaded('data y = "GFP"', reading("OD600", 0.5) + reading("GFP", 900)).numbers() == [900, 1, 2, 3]


def test_a_grid_under_a_row_of_doses_is_offered_as_a_range():
    content = "dose,0,5,10\nOD,1,2,3\nA,0.1,0.2,0.3\nB,0.2,0.3,0.4\n"
    with pytest.raises(DataError, match="grid begins there, add --range A2:D4"):
        Loaded('data y = "OD"', content).numbers()
    assert Loaded('data y = "OD"', content, range="A2:D4").numbers() == [0.1, 0.2, 0.3, 0.2, 0.3, 0.4]


@pytest.mark.parametrize("above", ["SPECTRUM\n-1\nS1.SP\n400.0\n8\n#DATA\n", "#Date\t20260302\n#Unit\tnm\n[Data]\n"])
def test_settings_that_end_in_a_line_of_their_own_are_no_head(above):
    loaded = Loaded('data x = "column 1", y = "column 2"', f"{above}400\t0.1\n401\t0.2\n402\t0.4\n403\t0.3\n")
    assert loaded.numbers() == [0.1, 0.2, 0.4, 0.3]


def test_a_header_that_is_no_dose_is_named_as_the_cause():
    with pytest.raises(DataError, match='"Control" is not a number'):
        Loaded('data y = columns("Control" to "2") by x', "rep,Control,1,2\na,0.1,0.2,0.3\nb,0.2,0.3,0.4\n").numbers(
            "x"
        )


def test_a_column_of_labels_is_listed_and_none_is_proposed():
    """Pasting the first label would count the living as dead."""
    model = "data t, died\nrate ~ Exponential(1)\nt ~ Exponential(rate) censored right if died == 0"
    with pytest.raises(DataError, match='"escaped", "dead" and "alive"') as raised:
        chalkfit.fit(model, {"t": [1, 2, 3, 4], "died": ["escaped", "dead", "alive", "dead"]})
    assert 'died == "escaped"' not in str(raised.value)
