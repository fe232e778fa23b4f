"""A model joined to its data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.derived import Piece, QuantityValues, contrasts_in
from chalkfit.binding.jeffreys import jeffreys_log_density
from chalkfit.binding.layout import Layout, lay_out
from chalkfit.binding.leaves import SlotLeaf, at_points, data_values, slot
from chalkfit.binding.neighbours import log_density_given_others
from chalkfit.binding.observations import Observations, observe, usable_rows
from chalkfit.binding.periodic import on_intended_turn
from chalkfit.binding.quantity import Quantity
from chalkfit.binding.reading import columns_for
from chalkfit.binding.support import within_data
from chalkfit.binding.terms import Term, likelihood_terms, make_term
from chalkfit.binding.units import Units
from chalkfit.binding.windows import Window, wrapped
from chalkfit.binding.zeros import split_at_zeros
from chalkfit.distributions.distribution import Distribution, Valuation, expressions_in
from chalkfit.expressions import ZERO, Expr, Program
from chalkfit.expressions.intervals import Interval, closure, intervals
from chalkfit.language import Definition, Model, Parameter
from chalkfit.language.restrictions import parameter_ranges
from chalkfit.tables import Table

if TYPE_CHECKING:
    from chalkfit.dynamics.solver import Precision


@dataclass(frozen=True)
class BoundParameter:
    """Its expressions have one row for each of its levels."""

    declared: Parameter
    positions: Ints
    prior: Distribution
    # Where the posterior lies: within the prior, the order, and any end of a support that it stands for.
    lower: Expr
    upper: Expr
    # What is subtracted from its slot and its bounds, but not from its prior.
    origin: Expr = ZERO

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def slot(self) -> SlotLeaf:
        return slot(self.name, self.positions)


@dataclass(frozen=True)
class BoundModel:
    """Throughout, `parameters` is an array of shape (count, dimension) with their values as written."""

    layout: Layout
    observations: tuple[Observations, ...]
    # For each angle, where a fit has cut its circle open. That replaces the range of its prior.
    windows: Mapping[str, Window] = field(default_factory=dict, kw_only=True)

    @property
    def model(self) -> Model:
        return self.layout.columns.model

    @property
    def table(self) -> Table:
        return self.layout.columns.table

    @property
    def binder(self) -> Binder:
        return Binder(self.layout, self.layout.columns)

    @cached_property
    def parameters(self) -> dict[str, BoundParameter]:
        """Each after those that it depends on, which is also their order in the vector."""
        found = {}
        for name, declared in self.model.parameters.items():
            exprs = [declared.lower, declared.upper, *expressions_in(declared.prior)]
            bound = dict(zip(exprs, self.binder.bind_levels(exprs, declared.index, declared.span), strict=True))
            prior, positions = declared.prior.map(bound.__getitem__), self.layout.positions[name]
            lower, upper = within_data(self.observations, name, positions, bound[declared.lower], bound[declared.upper])
            if name in self.windows:
                prior = self.windows[name].prior(name)
                lower, upper = prior.support()
            found[name] = BoundParameter(declared, positions, prior, lower, upper)
        return found

    @cached_property
    def derived(self) -> dict[str, Expr]:
        """With one row for each level."""
        # Definitions that build on each other are bound together, so that what they share is bound once.
        groups: dict[tuple[object, ...], list[Definition]] = defaultdict(list)
        for definition in self.model.derived:
            columns = self.model.columns_in(definition.expr) if definition.index else ()
            groups[definition.index, *columns].append(definition)
        found: dict[str, Expr] = {}
        for group in groups.values():
            exprs = self.binder.bind_levels([definition.expr for definition in group], group[0].index, group[0].span)
            if self.windows:
                exprs = [on_intended_turn(expr, self.model, self.windows) for expr in exprs]
            found.update(zip((definition.name for definition in group), exprs, strict=True))
        return {definition.name: found[definition.name] for definition in self.model.derived}

    @cached_property
    def quantity_values(self) -> QuantityValues:
        pieces, first = [], self.layout.dimension
        for definition in self.model.derived:
            expr, size = self.derived[definition.name], len(self.layout.levels[definition.index])
            # Only a definition with levels holds data, which may put it at a limit.
            parts = split_at_zeros([expr], size, self.range_of) if definition.index else [(np.arange(1), [expr])]
            pieces += [Piece(first + rows, exprs[0]) for rows, exprs in parts]
            first += size
        return QuantityValues(self.layout.dimension, pieces)

    @cached_property
    def origins(self) -> Floats:
        """What each quantity is measured from."""
        return np.zeros(len(self.quantity_values))

    @property
    def blur(self) -> float:
        """As in a posterior's `Structure`."""
        return 0.0

    @cached_property
    def quantities(self) -> tuple[Quantity, ...]:
        found = []
        for name, parameter in self.parameters.items():
            for level, label in enumerate(self.layout.labels(parameter.declared)):
                reach = self.windows[name].of_level(level).range if name in self.windows else self._ranges[name]
                found.append(Quantity(label, parameter.declared.unit, range=reach))
        contrasts, reaches = contrasts_in(self.model), self._reaches(list(self.derived.values()))
        for definition, reach in zip(self.model.derived, reaches, strict=True):
            is_contrast, labels = definition.name in contrasts, self.layout.labels(definition)
            found += [Quantity(label, definition.unit, True, is_contrast, reach) for label in labels]
        return tuple(found)

    @cached_property
    def priors(self) -> list[Term]:
        terms = []
        for parameter in self.parameters.values():
            size, span = len(parameter.positions), parameter.declared.span
            levels, units = np.arange(size), Units.each_row(size)
            terms.append(
                make_term(parameter.name, span, levels, units, parameter.slot, parameter.prior, 0, self.range_of)
            )
        return terms

    @cached_property
    def likelihoods(self) -> list[Term]:
        return [term for seen in self.observations for term in likelihood_terms(self.layout, seen, self.range_of)]

    def series_term(self, seen: Observations) -> Term:
        """The one term of a response that has random curves."""
        (term,) = (term for term in self.likelihoods if term.name == seen.name)
        return term

    @cached_property
    def jeffreys(self) -> Expr:
        """The joint log prior of the parameters declared `Jeffreys()`, whose own terms are flat."""
        return jeffreys_log_density(self.model, self.layout, self.likelihoods)

    @cached_property
    def _ranges(self) -> Mapping[str, Interval]:
        ranges = parameter_ranges(self.model.parameters)
        written = {name: ranges[parameter.expr] for name, parameter in self.model.parameters.items()}
        return written | {name: window.range for name, window in self.windows.items()}

    def gaps(self) -> list[str]:
        """A sentence on each column whose blanks cost rows that do have a measurement."""
        return list({name: gap for seen in self.observations for name, gap in seen.gaps().items()}.values())

    @property
    def precision(self) -> Precision:
        """Of a model with states."""
        assert self.layout.solving
        return self.layout.solving.precision

    def solved_with(self, precision: Precision) -> BoundModel:
        """The same model and rows, with its states solved for more closely or more patiently."""
        assert self.layout.solving
        layout = replace(self.layout, solving=replace(self.layout.solving, precision=precision))
        observations = (observe(Binder(layout, seen.columns), seen.likelihood, seen.rows) for seen in self.observations)
        return BoundModel(layout, tuple(observations), windows=self.windows)

    def range_of(self, leaf: Expr) -> Interval:
        if isinstance(leaf, SlotLeaf):
            return self._ranges[leaf.name]
        values = data_values(leaf)
        return values.min(), values.max()

    def _reaches(self, exprs: list[Expr]) -> Iterator[Interval]:
        """Their ranges. An end that is finite only because a parameter stops short of its bound counts as infinite."""
        ranges = intervals(exprs, self.range_of)
        closed = intervals(exprs, lambda leaf: closure(self.range_of(leaf)))
        for expr in exprs:
            lower, upper = ranges[expr]
            if np.isfinite(closed[expr]).all():
                yield lower, upper
            else:
                yield 0 if lower >= 0 else -np.inf, 0 if upper <= 0 else np.inf

    def valuation(self, parameters: Floats, size: int) -> Valuation:
        """Evaluates expressions that are bound to `size` rows, to arrays of shape (count, size)."""

        def value(expr: Expr) -> Floats:
            found = np.empty((len(parameters), size))
            for rows, exprs in split_at_zeros([expr], size, self.range_of):
                found[:, rows] = Program(exprs).run(at_points(parameters))[0]
            return found

        return value

    def in_windows(self, parameters: Floats) -> Floats:
        """The same parameters, with each angle moved by whole turns into its window."""
        found = parameters.copy()
        for name, window in self.windows.items():
            own = self.layout.positions[name]
            found[:, own] = wrapped(parameters[:, own], np.array(window.starts), window.turn)
        return found

    @property
    def parameter_names(self) -> list[str]:
        """One for each level, in the order of the columns of `parameters`."""
        return [quantity.name for quantity in self.quantities if not quantity.is_derived]

    @property
    def reported_names(self) -> list[str]:
        """One for each level of the parameters and the derived quantities, in the order in which they are reported."""
        return [label for item in self.model.reported for label in self.layout.labels(item)]

    def with_derived(self, parameters: Floats) -> Floats:
        """Every quantity."""
        return self.quantity_values.at(parameters)

    def pointwise_log_likelihood(self, parameters: Floats, given_others: bool = False) -> dict[str, Floats]:
        """For each response, an array of shape (count, rows).

        Beside a random curve each row is given those before it, so that they add up to the whole. To leave a row out,
        it must be `given_others`.
        """
        found = {seen.name: np.empty((len(parameters), len(seen))) for seen in self.observations}
        for term in self.likelihoods:
            if given_others and term.series:
                found[term.name][:, term.rows] = log_density_given_others(term, parameters)
            else:
                found[term.name][:, term.rows] = Program([term.log_density]).run(at_points(parameters))[0]
        return found

    def log_priors(self, parameters: Floats) -> dict[str, Floats]:
        """Each parameter's log prior density, summed over its levels; without the Jeffreys prior."""
        values = Program([term.log_density for term in self.priors]).run(at_points(parameters))
        return {
            term.name: np.broadcast_to(value, (len(parameters), len(term))).sum(axis=1)
            for term, value in zip(self.priors, values, strict=True)
        }

    def replicate(self, seen: Observations, parameters: Floats, rng: np.random.Generator) -> Floats:
        """New measurements on the same rows, as (count, rows), with new random curves and no censoring."""
        value = self.valuation(parameters, len(seen))
        drawn = seen.distribution.draw(rng, (len(parameters), len(seen)), value)
        return seen.series.added_to(drawn, seen.distribution.traits.normal_on, value, rng) if seen.series else drawn


def bind(model: Model, table: Table) -> BoundModel:
    """Raises DataError where the data do not suit the model."""
    columns = columns_for(model, table)
    columns.require_declared()
    usable = [usable_rows(columns, likelihood) for likelihood in model.likelihoods]
    is_used = np.full(len(table), not usable)
    for rows in usable:
        is_used[rows] = True
    layout = lay_out(columns, np.flatnonzero(is_used))
    binder, likelihoods = Binder(layout, layout.columns), layout.columns.model.likelihoods
    observations = (observe(binder, likelihood, rows) for likelihood, rows in zip(likelihoods, usable, strict=True))
    return BoundModel(layout, tuple(observations))
