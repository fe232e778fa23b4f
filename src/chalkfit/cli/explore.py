import sys
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.settings import LEVEL


@with_reading_options
def explore(
    data: options.Data,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Split the figures by this column.")] = None,
    x: Annotated[str | None, typer.Option(metavar="COLUMN", help="The scatter plot's horizontal axis.")] = None,
    y: Annotated[str | None, typer.Option(metavar="COLUMN", help="The scatter plot's vertical axis.")] = None,
    *,
    reading: Reading,
    level: Annotated[float, typer.Option(metavar="MASS", help="The confidence of the ECDFs' bands.")] = LEVEL,
    out: options.Out = None,
    pdf: options.Pdf = False,
    json: options.Json = False,
) -> None:
    """Look at a table before fitting: its columns, scatter plots and ECDFs."""
    with showing_progress():
        found = chalkfit.explore(data, by=by, x=x, y=y, **reading, level=level, out=out, pdf=pdf)
    print_result(found, json)
    if out:
        print(f"The report is {out / 'report.html'}.", file=sys.stderr)
    elif not json:
        print("For scatter plots and ECDFs, add --out FOLDER.", file=sys.stderr)
