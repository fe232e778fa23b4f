"""Rows that are no measurements never pass for them, and measurements are not taken for such rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support import read_bytes

from chalkfit.errors import DataError
from chalkfit.tables import read_table

VALUES = [10.2, 11.5, 9.8, 10.9, 12.1, 10.4]
SERIES = "sample,y\n" + "".join(f"s{n},{value}\n" for n, value in enumerate(VALUES))
NAMES = "sample,y\n" + "".join(f"{name},{value}\n" for name, value in zip("ABCDEF", VALUES, strict=True))
DOSES = "dose,y\n" + "".join(f"{2**n},{value}\n" for n, value in enumerate(VALUES))


def read(text):
    return read_bytes(text.encode(), "rates.csv")


def numbers(text):
    return read(text).column("y").numbers()


FOOTERS = [
    "Mean,10.82\nS.D.,0.85\n%CV,7.9",
    "Mean,10.8\nchecked by hand,",
    "Mean,10.6",  # without the outlier
    "AVERAGE:,10.82",
    "Avg.,11",
    "Mean (n = 6),10.82",
    "Mean of all samples,10.82",
    "Std. Dev.,0.85",
    "Std. Error of Mean,0.35",
    "StdDev,0.9",
    "S.D.,0.85",
    "SEM,0.35",
    "CV (%),7.9",
    "%RSD,7.9",
    "95% CI,0.9",
    "Median,10.65",
    "Min,9.8\nMax,12.1",
    "Range,2.3",
    "n,6",
    "Total,64.9",
    "Grand Total,65",
    "Σ,64.9",
    "x̄,10.82",
    "Ø,10.82",
    "MW,10.82\nStabw,0.85",
    "Moyenne,10.82\nÉcart-type,0.85",
    "Media,10.82",
    "平均,10.82",
    "Keskiarvo,10.82",  # a word that is not in the list
    ",10.8",
    ",10.81666667",
    ",10.82\n,0.85",
    ",64.9",
    ",0.8612",
    "Overall,10.82",
    "Trimmed mean,10.75",
    "Dilution factor,10",
    "Km,3.2\nVmax,40",
    "Temperature,25",
    "Blank:,0.1",
    "Slope,1.2\nR2,0.99",
]


def assert_is_not_counted(text, row):
    """Either the table ends above the row, and a note says so, or the row is refused."""
    table = read(text)
    if table.column("y").is_numeric:
        assert_array_equal(table.column("y").numbers(), VALUES)
        assert f"The numbers in A{row}:" in table.notes[0]
        return
    with pytest.raises(DataError, match=rf"row {row}, .* one more measurement"):
        numbers(text)


@pytest.mark.parametrize("gap", ["", "\n"], ids=["directly", "after a gap"])
@pytest.mark.parametrize("body", [SERIES, NAMES, DOSES], ids=["series", "names", "doses"])
@pytest.mark.parametrize("footer", FOOTERS)
def test_footers_are_not_counted(body, gap, footer):
    assert_is_not_counted(f"{body}{gap}{footer}\n", 8 + len(gap))


@pytest.mark.parametrize("body", [SERIES, NAMES, DOSES], ids=["series", "names", "doses"])
@pytest.mark.parametrize("settings", ["Temperature,25\nGain,50", "Shaking,600\nLid heater,40", "Plate,300\n\nGain,50"])
def test_settings_below_an_empty_row_are_not_counted(body, settings):
    assert_is_not_counted(f"{body}\n{settings}\n", 9)


@pytest.mark.parametrize("body", [SERIES, NAMES, DOSES], ids=["series", "names", "doses"])
@pytest.mark.parametrize("below", ["Mean,10.82\nS.D.,0.85", "Temperature,25\nGain,50", "Lamp hours:,310"])
def test_what_is_plainly_no_data_ends_the_table(body, below):
    assert_array_equal(numbers(f"{body}\n{below}\n"), VALUES)


def test_a_row_in_doubt_is_refused_with_the_range_that_leaves_it_out():
    with pytest.raises(DataError, match=r"row 9, .*--range A1:B7"):
        numbers(f"{SERIES}\nKD,55\n")


@pytest.mark.parametrize("label", ["Mean", "average", "Mean {}", "{} avg", "Keskiarvo", ""])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("last_has_one", [True, False])
def test_means_between_groups_are_refused(label, gap, last_has_one):
    groups = {"WT": [10.2, 11.5, 9.8], "KO": [20.9, 22.1, 20.4], "Het": [15.3, 14.1, 16.6]}
    lines = ["group,y"]
    for name, values in groups.items():
        lines += [f"{name},{value}" for value in values] + [f"{label.format(name)},{np.mean(values):.2f}{gap}"]
    with pytest.raises(DataError, match=r"row 5, .* one more measurement"):
        numbers("\n".join(lines if last_has_one else lines[:-1]) + "\n")


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("sample,y\nMean,2.2\na,1\nb,2\nc,3.6\n", 2),
        ("y,note\n1.5,\n2.1,\n3.9,\n2.5,average\n", 5),
        ("group,rep,y\nA,1,1.1\nA,2,2.1\nB,1,5.3\nB,2,8.1\nA,average,1.6\nB,average,6.7\n", 6),
        ("y\n10.2\n11.5\n9.8\n10.9\n12.1\n10.4\n10.82\n", 8),
        ("y\n" + "".join(f"{np.sin(n):.3f}\n" for n in range(1, 30_000)) + "Total\n", 30_001),
        ("id,y\n" + "".join(f"{n},{n % 7}.5\n" for n in range(30_000)) + "Mean,3.5\n", 30_002),
        ("g,rep,y\nA,1,12.1\nA,2,13.4\nA,3,11.8\nA,,12.4\nB,1,22.3\nB,2,24.1\nB,3,23.9\nB,,23.4\n", 5),
        (SERIES + "\nExcluded:,\ns7,55.5\n", 10),
        ("id,y\n1,5\n2,6\n#3,55\n4,7\n", 4),
        ("name,y\nAda,5\n# Bo,55\nCy,7\n", 3),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_other_strays(text, row):
    with pytest.raises(DataError, match=rf"row {row}, "):
        numbers(text)


def test_a_frame_brings_its_files_summary_along():
    with pytest.raises(DataError, match=r'row 7, .*"Mean"'):
        read_table(pd.DataFrame({"sample": [*"ABCDEF", "Mean"], "y": [*VALUES, 10.82]})).column("y").numbers()
    frame = pd.DataFrame({"y": VALUES})
    with pytest.raises(DataError, match=r'row 7, .*"count"'):
        read_table(pd.concat([frame, frame.describe()])).column("y").numbers()


@pytest.mark.parametrize(
    "text",
    [
        "group,y\nWT,10.2\nWT,11.5\nWT,9.8\n\nKO,10.5\nKO,52.1\nKO,50.4\n",
        "group,y\nWT,10.2\nWT,11.5\nWT,9.8\n\nKO,52.1\nKO,50.4\n",
        "group,y\nWT,10.2\nWT,11.5\nWT,9.8\n\nKO,11.9\n",
        "y\n" + "".join(f"{value:.6g}\n" for value in np.linspace(0, 10, 12)),
        "well,y\nA1,10.2\nA2,11.5\nA3,9.8\n\nB1,52.1\n",
        "sample,y\nctrl 1,10.2\nctrl 2,11.5\n\ndrug 1,52.1\ndrug 2,50.3\n",
        "name,y\nAda,10.2\nBo,11.5\nCy,9.9\n\nDi,10.7\nEd,12.0\n",
        "name,y\nA,1.2\n\nB,11.5\n\nC,99.9\n",
        "x,y\n1,10.2\n2,11.5\n\n3,52.1\n",
        "group,y\nWT,10.2\n,11.5\n,9.8\nKO,10.5\n,52.1\n,50.4\n",
        "sample,y\n#1,5\n#2,6\n#3,7\n",
        "sample,y\nblank,5\n#2,6\n#3,7\n",
        "sample,y\ns1,5\ns2,6\n#3,7\n",
        "sample,y\n# 1,5\n# 2,6\n",
        "colour,y\n#ff0000,5\n#aa00ff,6\nblack,7\n",
        "rating,y\n" + "low,1\naverage,2\nhigh,3\n" * 5,
        "fraction,y\n" + "free,1.2\nbound,3.1\ntotal,4.6\nfree,1.4\nbound,2.8\ntotal,3.9\n",
        "strain,y\nWistar,10.2\nWistar,11.5\nSD,9.1\nSD,10.3\n",
        "well,y\ns1,52\ns2,47\ns3,61\nMin,2\nMax,98\n",
        "well,y\ns1,0.52\ns2,0.47\ns3,0.61\nMedia,0.04\n",
        "well,y\ns1,0.52\ns2,0.47\ns3,0.61\nStd 1,0.04\nStd 2,0.4\n",
        "sample,y\nmRNA,10.2\ntRNA,11.5\nTotal RNA,30.1\n",
        "drug,y\nn/a,0\n" + "A,0\nA,10\nA,1000\n" * 3,
        "drug,y\n" + "A,0\nA,10\nA,1000\n" * 3 + "Min,0\nMax,1000\n",
        "x,y,,,\n1,12.1,,Mean,12.4\n2,13.4,,SD,0.85\n3,11.8,,,\n",
        "y,operator\n12.1,AB\n13.4,AB\n11.8,MW\n",
        SERIES + "\nBlank,0.05\n",
        SERIES + "\nPositive control,25\nWater,0.1\n",
        SERIES + "SUM-149,13.3\n",
        SERIES + "SD,11.7\n",
        SERIES + "s6,10.82\n",
        "y\n" + "0\n0.5\n1\n4\n" * 3,
        "element,y\nC,45.1\nH,6.2\nN,3.3\n",
        "statistic,y\nmean,1.5\nmean,2.5\nmean,2.1\n",
        "y,note\n1.5,\n2.1,\n3.9,mean of two readings\n",
        "quantity,y\ntemperature,21.2\npressure,1013\ntemperature,22.5\npressure,1009\n",
        "y\n" + "".join(f"{value!r}\n" for value in (np.pi * np.array([0, 4, 1, 3, 2]) / 4).tolist()),
        "y\n" + "".join(f"{value!r}\n" for value in np.linspace(0, 1, 4).tolist()),
    ],
    ids=lambda text: repr(text)[:50],
)
def test_measurements_are_read(text):
    table = read(text)
    assert len(table.column("y").numbers()) == len([line for line in text.splitlines()[1:] if line])
    assert not table.notes


def test_simulated_tables_are_hardly_ever_refused():
    rng, refused, trials = np.random.default_rng(1), 0, 600
    for _ in range(trials):
        sizes = rng.integers(2, 8, rng.integers(1, 5))
        gap, digits = rng.choice(["", "\n"]), rng.integers(0, 4)
        blocks = [
            "".join(f"{name},{round(value, digits)}\n" for value in rng.normal(10, 2, size).tolist())
            for name, size in zip(["WT", "KO", "Het", "rescue"], sizes, strict=False)
        ]
        refused += not read("group,y\n" + gap.join(blocks)).column("y").is_numeric
    assert refused <= trials / 200


@pytest.mark.parametrize("separator", [",", ";", "\t", "  "])
@pytest.mark.parametrize("comment", ["# s9,55.5", "#s9,55.5", "## s9,55.5"])
def test_a_row_that_is_commented_out_is_left_out_and_named(separator, comment):
    lines = SERIES.splitlines()
    lines[3:3] = [comment, "# new buffer, lamp, and cuvette"]
    table = read("\n".join(lines).replace(",", separator))
    assert_array_equal(table.column("y").numbers(), VALUES)
    assert table.notes == ("Left out, as commented out: row 4.",)


def test_a_number_that_is_commented_out():
    assert_array_equal(numbers("y\n1\n# 2\n3\n"), [1, 3])
    assert_array_equal(numbers("s,y\n#1,1\n# #2,2\n#3,3\n"), [1, 3])
    assert_array_equal(numbers("s,y\ns1,1\n// s2,2\n% s3,2\ns4,3\n"), [1, 3])
    assert_array_equal(numbers("x,y\n0.5,1\n#1.5,2\n2.5,3\n"), [1, 3])


@pytest.mark.parametrize(
    "text",
    [
        'g,y\nA,1\n",2\n",3\nB,4\n",5\n",6\n',
        'g,y\nA,1\n",2\nB,4\n",5\n',
        'g;y\nA;1\n" ;2\n" ;3\n',
        'y,g\n1,A\n2,"\n3,"\n',
        'x,g,y\n1,A,1\n2,",2\n3,",3\n',
        'g,h,y\nA,a,1\n",",2\n',
        'g,y,h\nA,1,a\n",2,"\n',
        'g,y,note\nA,1,ok\n",2\n",3\n',
    ],
)
def test_bare_ditto_marks_are_refused(text):
    with pytest.raises(DataError, match=r"row 3: a quote.*ditto"):
        read(text)


@pytest.mark.parametrize("ditto", ['""""', "〃", "”", "''", "ditto"])
def test_a_ditto_mark_in_a_cell_of_its_own_is_the_cell_above(ditto):
    table = read(f"g,y\nA,1\n{ditto},2\n{ditto},3\nB,4\n{ditto},5\n")
    assert "".join(table.column("g").labels()) == "AAABB"
    assert "ditto" in table.notes[0]
