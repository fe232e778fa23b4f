"""The command at the foot of a fit gives that fit's numbers, whatever lies on the disk."""

from dataclasses import replace

import pytest
from browser import downloaded, engine, tab  # noqa: F401
from support import typed

from chalkfit.shell import quoted_for_windows
from chalkfit.workbench.jobs.command import Commands
from chalkfit.workbench.requests import Originals
from chalkfit.workbench.serving import running
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork

MODEL = "data y\nmu ~ StudentT(3, 0, 100)\nsigma ~ HalfNormal(5)\ny ~ Normal(mu, sigma)\n"
TABLE = b"y,kind\n1,a  b\n2,a  b\n3,a  b\n6,a  b\n4,a  b\n2,a  b\n50,c d\n"
START = Inputs(MODEL, "mine.model", DataFile("mine.csv", TABLE), where='kind == "a  b"')


@pytest.fixture
def originals(tmp_path):
    files = Originals(tmp_path / "mine.model", tmp_path / "mine.csv")
    files.model.write_bytes(MODEL.encode())
    files.data.write_bytes(TABLE)
    return files


def test_the_shown_command_gives_the_shown_numbers(tab, originals, command, tmp_path, monkeypatch):  # noqa: F811
    from workbench.page_actions import (
        confirm_uses,
        drop,
        estimates,
        expect,
        shown_command,
    )  # At the top, it could skip the others.

    page = tab.page
    monkeypatch.chdir(tmp_path)

    def check(downloads):
        page.get_by_role("tab", name="Fit").click()
        expect(estimates(page)).to_be_visible()
        buttons = page.locator(".command").get_by_role("button", name="Download").all()
        assert len(buttons) == downloads
        for button in buttons:
            name, content = downloaded(page, button.click)
            (tmp_path / name).write_bytes(content)
        printed = " ".join(command(*typed(shown_command(page).inner_text())[1:]).stdout.split())
        cells = estimates(page).locator("td").all_inner_texts()
        assert cells
        assert [cell for cell in cells if cell not in printed] == []

    with running(PieceOfWork(START), 0, originals) as server:
        page.goto(server.address)
        check(downloads=0)
        page.fill("#text", MODEL.replace("0, 100", "9, 0.5") + "# in µm\n")
        check(downloads=1)
        drop(page, {"mine.csv": TABLE.decode().replace("6,", "16,")})
        confirm_uses(page, ["newer"])
        expect(page.locator("#view-data")).to_be_visible()
        check(downloads=2)


def copies(inputs, originals):
    return {copy["what"]: copy["name"] for copy in Commands(originals).fit(inputs).to_dict()["copies"]}


def test_a_file_is_named_only_while_it_holds_what_was_fitted(originals):
    assert copies(START, originals) == {}
    originals.model.write_text(MODEL + "# saved over\n")
    originals.data.write_bytes(TABLE.replace(b"6", b"7"))
    assert set(copies(START, originals)) == {"the model", "the data"}
    originals.model.unlink()
    originals.data.unlink()
    assert set(copies(START, originals)) == {"the model", "the data"}


def test_a_forgotten_download_leads_to_no_other_file(originals, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    earlier, later = (copies(replace(START, text=MODEL + edit), originals) for edit in ("# 1", "# 2"))
    (tmp_path / earlier["the model"]).write_text(MODEL + "# 1")
    done = command("fit", later["the model"], originals.data)
    assert "There is no model file" in done.stderr
    assert "Did you mean" not in done.stderr


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\lab\mine.model", r"C:\lab\mine.model"),
        ("dose>0", '"dose>0"'),
        ('kind=="a&b"', '"kind==""a&b"""'),
        ("no value\\", '"no value\\\\"'),
        ("", '""'),
    ],
)
def test_words_are_quoted_for_the_command_prompt(word, quoted):
    assert quoted_for_windows(word) == quoted
