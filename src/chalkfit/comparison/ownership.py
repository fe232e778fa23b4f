"""Which parameters belong to one fold alone, so that the other folds know them only through their prior.

That is read from the terms, not from the indices. So nested levels and hierarchies written by hand need no case of
their own, and in a crossed design the other column's levels stay shared.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.leaves import SlotLeaf
from chalkfit.comparison.folds import Folds
from chalkfit.comparison.result import LeftOut
from chalkfit.distributions.distribution import expressions_in
from chalkfit.errors import OptionError
from chalkfit.expressions import Expr, leaves

SHARED = -1


@dataclass(frozen=True)
class Ownership:
    name: str  # what messages call the model
    bound: BoundModel
    left_out: LeftOut
    fold_of_row: Mapping[str, Ints]  # by response
    owner: Ints  # for each place in the vector of parameters: its fold, or SHARED

    @property
    def own_parameters(self) -> list[BoundParameter]:
        """Those of which some level belongs to a fold."""
        return [parameter for parameter in self.bound.parameters.values() if self.own_labels(parameter)]

    def own_labels(self, parameter: BoundParameter) -> list[str]:
        labels = self.bound.layout.labels(parameter.declared)
        return [labels[level] for level in np.flatnonzero(self.owner[parameter.positions] != SHARED)]

    def is_all_own(self, parameter: BoundParameter) -> bool:
        return bool(parameter.declared.index) and SHARED not in self.owner[parameter.positions]


def find_owners(name: str, bound: BoundModel, folds: Folds) -> Ownership:
    """Raises if the model does not say what a new fold's parameters may be."""
    fold_of_row = folds.by_response(bound)
    # The least and the greatest fold on which each parameter bears.
    least = np.full(bound.layout.dimension, folds.left_out.count)
    greatest = np.full(bound.layout.dimension, SHARED)

    def reach(exprs: list[Expr], low: Ints, high: Ints) -> None:
        for leaf in leaves(SlotLeaf, *exprs):
            positions = np.broadcast_to(leaf.positions, low.shape)
            np.minimum.at(least, positions, low)
            np.maximum.at(greatest, positions, high)

    for term in bound.likelihoods:
        of_row = fold_of_row[term.name][term.rows]
        reach([term.log_density], of_row, of_row)
    # A parameter bears on all that those below it bear on, and they come after it.
    for parameter in reversed(bound.parameters.values()):
        exprs = [parameter.lower, parameter.upper, *expressions_in(parameter.prior)]
        reach(exprs, least[parameter.positions], greatest[parameter.positions])

    ownership = Ownership(name, bound, folds.left_out, fold_of_row, np.where(least == greatest, least, SHARED))
    for parameter in ownership.own_parameters:
        _require_distribution(ownership, parameter)
    return ownership


def _require_distribution(ownership: Ownership, parameter: BoundParameter) -> None:
    model, declared = ownership.bound.model, parameter.declared
    fold = ownership.left_out.singular
    alone = f"In {ownership.name}, only one {fold} bears on {ownership.own_labels(parameter)[0]}"
    if not parameter.prior.is_proper:
        remedy = "Give it a plausible range"
        if ownership.is_all_own(parameter):
            remedy += f" or, better, a hierarchy: {hierarchy_for(parameter)}"
        problem = f"{alone}, and its prior is improper, so the model predicts nothing for a new one. {remedy}."
        raise model.source.error(declared.span, problem, OptionError)
    if any(leaf.name == parameter.name for leaf in leaves(SlotLeaf, ownership.bound.jeffreys)):
        problem = f"{alone}, yet a Jeffreys prior depends on it. Replace Jeffreys() by a plausible range."
        raise model.source.error(declared.span, problem, OptionError)


def hierarchy_for(parameter: BoundParameter) -> str:
    """A line that would make one of it."""
    name, index = parameter.name, ", ".join(parameter.declared.index)
    lower = parameter.declared.lower
    if lower.is_constant and lower.value >= 0:
        return f"{name}[{index}] ~ LogNormal(log({name}_typical), {name}_sd)"
    return f"{name}[{index}] ~ Normal({name}_mean, {name}_sd)"
