"""The random curves of a likelihood, bound to its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.leaves import data, data_values, known_values, take, uncertain
from chalkfit.binding.units import Units
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Distribution, Valuation, expressions_in
from chalkfit.errors import DataError
from chalkfit.expressions import Expr
from chalkfit.expressions.functions.series import log_density_in_series
from chalkfit.language import Likelihood
from chalkfit.language.leaves import CurveLeaf
from chalkfit.series import Component, Kernel, Process, draw_curve


class BoundCurve(NamedTuple):
    name: str
    kernel: Kernel
    size: Expr
    load: Expr  # its standard deviation as the centre holds it: the size, times whatever multiplies the curve
    length: Expr


@dataclass(frozen=True)
class Series:
    """Rows with one label share their curves."""

    positions: Expr
    labels: Expr
    curves: tuple[BoundCurve, ...]

    @property
    def uncertain_parts(self) -> list[Expr]:
        """What the covariance depends on, and may hold parameters."""
        return [expr for curve in self.curves for expr in (curve.load, curve.length)]

    @property
    def expressions(self) -> list[Expr]:
        return [self.positions, self.labels, *self.uncertain_parts, *(curve.size for curve in self.curves)]

    def map(self, change: Callable[[Expr], Expr]) -> "Series":
        curves = (c._replace(size=change(c.size), load=change(c.load), length=change(c.length)) for c in self.curves)
        return Series(change(self.positions), change(self.labels), tuple(curves))

    def on_rows(self, rows: Ints) -> "Series":
        return self.map(dict(zip(self.expressions, take(self.expressions, rows), strict=True)).__getitem__)

    @property
    def units(self) -> Units:
        return Units.by_label(data_values(self.labels).astype(np.intp))

    @property
    def order(self) -> Ints:
        """The rows by label and then by position, as the filter takes them."""
        return np.lexsort((data_values(self.positions), data_values(self.labels)))

    def log_density(self, residual: Expr, noise: Expr) -> Expr:
        """Of each row given those before it. The rows must be in order."""
        parts = [(curve.kernel, curve.load, curve.length) for curve in self.curves]
        return log_density_in_series(residual, noise, self.positions, self.labels, parts)

    def added_to(self, drawn: Floats, axis: Axis | None, value: Valuation, rng: np.random.Generator) -> Floats:
        """Measurements that were drawn without the curves, as (count, rows), with new curves added on this axis."""
        order = self.order
        positions, labels = data_values(self.positions)[order], data_values(self.labels)[order]
        added = np.zeros(drawn.shape)
        for curve in self.curves:
            scores = rng.standard_normal(drawn.shape)
            unscaled = draw_curve(curve.kernel, value(curve.length)[:, order], positions, labels, scores)
            added[:, order] += value(curve.load)[:, order] * unscaled
        with np.errstate(all="ignore"):
            return drawn * np.exp(added) if axis is Axis.LOG else drawn + added

    def process(self, noise: Floats, value: Valuation) -> Process:
        """As numbers. The rows must be in order."""
        components = tuple(Component(curve.kernel, value(curve.load), value(curve.length)) for curve in self.curves)
        return Process(data_values(self.positions), data_values(self.labels), noise, components)


def arguments_of(distribution: Distribution, series: Series | None) -> list[Expr]:
    """All through which the parameters act on a likelihood."""
    return [*expressions_in(distribution), *(series.uncertain_parts if series else ())]


def bind_series(binder: Binder, likelihood: Likelihood, rows: Ints) -> Series | None:
    """None if it has no random curve."""
    if not likelihood.loads:
        return None
    curves = []
    for curve, load in likelihood.loads.items():
        bound = binder.bind([curve.size, load * curve.size, curve.length], rows)
        curves.append(BoundCurve(curve.name, curve.kernel, *bound))
    # All the curves of a likelihood run along the same column, and within the same.
    positions = known_values(binder.bind([curve.along], rows)[0], len(rows))
    numbers: dict[tuple[str, ...], int] = {}
    labels = [numbers.setdefault(key, len(numbers)) for key in binder.columns.keys(curve.within, rows)]
    return Series(data("position", positions), data("series", np.array(labels, float)), tuple(curves))


def require_valid_series(binder: Binder, likelihood: Likelihood, rows: Ints, series: Series) -> None:
    """Raises DataError."""
    columns, model = binder.columns, binder.columns.model

    def refuse(curve: CurveLeaf, expr: Expr, bad: Bools, problem: str) -> None:
        if bad.any():
            place = columns[model.columns_in(expr)[0]].place(rows[np.argmax(bad)])
            raise model.source.error(model.spans[curve], f"{place}: {problem}", DataError)

    if len(rows) > capacity.ROWS_IN_SERIES:
        message = (
            f"{likelihood.name} has {len(rows):,} rows, and with a random curve the limit is "
            f"{capacity.ROWS_IN_SERIES:,}. Average neighbouring rows first, or fit groups separately with --by."
        )
        raise model.source.error(likelihood.span, message, DataError)
    remedy = "Correct the cell, or leave the row out with --where."
    labels = series.units.of_row
    first_of_own = np.unique(labels, return_index=True)[1][labels]
    for curve, bound in zip(likelihood.loads, series.curves, strict=True):
        length = f"{curve.kernel.name}'s {curve.kernel.length_name}"
        is_nowhere = ~np.isfinite(data_values(series.positions))
        refuse(curve, curve.along, is_nowhere, f"what {curve.name} runs along has no finite value here. {remedy}")
        if not uncertain(bound.length):
            is_invalid = ~(known_values(bound.length, len(rows)) > 0)
            refuse(curve, curve.length, is_invalid, f"{length} must be positive. {remedy}")
        for name in model.columns_in(curve.length):
            cells = columns[name].labels()[rows]
            problem = (
                f"{length} depends on {name}, which changes along one curve here. "
                f"For a separate curve in each {name}, write: within {', '.join((*curve.within, name))}"
            )
            refuse(curve, model.columns[name].expr, cells != cells[first_of_own], problem)
