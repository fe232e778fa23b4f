"""A first look at a simulated plate reader's export."""

import json

import numpy as np
import pytest

import chalkfit
from chalkfit import figures

WELLS = [f"{row}{column}" for row in "ABCD" for column in range(1, 7)]
HOURS = np.arange(0, 30, 6)
READINGS = np.round(np.random.default_rng(0).uniform(0.1, 1, (len(HOURS), len(WELLS))), 3)


@pytest.fixture
def export(tmp_path):
    rows = [
        ["Density"],
        ["Time", *WELLS],
        *([f"{hour}:00:00", *own] for hour, own in zip(HOURS, READINGS, strict=True)),
    ]
    rows += [[], ["Results"], ["Well", "Max V"], *([well, 0.5 + n] for n, well in enumerate(WELLS[:4]))]
    (tmp_path / "plate.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    return tmp_path / "plate.csv"


def test_the_summary_is_short_and_says_how_to_read_the_file(command, export):
    printed = command("explore", export).stdout
    words = " ".join(printed.split())
    assert len(printed.splitlines()) < 25
    assert "Read plate.csv, A2:Y7" in words and "A1 to D6 (24 columns)" in words and "in hours: 0 to 24" in words
    assert 'data x = "Time" in hours data y = columns("A1" to "D6") by well' in words
    assert "--range A2:Y7 Density (shown) 5 × 25" in words and "--range A10:B14 Results 4 × 2 Well, Max V" in words


def test_each_listed_option_picks_its_table(command, export):
    tables = json.loads(command("explore", export, "--json").stdout)["tables"]
    assert [table["is_read"] for table in tables] == [True, False]
    for table in tables:
        found = json.loads(command("explore", export, *table["option"].split(), "--json").stdout)
        assert [column["header"] for column in found["columns"]] == table["headers"]


def test_every_well_is_a_line_against_time(export):
    (ax,) = figures.scatter(chalkfit.explore(export)).axes
    lines = np.array(ax.collections[0].get_segments())
    np.testing.assert_allclose(lines[:, :, 0], np.tile(HOURS, (len(WELLS), 1)))
    np.testing.assert_allclose(lines[:, :, 1], READINGS.T)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Time (h)", "Density")


def test_by_well_draws_the_plate_and_not_the_table_of_results(export):
    (ax,) = figures.scatter(chalkfit.explore(export, by="well")).axes
    places = [tuple(np.round(line.mean(axis=0))) for line in ax.collections[0].get_segments()]
    assert places == [(int(well[1]), "ABCD".index(well[0])) for well in WELLS]


def test_a_map_is_joined_to_the_stacked_wells(export):
    plate_map = {"well": WELLS[:18], "strain": ["wt"] * 12 + ["ko"] * 6}
    found = chalkfit.explore(export, join=plate_map, by="strain", where="x < 20")
    assert found.to_dict()["groups"] == {"wt": 48, "ko": 24, "(missing)": 24}


def test_one_well_can_be_drawn_alone(export):
    (ax,) = figures.scatter(chalkfit.explore(export), x="Time", y="B1").axes
    np.testing.assert_allclose(ax.lines[0].get_xydata().T, [HOURS, READINGS[:, 6]])


def test_units_and_dates_are_shown_as_such():
    days = [f"0{day}/03/2024" for day in range(1, 5)]
    table = {"dose": ["1 µM", "2 µM", "4 µM", "8 µM"], "batch": ["2024-03-01", "2024-03-08"] * 2, "day": days}
    dose, batch, day = chalkfit.explore(table).columns
    assert (dose.unit, batch.kind, batch.maximum, batch.read_with) == ("µM", "dates", 7, "in days")
    assert day.kind == "dates" and "could be 1 March 2024 or 3 January 2024" in day.problem
