"""The list of commands."""

from typing import Annotated

import typer

from chalkfit.cli import (
    calibrate,
    compare,
    example,
    explore,
    export,
    fit,
    new,
    predict,
    priors,
    serve,
    simulate,
    suggest,
)
from chalkfit.cli.console import reporting
from chalkfit.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

for command in (
    fit.fit,
    explore.explore,
    priors.priors,
    suggest.suggest,
    simulate.simulate,
    compare.compare,
    predict.predict,
    calibrate.calibrate,
    example.example,
    new.new,
    export.export,
    serve.serve,
):
    # The ends of a range may be negative, and must not be taken for options.
    app.command(context_settings={"ignore_unknown_options": command is suggest.suggest})(reporting(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"chalkfit {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Bayesian parameter estimation for people who do experiments.

    To try it: chalkfit example tubulin
    """
