"""The options on how to read a table, which every command that takes one has."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from chalkfit.cli import options

# Their values, as keyword arguments for a public function.
Reading = dict[str, Any]


def _reading(
    where: Annotated[
        str | None, Option(metavar="EXPR", help="Use only rows for which this holds, such as 'dose > 0'.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Text that marks a missing cell. Can be repeated.")
    ] = None,
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of a workbook, or the table of a Prism file.")
    ] = None,
    range: Annotated[str | None, Option(metavar="CELLS", help="Where the table is, such as B25:CU386.")] = None,
    transpose: Annotated[bool, Option("--transpose", help="The table's headers run down its first column.")] = False,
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
