"""Families on the whole real line. Each is symmetric about mu, and sigma sets its width."""

import math
from collections.abc import Callable

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.distributions import ranges
from chalkfit.distributions.family import POSITIVE, REAL, Alternative, Argument, Family, Story
from chalkfit.distributions.formulas import (
    LOG_2,
    LOG_ROOT_2_PI,
    MEAN,
    SD,
    complement_where,
    lbeta,
    log1p,
    log_beta_tail,
    renamed,
    special,
    trigamma,
)
from chalkfit.distributions.traits import Axis, Conjugacy, Traits
from chalkfit.expressions import Expr, Operand, call, ifelse, log

NU = Argument("nu", POSITIVE, "the degrees of freedom: the fewer, the heavier the tails")
_MU = Argument("mu", REAL, "the centre")
_SIGMA = Argument("sigma", POSITIVE, "the scale, which is not the standard deviation")
_NORMAL_ARGUMENTS = (Argument("mu", REAL, "the mean"), Argument("sigma", POSITIVE, "the standard deviation"))
_LOC_SCALE = renamed((_MU, _SIGMA), "loc", "scale")
# The exact information of nu cancels down to 3.5 / nu^4, so it runs out of digits. From here a series takes over.
_NU_FOR_SERIES = 300


def _line(*args: Expr) -> tuple[float, float]:
    return -math.inf, math.inf


def _by_symmetry(left_tail: Callable[[Expr], Expr], z: Expr) -> Expr:
    """The log CDF, from a formula that holds for z <= 0."""
    # abs would have no slope at 0, where the CDF has one.
    return complement_where(z > 0, left_tail(ifelse(z > 0, -z, z)))


def student_log_kernel(squared: Expr, nu: Expr, sigma: Expr) -> Expr:
    """The log density of a StudentT at a squared distance from its centre."""
    return -0.5 * (nu + 1) * log1p(squared / (nu * sigma**2)) - log(sigma) - 0.5 * log(nu) - lbeta(nu / 2, 0.5)


def student_log_cdf(z: Expr, nu: Expr) -> Expr:
    # Unlike the usual form in z squared, this one is smooth through z = 0.
    log_odds = 2 * call("asinh", z / call("sqrt", nu))
    return log_beta_tail(nu / 2, nu / 2, call("inv_logit", log_odds), call("inv_logit", -log_odds))


def student_quantile(p: Floats, nu: Floats) -> Floats:
    """Some versions of SciPy search for the root, and so miss the ends and the exact zero of the median."""
    return np.select([p == 0, p == 0.5, p == 1], [-np.inf, 0.0, np.inf], special().stdtrit(nu, p))


def student_information(nu: Expr, sigma: Expr) -> tuple[Expr, Expr, Expr]:
    """The entries (nu, nu), (nu, sigma) and (sigma, sigma)."""
    exact = (trigamma(nu / 2) - trigamma((nu + 1) / 2)) / 4 - (nu + 5) / (2 * nu * (nu + 1) * (nu + 3))
    series = (3.5 - (13 - (39.5 - 119 / nu) / nu) / nu) / nu**4
    of_nu = ifelse(nu < _NU_FOR_SERIES, exact, series)
    shared = -2 / (sigma * (nu + 1) * (nu + 3))
    of_sigma = 2 * nu / ((nu + 3) * sigma**2)
    return of_nu, shared, of_sigma


def _student_information(nu: Expr, mu: Expr, sigma: Expr) -> dict[tuple[int, int], Operand]:
    of_nu, shared, of_sigma = student_information(nu, sigma)
    of_mu = (nu + 1) / ((nu + 3) * sigma**2)
    return {(0, 0): of_nu, (0, 1): 0, (0, 2): shared, (1, 1): of_mu, (1, 2): 0, (2, 2): of_sigma}


def _cauchy_quantile(p: Floats) -> Floats:
    return np.where(p == 0.5, 0, np.sign(p - 0.5) / np.tan(np.pi * np.minimum(p, 1 - p)))


NORMAL = Family(
    name="Normal",
    aliases=("Norm",),
    kind="real",
    arguments=_NORMAL_ARGUMENTS,
    alternatives=(
        Alternative((MEAN, SD), lambda mean, sd: (mean, sd)),
        renamed(_NORMAL_ARGUMENTS, "mu", "sd"),
        renamed(_NORMAL_ARGUMENTS, "mean", "sigma"),
        renamed(_NORMAL_ARGUMENTS, "loc", "scale"),
        Alternative(
            (MEAN, Argument("variance", POSITIVE, "the square of the standard deviation")),
            lambda mean, variance: (mean, call("sqrt", variance)),
        ),
        Alternative(
            (MEAN, Argument("precision", POSITIVE, "one over the variance")),
            lambda mean, precision: (mean, 1 / call("sqrt", precision)),
        ),
    ),
    traits=Traits(
        location="mu",
        scale="sigma",
        normal_on=Axis.LINEAR,
        has_quick_quantile=True,
        conjugacy=Conjugacy("mu", "Normal", lambda x, sigma: (x / sigma**2, 1 / sigma**2)),
    ),
    story=Story(
        arises="Many small, independent effects add up.",
        suits="Measurement noise, and priors for quantities of either sign, such as offsets, slopes and differences.",
        tails="Very light: a value five standard deviations out is all but ruled out, so one outlier can pull a fit.",
    ),
    example=(1.0, 2.0),
    support=_line,
    log_density=lambda x, mu, sigma: -0.5 * (x - mu) ** 2 / sigma**2 - log(sigma) - LOG_ROOT_2_PI,
    log_cdf=lambda x, mu, sigma: call("log_ndtr", (x - mu) / sigma),
    log_sf=lambda x, mu, sigma: call("log_ndtr", (mu - x) / sigma),
    mean=lambda mu, sigma: mu,
    information=lambda mu, sigma: {(0, 0): 1 / sigma**2, (0, 1): 0, (1, 1): 2 / sigma**2},
    spread=lambda mu, sigma: (mu, sigma),
    stan=lambda *args: ("normal", args),
    quantile=lambda p, mu, sigma: mu + sigma * special().ndtri(p),
    draw=lambda rng, size, mu, sigma: mu + sigma * rng.standard_normal(size),
    from_range=ranges.symmetric(ranges.normal_reach),
)

STUDENT_T = Family(
    name="StudentT",
    kind="real",
    arguments=(NU, _MU, _SIGMA),
    alternatives=(renamed((NU, _MU, _SIGMA), "df", "loc", "scale"),),
    traits=Traits(location="mu", scale="sigma", has_power_tail=True),
    story=Story(
        arises="Noise is Normal, but its width changes from one measurement to the next.",
        suits="Measurements with occasional outliers; nu near 4 is a common choice, and a large nu gives a Normal.",
        tails="Heavy, falling as a power. There is a mean only for nu above 1, and a variance only for nu above 2.",
    ),
    example=(4.0, 1.0, 2.0),
    support=_line,
    log_density=lambda x, nu, mu, sigma: student_log_kernel((x - mu) ** 2, nu, sigma),
    log_cdf=lambda x, nu, mu, sigma: student_log_cdf((x - mu) / sigma, nu),
    log_sf=lambda x, nu, mu, sigma: student_log_cdf((mu - x) / sigma, nu),
    mean=lambda nu, mu, sigma: ifelse(nu > 1, mu, math.nan),
    information=_student_information,
    spread=lambda nu, mu, sigma: (mu, sigma * (1 + 0.5 / nu)),
    stan=lambda *args: ("student_t", args),
    quantile=lambda p, nu, mu, sigma: mu + sigma * student_quantile(p, nu),
    draw=lambda rng, size, nu, mu, sigma: mu + sigma * rng.standard_t(nu, size),
)

CAUCHY = Family(
    name="Cauchy",
    kind="real",
    arguments=(_MU, Argument("sigma", POSITIVE, "the half width at half height")),
    alternatives=(_LOC_SCALE,),
    traits=Traits(location="mu", scale="sigma", has_power_tail=True, has_quick_quantile=True),
    story=Story(
        arises="One centred Normal quantity is divided by another. It is also the shape of a resonance line.",
        suits="Data with wild outliers, and priors whose scale may be wrong by orders of magnitude.",
        tails="So heavy that there is no mean: one value in a hundred lies more than 60 sigma from the centre.",
    ),
    example=(1.0, 2.0),
    support=_line,
    log_density=lambda x, mu, sigma: -log1p((x - mu) ** 2 / sigma**2) - log(sigma) - math.log(math.pi),
    log_cdf=lambda x, mu, sigma: log(call("atan2", sigma, mu - x) / math.pi),
    log_sf=lambda x, mu, sigma: log(call("atan2", sigma, x - mu) / math.pi),
    information=lambda mu, sigma: {(0, 0): 0.5 / sigma**2, (0, 1): 0, (1, 1): 0.5 / sigma**2},
    spread=lambda mu, sigma: (mu, sigma),
    stan=lambda *args: ("cauchy", args),
    quantile=lambda p, mu, sigma: mu + sigma * _cauchy_quantile(p),
    draw=lambda rng, size, mu, sigma: mu + sigma * rng.standard_cauchy(size),
    from_range=ranges.symmetric(ranges.cauchy_reach),
)

LAPLACE = Family(
    name="Laplace",
    kind="real",
    arguments=(_MU, Argument("sigma", POSITIVE, "the mean distance from the centre")),
    alternatives=(_LOC_SCALE, Alternative((MEAN, SD), lambda mean, sd: (mean, sd / math.sqrt(2)))),
    traits=Traits(location="mu", scale="sigma", has_quick_quantile=True),
    story=Story(
        arises="One exponential waiting time is subtracted from another with the same rate.",
        suits="Fitting a median in place of a mean, and priors for effects that are mostly near zero.",
        tails="Exponential: heavier than a Normal's and lighter than a StudentT's, either side of a sharp peak.",
    ),
    example=(1.0, 2.0),
    support=_line,
    log_density=lambda x, mu, sigma: -call("abs", x - mu) / sigma - log(sigma) - LOG_2,
    log_cdf=lambda x, mu, sigma: _by_symmetry(lambda z: z - LOG_2, (x - mu) / sigma),
    log_sf=lambda x, mu, sigma: _by_symmetry(lambda z: z - LOG_2, (mu - x) / sigma),
    mean=lambda mu, sigma: mu,
    information=lambda mu, sigma: {(0, 0): 1 / sigma**2, (0, 1): 0, (1, 1): 1 / sigma**2},
    spread=lambda mu, sigma: (mu, math.sqrt(2) * sigma),
    stan=lambda *args: ("double_exponential", args),
    quantile=lambda p, mu, sigma: mu - sigma * np.sign(p - 0.5) * np.log(2 * np.minimum(p, 1 - p)),
    draw=lambda rng, size, mu, sigma: mu + sigma * rng.laplace(size=size),
    from_range=ranges.symmetric(ranges.exponential_reach),
)

LOGISTIC = Family(
    name="Logistic",
    kind="real",
    arguments=(_MU, _SIGMA),
    alternatives=(_LOC_SCALE, Alternative((MEAN, SD), lambda mean, sd: (mean, sd * (math.sqrt(3) / math.pi)))),
    traits=Traits(location="mu", scale="sigma", has_quick_quantile=True),
    story=Story(
        arises="The log odds of a probability that is equally likely to be anywhere from 0 to 1 are Logistic(0, 1).",
        suits="Priors for log odds, and thresholds that differ between individuals.",
        tails="Exponential, around a centre that looks like a Normal's.",
    ),
    example=(1.0, 2.0),
    support=_line,
    log_density=lambda x, mu, sigma: (
        call("log_inv_logit", (x - mu) / sigma) + call("log_inv_logit", (mu - x) / sigma) - log(sigma)
    ),
    log_cdf=lambda x, mu, sigma: call("log_inv_logit", (x - mu) / sigma),
    log_sf=lambda x, mu, sigma: call("log_inv_logit", (mu - x) / sigma),
    mean=lambda mu, sigma: mu,
    information=lambda mu, sigma: {(0, 0): 1 / 3 / sigma**2, (0, 1): 0, (1, 1): (3 + math.pi**2) / 9 / sigma**2},
    spread=lambda mu, sigma: (mu, math.pi / math.sqrt(3) * sigma),
    stan=lambda *args: ("logistic", args),
    quantile=lambda p, mu, sigma: mu + sigma * (np.log(p) - np.log1p(-p)),
    draw=lambda rng, size, mu, sigma: mu + sigma * rng.logistic(size=size),
    from_range=ranges.symmetric(lambda mass: 2 * math.atanh(mass)),
)
