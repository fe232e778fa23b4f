"""Takes the manual's pictures of the workbench. It needs Playwright, and Chromium on PATH.

Run: python scripts/workbench_pictures.py
"""

import io
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from chalkfit.workbench.serving import running
from chalkfit.workbench.work import PieceOfWork

ROOT = Path(__file__).parent.parent
GROWTH = ROOT / "examples" / "growth"


def save(name, screenshot):
    # A palette makes the file a third of the size.
    picture = Image.open(io.BytesIO(screenshot)).convert("RGB").quantize(256, dither=Image.Dither.NONE)
    picture.save(ROOT / "docs" / "images" / f"{name}.png", optimize=True)


def top_of_the_results(page, height):
    return page.screenshot(clip=page.locator(".outputs").bounding_box() | {"height": height})


def main():
    with running(PieceOfWork(), port=0) as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1040}, device_scale_factor=1.25)
        page.goto(server.address)
        page.wait_for_selector(".welcome")
        page.set_input_files("#data-input", GROWTH / "growth.txt")
        page.wait_for_selector("#view-data .account")
        page.click("#cell-C8")
        page.click("#cell-F8", modifiers=["Shift"])
        save("workbench_sheet", top_of_the_results(page, 510))

        page.set_input_files("#model-input", GROWTH / "each_well.model")
        page.get_by_text("One fit for each well").click()
        page.select_option("#by", "well")
        page.get_by_role("tab", name="Fit").click()
        page.locator(".body:not(.stale) .well").nth(2).click()
        page.wait_for_selector("#view-fit[aria-busy=false] #view-group img")
        save("workbench_plate", top_of_the_results(page, 560))

        page.get_by_text("One fit for each well").click()
        page.click("#open-examples")
        page.locator("#examples").get_by_role("button", name="tubulin.model").click()
        page.get_by_role("button", name="Dismiss").click()
        page.get_by_text("How to write a model").click()
        page.wait_for_selector("#view-fit[aria-busy=false] .estimates")
        page.evaluate("document.activeElement.blur()")
        save("workbench", page.screenshot())


if __name__ == "__main__":
    main()
