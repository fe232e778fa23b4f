"""Families between two bounds."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions import ranges
from chalkfit.distributions.family import FRACTION, POSITIVE, REAL, Alternative, Argument, Family, Story
from chalkfit.distributions.formulas import (
    SD,
    lbeta,
    log1p,
    log_beta_tail,
    renamed,
    rough_log_gamma_moments,
    special,
    trigamma,
    variance_of,
    xlogy,
)
from chalkfit.distributions.traits import Axis, Traits
from chalkfit.expressions import Expr, call, log

_ENDS = (Argument("a", REAL, "the lower end"), Argument("b", REAL, "the upper end"))
_POSITIVE_ENDS = (Argument("a", POSITIVE, "the lower end"), Argument("b", POSITIVE, "the upper end"))
_NAMES_OF_ENDS = (("lower", "upper"), ("low", "high"))
_MEAN = Argument("mean", FRACTION, "the mean")

BETA_SHAPES = (
    Argument("a", POSITIVE, "the weight towards 1, like a count of successes"),
    Argument("b", POSITIVE, "the weight towards 0, like a count of failures"),
)
CONCENTRATION = Argument("concentration", POSITIVE, "a + b: the larger, the narrower")


def beta_shapes(mean: Expr, concentration: Expr) -> tuple[Expr, Expr]:
    return mean * concentration, (1 - mean) * concentration


def _log_ratio(high: Expr, low: Expr) -> Expr:
    """log(high / low), accurate also when they are close."""
    return log1p((high - low) / low)


def _uniform_quantile(p: Floats, a: Floats, b: Floats) -> Floats:
    return np.where(a < b, np.clip(a * (1 - p) + b * p, a, b), np.nan)


def _log_uniform_quantile(p: Floats, a: Floats, b: Floats) -> Floats:
    return np.where(a < b, np.clip(a ** (1 - p) * b**p, a, b), np.nan)


def _beta_spread(a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """The logit of a Beta is the difference between the logarithms of two Gammas."""
    centre_a, variance_a = rough_log_gamma_moments(a)
    centre_b, variance_b = rough_log_gamma_moments(b)
    return centre_a - centre_b, call("sqrt", variance_a + variance_b)


UNIFORM = Family(
    name="Uniform",
    kind="bounded",
    arguments=_ENDS,
    alternatives=tuple(renamed(_ENDS, *names) for names in _NAMES_OF_ENDS),
    traits=Traits(flat_on=Axis.LINEAR, has_chosen_edges=True),
    story=Story(
        arises="Every value between two limits is as likely as any other.",
        suits="Quantities with true limits, such as an angle or a position along a fibre.",
        tails="None. No amount of data moves an estimate past an end, so do not use it for a mere guess.",
    ),
    example=(1.0, 4.0),
    support=lambda a, b: (a, b),
    log_density=lambda x, a, b: -log(b - a),
    log_cdf=lambda x, a, b: log((x - a) / (b - a)),
    log_sf=lambda x, a, b: log((b - x) / (b - a)),
    mean=lambda a, b: (a + b) / 2,
    stan=lambda *args: ("uniform", args),
    quantile=_uniform_quantile,
    draw=lambda rng, size, a, b: _uniform_quantile(rng.random(size), a, b),
    from_range=lambda low, high, mass: (low, high),
)

LOG_UNIFORM = Family(
    name="LogUniform",
    kind="bounded",
    arguments=_POSITIVE_ENDS,
    alternatives=tuple(renamed(_POSITIVE_ENDS, *names) for names in _NAMES_OF_ENDS),
    traits=Traits(flat_on=Axis.LOG, has_chosen_edges=True),
    story=Story(
        arises="Every factor of ten between two limits is as likely as any other.",
        suits="Positive quantities of unknown order of magnitude, between limits that cannot be passed.",
        tails="None. The density falls as 1/x and stops at the ends, which are values of x, not logarithms.",
    ),
    example=(0.5, 8.0),
    support=lambda a, b: (a, b),
    log_density=lambda x, a, b: -log(x) - log(_log_ratio(b, a)),
    log_cdf=lambda x, a, b: log(_log_ratio(x, a) / _log_ratio(b, a)),
    log_sf=lambda x, a, b: log(_log_ratio(b, x) / _log_ratio(b, a)),
    mean=lambda a, b: (b - a) / _log_ratio(b, a),
    quantile=_log_uniform_quantile,
    draw=lambda rng, size, a, b: _log_uniform_quantile(rng.random(size), a, b),
    from_range=ranges.log_uniform,
)

BETA = Family(
    name="Beta",
    kind="bounded",
    arguments=BETA_SHAPES,
    alternatives=(
        Alternative((_MEAN, SD), lambda mean, sd: beta_shapes(mean, mean * (1 - mean) / variance_of(sd) - 1)),
        Alternative((_MEAN, CONCENTRATION), beta_shapes),
        renamed(BETA_SHAPES, "alpha", "beta"),
    ),
    story=Story(
        arises="What is known of a probability after a - 1 successes and b - 1 failures, starting from a flat prior.",
        suits="Fractions, efficiencies and probabilities; it is the conjugate prior for a Binomial's p.",
        tails="It vanishes at 0 when a is above 1 and piles up there when a is below 1; b does the same at 1.",
    ),
    example=(2.0, 5.0),
    support=lambda a, b: (0, 1),
    log_density=lambda x, a, b: xlogy(a - 1, x) + xlogy(b - 1, 1 - x) - lbeta(a, b),
    log_cdf=lambda x, a, b: call("log_beta_i", a, b, x),
    log_sf=lambda x, a, b: log_beta_tail(b, a, 1 - x, x),
    mean=lambda a, b: a / (a + b),
    information=lambda a, b: {
        (0, 0): trigamma(a) - trigamma(a + b),
        (0, 1): -trigamma(a + b),
        (1, 1): trigamma(b) - trigamma(a + b),
    },
    spread=_beta_spread,
    stan=lambda *args: ("beta", args),
    quantile=lambda p, a, b: special().betaincinv(a, b, p),
    draw=lambda rng, size, a, b: rng.beta(a, b, size),
    from_range=ranges.beta,
)
