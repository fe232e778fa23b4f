"""`chalkfit.calibrate`."""

import itertools
import os
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chalkfit.api.data import DataOptions
from chalkfit.api.inputs import (
    DataLike,
    Markers,
    check_seed,
    check_whole,
    checked_method,
    is_model_text,
)
from chalkfit.api.loading import FitLike, read_fit_or_model
from chalkfit.api.next_rows import NextRows
from chalkfit.api.outputs import PathLike, check_folder, journal_path
from chalkfit.api.shown import Shown, field_values
from chalkfit.api.simulating import check_rows, read_design
from chalkfit.batch.resuming import Batch
from chalkfit.batch.trials import as_trial, first_fittable, run_trials
from chalkfit.binding.hidden import without_hidden
from chalkfit.calibration.data import Simulator, prior_widths
from chalkfit.calibration.verdict import (
    FEWEST_SIMULATIONS,
    MOST_SIMULATIONS,
    CalibrationResult,
    summarise_trials,
)
from chalkfit.display.calibration import render_calibration
from chalkfit.errors import ChalkfitError, OptionError
from chalkfit.language import require_fittable
from chalkfit.prediction.values import At
from chalkfit.report.contents import CALIBRATION, figure_formats
from chalkfit.report.encoding import result_files
from chalkfit.report.folder import write_results
from chalkfit.settings import SEED, SIMULATIONS, Method
from chalkfit.simulation.experiment import Experiment
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.tables import csv_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

# A few data sets are enough to find out why fits fail.
_MOST_FAILURES_SAVED = 10
_USAGE = "calibrate MODEL DATA"


@dataclass(frozen=True, repr=False)
class Calibration(Shown, CalibrationResult):
    """Ranks, coverage and shrinkage of each quantity. Printing it gives the terminal's table."""

    def plot(self, ecdf: bool = False) -> "Figure":
        """Draw the ranks of the true values among the draws, which should be uniform.

        Args:
            ecdf: Whether to draw how far their distribution function is from a uniform one, in
                place of histograms.

        Returns:
            A Matplotlib figure with a panel for each quantity.
        """
        from chalkfit.figures.calibration import rank_ecdfs, rank_histograms

        return rank_ecdfs(self) if ecdf else rank_histograms(self)

    def __rich__(self) -> "RenderableType":
        return render_calibration(self)


def calibrate(
    model: FitLike,
    data: DataLike = None,
    *,
    simulations: int = SIMULATIONS,
    simulate_from: FitLike | None = None,
    method: Method = "auto",
    at: At = (),
    count: int | None = None,
    replicates: int = 1,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Calibration:
    """Test whether the intervals hold the true values, by fitting many data sets from the priors.

    Args:
        model: A model in chalkfit's language: its text, the path of its file, or what `read_model`
            returned. Or a fit, or the path of a saved one: the true values then come from its
            posterior, and each data set is fitted together with the fit's own rows.
        data: A table on whose rows to simulate, as for `fit`. Its measurements are replaced. With a
            fit, the default is to repeat the rows that were fitted.
        simulations: How many data sets to simulate and fit.
        simulate_from: Another model or fit to make the data. Quantities are then matched by name.
        method: How to fit each data set, as for `fit`.
        at: Without `data`, values for the columns, such as {"dose": [1, 2, 5]}, "dose=0 to 10" or
            "dose=1 to 100 log". Every combination of them is a row.
        count: The number of points in each range of `at` or, without `at`, the number of rows.
        replicates: How many times each row is measured.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A folder for the rank plots and the results. With it, a run that was interrupted goes
            on where it stopped.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.
        executor: A `concurrent.futures.Executor` to run the fits on, in place of this computer's
            cores.
        scheduler: The address of a Dask scheduler to run the fits on, in place of this computer's
            cores.

    Returns:
        The ranks, coverage and shrinkage of each quantity. It prints as a table. Miscalibration
        raises nothing: look at its `status`.

    Raises:
        ModelError: The model is wrong.
        DataError: The data cannot be read, or do not suit the model.
        OptionError: An option is wrong, or `out` cannot be written.
        FitError: The workers cannot be reached.
    """
    checked_method(method, None)
    check_seed(seed)
    check_whole("simulations", simulations, FEWEST_SIMULATIONS, MOST_SIMULATIONS)
    batch = Batch(journal_path(out, CALIBRATION), executor, scheduler)
    check_folder(out, CALIBRATION, pdf)
    given = Knowledge.of(read_fit_or_model(model, _USAGE))
    knowledge = given if simulate_from is None else Knowledge.of(read_fit_or_model(simulate_from, _USAGE))
    fitted, source = given.model, knowledge.model
    require_fittable(fitted)
    require_fittable(source)
    options = DataOptions(where, missing, sheet, range, transpose, join)
    if knowledge.pilot and simulate_from is None:
        experiment, notes = _following_a_fit(knowledge, data, at, count, replicates, options)
    else:
        experiment = Experiment(knowledge, read_design(knowledge, data, at, count, replicates, options))
        notes = list(experiment.design.notes)
    design = experiment.design
    simulator = Simulator(experiment, fitted, int(seed))
    bound = first_fittable(simulator, method)
    simulated = {quantity.name for quantity in design.bound.quantities}
    names = without_hidden(fitted, [label for item in fitted.reported for label in bound.layout.labels(item)])
    if simulated.isdisjoint(names):
        raise OptionError(
            "--simulate-from: the two models share no name, so no estimate has a true value. "
            f"Define one that both have, such as {names[0]}, in {source.source.name}."
        )

    outcomes = run_trials(simulator, method, int(simulations), batch)
    found = summarise_trials(
        list(map(as_trial, outcomes)),
        names,
        prior_widths(bound, int(seed)),
        method=method,
        seed=int(seed),
        source=None if simulate_from is None else _name_of(knowledge, simulate_from),
        notes=[*notes, *knowledge.cautions],
        follows_a_fit=experiment.is_pooled,
    )
    result = Calibration(**field_values(found))
    if out is not None:
        write_results(out, CALIBRATION, _files(result, simulator, pdf))
    batch.tidy(outcomes)
    return result


def _following_a_fit(
    knowledge: Knowledge, data: DataLike, at: At, count: int | None, replicates: int, options: DataOptions
) -> tuple[Experiment, list[str]]:
    """A posterior is the prior of the rows that follow, so ranks are uniform only if those join the fit's own."""
    check_rows(data, at, count, replicates, options)
    if data is not None:
        found = NextRows.of_table(knowledge, data, options)
    else:
        found = NextRows.of_values(knowledge, at, count) if at or count else NextRows.of_pilot(knowledge)
    rows = found.rows.repeated(replicates)
    for column in found.unstated:
        rows = rows.with_new_levels(column, None, knowledge.pilot)
    return Experiment.of(knowledge, rows, is_pooled=True), list(found.notes)


def _name_of(knowledge: Knowledge, given: FitLike) -> str:
    if knowledge.fit:
        return "the fit's posterior"
    is_text = isinstance(given, str) and is_model_text(given)
    return "the other model" if is_text else os.path.basename(knowledge.model.source.name)


def _files(result: Calibration, simulator: Simulator, pdf: bool) -> dict[str, bytes]:
    from chalkfit.figures.rendering import render

    fields = ("coverage_50", "coverage_95", "shrinkage", "p_value", "fault")
    scores = {field: [getattr(score, field) for score in result.quantities.values()] for field in fields}
    tables = {"calibration.csv": csv_text({"quantity": result.quantities, **scores})}
    plots = {"ranks": result.plot(), "ranks-ecdf": result.plot(ecdf=True)} if result.quantities else {}
    figures = {name: render(plot, figure_formats(pdf)) for name, plot in plots.items()}
    files = result_files(result.to_dict(), tables, figures)
    for number, problem in itertools.islice(result.failures.items(), _MOST_FAILURES_SAVED):
        with suppress(ChalkfitError):  # It failed before there were data.
            files[f"failed/simulation-{number}.csv"] = simulator.data_set(number).to_csv(problem).encode()
    return files
