"""Draws from as much of a model's prior as can be drawn: not from improper priors, nor from what needs absent data."""

from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.columns import Columns
from chalkfit.binding.hidden import is_per_row
from chalkfit.binding.layout import Layout, find_levels, place_parameters
from chalkfit.binding.prior import draw_prior
from chalkfit.distributions.distribution import expressions_in
from chalkfit.expressions import Expr, walk
from chalkfit.inference.constants import constant_quantities
from chalkfit.language import Definition, Model, Parameter, parameters_in
from chalkfit.language.leaves import AtLevels, ColumnLeaf, MatchesLeaf, ScheduleLeaf, SummaryLeaf
from chalkfit.tables import table_of

# Enough to place the ends of a Normal's 95% range to about 0.01 standard deviations.
_DRAWS = 40_000
# A model with many quantities gets fewer draws, so that they fit in 32 MB, but never fewer than this.
_FEWEST_DRAWS = 1_000
_MOST_NUMBERS = 4_000_000


@dataclass(frozen=True)
class PriorDraws:
    bound: BoundModel  # the part of the model that can be drawn
    values: Floats  # draws × its quantities

    @property
    def parameters(self) -> Floats:
        return self.values[:, : self.bound.layout.dimension]

    def of(self, item: Parameter | Definition) -> dict[str, Floats]:
        """By level, or under the plain name if all levels are alike; empty if it cannot be drawn."""
        model = self.bound.model
        if item.name not in model.parameters and item.name not in model.definitions:
            return {}
        places = {quantity.name: n for n, quantity in enumerate(self.bound.quantities)}
        labels = self.bound.layout.labels(item)
        if is_per_row(model, item):
            # All rows together: each draw gives the value of another row.
            draws = np.arange(len(self.values))
            return {item.name: self.values[draws, places[labels[0]] + draws % len(labels)]}
        if item.index and differs_by_level(model, item):
            return {label: self.values[:, places[label]] for label in labels}
        return {item.name: self.values[:, places[labels[0]]]}


def draw_what_can_be(model: Model, bound: BoundModel | None, rng: np.random.Generator) -> PriorDraws:
    names = _drawable(model, has_data=bound is not None)
    if bound is None or len(names) < len(model.parameters):
        bound = _bind_part(model, bound, names)
    affordable = _MOST_NUMBERS // max(len(bound.quantities), 1)
    count = min(_DRAWS, max(_FEWEST_DRAWS, affordable))
    parameters = draw_prior(bound, rng, count)
    values = bound.with_derived(parameters)
    with np.errstate(all="ignore"):
        for n, value in constant_quantities(bound.quantities, bound.with_derived, parameters, values).items():
            values[:, n] = value
    return PriorDraws(bound, values)


def _bind_part(model: Model, bound: BoundModel | None, names: set[str]) -> BoundModel:
    """Only these parameters and what can be derived from them, without the likelihoods."""
    derived = {
        item.name: item
        for item in model.derived
        if names.issuperset(parameters_in(item.expr)) and (bound or not needs_data(item.expr))
    }
    part = replace(
        model,
        parameters={name: parameter for name, parameter in model.parameters.items() if name in names},
        definitions=derived,
        likelihoods=(),
        correlations=(),
        orderings=tuple(ordering for ordering in model.orderings if names.issuperset(ordering)),
    )
    if bound:
        table, rows, solving = bound.table, bound.layout.rows, bound.layout.solving
    else:
        # Without data, one level stands for all of them.
        stand_in = {column.header: ["any"] for column in model.columns.values()} or {"": ["any"]}
        table, rows, solving = table_of(stand_in), np.zeros(1, np.intp), None
    columns = Columns(part, table)
    levels = find_levels(columns, rows)
    return BoundModel(Layout(columns, rows, levels, place_parameters(part, levels), solving), ())


def needs_data(*exprs: Expr) -> bool:
    """Whether they use a cell, the table's doses, a particular level, or all the rows or levels that there are."""
    return any(
        isinstance(part, ColumnLeaf | MatchesLeaf | ScheduleLeaf | SummaryLeaf)
        or (isinstance(part, AtLevels) and part.pinned)
        for part in walk(*exprs)
    )


def differs_by_level(model: Model, item: Parameter | Definition) -> bool:
    """Whether its formula or prior, or the prior of anything that it depends on, uses the data."""
    exprs = expressions_in(item.prior) if isinstance(item, Parameter) else [item.expr]
    used = set(parameters_in(*exprs))
    for parameter in reversed(list(model.parameters.values())):
        if parameter.name in used:
            used.update(parameter.parents)
            exprs += expressions_in(parameter.prior)
    return needs_data(*exprs)


def _drawable(model: Model, has_data: bool) -> set[str]:
    """The parameters that can be drawn, as can their parents and all that they are ordered with."""
    names = {
        name
        for name, parameter in model.parameters.items()
        if parameter.prior.is_proper and (has_data or not needs_data(*expressions_in(parameter.prior)))
    }
    while True:
        lost = {name for name in names if not names.issuperset(model.parameters[name].parents)}
        for ordering in model.orderings:
            if not names.issuperset(ordering):
                lost |= names.intersection(ordering)
        if not lost:
            return names
        names -= lost
