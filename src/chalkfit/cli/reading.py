"""The options on how to read a table, which every command that takes one has."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from chalkfit.cli import options

# Their values, as keyword arguments for a public function.
Reading = dict[str, Any]


def _reading(
    where: options.Where = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    range: options.Range = None,
    transpose: options.Transpose = False,
    join: options.Join = None,
) -> Reading:
    return {
        "where": where,
        "missing": missing or (),
        "sheet": sheet,
        "range": range,
        "transpose": transpose,
        "join": join,
    }


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offers these options in the place of the command's parameter `reading`, which then gets their values.

    Typer makes a command's options from its signature, and has no way to share a group of them.
    """
    shared = inspect.signature(_reading).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = _reading(**{name: given.pop(name) for name in shared})
        command(**given, reading=reading)

    parameters = []
    for own in inspect.signature(command).parameters.values():
        parameters += [one.replace(kind=own.kind) for one in shared.values()] if own.name == "reading" else [own]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run
