"""Plates that are drawn as grids."""

import pytest
from support import read_bytes
from tables.layouts import Loaded
from tables.workbook_files import xlsx, xlsx_sheet

from chalkfit.errors import DataError

GRID = "{},1,2,3\nA,1,2,3\nB,4,,6\n"
WELLS = ["A1", "A2", "A3", "B1", "B3"]


@pytest.mark.parametrize(
    "text",
    [
        GRID.format("y"),
        "Gain,2\n\ny:\n" + GRID.format("<>") + "\nEnd Time:,11:00\n",
        "y\n\n,,01,02,03\n,A,1,2,3\n,B,4,,6\n",
        "Results\n,1,2,3\nA,1,2,3,y\n,7,7,7,z\nB,4,,6,y\n,7,,7,z\n",
        "z,,,,,y\n,1,2,3,,,1,2,3\nA,7,7,7,,A,1,2,3\nB,7,,7,,B,4,,6\n",
        "y,1,2,,3\nA,1,2,,3\n\nB,4,,,6\n",
        "z,1,2\nA,7,7\nB,7,\n" + GRID.format("y"),
    ],
    ids=range(7),
)
def test_a_grid_is_named_by_its_corner_its_title_or_its_margin(text):
    loaded = Loaded("data well, y", text)
    assert (loaded.labels("well"), loaded.numbers()) == (WELLS, [1, 2, 3, 4, 6])


def test_a_grid_is_a_plate_unless_the_model_names_its_columns():
    assert read_bytes(GRID.format("").encode(), "run.csv").headers == ("well", "value")
    assert Loaded('data mouse, y = "3"', GRID.format("mouse")).numbers() == [3, 6]
    assert read_bytes(b"mouse,1,2,4\nA,5,6,7\nB,5,6,7\n", "run.csv", wanted=["4"]).headers == ("mouse", "1", "2", "4")


@pytest.mark.parametrize(("old", "new", "cell"), [("\nE,", "\n3,", "A6"), ("\nH,", "\n,", "A9"), (",7,", ",x,", "H1")])
def test_a_slip_in_the_margin_does_not_cut_the_plate_short(old, new, cell):
    text = "y," + ",".join(map(str, range(1, 13))) + "".join(f"\n{row}" + ",0.5" * 12 for row in "ABCDEFGH")
    assert len(Loaded("data y", text.replace("\nE", "\n\nE")).numbers()) == 96
    assert len(Loaded("data y", text.replace("\nC" + ",0.5" * 12, "")).numbers()) == 84
    with pytest.raises(DataError, match=f"cell {cell}: .* margin"):
        Loaded("data y", text.replace(old, new))


def test_counts_that_happen_to_rise_are_no_grid():
    text = "g,x,y\nWT,4,4\nKO,1,2\nA,0,3\nB,2,2\nWT,5,6\n"
    assert read_bytes(text.encode(), "run.csv").column("y").numbers().tolist() == [4, 2, 3, 2, 6]


def test_an_error_names_the_cell_in_the_grid():
    with pytest.raises(DataError, match=r'row 3, column "y", cell D3: "OVER"'):
        Loaded("data y", GRID.format("y").replace("6", "OVER")).numbers()


def test_grids_of_one_name_are_chosen_by_range_or_stacked():
    text = "Plate 1\n" + GRID.format("y") + "\nPlate 2\n" + GRID.format("y").replace("6", "9")
    with pytest.raises(DataError, match="--range A2:D4 or --range A7:D9"):
        Loaded("data y", text)
    assert Loaded("data y", text, range="A7:D9").numbers()[-1] == 9
    assert Loaded('data y = columns("Plate *") by plate', text).labels("plate") == ["Plate 1"] * 5 + ["Plate 2"] * 5


def test_a_grid_for_each_time():
    titled = "Cycle 1 (0 h )\n" + GRID.format("") + "\nCycle 2 (0 h 15 min)\n" + GRID.format("")
    assert Loaded('data y = columns("Cycle *") by t in minutes', titled).numbers("t") == [0] * 5 + [15] * 5

    def plate(time, value):
        return "".join((f"{time}\t37" if not row else "\t") + f"\t{value}" * 12 + "\n" for row in range(8)) + "\n"

    unlettered = "\tTemperature\t" + "\t".join(map(str, range(1, 13))) + "\n" + plate("0:00", 1) + plate("0:30", 2)
    loaded = Loaded('data well\ndata y = columns("0:00" to "0:30") by t as "mm:ss" in seconds', unlettered)
    assert [loaded.labels("well")[-1], loaded.numbers("t")[-1], loaded.numbers()[-1]] == ["H12", 30, 2]


def test_a_cell_that_is_merged_over_wells_names_each():
    sheet = xlsx_sheet([["strain", 1, 2, 3], ["A", "WT", None, "KO"], ["B", None, None, "KO"]], merged="B2:C3")
    assert read_bytes(xlsx({"a": sheet}), "map").column("strain").labels().tolist() == ["WT", "WT", "KO"] * 2
