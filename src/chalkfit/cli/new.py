import sys
from pathlib import Path
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.errors import listing
from chalkfit.printable import printable

_TO_OVERRIDE = (
    "To choose otherwise, use --x, --y, --group, --within, --paired or --unpaired; or --group none, --within none."
)


@with_reading_options
def new(
    template: Annotated[str | None, typer.Argument(metavar="[TEMPLATE]", help="Without one, lists them.")] = None,
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[DATA]...", help="The data that the priors should suit.")
    ] = None,
    x: Annotated[str | None, typer.Option("--x", metavar="COLUMN", help="What was varied.")] = None,
    y: Annotated[
        str | None, typer.Option("--y", metavar="COLUMN", help='What was measured, or a pattern such as "Rep *".')
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Each level gets its own parameters. Repeatable, or 'none'."),
    ] = None,
    within: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Rows are alike within it, as in a litter or a day. Repeatable, or 'none'."
        ),
    ] = None,
    paired: Annotated[
        bool | None,
        typer.Option(
            "--paired/--unpaired", help="Whether mouse 1 is the same mouse in every condition.", show_default=False
        ),
    ] = None,
    dx: Annotated[str | None, typer.Option(metavar="COLUMN", help="The standard errors of x, or one number.")] = None,
    dy: Annotated[str | None, typer.Option(metavar="COLUMN", help="Those of y, or one number, or 'none'.")] = None,
    amount: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="A mechanism's dose, substrate, ligand or receptor; or one number."),
    ] = None,
    *,
    reading: Reading,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the model to this new file.")] = None,
    json: options.Json = False,
) -> None:
    """Write a model from a template, such as a line or a Hill curve."""
    if template is None:
        _list_templates(json)
        return
    draft = chalkfit.new(
        template,
        data,
        x=x,
        y=y,
        group=group or None,
        within=within or None,
        paired=paired,
        dx=dx,
        dy=dy,
        amount=amount,
        **reading,
        out=out,
    )
    if json:
        print_json(draft.to_dict())
    elif out is not None:
        columns = listing(line.removeprefix("data ") for line in draft.data_lines if line.startswith("data "))
        first = f"Fill in {listing(draft.blanks)}, and confirm" if draft.blanks else "Confirm"
        lines = [f"Wrote {out}, with {columns}.", *draft.notes, f"{first} its priors before you fit it."]
        print(*map(printable, lines), sep="\n")
    elif sys.stdout.isatty():
        print(printable(draft.text, keeps_lines=True), end="")
    else:
        print(draft.text, end="")
    if draft.read and not json:
        print(printable(" ".join(draft.read)), file=sys.stderr)
    if draft.notes and not json:
        print(_TO_OVERRIDE, file=sys.stderr)


def _list_templates(json: bool) -> None:
    from chalkfit.templates.catalogue import TEMPLATES

    if json:
        print_json({"templates": {name: {"title": t.title, "formula": t.formula} for name, t in TEMPLATES.items()}})
    else:
        print("\n".join(f"{name:18}{t.title}: {t.formula}" for name, t in TEMPLATES.items()))
