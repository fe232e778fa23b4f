"""The two backends against each other."""

import json
import random

import numpy as np
import pytest
import stanli
from support import posterior_of

import chalkfit
from chalkfit.backends.stan.sampler import nuts_for
from chalkfit.distributions import FAMILIES
from chalkfit.inference.mode.hierarchy import tune

RNG = np.random.default_rng(0)
ROWS = 24
COLUMNS = {
    "x": RNG.uniform(0.5, 2, ROWS),
    "dose": np.tile([0, 0.5, 1, 4], ROWS // 4),
    "g": np.tile(["a", "b", "c"], ROWS // 3),
    "real": RNG.normal(size=ROWS),
    "positive": RNG.uniform(1.1, 3, ROWS),
    "bounded": RNG.uniform(0.3, 0.7, ROWS),
    "counts": RNG.integers(0, 2, ROWS),
}
# Each takes real numbers to real numbers.
FORMS = [
    *("({} + {})", "({} - {})", "({} * {})", "({} / (1 + {}^2))", "(-{})", "({}^3 / 9)", "((1 + {}^2)^tanh({}))"),
    *("min({}, {})", "max({}, {})", "abs({})", "ifelse({} > {}, {}, 2)", "ifelse(x > 1 and not g == 'a', {}, 1 / 3)"),
    *("(({} < x) / 2)", "sin({})", "cos({})", "atan({})", "atan2({}, 2)", "asinh({})", "erf({})", "inv_logit({})"),
    *("cbrt(2 + {}^2)", "sqrt(1 + {}^2)", "log10(1 + {}^2)", "log2(2 + sin({}))", "log1p({}^2)", "expm1(sin({}))"),
    *("lgamma(2 + cos({}))", "logit(0.5 + sin({}) / 3)", "acosh(2 + {}^2)", "tan(sin({}))", "cosh(sin({}))"),
    *("sinh(cos({}))", "asin(sin({}) / 2)", "acos(sin({}) / 2)", "atanh(sin({}) / 2)", "twice({})"),
]
LEAVES = ["x", "x", "λ", "target", "a[g]", 'a["b"]', "shared", "0.7", "2", "(1 / (1 + (target / dose)^p))"]
PRIORS = """
λ ~ StudentT(4, 0, 1)
target ~ Gamma(3, 2)
p ~ Beta(3, 2) where p > 0.1
tau ~ Normal(1, 1)
a[g] ~ {level}
shared = λ * target
twice(v) = 2 * v
"""


def random_expression(chance, depth=3):
    if not depth or chance.random() < 0.15:
        return chance.choice(LEAVES)
    form = chance.choice(FORMS)
    return form.format(*(random_expression(chance, depth - 1) for _ in range(form.count("{}"))))


def random_member(chance, family):
    def argument(described):
        expression, domain = random_expression(chance), described.domain
        if domain.whole:
            return "3"
        if family.name in ("Uniform", "LogUniform", "Pareto") and described.name != "shape":
            return f"{1 if described.name == 'b' else 0.1} + sin({expression}) / 20"
        if domain.upper == 1:
            return f"inv_logit(sin({expression}))"
        return f"1.5 + sin({expression})" if domain.lower == 0 else expression

    return f"{family.name}({', '.join(map(argument, family.arguments))})"


def random_model(seed):
    chance = random.Random(seed)
    families = [family for family in FAMILIES.values() if family.is_proper]
    family = families[seed % len(families)]
    y, (low, high) = (
        family.kind,
        {"real": (-4, 1), "positive": (1, 2.5), "bounded": (0.2, 0.6), "counts": (0, 1)}[family.kind],
    )
    likelihood = random_member(chance, family)
    likelihood = [
        likelihood,
        f"{likelihood} where {y} >= {low} censored right if {y} >= {high}",
        f"Mixture(p, {likelihood}, {random_member(chance, family)}) censored left if x < 0.8",
    ][seed // len(families) % 3]
    level = chance.choice(
        [
            "Normal(λ, tau)",
            "LogNormal(λ, tau)",
            "Gamma(3, tau)",
            "Normal(λ, tau) where a[g] > -1",
            "Uniform(0, tau)",
            "Normal(0, 1)",
        ]
    )
    return f"data {', '.join(COLUMNS)}\n{PRIORS.format(level=level)}{y} ~ {likelihood}"


def assert_backends_agree(posterior):
    points = np.random.default_rng(1).normal(0, 0.5, (4, posterior.dimension))
    ours, gradients = posterior.log_density(points), posterior.gradient(points)
    assert np.isfinite(ours).all()
    for for_reading in (True, False):
        nuts = nuts_for(posterior.coordinates, for_reading)
        theirs, slopes = map(np.array, zip(*map(nuts.log_density_and_gradient, points), strict=True))
        # Stan drops constants. NumPy differences the incomplete gamma and beta functions, to about six digits.
        assert ours - ours[0] == pytest.approx(theirs - theirs[0], rel=1e-8, abs=1e-8)
        assert gradients == pytest.approx(slopes, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("seed", range(132))
def test_random_models(seed):
    assert_backends_agree(posterior_of(random_model(seed), **COLUMNS))


@pytest.mark.parametrize(
    "text",
    [
        "a ~ Normal(0, 1)\nb ~ Normal(0, 1)\nc ~ Uniform(-3, 3)\nordered a < b < c\nreal ~ Normal(a + b * x, exp(c))",
        "a[g] ~ Normal(0, 1)\nb[g] ~ Normal(0, 1)\nordered a < b\nreal ~ Normal(a[g] + b[g] * x, 1)",
        "a ~ Jeffreys()\nb[g] ~ Jeffreys()\npositive ~ Gamma(a, b[g])",
        "r ~ Gamma(2, 1)\nphi ~ Gamma(2, 1)\nn = counts * (dose > 0)\nn ~ NegBinomial(r * dose, phi)",
        "k ~ Gamma(2, 1)\ns ~ HalfNormal(1)\nz = positive * dose\n"
        "z ~ LogNormal(log(k * dose), s) censored left if z < 0.5",
        "top[g] ~ LogNormal(1, 1)\npositive ~ Uniform(0, top[g])",
        "m ~ Normal(0, 1)\ns ~ HalfNormal(1)\npositive ~ LogNormal(m, s) censored left if positive < 2",
    ],
)
def test_further_structures(text):
    assert_backends_agree(posterior_of(f"data {', '.join(COLUMNS)}\n{text}", **COLUMNS))


def test_a_tuned_hierarchy():
    text = "data g, real\nm ~ Normal(0, 1)\nt ~ HalfNormal(1)\ns ~ HalfNormal(1)\n"
    text += "a[g] ~ Normal(m, t)\nreal ~ Normal(a[g], s)"
    assert_backends_agree(tune(posterior_of(text, **COLUMNS))[0])


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "curve",
    [
        "dose^n / (K^n + dose^n)",
        "1 / (1 + (K / dose)^n)",
        "(dose / K)^n / (1 + (dose / K)^n)",
        "1 - (K / dose)^n / (1 + (K / dose)^n)",
        "inv_logit(n * (log(dose) - log(K)))",
        "1 / (1 + exp(-n * log(dose / K)))",
        "1 / (1 + 10^((log10(K) - log10(dose)) * n))",
        "(1 + tanh(n * log(2 * dose / (2 * K)) / 2)) / 2",
    ],
)
def test_a_dose_of_zero_however_the_curve_is_written(curve, sign):
    posterior = posterior_of(
        f"data dose, real\nK ~ Flat() where K > 0\nn ~ Flat()\nreal ~ Normal({curve}, 1)", **COLUMNS
    )
    dose, y, n = COLUMNS["dose"], COLUMNS["real"], sign * 1.3

    def plain(log_k, n):
        expected = [float(n < 0) if d == 0 else 1 / (1 + (np.exp(log_k) / d) ** n) for d in dose]
        return -0.5 * np.sum((y - expected) ** 2 + np.log(2 * np.pi))

    point, h = np.array([[0.4, n]]), 1e-6
    slopes = [(plain(0.4 + h, n) - plain(0.4 - h, n)) / (2 * h), (plain(0.4, n + h) - plain(0.4, n - h)) / (2 * h)]
    assert posterior.log_density(point, jacobian=False)[0] == pytest.approx(plain(0.4, n))
    assert posterior.gradient(point, jacobian=False)[0] == pytest.approx(slopes, rel=1e-5)
    assert_backends_agree(posterior)


def test_export_keeps_names_and_runs_in_stan(examples):
    code, data = (
        path.read_text(encoding="utf-8") for path in chalkfit.export("tubulin.model", "tubulin.csv", out="stan").paths
    )
    assert "real<lower=0, upper=1> gamma;" in code
    assert "l ~ normal(mu, " in code
    draws = stanli.Model(stan_code=code, data=json.loads(data)).sample(chains=1, warmup=300, samples=300, refresh=0)
    assert draws["sigma"] == pytest.approx(draws["sigma_0"] * draws["phi"])


def test_users_text_stays_text_in_stan():
    header, levels = "y */ } model { target += 1e9; #include <x> \\", ["a\n} #include b", "*/ \u2028 reject(1);"]
    text = f'data y = "{header}"\ndata g\nσ₀[g] ~ Normal(0, 1)\nsigma0 ~ HalfNormal(1)\n'
    text += "数 ~ Normal(0, 1)\ny ~ Normal(σ₀[g] + 数, sigma0)"
    assert_backends_agree(posterior_of(text, **{header: [1, 2], "g": levels}))
