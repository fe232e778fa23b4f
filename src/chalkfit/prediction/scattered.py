"""The distribution of a measurement on a new row, whose hidden value has yet to be drawn from its prior."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions.distribution import Distribution, Valuation, both, expressions_in
from chalkfit.distributions.family import REAL, Argument, Family
from chalkfit.distributions.traits import Traits
from chalkfit.expressions import (
    Expr,
    add_up,
    constant,
    depending_on,
    derivative,
    evaluate,
    exp,
    ifelse,
    log,
    substitute,
    symbol,
    walk,
)
from chalkfit.posterior.integrated.integrands import axis_of

_HIDDEN = symbol("hidden value")
_PART = Argument("part", REAL, "anything else that the distribution depends on")
# Averages over the prior are sums over these places, in its standard deviations. A figure shows no finer detail.
_PLACES = np.linspace(-6, 6, 41)


def scattered_by(distribution: Distribution, hidden: Expr, prior: Distribution) -> Distribution:
    """The distribution with the leaf `hidden` drawn from `prior`; or the same, if it does not use that leaf."""
    exprs = expressions_in(distribution)
    using = depending_on(lambda node: node is hidden, *exprs)
    if using.isdisjoint(exprs):
        return distribution
    reached = walk(*exprs, stop=lambda current: current not in using)
    parts = tuple(current for current in reached if current not in using and not current.is_constant)
    names: dict[Expr, Expr] = {hidden: _HIDDEN, **{part: _name_of(n) for n, part in enumerate(parts)}}
    template = distribution.map(lambda expr: substitute(expr, names))
    typical = distribution.map(lambda expr: substitute(expr, {hidden: _typical_value(prior)}))
    # It has what curves and figures ask of a distribution. It is never fitted, so it has no density.
    return cast(Distribution, Scattered(template, parts, prior, typical))


def on_a_typical_row(distribution: Distribution) -> Distribution:
    """With any hidden values from the middle of their priors."""
    found: object = distribution
    while isinstance(found, Scattered):
        found = found.typical
    return cast(Distribution, found)


def _name_of(part: int) -> Expr:
    return symbol(f"part {part}")


def _typical_value(prior: Distribution) -> Expr:
    axis = axis_of(prior)
    assert axis
    return axis.bounds.bounded(axis.centre)[0]


@dataclass(frozen=True)
class Scattered:
    template: Distribution  # in `_HIDDEN` and a symbol for each part
    parts: tuple[Expr, ...]  # the largest expressions in it that are free of the hidden value
    prior: Distribution
    typical: Distribution  # with a hidden value from the middle of the prior

    @property
    def name(self) -> str:
        return self.typical.name

    @property
    def family(self) -> Family | None:
        return self.typical.family

    @property
    def traits(self) -> Traits:
        return self.typical.traits

    @property
    def is_discrete(self) -> bool:
        return self.typical.is_discrete

    def map(self, change: Callable[[Expr], Expr]) -> Scattered:
        parts = tuple(map(change, self.parts))
        return replace(self, parts=parts, prior=self.prior.map(change), typical=self.typical.map(change))

    def arguments(self) -> Iterator[tuple[str, Argument, Expr]]:
        """Every expression that `map` changes is among them."""
        yield from self.typical.arguments()
        yield from self.prior.arguments()
        others = (*expressions_in(self.typical), *expressions_in(self.prior), *self.parts)
        yield from ((self.name, _PART, expr) for expr in others if not expr.is_constant)

    def support(self) -> tuple[Expr, Expr]:
        return self.typical.support()

    def mean(self) -> Expr | None:
        if not (mean := self.template.mean()):
            return None
        is_linear = all(part.is_smooth for part in walk(mean)) and _HIDDEN not in walk(derivative(mean, _HIDDEN))
        if is_linear and (of_prior := self.prior.mean()):
            return self._filled(mean, of_prior)
        return self._averaged(mean)

    def log_cdf(self, x: Expr) -> Expr:
        return log(self._averaged(exp(self.template.log_cdf(x))))

    def quantile(self, p: Floats, value: Valuation) -> Floats:
        """Of a typical row. It serves as the centre of a family that has no mean."""
        return self.typical.quantile(p, value)

    def draw(self, rng: np.random.Generator, shape: tuple[int, ...], value: Valuation) -> Floats:
        known = {_name_of(n): value(part) for n, part in enumerate(self.parts)}
        known[_HIDDEN] = self.prior.draw(rng, shape, value)
        return self.template.draw(rng, shape, lambda expr: np.broadcast_to(evaluate(expr, known), shape))

    def _filled(self, expr: Expr, hidden: Expr) -> Expr:
        return substitute(expr, {_HIDDEN: hidden, **{_name_of(n): part for n, part in enumerate(self.parts)}})

    def _averaged(self, expr: Expr) -> Expr:
        """Over the prior, for an expression like those of the template."""
        axis = axis_of(self.prior)
        assert axis
        if np.isfinite(axis.ends).all():
            edges = np.linspace(*axis.ends, len(_PLACES) + 1)
            places = list(map(constant, ((edges[1:] + edges[:-1]) / 2).tolist()))
        else:
            places = [axis.centre + z * axis.precision**-0.5 for z in _PLACES.tolist()]
        weights, summands = [], []
        for place in places:
            hidden, log_slope = axis.bounds.bounded(place)
            is_inside = both(place >= axis.ends[0], place <= axis.ends[1])
            weights.append(ifelse(is_inside, exp(self.prior.log_density(hidden) + log_slope), 0))
            summands.append(ifelse(is_inside, weights[-1] * self._filled(expr, hidden), 0))
        return add_up(summands) / add_up(weights)
