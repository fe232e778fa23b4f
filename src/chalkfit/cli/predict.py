import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.errors import OptionError
from chalkfit.printable import printable
from chalkfit.settings import SEED


@with_reading_options
def predict(
    fit: Annotated[Path, Argument(metavar="FIT", help="A saved fit, or a model file.")],
    data: Annotated[
        list[str] | None, Argument(metavar="[DATA]...", help="After a model file: the data to fit.")
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help='Such as dose=1,2,5, "dose=0 to 10 by 2" or drug=A. Can be repeated.'),
    ] = None,
    rows: Annotated[str | None, Option(metavar="FILE", help="A table of the rows to predict.")] = None,
    new: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Predict for a level that was not fitted. Can be repeated.")
    ] = None,
    parts: Annotated[bool, Option("--parts", help="Also give the curve's named parts, such as each peak.")] = False,
    part: Annotated[
        list[str] | None, Option(metavar="NAME", help="Also give this definition or state. Can be repeated.")
    ] = None,
    measured: Annotated[
        list[str] | None,
        Option(metavar="READINGS", help="Read a sample off the curve, from replicates: 0.52,0.55. Can be repeated."),
    ] = None,
    unknowns: Annotated[str | None, Option(metavar="FILE", help="A table of readings to read off the curve.")] = None,
    sample: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="With --unknowns: the column that names the samples, or several: mouse,day."),
    ] = None,
    dilution: Annotated[
        str | None, Option(metavar="COLUMN", help="With --unknowns: each reading's dilution, such as 10 or 1:10.")
    ] = None,
    response: Annotated[str | None, Option(metavar="NAME", help="One of the model's several responses.")] = None,
    *,
    reading: Reading,
    level: options.LevelAfterAFit = None,
    seed: options.Seed = SEED,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the table there, as CSV.")] = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV at full precision.")] = False,
    json: options.Json = False,
) -> None:
    """Predict the curve and new measurements, or read unknowns off it."""
    if csv and json:
        raise OptionError("Choose --csv or --json. To have both, write the CSV with --out FILE.")
    with showing_progress():
        answer = chalkfit.predict(
            fit,
            data,
            at=at or (),
            rows=rows,
            new=new or (),
            parts=options.wanted_parts(parts, part),
            measured=[[text] for text in measured] if measured else None,
            unknowns=unknowns,
            sample=sample,
            dilution=dilution,
            response=response,
            **reading,
            level=level,
            seed=seed,
            out=out,
        )
    if csv:
        print(answer.to_csv(), end="")
        # The CSV has no place for these.
        for remark in (*(check.message for check in answer.checks.values()), *answer.notes):
            print("Note:", printable(remark), file=sys.stderr)
    else:
        print_result(answer, json)
    raise typer.Exit(answer.status == "fail")
