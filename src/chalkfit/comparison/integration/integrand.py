"""The log density of some folds' measurements and own parameters, as a function of the latter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import SlotLeaf, at_points, take
from chalkfit.binding.terms import Term
from chalkfit.binding.units import Units
from chalkfit.comparison.integration.elimination import summing
from chalkfit.comparison.ownership import SHARED, Ownership
from chalkfit.expressions import Expr, Program, depending_on, leaves, substitute, symbol, walk
from chalkfit.transforms.coordinates import Coordinates

NONE = -1
# From the own parameters × draws to the factors × draws.
LogFactors = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _Summand:
    log_density: Expr  # of each row, though only the sum over a unit need mean anything
    units: Units
    fold_of_row: Ints


class Integrand:
    """A sum of *factors*, each of which joins the units of one fold that use the same own parameters.

    Folds are numbered by their place in `chosen`, and own parameters by theirs in `positions`.
    """

    def __init__(self, ownership: Ownership, coordinates: Coordinates, chosen: Ints) -> None:
        # The extra place at the end is where SHARED points.
        renumbered = np.full(ownership.left_out.count + 1, SHARED)
        renumbered[chosen] = np.arange(len(chosen))
        self.fold_count = len(chosen)
        self.positions = np.flatnonzero(renumbered[ownership.owner] != SHARED)
        self.fold_of_own = renumbered[ownership.owner[self.positions]]
        own_number = np.full(len(ownership.owner), NONE)
        own_number[self.positions] = np.arange(len(self.positions))

        summands = list(_summands(ownership, coordinates, renumbered))
        self.row_count = sum(len(summand.fold_of_row) for summand in summands)
        factors, factor_of_unit = np.unique(_describe_units(summands, own_number), axis=0, return_inverse=True)
        self.members = factors[:, 1:]  # each factor's own parameters, padded with NONE
        self._factors_to_folds = summing(factors[:, 0], self.fold_count)
        self._own_to_folds = summing(self.fold_of_own, self.fold_count)

        ends = np.cumsum([summand.units.count for summand in summands])
        self._formulas = [
            _Formula(summand.log_density, own_number, of_unit[summand.units.of_row], len(factors))
            for summand, of_unit in zip(summands, np.split(factor_of_unit.ravel(), ends[:-1]), strict=True)
        ]

    def given(self, points: Floats) -> LogFactors:
        """With the shared parameters at these points, an array of draws × all parameters."""
        formulas = [formula.given(points) for formula in self._formulas]
        vector = points.T.copy()

        def log_factors(own: Floats) -> Floats:
            vector[self.positions] = own
            total = formulas[0](vector)
            for formula in formulas[1:]:
                total += formula(vector)
            return total

        return log_factors

    def total(self, log_factors: Floats) -> Floats:
        """For each fold. Where the model has no meaning, its density is zero."""
        found = self._factors_to_folds @ log_factors
        return np.where(np.isfinite(found), found, -np.inf)

    def sum_over_own(self, values: Floats) -> Floats:
        """For each fold, the sum over its own parameters."""
        return self._own_to_folds @ values


class _Formula:
    """One summand, ready to be evaluated at many values of the own parameters. What they leave alone is done once."""

    def __init__(self, log_density: Expr, own_number: Ints, factor_of_row: Ints, factor_count: int) -> None:
        def is_own(node: Expr) -> bool:
            return isinstance(node, SlotLeaf) and bool((own_number[node.positions] != NONE).any())

        moving = depending_on(is_own, log_density)
        reached = walk(log_density, stop=lambda node: node not in moving)
        fixed = [node for node in reached if node not in moving and not node.is_constant]
        self._inputs = [symbol(f"fixed {n}") if node.args else node for n, node in enumerate(fixed)]
        self._fixed = Program(fixed)
        self._moving = Program([substitute(log_density, dict(zip(fixed, self._inputs, strict=True)))])
        self._to_factors = summing(factor_of_row, factor_count)

    def given(self, points: Floats) -> Callable[[Floats], Floats]:
        # Programs take draws × rows. With the draws adjacent in memory, that is this package's layout transposed.
        values = (
            np.asfortranarray(found) if np.ndim(found) == 2 else found for found in self._fixed.run(at_points(points))
        )
        fixed = dict(zip(self._inputs, values, strict=True))
        shape = (len(points), self._to_factors.shape[1])

        def log_factors(vector: Floats) -> Floats:
            def value_of(leaf: Expr) -> Floats:
                if leaf in fixed:
                    return fixed[leaf]
                assert isinstance(leaf, SlotLeaf)
                return vector[np.atleast_1d(leaf.positions)].T

            return self._to_factors @ np.broadcast_to(self._moving.run(value_of)[0], shape).T

        return log_factors


def _summands(ownership: Ownership, coordinates: Coordinates, renumbered: Ints) -> Iterator[_Summand]:
    """The likelihoods of the chosen folds, and the priors of their own parameters."""
    bound = ownership.bound
    for term in bound.likelihoods:
        of_row = renumbered[ownership.fold_of_row[term.name]]
        if len(rows := np.flatnonzero(of_row[term.rows] != SHARED)):
            part = _units_holding(term, rows)
            yield _Summand(coordinates.in_free([part.log_density])[0], part.units, of_row[part.rows])
    for term in bound.priors:
        of_level = renumbered[ownership.owner[bound.parameters[term.name].positions]]
        if len(levels := np.flatnonzero(of_level != SHARED)):
            log_density = coordinates.in_free([term.log_density])[0] + coordinates.log_jacobian(term.name)
            yield _Summand(take([log_density], levels)[0], Units.each_row(len(levels)), of_level[levels])


def _units_holding(term: Term, rows: Ints) -> Term:
    return term.on_units(rows if term.units.are_single_rows else np.unique(term.units.of_row[rows]))


def _describe_units(summands: list[_Summand], own_number: Ints) -> Ints:
    """A row for each unit of each summand: its fold, then the own parameters that it uses, padded with NONE."""
    folds, pairs, first_unit = [], [np.zeros((0, 2), np.intp)], 0
    for summand in summands:
        units = summand.units
        folds.append(summand.fold_of_row[np.unique(units.of_row, return_index=True)[1]])
        for leaf in leaves(SlotLeaf, summand.log_density):
            own = np.broadcast_to(own_number[leaf.positions], units.of_row.shape)
            pairs.append(np.column_stack([first_unit + units.of_row, own])[own != NONE])
        first_unit += units.count
    unit, own = np.unique(np.concatenate(pairs), axis=0).T
    seat = np.arange(len(unit)) - np.searchsorted(unit, unit)
    members = np.full((first_unit, seat.max(initial=-1) + 1), NONE)
    members[unit, seat] = own
    return np.column_stack([np.concatenate(folds), members])
