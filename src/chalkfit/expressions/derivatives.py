"""Symbolic derivatives."""

import math
from collections.abc import Callable, Sequence

from chalkfit.expressions.functions import TAILS, TESTS
from chalkfit.expressions.nodes import ONE, ZERO, Expr, Operand, add_up, call, exp, ifelse, log, walk

# Given a node's value f and its arguments, the partial derivative by each argument.
_PARTIALS: dict[str, Callable[..., tuple[Operand, ...]]] = {
    "+": lambda f, a, b: (1, 1),
    "-": lambda f, a, b: (1, -1),
    "*": lambda f, a, b: (b, a),
    "/": lambda f, a, b: (1 / b, -(f / b)),
    "^": lambda f, a, b: (b * a ** (b - 1), call("xlogy", f, a)),
    "neg": lambda f, x: (-1,),
    "exp": lambda f, x: (f,),
    "expm1": lambda f, x: (exp(x),),
    "log": lambda f, x: (1 / x,),
    "log10": lambda f, x: (1 / math.log(10) / x,),
    "log2": lambda f, x: (1 / math.log(2) / x,),
    "log1p": lambda f, x: (1 / (1 + x),),
    "sqrt": lambda f, x: (0.5 / f,),
    "cbrt": lambda f, x: (1 / 3 / f**2,),
    "abs": lambda f, x: ((x > 0) - (x < 0),),
    "sin": lambda f, x: (call("cos", x),),
    "cos": lambda f, x: (-call("sin", x),),
    "tan": lambda f, x: (1 + f**2,),
    "asin": lambda f, x: (1 / call("sqrt", 1 - x**2),),
    "acos": lambda f, x: (-1 / call("sqrt", 1 - x**2),),
    "atan": lambda f, x: (1 / (1 + x**2),),
    "atan2": lambda f, y, x: (x / (x**2 + y**2), -y / (x**2 + y**2)),
    "sinh": lambda f, x: (call("cosh", x),),
    "cosh": lambda f, x: (call("sinh", x),),
    "tanh": lambda f, x: (1 - f**2,),
    "asinh": lambda f, x: (1 / call("sqrt", x**2 + 1),),
    "acosh": lambda f, x: (1 / call("sqrt", x**2 - 1),),
    "atanh": lambda f, x: (1 / (1 - x**2),),
    "erf": lambda f, x: (2 / math.sqrt(math.pi) * exp(-(x**2)),),
    "erfc": lambda f, x: (-2 / math.sqrt(math.pi) * exp(-(x**2)),),
    "logit": lambda f, p: (1 / (p * (1 - p)),),
    "inv_logit": lambda f, x: (f * call("inv_logit", -x),),
    "lgamma": lambda f, x: (call("digamma", x),),
    "digamma": lambda f, x: (call("trigamma", x),),
    "trigamma": lambda f, x: (call("tetragamma", x),),
    "lbeta": lambda f, a, b: tuple(call("digamma", arg) - call("digamma", a + b) for arg in (a, b)),
    "log_inv_logit": lambda f, x: (call("inv_logit", -x),),
    "log1m_exp": lambda f, x: (-exp(x - f),),
    "log_ndtr": lambda f, z: (exp(-0.5 * z**2 - 0.5 * math.log(2 * math.pi) - f),),
}


def derivatives(roots: Sequence[Expr], leaf: Expr) -> list[Expr]:
    """The derivative of each root by `leaf`, element by element."""
    slopes: dict[Expr, Expr] = {leaf: ONE}
    for current in walk(*roots):
        if not slopes.keys().isdisjoint(current.args):
            slope = _chain(current, [slopes.get(arg, ZERO) for arg in current.args])
            if slope is not ZERO:
                slopes[current] = slope
    return [slopes.get(root, ZERO) for root in roots]


def derivative(root: Expr, leaf: Expr) -> Expr:
    return derivatives([root], leaf)[0]


def _chain(f: Expr, inner: list[Expr]) -> Expr:
    a, b = f.args[0], f.args[-1]
    # A branch that is not taken, or has no weight, may have an undefined derivative: select it, never multiply.
    match f.op:
        case "ifelse":
            return ifelse(a, inner[1], inner[2])
        case "min":
            return ifelse(a <= b, *inner)
        case "max":
            return ifelse(a >= b, *inner)
        case "xlogy":
            return inner[0] * log(b) + call("xtimes", a, inner[1] / b)
        case "xtimes":
            return inner[0] * b + call("xtimes", a, inner[1])
        case "log_sum_exp":
            return call("xtimes", exp(a - f), inner[0]) + call("xtimes", exp(b - f), inner[1])
        case "log_diff_exp":
            return exp(a - f) * inner[0] - call("xtimes", exp(b - f), inner[1])
        case "sum":
            return call("sum", inner[0], b)
        case op if op in TESTS or op in ("floor", "ceil"):
            return ZERO
        case op if op in TAILS:
            return add_up(_difference(f, k) * slope for k, slope in enumerate(inner) if slope is not ZERO)
    partials = _PARTIALS[f.op](f, *f.args)
    return add_up(partial * slope for partial, slope in zip(partials, inner, strict=True) if slope is not ZERO)


def _difference(f: Expr, k: int) -> Expr:
    """A central difference: the incomplete gamma and beta functions have no closed derivative in their shapes."""
    x = f.args[k]
    is_fraction = f.op == "log_beta_i" and k == 2
    step = 1e-5 * (call("min", x, 1 - x) if is_fraction else call("min", x, call("sqrt", x)))
    above, below = (call(f.op, *f.args[:k], moved, *f.args[k + 1 :]) for moved in (x + step, x - step))
    return ifelse(step > 0, (above - below) / (2 * step), 0)
