from pathlib import Path
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.settings import SEED


@with_reading_options
def compare(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL MODEL...", help="Model files or saved fits.")],
    data: Annotated[
        list[str] | None,
        typer.Option(
            "--data", metavar="DATA", help="The data to which the models are fitted. Repeat it to stack files."
        ),
    ] = None,
    leave_out: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Score the prediction of a whole new level, such as a litter or a plate."),
    ] = None,
    refits: Annotated[
        int | None,
        typer.Option(metavar="N", help="With --leave-out, refit each model without at most N levels (20 by default)."),
    ] = None,
    *,
    reading: Reading,
    seed: options.Seed = SEED,
    out: options.Out = None,
    pdf: options.Pdf = False,
    json: options.Json = False,
) -> None:
    """Find which model predicts the data best, and whether they can tell."""
    with showing_progress():
        comparison = chalkfit.compare(
            models, data, leave_out=leave_out, refits=refits, **reading, seed=seed, out=out, pdf=pdf
        )
    print_result(comparison, json, out)
    raise typer.Exit(comparison.status == "fail")
