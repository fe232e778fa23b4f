"""The examples in the manual run."""

import re
import shlex
from pathlib import Path

import pytest

import chalkfit

ROOT = Path(__file__).parent.parent
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/README.md")])


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_examples_run_and_links_lead_somewhere(page, examples, command, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    text, namespace = page.read_text(encoding="utf-8"), {}
    for language, file, block in re.findall(r"^```(\w+)(?: (\S+))?\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if file:  # As in ```model decay.model, for later blocks to use.
            Path(file).write_text(block, encoding="utf-8")
        if language == "model":
            assert chalkfit.read_model(block).statements
        elif language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        elif language == "console":
            for line in re.findall(r"^\$ chalkfit (.*)", block.replace("\\\n", " "), re.MULTILINE):
                done = command(*shlex.split(line, comments=True))
                assert done.exit_code == 0, f"chalkfit {line}\n{done.output}"
    for target in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)):
        assert (page.parent / target).exists(), target
