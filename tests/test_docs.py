"""The examples in the manual run, and print what it shows.

A command's output is shown under it in its console block. A block may name a file, as in ```model decay.model. If that
file exists, the block must quote it. Otherwise the block is saved under that name, for later commands to use.
"""

import re
import shlex
from pathlib import Path

import pytest
from printed import differences, sampled_values

import chalkfit
from chalkfit.api.shown import Shown

ROOT = Path(__file__).parent.parent
MANUAL = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
PAGES = sorted([*MANUAL, ROOT / "CHANGELOG.md", *ROOT.glob("examples/**/README.md")])
# What a scientist can read in two evenings. A new page must be paid for by shortening another.
MOST_WORDS = 30_000


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    """The language, file name and content of each."""
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)(?: (\S+))?\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def sessions(block):
    """Each command of a console block, as its program and its arguments, with the output that is shown for it."""
    return re.findall(r"^\$ (\S+) ?(.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def quote_or_save(file, block):
    if file.exists():
        assert block in file.read_text(encoding="utf-8"), f"{file} no longer holds what the page shows."
    else:
        file.write_text(block, encoding="utf-8")


@pytest.fixture
def run(command, monkeypatch):
    """Runs a command line. Gives what it printed, and the sampled values behind that with their errors."""
    fits, results = [], []
    make_fit, as_text = chalkfit.Fit.of, Shown.__repr__

    def noting_fit(result):
        fits.append(result)
        return make_fit(result)

    def noting_result(result):
        results.append(result)
        return as_text(result)

    monkeypatch.setattr(chalkfit.Fit, "of", noting_fit)
    monkeypatch.setattr(Shown, "__repr__", noting_result)

    def run(line):
        fits.clear()
        results.clear()
        done = command(*shlex.split(line, comments=True))
        assert done.exit_code == 0, f"chalkfit {line}\n{done.output}"
        # Only when asked, since output that no page shows may hold kinds of number that have no error here.
        return done.stdout, lambda: [pair for result in results for pair in sampled_values(result, fits)]

    return run


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_examples_run_as_shown_and_links_lead_somewhere(page, examples, run, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace = {}
    for language, file, block in blocks(page):
        if file:
            quote_or_save(Path(file), block)
        if language == "model":
            assert chalkfit.read_model(block).statements
        elif language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        elif language == "console":
            for program, line, shown in sessions(block):
                if program == "cd":
                    monkeypatch.chdir(line)
                    continue
                assert program == "chalkfit"
                output, values = run(line)
                if shown.strip():
                    stale = differences(shown, output, values())
                    assert not stale, "\n".join([f"chalkfit {line}", *stale, "It now prints:", output])
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", prose):
        assert (page.parent / target).exists(), target


def test_the_architecture_names_paths_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/]+(?:\.py|\.md|/))`", page)
    assert paths
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "src/chalkfit" / path).exists())] == []


def test_commands_can_be_pasted_into_any_terminal():
    """The Command Prompt of Windows knows neither single quotes nor a backslash at the end of a line."""
    consoles = [block for page in PAGES for language, _, block in blocks(page) if language == "console"]
    lines = [line for block in consoles for _, line, _ in sessions(block)]
    assert lines
    assert [line for line in lines if re.search(r"['\\]", re.sub(r'"[^"]*"', "", line))] == []


def test_the_manual_is_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in MANUAL) < MOST_WORDS


def test_every_picture_is_shown():
    text = "".join(page.read_text(encoding="utf-8") for page in MANUAL)
    assert [file.name for file in (ROOT / "docs" / "images").iterdir() if f"images/{file.name}" not in text] == []


def test_output_is_found_under_its_command():
    assert sessions("$ chalkfit a\none\n$ cd b\n") == [("chalkfit", "a", "one\n"), ("cd", "b", "")]


def test_stale_output_is_caught_and_other_draws_are_not(examples, run):
    table = run("fit tubulin.model tubulin.csv --seed 2")[0].partition("Estimates are")[0] + "..."
    output, values = run("fit tubulin.model tubulin.csv")
    assert differences(table, output, values()) == []

    def caught(old, new):
        assert old in table
        return len(differences(table.replace(old, new, 1), output, values())) == 1

    mean, sd = re.search(r"phi = (\S+) ± (\S+)", table).groups()
    assert caught(f"phi = {mean}", f"phi = {float(mean) + float(sd) / 2:.2f}")  # which is only 0.2% off
    assert caught(f"± {sd}", f"± {float(sd) * 1.5:.2f}")
    assert caught("95% interval", "94% interval")
    assert caught("every check passed", "all checks passed")
    assert caught(re.search(r"  gamma = .*\n", table)[0], "")
    assert caught("...", "")
