from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_result, showing_progress
from chalkfit.cli.reading import Reading, with_reading_options
from chalkfit.settings import CHANCE, COST_OF_A_LEVEL, SEED, SIMULATIONS


@with_reading_options
def plan(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A pilot's saved fit, or a model with informative priors.")
    ],
    design: Annotated[
        list[str] | None,
        Option(metavar="TABLE", help="The rows to measure. Can be repeated.  [default: the pilot's rows]"),
    ] = None,
    at: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help='Or state them: dose=1,2,5 or "dose=1 to 100 log". Can be repeated.'),
    ] = None,
    count: options.Count = None,
    replicates: Annotated[
        str | None, Option(metavar="N", help="Measure every row this many times, or compare several: 2,4,8.")
    ] = None,
    new: Annotated[
        list[str] | None,
        Option(metavar="NAME[=N]", help="A column whose levels are new, such as day. With how many: day=6, day=4,8."),
    ] = None,
    alone: Annotated[bool, Option("--alone", help="The new rows will be fitted without the pilot's.")] = False,
    quantity: Annotated[
        list[str] | None, Option(metavar="NAME", help="A quantity that matters. Can be repeated.  [default: all]")
    ] = None,
    goal: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help='Find how many it takes: "EC50 within 10%", "effect excludes 0". Can be repeated.'),
    ] = None,
    chance: Annotated[float, Option(metavar="SHARE", help="The chance of meeting the goal that is enough.")] = CHANCE,
    cost: Annotated[
        float, Option(metavar="ROWS", help="One more level, such as a day, is as much work as so many rows.")
    ] = COST_OF_A_LEVEL,
    suggest: Annotated[int | None, Option(metavar="N", help="Choose the N doses or times that teach most.")] = None,
    within: Annotated[
        list[str] | None, Option(metavar="NAME=LOW:HIGH", help="The range to choose them from. Can be repeated.")
    ] = None,
    *,
    reading: Reading,
    level: options.LevelAfterAFit = None,
    simulations: Annotated[int, Option(metavar="N", help="About the most outcomes to fit for a design.")] = SIMULATIONS,
    seed: options.Seed = SEED,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the chosen design as CSV, a figure and the results there.")
    ] = None,
    pdf: options.Pdf = False,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Plan the next experiment: which design, how many, and where."""
    with showing_progress():
        result = chalkfit.plan(
            source,
            design,
            at=at or (),
            count=count,
            replicates=replicates,
            new=new or (),
            alone=alone,
            quantity=quantity or (),
            goal=goal or (),
            chance=chance,
            cost=cost,
            suggest=suggest,
            within=within or (),
            **reading,
            level=level,
            simulations=simulations,
            seed=seed,
            out=out,
            pdf=pdf,
            scheduler=scheduler,
        )
    print_result(result, json, out)
    raise typer.Exit(result.status == "fail")
