"""The list of commands."""

import glob
import os
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from chalkfit.cli import (
    calibrate,
    compare,
    example,
    explore,
    export,
    fit,
    new,
    plan,
    plot,
    predict,
    priors,
    serve,
    simulate,
    suggest,
)
from chalkfit.cli.console import reporting
from chalkfit.printable import printable
from chalkfit.version import __version__

# Most commands take the data after the model, so users try that with the others too.
_WHERE_DATA_GO = {
    "plan": " To build on data that you have, fit them first: chalkfit fit MODEL DATA --out pilot, and then "
    "chalkfit plan pilot. A table of the rows to measure goes after --design."
}
_HOW_TO_JOIN = {"--where": ", joining the conditions with 'and'", "--by": ", as in --by plate,well"}
_SHELL_EXPANDS_WILDCARDS = os.name != "nt"


class _Command(TyperCommand):
    allow_extra_args = True  # They are refused here, with a remedy.

    def invoke(self, ctx: Any) -> Any:
        if ctx.args:
            problem = f"{ctx.info_name} has no place for {printable(' '.join(ctx.args))}."
            ctx.fail(f"{problem}{_WHERE_DATA_GO.get(ctx.info_name, '')} A value with spaces needs quotes.")
        return super().invoke(ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer keeps only the last value of an option that is given twice, which would silently fit other rows."""
        given = [arg.partition("=")[0] for arg in args]
        for option in self.params:
            name = option.opts[0]
            if name.startswith("--") and not option.multiple and sum(map(given.count, option.opts)) > 1:
                ctx.fail(f"{name} is given twice. Give it once{_HOW_TO_JOIN.get(name, '')}.")
        return super().parse_args(ctx, args if _SHELL_EXPANDS_WILDCARDS else self._with_files_listed(args))

    def _with_files_listed(self, args: list[str]) -> list[str]:
        """Typer would also expand the values of options, such as the mark in --missing "*", quoted or not."""
        options = (option for option in self.params if option.param_type_name == "option")
        with_value = {name for option in options if not getattr(option, "is_flag", False) for name in option.opts}
        listed = []
        for before, arg in zip(["", *args], args, strict=False):
            listed += [arg] if before in with_value else _matching_files(arg)
        return listed


def _matching_files(pattern: str) -> list[str]:
    """Only * and ? are wildcards on Windows, so "run[1].csv" never stands for run1.csv."""
    if "*" not in pattern and "?" not in pattern:
        return [pattern]
    return sorted(glob.glob(os.path.expanduser(pattern).replace("[", "[[]"))) or [pattern]


class _Commands(TyperGroup):
    """Reports errors from the first word on, since --json also holds for a command line that cannot be parsed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["as_json"] = "--json" in args
        with reporting(ctx.meta["as_json"]):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with reporting(ctx.meta["as_json"]):
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)

for command in (
    fit.fit,
    plot.plot,
    explore.explore,
    priors.priors,
    suggest.suggest,
    simulate.simulate,
    compare.compare,
    predict.predict,
    plan.plan,
    calibrate.calibrate,
    example.example,
    new.new,
    export.export,
    serve.serve,
):
    # The ends of a range may be negative, and must not be taken for options.
    app.command(cls=_Command, context_settings={"ignore_unknown_options": command is suggest.suggest})(command)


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
