"""The operations that densities and their derivatives are written with. A model cannot call them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkfit.expressions.derivatives import differences, flat, partials
from chalkfit.expressions.functions.deferred import deferred, special
from chalkfit.expressions.functions.public import VOIGT_ARGUMENTS, simpler_log
from chalkfit.expressions.intervals import increasing
from chalkfit.expressions.nodes import MINUS_INFINITY, ONE, ZERO, Expr, call, exp, log
from chalkfit.expressions.operation import Numeric, Operation, define
from chalkfit.expressions.spellings import StanCall, StanConstruct

# Up to here the three log gammas of a log beta cancel with an error of about 1e-12.
_MAX_PLAIN_LBETA = 1e3
# A hazard below exp(-40) equals its probability to all digits, and one above exp(40) gives a probability of 1.
_EXTREME = 40


def _sum(x: Any, count: Any) -> Any:
    """The sum over `count` rows. They are the last axis, which a value that all rows share may lack."""
    if np.ndim(x) == 0 or x.shape[-1] == 1:
        return x * count
    return np.add.reduce(x, axis=-1, keepdims=True)


define(
    Operation(
        "sum",
        arity=2,
        value=_sum,
        derivative=lambda f, inner: call("sum", inner[0], f.args[1]),
        stan=StanConstruct(takes_vectors=True),
    ),
    Operation(
        "floor",
        arity=1,
        value=np.floor,
        derivative=flat,
        range=increasing(np.floor),
        is_smooth=False,
    ),
    Operation(
        "ceil",
        arity=1,
        value=np.ceil,
        derivative=flat,
        range=increasing(np.ceil),
        is_smooth=False,
    ),
)


def _xlogy_slope(f: Expr, inner: Sequence[Expr]) -> Expr:
    x, y = f.args
    return inner[0] * log(y) + call("xtimes", x, inner[1] / y)


def _xtimes_slope(f: Expr, inner: Sequence[Expr]) -> Expr:
    x, y = f.args
    return inner[0] * y + call("xtimes", x, inner[1])


def _simpler_xlogy(x: Expr, y: Expr) -> Expr | None:
    if x is ZERO:
        return ZERO
    return call("xtimes", x, log(y)) if x.is_constant or simpler_log(y) else None


def _simpler_xtimes(x: Expr, y: Expr) -> Expr | None:
    if x is ZERO or y is ZERO:
        return ZERO
    if y is ONE:
        return x
    return x * y if x.is_constant else None


# x log(y) and x y, both 0 where x is 0: a count of zero stays possible where its probability is zero.
define(
    Operation(
        "xlogy",
        arity=2,
        value=lambda x, y: np.where(x == 0, 0.0, x * np.log(y)),
        derivative=_xlogy_slope,
        simplify=_simpler_xlogy,
        stan=StanCall("lmultiply({0}, {1})"),
    ),
    Operation(
        "xtimes",
        arity=2,
        value=lambda x, y: np.where(x == 0, 0.0, x * y),
        derivative=_xtimes_slope,
        simplify=_simpler_xtimes,
        stan=StanConstruct(takes_vectors=False),
    ),
)


def _log_inv_logit(x: Any) -> Any:
    return -np.logaddexp(0, -x)


def _log1m_exp(x: Any) -> Any:
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def _log_inv_cloglog(log_hazard: Any) -> Any:
    """log(1 - exp(-hazard)). Unbounded, a tiny hazard would underflow and a huge one overflow."""
    bounded = np.clip(log_hazard, -_EXTREME, _EXTREME)
    return _log1m_exp(-np.exp(bounded)) + np.minimum(log_hazard + _EXTREME, 0)


def _log_diff_exp(a: Any, b: Any) -> Any:
    return a + _log1m_exp(np.where(b == -np.inf, -np.inf, b - a))


def _log_sum_exp_slope(f: Expr, inner: Sequence[Expr]) -> Expr:
    # A part with no weight may have an undefined derivative, which `xtimes` leaves out.
    a, b = f.args
    return call("xtimes", exp(a - f), inner[0]) + call("xtimes", exp(b - f), inner[1])


def _log_diff_exp_slope(f: Expr, inner: Sequence[Expr]) -> Expr:
    a, b = f.args
    return exp(a - f) * inner[0] - call("xtimes", exp(b - f), inner[1])


def _simpler_log_diff_exp(a: Expr, b: Expr) -> Expr | None:
    if b is MINUS_INFINITY:
        return a
    return call("log1m_exp", b) if a is ZERO else None


# Arithmetic on probabilities that are held as their logs
define(
    Operation(
        "log_inv_logit",
        arity=1,
        value=_log_inv_logit,
        derivative=partials(lambda f, x: (call("inv_logit", -x),)),
        range=increasing(_log_inv_logit),
    ),
    Operation(
        "log1m_exp",
        arity=1,
        value=_log1m_exp,
        derivative=partials(lambda f, x: (-exp(x - f),)),
    ),
    Operation(
        "log_inv_cloglog",
        arity=1,
        value=_log_inv_cloglog,
        derivative=partials(lambda f, x: (exp(x - exp(x) - f),)),
        stan=StanCall(f"(log1m_exp(-exp(fmin(fmax({{0}}, -{_EXTREME}), {_EXTREME}))) + fmin({{0}} + {_EXTREME}, 0))"),
    ),
    Operation(
        "log_sum_exp",
        arity=2,
        value=np.logaddexp,
        derivative=_log_sum_exp_slope,
        simplify=lambda a, b: a if b is MINUS_INFINITY else None,
    ),
    Operation(
        "log_diff_exp",
        arity=2,
        value=_log_diff_exp,
        derivative=_log_diff_exp_slope,
        simplify=_simpler_log_diff_exp,
    ),
)


def _lbeta(a: Any, b: Any) -> Any:
    """Two single numbers spare the import of SciPy."""
    if isinstance(a, float) and isinstance(b, float) and min(a, b) > 0 and max(a, b) < _MAX_PLAIN_LBETA:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return special("betaln")(a, b)


def _magnitude(x: Expr) -> Expr:
    return call("abs", x)


def _positive_scale(x: Expr) -> Expr:
    """The distance from zero, or the width of a gamma distribution about x if that is less."""
    return call("min", x, call("sqrt", x))


def _fraction_scale(x: Expr) -> Expr:
    return call("min", x, 1 - x)


# Relatives of the gamma function
define(
    Operation(
        "lbeta",
        arity=2,
        value=_lbeta,
        derivative=partials(lambda f, a, b: tuple(call("digamma", x) - call("digamma", a + b) for x in (a, b))),
    ),
    Operation(
        "digamma",
        arity=1,
        value=special("digamma"),
        derivative=partials(lambda f, x: (call("trigamma", x),)),
    ),
    Operation(
        "trigamma",
        arity=1,
        value=lambda x: special("zeta")(2, x),
        derivative=partials(lambda f, x: (call("tetragamma", x),)),
    ),
    Operation(
        "tetragamma",
        arity=1,
        value=lambda x: -2 * special("zeta")(3, x),
        derivative=differences(_magnitude),
        stan=None,
    ),
)


def _tail(name: str) -> Numeric:
    return deferred("chalkfit.expressions.tails", name)


# Logs of tail probabilities. Stan lacks all but the first, so `backends/stan/tails.py` has their source.
define(
    Operation(
        "log_ndtr",
        arity=1,
        value=special("log_ndtr"),
        derivative=partials(lambda f, z: (exp(-0.5 * z**2 - 0.5 * math.log(2 * math.pi) - f),)),
        stan=StanCall("std_normal_lcdf({0})", takes_vectors=False),
    ),
    Operation(
        "log_gamma_p",
        arity=2,
        value=_tail("log_gamma_p"),
        derivative=differences(_positive_scale, _positive_scale),
        stan=StanCall(takes_vectors=False),
    ),
    Operation(
        "log_gamma_q",
        arity=2,
        value=_tail("log_gamma_q"),
        derivative=differences(_positive_scale, _positive_scale),
        stan=StanCall(takes_vectors=False),
    ),
    Operation(
        "log_beta_i",
        arity=3,
        value=_tail("log_beta_i"),
        derivative=differences(_positive_scale, _positive_scale, _fraction_scale),
        stan=StanCall(takes_vectors=False),
    ),
    Operation(
        "log_beta_binomial_p",
        arity=4,
        value=_tail("log_beta_binomial_p"),
        derivative=differences(_positive_scale, _positive_scale, _positive_scale, _positive_scale),
        stan=StanCall(takes_vectors=False),
    ),
)


# The slopes of the Voigt profile
define(
    *(
        Operation(
            f"voigt_by_{name}",
            arity=3,
            value=deferred("chalkfit.expressions.voigt", f"slope_in_{name}"),
            derivative=differences(_magnitude, _magnitude, _magnitude),
            stan=None,
        )
        for name in VOIGT_ARGUMENTS
    )
)
