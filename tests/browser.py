"""A headless browser for tests. Use it with `from browser import engine, tab  # noqa: F401`.

It is Chromium, unless the variable FIREFOX names a Firefox to use in its place.
"""

import os
import shutil
from dataclasses import dataclass, field
from typing import Any

import pytest

FIREFOX = os.environ.get("FIREFOX")
chromium_only = pytest.mark.skipif(bool(FIREFOX), reason="Only Chromium can be driven in this way.")

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_chromium():
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome", "chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def downloaded(page, act):
    """The name and the bytes of the file that the action downloads."""
    if not FIREFOX:
        with page.expect_download(timeout=60_000) as started:
            act()
        return started.value.suggested_filename, started.value.path().read_bytes()
    # Playwright does not hear of what a page makes Firefox save, so the folder is watched.
    folder = page.context.browser.downloads
    act()
    for _ in range(600):
        page.wait_for_timeout(100)
        files = list(folder.iterdir())
        if len(files) == 1 and files[0].suffix != ".part" and (content := files[0].read_bytes()):
            files[0].unlink()
            return files[0].name, content
    pytest.fail("Nothing was downloaded.")


@dataclass
class Tab:
    page: Any  # Playwright's
    errors: list[str] = field(default_factory=list)  # from the console, and uncaught exceptions
    requests: list[str] = field(default_factory=list)  # every address asked for, but for data: and blob:

    def overflows(self):
        """Whether the page scrolls sideways."""
        return self.page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which(FIREFOX) if FIREFOX else find_chromium()):
        assert not FIREFOX, f"There is no program {FIREFOX}."
        pytest.skip("No Chromium was found. Put it on PATH, or name it in the variable CHROMIUM.")
    with playwright.sync_playwright() as driver:
        if FIREFOX:  # This channel drives Firefox as Mozilla builds it.
            folder = tmp_path_factory.mktemp("downloads")
            browser = driver.firefox.launch(executable_path=path, channel="moz-firefox", downloads_path=folder)
            browser.downloads = folder
        else:
            browser = driver.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def tab(engine):
    context = engine.new_context(viewport={"width": 1280, "height": 900})
    opened = Tab(context.new_page())
    opened.page.on("console", lambda message: message.type == "error" and opened.errors.append(message.text))
    opened.page.on("pageerror", lambda error: opened.errors.append(str(error)))
    opened.page.on("request", lambda sent: sent.url.startswith(("data:", "blob:")) or opened.requests.append(sent.url))
    yield opened
    context.close()
