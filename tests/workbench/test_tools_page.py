"""The tools that follow a fit, and the plate, as they are used on the page."""

import io
import re
import zipfile

import pytest
from browser import downloaded, engine, tab  # noqa: F401
from workbench.page_actions import (
    answer,
    download,
    download_bytes,
    drop,
    estimates,
    expect,
    open_data,
    open_tool,
    shown_command,
)

from chalkfit.workbench.work import DataFile

LINE = "data x, y\nb ~ Normal(0, 100)\ny ~ Normal(b * x, 0.1)\n"
ROWS = "x,y\n" + "".join(f"{x},{2 * x + 0.1 * (-1) ** x}\n" for x in range(1, 9))
WELLS = 'data y = columns("A1" to "B2") by well\nmu ~ Normal(0, 100)\ny ~ Normal(mu, 1)\n'
PLATE = "t,A1,A2,B1,B2\n0,1,4,7,oops\n1,3,6,9,2\n"


@pytest.fixture
def fitted(page):
    drop(page, {"line.model": LINE, "line.csv": ROWS})
    expect(page.locator("#data-name")).to_have_text("line.csv")
    page.get_by_role("tab", name="Fit").click()
    expect(estimates(page)).to_contain_text("b = 2.00")
    return page


def test_the_keyboard_alone_leads_from_a_file_to_a_figure(page):
    def tab_to(selector, key="Tab"):
        for _ in range(60):
            page.keyboard.press(key)
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"{selector} cannot be reached.")

    with page.expect_file_chooser() as chooser:
        tab_to("#open-data")
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "line.csv", "mimeType": "text/csv", "buffer": ROWS.encode()})
    expect(page.locator("#data-size")).to_have_text("8 rows")
    tab_to("#open-templates")
    page.keyboard.press("Enter")
    expect(page.locator("#template-y")).to_have_value("y")
    page.keyboard.press("Enter")
    expect(estimates(page)).to_contain_text("slope = 2.0")
    tab_to("#tab-estimates")
    page.keyboard.press("ArrowRight")
    tab_to("[name=x_label]")
    page.keyboard.type("Dose <b>")
    expect(page.locator("#view-plot .body:not(.stale) code")).to_contain_text("Dose <b>")
    tab_to("#view-plot .row button")
    name, figure = downloaded(page, lambda: page.keyboard.press("Enter"))
    assert name == "line-figure.svg" and b">Dose &lt;b&gt;<" in figure


def test_a_pin_unknowns_and_a_figure_are_saved_and_reopened(fitted, tab):  # noqa: F811
    page = fitted
    page.get_by_role("button", name="Pin this fit").click()
    page.fill("#text", LINE.replace("b * x, 0.1", "b * sqrt(x), 3"))
    open_tool(page, "Compare")
    page.get_by_label("Name of pin 1").fill("straight")
    expect(answer(page, "compare")).to_contain_text("straight predicts these data clearly better than Current")
    page.get_by_role("button", name="Bring back").click()
    expect(page.locator("#text")).to_have_value(LINE)

    open_tool(page, "Unknowns")
    page.select_option("#panel-unknowns [name=question]", "table")
    samples = {
        "name": "samples.csv",
        "mimeType": "text/csv",
        "buffer": b"name,dilution,y\nfirst,10,6.1\nfirst,10,5.9\n",
    }
    page.set_input_files("#panel-unknowns [type=file]", samples)
    page.get_by_label("name", exact=True).check()
    read_off = re.compile(r"first\s*6\.1, 5\.9\s*(29\.9|30\.0)")
    expect(answer(page, "unknowns")).to_contain_text(read_off)
    assert "first" in download(page, "The table")[1]
    open_tool(page, "Figure")
    page.get_by_label("Size in mm").fill("8")
    expect(page.locator("#view-plot .problem")).to_contain_text("“Size in mm” is in millimetres")

    name, saved = download_bytes(page, "Save work")
    page.get_by_role("tab", name="Compare").click()
    page.get_by_role("button", name="Unpin").click()
    drop(page, {"other.model": "# other", "other.csv": "z\n1\n"})
    expect(page.locator("#data-name")).to_have_text("other.csv")
    page.set_input_files("#work-input", {"name": name, "mimeType": "application/zip", "buffer": saved})
    expect(page.locator("#text")).to_have_value(LINE)
    expect(page.get_by_label("Name of pin 1")).to_have_value("straight")
    expect(page.get_by_label("Size in mm")).to_have_value("8")
    open_tool(page, "Unknowns")
    expect(answer(page, "unknowns")).to_contain_text(read_off)
    page.set_viewport_size({"width": 360, "height": 740})
    for tool in ("Figure", "Compare", "Unknowns", "Plan"):
        open_tool(page, tool)
        assert not tab.overflows(), tool


def test_a_plan_waits_for_its_button_and_is_dimmed_by_an_edit(fitted):
    page = fitted
    open_tool(page, "Plan")
    page.get_by_role("button", name="Work it out").click()
    expect(page.locator("#view-plan .problem")).to_have_text("Fill in “Quantity” and “Goal” first.")
    page.select_option("[name=quantity]", "b")
    # The interval is 1.96 × 0.1 / √(204 n), where n counts the pilot too.
    page.get_by_label("Goal").fill("0.0075")
    page.keyboard.press("Enter")
    expect(answer(page, "plan")).to_contain_text("Measure 3 replicates")
    assert len(download(page, "The rows to measure")[1].partition("x,y")[2].split()) == 3 * 8
    page.get_by_label("Goal").fill("1%")
    expect(page.locator("#view-plan .body.stale .verdict")).to_be_visible()


def test_each_well_gets_a_fit_on_a_plate_that_can_be_clicked(page, tab):  # noqa: F811
    drop(page, {"wells.model": WELLS, "plate.csv": PLATE})
    expect(page.locator("#data-name")).to_have_text("plate.csv")
    page.get_by_text("One fit for each well").click()
    page.select_option("#by", "well")
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator(".plate .well")).to_have_text(["2.00", "5.00", "8.00", "?"])
    expect(shown_command(page)).to_contain_text("--by well")
    expect(page.locator("#pin")).to_be_disabled()

    page.get_by_role("button", name="A1, 2.00, passed").click()
    expect(page.locator("#view-group .body:not(.stale) .estimates")).to_contain_text("mu = 2.00 ± 0.71")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#view-group .body:not(.stale) .estimates")).to_contain_text("mu = 8.00 ± 0.71")
    page.get_by_role("button", name="B2, no fit").click()
    expect(page.locator("#view-group .problem")).to_contain_text('"oops" is not a number')
    page.set_viewport_size({"width": 360, "height": 740})
    assert not tab.overflows()
    names = zipfile.ZipFile(io.BytesIO(download_bytes(page, "Figures and tables")[1])).namelist()
    assert {"groups.csv", "figures/map.pdf"} <= set(names)


def test_a_pins_lost_file_goes_back_to_the_pin(page, server, tab):  # noqa: F811
    pinned = {"pinned.csv": ROWS + "9,18.1\n"}
    drop(page, {"line.model": LINE, **pinned})
    expect(page.locator("#data-name")).to_have_text("pinned.csv")
    open_tool(page, "Estimates")
    page.get_by_role("button", name="Pin this fit").click()
    open_data(page, ROWS.encode(), "current.csv")
    expect(page.locator("#data-size")).to_have_text("8 rows")
    shelf = server.routes.shelf
    del shelf._uploads[DataFile("pinned.csv", pinned["pinned.csv"].encode()).key]  # As a restart does.
    open_tool(page, "Compare")
    expect(page.locator("#view-compare .problem")).to_contain_text("again: pinned.csv.")
    drop(page, pinned)
    expect(answer(page, "compare")).to_contain_text("cannot be scored")
    expect(page.locator("#data-name")).to_have_text("current.csv")
    tab.errors.clear()
