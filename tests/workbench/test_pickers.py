"""The columns that the page offers for a template."""

from browser import chromium, tab  # noqa: F401
from lab_tables import CASES
from workbench.page_actions import expect, open_data


def test_the_pickers_follow_the_template_until_the_user_chooses(server, tab):  # noqa: F811
    page, table = tab.page, CASES["drugs on every plate"].table()
    rows = [list(table), *zip(*table.values(), strict=True)]
    page.goto(server.address)
    expect(page.locator(".welcome")).to_be_visible()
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
    assert tab.errors == []
