"""The tab Distributions: what it shows is what it puts into the model."""

import re

import pytest
from browser import engine, tab  # noqa: F401
from workbench.page_actions import MEAN, expect


def test_the_explorer_works_by_keyboard_and_without_data(page):
    page.unroute_all()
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
    page.keyboard.type("90")
    expect(page.locator("#family-problem")).to_contain_text("must start above 0")
    page.get_by_role("button", name="Put into the model").click()
    expect(page.locator("#use-problem")).to_contain_text("Nothing was put in")
    page.get_by_label("95% between").fill("5")
    expect(page.get_by_label("Value of sigma")).to_have_value(re.compile(r"0\.737"))
    for name in ("k", "length"):
        page.get_by_label("Name of the parameter").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("#undo")).to_contain_text(f"now has {name} ~")
    expect(page.locator("#text")).to_have_value(
        'k ~ LogNormal(5 to 90) unit "s"  # kept\nlength ~ LogNormal(5 to 90)\n'
    )
    page.get_by_role("tab", name="Priors").click()
    expect(page.locator("#view-priors .body:not(.stale) tbody tr").last).to_contain_text("21.2")


def test_what_was_just_typed_is_what_is_put_in(page):
    page.fill("#text", MEAN)
    page.get_by_role("tab", name="Distributions").click()
    page.get_by_label("Name of the parameter").fill("mu")

    def type_and_put_in_at_once(typed):
        page.evaluate(
            """(typed) => {
              for (const [selector, value] of Object.entries(typed)) {
                Object.assign(document.querySelector(selector), { value }).dispatchEvent(new Event("input"));
              }
              document.querySelector("#use button").click();
            }""",
            typed,
        )

    page.get_by_label("Family").select_option("Gamma")
    expect(page.get_by_label("Value of rate")).to_have_value("1.5")
    shape = page.get_by_label("Value of shape").input_value()
    type_and_put_in_at_once({"[aria-label='Value of rate']": "4"})
    expect(page.locator("#text")).to_have_value(MEAN.replace("Normal(0, 100)", f"Gamma({shape}, 4)"))

    page.get_by_label("Family").select_option("LogNormal")
    type_and_put_in_at_once({"#low": "0.001", "#high": "1000"})
    wide = MEAN.replace("Normal(0, 100)", "LogNormal(0.001 to 1000)")
    expect(page.locator("#text")).to_have_value(wide)
    ticks = list(map(float, page.locator("#density text[text-anchor=middle]").all_text_contents()))
    assert len(ticks) > 3 and ticks[1] / ticks[0] == pytest.approx(ticks[-1] / ticks[-2])

    page.get_by_label("Family").select_option("HalfNormal")
    page.get_by_label("Name of the parameter").fill("y")
    type_and_put_in_at_once({"#low": "", "#high": "60"})
    expect(page.locator("#family-summary")).to_contain_text("95% lies from 0 to 60.0")
    expect(page.locator("#use-problem")).to_contain_text("y is a column of the data")
    assert page.input_value("#text") == wide
