"""`chalkfit.plan`."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.api.data import DataOptions
from chalkfit.api.inputs import DataLike, Markers, check_level, check_seed, check_whole
from chalkfit.api.loading import FitLike, read_fit_or_model
from chalkfit.api.outputs import PathLike, check_folder, journal_path
from chalkfit.api.plan_options import (
    AskedLevels,
    Counts,
    NewLevels,
    Texts,
    as_list,
    read_counts,
    read_designs,
    scalables,
)
from chalkfit.api.plan_sizes import Sizing
from chalkfit.api.shown import Shown, field_values
from chalkfit.batch.parcels import ModelText
from chalkfit.batch.refits import BatchRefitter
from chalkfit.batch.resuming import Batch
from chalkfit.calibration.verdict import FEWEST_SIMULATIONS, MOST_SIMULATIONS
from chalkfit.display.plan import render_plan
from chalkfit.errors import OptionError
from chalkfit.language import require_fittable
from chalkfit.planning import questions
from chalkfit.planning.goals import quantities_called, read_goals
from chalkfit.planning.prospect import Brief
from chalkfit.planning.quantities import planned_names, usual_quantities
from chalkfit.planning.questions import Aims
from chalkfit.planning.result import TESTING, PlanResult
from chalkfit.planning.suggesting.places import Within, read_within
from chalkfit.prediction.values import At
from chalkfit.report.contents import PLAN, figure_formats
from chalkfit.report.encoding import result_files
from chalkfit.report.folder import write_results
from chalkfit.settings import CHANCE, COST_OF_A_LEVEL, LEVEL, SEED, SIMULATIONS
from chalkfit.simulation.experiment import Experiment
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.tables import csv_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

_MOST_PLACES = 48  # Each takes passes over all the candidates, so this bounds the time.
# A smaller chance is no plan, and a larger one would take thousands of refits to tell from certainty.
_LEAST_CHANCE, _GREATEST_CHANCE = 0.1, 0.99


@dataclass(frozen=True, repr=False)
class Plan(Shown, PlanResult):
    """What each design would give, and which to choose. Printing it gives the terminal's table."""

    def plot(self) -> "Figure":
        """Draw the chance at each size or, without a search for one, the widths to expect.

        Returns:
            A Matplotlib figure.
        """
        from chalkfit.figures.plan import plan_figure

        return plan_figure(self)

    def __rich__(self) -> "RenderableType":
        return render_plan(self)


def plan(
    source: FitLike,
    design: DataLike = None,
    *,
    at: At = (),
    count: int | None = None,
    replicates: Counts | None = None,
    new: NewLevels = (),
    alone: bool = False,
    quantity: Texts = (),
    goal: Texts = (),
    chance: float = CHANCE,
    cost: float = COST_OF_A_LEVEL,
    suggest: int | None = None,
    within: Within = (),
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    level: float | None = None,
    simulations: int = SIMULATIONS,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Plan:
    """Plan the next experiment: compare designs, find how many measurements it takes, or where.

    Args:
        source: The fit of a pilot, the path of a saved one, or a model with informative priors.
        design: A table of the rows to measure; a list of such; or a dict of them by name. Without
            this or `at`, the pilot's design is repeated.
        at: Values for the columns, such as {"dose": [1, 2, 5]} or "dose=1 to 100 log". Every
            combination of them is a row. Other columns have the values that the pilot had.
        count: The number of points in each range of `at` or, without `at`, the number of rows.
        replicates: How many times each row is measured, or several numbers to compare.
        new: A column, such as "day", whose levels are new ones; or with numbers of them to
            compare, as in "day=4,8" or {"day": [4, 8]}.
        alone: Whether the new rows will be fitted on their own, rather than with the pilot's.
        quantity: The names of the quantities that matter. By default all do, but for the levels of
            a hierarchy.
        goal: What the intervals should show, such as "EC50 within 10%" or "difference excludes 0";
            or a list of goals that must all be met. A number that `replicates` and `new` leave
            open is then searched for.
        chance: The chance of meeting the goals that counts as enough.
        cost: The work that one more level, such as a day, takes: as a number of rows.
        suggest: How many places, such as doses or times, to choose.
        within: The range to choose them from, such as "dose=0:100" or {"dose": (0, 100)}; or those
            of up to three columns.
        where: A condition that the rows of a design must meet, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, or a list of them.
        level: The probability that the intervals hold. By default it is the fit's.
        simulations: About the most outcomes to simulate and fit for each design. Fewer are fitted if
            they suffice.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A folder for the chosen design as CSV, the figure and the results. With it, a run that
            was interrupted goes on where it stopped.
        pdf: Whether to write the figure as PDF too, besides SVG and PNG.
        executor: A `concurrent.futures.Executor` to run the fits on, in place of this computer's
            cores.
        scheduler: The address of a Dask scheduler to run the fits on, in place of this computer's
            cores.

    Returns:
        The `verdict`, and what to expect of each of its `designs`. It prints as a table, and has
        `to_csv` and `plot`.

    Raises:
        ModelError: The model is wrong, or a prior is improper.
        DataError: A design or the saved fit cannot be read, or does not suit the model.
        OptionError: An option is wrong, or `out` cannot be written.
        FitError: The pilot's fit has no draws, or the workers cannot be reached.
    """
    _check_numbers(level, chance, cost, simulations, seed)
    batch = Batch(journal_path(out, PLAN), executor, scheduler)
    check_folder(out, PLAN, pdf)
    knowledge = Knowledge.of(read_fit_or_model(source, "plan SOURCE --design TABLE"))
    model, fit = knowledge.model, knowledge.fit
    require_fittable(model)
    mass = level or (fit.level if fit else LEVEL)
    refitter = BatchRefitter(batch, ModelText.of(model), mass)
    brief = Brief(knowledge, bool(fit) and not alone, mass, int(seed), int(simulations), refitter)

    ranges = read_within(model, within)
    _check_suggesting(suggest, bool(ranges))
    fixed = {allowed.name: np.array([allowed.high]) for allowed in ranges}
    found = read_designs(
        knowledge, design, at, count, DataOptions(where, missing, sheet, range, transpose, join), fixed
    )
    asked = AskedLevels.read(model, new)
    texts, named = as_list(goal), as_list(quantity)
    designs = list(scalables(brief, found, asked, [*texts, *named]))
    sizing = Sizing(designs, asked.counts, read_counts("replicates", replicates))
    sizing.require_few(is_suggesting=bool(ranges))
    is_searching = bool(texts) and not ranges and sizing.is_open
    if not (fit or is_searching):
        sizing.require_counts([column for rows in found.values() for column in rows.unstated])

    notes = [note for rows in found.values() for note in rows.notes]
    aims = _aims(sizing, texts, named, chance, cost, notes)
    if suggest:
        answer = questions.where(aims, designs[0], sizing.sizes[0], ranges, suggest)
    elif is_searching:
        answer = questions.how_many(aims, sizing.ladders())
    else:
        answer = questions.which_design(aims, sizing.prospects())
    result = Plan(**field_values(answer))
    if out is not None:
        from chalkfit.figures.rendering import render

        write_results(out, PLAN, plan_files(result, render(result.plot(), figure_formats(pdf))))
    batch.tidy(refitter.outcomes)
    return result


def _check_numbers(level: float | None, chance: float, cost: float, simulations: int, seed: int) -> None:
    check_seed(seed)
    check_whole("simulations", simulations, FEWEST_SIMULATIONS, MOST_SIMULATIONS)
    if level is not None:
        check_level(level)
    if not isinstance(chance, int | float) or not _LEAST_CHANCE <= chance <= _GREATEST_CHANCE:
        raise OptionError(
            f"--chance is a share from {_LEAST_CHANCE} to {_GREATEST_CHANCE}, such as 0.8, not {chance!r}."
        )
    if not isinstance(cost, int | float) or not 0 <= cost < math.inf:
        raise OptionError(f"--cost is a number of rows, zero or more, not {cost!r}.")


def _check_suggesting(suggest: int | None, has_ranges: bool) -> None:
    if (suggest is not None) != has_ranges:
        raise OptionError("--suggest and --within go together, as in --suggest 4 --within dose=0:100.")
    if suggest is not None:
        check_whole("suggest", suggest, 1, _MOST_PLACES)


def _aims(
    sizing: Sizing, texts: Sequence[str], named: Sequence[str], chance: float, cost: float, notes: Sequence[str]
) -> Aims:
    brief = sizing.designs[0].brief
    # The names of the quantities depend on the rows.
    rows = (design.rows_at(sizing.sizes[-1]) for design in sizing.designs)
    bounds = [Experiment.of(brief.knowledge, own, brief.is_pooled).design.bound for own in rows]
    names = [planned_names(bound, brief.knowledge.fit) for bound in bounds]
    known = list(dict.fromkeys(name for own in names for name in own))
    in_all = [name for name in known if all(name in own for own in names)]
    units = {quantity.name: quantity.unit for bound in bounds for quantity in bound.quantities}
    goals = read_goals(texts, {name: units[name] for name in known})
    chosen = [name for text in named for name in quantities_called(str(text), known, "--quantity")]
    shown = list(dict.fromkeys([*(goal.name for goal in goals), *chosen]))
    return Aims(
        brief,
        shown or usual_quantities(brief.knowledge.model, in_all or known),
        are_named=bool(shown),
        goals=goals,
        goal_texts=tuple(text.strip() for text in texts),
        wanted_chance=chance,
        cost_of_a_level=cost,
        counted=sizing.counted,
        notes=notes,
    )


def plan_files(result: Plan, figure: Mapping[str, bytes]) -> dict[str, bytes]:
    """`figure` is its plot, rendered in each format that is wanted."""
    tables = {"widths.csv": _widths_csv(result)}
    if result.chosen:
        tables["design.csv"] = result.to_csv()
    if result.suggested:
        tables["design-to-test-shape.csv"] = result.to_csv(TESTING)
    return result_files(result.to_dict(), tables, {"plan": figure})


def _widths_csv(result: Plan) -> str:
    records = [
        {"design": called, "rows": design.rows, "quantity": name, "unit": result.units[name], **vars(expected)}
        for called, design in result.designs.items()
        for name, expected in design.estimates.items()
    ]
    return csv_text({header: [record[header] for record in records] for header in records[0]})
