"""The page in headless Chromium, as someone without a terminal uses it."""

import os
import re
import signal

import pytest
from browser import chromium, tab  # noqa: F401
from tables.workbook_files import xlsx
from workbench.page_actions import MEAN, download, drop, estimates, expect, open_data, open_example


@pytest.fixture
def page(tab, server):  # noqa: F811
    tab.page.goto(server.address)
    expect(tab.page.locator(".welcome")).to_be_visible()
    yield tab.page
    assert tab.errors == []
    assert all(address.startswith(server.address) for address in tab.requests)


def test_from_a_file_through_a_template_to_a_report(page, tab):  # noqa: F811
    header = "<img src=x onerror=alert(1)> (mV)"
    rows = "".join(f"{x},{3 + 2 * x + 0.1 * (-1) ** x}\n" for x in range(12))
    open_data(page, f"time (s),{header}\n{rows}".encode(), "<b>run.csv")
    expect(page.locator("#view-data .columns")).to_contain_text(header)
    expect(page.locator("#view-data img").first).to_be_visible()

    page.get_by_role("button", name="Template…", exact=True).click()
    expect(page.get_by_label("y, what you measured")).to_have_value(header)
    page.keyboard.press("Enter")
    expect(estimates(page)).to_contain_text(re.compile(r"slope = (1\.99|2\.00)\d* ± 0\.01\d* mV/s"))
    expect(page.locator("#view-fit img").first).to_be_visible()
    page.get_by_role("tab", name="Priors").click()
    expect(page.locator("#view-priors .priors")).to_contain_text("expected before fitting")
    expect(page.locator("#view-priors img").first).to_be_visible()
    assert page.locator("img[src=x], #data-name b").count() == 0

    assert download(page, "Model file") == ("line.model", page.input_value("#text"))
    name, report = download(page, "Report")
    assert (name, "slope" in report, header in report) == ("line-report.html", True, False)
    page.set_viewport_size({"width": 360, "height": 740})
    for view in ("Data", "Priors", "Fit", "Distributions"):
        page.get_by_role("tab", name=view).click()
        assert not tab.overflows(), view


def test_an_error_shows_at_its_line_until_it_is_repaired(page):
    drop(page, {"mean.model": MEAN, "values.csv": "y\n1\n2\n3\n6\n"})
    expect(page.locator("#data-name")).to_have_text("values.csv")
    page.get_by_role("tab", name="Fit").click()
    expect(estimates(page)).to_contain_text("mu = 3.00 ± 0.50")
    page.fill("#text", MEAN.replace("(mu, 1)", "(muu, 2)"))
    expect(page.locator("#model-problem")).to_have_text("Line 3unknown name 'muu'. Did you mean 'mu'?")
    expect(page.locator(".faulty .marked")).to_have_text("muu")
    expect(estimates(page)).to_have_count(0)
    expect(page.locator("#download-report")).to_be_disabled()

    page.get_by_role("button", name="Line 3").click()
    page.keyboard.type("mu")
    expect(estimates(page)).to_contain_text("mu = 3.0 ± 1.0")
    expect(page.locator("#model-problem")).to_be_empty()
    page.reload()
    expect(estimates(page)).to_contain_text("mu = 3.0 ± 1.0")

    page.fill("#text", "data y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b, 1)\n")
    expect(page.locator("#view-fit .verdict.fail")).to_contain_text("Do not trust these numbers")


def test_a_workbook_with_its_sheet_missing_cells_and_a_filter(page):
    rows = [["y", "day"], [1, 1], [3, 1], ["failed", 1], [90, 2]]
    open_data(page, xlsx({"first, and 'old'": [["y"], [7], [8]], "second": rows}), "plates.xlsx")
    expect(page.locator("#view-data .account")).to_contain_text('sheet "second"')
    expect(page.locator("#sheets button")).to_have_text(["first, and 'old'", "second"])
    expect(page.locator("#sheets [aria-pressed=true]")).to_have_text("second")
    page.fill("#text", MEAN)
    expect(page.locator("#data-problem")).to_contain_text("Choose one")
    expect(page.locator("#sheets [aria-pressed=true]")).to_have_count(0)
    page.get_by_role("button", name="second").click()
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator("#view-fit .problem")).to_contain_text('"failed" is not a number')
    page.get_by_text("Rows and missing cells").click()
    page.get_by_label("Marks of a missing cell").fill("failed; -999")
    page.get_by_label("Use only rows where").fill("day == 1")
    expect(estimates(page)).to_contain_text("mu = 2.00 ± 0.71")
    expect(page.locator("#data-size")).to_have_text("3 of 4 rows")
    expect(page.locator("#command")).to_contain_text("--sheet second --missing failed --missing -999 --where")


def test_the_explorer_works_by_keyboard_and_without_data(page):
    page.fill("#text", 'k ~ Gamma(ln(9),  # (old\n  2) unit "s"  # kept\n')
    page.get_by_role("tab", name="Fit").press("ArrowRight")
    page.get_by_label("Family").select_option("LogNormal")
    expect(page.locator("#written")).to_have_text("~ LogNormal(1, 0.5)")
    curve = page.locator("#density .line").get_attribute("d")
    page.locator("#slider-mu").press("ArrowRight")
    expect(page.locator("#written")).to_have_text("~ LogNormal(1.05, 0.5)")
    assert page.locator("#density .line").get_attribute("d") != curve

    page.get_by_label("95% between").fill("0")
    page.keyboard.press("Tab")
    page.keyboard.type("90\n")
    expect(page.locator("#family-problem")).to_contain_text("must start above 0")
    expect(page.get_by_role("button", name="Put into the model")).to_be_disabled()
    page.get_by_label("95% between").fill("5")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value of sigma")).to_have_value(re.compile(r"0\.737"))
    for name in ("k", "length"):
        page.get_by_label("Name of the parameter").fill(name)
        page.keyboard.press("Enter")
    expect(page.locator("#text")).to_have_value(
        'k ~ LogNormal(5 to 90) unit "s"  # kept\nlength ~ LogNormal(5 to 90)\n'
    )
    page.get_by_role("tab", name="Priors").click()
    expect(page.locator("#view-priors .body:not(.stale) tbody tr").last).to_contain_text("21.2")


def test_an_example_can_be_undone(page):
    page.fill("#text", "# my own work")
    open_example(page, "tubulin.model")
    expect(estimates(page)).to_contain_text("gamma = ")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#text")).to_have_value("# my own work")
    expect(page.locator("#drop-hint")).to_be_visible()


def test_a_crashed_fit_loses_nothing(page, server, slow):
    text, content = slow[0] + "# to be ended\n", slow[1]
    open_data(page, content)
    page.fill("#text", text)
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator("#activity")).to_contain_text(re.compile("Searching|Sampling"))
    (worker,) = (w for w in list(server.pool.workers) if w.fitted and w.fitted.text == text)
    os.kill(worker.process.pid, signal.SIGTERM)
    expect(page.locator("#view-fit .problem")).to_contain_text("ended unexpectedly")
    expect(page.locator("#text")).to_have_value(text)
    page.fill("#text", MEAN)
    expect(estimates(page)).to_contain_text("± 0.0032")


def test_the_text_outlives_the_server(page, tab):  # noqa: F811
    page.context.set_offline(True)
    page.fill("#text", MEAN)
    expect(page.locator("#lost")).to_contain_text("Your text is safe")
    assert download(page, "Model file")[1] == MEAN
    page.context.set_offline(False)
    page.fill("#text", MEAN + "# more")
    expect(page.locator("#lost")).to_be_hidden()
    assert all("ERR_INTERNET_DISCONNECTED" in error for error in tab.errors)
    tab.errors.clear()

    later = page.context.new_page()
    later.goto(page.url)
    expect(later.locator("#text")).to_have_value(MEAN + "# more")


def test_the_lines_of_a_check_can_be_copied(page, tab):  # noqa: F811
    rows = "".join(f"{n // 5},{3 * (n // 5 % 3) + (n * 7 % 5) / 2}\n" for n in range(40))
    drop(page, {"mean.model": MEAN, "values.csv": f"litter,y\n{rows}"})
    page.get_by_role("tab", name="Fit").click()
    lines = page.locator("#view-fit .remedy code")
    expect(lines).to_contain_text("litter_shift[litter] ~ Normal(0, litter_sd)")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the lines").click()
    assert page.evaluate("navigator.clipboard.readText()") == lines.text_content() + "\n"
    page.set_viewport_size({"width": 360, "height": 740})
    assert not tab.overflows()
