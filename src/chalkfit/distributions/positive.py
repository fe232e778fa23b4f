"""Families of positive quantities."""

import math

import numpy as np

from chalkfit.distributions import ranges
from chalkfit.distributions.family import POSITIVE, REAL, Alternative, Argument, Family, Story
from chalkfit.distributions.formulas import (
    EULER,
    LOG_2,
    LOG_ROOT_2_PI,
    MEDIAN,
    POSITIVE_MEAN,
    SD,
    lgamma,
    log1p,
    renamed,
    rough_log_gamma_moments,
    special,
    trigamma,
    variance_of,
    xlogy,
)
from chalkfit.distributions.traits import Axis, Conjugacy, Traits
from chalkfit.expressions import Expr, call, exp, ifelse, log

_LOG_SIGMA = Argument("sigma", POSITIVE, "the standard deviation of the natural logarithm")
_RATE = Argument("rate", POSITIVE, "events per unit of x: one over the scale")
_SCALE = Argument("scale", POSITIVE, "the scale, in the units of x")
_GAMMA_SHAPE = Argument("shape", POSITIVE, "the number of steps: the more, the narrower and more symmetric")
_INV_GAMMA_SHAPE = Argument("shape", POSITIVE, "the power of the upper tail: the larger, the narrower")
_WEIBULL_SHAPE = Argument("shape", POSITIVE, "above 1 the risk grows with age, and below 1 it falls")


def _half_line(*args: Expr) -> tuple[float, float]:
    return 0, math.inf


def _log_normal_by_moments(mean: Expr, sd: Expr) -> tuple[Expr, Expr]:
    log_variance = log1p(variance_of(sd) / mean**2)
    return log(mean) - log_variance / 2, call("sqrt", log_variance)


def _inv_gamma_by_moments(mean: Expr, sd: Expr) -> tuple[Expr, Expr]:
    shape = 2 + mean**2 / variance_of(sd)
    return shape, mean * (shape - 1)


def _gamma_spread(shape: Expr, rate: Expr) -> tuple[Expr, Expr]:
    centre, variance = rough_log_gamma_moments(shape)
    return centre - log(rate), call("sqrt", variance)


def _inv_gamma_spread(shape: Expr, scale: Expr) -> tuple[Expr, Expr]:
    centre, width = _gamma_spread(shape, scale)
    return -centre, width


def _gamma_information(shape: Expr, rate: Expr) -> dict[tuple[int, int], Expr]:
    return {(0, 0): trigamma(shape), (0, 1): -1 / rate, (1, 1): shape / rate**2}


LOG_NORMAL = Family(
    name="LogNormal",
    aliases=("LogNorm",),
    kind="positive",
    arguments=(Argument("mu", REAL, "the natural logarithm of the median"), _LOG_SIGMA),
    alternatives=(
        Alternative((MEDIAN, _LOG_SIGMA), lambda median, sigma: (log(median), sigma)),
        Alternative((POSITIVE_MEAN, SD), _log_normal_by_moments),
    ),
    traits=Traits(normal_on=Axis.LOG, has_quick_quantile=True),
    story=Story(
        arises="Many small, independent factors multiply.",
        suits="Sizes, rates and concentrations known to within some factor, and noise in proportion to signal.",
        tails="It vanishes at zero and is long above: ten times the median is as likely as a tenth of it.",
    ),
    example=(1.0, 0.5),
    support=_half_line,
    log_density=lambda x, mu, sigma: -0.5 * (log(x) - mu) ** 2 / sigma**2 - log(x) - log(sigma) - LOG_ROOT_2_PI,
    log_cdf=lambda x, mu, sigma: call("log_ndtr", (log(x) - mu) / sigma),
    log_sf=lambda x, mu, sigma: call("log_ndtr", (mu - log(x)) / sigma),
    mean=lambda mu, sigma: exp(mu + sigma**2 / 2),
    information=lambda mu, sigma: {(0, 0): 1 / sigma**2, (0, 1): 0, (1, 1): 2 / sigma**2},
    spread=lambda mu, sigma: (mu, sigma),
    stan=lambda *args: ("lognormal", args),
    quantile=lambda p, mu, sigma: np.exp(mu + sigma * special().ndtri(p)),
    draw=lambda rng, size, mu, sigma: np.exp(mu + sigma * rng.standard_normal(size)),
    from_range=ranges.log_normal,
)

EXPONENTIAL = Family(
    name="Exponential",
    kind="positive",
    arguments=(Argument("rate", POSITIVE, "events per unit of x: one over the mean"),),
    alternatives=(
        Alternative((POSITIVE_MEAN,), lambda mean: (1 / mean,)),
        Alternative((_SCALE,), lambda scale: (1 / scale,)),
        Alternative((MEDIAN,), lambda median: (LOG_2 / median,)),
        Alternative((Argument("half_life", POSITIVE, "the median"),), lambda half_life: (LOG_2 / half_life,)),
    ),
    traits=Traits(
        starts_at_zero=True,
        has_quick_quantile=True,
        wider=("Gamma", "Weibull"),
        conjugacy=Conjugacy("rate", "Gamma", lambda x: (1, x)),
    ),
    story=Story(
        arises="The wait for an event whose chance per unit of time never changes.",
        suits="Lifetimes and dwell times that end in one step, and priors for a positive quantity that may be tiny.",
        tails="Highest at zero, then falling by a factor of e with each mean: 5% lies beyond three means.",
    ),
    example=(0.5,),
    support=_half_line,
    log_density=lambda x, rate: log(rate) - rate * x,
    log_cdf=lambda x, rate: call("log1m_exp", -rate * x),
    log_sf=lambda x, rate: -rate * x,
    mean=lambda rate: 1 / rate,
    information=lambda rate: {(0, 0): 1 / rate**2},
    spread=lambda rate: (-log(rate) - EULER, math.pi / math.sqrt(6)),
    stan=lambda *args: ("exponential", args),
    quantile=lambda p, rate: -np.log1p(-p) / rate,
    draw=lambda rng, size, rate: rng.standard_exponential(size) / rate,
    from_range=ranges.from_zero("Exponential", lambda high, mass: ranges.exponential_reach(mass) / high),
)

GAMMA = Family(
    name="Gamma",
    kind="positive",
    arguments=(_GAMMA_SHAPE, _RATE),
    alternatives=(
        Alternative((_GAMMA_SHAPE, _SCALE), lambda shape, scale: (shape, 1 / scale)),
        Alternative((POSITIVE_MEAN, SD), lambda mean, sd: (mean**2 / variance_of(sd), mean / variance_of(sd))),
        Alternative((_GAMMA_SHAPE, POSITIVE_MEAN), lambda shape, mean: (shape, shape / mean)),
        renamed((_GAMMA_SHAPE, _RATE), "alpha", "beta"),
    ),
    traits=Traits(conjugacy=Conjugacy("rate", "Gamma", lambda x, shape: (shape, x))),
    story=Story(
        arises="The wait for several steps in a row, each of them exponential with the same rate.",
        suits="Times to an event that takes several steps, skewed positive data, and conjugate priors for rates.",
        tails="Exponential above, so lighter than a LogNormal's. At zero it vanishes for a shape above 1.",
    ),
    example=(3.0, 1.5),
    support=_half_line,
    log_density=lambda x, shape, rate: shape * log(rate) - lgamma(shape) + xlogy(shape - 1, x) - rate * x,
    log_cdf=lambda x, shape, rate: call("log_gamma_p", shape, rate * x),
    log_sf=lambda x, shape, rate: call("log_gamma_q", shape, rate * x),
    mean=lambda shape, rate: shape / rate,
    information=_gamma_information,
    spread=_gamma_spread,
    stan=lambda *args: ("gamma", args),
    quantile=lambda p, shape, rate: special().gammaincinv(shape, p) / rate,
    draw=lambda rng, size, shape, rate: rng.standard_gamma(shape, size) / rate,
    from_range=ranges.gamma,
)

INV_GAMMA = Family(
    name="InvGamma",
    kind="positive",
    arguments=(_INV_GAMMA_SHAPE, _SCALE),
    alternatives=(
        Alternative((POSITIVE_MEAN, SD), _inv_gamma_by_moments),
        renamed((_INV_GAMMA_SHAPE, _SCALE), "alpha", "beta"),
    ),
    traits=Traits(has_power_tail=True),
    story=Story(
        arises="One over a Gamma quantity, such as a lifetime whose rate is Gamma.",
        suits="The conjugate prior for a variance, and priors that must keep a quantity well away from zero.",
        tails="Almost nothing near zero, and a heavy power above. There is a mean only for a shape above 1.",
    ),
    example=(4.0, 6.0),
    support=_half_line,
    log_density=lambda x, shape, scale: shape * log(scale) - lgamma(shape) - (shape + 1) * log(x) - scale * (1 / x),
    log_cdf=lambda x, shape, scale: call("log_gamma_q", shape, scale / x),
    log_sf=lambda x, shape, scale: call("log_gamma_p", shape, scale / x),
    mean=lambda shape, scale: ifelse(shape > 1, scale / (shape - 1), math.nan),
    information=_gamma_information,
    spread=_inv_gamma_spread,
    stan=lambda *args: ("inv_gamma", args),
    quantile=lambda p, shape, scale: scale / special().gammainccinv(shape, p),
    draw=lambda rng, size, shape, scale: scale / rng.standard_gamma(shape, size),
    from_range=ranges.inv_gamma,
)

WEIBULL = Family(
    name="Weibull",
    kind="positive",
    arguments=(_WEIBULL_SHAPE, Argument("scale", POSITIVE, "the value below which 63% lies")),
    alternatives=(
        Alternative((_WEIBULL_SHAPE, MEDIAN), lambda shape, median: (shape, median / LOG_2 ** (1 / shape))),
        Alternative((_WEIBULL_SHAPE, POSITIVE_MEAN), lambda shape, mean: (shape, mean / exp(lgamma(1 + 1 / shape)))),
    ),
    traits=Traits(has_quick_quantile=True),
    story=Story(
        arises="Something fails when the weakest of its many parts does, or its risk changes as a power of its age.",
        suits="Survival times and breaking strengths. A shape of 1 gives an Exponential.",
        tails="Lighter than exponential for a shape above 1, and heavier below 1.",
    ),
    example=(1.8, 3.0),
    support=_half_line,
    log_density=lambda x, shape, scale: log(shape) - shape * log(scale) + xlogy(shape - 1, x) - (x / scale) ** shape,
    log_cdf=lambda x, shape, scale: call("log_inv_cloglog", shape * log(x / scale)),
    log_sf=lambda x, shape, scale: -((x / scale) ** shape),
    mean=lambda shape, scale: scale * exp(lgamma(1 + 1 / shape)),
    information=lambda shape, scale: {
        (0, 0): ((1 - EULER) ** 2 + math.pi**2 / 6) / shape**2,
        (0, 1): (EULER - 1) / scale,
        (1, 1): (shape / scale) ** 2,
    },
    spread=lambda shape, scale: (log(scale) - EULER / shape, math.pi / math.sqrt(6) / shape),
    stan=lambda *args: ("weibull", args),
    quantile=lambda p, shape, scale: scale * (-np.log1p(-p)) ** (1 / shape),
    draw=lambda rng, size, shape, scale: scale * rng.weibull(shape, size),
    from_range=ranges.weibull,
)

PARETO = Family(
    name="Pareto",
    kind="positive",
    arguments=(
        Argument("minimum", POSITIVE, "the smallest possible value"),
        Argument("shape", POSITIVE, "the power with which the share above x falls"),
    ),
    traits=Traits(has_chosen_edges=True, has_power_tail=True),
    story=Story(
        arises="Something grows exponentially for an exponentially distributed time, so that no size is typical.",
        suits="Power laws above a threshold, such as the sizes of bursts, clusters and avalanches.",
        tails="Highest at the minimum, with a heavy power above. There is a mean only for a shape above 1.",
    ),
    example=(1.5, 3.0),
    support=lambda minimum, shape: (minimum, math.inf),
    log_density=lambda x, minimum, shape: log(shape) + shape * log(minimum) - (shape + 1) * log(x),
    log_cdf=lambda x, minimum, shape: call("log1m_exp", -shape * log1p((x - minimum) / minimum)),
    log_sf=lambda x, minimum, shape: -shape * log1p((x - minimum) / minimum),
    mean=lambda minimum, shape: ifelse(shape > 1, shape * minimum / (shape - 1), math.nan),
    information=lambda minimum, shape: {(1, 1): 1 / shape**2},
    stan=lambda *args: ("pareto", args),
    quantile=lambda p, minimum, shape: minimum * np.exp(-np.log1p(-p) / shape),
    draw=lambda rng, size, minimum, shape: minimum * np.exp(rng.standard_exponential(size) / shape),
    from_range=ranges.pareto,
)
