"""The tools that follow a fit. Each gives what its shown command gives."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from workbench.job_actions import content_of, events, run_shown, unzipped

import chalkfit
from chalkfit.workbench.forms import FORMS, Entry
from chalkfit.workbench.jobs.arguments import arguments_of, as_options
from chalkfit.workbench.jobs.typed_samples import samples_in
from chalkfit.workbench.requests import Job, JobKind
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork, Pin

LINE = "data x, y\nb ~ Normal(0, 100)\ny ~ Normal(b * x, 0.1)\n"
# Two plates, whose slopes are 2 and 4. Each has a sample that reads 8.6.
STANDARDS = "".join(f"{plate},,{x},{2 * plate * x + 0.1 * (-1) ** x}\n" for plate in (1, 2) for x in range(1, 7))
PLATES = DataFile("plates.csv", f"plate,name,x,y\n{STANDARDS}1,s,,8.6\n2,t,,8.6\n".encode())
FIRST = Inputs(LINE, "line.model", PLATES, where="plate == 1")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer(tool, work):
    return events(JobKind(tool), work, tool)[tool]


def assert_printed(tables, printed):
    cells = [cell for table in tables for row in table["rows"] for cell in row]
    assert cells and [cell for cell in cells if cell not in " ".join(printed.split())] == []


def test_the_figure_is_that_of_its_command_and_goes_into_the_zip(command):
    options = {
        "size": "85 x 60",
        "x_label": "$x$ <b>",
        "log_y": "yes",
        "legend": "no",
        "bands": "credible",
        "dpi": "100",
    }
    work = PieceOfWork(FIRST, forms={"plot": options})
    run_shown(command, answer("plot", work)["command"], work)
    drawn = content_of(events(JobKind.PLOT, work, "download", download="png")["download"])
    assert drawn == Path("figure.png").read_bytes()
    assert unzipped(events(JobKind.DOWNLOAD, work, "download")["download"])["figures/adjusted.png"] == drawn


def test_every_choice_for_a_figure_is_an_option_of_the_command(command):
    for control in FORMS["plot"]:
        for value in filter(None, control.choices if control.entry is Entry.CHOICE else ["9"]):
            arguments = arguments_of(Job(JobKind.PLOT, PieceOfWork(forms={"plot": {control.name: value}})), "plot")
            assert "No such option" not in command("plot", *as_options(arguments, "plot")).stderr


def test_a_figure_reads_no_file_that_has_the_name_of_an_upload():
    Path("plates.csv").write_text(f"plate,name,x,y,secret\n{STANDARDS.replace(chr(10), ',a' + chr(10))}1,s,,8.6,a\n")
    with pytest.raises(chalkfit.ChalkfitError, match="no column"):
        answer("plot", PieceOfWork(FIRST, forms={"plot": {"colour": "secret"}}))


@pytest.mark.parametrize("current", [FIRST, replace(FIRST, missing=("-9",))], ids=["same options", "others"])
def test_a_comparison_is_that_of_its_command(command, current):
    pinned = replace(FIRST, text=LINE.replace("b * x", "b * sqrt(x)").replace("0.1)", "1)"))
    work = PieceOfWork(current, (Pin("root", pinned),))
    found = answer("compare", work)
    scores, estimates = found["tables"]
    assert found["verdict"].startswith("Current predicts") and estimates["headers"] == ["estimate", "root", "Current"]
    assert_printed([{"rows": [row[1:] for row in scores["rows"]]}], run_shown(command, found["command"], work))


def test_fits_to_other_rows_stand_side_by_side_without_scores():
    found = answer("compare", PieceOfWork(FIRST, (Pin("Current", replace(FIRST, where="plate == 2")),)))
    (estimates,) = found["tables"]
    assert "cannot be scored" in found["verdict"]
    assert estimates["headers"][1:] == ["Current (1)", "Current (2)"]
    assert [float(cell.split()[0]) for cell in estimates["rows"][1][1:]] == pytest.approx([4, 2], abs=0.01)


def test_typed_readings_are_read_off_the_curve(command):
    work = PieceOfWork(FIRST, forms={"unknowns": {"measured": "a: 4.1, 3.9\n\nb\t6.1\t5.9\n10\na: 4.0"}})
    found = answer("unknowns", work)
    rows = found["tables"][0]["rows"]
    assert [row[:2] for row in rows] == [["a", "4.1, 3.9, 4.0"], ["b", "6.1, 5.9"], ["line 3", "10"]]
    assert [float(row[2]) for row in rows] == pytest.approx([2, 3, 5], abs=0.03)
    assert_printed([{"rows": [row[1:] for row in rows]}], run_shown(command, found["command"], work))


@pytest.mark.parametrize(
    ("pasted", "says"),
    [
        ("1\t4.1\t3.9", "could be a sample's number"),
        ("1\t4\t5\n2\t6\t7", "could be a sample's number"),
        ("Sample\tOD1\tOD2\nP1\t4.1\t3.9", "Line 1 .* If it holds headers"),
        ("P1\t4.1\t3.9\nP2\t4.1\tOVRFLW", 'Line 2 .* has "OVRFLW"'),
    ],
)
def test_pasted_cells_that_are_no_readings_are_named(pasted, says):
    with pytest.raises(chalkfit.OptionError, match=says):
        answer("unknowns", PieceOfWork(FIRST, forms={"unknowns": {"measured": pasted}}))


@pytest.mark.parametrize(
    "table", [PLATES, DataFile("samples.csv", b"plate,name,y\n1,s,8.6\n2,t,8.6\n")], ids=["own", "other"]
)
def test_each_sample_is_read_off_the_curve_of_its_own_group(command, table):
    form = {"question": "table", "unknowns": table, "sample": ("name",), "measured": "99"}
    work = PieceOfWork(replace(FIRST, where=None, by="plate", group="2"), forms={"unknowns": form})
    found = answer("unknowns", work)
    ((name, _, value, _),) = found["tables"][0]["rows"]
    assert (name, float(value)) == ("t", pytest.approx(8.6 / 4, abs=0.01))
    assert_printed(found["tables"], run_shown(command, found["command"], work))


def test_no_sample_is_read_off_the_curve_of_another_file():
    rows = PLATES.content.decode().splitlines()
    first, second = (DataFile(f"{n}.csv", "\n".join(r for r in rows if r[0] in f"p{n}").encode()) for n in (1, 2))
    inputs = Inputs(LINE, data=first, stacked=(second,), by="file", group="2")

    def read_off(own, table, **more):
        return answer(
            "unknowns", PieceOfWork(own, forms={"unknowns": {"question": "table", "unknowns": table, **more}})
        )

    assert float(read_off(inputs, second)["tables"][0]["rows"][0][-2]) == pytest.approx(8.6 / 4, abs=0.01)
    for own in (inputs, replace(inputs, by=None, group=None, where="plate == 2")):
        with pytest.raises(chalkfit.OptionError, match=r"fitted without 1\.csv"):
            read_off(own, first)
    together = Inputs("data plate\n" + LINE.replace("b ", "b[plate] "), data=PLATES)
    with pytest.raises(chalkfit.OptionError, match="both give plate"):
        read_off(together, PLATES, at="plate = 1")


def test_a_plan_is_that_of_its_command_and_of_the_closed_form(command):
    design = DataFile("next.csv", b"x\n10\n10\n")
    work = PieceOfWork(
        FIRST, forms={"plan": {"question": "design", "design": design, "simulations": "20", "goal": "9"}}
    )
    found = answer("plan", work)
    expected = 0.1 / np.sqrt(91 + 200)
    assert found["tables"][0]["rows"][-1][3] == f"± {1.96 * expected:.3f}"
    assert content_of(found["downloads"][0]["file"]).decode("utf-8-sig").count("10") == 2
    (planned,) = json.loads(run_shown(command, found["command"], work, "--json"))["designs"].values()
    assert planned["estimates"]["b"]["sd"] == pytest.approx(expected, rel=0.01)


def test_without_data_a_plan_starts_from_the_priors():
    form = {"question": "places", "suggest": "1", "within": "0 to 7", "simulations": "20"}
    found = answer("plan", PieceOfWork(Inputs(LINE), forms={"plan": form}))
    assert "x = 7" in found["verdict"]
    assert len(found["command"]["lines"]) == 1


def test_no_part_of_a_pasted_name_passes_for_a_reading():
    lines = ["P1 1:10\t0.5\t0.6", "102\t0.7\t0.8", "0.9\t1.0", "P3\t\tUndetermined"]
    found = samples_in(lines, ["Undetermined"])
    assert found == {"P1 1:10": ["0.5;0.6"], "102": ["0.7;0.8"], "line 3": ["0.9;1.0"], "P3": ["Undetermined"]}
