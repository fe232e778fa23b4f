"""The positive halves of symmetric families that are centred on zero."""

import math

import numpy as np

from chalkfit.distributions import ranges
from chalkfit.distributions.family import POSITIVE, Argument, Family, Story
from chalkfit.distributions.formulas import LOG_2, LOG_ROOT_2_PI, lbeta, log1p, log_beta_tail, renamed, special
from chalkfit.distributions.real import NU, student_information, student_log_cdf, student_log_kernel, student_quantile
from chalkfit.distributions.traits import Traits
from chalkfit.expressions import Expr, Operand, call, exp, ifelse, log

_SIGMA = Argument("sigma", POSITIVE, "the scale of the whole distribution, before it is folded at zero")
_BY_SCALE = renamed((_SIGMA,), "scale")
# The logarithm of a HalfNormal has a mean this far below log(sigma), and this standard deviation.
_LOG_SHIFT = 0.635
_LOG_SD = 1.11


def _student_log_cdf(x: Expr, nu: Expr, sigma: Expr) -> Expr:
    log_odds = 2 * log(x / sigma) - log(nu)
    return log_beta_tail(0.5, nu / 2, call("inv_logit", log_odds), call("inv_logit", -log_odds))


def _student_mean(nu: Expr, sigma: Expr) -> Expr:
    return ifelse(nu > 1, 2 * sigma * call("sqrt", nu) / (nu - 1) * exp(-lbeta(nu / 2, 0.5)), math.nan)


def _student_spread(nu: Expr, sigma: Expr) -> tuple[Expr, Expr]:
    """A rough blend that has a HalfCauchy's values at nu = 1, and a HalfNormal's at a large nu."""
    centre = log(sigma) - _LOG_SHIFT + _LOG_SHIFT / nu
    variance = 1.23 + 0.5 / nu + 0.75 / nu**2
    return centre, call("sqrt", variance)


def _student_information(nu: Expr, sigma: Expr) -> dict[tuple[int, int], Operand]:
    return dict(zip([(0, 0), (0, 1), (1, 1)], student_information(nu, sigma), strict=True))


HALF_NORMAL = Family(
    name="HalfNormal",
    aliases=("HalfNorm",),
    kind="positive",
    arguments=(_SIGMA,),
    alternatives=(_BY_SCALE,),
    traits=Traits(starts_at_zero=True),
    story=Story(
        arises="A Normal quantity centred on zero loses its sign.",
        suits="Priors for noise and for the spread between groups, which may be near zero and have a rough ceiling.",
        tails="Flat near zero and very light above: 95% lies below 1.96 sigma, and next to nothing beyond 4 sigma.",
    ),
    example=(2.0,),
    support=lambda sigma: (0, math.inf),
    log_density=lambda x, sigma: -0.5 * x**2 / sigma**2 - log(sigma) + (LOG_2 - LOG_ROOT_2_PI),
    log_cdf=lambda x, sigma: log(call("erf", x / (math.sqrt(2) * sigma))),
    log_sf=lambda x, sigma: LOG_2 + call("log_ndtr", -x / sigma),
    mean=lambda sigma: math.sqrt(2 / math.pi) * sigma,
    information=lambda sigma: {(0, 0): 2 / sigma**2},
    spread=lambda sigma: (log(sigma) - _LOG_SHIFT, _LOG_SD),
    stan=lambda sigma: ("normal", (0, sigma)),
    quantile=lambda p, sigma: sigma * math.sqrt(2) * special().erfinv(p),
    draw=lambda rng, size, sigma: sigma * np.abs(rng.standard_normal(size)),
    from_range=ranges.from_zero("HalfNormal", lambda high, mass: high / ranges.normal_reach(mass)),
)

HALF_CAUCHY = Family(
    name="HalfCauchy",
    kind="positive",
    arguments=(Argument("sigma", POSITIVE, "the median"),),
    alternatives=(_BY_SCALE,),
    traits=Traits(starts_at_zero=True, has_power_tail=True),
    story=Story(
        arises="A Cauchy quantity centred on zero loses its sign.",
        suits="Priors for a spread that may be near zero and has no believable ceiling.",
        tails="Flat near zero, and so heavy above that there is no mean: 5% lies beyond 12.7 sigma.",
    ),
    example=(2.0,),
    support=lambda sigma: (0, math.inf),
    log_density=lambda x, sigma: -log1p(x**2 / sigma**2) - log(sigma) + math.log(2 / math.pi),
    log_cdf=lambda x, sigma: log(call("atan2", x, sigma) / (math.pi / 2)),
    log_sf=lambda x, sigma: log(call("atan2", sigma, x) / (math.pi / 2)),
    information=lambda sigma: {(0, 0): 0.5 / sigma**2},
    spread=lambda sigma: (log(sigma), math.pi / 2),
    stan=lambda sigma: ("cauchy", (0, sigma)),
    quantile=lambda p, sigma: sigma * np.sin(np.pi / 2 * p) / np.sin(np.pi / 2 * (1 - p)),
    draw=lambda rng, size, sigma: sigma * np.abs(rng.standard_cauchy(size)),
    from_range=ranges.from_zero("HalfCauchy", lambda high, mass: high / ranges.cauchy_reach(mass)),
)

HALF_STUDENT_T = Family(
    name="HalfStudentT",
    kind="positive",
    arguments=(NU, _SIGMA),
    alternatives=(renamed((NU, _SIGMA), "df", "scale"),),
    traits=Traits(starts_at_zero=True, has_power_tail=True),
    story=Story(
        arises="A StudentT quantity centred on zero loses its sign.",
        suits="Priors for a spread whose ceiling is only a guess; nu of 3 or 4 lets the data overrule it.",
        tails="Flat near zero. Above, it runs from a HalfCauchy at nu = 1 to a HalfNormal at large nu.",
    ),
    example=(4.0, 2.0),
    support=lambda nu, sigma: (0, math.inf),
    log_density=lambda x, nu, sigma: student_log_kernel(x**2, nu, sigma) + LOG_2,
    log_cdf=_student_log_cdf,
    log_sf=lambda x, nu, sigma: LOG_2 + student_log_cdf(-x / sigma, nu),
    mean=_student_mean,
    information=_student_information,
    spread=_student_spread,
    stan=lambda nu, sigma: ("student_t", (nu, 0, sigma)),
    quantile=lambda p, nu, sigma: sigma * np.abs(student_quantile((1 - p) / 2, nu)),
    draw=lambda rng, size, nu, sigma: sigma * np.abs(rng.standard_t(nu, size)),
)
