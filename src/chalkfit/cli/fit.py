from pathlib import Path
from typing import Annotated, Any

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.settings import LEVEL, SEED, Method


@with_reading_options
def fit(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model file, or a Stan program (.stan).")],
    data: Annotated[
        list[str] | None, typer.Argument(metavar="DATA...", help=f"{options.DATA_HELP} For a Stan program, JSON too.")
    ] = None,
    method: Annotated[
        Method,
        typer.Option(
            help="auto: a closed form if there is one, otherwise sampling. map: only the mode and its errors."
        ),
    ] = "auto",
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Fit each group of this column separately.")] = None,
    *,
    reading: Reading,
    level: options.Level = LEVEL,
    seed: options.Seed = SEED,
    draws: Annotated[
        int | None, typer.Option(metavar="N", help="Sample at least this many, for steadier digits.")
    ] = None,
    out: options.Out = None,
    pdf: options.Pdf = False,
    states: Annotated[bool, typer.Option("--states", help="With --out, draw the states over time too.")] = False,
    state: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Draw only this state, or a definition that uses states. Can be repeated."),
    ] = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Estimate a model's parameters from data."""
    chosen: dict[str, Any] = {"by": by, "draws": draws, "scheduler": scheduler, "out": out, "pdf": pdf}
    with showing_progress():
        result: Any = chalkfit.fit(
            model, data, method=method, **reading, level=level, seed=seed, states=state or states, **chosen
        )
    print_result(result, json, out)
    raise typer.Exit(result.status == "fail")
