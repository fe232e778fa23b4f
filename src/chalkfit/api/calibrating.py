"""`chalkfit.calibrate`."""

import itertools
import json
import os
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chalkfit.api.fitting import checked_method
from chalkfit.api.inputs import (
    DataLike,
    Markers,
    ModelLike,
    check_seed,
    check_whole,
    is_model_text,
    read_model,
)
from chalkfit.api.outputs import PathLike, check_folder, journal_path
from chalkfit.api.shown import Shown
from chalkfit.api.simulating import read_design
from chalkfit.batch.resuming import Batch
from chalkfit.batch.trials import as_trial, first_fittable, run_trials
from chalkfit.calibration.data import Simulator, prior_widths
from chalkfit.calibration.verdict import (
    FEWEST_SIMULATIONS,
    MOST_SIMULATIONS,
    CalibrationResult,
    summarise_trials,
)
from chalkfit.errors import ChalkfitError, OptionError
from chalkfit.language import Model, require_fittable
from chalkfit.prediction.values import At
from chalkfit.report.contents import CALIBRATION
from chalkfit.report.folder import write_results
from chalkfit.settings import SEED, Method
from chalkfit.tables import csv_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

_MOST_FAILURES_SAVED = 10


@dataclass(frozen=True, repr=False)
class Calibration(Shown, CalibrationResult):
    """Ranks, coverage and shrinkage of each quantity. Printing it gives the terminal's table."""

    def plot(self, ecdf: bool = False) -> "Figure":
        """Histograms of the ranks or, with `ecdf`, how far their distribution function is from a uniform one."""
        from chalkfit.figures.calibration import rank_ecdfs, rank_histograms

        return rank_ecdfs(self) if ecdf else rank_histograms(self)

    def __rich__(self) -> "RenderableType":
        from chalkfit.display.calibration import render_calibration

        return render_calibration(self)


def calibrate(
    model: ModelLike,
    data: DataLike = None,
    *,
    simulations: int = 200,
    simulate_from: ModelLike | None = None,
    method: Method = "auto",
    at: At = (),
    count: int | None = None,
    replicates: int = 1,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
    executor: Executor | None = None,
    scheduler: str | None = None,
) -> Calibration:
    """Simulate data from the priors many times, fit each set, and see whether the intervals hold the true values.

    The rows are those of `data`, whose measurements are replaced, or of `at`, `count` and `replicates`, as for
    `simulate`. With `simulate_from`, another model makes the data, and quantities are matched by name.
    The fits run on all cores, on `executor`, or on the Dask `scheduler`. `out` is a folder for the rank plots and
    the results, with which an interrupted run goes on where it stopped.

    Wrong input raises a `ChalkfitError`. Miscalibration does not: look at `Calibration.status`.
    """
    checked_method(method, None)
    check_seed(seed)
    check_whole("simulations", simulations, FEWEST_SIMULATIONS, MOST_SIMULATIONS)
    batch = Batch(journal_path(out, CALIBRATION), executor, scheduler)
    check_folder(out, CALIBRATION, pdf)
    fitted = read_model(model)
    source = fitted if simulate_from is None else read_model(simulate_from)
    require_fittable(fitted)
    require_fittable(source)
    design = read_design(source, data, at, count, replicates, where, missing, sheet)
    simulator = Simulator(design, fitted, int(seed))
    bound = first_fittable(simulator, method)
    simulated = {quantity.name for quantity in design.bound.quantities}
    names = [label for item in fitted.reported for label in bound.layout.labels(item)]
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
        seed=int(seed),
        source=None if simulate_from is None else _name_of(source, simulate_from),
        notes=design.notes,
    )
    result = Calibration(**vars(found))
    if out is not None:
        write_results(out, CALIBRATION, _files(result, simulator, pdf))
    batch.tidy(outcomes)
    return result


def _name_of(model: Model, given: ModelLike) -> str:
    is_text = isinstance(given, str) and is_model_text(given)
    return "the other model" if is_text else os.path.basename(model.source.name)


def _files(result: Calibration, simulator: Simulator, pdf: bool) -> dict[str, bytes]:
    from chalkfit.figures.canvas import render

    fields = ("coverage_50", "coverage_95", "shrinkage", "p_value", "fault")
    scores = {field: [getattr(score, field) for score in result.quantities.values()] for field in fields}
    files = {
        "results.json": json.dumps(result.to_dict(), indent=1, ensure_ascii=False).encode(),
        "calibration.csv": csv_text({"quantity": result.quantities, **scores}).encode("utf-8-sig"),
    }
    for name, is_ecdf in (("ranks", False), ("ranks-ecdf", True)) if result.quantities else ():
        rendered = render(result.plot(is_ecdf), ("svg", "png", "pdf") if pdf else ("svg", "png"))
        files |= {f"figures/{name}.{kind}": content for kind, content in rendered.items()}
    for number, problem in itertools.islice(result.failures.items(), _MOST_FAILURES_SAVED):
        with suppress(ChalkfitError):  # It failed before there were data.
            files[f"failed/simulation-{number}.csv"] = simulator.data_set(number).to_csv(problem).encode()
    return files
