"""A response on rows that were not measured: its expected value, and new measurements, for any parameter values."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.binding.leaves import data, take
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import (
    Distribution,
    Truncated,
    both,
    expressions_in,
    within_domain,
    within_support,
)
from chalkfit.errors import FitError, OptionError, did_you_mean, listing
from chalkfit.expressions import INFINITY, ONE, Expr, add_up, constant, exp, ifelse, substitute, walk
from chalkfit.language.leaves import DoseTable, is_of_other_rows, schedule_leaf
from chalkfit.prediction.levels import NewLevels, require_drawn, with_new_levels
from chalkfit.prediction.random_curves import CurvesAt, curves_at
from chalkfit.results import Result
from chalkfit.tables import Table, table_of

if TYPE_CHECKING:
    from chalkfit.binding.mechanisms import Solving

# The mean of truncated counts is written out term by term. Past this many the median stands in for it.
_MOST_TERMS = 100
# It can also be the whole mean less the terms that are cut off, but taking away more would leave no digits.
_MOST_TERMS_TAKEN_AWAY = 2

NO_PARTS: Mapping[str, Expr] = MappingProxyType({})


class OwnDoses(NamedTuple):
    """In place of those of the fitted table."""

    solving: Solving
    firsts: Mapping[DoseTable, Floats]  # for each row, where its doses begin


@dataclass(frozen=True)
class Curve:
    """`parameters` has the shape (count, dimension), and every result (count, rows).

    A result is NaN where the model has no meaning, as when a rate turns negative beyond the data.
    """

    bound: BoundModel
    distribution: Distribution  # bound to the rows
    size: int
    new_levels: NewLevels | None = None
    random_curves: CurvesAt | None = None
    # By name, what each random curve adds to the distribution's first argument.
    random_parts: Mapping[str, Expr] = field(default_factory=dict)
    parts: Mapping[str, Expr] = field(default_factory=dict)  # the named ones that were asked for, bound to the rows

    @cached_property
    def _mean(self) -> Expr | None:
        mean = self.distribution.mean() or _mean_of_truncated_counts(self.distribution)
        may_not_exist = mean is None or any(part.is_constant and np.isnan(part.value) for part in walk(mean))
        return None if may_not_exist else mean

    @property
    def centre(self) -> Literal["mean", "median"]:
        """What `expected` gives: the median where the mean may not exist, or has no formula, as after truncation."""
        return "mean" if self._mean else "median"

    def expected(self, parameters: Floats) -> Floats:
        if not self._mean:
            return self.quantile(parameters, 0.5)
        return np.where(self.is_defined(parameters), self.value(self._mean, parameters), np.nan)

    def measurements(self, parameters: Floats, rng: np.random.Generator) -> Floats:
        """As an instrument without detection limits would give them."""
        drawn = self.distribution.draw(rng, (len(parameters), self.size), self.bound.valuation(parameters, self.size))
        return np.where(self.is_defined(parameters), drawn, np.nan)

    def measurements_in_step(self, parameters: Floats, repeats: int, seed: int) -> Floats:
        """`repeats` times as many as `measurements` gives, with every row drawn from the same random numbers.

        So neighbouring rows err alike, and a band along them is smooth. They are no data set: those scatter apart.
        """
        on_all_rows = cache(self.bound.valuation(parameters, self.size))
        # A stream of its own, since the parameters may have been drawn with the same seed.
        (stream,) = np.random.SeedSequence(seed).spawn(1)

        def on_row(row: int) -> Floats:
            rng = np.random.default_rng(stream)
            return self.distribution.draw(rng, (repeats, len(parameters)), lambda expr: on_all_rows(expr)[:, row])

        drawn = np.array([on_row(row) for row in range(self.size)], dtype=float)
        np.copyto(drawn, np.nan, where=~self.is_defined(parameters).T[:, None])
        return drawn.reshape(self.size, -1).T

    def quantile(self, parameters: Floats, p: float) -> Floats:
        """Of new measurements, for each set of parameter values on its own."""
        shares = np.full((len(parameters), self.size), p)
        found = self.distribution.quantile(shares, self.bound.valuation(parameters, self.size))
        return np.where(self.is_defined(parameters), found, np.nan)

    def is_defined(self, parameters: Floats) -> Bools:
        conditions = (within_domain(argument, value) for _, argument, value in self.distribution.arguments())
        return self.value(reduce(both, conditions, ONE), parameters) == 1

    def value(self, expr: Expr, parameters: Floats) -> Floats:
        return self.bound.valuation(parameters, self.size)(expr)

    def completed(self, parameters: Floats, rng: np.random.Generator | None) -> Floats:
        """What the other methods take as `parameters` if the rows have new levels or random curves.

        These are drawn and appended. Without `rng` there can be no new levels, and random curves are at their means.
        """
        if self.new_levels:
            assert rng
            parameters = self.new_levels.append(parameters, rng)
        return self.random_curves.append(parameters, rng) if self.random_curves else parameters

    def without_random_curves(self, completed: Floats) -> Floats:
        """What `completed` gave, with the curves set to zero."""
        found = completed.copy()
        found[:, self.bound.layout.dimension + len(self.new_levels or ()) :] = 0
        return found

    def on_rows(self, rows: Ints) -> Curve:
        exprs = [*expressions_in(self.distribution), *self.parts.values()]
        taken = dict(zip(exprs, take(exprs, rows), strict=True))
        parts = {name: taken[expr] for name, expr in self.parts.items()}
        return replace(self, distribution=self.distribution.map(taken.__getitem__), size=len(rows), parts=parts)


def _mean_of_truncated_counts(distribution: Distribution) -> Expr | None:
    """A count's median moves in whole steps, which makes a poor curve."""
    if not (isinstance(distribution, Truncated) and distribution.is_discrete):
        return None
    base, lower, upper = distribution.base, distribution.lower, distribution.upper
    if not (lower.is_constant and upper.is_constant and (mean := base.mean())):
        return None

    def total(counts: range) -> Expr:
        terms = (ifelse(within_support(base, k), k * exp(base.log_density(k)), 0) for k in map(constant, counts))
        return add_up(terms)

    least = int(max(lower.value, 1))
    if upper.value - least < _MOST_TERMS:
        return total(range(least, int(upper.value) + 1)) / exp(distribution.log_mass())
    if upper is INFINITY and least - 1 <= _MOST_TERMS_TAKEN_AWAY:
        return (mean - total(range(1, least))) / exp(distribution.log_mass())
    return None


def curve_on(
    bound: BoundModel,
    response: str,
    rows: Table | Mapping[str, ArrayLike],
    new: Collection[str] = (),
    knows_data: bool = True,
    doses: OwnDoses | None = None,
    parts: Mapping[str, Expr] = NO_PARTS,
) -> Curve:
    """`rows` gives each of `predictors(...)`: a table with the data's headers, or arrays under the model's names.

    In the columns `new`, a level that was not fitted is drawn from its hierarchy. Elsewhere it is an error.
    Random curves follow the fitted rows if it `knows_data`, and otherwise only their priors.
    `parts` are as `chosen_parts` gives them.
    """
    if not isinstance(rows, Table):
        by_header = {bound.model.columns[name].header: cells for name, cells in rows.items()}
        rows = table_of(by_header or {"": [0]})  # A model without predictors gets one row.
    seen, columns, every_row = observations_of(bound, response), Columns(bound.model, rows), np.arange(len(rows))
    likelihood = seen.likelihood
    bind, new_levels = with_new_levels(bound, likelihood.distribution, columns, new, doses and doses.solving)
    if new_levels:
        require_drawn(bound.model, likelihood, parts, new)
    random_curves = None
    stand_ins: dict[Expr, Expr] = {}
    if seen.series:
        first_slot = bound.layout.dimension + (len(new_levels) if new_levels else 0)
        random_curves, stand_ins = curves_at(bound, seen, columns, bind, first_slot, knows_data)
    if doses:
        # What is taken from other rows, such as a mean of states, keeps the fitted doses.
        nodes = walk(*expressions_in(likelihood.distribution), *parts.values())
        stand_ins |= {node: node for node in nodes if is_of_other_rows(node)}
        for table, firsts in doses.firsts.items():
            stand_ins[schedule_leaf(table)] = data(f"{table.state}_schedule", firsts)

    def on_rows(expr: Expr) -> Expr:
        return bind([substitute(expr, stand_ins)], every_row)[0]

    distribution = likelihood.distribution.map(on_rows)
    random_parts = {curve.name: on_rows(load * curve) for curve, load in likelihood.loads.items()}
    named_parts = {name: on_rows(expr) for name, expr in parts.items()}
    return Curve(bound, distribution, len(rows), new_levels, random_curves, random_parts, named_parts)


def observations_of(bound: BoundModel, response: str) -> Observations:
    names = [seen.name for seen in bound.observations]
    if response not in names:
        raise OptionError(
            f"The model has no likelihood for '{response}', only for {listing(names)}.{did_you_mean(response, names)}"
        )
    return bound.observations[names.index(response)]


def sampled_model(fit: Result, name: str) -> BoundModel:
    """The model and data of a fit that has draws. `name` is what messages call the fit."""
    if not fit.bound:
        raise OptionError(
            f"{name} comes from a Stan program or a Python function, whose rows chalkfit cannot see. "
            "Write the model in chalkfit's language, or work from the fit's draws."
        )
    if not fit.draws:
        if failed := [check.message for check in fit.checks.values() if check.status == "fail"]:
            raise FitError(f"{name} has no posterior draws, because a check failed. {failed[0]}")
        raise OptionError(
            f"{name} holds only the mode, and this takes posterior draws. Fit it again without --method map."
        )
    return fit.bound
