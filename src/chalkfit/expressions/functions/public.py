"""The functions that a model may call. In a derivative or an inverse, f is the function's own value."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkfit.expressions.derivatives import partials
from chalkfit.expressions.functions.deferred import deferred, special
from chalkfit.expressions.intervals import ABOVE_ZERO, between, increasing, magnitudes
from chalkfit.expressions.nodes import ONE, ZERO, Expr, call, exp, ifelse, log
from chalkfit.expressions.operation import Operation, define
from chalkfit.expressions.spellings import Fenced, Radical, StanCall, StanConstruct, Subscripted

# A little above this, `math.lgamma` raises an error where SciPy gives infinity.
_MAX_PLAIN_LGAMMA = 1e300

VOIGT_ARGUMENTS = ("x", "sigma", "gamma")


def _logit(p: Any) -> Any:
    return np.log(p) - np.log1p(-p)


def _inv_logit(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _lgamma(x: Any) -> Any:
    """A single number spares the import of SciPy."""
    if isinstance(x, float) and 0 < x < _MAX_PLAIN_LGAMMA:
        return math.lgamma(x)
    return special("gammaln")(x)


def simpler_log(x: Expr) -> Expr | None:
    """The logarithm of something that rounds to zero long before its logarithm overflows."""
    if x.op == "exp":
        return x.args[0]
    if x.op == "inv_logit":
        return call("log_inv_logit", x.args[0])
    if x.op == "-" and x.args[0] is ONE and x.args[1].op == "inv_logit":
        return call("log_inv_logit", -x.args[1].args[0])
    return None


def _simpler_ifelse(condition: Expr, yes: Expr, no: Expr) -> Expr | None:
    if condition.is_constant or yes is no:
        return no if condition is ZERO else yes
    return None


def _ifelse_slope(f: Expr, inner: Sequence[Expr]) -> Expr:
    # The branch that is not taken may have an undefined derivative, so this selects and never multiplies.
    return ifelse(f.args[0], inner[1], inner[2])


# Exponentials, logarithms and roots
define(
    Operation(
        "exp",
        arity=1,
        value=np.exp,
        derivative=partials(lambda f, x: (f,)),
        range=increasing(np.exp, least=ABOVE_ZERO),
        inverses=(lambda f: log(f),),
        is_public=True,
    ),
    Operation(
        "log",
        arity=1,
        value=np.log,
        derivative=partials(lambda f, x: (1 / x,)),
        range=increasing(np.log),
        inverses=(lambda f: exp(f),),
        simplify=simpler_log,
        is_public=True,
        synonyms=("ln",),
    ),
    Operation(
        "log10",
        arity=1,
        value=np.log10,
        derivative=partials(lambda f, x: (1 / math.log(10) / x,)),
        range=increasing(np.log10),
        inverses=(lambda f: 10**f,),
        is_public=True,
        math=Subscripted("log", "10"),
    ),
    Operation(
        "log2",
        arity=1,
        value=np.log2,
        derivative=partials(lambda f, x: (1 / math.log(2) / x,)),
        range=increasing(np.log2),
        inverses=(lambda f: 2**f,),
        is_public=True,
        math=Subscripted("log", "2"),
    ),
    Operation(
        "log1p",
        arity=1,
        value=np.log1p,
        derivative=partials(lambda f, x: (1 / (1 + x),)),
        range=increasing(np.log1p),
        inverses=(lambda f: call("expm1", f),),
        is_public=True,
    ),
    Operation(
        "expm1",
        arity=1,
        value=np.expm1,
        derivative=partials(lambda f, x: (exp(x),)),
        range=increasing(np.expm1),
        inverses=(lambda f: call("log1p", f),),
        is_public=True,
    ),
    Operation(
        "sqrt",
        arity=1,
        value=np.sqrt,
        derivative=partials(lambda f, x: (0.5 / f,)),
        range=lambda x: (np.sqrt(max(x[0], 0)), np.sqrt(x[1])),
        inverses=(lambda f: f**2,),
        is_steep_at_zero=True,
        is_public=True,
        math=Radical(2),
    ),
    Operation(
        "cbrt",
        arity=1,
        value=np.cbrt,
        derivative=partials(lambda f, x: (1 / 3 / f**2,)),
        range=increasing(np.cbrt),
        inverses=(lambda f: f**3,),
        is_steep_at_zero=True,
        is_public=True,
        math=Radical(3),
    ),
)

# Choices
define(
    Operation(
        "abs",
        arity=1,
        value=np.abs,
        derivative=partials(lambda f, x: ((x > 0) - (x < 0),)),
        range=magnitudes,
        is_smooth=False,
        is_public=True,
        math=Fenced("||"),
    ),
    Operation(
        "min",
        arity=2,
        value=np.minimum,
        derivative=lambda f, inner: ifelse(f.args[0] <= f.args[1], *inner),
        range=increasing(np.minimum),
        is_smooth=False,
        is_public=True,
        takes_more=True,
        stan=StanCall("fmin({0}, {1})"),
    ),
    Operation(
        "max",
        arity=2,
        value=np.maximum,
        derivative=lambda f, inner: ifelse(f.args[0] >= f.args[1], *inner),
        range=increasing(np.maximum),
        is_smooth=False,
        is_public=True,
        takes_more=True,
        stan=StanCall("fmax({0}, {1})"),
    ),
    # It counts as smooth, since any step comes from the test in its condition.
    Operation(
        "ifelse",
        arity=3,
        value=lambda condition, yes, no: np.where(condition != 0, yes, no),
        derivative=_ifelse_slope,
        range=lambda condition, yes, no: (min(yes[0], no[0]), max(yes[1], no[1])),
        simplify=_simpler_ifelse,
        is_public=True,
        stan=StanConstruct(takes_vectors=False),
    ),
)

# Angles
define(
    Operation(
        "sin",
        arity=1,
        value=np.sin,
        derivative=partials(lambda f, x: (call("cos", x),)),
        range=between(-1, 1),
        inverses=(lambda f: call("asin", f),),
        is_public=True,
    ),
    Operation(
        "cos",
        arity=1,
        value=np.cos,
        derivative=partials(lambda f, x: (-call("sin", x),)),
        range=between(-1, 1),
        inverses=(lambda f: call("acos", f),),
        is_public=True,
    ),
    Operation(
        "tan",
        arity=1,
        value=np.tan,
        derivative=partials(lambda f, x: (1 + f**2,)),
        inverses=(lambda f: call("atan", f),),
        is_public=True,
    ),
    Operation(
        "asin",
        arity=1,
        value=np.arcsin,
        derivative=partials(lambda f, x: (1 / call("sqrt", 1 - x**2),)),
        inverses=(lambda f: call("sin", f),),
        is_public=True,
        synonyms=("arcsin",),
    ),
    Operation(
        "acos",
        arity=1,
        value=np.arccos,
        derivative=partials(lambda f, x: (-1 / call("sqrt", 1 - x**2),)),
        inverses=(lambda f: call("cos", f),),
        is_public=True,
        synonyms=("arccos",),
    ),
    Operation(
        "atan",
        arity=1,
        value=np.arctan,
        derivative=partials(lambda f, x: (1 / (1 + x**2),)),
        range=increasing(np.arctan),
        inverses=(lambda f: call("tan", f),),
        is_public=True,
        synonyms=("arctan",),
    ),
    Operation(
        "atan2",
        arity=2,
        value=np.arctan2,
        derivative=partials(lambda f, y, x: (x / (x**2 + y**2), -y / (x**2 + y**2))),
        is_public=True,
    ),
)

# Hyperbolic functions
define(
    Operation(
        "sinh",
        arity=1,
        value=np.sinh,
        derivative=partials(lambda f, x: (call("cosh", x),)),
        range=increasing(np.sinh),
        inverses=(lambda f: call("asinh", f),),
        is_public=True,
    ),
    Operation(
        "cosh",
        arity=1,
        value=np.cosh,
        derivative=partials(lambda f, x: (call("sinh", x),)),
        range=between(1, math.inf),
        inverses=(lambda f: call("acosh", f),),
        is_public=True,
    ),
    Operation(
        "tanh",
        arity=1,
        value=np.tanh,
        derivative=partials(lambda f, x: (1 - f**2,)),
        range=increasing(np.tanh),
        inverses=(lambda f: call("atanh", f),),
        is_public=True,
    ),
    Operation(
        "asinh",
        arity=1,
        value=np.arcsinh,
        derivative=partials(lambda f, x: (1 / call("sqrt", x**2 + 1),)),
        range=increasing(np.arcsinh),
        inverses=(lambda f: call("sinh", f),),
        is_public=True,
        synonyms=("arcsinh",),
    ),
    Operation(
        "acosh",
        arity=1,
        value=np.arccosh,
        derivative=partials(lambda f, x: (1 / call("sqrt", x**2 - 1),)),
        inverses=(lambda f: call("cosh", f),),
        is_public=True,
        synonyms=("arccosh",),
    ),
    Operation(
        "atanh",
        arity=1,
        value=np.arctanh,
        derivative=partials(lambda f, x: (1 / (1 - x**2),)),
        inverses=(lambda f: call("tanh", f),),
        is_public=True,
        synonyms=("arctanh",),
    ),
)

# Statistics
define(
    Operation(
        "erf",
        arity=1,
        value=special("erf"),
        derivative=partials(lambda f, x: (2 / math.sqrt(math.pi) * exp(-(x**2)),)),
        range=between(-1, 1),
        is_public=True,
    ),
    Operation(
        "erfc",
        arity=1,
        value=special("erfc"),
        derivative=partials(lambda f, x: (-2 / math.sqrt(math.pi) * exp(-(x**2)),)),
        range=between(0, 2),
        is_public=True,
    ),
    Operation(
        "logit",
        arity=1,
        value=_logit,
        derivative=partials(lambda f, p: (1 / (p * (1 - p)),)),
        range=increasing(_logit),
        inverses=(lambda f: call("inv_logit", f),),
        is_public=True,
    ),
    Operation(
        "inv_logit",
        arity=1,
        value=_inv_logit,
        derivative=partials(lambda f, x: (f * call("inv_logit", -x),)),
        range=increasing(_inv_logit, least=ABOVE_ZERO),
        inverses=(lambda f: call("logit", f),),
        is_public=True,
    ),
    Operation(
        "lgamma",
        arity=1,
        value=_lgamma,
        derivative=partials(lambda f, x: (call("digamma", x),)),
        is_public=True,
    ),
)

# Line shapes. Stan has no such function, so `backends/stan/voigt.py` has its source.
define(
    Operation(
        "voigt",
        arity=3,
        value=deferred("chalkfit.expressions.voigt", "profile"),
        derivative=partials(lambda f, *args: tuple(call(f"voigt_by_{name}", *args) for name in VOIGT_ARGUMENTS)),
        range=between(0, math.inf),
        is_public=True,
        widths=((1, "sigma"), (2, "gamma")),
        stan=StanCall(takes_any_mix=False),
    ),
)
