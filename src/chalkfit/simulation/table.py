"""New data from a model, for one set of parameter values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.leaves import SlotLeaf, data, take
from chalkfit.binding.roles import level_columns
from chalkfit.binding.series import bind_series, require_valid_series
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import ChalkfitError, listing
from chalkfit.expressions import Output, leaves, substitute
from chalkfit.language import Model
from chalkfit.simulation.cells import Cells, table_of_cells
from chalkfit.simulation.design import SimulationDesign
from chalkfit.simulation.ends import cells_of_ends
from chalkfit.simulation.limits import censor, evaluator
from chalkfit.simulation.responses import DRAWN, Response

# A cell must give back the drawn response to this share of it. More than rounding would lose means that no cell can.
_TOLERANCE = 1e-6


def simulate_cells(
    design: SimulationDesign, parameters: Floats, rng: np.random.Generator, remedy: str, digits: int | None = None
) -> Cells:
    """Every column, by the model's name for it.

    If the model has no meaning at these values, it raises a ModelError that ends with `remedy`.
    """
    bound, responses, rows = design.bound, design.responses, design.rows
    model, columns = bound.model, bound.layout.columns
    cells = {name: np.full(len(columns), np.nan) for name in model.file_columns}
    simulated = {name for response in responses for name in response.columns}
    labelled = level_columns(model)
    for name, declared in model.file_columns.items():
        if name not in simulated and columns.table.has(declared.header):
            column = columns[name]
            is_numbers = name not in labelled and column.is_numeric and not column.measurements()[1].any()
            cells[name] = column.numbers() if is_numbers else column.labels()
    cells |= {name: np.full(len(columns), flag, dtype=object) for name, flag in design.flags.items()}

    for response in responses:
        name, own = response.column, rows[response.likelihood.name]
        binder = _binder(bound, cells)
        drawn, support, is_certain = _draw(bound, binder, response, own, parameters, rng, remedy)
        if response.likelihood.ends:
            if digits and not response.likelihood.distribution.is_discrete:
                short = _rounded_to(drawn, digits)
                drawn = np.where((support[0] < short) & (short < support[1]), short, drawn)
            has_ends = response.likelihood.name in design.with_ends
            for column_name, ends in cells_of_ends(response, drawn, own, bound.binder, binder, has_ends).items():
                cells[column_name][own] = ends
            continue
        measured = _as_cells(binder, response, own, drawn, support, digits)
        cells[name] = cells[name].astype(measured.dtype)
        cells[name][own] = measured
        if response.cell:
            others = [other.likelihood for other in responses if other is not response]
            is_predictor = any(name in model.columns_in(*other.expressions) for other in others)
            censor(response, own, bound.binder, _binder(bound, cells), cells, may_mark=not is_predictor)
        if is_certain.any() and not response.likelihood.distribution.is_discrete:
            _require_censored(model, response, cells[name][own], measured, is_certain)
    return cells


def _require_censored(
    model: Model, response: Response, cells: NDArray[Any], uncensored: NDArray[Any], is_certain: Bools
) -> None:
    """A value that cannot vary has no density, so a fit could use it only as one below a limit."""
    likelihood = response.likelihood
    if count := np.count_nonzero(is_certain & (cells == uncensored)):
        raise model.source.error(
            likelihood.span,
            f"on {count:,} of {len(cells):,} rows {likelihood.name} is exactly 0, as before a first dose, and a "
            f"{likelihood.distribution.name} cannot give that. Leave those rows out, or state the detection limit, as "
            f"in: censored left if {likelihood.name} < 0.05",
        )


def _rounded_to(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def _binder(bound: BoundModel, cells: Cells) -> Binder:
    return Binder(bound.layout, Columns(bound.model, table_of_cells(bound.model, cells)))


def _draw(
    bound: BoundModel,
    binder: Binder,
    response: Response,
    rows: Ints,
    parameters: Floats,
    rng: np.random.Generator,
    remedy: str,
) -> tuple[Floats, tuple[Floats, Floats], Bools]:
    """The response's true values on these rows, the ends of their support, and which can only be at the lower one."""
    likelihood = response.likelihood
    distribution = binder.bind_distribution(likelihood.distribution, rows)
    value = bound.valuation(parameters[None], len(rows))
    drawn = distribution.draw(rng, (1, len(rows)), value)[0]
    if series := bind_series(binder, likelihood, rows):
        require_valid_series(binder, likelihood, rows, series)
        drawn = series.added_to(drawn[None], distribution.traits.normal_on, value, rng)[0]
    is_certain = np.isneginf(value(expressions_in(distribution)[0])[0])  # as LogNormal(log(C), s) where C is 0
    if not np.isfinite(drawn).all():
        raise _undefined(bound, response, distribution, parameters, ~np.isfinite(drawn), remedy)
    lower, upper = (value(end)[0] for end in distribution.support())
    if not distribution.is_discrete:
        # A draw can underflow onto an end of its support, where it has no density.
        drawn = np.clip(drawn, np.nextafter(lower, np.inf), np.nextafter(upper, -np.inf))
    return drawn, (lower, upper), is_certain


def _as_cells(
    binder: Binder, response: Response, rows: Ints, drawn: Floats, support: tuple[Floats, Floats], digits: int | None
) -> NDArray[Any]:
    """The response's cells on these rows, before any censoring."""
    likelihood, model = response.likelihood, binder.columns.model
    lower, upper = support
    if response.cell is None:
        text = likelihood.response.value[1]
        cells = np.where(drawn == 1, text, f"not {text}").astype(object)
        read_back = (drawn == 1).astype(float)
    else:
        known = evaluator(binder, rows, response.column)
        column = model.columns[response.column].expr

        def response_of(values: Floats) -> Floats:
            return known(substitute(likelihood.response, {column: data("cells", values)}))

        cells = known(substitute(response.cell, {DRAWN: data("drawn", drawn)}))
        read_back = response_of(cells)
        if digits and not likelihood.distribution.is_discrete:
            # A value that rounding would carry onto a bound keeps its digits.
            short = _rounded_to(cells, digits)
            rounded = response_of(short)
            cells = np.where((lower < rounded) & (rounded < upper), short, cells)

    wrong = ~np.isclose(read_back, drawn, rtol=_TOLERANCE, atol=_TOLERANCE * np.abs(drawn).max())
    if wrong.any():
        raise model.source.error(
            likelihood.span,
            f"{likelihood.name} was drawn as {drawn[wrong][0]:.4g}, which no value of {response.column} gives. "
            f"Choose values under which that is rare, or bound {likelihood.name} with 'where'.",
        )
    return cells


def _undefined(
    bound: BoundModel, response: Response, distribution: Distribution, parameters: Floats, bad: Bools, remedy: str
) -> ChalkfitError:
    """Names the argument and the parameter values that are to blame on the first bad row."""
    likelihood = response.likelihood
    row = int(np.argmax(bad))
    value = bound.valuation(parameters[None], len(bad))
    problem = f"{likelihood.name} is too large for a number, or has no possible value"
    span = likelihood.span
    pairs = zip(distribution.arguments(), likelihood.distribution.arguments(), strict=True)
    for (family, argument, expr), (_, _, written) in pairs:
        if not argument.domain.contains(found := value(expr)[0, row]):
            problem = f"{family}'s {argument.name} must be {argument.domain.description}, but it is {found:.4g}"
            span = bound.model.spans.get(written, span)
            break
    if any(np.isnan(value(solved)[0, row]) for solved in leaves(Output, *expressions_in(distribution))):
        problem = "a state blows up, or an equation has no root in its range,"
        span = likelihood.span
    slots = leaves(SlotLeaf, *take(expressions_in(distribution), np.array([row])))
    positions = sorted({int(leaf.positions) for leaf in slots})
    problem += f" on {bad.sum():,} of {len(bad):,} rows"
    if positions:
        problem += ", with " + listing(f"{bound.quantities[n].name} = {parameters[n]:.4g}" for n in positions)
    return bound.model.source.error(span, f"{problem}. {remedy}")
