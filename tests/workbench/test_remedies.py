"""Messages on the page name its controls, not the options of the command."""

import ast
import re
from pathlib import Path

import pytest

from chalkfit.workbench import remedies
from chalkfit.workbench.remedies import fixes, on_page

PACKAGE = Path(remedies.__file__).parent.parent
# The folders and files whose messages can reach the page, by the tool that shows them.
SOURCES = {
    None: ["language", "tables", "binding", "checks", "inference", "exploration", "templates", "batch/splitting.py"],
    "plot": ["figures/of_fit", "api/plot_options.py"],
    "compare": ["comparison"],
    "unknowns": ["prediction/dilution", "prediction/samples.py", "prediction/sample_rows.py", "api/questions.py"],
    "plan": ["planning", "display/plan.py", "api/plan_options.py", "api/plan_sizes.py", "api/next_rows.py"],
}
# Of saved fits, tables of new doses to predict, and a number of draws. The page asks for none of these.
NEVER_REACHED = {"--data", "--rows", "--draws"}


def texts_in(file):
    tree = ast.parse(file.read_text(encoding="utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str) and "--" in node.value]


@pytest.mark.parametrize("tool", SOURCES)
def test_every_option_in_a_message_has_words_for_the_page(tool):
    paths = [PACKAGE / name for name in SOURCES[tool]]
    texts = [
        text for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path]) for text in texts_in(file)
    ]
    left = {option for text in texts for option in re.findall(r"--[a-z][a-z-]*", on_page(text, tool))}
    assert texts and left <= NEVER_REACHED


def test_every_label_is_on_the_page():
    page = (PACKAGE / "workbench" / "page" / "index.html").read_text(encoding="utf-8")
    assert [label for label in remedies._LABELS.values() if f"<span>{label}" not in page] == []


@pytest.mark.parametrize(
    ("message", "shown", "fixed"),
    [
        ("Leave out --method map.", "Set “Method” to “Automatic”.", [("method", "auto")]),
        ("If so, add --range A1:C9.", "If so, choose the cells A1:C9.", [("range", "A1:C9")]),
        ("Add --transpose.", "Tick “Headers run down the first column”.", [("transpose", True)]),
        ('--join "maps.xlsx#Day 2"  3 rows', "Day 2  3 rows", [("join", {"name": "maps.xlsx", "part": "Day 2"})]),
        ('Add: --where "MDV == 0".', "Set “Use only rows where” to MDV == 0.", []),
        ('The column "a --by b" is a--x.', 'The column "a --by b" is a--x.', []),
    ],
)
def test_words_and_buttons(message, shown, fixed):
    assert on_page(message) == shown
    assert [(fix["field"], fix["value"]) for fix in fixes(message)] == fixed


def test_an_option_means_the_control_of_the_tool_at_hand():
    assert [on_page("--where", tool) for tool in (None, "plot")] == ["“Use only rows where”", "“Show only rows where”"]
