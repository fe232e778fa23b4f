from pathlib import Path
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.printable import printable


@with_reading_options
def export(
    model: options.Model,
    data: options.Data,
    *,
    reading: Reading,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where to write.  [default: here]")] = None,
    json: options.Json = False,
) -> None:
    """Write the model as a Stan program, with its data as JSON."""
    folder = out
    if out is None and not json:  # The JSON holds the program, so it needs no files.
        folder = Path()
    with showing_progress():
        exported = chalkfit.export(model, data, **reading, out=folder)
    if json:
        print_json(exported.to_dict())
    else:
        print(f"Wrote {' and '.join(map(str, exported.paths))}.", *map(printable, exported.notes), sep="\n")
