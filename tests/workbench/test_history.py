"""No text is lost, and the user's last action wins."""

import hashlib
import json
import struct

import pytest
from browser import chromium_only, engine, tab  # noqa: F401
from workbench.page_actions import MEAN, download, drop, estimates, expect, open_data, open_example

MINE = "# a week's thought\n" + MEAN
OTHER = "# something else altogether\n"


@pytest.fixture
def visit(tab, server):  # noqa: F811
    """Opens a new tab. With a file's text, it is as after a restart with that file."""
    context, errors = tab.page.context, []
    context.on("weberror", lambda error: errors.append(str(error.error)))
    # Every change of the text would have the priors drawn, which no test here looks at.
    context.route("**/api/jobs/priors", lambda route: route.fulfill(body=""))
    start = context.request.get(server.address + "api/start").json()

    def new_tab(on_disk=None, name="mine.model"):
        page = context.new_page()
        if on_disk is not None:
            served = start | {"work": start["work"] | {"name": name, "text": on_disk}}
            page.route("**/api/start", lambda route: route.fulfill(json=served))
        page.goto(server.address)
        expect(page.locator("#text")).to_be_editable()
        return page

    yield new_tab
    assert errors == []


def history(page):
    """The texts, newest first, gone through with the keyboard."""
    page.get_by_role("button", name="History…").click()
    expect(page.locator("#history")).to_be_visible()
    choices, texts = page.locator("#history-list input"), []
    choices.first.check()
    for _ in range(choices.count()):
        texts.append(page.locator("#history-text").text_content())
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Escape")
    return texts


def bring_back(page, hint, action="Use this text"):
    page.get_by_role("button", name="History…").click()
    page.locator("#history-list label", has_text=hint).first.click()
    page.get_by_role("button", name=action).click()


def hold(page, pattern):
    """Holds up the next such request, and gives the function that lets it through."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)

    def release():
        (route,) = held
        route.fulfill(response=route.fetch())
        page.evaluate("fetch('api/alive').then((response) => response.json())")  # It comes after the held answer.

    return release


def test_an_older_tab_overwrites_nothing(visit):
    older = visit()
    older.fill("#text", OTHER)
    newer = visit()
    newer.fill("#text", MINE)
    newer.close()
    older.get_by_text("Method and intervals").click()
    older.select_option("#level", "0.9")
    expect(visit().locator("#text")).to_have_value(MINE)

    older.reload()
    expect(older.locator("#text")).to_have_value(OTHER)
    expect(older.locator("#undo")).to_contain_text("There is a newer text")
    older.fill("#text", OTHER + "# more\n")
    assert history(visit())[:2] == [OTHER + "# more\n", MINE]


def test_a_duplicated_tab_has_a_draft_of_its_own(visit):
    first = visit()
    first.fill("#text", MEAN)
    with first.expect_popup() as opened:
        first.evaluate("window.open(location.href)")  # Like a duplicate, it gets a copy of the tab's storage.
    expect(opened.value.locator("#text")).to_have_value(MEAN)
    first.fill("#text", MEAN + "# first\n")
    opened.value.fill("#text", MEAN + "# twin\n")
    assert {MEAN + "# first\n", MEAN + "# twin\n"} <= set(history(visit()))


def test_the_model_and_its_data_come_back_after_two_examples(visit):
    page = visit()
    open_data(page, b"y\n1\n2\n3\n6\n90\n")
    page.get_by_text("Rows and missing cells").click()
    page.fill("#where", "y < 50")
    page.fill("#text", MINE)
    open_example(page, "tubulin.model")
    open_example(page, "spindle.model")
    page.reload()
    bring_back(page, "a week's thought")
    expect(page.locator("#text")).to_have_value(MINE)
    expect(page.locator("#data-name")).to_have_text("spindle.csv")
    bring_back(page, "data.csv", "Use it with its data")
    expect(estimates(page)).to_contain_text("mu = 3.00 ± 0.50")


def write_template(page):
    page.get_by_role("button", name="Template…", exact=True).click()
    page.get_by_role("button", name="Write the model").click()


def put_in_a_prior(page):
    page.get_by_role("tab", name="Distributions").click()
    expect(page.locator("#written")).not_to_be_empty()
    page.get_by_label("Name of the parameter").fill("mu")
    page.get_by_role("button", name="Put into the model").click()


def erase_key_by_key(page):
    for _ in MINE:
        page.keyboard.press("Backspace")


@pytest.mark.parametrize(
    "overwrite",
    [
        write_template,
        put_in_a_prior,
        erase_key_by_key,
        pytest.param(lambda page: drop(page, {"other.model": OTHER}), id="drop"),
        pytest.param(lambda page: page.fill("#text", OTHER), id="paste"),
    ],
)
def test_what_is_overwritten_is_in_the_history(visit, overwrite):
    page = visit()
    page.fill("#text", MINE)
    overwrite(page)
    expect(page.locator("#text")).not_to_have_value(MINE)
    open_example(page, "tubulin.model")
    page.close()
    assert MINE in history(visit())


def test_typing_makes_a_version_at_a_rest_and_not_at_each_key(visit):
    page = visit()
    page.clock.set_fixed_time("2030-01-01T10:00:00")
    page.locator("#text").press_sequentially("# onr")
    page.keyboard.press("Backspace")
    page.keyboard.type("e")
    page.clock.set_fixed_time("2030-01-01T10:05:00")
    page.keyboard.type(" two")
    assert history(page) == ["# one two\n", "# one\n"]


def test_a_filter_outlives_the_data_that_it_was_for(visit):
    page = visit()
    open_data(page, b"y\n1\n2\n")
    page.get_by_text("Rows and missing cells").click()
    page.fill("#where", "y < 50")
    open_data(page, b"y\n3\n4\n", "next.csv")
    expect(page.locator("#where")).to_have_value("")
    bring_back(page, "model.model", "Use it with its data")
    expect(page.locator("#where")).to_have_value("y < 50")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_edits_after_saving_over_the_file_outlive_a_restart(visit, line_end):
    page = visit(MEAN)
    page.fill("#text", MINE)
    saved = download(page, "Model file")[1].replace("\n", line_end)
    page.fill("#text", MINE + "# after saving\n")
    page.close()
    page = visit(saved)
    expect(page.locator("#text")).to_have_value(MINE + "# after saving\n")
    expect(visit(saved, "a copy.model").locator("#text")).to_have_value(MINE)
    page.get_by_role("button", name="Back to the file").click()
    expect(visit(saved).locator("#text")).to_have_value(MINE)
    assert MINE + "# after saving\n" in history(page)


def test_a_file_that_was_changed_elsewhere_is_shown_and_the_edits_are_offered(visit):
    visit(MEAN).fill("#text", MINE)
    expect(visit(MEAN).locator("#text")).to_have_value(MINE)
    page = visit(OTHER)
    expect(page.locator("#text")).to_have_value(OTHER)
    page.get_by_role("button", name="Show it").click()
    page.get_by_role("button", name="Use this text").click()
    expect(page.locator("#text")).to_have_value(MINE)


def single_copy(name, on_disk, text):
    """The key and the value under which a workbench without a history kept its work."""
    digest = struct.unpack("<8I", hashlib.sha256((name + on_disk).encode()).digest())
    data = {"data": None, "sheet": None, "missing": [], "where": None}
    work = {"text": text, "name": name, **data, "method": "auto", "level": 0.9}
    kept = {"given": json.dumps(data, separators=(",", ":")), "work": work}
    return ["chalkfit " + "-".join(map(str, digest)), json.dumps(kept)]


def test_work_that_was_kept_without_a_history_is_found(visit):
    page = visit()
    lasting = [single_copy("model.model", "", MINE), single_copy("gone.model", MEAN, OTHER), ["chalkfit 1", "{"]]
    page.evaluate("(items) => items.forEach((item) => localStorage.setItem(...item))", lasting)
    page.evaluate("(item) => sessionStorage.setItem(...item)", single_copy("model.model", "", "# this tab's\n"))
    later = visit()
    expect(later.locator("#text")).to_have_value(MINE)
    expect(later.locator("#level")).to_have_value("0.9")
    page.reload()
    expect(page.locator("#text")).to_have_value("# this tab's\n")
    assert sorted(history(later)) == sorted([MINE, OTHER, "# this tab's\n"])


def test_work_from_before_ranges_and_joins_keeps_its_data_and_filter(visit, tab, server):  # noqa: F811
    page = visit()
    data = tab.page.context.request.post(server.address + "api/files?name=old.csv", data=b"y\n1\n3\n90\n").json()
    key, kept = single_copy("model.model", "", MINE)
    kept = json.loads(kept)
    kept["work"] |= {"data": data, "where": "y < 50"}
    page.evaluate("(item) => localStorage.setItem(...item)", [key, json.dumps(kept)])
    later = visit()
    expect(estimates(later)).to_contain_text("mu = 2.00 ± 0.71")
    assert history(later) == [MINE]


@chromium_only
def test_full_storage_is_said_and_loses_nothing(visit, tab, server):  # noqa: F811
    devtools = tab.page.context.new_cdp_session(tab.page)
    origin = {"origin": server.address.rsplit("/", 2)[0]}
    devtools.send("Storage.overrideQuotaForOrigin", origin | {"quotaSize": 1})
    page = visit()
    page.fill("#text", MINE)
    page.fill("#text", OTHER)
    expect(page.locator("#unsafe")).to_contain_text("cannot keep your text")
    page.click("#text")  # A browser asks before leaving only a page that was touched.
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    expect(page.locator("#text")).to_have_value(OTHER)
    assert (asked, history(page)) == (["beforeunload"], [OTHER, MINE])

    devtools.send("Storage.overrideQuotaForOrigin", origin)
    page.fill("#text", OTHER + "# more\n")
    expect(page.locator("#unsafe")).to_be_hidden()
    assert history(visit()) == [OTHER + "# more\n", OTHER, MINE]


def test_the_page_works_with_storage_switched_off(visit, tab):  # noqa: F811
    tab.page.context.add_init_script(
        """for (const name of ["indexedDB", "localStorage", "sessionStorage"]) {
          Object.defineProperty(window, name, { get() { throw new DOMException("Denied", "SecurityError"); } });
        }"""
    )
    page = visit()
    page.fill("#text", MINE)
    expect(page.locator("#unsafe")).to_be_visible()
    open_example(page, "tubulin.model")
    assert MINE in history(page)


@chromium_only
@pytest.mark.parametrize(
    ("later", "name"),
    [
        (lambda page: drop(page, {"small.csv": "y\n1\n2\n"}), "small.csv"),
        (lambda page: open_example(page, "tubulin.model"), "tubulin.csv"),
    ],
    ids=["upload", "example"],
)
def test_a_slow_upload_does_not_replace_later_data(visit, later, name):
    page = visit()
    release = hold(page, "**/api/files?name=large.csv")
    drop(page, {"large.csv": "y\n7\n8\n9\n"})
    later(page)
    expect(page.locator("#data-name")).to_have_text(name)
    release()
    assert page.text_content("#data-name") == name


def test_a_slow_model_file_does_not_replace_a_later_text(visit):
    page = visit()
    page.evaluate("() => { File.prototype.text = () => new Promise((resolve) => (window.finish = resolve)); }")
    drop(page, {"slow.model": OTHER})
    page.fill("#text", MINE)
    page.evaluate("(text) => finish(text)", OTHER)
    assert page.input_value("#text") == MINE


@chromium_only
def test_a_slow_template_does_not_replace_a_later_text(visit):
    page = visit()
    release = hold(page, "**/api/jobs/template")
    write_template(page)
    drop(page, {"later.model": MINE})
    expect(page.locator("#text")).to_have_value(MINE)
    release()
    assert page.input_value("#text") == MINE


def test_the_history_fits_a_narrow_window(visit):
    page = visit()
    page.set_viewport_size({"width": 360, "height": 740})
    drop(page, {"long" * 30 + ".model": "# " + "wide" * 100 + "<img src=x>"})
    page.get_by_role("button", name="History…").click()
    expect(page.locator("#history-text")).to_contain_text("<img src=x>")
    assert page.locator("#history").evaluate("(dialog) => dialog.scrollWidth <= dialog.clientWidth")
