"""Every record of an operation. A new one is tested here unasked if NumPy or SciPy has a function of its name."""

import itertools
import operator

import numpy as np
import pytest
import stanli
from scipy import special, stats

from chalkfit.backends.stan.writer import OWN_FUNCTIONS, Writer
from chalkfit.binding.leaves import slot
from chalkfit.expressions import OPERATIONS, call, derivative, evaluate, symbol
from chalkfit.expressions.functions.series import IN_SERIES, MEAN_IN_SERIES
from chalkfit.expressions.intervals import interval
from chalkfit.expressions.operation import callable_operations, define
from chalkfit.language import parse_model


def voigt_slope(factor, top, x, sigma, gamma):
    """The Gaussian average of a Lorentzian's slope, which is `top` over the square of its denominator."""
    if min(sigma, gamma) <= 0:
        return np.nan
    t, step = np.linspace(-10, 10, 2001, retstep=True)
    distances = x - sigma * t
    slopes = top(distances, gamma) / (distances**2 + gamma**2) ** 2 / np.pi
    return np.sum(stats.norm.pdf(t) * factor(t) * slopes) * step


REFERENCES = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
    "<": operator.lt,
    "seam": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "not": operator.not_,
    "min": min,
    "max": max,
    "ifelse": lambda condition, yes, no: yes if condition else no,
    "inv_logit": special.expit,
    "lgamma": special.gammaln,
    "sum": operator.mul,  # of a value that all rows share
    "xtimes": operator.mul,
    "lbeta": special.betaln,
    "trigamma": lambda x: special.polygamma(1, x),
    "tetragamma": lambda x: special.polygamma(2, x),
    "log_inv_logit": special.log_expit,
    "log1m_exp": lambda x: np.log(1 - np.exp(x)),
    "log_inv_cloglog": stats.gumbel_l.logcdf,
    "log_sum_exp": lambda a, b: np.log(np.exp(a) + np.exp(b)),
    "log_diff_exp": lambda a, b: np.log(np.exp(a) - np.exp(b)),
    "log_gamma_p": lambda a, x: stats.gamma.logcdf(x, a),
    "log_gamma_q": lambda a, x: stats.gamma.logsf(x, a),
    "log_beta_i": lambda a, b, x: stats.beta.logcdf(x, a, b),
    "log_beta_binomial_p": stats.betabinom.logcdf,
    "voigt": lambda x, sigma, gamma: special.voigt_profile(x, sigma, gamma) if min(sigma, gamma) >= 0 else np.nan,
    "voigt_by_x": lambda *args: voigt_slope(lambda t: 1, lambda d, g: -2 * g * d, *args),
    "voigt_by_sigma": lambda *args: voigt_slope(lambda t: t, lambda d, g: 2 * g * d, *args),
    "voigt_by_gamma": lambda *args: voigt_slope(lambda t: 1, lambda d, g: d**2 - g**2, *args),
}
# Arguments that count something, by position. They stay fixed, and nothing is differentiated by them.
COUNTS = {"sum": {1: 3.0}, "log_beta_binomial_p": {0: 2.0, 1: 5.0}}
NUMBERS = (0.6, 0.35, 1.7, -0.4)
# SciPy goes on past the domains of these, where chalkfit never calls them.
INSIDE_DOMAIN = {"lbeta": (0.6, 1.7), "log_gamma_q": (0.6, 1.7), "log_beta_i": (0.6, 0.35, 0.8)}

# The others, whose rows depend on each other, are tested in tests/series.
ROW_BY_ROW = [name for name in OPERATIONS if name not in (IN_SERIES, MEAN_IN_SERIES)]
every_operation = pytest.mark.parametrize("name", ROW_BY_ROW)


def reference(name, point):
    function = REFERENCES.get(name) or getattr(special, name, None) or getattr(np, name, None)
    function = function or getattr(np, name.replace("a", "arc", 1))
    with np.errstate(all="ignore"):
        return float(function(*np.array(point)))


def points_of(name):
    """Where it is defined, with no two arguments equal. Tests also meet zeros and ties."""
    operation = OPERATIONS[name]
    candidates = list(itertools.permutations(INSIDE_DOMAIN.get(name, NUMBERS), operation.arity))
    if operation.is_test:
        candidates += itertools.product((0.0, 0.6), repeat=operation.arity)
    counts = COUNTS.get(name, {})
    points = dict.fromkeys(tuple(counts.get(n, x) for n, x in enumerate(point)) for point in candidates)
    defined = [point for point in points if np.isfinite(reference(name, point))]
    assert defined
    return defined


def applied(name):
    symbols = [symbol(f"x{n}") for n in range(OPERATIONS[name].arity)]
    return call(name, *symbols), symbols


@every_operation
def test_value(name):
    expr, symbols = applied(name)
    points = points_of(name)
    expected = pytest.approx([reference(name, point) for point in points], rel=1e-12, abs=1e-14)
    assert [call(name, *point).value for point in points] == expected
    # Each point is a row of its own, along the first axis.
    columns = np.transpose(points)[..., None]
    assert evaluate(expr, dict(zip(symbols, columns, strict=True))).ravel() == expected


@every_operation
def test_derivative(name):
    expr, symbols = applied(name)
    step = 1e-6
    for point in points_of(name):
        if 0 in point or len(set(point)) < len(point):  # A test may jump there.
            continue
        for n in set(range(len(point))) - set(COUNTS.get(name, {})):
            above, below = (reference(name, (*point[:n], point[n] + h, *point[n + 1 :])) for h in (step, -step))
            slope = evaluate(derivative(expr, symbols[n]), dict(zip(symbols, point, strict=True)))
            assert slope == pytest.approx((above - below) / (2 * step), rel=1e-6, abs=1e-8)


@every_operation
def test_range_holds_every_value(name):
    expr, symbols = applied(name)
    rng = np.random.default_rng(0)
    for _ in range(100):
        ends = np.sort(rng.choice([-3, -1, -0.5, 0, 0.25, 1, 2, 4], (len(symbols), 2)))
        lower, upper = interval(expr, dict(zip(symbols, map(tuple, ends), strict=True)).get)
        inside = rng.uniform(ends[:, :1], ends[:, 1:], (len(symbols), 50))[..., None]
        values = evaluate(expr, dict(zip(symbols, inside, strict=True)))
        values = values[np.isfinite(values)]
        rounding = 1e-12 * np.abs(values) + 1e-290
        assert ((lower - rounding <= values) & (values <= upper + rounding)).all()


@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if operation.inverses])
def test_inverses(name):
    operation = OPERATIONS[name]
    assert len(operation.inverses) == operation.arity
    expr, symbols = applied(name)
    point = points_of(name)[0]
    result = symbol("result")
    values = dict(zip(symbols, point, strict=True)) | {result: evaluate(expr, dict(zip(symbols, point, strict=True)))}
    for n, inverse in enumerate(operation.inverses):
        assert evaluate(inverse(result, *symbols[:n], *symbols[n + 1 :]), values) == pytest.approx(point[n], rel=1e-12)


@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if operation.simplify])
def test_simplifying_keeps_the_value(name):
    x, y = symbol("x"), symbol("y")
    logistic = call("inv_logit", y)
    forms = [0, 1, -1, 2, -np.inf, x, -y, call("exp", y), logistic, 1 - logistic]
    values = {x: 0.6, y: -0.35}
    for args in itertools.product(forms, repeat=OPERATIONS[name].arity):
        point = [arg if isinstance(arg, int | float) else evaluate(arg, values) for arg in args]
        expected = reference(name, np.array(point, float))
        if np.isfinite(expected):
            assert evaluate(call(name, *args), values) == pytest.approx(expected, rel=1e-12, abs=1e-14)


def stan_value(name, point, rows):
    """Of the operation on parameters, summed over the rows. With one row they are scalars, otherwise vectors."""
    counts = COUNTS.get(name, {})
    operands = [counts.get(n) or slot(f"x{n}", np.arange(rows)) for n in range(len(point))]
    writer = Writer(
        leaf=lambda leaf, of_row: f"{leaf.name}[i]" if of_row and leaf.has_rows else leaf.name,
        size=str,
        new_name=lambda wish: f"{wish}{len(writer.lines)}",
    )
    (code,) = writer.write([call(name, *operands)])
    kind = "real" if rows == 1 else f"vector[{rows}]"
    model = stanli.Model(
        stan_code=f"""
        functions {{ {"".join(OWN_FUNCTIONS[name] for name in writer.functions)} }}
        parameters {{ {"".join(f"{kind} x{n};" for n in range(len(point)))} }}
        model {{ {"".join(writer.lines)} target += {code}; }}""",
        data={},
    )
    return lambda point: model.log_prob_grad(np.repeat(point, rows))[0]


@pytest.mark.parametrize("name", [name for name in ROW_BY_ROW if OPERATIONS[name].stan is not None])
@pytest.mark.parametrize("rows", [1, 3])
def test_stan_spelling(name, rows):
    points = points_of(name)
    value = stan_value(name, points[0], rows)
    copies = 1 if name == "sum" else rows
    for point in points:
        assert value(point) == pytest.approx(copies * reference(name, point), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(("written", "operation"), callable_operations().items(), ids=list(callable_operations()))
def test_models_can_call_it(written, operation):
    point = points_of(operation.name)[0]
    model = parse_model(f"answer = {written}({', '.join(map(str, point))})")
    assert model.definitions["answer"].expr.value == pytest.approx(reference(operation.name, point))


@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if operation.arity == 1])
def test_traits_at_zero(name):
    operation = OPERATIONS[name]
    at_zero, below, above = (reference(name, [x]) for x in (0, -1e-12, 1e-12))
    is_finite = bool(np.isfinite(at_zero))
    jumps = is_finite and max(abs(above - at_zero), abs(below - at_zero)) > 0.5
    slopes = np.array([at_zero - below, above - at_zero]) / 1e-12
    is_steep = is_finite and not jumps and abs(slopes[1]) > 1e3
    has_kink = is_finite and not is_steep and abs(slopes[1] - slopes[0]) > 0.5
    assert operation.is_steep_at_zero == is_steep
    assert operation.is_smooth == (not (jumps or has_kink))


def test_a_name_has_one_record():
    with pytest.raises(ValueError, match="twice"):
        define(OPERATIONS["exp"])
