from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json, show, showing_progress
from chalkfit.settings import SEED, Method


def calibrate(
    model: options.Model,
    data: Annotated[str | None, Argument(metavar="[DATA]", help="A table on whose rows to simulate.")] = None,
    simulations: Annotated[int, Option(metavar="N", help="How many data sets to simulate and fit.")] = 200,
    simulate_from: Annotated[
        Path | None, Option(metavar="MODEL", help="Simulate from this model instead of the one that is fitted.")
    ] = None,
    method: Annotated[Method, Option(help="How to fit, as for the command fit.")] = "auto",
    at: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="Without DATA: such as dose=1,2,5 or 'dose=0 to 10'. Can be repeated."),
    ] = None,
    count: Annotated[
        int | None, Option(metavar="N", help="The points in a range (11 by default) or, without --at, the rows.")
    ] = None,
    replicates: Annotated[int, Option(metavar="N", help="Measure every row this many times.")] = 1,
    where: options.Where = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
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
            where=where,
            missing=missing or (),
            sheet=sheet,
            seed=seed,
            out=out,
            pdf=pdf,
            scheduler=scheduler,
        )
    if json:
        print_json(result.to_dict())
    else:
        from chalkfit.display.calibration import render_calibration

        show(render_calibration(result))
    if out is not None:
        typer.echo(f"The results are in {out}.", err=True)
    raise typer.Exit(result.status == "fail")
