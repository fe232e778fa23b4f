from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.settings import LEVEL, SEED


def priors(
    model: options.Model,
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[DATA]...", help="Measurements to set beside what the model expects.")
    ] = None,
    where: options.Where = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    range: options.Range = None,
    transpose: options.Transpose = False,
    join: options.Join = None,
    level: options.Level = LEVEL,
    seed: options.Seed = SEED,
    out: options.Out = None,
    pdf: options.Pdf = False,
    json: options.Json = False,
) -> None:
    """Show what the priors say, before fitting."""
    with showing_progress():
        result = chalkfit.priors(
            model,
            data,
            where=where,
            missing=missing or (),
            sheet=sheet,
            range=range,
            transpose=transpose,
            join=join,
            level=level,
            seed=seed,
            out=out,
            pdf=pdf,
        )
    print_result(result, json, out)
