"""Levels that were not fitted, such as tomorrow's plate: their parameters are drawn from the hierarchy."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.layout import Key, Layout
from chalkfit.binding.prior import is_in_order
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.expressions import Expr, substitute_all, walk
from chalkfit.language import Likelihood, Model, Parameter
from chalkfit.language.leaves import ParameterLeaf, is_of_other_rows

if TYPE_CHECKING:
    from chalkfit.binding.mechanisms import Solving

# New levels are drawn again until they are in the model's order. An order that is much rarer than 1 in 100 is refused.
_MOST_ATTEMPTS = 1_000

# Binds expressions as written to some of the rows to predict.
Bind = Callable[[Sequence[Expr], Ints], list[Expr]]


@dataclass(frozen=True)
class NewLevels:
    bound: BoundModel
    # By parameter, each after those that its prior uses.
    positions: Mapping[str, Ints]  # beyond the end of the fitted vector
    priors: Mapping[str, Distribution]  # with one row for each new level

    def __len__(self) -> int:
        return sum(map(len, self.positions.values()))

    def append(self, parameters: Floats, rng: np.random.Generator) -> Floats:
        """Each set of parameter values, followed by values for the new levels that are drawn given it."""
        found = np.pad(parameters, [(0, 0), (0, len(self))])
        waiting = np.arange(len(found))
        for _ in range(_MOST_ATTEMPTS):
            part = found[waiting]
            for name, positions in self.positions.items():
                shape = (len(part), len(positions))
                part[:, positions] = self.priors[name].draw(rng, shape, self.bound.valuation(part, shape[1]))
            found[waiting] = part
            waiting = waiting[~is_in_order(self.bound, part, self.positions)]
            if not len(waiting):
                return found
        raise OptionError("The hierarchy almost never gives new levels the model's order. Ask for one at a time.")


def with_new_levels(
    bound: BoundModel,
    distribution: Distribution,
    columns: Columns,
    new: Collection[str],
    solving: Solving | None = None,
) -> tuple[Bind, NewLevels | None]:
    """How to bind the distribution's parts to rows of `columns`, and to draw those levels that were not fitted.

    `solving` holds the rows' doses, if they have their own.
    """
    model, fitted = bound.model, bound.layout
    rows = np.arange(len(columns))
    levels, positions = dict(fitted.levels), dict(fitted.positions)
    count = fitted.dimension
    added: dict[str, Ints] = {}
    first_rows: dict[str, Ints] = {}
    for parameter in drawn_anew(model, distribution, new):
        index, name = parameter.index, parameter.name
        first: dict[Key, int] = {}
        for row, key in enumerate(columns.keys(index, rows)):
            if key not in fitted.levels[index]:
                first.setdefault(key, row)
        if first:
            _require_hierarchy(model, parameter, next(iter(first)), fitted)
            levels[index] = {key: n for n, key in enumerate([*fitted.levels[index], *first])}
            added[name] = count + np.arange(len(first))
            first_rows[name] = np.array(list(first.values()))
            positions[name] = np.concatenate([positions[name], added[name]])
            count += len(first)
    extended = replace(fitted, levels=levels, positions=positions, solving=solving or fitted.solving)

    def bind(exprs: Sequence[Expr], on: Ints) -> list[Expr]:
        # A level that the model names, as in a["B"], is a fitted one, and may need the fitted rows.
        named = [leaf for leaf in _at_own_level(exprs) if is_of_other_rows(leaf)]
        bound_named = Binder(fitted, columns).bind(named, on)
        settled = substitute_all(exprs, dict(zip(named, bound_named, strict=True)))
        return Binder(extended, columns).bind(settled, on)

    def prior_of(name: str) -> Distribution:
        return model.parameters[name].prior.map(lambda expr: bind([expr], first_rows[name])[0])

    return bind, NewLevels(bound, added, {name: prior_of(name) for name in added}) if added else None


def drawn_anew(model: Model, distribution: Distribution, new: Collection[str]) -> list[Parameter]:
    """The parameters that new levels of these columns call for, each after those that its prior uses."""
    found: set[str] = set()
    waiting = own_parameters(distribution)
    while waiting:
        parameter = model.parameters[waiting.pop()]
        if parameter.name not in found and not set(parameter.index).isdisjoint(new):
            found.add(parameter.name)
            waiting += own_parameters(parameter.prior)
            waiting += [name for names in model.orderings if parameter.name in names for name in names]
    return [parameter for name, parameter in model.parameters.items() if name in found]


def require_drawn(model: Model, likelihood: Likelihood, parts: Mapping[str, Expr], new: Collection[str]) -> None:
    """New levels are drawn only for the parameters of the response, so its named parts can use no others."""
    drawn = {parameter.name for parameter in drawn_anew(model, likelihood.distribution, new)}
    for name, expr in parts.items():
        for leaf in _at_own_level([expr]):
            is_lacking = isinstance(leaf, ParameterLeaf) and leaf.name not in drawn
            if is_lacking and (columns := [column for column in model.parameters[leaf.value].index if column in new]):
                raise OptionError(
                    f"--part: {name} needs {leaf.value} for a new {columns[0]}, and {likelihood.name} does not use "
                    "that. Leave out this part, or --new."
                )


def own_parameters(distribution: Distribution) -> list[str]:
    """Those that it takes at the row's own level."""
    return [leaf.name for leaf in _at_own_level(expressions_in(distribution)) if isinstance(leaf, ParameterLeaf)]


def _at_own_level(exprs: Sequence[Expr]) -> list[Expr]:
    """Every node but those inside an expression that is taken at other levels."""
    return walk(*exprs, stop=is_of_other_rows)


def _require_hierarchy(model: Model, parameter: Parameter, key: Key, fitted: Layout) -> None:
    if parameter.parents:
        return
    name, index = parameter.name, ", ".join(parameter.index)
    known = [", ".join(level) for level in fitted.levels[parameter.index]]
    message = (
        f"{name} is fitted for each {index} on its own, so the fit says nothing about a new one. "
        f"Choose from {listing(map(repr, known))}.{did_you_mean(', '.join(key), known)} Or make it a hierarchy, "
        f"with the mean and the spread inside its prior: {name}[{index}] ~ Normal({name}_mean, {name}_sd)."
    )
    raise model.source.error(parameter.span, message, OptionError)
