"""What the numerical functions of every family do with bad input, so that each record holds only its formula."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.distributions.family import PROBABILITY, Family, RangeError
from chalkfit.distributions.traits import Axis
from chalkfit.rounding import percent


def guarded(family: Family) -> Family:
    """The same family, with draws and quantiles that are NaN wherever an argument is invalid, and checked ranges."""
    return dataclasses.replace(
        family,
        quantile=family.quantile and partial(_quantile, family, family.quantile),
        draw=family.draw and partial(_draw, family, family.draw),
        from_range=family.from_range and partial(_from_range, family, family.from_range),
    )


def _made_valid(family: Family, args: tuple[Floats | float, ...]) -> tuple[Bools, list[Floats]]:
    """Where the arguments are valid, and the arguments with the family's example in the other places."""
    valid = np.asarray(True)
    for argument, value in zip(family.arguments, args, strict=True):
        valid = valid & argument.domain.contains(np.asarray(value, dtype=float))
    if valid.all():
        return valid, [np.asarray(value, dtype=float) for value in args]
    return valid, [np.where(valid, value, float(example)) for value, example in zip(args, family.example, strict=True)]


def _where_invalid(family: Family, args: tuple[Floats | float, ...]) -> Floats | float:
    """NaN. But a LogNormal around the logarithm of zero, as of a drug before its first dose, can only be zero."""
    is_log_normal = family.traits.normal_on is Axis.LOG and not family.unshifted
    return np.where(np.isneginf(args[0]), 0.0, np.nan) if is_log_normal else np.nan


def _quantile(family: Family, quantile: Callable[..., Floats], p: Floats | float, *args: Floats | float) -> Floats:
    valid, values = _made_valid(family, args)
    is_probability = PROBABILITY.contains(np.asarray(p, dtype=float))
    with np.errstate(all="ignore"):
        found = quantile(np.where(is_probability, p, 0.5), *values)
    return np.where(is_probability, np.where(valid, found, _where_invalid(family, args)), np.nan)


def _draw(
    family: Family,
    draw: Callable[..., Floats],
    rng: np.random.Generator,
    shape: int | tuple[int, ...],
    *args: Floats | float,
) -> Floats:
    valid, values = _made_valid(family, args)
    with np.errstate(all="ignore"):
        drawn = draw(rng, np.broadcast_shapes(shape, valid.shape), *values)
    return np.where(valid, drawn, _where_invalid(family, args))


def _from_range(
    family: Family, from_range: Callable[[float, float, float], tuple[float, ...]], low: float, high: float, mass: float
) -> tuple[float, ...]:
    if not (math.isfinite(low) and math.isfinite(high)):
        raise RangeError(
            f"The range {low:g} to {high:g} needs two finite ends. Give the values beyond which you would be "
            "surprised, or use Flat() for no limit at all."
        )
    if low > high:
        raise RangeError(f"The range {low:g} to {high:g} runs backwards. Write {family.name}({high:g} to {low:g}).")
    if low == high:
        raise RangeError(
            f"The range {low:g} to {high:g} has no width. Widen it, or define a known value with '=' in place of '~'."
        )
    if not 0 < mass < 1:
        raise RangeError(f"mass={mass:g} must be above 0 and below 1, as in mass=0.9 for 90%.")
    with np.errstate(all="ignore"):
        # NumPy's floats overflow to infinity, where Python's raise.
        args = tuple(map(float, from_range(np.float64(low), np.float64(high), np.float64(mass))))
    is_valid, _ = _made_valid(family, args)
    if not is_valid:
        other = "LogUniform" if low > 0 else "Uniform"
        raise RangeError(
            f"No {family.name} that can be computed has {percent(mass)} of its mass from {low:g} to {high:g}. "
            f"Try {other}({low:g} to {high:g})."
        )
    return args
