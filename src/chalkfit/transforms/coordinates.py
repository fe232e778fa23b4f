"""The map between parameters and free coordinates.

Bounds go as in Stan, by a logarithm or a logit. A parameter whose prior depends on others is also shifted and
scaled by its approximate posterior given those others:

    weight = information · spread² / (1 + information · spread²)
    value  = centre + weight · (estimate − centre) + spread · √(1 − weight) · free

With no information this is the non-centred form, and with much of it the centred one. So each level gets the form
that suits its data, whatever the spread turns out to be. Any information and estimate leave the posterior exact.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import at_points, data, take
from chalkfit.binding.scatter import shared_scale
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.expressions import (
    INFINITY,
    MINUS_INFINITY,
    ONE,
    ZERO,
    Expr,
    Program,
    call,
    constant,
    exp,
    leaves,
    log,
    substitute_all,
)
from chalkfit.transforms.regrouping import regroup


@dataclass(frozen=True)
class Transform:
    """Its expressions are in the parameters as written."""

    parameter: BoundParameter
    # The prior's centre and width once the bounds are removed, if they depend on other parameters.
    spread: tuple[Expr, Expr] | None
    offset: Expr = ZERO
    multiplier: Expr = ONE

    @property
    def sides(self) -> int:
        return (self.parameter.lower is not MINUS_INFINITY) + (self.parameter.upper is not INFINITY)

    def unbounded(self, value: Expr) -> Expr:
        lower, upper = self.parameter.lower, self.parameter.upper
        if self.sides == 2:
            return log(value - lower) - log(upper - value)
        return log(value - lower if upper is INFINITY else upper - value) if self.sides else value

    def bounded(self, inner: Expr) -> tuple[Expr, Expr]:
        """The inverse of `unbounded`, and the log of its slope."""
        lower, upper = self.parameter.lower, self.parameter.upper
        if self.sides == 2:
            slope = log(upper - lower) + call("log_inv_logit", inner) + call("log_inv_logit", -inner)
            return lower + (upper - lower) * call("inv_logit", inner), slope
        if self.sides == 1:
            return lower + exp(inner) if upper is INFINITY else upper - exp(inner), inner
        return inner, ZERO


@dataclass(frozen=True)
class Coordinates:
    bound: BoundModel
    # For parameters in a hierarchy: what the data say of each level alone, as its information and its estimate.
    hints: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)

    @cached_property
    def transforms(self) -> dict[str, Transform]:
        return {name: self._transform(parameter) for name, parameter in self.bound.parameters.items()}

    @cached_property
    def sides(self) -> Ints:
        return np.array([t.sides for t in self.transforms.values() for _ in t.parameter.positions], dtype=np.intp)

    def _transform(self, parameter: BoundParameter) -> Transform:
        spread = _spread(parameter)
        if spread is None:
            return Transform(parameter, None)
        centre, width = spread
        if parameter.name not in self.hints:
            return Transform(parameter, spread, centre, width)
        information, estimate = (
            data(f"{parameter.name}_{role}", values) if len(values) > 1 else constant(values[0])
            for role, values in zip(("information", "estimate"), self.hints[parameter.name], strict=True)
        )
        kept = 1 / (1 + information * (width / self._noise(parameter)) ** 2)
        return Transform(parameter, spread, estimate + kept * (centre - estimate), width * call("sqrt", kept))

    @cached_property
    def _shared_scale(self) -> Expr | None:
        # With few rows a level, the scatter and the spread trade off, and the coordinates must follow both. With
        # many, following the scatter would make a funnel of each direction that the data leave open.
        is_sparse = sum(map(len, self.bound.observations)) < 3 * sum(
            len(parameter.positions) for parameter in self.bound.parameters.values() if parameter.declared.parents
        )
        return shared_scale(self.bound) if is_sparse else None

    def _noise(self, parameter: BoundParameter) -> Expr:
        """What the data say of a level falls with the square of their scatter. Its hint is for a scatter of 1."""
        is_parent = any(parameter.name in other.parents for other in self.bound.model.parameters.values())
        return ONE if is_parent else self._shared_scale or ONE

    @cached_property
    def _forward(self) -> dict[str, tuple[Expr, Expr]]:
        """Each parameter's value and log Jacobian, in free coordinates."""
        found: dict[str, tuple[Expr, Expr]] = {}
        scale = self._shared_scale.value.name if self._shared_scale else None
        for name, transform in sorted(self.transforms.items(), key=lambda item: item[0] != scale):
            own = transform.parameter.slot
            value, slope = transform.bounded(transform.offset + transform.multiplier * own)
            value, slope = self._in_free([value, slope + log(transform.multiplier)], found)
            found[name] = value, slope
        return found

    def _in_free(self, exprs: Sequence[Expr], forward: Mapping[str, tuple[Expr, Expr]]) -> list[Expr]:
        replacements = {}
        for leaf in leaves("slot", *exprs):
            if (name := leaf.value.name) in forward:
                levels = np.atleast_1d(leaf.value.array - self.bound.parameters[name].positions[0])
                replacements[leaf] = take([forward[name][0]], levels)[0]
                if not leaf.value.array.ndim:
                    single = {part: constant(part.value.array[0]) for part in leaves("data", replacements[leaf])}
                    replacements[leaf] = substitute_all([replacements[leaf]], single)[0]
        return substitute_all(exprs, replacements)

    def in_free(self, exprs: Sequence[Expr]) -> list[Expr]:
        """The same expressions with slots that stand for free coordinates."""
        return self._in_free(exprs, self._forward)

    def log_jacobian(self, name: str) -> Expr:
        return self._forward[name][1]

    @cached_property
    def _to_parameters(self) -> Program:
        return Program([self._forward[name][0] for name in self.transforms])

    @cached_property
    def _to_free(self) -> Program:
        return Program([(t.unbounded(t.parameter.slot) - t.offset) / t.multiplier for t in self.transforms.values()])

    def parameters(self, points: Floats) -> Floats:
        return np.concatenate(self._to_parameters.run(at_points(points)), axis=1)

    def free(self, parameters: Floats) -> Floats:
        return np.concatenate(self._to_free.run(at_points(parameters)), axis=1)

    def stretch(self, point: Floats) -> Floats:
        """How fast each parameter changes with its own coordinate."""
        slopes = Program([exp(self.log_jacobian(name)) for name in self.transforms]).run(at_points(point[None]))
        sizes = [len(transform.parameter.positions) for transform in self.transforms.values()]
        return np.concatenate([np.broadcast_to(slope, (1, n))[0] for slope, n in zip(slopes, sizes, strict=True)])

    def tuned(self, point: Floats, gradient: Floats, curvature: Floats) -> Coordinates:
        """With hints taken from the gradient and the curvature's diagonal at a point."""
        parameters = self.parameters(point[None])
        hints = {}
        for name, transform in self.transforms.items():
            if transform.spread:
                own = transform.parameter.positions
                exprs = [*transform.spread, transform.offset, transform.multiplier, self._noise(transform.parameter)]
                centre, width, offset, multiplier, noise = (
                    np.ravel(x) for x in Program(exprs).run(at_points(parameters))
                )
                with np.errstate(all="ignore"):
                    precision = curvature[own] / multiplier**2
                    information = np.maximum(precision - 1 / width**2, 1e-9 * precision)
                    mean = offset + multiplier * (point[own] + np.clip(gradient[own] / curvature[own], -3, 3))
                    unshrunk = (mean - centre) / (information * width**2)
                    estimate = mean + np.clip(unshrunk, -3 / np.sqrt(information), 3 / np.sqrt(information))
                usable = np.isfinite(information + estimate) & (information > 1e-4 * precision)
                hints[name] = (np.where(usable, information * noise**2, 0), np.where(usable, estimate, 0))
        return Coordinates(self.bound, hints)


def _spread(parameter: BoundParameter) -> tuple[Expr, Expr] | None:
    base, lower, upper = untruncated(parameter.prior), parameter.lower, parameter.upper
    if not (parameter.declared.parents and isinstance(base, Member) and base.family.spread):
        return None
    centre, width = map(constant, base.family.spread(*base.args))
    if parameter.origin is not ZERO:
        if base.family.kind != "real":
            return None
        centre = regroup([centre - parameter.origin], {}, ())[0].whole
    if (lower, upper) == base.support():
        return centre, width
    if base.family.kind != "real" or not (lower.is_constant and upper.is_constant):
        return (centre, width) if lower is ZERO and upper is INFINITY else None

    def log_distance(gap: Expr) -> tuple[Expr, Expr]:
        """For a truncated prior: the centre and width of the log of the distance from a bound."""
        distance = (gap + call("sqrt", gap**2 + 2 * width**2)) / 2
        return log(distance), width / call("sqrt", distance**2 + width**2)

    above, below = log_distance(centre - lower), log_distance(upper - centre)
    if upper is INFINITY or lower is MINUS_INFINITY:
        return above if upper is INFINITY else below
    return above[0] - below[0], above[1] + below[1]
