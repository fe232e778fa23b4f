"""`chalkfit.simulate`."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkfit.api.data import DataOptions, read_new_table, read_selection
from chalkfit.api.inputs import DataLike, Markers, check_seed, check_whole
from chalkfit.api.loading import FitLike, read_fit_or_model
from chalkfit.api.outputs import PathLike, write_new_file
from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import hidden_names, hidden_parameters
from chalkfit.binding.quantity import base_name
from chalkfit.errors import OptionError, counted, listing
from chalkfit.language import Model, require_fittable
from chalkfit.prediction.values import At, split_at
from chalkfit.results import strict
from chalkfit.rounding import MOST_DIGITS
from chalkfit.settings import SEED
from chalkfit.simulation.cells import by_header, without_point
from chalkfit.simulation.design import SimulationDesign, design_from_table, design_from_values
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.simulation.table import simulate_cells
from chalkfit.simulation.values import TrueValues, draw_the_rest, outside_priors, read_true_values
from chalkfit.tables import csv_text
from chalkfit.tables.spelling import quoted

# The reader looks for the header near the top of a file.
_MOST_COMMENT_LINES = 100
_VALUES_IN_A_LINE = 4
_REMEDY = "Set other values with --set, or give priors that rule these out."


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Mapping[str, NDArray[Any]]):
    """Simulated columns under the model's headers. It can be passed to `fit` as it is."""

    columns: Mapping[str, NDArray[Any]]
    truth: Mapping[str, float]  # every parameter and derived quantity
    drawn: tuple[str, ...]  # the parameters that were not set, and came from their priors, but for hidden values
    model_name: str
    seed: int
    notes: tuple[str, ...]
    per_row: tuple[str, ...] = ()  # the names in `truth` that have a value for each row

    def __getitem__(self, header: str) -> NDArray[Any]:
        return self.columns[header]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def _shared_truth(self) -> dict[str, float]:
        return {name: value for name, value in self.truth.items() if base_name(name) not in self.per_row}

    def to_csv(self) -> str:
        """The table, under comments that say that it is simulated and give the true values."""
        values = [f"{name} = {value:.13g}" for name, value in self._shared_truth.items()]
        step = max(_VALUES_IN_A_LINE, math.ceil(len(values) / _MOST_COMMENT_LINES))
        comments = [f"Simulated, not measured: chalkfit simulate, from {self.model_name} with seed {self.seed}."]
        comments += [f"True values: {', '.join(values[n : n + step])}" for n in range(0, len(values), step)]
        if self.per_row:
            comments.append(f"For each row's {listing(self.per_row)}, add --json.")
        return csv_text(self._cells(), comments)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        about = {"simulated": True, "seed": self.seed, "rows": self.rows, "truth": self.truth, "drawn": self.drawn}
        return strict(about | {"notes": self.notes, "data": self._cells()})

    def _cells(self) -> dict[str, list[Any]]:
        return {header: list(map(without_point, cells.tolist())) for header, cells in self.columns.items()}

    def __repr__(self) -> str:
        values = listing(f"{name} = {value:.4g}" for name, value in self._shared_truth.items())
        return f"{counted(self.rows, 'simulated row')}, with {values}."


def simulate(
    model: FitLike,
    data: DataLike = None,
    *,
    set: TrueValues = (),
    at: At = (),
    count: int | None = None,
    replicates: int = 1,
    digits: int | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    seed: int = SEED,
    out: PathLike | None = None,
) -> Simulation:
    """Simulate measurements from a model, or from a fit.

    Args:
        model: A model in chalkfit's language: its text, the path of its file, or what `read_model`
            returned. Or a fit, or the path of a saved one, whose posterior then gives the true values.
        data: A table on whose rows to simulate, as for `fit`. Its measurements are replaced. With a
            fit, the default is the table that was fitted.
        set: True values, such as {"phi": 38} or "phi=38". Parameters that it leaves out are drawn
            from their priors, or from the fit.
        at: Without `data`, values for the columns, such as {"dose": [1, 2, 5]}, "dose=0 to 10" or
            "dose=1 to 100 log". Every combination of them is a row. A parameter that has a value for
            each row, such as a true x, may be among them.
        count: The number of points in each range of `at` or, without `at`, the number of rows.
        replicates: How many times each row is measured.
        digits: The significant digits to which measurements are rounded.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A new CSV file. One that exists is never overwritten.

    Returns:
        The columns by header, with the true values as `truth`. `fit` takes it as its data.

    Raises:
        ModelError: The model is wrong.
        DataError: The data cannot be read, or do not suit the model.
        OptionError: An option is wrong, or `out` cannot be written.
    """
    check_seed(seed)
    if digits is not None:
        check_whole("digits", digits, 1, MOST_DIGITS)
    knowledge = Knowledge.of(read_fit_or_model(model, "simulate MODEL DATA"))
    require_fittable(knowledge.model)
    design = read_design(
        knowledge, data, at, count, replicates, DataOptions(where, missing, sheet, range, transpose, join)
    )
    result = _run(knowledge, design, set, digits, int(seed), stated_columns=split_at(at))
    if out is not None:
        write_new_file(out, result.to_csv())
    return result


def read_design(
    knowledge: Knowledge, data: DataLike, at: At, count: int | None, replicates: int, options: DataOptions
) -> SimulationDesign:
    """The rows on which to simulate."""
    check_rows(data, at, count, replicates, options)
    model, pilot = knowledge.model, knowledge.pilot
    if data is not None:
        table = read_new_table(data, options, model) if pilot else read_selection(data, options, model, is_partial=True)
        return design_from_table(model, table, replicates)
    if pilot and not at and count is None:
        return design_from_table(model, pilot.table, replicates)
    return design_from_values(model, at, count, replicates)


def check_rows(data: DataLike, at: At, count: int | None, replicates: int, options: DataOptions) -> None:
    check_whole("replicates", replicates, 1)
    if count is not None:
        check_whole("count", count, 1)
    options.require_data(data)
    if data is not None and (at or count is not None):
        raise OptionError("The rows come from the file, or from --at and --count. Give one or the other.")


def _run(
    knowledge: Knowledge,
    design: SimulationDesign,
    stated: TrueValues,
    digits: int | None,
    seed: int,
    stated_columns: Collection[str],
) -> Simulation:
    bound = design.bound
    rng = np.random.default_rng(seed)
    given = read_true_values(bound, stated)
    notes = list(design.notes)
    for hidden in hidden_parameters(bound.model):
        if hidden.name in stated_columns:
            rows = bound.layout.row_of_each_level(hidden.index, [], hidden.span)
            given[bound.layout.positions[hidden.name]] = bound.table.column(hidden.name).numbers()[rows]
            # The design has taken it for a column that the model does not use.
            notes = [note for note in notes if quoted(hidden.name) not in note]
    fitted = knowledge.from_fit(bound, rng, 1, anew=_not_from_a_fit(bound, given))[0]
    given = np.where(np.isnan(given), fitted, given)
    parameters = draw_the_rest(bound, given[None], rng)[0]
    cells = simulate_cells(design, parameters, rng, _REMEDY, digits)

    names = [quantity.name for quantity in bound.quantities]
    per_row = tuple(hidden_names(bound.model))
    unset = (name for name, value in zip(names, given, strict=False) if np.isnan(value))
    drawn = tuple(name for name in unset if base_name(name) not in per_row)
    values = dict(zip(names, bound.with_derived(parameters[None])[0].tolist(), strict=True))
    truth = {name: values[name] for name in bound.reported_names}
    if outside := outside_priors(bound, parameters):
        notes.append(f"The priors rule out the value set for {listing(outside)}, so a fit cannot find it.")
    model_name = os.path.basename(bound.model.source.name)
    if knowledge.fit:
        model_name = f"a fit of {model_name}"
        notes += knowledge.cautions
    return Simulation(_in_order(bound.model, design, cells), truth, drawn, model_name, seed, tuple(notes), per_row)


def _not_from_a_fit(bound: BoundModel, given: Floats) -> set[str]:
    """Hidden values, which belong to the fit's own rows, and the levels below a parameter that is set."""
    found = set(hidden_names(bound.model))
    changed = {name for name, own in bound.parameters.items() if not np.isnan(given[own.positions]).all()}
    for name, parameter in bound.model.parameters.items():
        if not (changed | found).isdisjoint(parameter.parents):
            found.add(name)
    return found


def _in_order(model: Model, design: SimulationDesign, cells: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """What was set comes before what was measured."""
    simulated = [name for response in design.responses for name in response.columns]
    return by_header(model, {name: cells[name] for name in sorted(cells, key=lambda name: name in simulated)})
