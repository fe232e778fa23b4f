"""Messages in the words of the page. They are written for the terminal, and name its options."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from chalkfit.errors import ChalkfitError
from chalkfit.workbench.forms import FORMS

METHODS = {"auto": "Automatic", "map": "The mode only", "mcmc": "Sampling", "grid": "A grid", "exact": "A closed form"}

# The labels of the controls that are always on the page, and of those for a template.
_LABELS = {
    "--where": "Use only rows where",
    "--missing": "Marks of a missing cell",
    "--range": "Where the table is",
    "--sheet": "Sheet",
    "--transpose": "Headers run down the first column",
    "--by": "One fit for each",
    "--method": "Method",
    "--level": "Intervals hold",
    "--seed": "Seed",
    "--x": "x",
    "--y": "y",
    "--dx": "Error of x",
    "--dy": "Error of y",
    "--amount": "Dose or concentration",
    "--group": "Group",
    "--within": "Rows are alike within",
}
_METHOD = f"((?-i:{'|'.join(METHODS)}))"
_TO_AUTOMATIC = f"“{_LABELS['--method']}” to “{METHODS['auto']}”"
_TEXT = r'"[^"\n]*"'
_CELLS = r"[A-Z]*\d*:[A-Z]*\d*"
_OPTION = r"--[a-z]+(?:-[a-z]+)*"
_VALUE = rf"(?:{_TEXT}|[^\s,.]+(?:[,.][^\s,.]+)*)"
# A terminal needs quotes around these values, and a control must not have them.
_QUOTED_FORMULA = r'(--where|--at) "([^"\n]*)"'
_OUTPUTS = r"--(?:json|csv|out)"


def _named(label: str) -> str:
    return f"“{label}”"


def _phrases(label: Callable[[str], str]) -> list[tuple[str, Callable[..., str]]]:
    """Patterns, each with what turns its groups into a replacement. Of two that start together, the first wins."""
    return [
        (r"leave out --method \w+", lambda: f"set {_TO_AUTOMATIC}"),
        (r"without --method \w+", lambda: f"after setting {_TO_AUTOMATIC}"),
        (rf"--method {_METHOD}", lambda name: f"the method {_named(METHODS[name])}"),
        (r"add --transpose", lambda: f"tick {label('--transpose')}"),
        (r"leave out --transpose", lambda: f"untick {label('--transpose')}"),
        (rf"add --range ({_CELLS})", lambda cells: f"choose the cells {cells}"),
        (rf"--range ({_CELLS})", lambda cells: f"cells {cells}"),
        (rf"--sheet ({_TEXT})", lambda sheet: f"sheet {sheet}"),
        (rf"add --missing ({_TEXT})", lambda mark: f"add {mark} to {label('--missing')}"),
        (r"add --missing", lambda: f"add it to {label('--missing')}"),
        (r'--join "[^"#\n]*#([^"\n]*)"', lambda part: part),
        (r"leave out --join; to stack it, list it as data", lambda: "remove it; to stack it, add it again"),
        (r"write the model with --join and the plate's map", lambda: "add the plate's map, and write the model again"),
        (r"with --join", lambda: f"with {_named('Add a file…')}"),
        (r"--join", lambda: "a joined file"),
        (r"add --no-legend", lambda: "hide the legend"),
        (rf"add:? {_QUOTED_FORMULA}", lambda option, value: f"set {label(option)} to {value}"),
        (rf"add:? ({_OPTION}) ({_VALUE})", lambda option, value: f"set {label(option)} to {value}"),
        (r"use --by (file,\w+)", lambda columns: f"set {label('--by')} to {columns}"),
        (r"with --by well", lambda: f"with {label('--by')} set to well"),
        (rf"here, say it with --x, as in --x {_TEXT}", lambda: "choose one here"),
        (rf"as (?:in|with) {_QUOTED_FORMULA}", lambda option, value: f"as in {value} under {label(option)}"),
        (r"in a table after --rows", lambda: f"in the {label('--unknowns')}"),
        (r"a table goes after --rows", lambda: f"a table goes under {label('--unknowns')}"),
        (r"(?:to predict under other doses, )?give --rows", lambda: "for other doses, give"),
        (r"with (--\w+) none", lambda option: f"with {label(option)} set to None"),
        (rf"as in {_OPTION} ", lambda: "as in "),
        (rf"leave out ({_OPTION})", lambda option: f"clear {label(option)}"),
        (rf"(?:the option|an?) ({_OPTION})", label),
        (rf"{_OUTPUTS}(?: and {_OUTPUTS})?", lambda: "the download"),
        (r"with chalkfit priors", lambda: f"under {_named('Priors')}"),
        (r"with chalkfit explore", lambda: f"under {_named('Data')}"),
        (r"chalkfit suggest", lambda: f"the tab {_named('Distributions')}"),
        (r"chalkfit plot --survival", lambda: f"the tool {_named('Figure')} also"),
        (r"--response chooses", lambda: f"the tool {_named('Figure')} can show"),
        (f"({_OPTION})", label),
    ]


def on_page(message: str, tool: str | None = None) -> str:
    """`tool` names the form whose controls are meant, since --x is one thing to a template and another to a figure."""
    labels = _LABELS | {control.option: control.label for control in FORMS.get(tool or "", ())}
    phrases = _phrases(lambda option: _named(labels[option]) if option in labels else option)
    # What stands in quotes is the user's own, such as a header.
    every = "|".join([_TEXT, *(rf"(?<![\w-])(?P<n{n}>{pattern})" for n, (pattern, _) in enumerate(phrases))])

    def reworded(found: re.Match[str]) -> str:
        if not found.lastgroup:
            return found[0]
        pattern, replacement = phrases[int(found.lastgroup[1:])]
        parts = re.fullmatch(pattern, found[0], re.IGNORECASE)
        assert parts
        words = replacement(*parts.groups())
        return words[0].upper() + words[1:] if found[0][0].isupper() else words

    return re.sub(every, reworded, message, flags=re.IGNORECASE)


def fixes(message: str) -> list[dict[str, Any]]:
    """The changes that a message proposes outright, for buttons. Each sets a field of the work, or adds to it."""
    return [{"label": label, "field": field, "value": value} for label, field, value in _proposals(message)]


def _proposals(message: str) -> Iterator[tuple[str, str, Any]]:
    def found(pattern: str) -> list[Any]:
        return list(dict.fromkeys(re.findall(pattern, message, re.IGNORECASE)))

    methods = found(rf"(leave out |without )?--method {_METHOD}")
    for name in dict.fromkeys("auto" if is_undone else name for is_undone, name in methods):
        yield f"Use the method {_named(METHODS[name])}", "method", name
    if found("add --transpose"):
        yield "Read the headers down the first column", "transpose", True
    if found("leave out --transpose"):
        yield "Read the headers along a row", "transpose", False
    for cells in found(rf"add --range ({_CELLS})"):
        yield f"Read only {cells}", "range", cells
    for mark in found(r'add --missing "([^"\n]*)"'):
        yield f'Take "{mark}" as missing', "missing", mark
    for header in found(r'as in --x "([^"\n]*) as [^"\n]*"'):  # This one is a wish of the template.
        for form in found(r' as "([^"\n]*)"'):
            yield f"Read it as {form}", "x", f"{header} as {form}"
    for name, part in found(r'--join "([^"#\n]*)#([^"\n]*)"'):
        yield f"Join {part}", "join", {"name": name, "part": part}


def advice(message: str, tool: str | None = None) -> dict[str, Any]:
    """A message as the page shows it, with any buttons that go under it."""
    # A tool's --range and --missing would be those of another table than the data.
    offered = [fix for fix in fixes(message) if tool is None or fix["field"] == "method"]
    return {"message": on_page(message, tool)} | ({"fixes": offered} if offered else {})


def problem(error: ChalkfitError, tool: str | None = None) -> dict[str, Any]:
    """What is wrong and, where it has one, its place in the model."""
    if place := error.place:
        return advice(place.reason, tool) | {"line": place.line, "column": place.column, "length": place.length}
    return advice(re.sub(r"\n    .*\n +\^+$", "", str(error)), tool)  # Carets line up only in a terminal.
