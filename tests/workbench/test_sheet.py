"""The file as a sheet: its outline, the cells that are chosen on it, and the columns that are marked."""

from dataclasses import replace
from functools import partial

import pytest
from browser import engine, tab  # noqa: F401
from tables.workbook_files import xlsx
from workbench.job_actions import events

import chalkfit
from chalkfit.workbench.requests import JobKind
from chalkfit.workbench.work import DataFile, Inputs

ROWS = b"".join(b"%d,%.1f,%.1f,%.1f\n" % (t, t + t % 2 / 5, t + t % 3 / 5, t + t % 4 / 5) for t in range(8))
EXPORT = b"Reader,simulated\n\ntime,north,south,west\n" + ROWS + b"\nResults\nWell,north,south,west\nMax,7.2,7.2,7.6\n"
SPANS = b"dose,WT,,KO,\n1,1.0,1.1,2.0,2.1\n2,2.0,2.1,4.0,4.2\n3,3.1,3.0,6.1,6.0\n"


def inputs_with(content, text="", **options):
    return Inputs(text, data=DataFile("data.csv", content), **options)


def marked(inputs, area, across):
    return events(JobKind.MARK, inputs, "changed", area=area, marked_as=across)["changed"]


def test_cells_are_chosen_with_the_mouse_and_columns_marked_with_the_keys(page):
    from workbench.page_actions import estimates, expect, open_data, shown_command

    open_data(page, EXPORT)
    expect(page.locator(".read.top.left")).to_have_id("cell-A3")
    expect(page.locator(".read.bottom.right")).to_have_id("cell-D11")
    # In one step, since the cells are drawn anew whenever the sheet changes.
    place_of = "(id) => document.getElementById(id).getBoundingClientRect().toJSON()"
    first, last = (page.evaluate(place_of, cell) for cell in ("cell-A3", "cell-C9"))
    page.mouse.move(first["x"] + 9, first["y"] + 9)
    page.mouse.down()
    page.mouse.move(last["x"] + 9, last["y"] + 9, steps=3)
    page.mouse.up()
    page.get_by_role("button", name="Read these cells").click()
    expect(page.locator(".read.bottom.right")).to_have_id("cell-C9")
    expect(page.locator("#data-note")).to_contain_text("go on beyond A3:C9")

    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Replicates")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#text")).to_have_value('data y = columns("north", "south") by replicate\n')
    expect(page.locator("#cell-C5.stacked")).to_be_visible()

    page.get_by_role("button", name="Template…", exact=True).click()
    expect(page.locator("#template-choices")).to_contain_text("2 replicates")
    page.keyboard.press("Enter")
    expect(estimates(page)).to_contain_text("slope = ")
    expect(shown_command(page)).to_contain_text("--range A3:C9")

    open_data(page, EXPORT, "next.csv")
    page.get_by_role("button", name="Template…", exact=True).click()
    expect(page.locator("#template-y")).to_have_value('columns("north", "south", "west")')


def test_a_large_sheet_scrolls_to_its_end_and_can_be_turned(page):
    from workbench.page_actions import expect, open_data

    rows = (",".join([f"row {row}", *(str(row * 100 + column) for column in range(2, 61))]) for row in range(1, 301))
    open_data(page, "\n".join(rows).encode())
    page.click("#cell-B2")
    for key in ("Control+Shift+ArrowDown", "Control+Shift+ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#cell-BH300")).to_have_text("30060")
    expect(page.locator("#chosen-cells")).to_have_text("B2:BH300")
    assert page.locator("#grid [role=gridcell]").count() < 200
    page.get_by_role("button", name="Transpose").click()
    expect(page.locator("#data-size")).to_have_text("59 rows")
    expect(page.locator("#marks-title")).to_have_text("These rows are")


def test_the_sheet_is_there_when_no_table_can_be_read():
    ragged = inputs_with(b"x,y\n1,2\n3,4,5\n6,7\n8,9\n")
    with pytest.raises(chalkfit.DataError):
        events(JobKind.DATA, ragged, "data")
    for inputs in (ragged, replace(ragged, range="A")):
        cells = events(JobKind.CELLS, inputs, "cells")["cells"]
        assert (cells["rows"][2], cells["table"]) == (["3", "4", "5"], None)


def test_the_sheet_of_a_workbook_is_the_one_that_is_read():
    book = xlsx({"notes": [["by", "hand"]], "run": [["title"], [], ["x", "y"], [1, 2.5], [2, 4]]})
    cells = events(JobKind.CELLS, inputs_with(book), "cells")["cells"]
    assert (cells["sheet"], cells["table"], cells["rows"][3]) == ("run", (3, 1, 5, 2), ["1", "2.5"])


@pytest.mark.parametrize(
    ("content", "options", "area", "across", "line"),
    [
        (EXPORT, {}, "B1:D15", "group", 'columns("north", "south", "west") by group'),
        (SPANS, {}, "B1:E1", "replicate", 'columns("WT", "KO") by group'),
        (SPANS, {}, "D2:E3", "replicate", 'columns("KO") by replicate'),
        (
            b"t,0,1,2\nA1,1,2,3\nA2,2,3,5\nA3,1,1,2\n",
            {"transpose": True},
            "A3:A4",
            "well",
            'columns("A2", "A3") by well',
        ),
    ],
)
def test_marked_columns_become_a_line_of_the_model(content, options, area, across, line):
    assert marked(inputs_with(content, **options), area, across)["text"] == f"data y = {line}\n"


def test_a_new_text_keeps_to_the_table_that_is_shown():
    """The block of results has the same columns, and one called Well besides."""
    inputs = inputs_with(EXPORT)
    after = replace(inputs, **marked(inputs, "B4:D5", "well"))
    assert events(JobKind.DATA, after, "data")["data"]["size"] == "24 rows"
    drafted = events(JobKind.TEMPLATE, replace(after, range=None, text=""), "template", template="distribution")
    assert drafted["template"]["range"] == "A3:D11"
    line = partial(events, JobKind.TEMPLATE, after, "template", template="line")
    assert line(range_is_provisional=True)["template"]["range"] is None
    assert "range" not in line()["template"]  # The user's own may be there to cut a second file to this length.


@pytest.mark.parametrize(
    ("content", "area", "says"),
    [
        (b"x,Rep 1,Rep 2,Mean\n1,1,2,1.5\n2,3,5,4\n3,4,8,6\n", "B1:D2", "may sum up other columns"),
        (EXPORT, "B14:C15", "outside the table"),
        (EXPORT, "B4:B9", "two columns or more"),
        (b",1,2,3\nA,1,2,3\nB,4,5,6\n", "B2:C2", "list of its wells already"),
    ],
)
def test_what_cannot_be_marked_says_why(content, area, says):
    with pytest.raises(chalkfit.ChalkfitError, match=says):
        marked(inputs_with(content), area, "replicate")


@pytest.mark.parametrize(("across", "has_a_slope_each"), [("replicate", False), ("group", True)])
def test_a_template_takes_marked_columns_for_what_they_were_marked_as(across, has_a_slope_each):
    inputs = inputs_with(EXPORT)
    inputs = replace(inputs, **marked(inputs, "B3:C3", across))
    text = events(JobKind.TEMPLATE, inputs, "template", template="line")["template"]["text"]
    assert f'columns("north", "south") by {across}' in text
    assert ("slope[group]" in text) == has_a_slope_each
