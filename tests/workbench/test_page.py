"""The page in a headless browser, as someone without a terminal uses it."""

import os
import re
import signal

from browser import chromium_only, engine, tab  # noqa: F401
from tables.workbook_files import xlsx
from workbench.page_actions import MEAN, download, drop, estimates, expect, open_data, open_example, shown_command


def test_from_a_file_through_a_template_to_a_report(page, tab):  # noqa: F811
    page.unroute_all()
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
    page.select_option("#join-sheet", "first, and 'old'")
    expect(page.get_by_label("Sheet or cells of plates.xlsx")).to_have_value("first, and 'old'")
    page.get_by_role("button", name="Remove plates.xlsx").click()
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator("#view-fit .problem")).to_contain_text('"failed" is not a number')
    page.get_by_text("Rows and missing cells").click()
    page.get_by_label("Marks of a missing cell").fill("failed; -999")
    page.get_by_label("Use only rows where").fill("day == 1")
    expect(estimates(page)).to_contain_text("mu = 2.00 ± 0.71")
    expect(page.locator("#data-size")).to_have_text("3 of 4 rows")
    expect(shown_command(page)).to_contain_text("--sheet second --missing failed --missing -999 --where")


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


@chromium_only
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


def test_the_lines_of_a_check_are_put_in_with_one_click(page, tab):  # noqa: F811
    rows = "".join(f"{n // 5},{3 * (n // 5 % 3) + (n * 7 % 5) / 2}\n" for n in range(40))
    text = MEAN.replace("(mu, 1)", "(mu, 1)  # mine")
    drop(page, {"mean.model": text, "values.csv": f"litter,y\n{rows}"})
    expect(page.locator("#data-name")).to_have_text("values.csv")
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator("#view-fit .remedy code")).to_contain_text("litter_shift[litter] ~ Normal(0, litter_sd)")
    page.set_viewport_size({"width": 360, "height": 740})
    assert not tab.overflows()

    apply = page.get_by_role("button", name="Put these lines into the model")
    page.fill("#text", text + "(")
    apply.click()
    expect(page.locator("#notice")).to_contain_text("as it was before")
    page.fill("#text", text)
    expect(estimates(page)).to_be_visible()
    apply.click()
    expect(estimates(page)).to_contain_text("litter_sd = ")
    assert re.match(
        r"data y\ndata litter\nmu ~ .*litter_shift\[litter\], 1\)  # mine\n$", page.input_value("#text"), re.S
    )
    expect(apply).to_have_count(0)


def test_a_remedy_names_a_control_and_can_be_applied(page):
    drop(
        page,
        {"mean.model": "data y\ns ~ HalfNormal(9)\ny ~ Normal(0, s)", "v.csv": "Time (min),y\n5,9\n10,1\n20,lost\n"},
    )
    expect(page.locator("#data-name")).to_have_text("v.csv")
    page.get_by_text("Rows and missing cells").click()
    page.get_by_label("Use only rows where").fill("Time (min) >= 10")
    page.get_by_text("method and intervals").click()
    page.select_option("#method", "exact")
    page.get_by_role("tab", name="Fit").click()
    expect(page.locator("#view-fit .problem")).to_contain_text('add "lost" to “Marks of a missing cell”')
    page.locator("#view-fit").get_by_role("button", name='Take "lost" as missing').click()
    page.locator("#view-fit").get_by_role("button", name="Use the method “A grid”").click()
    expect(shown_command(page)).to_contain_text(re.compile(r"--missing lost --where ['\"]Time \(min\) >= 10['\"]"))
    expect(page.locator("#data-size")).to_have_text("2 of 3 rows")
    expect(page.locator("#method")).to_have_value("grid")


def test_the_editor_colours_every_statement_but_no_name_like_a_keyword(page):
    page.fill("#text", "w ~ Drift(start, 1) along t within well\nstart ~ LKJ(2)\nx[row] = `at` * unit")
    expect(page.locator("#mirror .is-family")).to_have_text(["Drift", "LKJ"])
    expect(page.locator("#mirror .is-keyword")).to_have_text(["~", "along", "within", "~", "row"])
