"""A distribution as a model writes it: a family's member, a mixture, or either of them truncated.

Each has `traits`, and a `family` to compare with a record. Truncation keeps both; a mixture has no family.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.distributions.bisection import bisect
from chalkfit.distributions.catalogue import FLAT
from chalkfit.distributions.family import PROBABILITY, Argument, Family
from chalkfit.distributions.traits import Traits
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
    ifelse,
    log,
    symbol,
)

# Gives the numbers that an expression stands for, such as one per posterior draw and row.
Valuation = Callable[[Expr], Floats]
Shape = tuple[int, ...]

WEIGHT = Argument("w", PROBABILITY, "the probability of the first component")

# A truncated quantile adds a part of the mass within the bounds to the mass below them. With less than this share of
# the latter, fewer than seven digits of it are left; below the smallest mass, it is close to underflow.
_SMALLEST_SHARE = 1e-9
_SMALLEST_MASS = 1e-290
# An interval that holds a smaller share of its tail is narrow. A difference of tails would lose three digits or more
# there, while Gauss's rule of two points, at this share of the width from each end, is exact to rounding.
_NARROW = 1e-3
_GAUSS_POINT = 0.5 - 0.5 / math.sqrt(3)


@dataclass(frozen=True)
class Member:
    """A family with its arguments."""

    family: Family
    args: tuple[Expr, ...]

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def traits(self) -> Traits:
        return self.family.traits

    @property
    def is_discrete(self) -> bool:
        return self.family.is_discrete

    @property
    def is_proper(self) -> bool:
        return self.family.is_proper

    @property
    def has_density_at_ends(self) -> bool:
        """Whether a measurement can lie exactly on an end of the support, as 0 can for an Exponential."""
        typical = Member(self.family, tuple(map(constant, self.family.example)))
        ends = [end for end in typical.support() if math.isfinite(end.value)]
        return all(math.isfinite(typical.log_density(end).value) for end in ends)

    def argument(self, name: str) -> Expr:
        """The value of the standard argument with this name."""
        names = [argument.name for argument in self.family.arguments]
        return self.args[names.index(name)]

    def map(self, change: Callable[[Expr], Expr]) -> Member:
        return Member(self.family, tuple(map(change, self.args)))

    def arguments(self) -> Iterator[tuple[str, Argument, Expr]]:
        """Each argument with the name of the family that takes it."""
        for argument, value in zip(self.family.arguments, self.args, strict=True):
            yield self.name, argument, value

    def support(self) -> tuple[Expr, Expr]:
        lower, upper = self.family.support(*self.args)
        return constant(lower), constant(upper)

    def log_density(self, x: Expr) -> Expr:
        """For an x inside the support."""
        return constant(self.family.log_density(x, *self.args))

    def log_cdf(self, x: Expr) -> Expr:
        """log P(X <= x), for any x; for counts, any whole x."""
        assert self.family.log_cdf
        return self._beyond_support(x, MINUS_INFINITY, self.family.log_cdf(x, *self.args), ZERO)

    def log_sf(self, x: Expr) -> Expr:
        """log P(X > x), likewise."""
        assert self.family.log_sf
        return self._beyond_support(x, ZERO, self.family.log_sf(x, *self.args), MINUS_INFINITY)

    def log_between(self, below: Expr, upper: Expr) -> Expr:
        """log P(below < X <= upper), for any finite ends in that order."""
        from_tails = _log_between(self, below, upper)
        if self.is_discrete:
            return from_tails
        width = upper - below
        points = below + _GAUSS_POINT * width, upper - _GAUSS_POINT * width
        from_density = call("log_sum_exp", *map(self.log_density, points)) + log(width / 2)
        larger, smaller = _cross_products(self, below, upper)
        # Outside the support this difference is undefined, so the tails give the answer there.
        return ifelse(call("seam", larger - smaller, _NARROW), from_density, from_tails)

    def _beyond_support(self, x: Expr, below: Expr, inside: Expr, above: Expr) -> Expr:
        """`inside` where x is within the support, and `below` or `above` elsewhere."""
        lower, upper = self.support()
        if upper is not INFINITY or x is INFINITY:
            inside = ifelse(x >= upper, above, inside)
        if lower is not MINUS_INFINITY or x is MINUS_INFINITY:
            inside = ifelse(x < lower if self.is_discrete else x <= lower, below, inside)
        return inside

    def mean(self) -> Expr | None:
        return constant(self.family.mean(*self.args)) if self.family.mean else None

    def quantile(self, p: Floats, value: Valuation) -> Floats:
        assert self.family.quantile
        with np.errstate(all="ignore"):
            return self.family.quantile(p, *map(value, self.args))

    def draw(self, rng: np.random.Generator, shape: Shape, value: Valuation) -> Floats:
        assert self.family.draw
        with np.errstate(all="ignore"):
            return self.family.draw(rng, shape, *map(value, self.args))


@dataclass(frozen=True)
class Mixture:
    weight: Expr
    first: Member | Mixture
    second: Member | Mixture

    name = "Mixture"
    family = None
    traits = Traits()
    is_proper = True

    @property
    def is_discrete(self) -> bool:
        return self.first.is_discrete

    def map(self, change: Callable[[Expr], Expr]) -> Mixture:
        return Mixture(change(self.weight), self.first.map(change), self.second.map(change))

    def arguments(self) -> Iterator[tuple[str, Argument, Expr]]:
        yield self.name, WEIGHT, self.weight
        yield from self.first.arguments()
        yield from self.second.arguments()

    def support(self) -> tuple[Expr, Expr]:
        low, high = self.first.support()
        other_low, other_high = self.second.support()
        lower = MINUS_INFINITY if MINUS_INFINITY in (low, other_low) else lesser(low, other_low)
        upper = INFINITY if INFINITY in (high, other_high) else higher(high, other_high)
        return lower, upper

    def log_shares(self, x: Expr) -> tuple[Expr, Expr]:
        """The log density that each component contributes."""
        first, second = (
            ifelse(within_support(part, x), part.log_density(x), MINUS_INFINITY) for part in (self.first, self.second)
        )
        return log(self.weight) + first, log(1 - self.weight) + second

    def log_density(self, x: Expr) -> Expr:
        return call("log_sum_exp", *self.log_shares(x))

    def log_cdf(self, x: Expr) -> Expr:
        return self._blend(self.first.log_cdf(x), self.second.log_cdf(x))

    def log_sf(self, x: Expr) -> Expr:
        return self._blend(self.first.log_sf(x), self.second.log_sf(x))

    def log_between(self, below: Expr, upper: Expr) -> Expr:
        return self._blend(self.first.log_between(below, upper), self.second.log_between(below, upper))

    def _blend(self, first: Expr, second: Expr) -> Expr:
        """The log probability under the mixture, from those under its components."""
        if first is second:
            return first
        return call("log_sum_exp", log(self.weight) + first, log(1 - self.weight) + second)

    def mean(self) -> Expr | None:
        first, second = self.first.mean(), self.second.mean()
        if first is None or second is None:
            return None
        return self.weight * first + (1 - self.weight) * second

    def quantile(self, p: Floats, value: Valuation) -> Floats:
        first, second = self.first.quantile(p, value), self.second.quantile(p, value)
        return _invert_cdf(self, p, np.minimum(first, second), np.maximum(first, second), value)

    def draw(self, rng: np.random.Generator, shape: Shape, value: Valuation) -> Floats:
        chosen = rng.random(shape) < value(self.weight)
        return np.where(chosen, self.first.draw(rng, shape, value), self.second.draw(rng, shape, value))


@dataclass(frozen=True)
class Truncated:
    """`base` within bounds, renormalised. For counts the bounds are whole numbers, and included."""

    base: Member | Mixture
    lower: Expr
    upper: Expr

    @property
    def name(self) -> str:
        return self.base.name

    @property
    def family(self) -> Family | None:
        return self.base.family

    @property
    def traits(self) -> Traits:
        return self.base.traits

    @property
    def is_discrete(self) -> bool:
        return self.base.is_discrete

    @property
    def is_proper(self) -> bool:
        is_uniform = self.family is FLAT and self.lower is not MINUS_INFINITY and self.upper is not INFINITY
        return self.base.is_proper or is_uniform

    def map(self, change: Callable[[Expr], Expr]) -> Truncated:
        return Truncated(self.base.map(change), change(self.lower), change(self.upper))

    def arguments(self) -> Iterator[tuple[str, Argument, Expr]]:
        return self.base.arguments()

    def support(self) -> tuple[Expr, Expr]:
        lower, upper = self.base.support()
        return higher(lower, self.lower), lesser(upper, self.upper)

    @property
    def below(self) -> Expr:
        """The greatest value that the lower bound leaves out."""
        return self.lower - 1 if self.is_discrete else self.lower

    def log_mass(self) -> Expr:
        """The log of the share of `base` that lies within the bounds."""
        if not self.base.is_proper:
            return log(self.upper - self.lower) if self.is_proper else ZERO
        return _log_between(self.base, self.below, self.upper)

    def log_density(self, x: Expr) -> Expr:
        return self.base.log_density(x) - self.log_mass()

    def log_cdf(self, x: Expr) -> Expr:
        return _log_between(self.base, self.below, self._clipped(x)) - self.log_mass()

    def log_sf(self, x: Expr) -> Expr:
        return _log_between(self.base, self._clipped(x), self.upper) - self.log_mass()

    def log_between(self, below: Expr, upper: Expr) -> Expr:
        return self.base.log_between(self._clipped(below), self._clipped(upper)) - self.log_mass()

    def _clipped(self, x: Expr) -> Expr:
        return lesser(higher(x, self.below), self.upper)

    def mean(self) -> Expr | None:
        return None

    def quantile(self, p: Floats, value: Valuation) -> Floats:
        lower, upper = map(value, self.support())
        mass = value(exp(self.log_mass()))
        if not self.base.is_proper:
            return lower + p * mass
        left_out = value(exp(self.base.log_cdf(self.below)))
        found = np.array(np.clip(self.base.quantile(left_out + p * mass, value), lower, upper))
        # Far out in either tail, search the truncated CDF instead.
        is_far = np.broadcast_to(mass < _SMALLEST_SHARE * left_out + _SMALLEST_MASS, found.shape)
        if is_far.any():

            def far(array: Floats) -> Floats:
                return np.broadcast_to(array, found.shape)[is_far]

            found[is_far] = _invert_cdf(self, far(p), far(lower), far(upper), lambda expr: far(value(expr)))
        return found

    def draw(self, rng: np.random.Generator, shape: Shape, value: Valuation) -> Floats:
        return self.quantile(rng.random(shape), value)


Distribution = Member | Mixture | Truncated


def expressions_in(distribution: Distribution) -> list[Expr]:
    """Its arguments and bounds."""
    bounds = [distribution.lower, distribution.upper] if isinstance(distribution, Truncated) else []
    return [value for _, _, value in distribution.arguments()] + bounds


def untruncated(distribution: Distribution) -> Member | Mixture:
    return distribution.base if isinstance(distribution, Truncated) else distribution


def truncate(distribution: Distribution, lower: Expr, upper: Expr) -> Truncated:
    if isinstance(distribution, Truncated):
        return Truncated(distribution.base, higher(distribution.lower, lower), lesser(distribution.upper, upper))
    return Truncated(distribution, lower, upper)


def within_support(distribution: Distribution, x: Expr) -> Expr:
    lower, upper = distribution.support()
    if isinstance(distribution, Member) and not distribution.has_density_at_ends:
        return both(lower is MINUS_INFINITY or x > lower, upper is INFINITY or x < upper)
    return both(lower is MINUS_INFINITY or x >= lower, upper is INFINITY or x <= upper)


def within_domain(argument: Argument, x: Expr) -> Expr:
    domain = argument.domain
    return both(
        domain.lower == -math.inf or (x >= domain.lower if domain.closed else x > domain.lower),
        domain.upper == math.inf or (x <= domain.upper if domain.closed else x < domain.upper),
    )


def both(first: Expr | bool, second: Expr | bool) -> Expr:
    a, b = constant(first), constant(second)
    if a is ONE:
        return b
    return a if b is ONE else call("and", a, b)


def higher(a: Expr, b: Expr) -> Expr:
    if a is MINUS_INFINITY or a is b:
        return b
    return a if b is MINUS_INFINITY else call("max", a, b)


def lesser(a: Expr, b: Expr) -> Expr:
    if a is INFINITY or a is b:
        return b
    return a if b is INFINITY else call("min", a, b)


def _log_between(base: Member | Mixture, below: Expr, upper: Expr) -> Expr:
    """log P(below < X <= upper)."""
    if below is MINUS_INFINITY:
        return base.log_cdf(upper)
    if upper is INFINITY:
        return base.log_sf(below)
    return call("log_diff_exp", *_cross_products(base, below, upper))


def _cross_products(base: Member | Mixture, a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """The logs of F(b) S(a) and F(a) S(b), with S = 1 - F. They differ by F(b) - F(a), in either tail's digits."""
    return base.log_cdf(b) + base.log_sf(a), base.log_cdf(a) + base.log_sf(b)


def _invert_cdf(distribution: Distribution, p: Floats, lower: Floats, upper: Floats, value: Valuation) -> Floats:
    """The quantiles `p` by bisection, given that they lie from `lower` to `upper`."""
    x = symbol("x")
    inputs: dict[Expr, Floats] = {}

    def as_input(expr: Expr) -> Expr:
        if expr.is_constant:
            return expr
        name = symbol(f"input {len(inputs)}")
        inputs[name] = value(expr)
        return name

    log_cdf = Program([distribution.map(as_input).log_cdf(call("floor", x) if distribution.is_discrete else x)])
    with np.errstate(all="ignore"):
        target = np.log(p)

    def is_reached(point: Floats) -> Bools:
        values = inputs | {x: point}
        return log_cdf.run(values.__getitem__)[0] >= target

    found = bisect(is_reached, lower, upper)
    return np.round(found) if distribution.is_discrete else found
