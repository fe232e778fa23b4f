"""Families moved along their axis, as in Weibull(shape, scale, shift=g)."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from chalkfit.distributions.catalogue import UNIFORM
from chalkfit.distributions.distribution import Member, Mixture
from chalkfit.distributions.family import REAL, Argument, Family
from chalkfit.distributions.traits import Traits
from chalkfit.expressions import INFINITY, ZERO, Expr, constant

SHIFT = Argument("shift", REAL, "what is added to every value")


def shifted_by(distribution: Member | Mixture, shift: Expr) -> Member | Mixture:
    """The distribution of its value plus `shift`. It must be continuous and proper."""
    if isinstance(distribution, Mixture):
        parts = (shifted_by(part, shift) for part in (distribution.first, distribution.second))
        return Mixture(distribution.weight, *parts)
    family, args = distribution.family, distribution.args
    if shift is ZERO:
        return distribution
    # A family that its own arguments can move stays what it is, with all that is known of it.
    if moved := _moving_arguments(family):
        pairs = zip(family.arguments, args, strict=True)
        return Member(family, tuple(value + shift if argument.name in moved else value for argument, value in pairs))
    return Member(_with_shift(family), (*args, shift))


def _moving_arguments(family: Family) -> list[str]:
    if family is UNIFORM:
        return [argument.name for argument in family.arguments]
    if family.unshifted:
        return [SHIFT.name]
    return [family.traits.location] if family.traits.location else []


@functools.cache
def _with_shift(family: Family) -> Family:
    """A record with the shift as one more argument, the last. What holds only of the logarithm of x is left out."""

    def of_distance(formula: Callable[..., Expr] | None) -> Any:
        return formula and (lambda x, *args: formula(x - args[-1], *args[:-1]))

    def plus_shift(function: Callable[..., Any] | None) -> Any:
        return function and (lambda *args: function(*args[:-1]) + args[-1])

    def support(*args: Expr) -> tuple[Expr, Expr]:
        lower, upper = map(constant, family.support(*args[:-1]))
        return lower + args[-1], upper if upper is INFINITY else upper + args[-1]

    information = family.information
    typical = Member(family, tuple(map(constant, family.example)))
    return replace(
        family,
        kind="shifted",
        unshifted=family,
        arguments=(*family.arguments, SHIFT),
        example=(*family.example, 0.0),
        support=support,
        log_density=of_distance(family.log_density),
        log_cdf=of_distance(family.log_cdf),
        log_sf=of_distance(family.log_sf),
        mean=plus_shift(family.mean),
        quantile=plus_shift(family.quantile),
        draw=plus_shift(family.draw),
        information=information and (lambda *args: information(*args[:-1])),
        spread=None,
        stan=None,
        from_range=None,
        alternatives=(),
        traits=Traits(
            has_chosen_edges=typical.has_density_at_ends,
            has_power_tail=family.traits.has_power_tail,
            has_quick_quantile=family.traits.has_quick_quantile,
            wider=family.traits.wider,
        ),
    )
