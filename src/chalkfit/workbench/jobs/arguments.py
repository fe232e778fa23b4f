"""From what a tool's form holds to the arguments of its function, and from those to the options of its command."""

from collections.abc import Mapping
from typing import Any

from chalkfit.errors import OptionError
from chalkfit.tables.spelling import quoted
from chalkfit.workbench.forms import FORMS, Control, Entry, dashed
from chalkfit.workbench.requests import Job

_SWITCHES = {"yes": True, "no": False}


def arguments_of(job: Job, tool: str) -> dict[str, Any]:
    """By the controls' names. Those that are empty, or belong to another question, are left out."""
    entries = job.work.forms.get(tool, {})
    question = entries.get("question", "")
    asked = [control for control in FORMS[tool] if not control.questions or question in control.questions]
    values = {control.name: _value(control, entries[control.name]) for control in asked if control.name in entries}
    return {name: value for name, value in values.items() if value not in ("", [])}


def _value(control: Control, entry: Any) -> Any:
    if control.entry is Entry.LINES:
        return [line.strip() for line in entry.splitlines() if line.strip()]
    if control.entry is Entry.SEVERAL:
        return list(entry)
    if control.entry is Entry.CHOICE:
        return _SWITCHES.get(entry, entry) if entry in control.choices else entry
    if control.entry is Entry.FILE:
        return entry
    return number_in(entry, control.option) if control.entry is Entry.NUMBER and entry.strip() else entry.strip()


def number_in(text: str, option: str) -> int | float:
    try:
        number = float(text)
    except ValueError:
        raise OptionError(f"{option} takes a number, such as 4 or 7.5, not {quoted(text)}.") from None
    return int(number) if number.is_integer() else number


def as_options(arguments: Mapping[str, Any], tool: str) -> list[str]:
    options = {control.name: control.option for control in FORMS[tool]}
    words = []
    for name, value in arguments.items():
        if isinstance(value, bool):
            words.append(dashed(name if value else f"no_{name}"))
        else:
            for one in value if isinstance(value, list) else [value]:
                words += [options.get(name, dashed(name)), str(one)]
    return words
