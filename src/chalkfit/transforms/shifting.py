"""A model with its large offsets subtracted, as those of optical frequencies, Unix times and Julian dates.

A number holds 16 digits. If 13 of them are certain, too few are left for the small steps of a search, a Hessian or a
sampler, and none once its logarithm is taken. So such a parameter is replaced by its distance from a fixed origin.
The posterior is the same for any origin.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.derived import Piece, QuantityValues
from chalkfit.binding.leaves import (
    SlotLeaf,
    data,
    data_values,
    known_values,
    slot,
    uncertain,
)
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import both
from chalkfit.expressions import INFINITY, MINUS_INFINITY, ONE, ZERO, Expr, Program, constant, leaves, walk
from chalkfit.expressions.intervals import Interval
from chalkfit.transforms.regrouping import Split, regroup

if TYPE_CHECKING:
    from chalkfit.dynamics.solver import Precision

# A value is precise from this many times its uncertainty: half of its digits are then spent on the offset.
_PRECISE = 1e8
# A summand that is smaller than this share of its sum has lost its effect, as exp(-50) has beside 1.
_NO_EFFECT = 1e-20
# In standard deviations. A bound this far off becomes a wall, since a logarithm of the distance would cost digits.
_FAR = 1e6
# Only orders of magnitude are wanted, for which a sample of rows and a few random directions are enough.
_ROWS_PROBED = 200
_PROBES = 3


@dataclass(frozen=True)
class ShiftedModel(BoundModel):
    """Its slots, parameters and quantities are distances from `origins`. Its observations stay as written."""

    written: BoundModel
    peak: Floats  # the parameters as written, where the posterior is high
    sd: Floats

    @cached_property
    def origins(self) -> Floats:
        found = np.zeros(len(self.written.quantity_values))
        found[: len(self.peak)] = self._parameter_origins
        for piece, split in zip(self.written.quantity_values.pieces, self._derived_splits, strict=True):
            found[piece.positions] = known_values(split.known, len(piece.positions))
        return found

    @cached_property
    def parameters(self) -> dict[str, BoundParameter]:
        return {name: self._shifted(parameter) for name, parameter in self.written.parameters.items()}

    @cached_property
    def priors(self) -> list[Term]:
        walled = [replace(term, condition=both(term.condition, self._walls(term.name))) for term in self.written.priors]
        return [term.rewritten(self._rewritten) for term in walled]

    @cached_property
    def likelihoods(self) -> list[Term]:
        return [term.rewritten(self._rewritten) for term in self.written.likelihoods]

    @cached_property
    def jeffreys(self) -> Expr:
        return self._rewritten([self.written.jeffreys])[0]

    @cached_property
    def quantity_values(self) -> QuantityValues:
        written = self.written.quantity_values
        pairs = zip(written.pieces, self._derived_splits, strict=True)
        return replace(written, pieces=[Piece(piece.positions, split.rest) for piece, split in pairs])

    @cached_property
    def blur(self) -> float:
        """The rounding that is left in the likelihoods, in standard deviations."""
        formulas = [term.formula for term in self.likelihoods]
        ratios = _precise_sums(formulas, self.peak - self._parameter_origins, self.sd)
        return float(np.finfo(float).eps * max(ratios, default=0))

    def solved_with(self, precision: Precision) -> ShiftedModel:
        written = self.written.solved_with(precision)
        return replace(self, layout=written.layout, observations=written.observations, written=written)

    def range_of(self, leaf: Expr) -> Interval:
        lower, upper = self.written.range_of(leaf)
        if not isinstance(leaf, SlotLeaf):
            return lower, upper
        origins = self._parameter_origins[leaf.positions]
        return lower - origins.max(), upper - origins.min()

    @property
    def is_needed(self) -> bool:
        terms = (*self.written.priors, *self.written.likelihoods)
        roots = [expr for term in terms for expr in term.arguments]
        roots += [piece.expr for piece in self.written.quantity_values.pieces]
        return bool(self._shifted_names or _precise_sums(roots, self.peak, self.sd))

    @cached_property
    def _shifted_names(self) -> set[str]:
        found = set()
        for name, parameter in self.written.parameters.items():
            size = np.abs(self.peak[parameter.positions])
            # A bounded value is computed from its bound, and so has that bound's rounding too.
            end = parameter.upper if parameter.lower is MINUS_INFINITY else parameter.lower
            if end.is_constant and end is not INFINITY:
                size = np.maximum(size, abs(end.value))
            if (size > _PRECISE * self.sd[parameter.positions]).any():
                found.add(name)
        return found

    @cached_property
    def _parameter_origins(self) -> Floats:
        found = np.zeros(len(self.peak))
        for name in self._shifted_names:
            positions = self.written.parameters[name].positions
            found[positions] = self.peak[positions]
        return found

    @cached_property
    def _derived_splits(self) -> list[Split]:
        return self._split([piece.expr for piece in self.written.quantity_values.pieces])

    def _origin_of(self, leaf: SlotLeaf) -> Expr:
        if leaf.name not in self._shifted_names:
            return ZERO
        origins = self._parameter_origins[leaf.positions]
        return data(f"{leaf.name}_origin", origins) if origins.ndim else constant(float(origins))

    def _split(self, exprs: Sequence[Expr]) -> list[Split]:
        origins: dict[Expr, Expr] = {leaf: self._origin_of(leaf) for leaf in leaves(SlotLeaf, *exprs)}
        sizes, changes = _probe(uncertain(*exprs), self.peak, self.sd)
        precise = {expr for expr, size in sizes.items() if size > _PRECISE * changes[expr]}
        return regroup(exprs, origins, precise)

    def _rewritten(self, exprs: Sequence[Expr]) -> list[Expr]:
        return [split.whole for split in self._split(exprs)]

    def _shifted(self, parameter: BoundParameter) -> BoundParameter:
        origin = self._origin_of(slot(parameter.name, parameter.positions))

        def moved(end: Expr, endless: Expr) -> Expr:
            if end is endless or self._is_far(parameter, end):
                return endless
            return self._rewritten([end - origin])[0]

        lower = moved(parameter.lower, MINUS_INFINITY)
        upper = moved(parameter.upper, INFINITY)
        prior = parameter.prior.map(lambda expr: self._rewritten([expr])[0])
        return replace(parameter, prior=prior, lower=lower, upper=upper, origin=origin)

    def _is_far(self, parameter: BoundParameter, end: Expr) -> bool:
        if parameter.name not in self._shifted_names:
            return False
        distances = self.written.valuation(self.peak[None], len(parameter.positions))(end - parameter.slot)
        return bool((np.abs(distances) > _FAR * self.sd[parameter.positions]).all())

    def _walls(self, name: str) -> Expr:
        """The bounds that the coordinates no longer keep, as a condition on the parameter as written."""
        written, shifted = self.written.parameters[name], self.parameters[name]
        condition = ONE
        if shifted.lower is MINUS_INFINITY and written.lower is not MINUS_INFINITY:
            condition = both(condition, written.slot > written.lower)
        if shifted.upper is INFINITY and written.upper is not INFINITY:
            condition = both(condition, written.slot < written.upper)
        return condition


def shifted(bound: BoundModel, peak: Floats, sd: Floats) -> ShiftedModel | None:
    """None if no parameter, and no sum in a formula, is precise enough to need it."""
    if not np.isfinite(peak + sd).all():
        return None
    model = ShiftedModel(bound.layout, bound.observations, bound, peak, sd)
    return model if model.is_needed else None


def _precise_sums(roots: Sequence[Expr], peak: Floats, sd: Floats) -> list[float]:
    """For each sum that is precise, how many times its uncertainty it is."""
    open_nodes = uncertain(*roots)
    sums = [current for current in walk(*roots) if current.op in ("+", "-") and current in open_nodes]
    sizes, changes = _probe({expr for total in sums for expr in (total, *total.args)}, peak, sd)
    # The sum's own change may be rounded away, but that of its smaller summand is not.
    measured = [(sizes[total], max(changes[arg] for arg in total.args)) for total in sums]
    return [size / change for size, change in measured if _NO_EFFECT * size < change < size / _PRECISE]


def _probe(nodes: Collection[Expr], peak: Floats, sd: Floats) -> tuple[Mapping[Expr, float], Mapping[Expr, float]]:
    """On a sample of the rows: how large each node is, and how far it moves when each parameter moves by its `sd`."""
    signs = np.random.default_rng(0).choice([-1, 1], (_PROBES, len(peak)))
    points = np.vstack([peak, peak + signs * np.maximum(sd, np.spacing(np.abs(peak)))])

    def value_of(leaf: Expr) -> Floats:
        if isinstance(leaf, SlotLeaf):
            return points[:, _sampled(leaf.positions)]
        return _sampled(data_values(leaf))

    sizes, changes = {}, {}
    with np.errstate(all="ignore"):
        for current, values in zip(nodes, Program(list(nodes)).run(value_of), strict=True):
            by_point = np.atleast_2d(values)
            sizes[current] = float(np.abs(by_point[0]).max())
            changes[current] = float(np.abs(by_point - by_point[0]).max())
    return sizes, changes


def _sampled(by_row: np.ndarray) -> np.ndarray:
    array = np.atleast_1d(by_row)
    return array[:: len(array) // _ROWS_PROBED + 1]
