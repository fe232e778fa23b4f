from pathlib import Path
from typing import Annotated

import typer

import chalkfit
from chalkfit.cli.reading import Reading, with_reading_options


@with_reading_options
def serve(
    model: Annotated[Path | None, typer.Argument(metavar="[MODEL]", help="A model file, or saved work.")] = None,
    data: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DATA]...", help="A text file, a workbook or a Prism file. Several are stacked."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="0 takes any free port.  [default: 8642, or the next free one]")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    *,
    reading: Reading,
    json: Annotated[bool, typer.Option("--json", help="Print the address as JSON.")] = False,
) -> None:
    """Open the workbench: edit a model in your browser and watch the fit follow."""

    def announce(address: str) -> None:
        from json import dumps

        print(dumps({"address": address}) if json else f"The workbench is at {address}", flush=True)
        typer.echo("Leave this window open while you work. Ctrl-C stops it.", err=True)

    chalkfit.serve(model, data, port=port, browser=browser, **reading, announce=announce)
