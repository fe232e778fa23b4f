"""The log density as a list of terms, each one expression over some rows. Both backends start from these."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.layout import Layout
from chalkfit.binding.leaves import SlotLeaf, data, known_values, take, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.binding.series import Series, arguments_of
from chalkfit.binding.units import Units
from chalkfit.binding.zeros import past_infinities, split_at_zeros, with_cases_at_zeros
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Distribution, both, expressions_in, within_domain, within_support
from chalkfit.expressions import INFINITY, MINUS_INFINITY, ONE, Expr, ifelse, log, walk
from chalkfit.expressions.intervals import Interval, settle_tests
from chalkfit.language.source import Span

Ranges = Callable[[Expr], Interval]


@dataclass(frozen=True)
class Term:
    name: str  # of the response or parameter
    span: Span
    rows: Ints  # which of the likelihood's rows, or of the parameter's levels
    units: Units  # which of those are independent
    variable: Expr
    distribution: Distribution
    side: int  # as in Observations
    formula: Expr  # each row's log density, where the condition holds
    condition: Expr  # what must hold of the parameters, unless it is known to
    has_floor: bool = False  # whether its rows have a limit on both sides
    definitions: Mapping[Expr, str] = field(default_factory=dict)  # the model's names for its subexpressions
    # Random curves beside the distribution. Rows are then in their order, and `formula` is given the rows before.
    series: Series | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def arguments(self) -> list[Expr]:
        return arguments_of(self.distribution, self.series)

    @property
    def residual(self) -> Expr:
        """Under a Normal or LogNormal: how far each row lies above its centre, on the axis where it is Normal."""
        return residual_of(self.distribution, self.variable)

    @property
    def noise(self) -> Expr:
        """The standard deviation that goes with `residual`, without that of any random curve."""
        return expressions_in(self.distribution)[1]

    @property
    def penalty(self) -> Expr:
        return ifelse(self.condition, 0, MINUS_INFINITY)

    @property
    def log_density(self) -> Expr:
        return self.formula + self.penalty

    def rewritten(self, change: Callable[[list[Expr]], list[Expr]]) -> "Term":
        exprs = [self.variable, self.formula, self.condition, *expressions_in(self.distribution), *self.definitions]
        exprs += self.series.expressions if self.series else []
        new = dict(zip(exprs, change(exprs), strict=True))
        return replace(
            self,
            variable=new[self.variable],
            distribution=self.distribution.map(new.__getitem__),
            formula=new[self.formula],
            condition=new[self.condition],
            definitions={new[expr]: name for expr, name in self.definitions.items()},
            series=self.series and self.series.map(new.__getitem__),
        )

    def on_rows(self, rows: Ints | slice) -> "Term":
        """Raises if the rows are not whole units."""
        part = self.rewritten(lambda exprs: take(exprs, rows))
        return replace(part, rows=self.rows[rows], units=self.units.among(rows))

    def on_units(self, chosen: Ints | slice) -> "Term":
        return self.on_rows(self.units.rows_of(chosen))


def residual_of(distribution: Distribution, x: Expr) -> Expr:
    """As `Term.residual`."""
    return (log(x) if distribution.traits.normal_on is Axis.LOG else x) - expressions_in(distribution)[0]


def make_term(
    name: str,
    span: Span,
    rows: Ints,
    units: Units,
    variable: Expr,
    distribution: Distribution,
    side: int,
    ranges: Ranges,
    floor: Expr | None = None,
) -> Term:
    """With a `floor`, the side is -1 and the true value lies above that too."""
    if floor:
        formula = distribution.log_between(floor, variable)
    else:
        formula = {0: distribution.log_density, -1: distribution.log_cdf, 1: distribution.log_sf}[side](variable)
    if any(value in (INFINITY, MINUS_INFINITY) for _, _, value in distribution.arguments()):
        formula = past_infinities(formula, ranges)
    # A parameter's coordinates keep it within its support, and known values were checked when they were read.
    condition = ONE
    if side == 0 and not isinstance(variable, SlotLeaf) and uncertain(*distribution.support()):
        condition = within_support(distribution, variable)
    for _, argument, value in distribution.arguments():
        if uncertain(value):
            condition = both(condition, settle_tests(within_domain(argument, value), ranges))
    formula, condition = settle_tests(formula, ranges), settle_tests(condition, ranges)
    return Term(name, span, rows, units, variable, distribution, side, formula, condition, floor is not None)


def likelihood_terms(layout: Layout, seen: Observations, ranges: Ranges) -> Iterator[Term]:
    """One term for each kind of row: measured or censored on one side or both, and ordinary or at a limit."""
    likelihood = seen.likelihood
    used = set(walk(*expressions_in(likelihood.distribution)))
    named = [item for item in seen.columns.model.definitions.values() if item.expr in used and item.expr.args]
    definitions = Binder(layout, seen.columns).bind([item.expr for item in named], seen.rows)
    written = expressions_in(seen.distribution)
    if seen.series:
        names = dict(zip(definitions, (item.name for item in named), strict=True))
        yield _series_term(seen, seen.series, names, ranges)
        return

    sides, values, has_floor = _within_support(seen)
    for side, is_between in ((0, False), (-1, False), (1, False), (-1, True)):
        of_side = np.flatnonzero((sides == side) & (has_floor == is_between))
        if not len(of_side):
            continue
        for part, exprs in split_at_zeros(take(written, of_side), len(of_side), ranges):
            rows = of_side[part]
            distribution = seen.distribution.map(dict(zip(written, exprs, strict=True)).__getitem__)
            variable = data(f"{seen.name}_limit" if side else seen.name, values[rows])
            floor = data(f"{seen.name}_floor", seen.floors[rows]) if is_between else None
            units = seen.units.among(rows)
            term = make_term(seen.name, likelihood.span, rows, units, variable, distribution, side, ranges, floor)
            names = dict(zip(take(definitions, rows), (item.name for item in named), strict=True))
            yield replace(term, definitions=names)


def _series_term(seen: Observations, series: Series, definitions: Mapping[Expr, str], ranges: Ranges) -> Term:
    """One term for all the rows, since they depend on each other."""
    exprs = seen.arguments
    cases = dict(zip(exprs, with_cases_at_zeros(exprs, len(seen), ranges), strict=True))
    distribution, series = seen.distribution.map(cases.__getitem__), series.map(lambda expr: cases.get(expr, expr))
    variable = data(seen.name, seen.values)
    alone = make_term(
        seen.name, seen.likelihood.span, np.arange(len(seen)), seen.units, variable, distribution, 0, ranges
    )

    condition = alone.condition
    for curve in series.curves:
        condition = both(condition, settle_tests(curve.length > 0, ranges) if uncertain(curve.length) else True)
    log_stretch = log(variable) if distribution.traits.normal_on is Axis.LOG else 0
    formula = series.log_density(alone.residual, alone.noise) - log_stretch
    return replace(alone, formula=formula, condition=condition, definitions=definitions, series=series).on_rows(
        series.order
    )


def _within_support(seen: Observations) -> tuple[Ints, Floats, Bools]:
    """Each row's side and value, and whether it needs its floor. An end that cuts nothing off is as good as open."""
    if not seen.is_between.any():
        return seen.sides, seen.values, seen.is_between
    lower, upper = (np.nan if uncertain(end) else known_values(end, len(seen)) for end in seen.distribution.support())
    is_from_bottom = seen.floors < lower if seen.distribution.is_discrete else seen.floors <= lower
    has_floor = seen.is_between & ~is_from_bottom
    is_to_top = has_floor & (seen.values >= upper)
    return np.where(is_to_top, 1, seen.sides), np.where(is_to_top, seen.floors, seen.values), has_floor & ~is_to_top
