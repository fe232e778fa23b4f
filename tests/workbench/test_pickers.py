"""The columns that the page offers for a template."""

import re

from browser import engine, tab  # noqa: F401
from lab_tables import CASES
from workbench.page_actions import expect, open_data

from chalkfit.templates.catalogue import TEMPLATES


def test_the_pickers_follow_the_template_until_the_user_chooses(page):
    table = CASES["drugs on every plate"].table()
    rows = [list(table), *zip(*table.values(), strict=True)]
    open_data(page, "\n".join(",".join(map(str, row)) for row in rows).encode())
    page.get_by_role("button", name="Template…", exact=True).click()

    def shown(role):
        return expect(page.locator(f"#template-{role} option:checked"))

    page.get_by_role("radio", name="Hill curve").check()
    for role, header in {"x": "Dose", "y": "y", "group": "Drug", "within": "Plate"}.items():
        shown(role).to_have_text(header)
    expect(page.locator("#template-choices")).to_contain_text('"Plate" are not independent')

    page.select_option("#template-within", label="None")
    page.get_by_role("radio", name="Line with errors in x").check()
    expect(page.locator("#template-problem")).to_contain_text("errors of x are not known")
    shown("within").to_have_text("None")
    page.fill("#template-dx", "0.25")
    expect(page.locator("#template-problem")).to_be_hidden()
    page.get_by_role("button", name="Write the model").click()
    expect(page.locator("#templates")).to_be_hidden()
    text = page.input_value("#text")
    assert "dx = 0.25" in text and 'data group = "Drug"' in text and "hierarchy" not in text


def test_times_in_doubt_and_a_mechanisms_amount_are_settled_in_the_dialog(page):
    rows = "".join(f"{n}/1/2026,{5 * 0.8**n - 5 * 0.4**n + 0.01 * (-1) ** n:.2f}\n" for n in range(1, 12))
    open_data(page, f"Date,conc\n{rows}".encode())
    page.get_by_role("button", name="Template…", exact=True).click()
    assert page.locator("#template-list path[d^=M]").count() == len(TEMPLATES)
    page.get_by_role("radio", name="Oral dosing").check()
    page.get_by_role("button", name="Read it as day/month/year").click()
    expect(page.locator("#template-choices")).to_contain_text("with “Dose or concentration”")
    page.get_by_label("Dose or concentration").fill("25")
    expect(page.locator("#template-choices")).to_contain_text("single dose")
    page.get_by_role("button", name="Write the model").click()
    expect(page.locator("#text")).to_have_value(re.compile(r'"Date" as "day/month/year" in days.*dose = 25\n', re.S))
