"""Drafts for tables whose columns stand side by side, and for times."""

import io
import sys

import numpy as np
import pytest

import chalkfit
from chalkfit.tables import read_table
from chalkfit.templates.catalogue import TEMPLATES
from chalkfit.templates.drafting import draft, draft_for
from chalkfit.templates.roles import assign
from chalkfit.templates.wishes import Wishes

DOSES = [0, 1, 2, 4, 8, 16]
CLOCK = [f"{3 * n}:00:00" for n in range(6)]


def text(head, side=DOSES):
    """Under the head's rows, each reading is on the line 2 + 3 x. x is the dose, or the place among other cells."""
    random = np.random.default_rng(0)
    count = head.splitlines()[-1].count(",")
    x = DOSES if side is DOSES else range(len(side))
    rows = [[cell, *np.round(2 + 3 * at + random.normal(0, 0.3, count), 2)] for cell, at in zip(side, x, strict=True)]
    return "\n".join([head, *(",".join(map(str, row)) for row in rows)]) + "\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="data.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("head", "options", "line"),
    [
        ("dose,Rep 1,Rep 2,Mean,SD", {}, 'columns("Rep *") by replicate'),
        ("dose,1,2,3", {}, 'columns("1", "2", "3") by replicate'),
        ("dose,Mouse 1,Mouse 2", {}, 'columns("Mouse *") by mouse'),
        ("dose,OD rep1,OD rep2,GFP rep1,GFP rep2", {}, 'columns("OD rep*") by replicate'),
        ("dose,A1,A2,A3,B1,B2,B3", {}, 'columns("A1" to "B3") by well'),
        ("dose,WT,,KO,", {}, 'columns("WT", "KO") by group'),
        ("dose,test1,,test2,", {}, 'columns("test1", "test2") by group'),
        (",WT,,KO,\ndose,Rep 1,Rep 2,Rep 1,Rep 2", {}, 'columns("WT", "KO") by group'),
        (",WT,,KO,\ndose,Mean,SD,Mean,SD", {}, 'columns("WT", "KO") by group'),
        ("dose,Drug A,Drug B", {}, 'columns("Drug A", "Drug B") by group'),
        ("dose,HeLa,U2OS,MCF7", {}, 'columns("HeLa", "U2OS", "MCF7") by group'),
        ("[S] (mM),0 µM,5 µM,10 µM", {}, 'columns("0 µM", "5 µM", "10 µM") by group'),
        ("dose,WT 1,WT 2,KO 1,KO 2", {"y": "WT *"}, 'columns("WT *") by replicate'),
        ("dose,WT,,KO,", {"y": "KO"}, 'columns("KO") by replicate'),
        ("dose,a,b,c", {"y": 'columns("a" to "b")'}, 'columns("a" to "b") by group'),
        ("dose,Rep 1,Rep 2", {"y": "Rep 2"}, '"Rep 2"'),
    ],
)
def test_the_columns_of_one_kind_are_stacked(saved, head, options, line):
    assert chalkfit.new("line", saved(text(head)), **options).data_lines[1] == f"data y = {line}"


@pytest.mark.parametrize("head", ["x,y,z", "x,y1,y2", "t,pA,pB,rA", "t,glucose,lactate", "t,OD,weight,rate", "t,V,V"])
def test_different_quantities_are_not_stacked(saved, head):
    assert "columns(" not in chalkfit.new("line", saved(text(head))).text


def test_a_draft_gives_the_least_squares_line_through_all_replicates(saved):
    path = saved(text("dose,Rep 1,Rep 2,Rep 3"))
    cells = np.loadtxt(path, delimiter=",", skiprows=1)
    slope = chalkfit.fit(chalkfit.new("line", path).text, path, method="map").estimates["slope"]
    assert slope.map == pytest.approx(np.polyfit(np.repeat(cells[:, 0], 3), cells[:, 1:].ravel(), 1)[0], rel=1e-3)


@pytest.mark.parametrize(("headers", "words"), [(DOSES, ""), (CLOCK, " in hours")])
def test_numbers_and_times_as_headers_are_x(saved, headers, words):
    rows = [["strain", *headers], ["wt", 1, 2, 3, 5, 9, 17], ["ko", 1, 3, 5, 9, 17, 33]]
    path = saved("\n".join(",".join(map(str, row)) for row in rows))
    assert chalkfit.new("line", path).data_lines == (
        f'data y = columns("{headers[0]}" to "{headers[-1]}") by x{words}',
        'data group = "strain"',
    )


def test_a_map_of_some_wells_names_the_group(saved):
    wells = [f"{row}{column}" for row in "AB" for column in range(1, 7)]
    plate = saved(text(",".join(["Time", *wells]), CLOCK))
    plate_map = saved("Well,strain\nA01,wt\nA02,wt\nB01,ko\nB02,ko\n", "map.csv")
    written = chalkfit.new("line", plate, join=plate_map)
    assert written.data_lines == (
        'data x = "Time" in hours',
        'data y = columns("A1" to "B6") by well',
        'data group = "strain"',
    )
    assert "slope_well[well] ~ Normal(slope[group]" in written.text and "nothing for 48 rows" in " ".join(written.notes)


WELLS = [f"{row}{column}" for row in "ABC" for column in range(1, 13)]


def growth(blanks, noise):
    """In the first wells nothing grows."""
    times = np.arange(48) / 2
    curves = np.outer(1 / (1 + np.exp(5 - times / 2)), np.arange(len(WELLS)) >= blanks)
    rows = np.column_stack([times, np.random.default_rng(0).normal(0.1 + curves, noise)]).round(3)
    return "\n".join(",".join(map(str, row)) for row in [["Time (h)", *WELLS], *rows]) + "\n"


@pytest.mark.parametrize("noise", [0.01, 0.1])
@pytest.mark.parametrize("blanks", [0, 3])
def test_a_plate_with_no_map_is_a_hierarchy_unless_it_has_blanks(saved, blanks, noise):
    written = chalkfit.new("logistic", saved(growth(blanks, noise)))
    assert ("rate_well[well]" in written.text) == (not blanks)
    assert ("the curve of one well: fit it with --by well" in " ".join(written.notes)) == bool(blanks)


@pytest.mark.parametrize(("blanks", "named"), [(3, '"strain" is "none"'), (4, '"well" is "A1", "A2", "A3" or "A4"')])
def test_the_flat_curves_of_a_hierarchy_are_named(saved, blanks, named):
    strains = ["none"] * 3 + ["WT"] * 17 + ["KO"] * 16
    plate_map = saved("\n".join(map(",".join, [("well", "strain"), *zip(WELLS, strains, strict=True)])), "map.csv")
    written = chalkfit.new("logistic", saved(growth(blanks, 0.01)), join=plate_map)
    assert f"flat where {named}." in " ".join(written.notes)


def test_the_headers_take_the_name_that_the_map_has_for_them(saved):
    samples = saved("sample,condition\nWT 1,WT\nWT 2,WT\nKO 1,KO\nKO 2,KO\n", "map.csv")
    lines = chalkfit.new("line", saved(text("dose,WT 1,WT 2,KO 1,KO 2")), join=samples).data_lines
    assert lines[1].endswith("by sample") and lines[2] == 'data group = "condition"'


def test_files_are_a_group_and_each_keeps_all_its_replicates(saved):
    files = [saved(text("dose,Rep 1,Rep 2"), "25.csv"), saved(text("dose,Rep 1,Rep 2,Rep 3"), "37.csv")]
    written = chalkfit.new("line", files)
    assert written.data_lines[2] == 'data group = "file"' and written.read[-1] == "Stacked 2 files into 30 rows."


@pytest.mark.parametrize(
    ("header", "cells", "x", "words"),
    [
        ("Time", [f"0:00:{10 * n:02}" for n in range(6)], None, "in seconds"),
        ("Time", [f"0:{10 * n:02}:00" for n in range(6)], None, "in minutes"),
        ("Time (min)", [f"{n}:30" for n in range(6)], None, 'as "mm:ss" in minutes'),
        ("Date", [f"2024-03-0{n + 1}" for n in range(6)], None, "in days"),
        ("Date", [f"0{n + 1}/03/2024" for n in range(6)], "Date as d/m/y", 'as "d/m/y" in days'),
        ("Time", CLOCK, "Time in days", "in days"),
    ],
)
def test_times_get_a_unit_that_suits_their_span(saved, header, cells, x, words):
    path = saved(text(f"{header},OD", cells))
    assert chalkfit.new("line", path, x=x).data_lines[0] == f'data x = "{header}" {words}'


def test_a_time_stamp_does_not_displace_a_dose():
    data = {"Time": CLOCK, "dose": DOSES, "signal": [2, 5, 8, 15, 26, 49]}
    assert chalkfit.new("line", data).columns["x"] == "dose"


def test_the_dates_of_batches_do_not_displace_a_few_settings():
    dates, settings = np.repeat([f"2024-03-0{day}" for day in range(1, 6)], 3), np.tile([1, 2, 5], 5)
    data = {"Date": dates, "S": settings, "v": 2 * settings + np.random.default_rng(0).normal(0, 0.1, 15)}
    assert chalkfit.new("line", data).columns["x"] == "S"


def test_a_standard_deviation_beside_its_count_gives_a_standard_error():
    data = {"x": DOSES, "dx": [0.1] * 6, "Mean": [2, 5, 8, 15, 26, 49], "SD": [1.0] * 6, "N": [4] * 6}
    assert chalkfit.new("errors-in-x", data).data_lines[-3:] == ('data sd = "SD"', 'data n = "N"', "dy = sd / sqrt(n)")


def test_rows_that_may_be_one_sample_get_a_hierarchy(saved):
    def lines(head, side):
        return chalkfit.new("two-conditions", saved(text(head, side))).text

    assert "mu_sample[sample] ~" in lines("genotype,Rep 1,Rep 2", ["WT", "KO"] * 3)
    assert "stacked row" not in lines("genotype,Rep 1,Rep 2", ["WT", "KO", "KI"])


@pytest.mark.parametrize(
    ("template", "content", "options", "message"),
    [
        ("line", f"Green\n{text('dose,Rep 1,Rep 2')}\nRed\n{text('dose,Rep 1,Rep 2')}", {}, "has 2 tables with"),
        ("line", "Cycle,1,2,3\nTime [s],0,60,120\nOD,1,2,3\nGFP,2,3,4\n", {}, "Add --transpose"),
        ("line", text("Date,OD", [f"0{n + 1}/03/2024" for n in range(6)]), {}, '--x "Date as day/month/year"'),
        ("line", text("mouse,Visit 1,Visit 3,Visit 7", list("abcdef")), {}, "write them as numbers"),
        ("errors-in-x", text("dose,Rep 1,Rep 2"), {"y": "Rep *", "dx": 1}, "one y for each measured x"),
    ],
)
def test_what_a_fit_could_not_read_is_refused(saved, template, content, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.new(template, saved(content), **options)


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("Cycle Nr.,1,2,3\nTime [s],0,60,120\nTemp. [°C],37.1,37,36.9", 'columns("0", "60", "120") by x'),
        ("Well,0 h,0 h 30 min,1 h", 'columns("0 h", "0 h 30 min", "1 h") by x in minutes'),
        ("Well,2026-03-02,2026-03-03,2026-03-06", 'columns("2026-03-02", "2026-03-03", "2026-03-06") by x in days'),
    ],
)
def test_times_over_rows_of_wells_are_the_x(saved, head, line):
    assert line in chalkfit.new("line", saved(f"{head}\nA1,0.1,0.22,0.3\nA2,0.12,0.2,0.33\n")).text


def test_standard_input_is_read_once(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text("dose,Rep 1,Rep 2").encode())))
    assert "Rep *" in chalkfit.new("line", "-").text


def test_the_roles_that_are_shown_can_be_asked_for(saved):
    table, line = read_table(saved(text("Time,A1,A2,A3", CLOCK))), TEMPLATES["line"]
    roles = assign(line, table, Wishes())
    shown = {role: value for role, value in roles.to_dict().items() if role != "is_side_by_side"}
    assert (shown["x"], shown["y"], shown["within"]) == ("Time", 'columns("A1", "A2", "A3")', ["well"])
    assert draft(line, table, Wishes(**shown)).text == draft_for(line, roles).text
