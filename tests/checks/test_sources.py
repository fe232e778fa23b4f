"""Every check on one problem that is written three ways: as a model, a Stan program and a Python function."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats
from support import ERRORS

import chalkfit
from chalkfit.checks.table import CHECKS
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS

SOURCES = ("model", "stan", "function")


@dataclass(frozen=True)
class Problem:
    y: tuple[float, ...]
    model: str
    stan_parameters: str
    stan_model: str
    log_post: Callable[..., float]  # of y and the parameters
    start: tuple[tuple[str, float], ...]


def normal(x, mu, sigma):
    return np.sum(-0.5 * ((x - mu) / sigma) ** 2 - math.log(sigma))


def location(y, mean=0, sd=10):
    return Problem(
        y,
        f"m ~ Normal({mean}, {sd})\ny ~ Normal(m, 1)",
        "real m;",
        f"m ~ normal({mean}, {sd}); y ~ normal(m, 1);",
        lambda y, m: normal(m, mean, sd) + normal(y, m, 1),
        (("m", 1),),
    )


def between(lower, upper):
    """The likelihood of m is Normal(2, 0.5)."""
    return Problem(
        (2,),
        f"m ~ Uniform({lower}, {upper})\ny ~ Normal(m, 0.5)",
        f"real<lower={lower}, upper={upper}> m;",
        "y ~ normal(m, 0.5);",
        lambda y, m: normal(y, m, 0.5) if lower <= m <= upper else -np.inf,
        (("m", (lower + upper) / 2),),
    )


NOISE = tuple(np.random.default_rng(3).permutation(stats.norm.ppf((np.arange(20) + 0.5) / 20)))
SOUND = location(NOISE)
# The values vary far more than the model allows, and lie far from where its prior puts them.
MISFIT = location(tuple(10 + 4 * y for y in NOISE), sd=0.5)
RIDGE = Problem(
    (1, 2, 3),
    "a ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b, 1)",
    "real a; real b;",
    "y ~ normal(a + b, 1);",
    lambda y, a, b: normal(y, a + b, 1),
    (("a", 1), ("b", 0.5)),
)
TWO_ROOTS = Problem(
    (4,),
    "a ~ Normal(1, 2)\ny ~ Normal(a^2, 0.1)",
    "real a;",
    "a ~ normal(1, 2); y ~ normal(a^2, 0.1);",
    lambda y, a: normal(a, 1, 2) + normal(y, a**2, 0.1),
    (("a", 1),),
)
SWAPPED = Problem(
    (-3.2, -3, -2.8, 2.8, 3, 3.2),
    "a ~ Normal(0, 5)\nb ~ Normal(0, 5)\ny ~ Mixture(0.5, Normal(a, 0.5), Normal(b, 0.5))",
    "real a; real b;",
    "a ~ normal(0, 5); b ~ normal(0, 5);"
    "for (v in y) target += log_mix(0.5, normal_lpdf(v | a, 0.5), normal_lpdf(v | b, 0.5));",
    lambda y, a, b: normal(np.array([a, b]), 0, 5) + np.logaddexp(-2 * (y - a) ** 2, -2 * (y - b) ** 2).sum(),
    (("a", -2), ("b", 2)),
)
# The posterior of mu is a Student t with two degrees of freedom.
THREE_VALUES = Problem(
    (9, 10, 11),
    "mu ~ Flat()\nsigma ~ Jeffreys()\ny ~ Normal(mu, sigma)",
    "real mu; real<lower=0> sigma;",
    "target += -log(sigma); y ~ normal(mu, sigma);",
    lambda y, mu, sigma: normal(y, mu, sigma) - math.log(sigma) if sigma > 0 else -np.inf,
    (("mu", 9), ("sigma", 2)),
)
# Neighbouring numbers near 1e16 are 2 apart, and the error is under 1.
TOO_FINE = Problem(
    (1e16, 1e16 + 2),
    "m ~ Normal(1e16, 100)\ny ~ Normal(m, 1)",
    "real m;",
    "m ~ normal(1e16, 100); y ~ normal(m, 1);",
    lambda y, m: normal(m, 1e16, 100) + normal(y, m, 1),
    (("m", 1e16),),
)


def fitted(problem, source, **options):
    y = np.array(problem.y, float)
    if source == "model":
        return chalkfit.fit(f"data y\n{problem.model}", {"y": y}, **options)
    if source == "stan":
        blocks = f"parameters {{ {problem.stan_parameters} }} model {{ {problem.stan_model} }}"
        return chalkfit.fit(f"data {{ vector[{len(y)}] y; }} {blocks}", {"y": y}, **options)
    start = dict(problem.start)
    return chalkfit.fit_function(lambda params: problem.log_post(y, *params), list(start), start, **options)


@functools.cache
def checks_of(problem, source, method):
    return fitted(problem, source, method=method).checks


def assert_says(check, status, words):
    assert check.status == status and words in check.message, check.message


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("method", ["mcmc", "grid", "map"])
def test_a_sound_problem_passes_every_check_that_runs(source, method):
    expected = [name for name, versions in CHECKS.items() if source == "model" or versions.general]
    # These are for hidden values and equations, or show only if they warn.
    expected = [name for name in expected if name not in ("row_prior", "solver", "population", "units")]
    if method == "map":
        expected.remove("convergence")
    found = [(name, check.status) for name, check in checks_of(SOUND, source, method).items()]
    assert found == [(name, "ok") for name in expected]


@pytest.mark.parametrize("method", ["grid", "map"])
@pytest.mark.parametrize(
    ("bounds", "density"),
    [
        ("lower=-1, upper=1", "normal(0.9, 0.1)"),
        ("lower=1e-6", "lognormal(0, 1)"),
        ("lower=0.001, upper=1000", "lognormal(0, 1)"),
    ],
    ids=["a correlation", "a guard against zero", "a range of many decades"],
)
def test_a_bound_that_cuts_nothing_off_is_no_fault(bounds, density, method):
    fit = chalkfit.fit(f"parameters {{ real<{bounds}> x; }} model {{ x ~ {density}; }}", method=method)
    assert_says(fit.checks["boundary"], "ok", "No parameter presses")


@pytest.mark.parametrize("is_inside", [lambda b: 0 < b < 9, lambda b: 0 <= b <= 9], ids=["open", "closed"])
def test_a_parameter_without_effect_is_flat_and_not_on_its_bound(is_inside):
    def log_post(params):
        return -0.5 * (params[0] - 1) ** 2 if is_inside(params[1]) else -np.inf

    fit = chalkfit.fit_function(log_post, ["a", "b"], [0, 3], method="map")
    assert_says(fit.checks["identifiability"], "fail", "say nothing about b")


@pytest.mark.parametrize("source", SOURCES)
class TestObjections:
    def test_convergence_on_axes_that_end_too_soon(self, source):
        check = fitted(SOUND, source, axes={"m": np.linspace(-2, 0.1, 50)}).checks["convergence"]
        assert_says(check, "fail", "The posterior goes on above m = 0.1.")

    def test_convergence_on_more_digits_than_a_number_has(self, source):
        assert_says(checks_of(TOO_FINE, source, "grid")["convergence"], "fail", "m is known to more digits")

    def test_identifiability_on_an_improper_posterior(self, source):
        check = checks_of(RIDGE, source, "auto")["identifiability"]
        assert_says(check, "fail", "The posterior is improper")
        assert ("by one parameter" in check.message) == (source == "model")

    def test_identifiability_on_a_flat_mode(self, source):
        assert_says(checks_of(RIDGE, source, "map")["identifiability"], "fail", "only a + b, not a and b separately")

    @pytest.mark.parametrize("method", ["auto", "map"])
    def test_modes_on_two_roots(self, source, method):
        check = checks_of(TWO_ROOTS, source, method)["modes"]
        assert_says(check, "warn", "2 separate modes")
        assert ("The sign of a makes no difference" in check.message) == (source == "model")
        # Both peaks have the same width, so their weights are as the prior's densities at 2 and -2.
        share = 1 / (1 + math.exp(-1))
        error = math.sqrt(share * (1 - share) / EFFECTIVE_DRAWS)  # A weight is a share of the draws.
        assert check.figures["modes"][0]["weight"] == pytest.approx(share, abs=ERRORS * error)

    def test_modes_on_swapped_labels(self, source):
        remedy = "add this line to the model: ordered" if source == "model" else "allow only"
        check = checks_of(SWAPPED, source, "map")["modes"]
        assert_says(check, "warn", "exchanged, so the data cannot say which is which.")
        assert f"is the smaller, {remedy} " in check.message

    @pytest.mark.parametrize("method", ["grid", "map"])
    @pytest.mark.parametrize(("lower", "upper", "side"), [(-5, 1.5, ">"), (2.5, 9, "<")])
    def test_boundary_on_a_mode_at_a_bound(self, source, method, lower, upper, side):
        check = checks_of(between(lower, upper), source, method)["boundary"]
        assert_says(check, "warn", f"on its bound, {upper if side == '>' else lower}, so quote a limit: m {side} ")
        assert check.one_sided == {"m": side}

    @pytest.mark.parametrize("method", ["grid", "map"])
    @pytest.mark.parametrize(
        ("lower", "upper", "status", "words"),
        [
            (-5, 2.3, "warn", "cut off by the upper edge of its prior, 2.3."),
            (1.7, 9, "warn", "cut off by the lower edge of its prior, 1.7."),
            (-5, 9, "ok", "No parameter presses"),
        ],
    )
    def test_boundary_on_a_posterior_that_is_cut_off(self, source, method, lower, upper, status, words):
        assert_says(checks_of(between(lower, upper), source, method)["boundary"], status, words)

    @pytest.mark.parametrize("method", ["grid", "map"])
    def test_gaussian_on_heavy_tails(self, source, method):
        # A function does not show that sigma is a noise scale, which is otherwise named last.
        words = "of sigma are" if source == "function" else "of mu are 3.1 times too small"
        assert_says(checks_of(THREE_VALUES, source, method)["gaussian"], "warn", words)

    @pytest.mark.parametrize(
        ("name", "words"), [("predictive", "times more than this Normal allows"), ("prior_sensitivity", "a higher m")]
    )
    def test_a_check_that_needs_a_model_runs_only_for_one(self, source, name, words):
        checks = checks_of(MISFIT, source, "grid")
        if source == "model":
            assert_says(checks[name], "warn", words)
        else:
            assert name not in checks
