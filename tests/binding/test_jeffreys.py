import numpy as np
import pytest
from scipy import special

import chalkfit
from chalkfit.binding import bind
from chalkfit.binding.leaves import at_points
from chalkfit.expressions import Program
from chalkfit.tables import read_table

X = np.array([0, 0.5, 1, 2, 4])
DATA = {"x": X, "y": [0.9, 0.7, 0.4, 0.2, 0.1], "k": [1, 0, 3, 2, 5], "g": list("aabbb")}


def bound_to(names, rest):
    priors = "".join(f"{name} ~ Jeffreys()\n" for name in names.split())
    return bind(chalkfit.read_model(f"data x, y, k, g\n{priors}{rest}"), read_table(DATA))


def root_of_gram(*columns):
    return np.sqrt(np.linalg.det(np.array(columns) @ np.array(columns).T))


def hill_slopes(a, b):
    ratio = (X / a) ** b
    common = ratio / (1 + ratio) ** 2
    return -common * b / a, common * np.log(np.where(X > 0, X, 1) / a)


def logistic(a, b):
    p = special.expit(a + b * X)
    return root_of_gram(np.sqrt(p * (1 - p)), X * np.sqrt(p * (1 - p)))


@pytest.mark.parametrize(
    ("names", "rest", "density"),
    [
        ("a", "k ~ Binomial(9, a)", lambda a: (a * (1 - a)) ** -0.5),
        ("a", "k ~ Poisson(a * (1 + x))", lambda a: a**-0.5),
        ("a", "y ~ Exponential(a)", lambda a: 1 / a),
        ("a", "k ~ NegBinomial(a, 2)", lambda a: (a * (a + 2)) ** -0.5),
        ("a", "y ~ Normal(0, sqrt(a))", lambda a: 1 / a),
        ("a b", "y ~ Normal(a, b)", lambda a, b: b**-2),
        ("a b", "y ~ LogNormal(a, b)", lambda a, b: b**-2),
        ("a b", "y ~ StudentT(4, a, b)", lambda a, b: b**-2),
        ("a b", "y ~ Cauchy(a, b)", lambda a, b: b**-2),
        ("a b", "y ~ Laplace(a, b)", lambda a, b: b**-2),
        ("a b", "y ~ Logistic(a, b)", lambda a, b: b**-2),
        ("a b", "y ~ Weibull(a, b)", lambda a, b: 1 / b),
        ("a b", "y ~ Gamma(a, b)", lambda a, b: np.sqrt(a * special.polygamma(1, a) - 1) / b),
        ("a b", "y ~ InvGamma(a, b)", lambda a, b: np.sqrt(a * special.polygamma(1, a) - 1) / b),
        (
            "a b",
            "y ~ Beta(a, b)",
            lambda a, b: np.sqrt(np.linalg.det(np.diag(special.polygamma(1, [a, b])) - special.polygamma(1, a + b))),
        ),
        ("a b", "y ~ Normal(a * exp(-b * x), 1)", lambda a, b: root_of_gram(np.exp(-b * X), a * X * np.exp(-b * X))),
        ("a b", "y ~ Normal(1 / (1 + (a / x)^b), 1)", lambda a, b: root_of_gram(*hill_slopes(a, b))),
        ("a b", "k ~ Binomial(9, inv_logit(a + b * x))", logistic),
        ("a[g]", "k ~ Poisson(a[g])", lambda a, b: (a * b) ** -0.5),
        ("a[g] s", "y ~ Normal(a[g], s)", lambda a, b, s: s**-3),
        ("a", "k ~ Poisson(a)\ny ~ Normal(a, 1)", lambda a: np.sqrt(1 / a + 1)),
        ("a", "b ~ HalfNormal(1)\ny ~ Normal(b, a)", lambda a, b: 1 / a),
    ],
)
def test_it_is_the_closed_form(names, rest, density):
    bound = bound_to(names, rest)
    points = np.random.default_rng(0).uniform(0.1, 0.9, (6, bound.layout.dimension))
    found = Program([bound.jeffreys]).run(at_points(points))[0][:, 0]
    assert np.ptp(found - np.log([density(*point) for point in points])) < 1e-8


@pytest.mark.parametrize(
    ("names", "rest", "reason"),
    [
        ("a", "y ~ Normal(a, 1) censored left if y < 0.3", "censored"),
        ("a", "y ~ Normal(a, 1) where y > 0", "truncated"),
        ("a", "y ~ Mixture(a, Normal(0, 1), Normal(1, 1))", "Mixture"),
        ("a", "k ~ NegBinomial(2, a)", "NegBinomial's phi"),
        ("a", "k ~ BetaBinomial(9, a, 2)", "BetaBinomial's a"),
        ("a", "y ~ Uniform(0, a)", "Uniform's b"),
        ("a", "m[g] ~ Normal(0, a)\ny ~ Normal(m[g], 1)", "through the prior of m"),
    ],
)
def test_the_rest_is_refused_by_name(names, rest, reason):
    with pytest.raises(chalkfit.ModelError, match=reason):
        bound_to(names, rest).jeffreys  # noqa: B018
