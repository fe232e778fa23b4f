"""`chalkfit plot`: from a saved fit to files."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import chalkfit

MODEL = "data x, y\na ~ Normal(0, 10)\ny ~ Normal(a * x, 1)"
DATA = "x,y,operator\n1,1.10,first\n2,2.3,first\n3,2.9,second\n4,4.2,second\n5,,third\n"


@pytest.fixture(autouse=True)
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw").mkdir()
    Path("raw/line.csv").write_text(DATA)
    chalkfit.fit(MODEL, "raw/line.csv", method="map").save("line.chalkfit")


def texts_in(svg):
    return {element.text for element in ElementTree.parse(svg).iterfind(".//{*}text")}


def test_files_have_their_size_and_keep_their_text(command):
    label = '<b>µM</b> $1 & d="0.12345"'
    done = command("plot", "line.chalkfit", "--size", "85x60", "--x-label", label, "--dpi", 254, "--json")
    assert json.loads(done.stdout)["files"] == ["figure.svg", "figure.pdf", "figure.png"]
    assert {label, "y", "best fit"} <= texts_in("figure.svg")
    assert Image.open("figure.png").size == (850, 600)
    pdf = Path("figure.pdf").read_bytes()
    assert b"/Type3" not in pdf and b"/FontFile2" in pdf
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", pdf)
    assert [float(side) * 25.4 / 72 for side in box.groups()] == pytest.approx([85, 60])


def test_a_figure_that_is_saved_by_hand_keeps_its_text_too():
    chalkfit.plot("line.chalkfit").savefig("own.svg")
    assert "best fit" in texts_in("own.svg")


def test_only_its_own_untouched_figure_is_replaced(command):
    figure = Path("figure.svg")
    for title in ("first", "second"):
        assert command("plot", "line.chalkfit", "--out", figure, "--title", title).exit_code == 0
        assert title in texts_in(figure)
    for path, words in ((figure, "was changed"), (Path("other.svg"), "did not write")):
        path.write_text("by hand")
        done = command("plot", "line.chalkfit", "--out", "new.png", "--out", path)
        assert done.exit_code == 2 and words in done.stderr
        assert path.read_text() == "by hand" and not Path("new.png").exists()


def test_an_undeclared_column_comes_from_the_file_that_was_fitted(command):
    def plot(*data):
        return command("plot", "line.chalkfit", *data, "--color", "operator", "--out", "figure.svg")

    assert plot().exit_code == 0 and {"first", "second"} <= texts_in("figure.svg")
    moved = Path("raw/line.csv").rename("moved.csv")
    assert "chalkfit plot RESULTS line.csv" in plot().stderr
    moved.write_text(DATA.replace("1.10", "1.1").replace("second", "other"))
    assert plot(moved).exit_code == 0 and "other" in texts_in("figure.svg")
    moved.write_text(DATA.replace("2.3", "2.4"))
    assert 'row 3, column "y" holds "2.4", and the fit has "2.3"' in plot(moved).stderr


def test_a_fit_from_the_first_release_is_redrawn():
    figure = chalkfit.plot(Path(__file__).parents[1] / "storage" / "format-1.chalkfit", size=85)
    assert "credible interval holds the thick line with 90%" in figure.caption


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["raw"], "holds no saved fit"),
        (["raw/line.csv"], "is no saved fit"),
        (["line.chalkfit", "--out", "raw"], "is a folder"),
        (["line.chalkfit", "--out", "figure.jpg"], "writes no .jpg"),
        (["line.chalkfit", "--size", "1000x1000", "--dpi", "2000"], "Lower --dpi"),
        (["line.chalkfit", "--colour", "x", "--color", "y"], "given twice"),
    ],
)
def test_a_slip_is_explained(command, arguments, words):
    done = command("plot", *arguments)
    assert done.exit_code == 2 and words in done.stderr
