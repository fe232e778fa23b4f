"""Pieces that several families' records share."""

import math
from types import ModuleType

from chalkfit.distributions.family import POSITIVE, REAL, Alternative, Argument
from chalkfit.expressions import Expr, Operand, call, ifelse, log

LOG_2 = math.log(2)
LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)
EULER = 0.5772156649015329
# A complement cannot express a probability below 1e-308, which is exp(-709). The gap in `log_beta_tail` measures how
# far out in the lower tail x lies, and this one keeps the probability well above that.
_LARGEST_GAP = 300

MEAN = Argument("mean", REAL, "the mean")
POSITIVE_MEAN = Argument("mean", POSITIVE, "the mean")
MEDIAN = Argument("median", POSITIVE, "the median")
SD = Argument("sd", POSITIVE, "the standard deviation")


def special() -> ModuleType:
    """scipy.special, which takes longer to import than most fits take."""
    import scipy.special

    return scipy.special


def renamed(arguments: tuple[Argument, ...], *names: str) -> Alternative:
    """The same arguments under other names."""
    others = tuple(Argument(name, old.domain, old.meaning) for name, old in zip(names, arguments, strict=True))
    return Alternative(others, lambda *args: args)


def variance_of(sd: Expr) -> Expr:
    """Zero for a negative `sd`, so that squaring does not make it valid."""
    return call("max", sd, 0) ** 2


def log1p(x: Operand) -> Expr:
    return call("log1p", x)


def lgamma(x: Operand) -> Expr:
    return call("lgamma", x)


def lbeta(a: Operand, b: Operand) -> Expr:
    return call("lbeta", a, b)


def xlogy(x: Operand, y: Operand) -> Expr:
    return call("xlogy", x, y)


def trigamma(x: Operand) -> Expr:
    return call("trigamma", x)


def rough_log_gamma_moments(shape: Expr) -> tuple[Expr, Expr]:
    """Nearly the mean and variance of the log of a Gamma(shape, 1): digamma and trigamma, without SciPy."""
    return log(shape + 0.5) - 1 / shape, 1 / shape**2 + 1 / (shape + 0.5)


def complement_where(condition: Expr, log_p: Expr) -> Expr:
    """log(1 - p) where the condition holds, and log(p) elsewhere."""
    # In Stan an infinite slope spoils the gradient even in a branch that is not chosen, so that branch gets -1.
    return ifelse(condition, call("log1m_exp", ifelse(condition, log_p, -1)), log_p)


def log_beta_tail(a: Operand, b: Operand, x: Expr, rest: Expr) -> Expr:
    """log I(x; a, b), given `rest` = 1 - x as well, which keeps the digits that an x near 1 has lost."""
    is_near_one = rest < 0.5
    gap = a * rest - b * x
    # I(x; a, b) = 1 - I(1 - x; b, a)
    flip = call("and", is_near_one, gap < _LARGEST_GAP)
    log_tail = call("log_beta_i", ifelse(flip, b, a), ifelse(flip, a, b), ifelse(flip, rest, x))
    return complement_where(flip, log_tail)
