"""SciPy's version of every proper family, and the arguments at which the tests compare them."""

import numpy as np
from scipy import stats

from chalkfit.distributions import FAMILIES
from chalkfit.expressions import constant, evaluate, symbol


class Folded:
    """The positive half of a symmetric SciPy distribution."""

    def __init__(self, whole):
        self.whole = whole

    def logpdf(self, x):
        return self.whole.logpdf(x) + np.log(2)

    def cdf(self, x):
        return 2 * self.whole.cdf(x) - 1

    def sf(self, x):
        return 2 * self.whole.sf(x)

    def ppf(self, p):
        return self.whole.isf((1 - np.asarray(p)) / 2)

    def isf(self, p):
        return self.whole.isf(p / 2)

    def support(self):
        return 0, np.inf

    def mean(self):
        return 2 * self.whole.expect(lb=0) if np.isfinite(self.whole.mean()) else np.nan


# By name: SciPy's distribution, and awkward arguments to try beside the family's example.
TABLE = {
    "Normal": (stats.norm, [(-3e-9, 1e-10)]),
    "StudentT": (stats.t, [(0.8, -2, 0.1), (500, 0, 30)]),
    "Cauchy": (stats.cauchy, [(-40, 0.3)]),
    "Laplace": (stats.laplace, [(-40, 0.3)]),
    "Logistic": (stats.logistic, [(-40, 0.3)]),
    "LogNormal": (lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)), [(-20, 3)]),
    "HalfNormal": (lambda sigma: stats.halfnorm(scale=sigma), [(1e9,)]),
    "HalfCauchy": (lambda sigma: stats.halfcauchy(scale=sigma), [(1e-9,)]),
    "HalfStudentT": (lambda nu, sigma: Folded(stats.t(nu, scale=sigma)), [(0.8, 30)]),
    "Exponential": (lambda rate: stats.expon(scale=1 / rate), [(1e9,)]),
    "Gamma": (lambda shape, rate: stats.gamma(shape, scale=1 / rate), [(0.4, 1e-6), (300, 7)]),
    "InvGamma": (lambda shape, scale: stats.invgamma(shape, scale=scale), [(0.7, 1e-6)]),
    "Weibull": (lambda shape, scale: stats.weibull_min(shape, scale=scale), [(0.5, 1e6), (25, 0.1)]),
    "Pareto": (lambda minimum, shape: stats.pareto(shape, scale=minimum), [(1e-6, 0.7)]),
    "Uniform": (lambda a, b: stats.uniform(a, b - a), [(-2e9, -1e9)]),
    "LogUniform": (stats.loguniform, [(1e-12, 1e9)]),
    "Beta": (stats.beta, [(0.5, 0.9), (300, 40)]),
    "Bernoulli": (stats.bernoulli, [(0.97,)]),
    "Binomial": (stats.binom, [(900, 0.98)]),
    "BetaBinomial": (stats.betabinom, [(60, 0.4, 0.7)]),
    "Poisson": (stats.poisson, [(0.05,), (700,)]),
    "NegBinomial": (lambda mean, phi: stats.nbinom(phi, phi / (mean + phi)), [(30, 0.4), (2, 400)]),
}
CASES = [(name, args) for name, (_, awkward) in TABLE.items() for args in (FAMILIES[name].example, *awkward)]
SHARES = np.array([1e-4, 0.03, 0.21, 0.47, 0.66, 0.94, 1 - 1e-4])


def reference(name, args):
    return TABLE[name][0](*args)


def reference_log_density(name, args, x):
    distribution = reference(name, args)
    return distribution.logpmf(x) if FAMILIES[name].is_discrete else distribution.logpdf(x)


def symbols(count):
    return [symbol(f"argument {position}") for position in range(count)]


def value(formula, *values):
    """A formula at some numbers, which enter as inputs so that nothing is simplified away."""
    inputs = symbols(len(values))
    return evaluate(constant(formula(*inputs)), dict(zip(inputs, values, strict=True)))


def slope(function, values, position, step):
    """A fourth-order central difference."""

    def moved(steps):
        return function(*values[:position], values[position] + steps * step, *values[position + 1 :])

    return (8 * (moved(1) - moved(-1)) - (moved(2) - moved(-2))) / (12 * step)


def step_for(name, args, position):
    """A small change in an argument, on the scale on which the distribution responds."""
    argument = FAMILIES[name].arguments[position]
    if argument.name == "mu":
        return 1e-5 * args[-1]
    return 1e-5 * min(abs(args[position]), argument.domain.upper - args[position])


def smooth_positions(name):
    return [position for position, argument in enumerate(FAMILIES[name].arguments) if not argument.domain.whole]
