"""The time from an edit in the workbench to the new estimates, and to the first figure, for each example.

Usage: python benchmarks/workbench.py [EDITS]. It needs Playwright, and Chromium on PATH.
"""

import shutil
import statistics
import sys
import time

from playwright.sync_api import sync_playwright

from chalkfit.workbench.library import read_examples
from chalkfit.workbench.pool import SIZE
from chalkfit.workbench.serving import running
from chalkfit.workbench.work import PieceOfWork

# Timed inside the page, so that Playwright's own delays do not count.
EDIT = """async (comment) => {
  const until = async (selector) => {
    while (!document.querySelector(selector)) await new Promise((resolve) => setTimeout(resolve, 5));
    return (performance.now() - began) / 1000;
  };
  const began = performance.now();
  const text = document.getElementById("text");
  text.value += comment;
  text.dispatchEvent(new Event("input"));
  const times = [await until("#view-fit .body:not(.stale) .verdict"), await until("#view-fit figure:not(.stale)")];
  await until("#view-priors[aria-busy=false] .body:not(.stale) .verdict");
  return times;
}"""


def main(edits: int) -> None:
    with running(PieceOfWork(), port=0) as server, sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server.address)
        while len(server.pool.idle) < SIZE:
            time.sleep(0.1)
        print("| Example | Estimates (s) | First figure (s) |\n|---|---|---|")
        for name, example in read_examples().items():
            page.click("#open-examples")
            page.locator("#examples").get_by_role("button", name=example.title).click()
            times = [page.evaluate(EDIT, f"# {n}\n") for n in range(edits + 1)][1:]
            estimates, figure = map(statistics.median, zip(*times, strict=True))
            print(f"| {name} | {estimates:.2f} | {figure:.2f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
