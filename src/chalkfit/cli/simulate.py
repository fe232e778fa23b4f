from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.errors import listing
from chalkfit.printable import printable
from chalkfit.settings import SEED


@with_reading_options
def simulate(
    model: options.ModelOrFit,
    data: options.Rows = None,
    set: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="A true value. Can be repeated. The others come from their priors, or the fit."
        ),
    ] = None,
    at: options.At = None,
    count: options.Count = None,
    replicates: options.Replicates = 1,
    digits: Annotated[int | None, Option(metavar="N", help="Round measurements to N significant digits.")] = None,
    *,
    reading: Reading,
    seed: options.Seed = SEED,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write a new CSV file.  [default: print it]")] = None,
    json: options.Json = False,
) -> None:
    """Simulate data from the priors, a fit or given values."""
    with showing_progress():
        result = chalkfit.simulate(
            model,
            data,
            set=set or (),
            at=at or (),
            count=count,
            replicates=replicates,
            digits=digits,
            **reading,
            seed=seed,
            out=out,
        )
    if json:
        print_json(result.to_dict())
        return
    remarks = [f"Note: {note}" for note in result.notes]
    if set and result.drawn:
        remarks.append(f"Note: not set, and so drawn from the prior: {listing(result.drawn, most=6)}.")
    if out is None:
        # As bytes, so that a redirected file is UTF-8 on every system.
        typer.echo(result.to_csv().encode(), nl=False)
    else:
        remarks.append(f"Wrote {out}: {result!r}")
    for remark in remarks:
        typer.echo(printable(remark), err=True)
