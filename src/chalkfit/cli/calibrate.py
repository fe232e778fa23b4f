from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.settings import SEED, SIMULATIONS, Method


@with_reading_options
def calibrate(
    model: options.ModelOrFit,
    data: options.Rows = None,
    simulations: Annotated[int, Option(metavar="N", help="How many data sets to simulate and fit.")] = SIMULATIONS,
    simulate_from: Annotated[
        Path | None, Option(metavar="MODEL", help="Simulate from this model or saved fit instead.")
    ] = None,
    method: Annotated[Method, Option(help="How to fit, as for the command fit.")] = "auto",
    at: options.At = None,
    count: options.Count = None,
    replicates: options.Replicates = 1,
    *,
    reading: Reading,
    seed: options.Seed = SEED,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write the rank plots and the results there.")] = None,
    pdf: options.Pdf = False,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Test on simulated data whether the intervals hold the true values."""
    with showing_progress():
        result = chalkfit.calibrate(
            model,
            data,
            simulations=simulations,
            simulate_from=simulate_from,
            method=method,
            at=at or (),
            count=count,
            replicates=replicates,
            **reading,
            seed=seed,
            out=out,
            pdf=pdf,
            scheduler=scheduler,
        )
    print_result(result, json, out)
    raise typer.Exit(result.status == "fail")
