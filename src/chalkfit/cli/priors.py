from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.settings import LEVEL, SEED


@with_reading_options
def priors(
    model: options.Model,
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[DATA]...", help="Measurements to set beside what the model expects.")
    ] = None,
    *,
    reading: Reading,
    level: options.Level = LEVEL,
    seed: options.Seed = SEED,
    out: options.Out = None,
    pdf: options.Pdf = False,
    json: options.Json = False,
) -> None:
    """Show what the priors say, before fitting."""
    with showing_progress():
        result = chalkfit.priors(model, data, **reading, level=level, seed=seed, out=out, pdf=pdf)
    print_result(result, json, out)
