"""Closed forms and grids against SciPy."""

import numpy as np
import pytest
from scipy import integrate, special, stats

import chalkfit

T, N, ERR = np.array([0.5, 2.0, 1.2]), np.array([3, 0, 4]), np.array([1, 2, 0.5])
PRECISION = 1 / 9 + np.sum((2 / ERR) ** 2)
# Prior, likelihood, the posterior, and SciPy's joint density.
PAIRS = {
    "binomial": ("Uniform(0, 1)", "n ~ Binomial(5, θ)", stats.beta(8, 9), lambda x: stats.binom.pmf(N, 5, x).prod()),
    "bernoulli": (
        "Beta(2, 3)",
        "hit = n > 0\nhit ~ Bernoulli(θ)",
        stats.beta(4, 4),
        lambda x: stats.beta.pdf(x, 2, 3) * x**2 * (1 - x),
    ),
    "on a bound": (
        "Uniform(0, 1)",
        "none = n - n * (t > 0)\nnone ~ Binomial(7, θ)",
        stats.beta(1, 22),
        lambda x: (1 - x) ** 21,
    ),
    "poisson": (
        "Gamma(2, 0.5)",
        "n ~ Poisson(θ * t)",
        stats.gamma(9, scale=1 / 4.2),
        lambda x: stats.gamma.pdf(x, 2, scale=2) * stats.poisson.pmf(N, x * T).prod(),
    ),
    "exponential": (
        "Exponential(2)",
        "t ~ Exponential(θ)",
        stats.gamma(4, scale=1 / 5.7),
        lambda x: 2 * np.exp(-2 * x) * stats.expon.pdf(T, scale=1 / x).prod(),
    ),
    "gamma": (
        "Gamma(2, 1)",
        "t ~ Gamma(3, θ)",
        stats.gamma(11, scale=1 / 4.7),
        lambda x: stats.gamma.pdf(x, 2) * stats.gamma.pdf(T, 3, scale=1 / x).prod(),
    ),
    "normal": (
        "Normal(1, 3)",
        "t ~ Normal(2 * θ - 1, err)",
        stats.norm((1 / 9 + np.sum(2 * (T + 1) / ERR**2)) / PRECISION, PRECISION**-0.5),
        lambda x: stats.norm.pdf(x, 1, 3) * stats.norm.pdf(T, 2 * x - 1, ERR).prod(),
    ),
}
UNKNOWN_SCALE = "data y\nmu ~ Flat()\nsigma ~ Jeffreys()\ny ~ Normal(mu, sigma)"


def summary(estimate):
    return estimate.mean, estimate.sd, estimate.lower, estimate.median, estimate.upper


@pytest.mark.parametrize(("method", "tolerance"), [("auto", 1e-7), ("grid", 0.005)])
@pytest.mark.parametrize("name", PAIRS)
def test_conjugate_pairs(name, method, tolerance):
    prior, likelihood, truth, joint = PAIRS[name]
    fit = chalkfit.fit(f"data t, n, err\nθ ~ {prior}\n{likelihood}", {"t": T, "n": N, "err": ERR}, method=method)
    assert fit.method == method.replace("auto", "exact")
    expected = (truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975]))
    assert summary(fit.estimates["θ"]) == pytest.approx(expected, abs=tolerance * truth.std())
    assert fit.log_evidence == pytest.approx(
        np.log(integrate.quad(joint, *truth.ppf([1e-13, 1 - 1e-13]))[0]), abs=tolerance
    )
    assert stats.kstest(fit.draws["θ"].ravel(), truth.cdf).pvalue > 1e-4


def test_a_closed_form_for_each_level_and_their_contrast():
    text = 'data k, g\np[g] ~ Uniform(0, 1)\nk ~ Binomial(10, p[g])\ngain = p["b"] - p["a"]'
    fit = chalkfit.fit(text, {"k": [3, 6, 5], "g": ["a", "b", "b"]}, method="exact")
    assert fit.closed_forms == {"p[a]": "Beta(4, 8)", "p[b]": "Beta(12, 10)"}
    chance = integrate.quad(lambda x: stats.beta.pdf(x, 4, 8) * stats.beta.sf(x, 12, 10), 0, 1)[0]
    assert fit.estimates["gain"].p_positive == pytest.approx(chance, abs=4.5 * np.sqrt(chance * (1 - chance) / 4000))


@pytest.mark.parametrize(
    "model",
    [
        "θ ~ Gamma(2, 1)\nn ~ Poisson(θ + 1)",
        "θ ~ Gamma(2, 1)\nn ~ Poisson(θ^2)",
        "θ ~ Gamma(2, 1) where θ < 5\nn ~ Poisson(θ)",
        "θ ~ Gamma(2, 1)\nn ~ Poisson(θ) censored right if n > 3",
        "θ ~ Gamma(2, 1)\nt ~ Gamma(θ, 2)",
        "θ ~ Beta(2, 1)\nn ~ Binomial(5, θ / 2)",
        "θ ~ Uniform(0, 0.5)\nn ~ Binomial(5, θ)",
        "θ ~ Normal(0, 1)\nt ~ Normal(abs(θ), 1)",
        "θ ~ Gamma(2, 1)\nt ~ Normal(θ, 1)",
    ],
)
def test_near_misses_have_no_closed_form(model):
    with pytest.raises(chalkfit.OptionError, match=r"grid.*mcmc"):
        chalkfit.fit(f"data t, n\n{model}", {"t": T, "n": N}, method="exact")


def test_heavy_tails_have_quantiles_but_not_every_moment():
    fit = chalkfit.fit(UNKNOWN_SCALE, {"y": [9, 10, 11]}, method="grid")
    mu, sigma = fit.estimates.values()
    assert (mu.lower, mu.upper) == pytest.approx(stats.t(2, 10, 3**-0.5).interval(0.95), abs=0.01)
    assert (sigma.median, sigma.mean) == pytest.approx((stats.invgamma(1).median() ** 0.5, np.sqrt(np.pi)), rel=0.005)
    assert (mu.sd, sigma.sd, fit.log_evidence) == (None, None, None)


def test_four_strongly_correlated_parameters():
    x = np.linspace(100, 103, 12)
    y = np.random.default_rng(0).normal(0.01 * x**2, 0.5)
    design = np.vander(x, 3, increasing=True)
    text = "data x, y\na ~ Flat()\nb ~ Flat()\nc ~ Flat()\ns ~ Jeffreys()\nend = a + b * 103 + c * 103^2\n"
    fit = chalkfit.fit(text + "y ~ Normal(a + b * x + c * x^2, s)", {"x": x, "y": y}, method="grid")
    best, squares, *_ = np.linalg.lstsq(design, y)
    root = np.linalg.pinv(design) * np.sqrt(squares[0] / 9)
    for name, weights in zip(["a", "b", "c", "end"], [*np.eye(3), design[-1]], strict=True):
        truth = stats.t(9, weights @ best, np.linalg.norm(weights @ root))
        expected = (truth.mean(), truth.std(), *truth.ppf([0.025, 0.5, 0.975]))
        assert summary(fit.estimates[name]) == pytest.approx(expected, abs=0.01 * truth.std())
    assert fit.grid is None


def test_a_ratio_through_zero_has_no_mean():
    fit = chalkfit.fit("data y\na ~ Flat()\nq = 1 / a\ny ~ Normal(a, 1)", {"y": [0.5]}, method="grid")
    q = fit.estimates["q"]
    assert (fit.checks["convergence"].status, q.sd) == ("ok", None)
    assert q.upper == pytest.approx(1 / stats.norm.ppf(stats.norm.cdf(0, 0.5) + 0.025, 0.5), rel=0.01)


def test_more_than_four_parameters_are_sent_to_sampling():
    with pytest.raises(chalkfit.OptionError, match=r"has 5.*mcmc"):
        chalkfit.fit(
            "data y, g\na[g] ~ Normal(0, 1)\ny ~ Normal(a[g], 1)", {"y": range(5), "g": range(5)}, method="grid"
        )


PLANE = "data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b * x, 1)"
POINTS = {"x": [0, 1, 2], "y": [1, 3, 5]}
COVARIANCE = np.linalg.inv([[3, 3], [3, 5]])


@pytest.mark.parametrize("axes", [None, {"b": np.linspace(-3, 7, 121), "a": 1 + np.sinh(np.linspace(-2.5, 2.5, 150))}])
def test_marginals_and_levels(axes):
    grid = chalkfit.fit(PLANE, POINTS, method="grid", axes=axes).grid
    marginal = grid.marginal("a")
    assert marginal.density == pytest.approx(stats.norm.pdf(marginal.axes["a"], 1, COVARIANCE[0, 0] ** 0.5), abs=1e-3)
    top = stats.multivariate_normal([0, 0], COVARIANCE).pdf([0, 0])
    assert grid.marginal("b", "a").levels() == pytest.approx([0.32 * top, 0.05 * top], rel=0.01)
    assert grid.marginal("b", "a").density.shape == (len(grid.axes["b"]), len(grid.axes["a"]))


@pytest.mark.parametrize(
    ("axis", "says"), [(np.linspace(0, 7, 80), "goes on below a = 0"), (np.linspace(-40, 40, 20), "too coarse")]
)
def test_poor_axes_fail(axis, says):
    fit = chalkfit.fit(PLANE, POINTS, axes={"a": axis, "b": np.linspace(-3, 7, 60)})
    assert fit.status == "fail"
    assert says in fit.checks["convergence"].message


def test_axes_may_end_on_a_bound():
    fit = chalkfit.fit(
        "data k\np ~ Uniform(0, 1)\nk ~ Binomial(20, p)", {"k": [0]}, axes={"p": np.linspace(0, 1, 1001)}
    )
    assert fit.checks["convergence"].status == "ok"
    assert fit.estimates["p"].upper == pytest.approx(stats.beta.ppf(0.975, 1, 21), rel=1e-3)
    assert fit.log_evidence == pytest.approx(special.betaln(1, 21), abs=1e-3)


@pytest.mark.parametrize(
    ("axes", "says"),
    [
        ({"a": range(9)}, "numbers for b"),
        ({"a": range(9), "bb": range(9)}, "Did you mean 'b'"),
        ({"a": range(9), "b": range(9, 0, -1)}, "increasing"),
        ({"a": range(9_000), "b": range(9_000)}, "limit"),
    ],
)
def test_wrong_axes_are_refused(axes, says):
    with pytest.raises(chalkfit.OptionError, match=says):
        chalkfit.fit(PLANE, POINTS, axes=axes)


def test_a_heavy_tail_that_has_its_moments_keeps_them():
    b = chalkfit.fit("data y\nb ~ Pareto(1, 1.5)\ny ~ Uniform(0, b)", {"y": [3]}, method="grid").estimates["b"]
    assert (b.mean, b.sd) == pytest.approx(
        (stats.pareto(2.5, scale=3).mean(), stats.pareto(2.5, scale=3).std()), rel=0.01
    )
