import sys
from pathlib import Path
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json
from chalkfit.printable import printable


def new(
    template: Annotated[str | None, typer.Argument(metavar="[TEMPLATE]", help="Without one, lists them.")] = None,
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="The data that the priors should suit.")] = None,
    x: Annotated[str | None, typer.Option("--x", metavar="COLUMN", help="What was varied.")] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="COLUMN", help="What was measured.")] = None,
    group: Annotated[str | None, typer.Option(metavar="COLUMN", help="Each level gets its own parameters.")] = None,
    where: options.Where = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the model to this new file.")] = None,
    json: options.Json = False,
) -> None:
    """Write a model from a template, such as a line or a Hill curve."""
    if template is None:
        _list_templates(json)
        return
    draft = chalkfit.new(
        template, data, x=x, y=y, group=group, where=where, missing=missing or (), sheet=sheet, out=out
    )
    if json:
        print_json(draft.to_dict())
    elif out is not None:
        print(f"Wrote {out}. Confirm its priors before you fit it.")
    elif sys.stdout.isatty():
        print(printable(draft.text, keeps_lines=True), end="")
    else:
        print(draft.text, end="")


def _list_templates(json: bool) -> None:
    from chalkfit.templates.catalogue import TEMPLATES

    if json:
        print_json({"templates": {name: {"title": t.title, "formula": t.formula} for name, t in TEMPLATES.items()}})
    else:
        print("\n".join(f"{name:18}{t.title}: {t.formula}" for name, t in TEMPLATES.items()))
