from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json, show, showing_progress
from chalkfit.defaults import LEVEL, SEED, Method


def fit(
    model: options.Model,
    data: options.Data,
    method: Annotated[
        Method,
        typer.Option(
            help="auto: a closed form if there is one, otherwise sampling. map: only the mode and its errors."
        ),
    ] = "auto",
    where: options.Where = None,
    missing: options.Missing = None,
    sheet: options.Sheet = None,
    level: options.Level = LEVEL,
    seed: options.Seed = SEED,
    json: options.Json = False,
) -> None:
    """Estimate a model's parameters from data."""
    with showing_progress():
        result = chalkfit.fit(
            model, data, method=method, where=where, missing=missing or (), sheet=sheet, level=level, seed=seed
        )
    if json:
        print_json(result.to_dict())
    else:
        from chalkfit.display.fit import render_fit

        show(render_fit(result))
    raise typer.Exit(result.status == "fail")
