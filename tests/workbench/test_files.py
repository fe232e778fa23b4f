"""Files that are dropped: several, further ones, and folders."""

import pytest
from browser import chromium_only, engine, tab  # noqa: F401
from tables.workbook_files import xlsx
from workbench.job_actions import events, run_shown

import chalkfit
from chalkfit.workbench.requests import JobKind
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork

MONDAY, TUESDAY = "t,A1,A2\n0,1,4\n1,3,6\n2,2,5\n", "t,A1,A2\n0,3,6\n1,5,8\n"
MAP = "strain,1,2\nA,wild,mutant\nB,wild,mutant\n"
STRAINS = 'data y = columns("A1", "A2") by well\ndata strain\nmu[strain] ~ Normal(0, 100)\ny ~ Normal(mu[strain], 1)\n'


def grid(name, value):
    rows = (",".join([row, *(f"{value(4 * r + c):.3f}" for c in range(4))]) for r, row in enumerate("ABCD"))
    return "\n".join([f"{name},1,2,3,4", *rows])


def test_several_files_and_further_ones_are_stacked_or_joined(page):
    from workbench.page_actions import confirm_uses, drop, estimates, expect

    drop(page, {"map.csv": MAP, "monday.csv": MONDAY, "notes.pdf": "%PDF-1.4\n", "strains.model": STRAINS})
    confirm_uses(page, ["join", "data", ""])
    page.get_by_role("tab", name="Fit").click()
    expect(estimates(page)).to_contain_text("mu[wild] = 2.00 ± 0.58")
    drop(page, {"tuesday.csv": TUESDAY})
    confirm_uses(page, ["stacked"])
    page.select_option("#shown-file", label="tuesday.csv")
    expect(page.locator("#cell-C3")).to_have_text("8")
    page.get_by_role("tab", name="Fit").click()
    expect(estimates(page)).to_contain_text("mu[wild] = 2.80 ± 0.45")

    drop(page, {"other.csv": "a,b\n1,2\n1,4\n"})
    expect(page.get_by_label("Use of other.csv")).to_have_value("data")
    page.keyboard.press("Escape")
    expect(page.locator("#files li")).to_have_count(3)


def test_exports_of_one_name_are_both_kept_and_cleared_options_are_offered(page):
    from workbench.page_actions import MEAN, drop, estimates, expect, open_data

    drop(page, {"mean.model": MEAN, "export.csv": "y\n1\n3\n90\n"})
    page.get_by_text("Rows and missing cells").click()
    page.fill("#where", "y < 50")
    drop(page, {"export.csv": "y\n5\n7\n"})
    page.get_by_label("Use of export.csv").select_option("stacked")
    page.get_by_role("button", name="Go on").click()
    expect(page.locator("#files code")).to_have_text(["export.csv", "export (2).csv"])
    expect(page.locator("#data-size")).to_have_text("4 of 5 rows")

    open_data(page, b"y\n2\n4\n70\n", "export.csv")
    expect(page.locator("#undo")).to_contain_text("the filter y < 50, are not used")
    page.get_by_role("button", name="Use them again").click()
    page.get_by_role("tab", name="Fit").click()
    expect(estimates(page)).to_contain_text("mu = 3.00 ± 0.71")


def test_a_copy_is_not_stacked():
    first, copy = (DataFile(name, MONDAY.encode()) for name in ("export.csv", "export (1).csv"))
    (guess,) = events(JobKind.ARRIVALS, Inputs(data=first), "arrivals", arrivals=(copy,))["arrivals"]
    assert guess == {"use": "", "remark": "This is a copy of export.csv."}
    with pytest.raises(chalkfit.OptionError, match="would count twice"):
        events(JobKind.DATA, Inputs(data=first, stacked=(copy,)), "data")


@chromium_only
def test_a_folder_stands_for_its_files(page, tmp_path):
    from workbench.page_actions import confirm_uses, expect

    for name, text in {"day1/plate.csv": MONDAY, "day2/plate.csv": TUESDAY, "day1/.hidden": "x"}.items():
        (tmp_path / "run" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "run" / name).write_text(text)
    devtools = page.context.new_cdp_session(page)
    carried = {"items": [], "files": [str(tmp_path / "run")], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": carried})
    confirm_uses(page, ["data", "stacked"])
    expect(page.locator("#files code")).to_have_text(["run/day1/plate.csv", "run/day2/plate.csv"])
    expect(page.locator("#data-size")).to_have_text("5 rows")


def test_an_upload_shows_its_progress_and_one_that_fails_loses_nothing(page, tab):  # noqa: F811
    from workbench.page_actions import MEAN, drop, estimates, expect

    drop(page, {"mean.model": MEAN, "first.csv": "y\n1\n3\n"})
    expect(page.locator("#data-name")).to_have_text("first.csv")
    page.get_by_role("tab", name="Fit").click()
    held = []
    page.route("**/api/files?*", lambda route: held.append(route))
    drop(page, {"second.csv": "y\n5\n"})
    expect(page.get_by_role("progressbar", name="Opening second.csv")).to_be_visible()
    expect(page.locator("#panel-fit")).to_have_css("opacity", "0.4")
    held[0].abort()
    expect(page.locator("#file-problem")).to_contain_text("second.csv could not be read")
    expect(page.locator("#panel-fit")).to_have_css("opacity", "1")
    expect(page.locator("#lost")).to_be_hidden()
    expect(estimates(page)).to_contain_text("mu = 2.00")
    tab.errors.clear()


@pytest.mark.parametrize(
    ("opened", "arrivals", "uses"),
    [
        (None, [TUESDAY, MAP, MONDAY], ["data", "join", "stacked"]),
        (MONDAY, ["sample,dose\nA1,1\nA2,2\n"], ["join"]),
        ("mouse,y\na,1\na,2\nb,3\n", ["mouse,sex\na,f\nb,m\n"], ["join"]),
        ("OD,1,2\nA,1,2\nB,3,4\n", [MAP, "OD,1,2\nA,5,6\nB,7,8\n"], ["join", "stacked"]),
        (MONDAY, [grid("conc", lambda n: n % 4), grid("OD", lambda n: n / 7)], ["join", "data"]),
        ("x,y\n1,2\n2,3\n", ["x,z\n1,5\n1,6\n"], ["data"]),
    ],
)
def test_a_files_use_is_guessed(opened, arrivals, uses):
    inputs = Inputs(data=opened and DataFile("open.csv", opened.encode()))
    files = tuple(DataFile(f"{n}.csv", text.encode()) for n, text in enumerate(arrivals))
    assert [found["use"] for found in events(JobKind.ARRIVALS, inputs, "arrivals", arrivals=files)["arrivals"]] == uses


def test_a_map_may_be_one_of_several_on_the_sheets_of_the_same_workbook(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    maps = {day: [["well", "strain"], ["A1", day], ["A2", "other"]] for day in ("first", "second")}
    book = xlsx({"reads": [["t", "A1", "A2"], [0, 1, 4], [1, 3, 6]], **maps})

    def work(part):
        return PieceOfWork(Inputs(STRAINS, data=DataFile("run.xlsx", book), join=(DataFile("run.xlsx", book, part),)))

    _, second = events(JobKind.DATA, work(""), "obstacle")["obstacle"]["fixes"]
    chosen = work(second["value"]["part"])
    fit = events(JobKind.FIT, chosen, "fit")["fit"]
    assert fit["estimates"]["rows"][0][0] == "mu[second] = 2.00 ± 0.71"
    assert "mu[second] = 2.00 ± 0.71" in run_shown(command, fit["command"], chosen)
