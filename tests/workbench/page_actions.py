"""What a user does on the page."""

import pytest
from browser import downloaded

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

MEAN = "data y\nmu ~ Normal(0, 100)\ny ~ Normal(mu, 1)\n"


def open_data(page, content, name="data.csv"):
    page.set_input_files("#data-input", {"name": name, "mimeType": "text/csv", "buffer": content})
    expect(page.locator("#data-name")).to_have_text(name)


def drop(page, files):
    carried = page.evaluate_handle("new DataTransfer()")
    carried.evaluate(
        "(to, files) => files.forEach(([name, text]) => to.items.add(new File([text], name)))",
        [*map(list, files.items())],
    )
    carried.evaluate(
        """(dataTransfer) => {
          const event = Object.assign(new Event("drop", { bubbles: true }), { dataTransfer });
          document.querySelector("main").dispatchEvent(event);
        }"""
    )


def estimates(page):
    return page.locator("#view-fit .body:not(.stale) .estimates")


def download_bytes(page, label):
    return downloaded(page, page.get_by_role("button", name=label, exact=True).click)


def download(page, label):
    name, content = download_bytes(page, label)
    return name, content.decode("utf-8-sig")


def shown_command(page):
    return page.locator("#view-fit .body:not(.stale) .command code")


def answer(page, tool):
    return page.locator(f"#view-{tool} .body:not(.stale)").first


def open_tool(page, name):
    page.get_by_role("tab", name="Fit").click()
    page.get_by_role("tab", name=name).click()


def confirm_uses(page, proposed):
    """In the dialog that asks what files are for."""
    expect(page.locator("#arrivals[open] #arrivals-use")).to_be_enabled()
    assert page.evaluate("document.activeElement.id") == "arrivals-use"
    assert page.locator("#arrivals select").evaluate_all("(all) => all.map((one) => one.value)") == proposed
    page.click("#arrivals-use")


def open_example(page, name):
    page.get_by_role("button", name="Example…").click()
    page.locator("#examples").get_by_role("button", name=name).first.click()
    expect(page.locator("#model-name")).to_have_text(name)
