"""The examples in the manual run, and print what it shows.

A command's output is shown under it in its console block, or in a text block that follows at once.
"""

import re
import shlex
from pathlib import Path

import pytest
from printed import differences, sampled_values

import chalkfit
from chalkfit.api.shown import Shown

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])


def page_name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(text):
    """The language, file name and content of each. A text block that follows a console block is joined to it."""
    joined = re.sub(r"^(```console\n(?:(?!```).*\n)*)```\n+```text\n", r"\1", text, flags=re.MULTILINE)
    return re.findall(r"^```(\w+)(?: (\S+))?\n(.*?)^```", joined, re.MULTILINE | re.DOTALL)


def sessions(block):
    """Each command of a console block, with the output that is shown for it."""
    return re.findall(r"^\$ chalkfit (.*)\n((?:(?!\$ ).*\n)*)", block.replace("\\\n", " "), re.MULTILINE)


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
    text, namespace = page.read_text(encoding="utf-8"), {}
    for language, file, block in blocks(text):
        if file:  # As in ```model decay.model, for later blocks to use.
            Path(file).write_text(block, encoding="utf-8")
        if language == "model":
            assert chalkfit.read_model(block).statements
        elif language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        elif language == "console":
            for line, shown in sessions(block):
                output, values = run(line)
                if shown.strip():
                    stale = differences(shown, output, values())
                    assert not stale, "\n".join([f"chalkfit {line}", *stale, "It now prints:", output])
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)):
        assert (page.parent / target).exists(), target


def test_the_architecture_names_paths_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/]+(?:\.py|\.md|/))`", page)
    assert paths
    assert [path for path in paths if not ((ROOT / path).exists() or (ROOT / "src/chalkfit" / path).exists())] == []


def test_output_is_found_in_its_block_and_in_the_next():
    text = "```console\n$ chalkfit a\none\n$ chalkfit b\n```\n\n```text\ntwo\n```\n\nProse.\n\n```text\nother\n```\n"
    (_, _, console), other = blocks(text)
    assert sessions(console) == [("a", "one\n"), ("b", "two\n")]
    assert other == ("text", "", "other\n")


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
