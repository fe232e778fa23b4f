"""The numerical meaning of every operation that an expression can hold. Truth is 1.0, falsehood 0.0."""

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

Numeric = Callable[..., Any]


def _deferred(module: str, name: str) -> Numeric:
    # Importing scipy.special takes longer than most fits, and most models never need it.
    return lambda *args: getattr(importlib.import_module(module), name)(*args)


def _special(name: str) -> Numeric:
    return _deferred("scipy.special", name)


def _as_number(test: Numeric) -> Numeric:
    return lambda *args: test(*args).astype(float)


def _lgamma(x: Any) -> Any:
    if isinstance(x, float) and 0 < x < 1e300:
        return math.lgamma(x)
    return _special("gammaln")(x)


def _lbeta(a: Any, b: Any) -> Any:
    if isinstance(a, float) and isinstance(b, float) and min(a, b) > 0 and max(a, b) < 1e3:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return _special("betaln")(a, b)


def _log_diff_exp(a: Any, b: Any) -> Any:
    return a + _log1m_exp(np.where(b == -np.inf, -np.inf, b - a))


def _log1m_exp(x: Any) -> Any:
    return np.where(x > -math.log(2), np.log(-np.expm1(x)), np.log1p(-np.exp(x)))


def _sum(x: Any, count: Any) -> Any:
    """The sum over `count` rows. They are the last axis, which a value that all rows share may lack."""
    if np.ndim(x) == 0 or x.shape[-1] == 1:
        return x * count
    return np.add.reduce(x, axis=-1, keepdims=True)


# What a model may call, by its name in the language.
PUBLIC: dict[str, Numeric] = {
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "log1p": np.log1p,
    "expm1": np.expm1,
    "sqrt": np.sqrt,
    "cbrt": np.cbrt,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "ifelse": lambda condition, yes, no: np.where(condition != 0, yes, no),
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "erf": _special("erf"),
    "erfc": _special("erfc"),
    "logit": lambda p: np.log(p) - np.log1p(-p),
    "inv_logit": lambda x: 1 / (1 + np.exp(-x)),
    "lgamma": _lgamma,
}

TESTS: dict[str, Numeric] = {
    "<": _as_number(np.less),
    "<=": _as_number(np.less_equal),
    ">": _as_number(np.greater),
    ">=": _as_number(np.greater_equal),
    "==": _as_number(np.equal),
    "!=": _as_number(np.not_equal),
    "and": _as_number(np.logical_and),
    "or": _as_number(np.logical_or),
    "not": _as_number(np.logical_not),
}

# Logs of tail probabilities that have no elementary form; `tails` defines them.
TAILS = ("log_gamma_p", "log_gamma_q", "log_beta_i", "log_beta_binomial_p")

FUNCTIONS: dict[str, Numeric] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "neg": np.negative,
    **TESTS,
    **PUBLIC,
    "floor": np.floor,
    "ceil": np.ceil,
    # x*log(y) and x*y, both 0 where x is 0: a count of zero stays possible where its probability is zero.
    "xlogy": lambda x, y: np.where(x == 0, 0.0, x * np.log(y)),
    "xtimes": lambda x, y: np.where(x == 0, 0.0, x * y),
    "lbeta": _lbeta,
    "digamma": _special("digamma"),
    "trigamma": lambda x: _special("zeta")(2, x),
    "tetragamma": lambda x: -2 * _special("zeta")(3, x),
    "log_inv_logit": lambda x: -np.logaddexp(0, -x),
    "log1m_exp": _log1m_exp,
    "log_sum_exp": np.logaddexp,
    "log_diff_exp": _log_diff_exp,
    "log_ndtr": _special("log_ndtr"),
    **{name: _deferred("chalkfit.expressions.tails", name) for name in TAILS},
    "sum": _sum,
}
