"""The search finds the best fit from wide boxes, and each of its stages is needed."""

import numpy as np
import pytest
from inference.curves import KINDS, Curve, generated
from scipy import optimize, stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit.inference.mode.search import find_peaks

# Three problems of NIST's Statistical Reference Datasets for nonlinear regression. NIST's are the formulas, the
# certified parameters (rounded here to serve as the truth), and the x of MGH10 and MGH17. Each box reaches to ten times
# the larger of NIST's two starting values. The y are simulated, so the best fit is not the certified one.
AFTER_NIST = {
    "MGH10": Curve(
        "b1 * exp(b2 / (x + b3))",
        truth=[0.0056, 6181, 345],
        boxes=[(0, 20), (0, 4e6), (0, 2.5e5)],
        x=np.arange(50, 126.0, 5),
        noise=2.6,
    ),
    # Its highest peak is a broad, poor fit. Only the second look for a mode finds the best one.
    "MGH17": Curve(
        "b1 + b2 * exp(-b4 * x) + b3 * exp(-b5 * x)",
        truth=[0.4, 2, -1.5, 0.013, 0.022],
        boxes=[(0, 500), (0, 1500), (-1000, 0), (0, 10), (0, 20)],
        x=np.arange(0, 330.0, 10),
        noise=1e-3,
    ),
    "Kirby2": Curve(
        "(b1 + b2 * x + b3 * x^2) / (1 + b4 * x + b5 * x^2)",
        truth=[1.7, -0.14, 0.0026, -0.0017, 2e-5],
        boxes=[(0, 20), (-1.5, 0), (0, 0.03), (-0.015, 0), (0, 2e-4)],
        x=np.linspace(10, 370, 60),
        noise=0.16,
    ),
}
# The first round of the search misses these.
HARD = {
    "narrow peak": Curve(
        "b1 * exp(-((x - b2) / b3)^2)",
        truth=[30, 731, 1.5],
        boxes=[(0, 300), (0, 2000), (0, 100)],
        x=np.arange(500.0, 800),
        noise=1,
    ),
    "frequency": Curve(
        "b1 * sin(b2 * x + b3)",
        truth=[2, 7.3, 1],
        boxes=[(0, 10), (0, 30), (0, 6)],
        x=np.random.default_rng(0).uniform(0, 20, 80),
        noise=0.7,
    ),
}
# Each of these takes seconds, so they are tried only where a stage needs them.
SLOW_KINDS = ("three_bands", "two_waves")


def search_of(text, **columns):
    posterior = posterior_of(text, **columns)
    with np.errstate(all="ignore"):
        return posterior, find_peaks(posterior)


def assert_peak_is_best_fit(curve):
    """The Jacobian moves the peak off the best fit by a standard deviation or two, which adds little scatter."""
    posterior, search = search_of(curve.model, x=curve.x, y=curve.y)
    *parameters, _ = posterior.readout.values(search.best.centre[None])[0]
    assert curve.scatter_at(parameters) < 1.1 * curve.least_scatter()


def assert_mode_is_best_fit(curve):
    fit = chalkfit.fit(curve.model, {"x": curve.x, "y": curve.y}, method="map")
    assert fit.estimates["s"].map == pytest.approx(curve.least_scatter(), rel=1e-5)
    assert fit.status != "fail"


@pytest.mark.parametrize("name", [*AFTER_NIST, *HARD])
def test_hard_curves_are_found_from_wide_boxes(name):
    assert_mode_is_best_fit((AFTER_NIST | HARD)[name])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in SLOW_KINDS])
def test_generated_curves_are_found_from_wide_boxes(kind):
    assert_mode_is_best_fit(generated(kind, seed=0))
    assert_peak_is_best_fit(generated(kind, seed=1))


def test_starts_are_screened_with_their_amplitudes_solved_for():
    assert_peak_is_best_fit(generated("two_decays", seed=3))


def test_the_search_goes_on_while_a_band_is_left_in_the_residuals():
    assert_peak_is_best_fit(generated("three_bands", seed=0))


def test_a_wave_that_is_found_is_kept_while_the_other_is_looked_for():
    assert_peak_is_best_fit(generated("two_waves", seed=4))


def test_starts_that_agree_on_a_plateau_do_not_end_the_search():
    y = np.random.default_rng(0).normal(5, 0.3, 10)
    posterior, search = search_of("data y\nm ~ Normal(0, 10)\ny ~ Normal(5 * exp(-((m - 7) / 0.02)^2), 0.3)", y=y)
    assert posterior.readout.values(search.best.centre[None])[0, 0] == pytest.approx(7, abs=0.02)


def test_only_a_nonlinear_curve_that_misses_its_data_gets_a_second_round():
    x = np.linspace(0, 5, 40)
    noise = np.random.default_rng(0).normal(0, 0.05, 40)
    priors = "data x, y\na ~ Normal(0, 10)\nb ~ Normal(0, 1)\ns ~ HalfNormal(1)\n"

    def starts(formula, y):
        return search_of(f"{priors}y ~ Normal({formula}, s)", x=x, y=y + noise)[1].starts

    decay = 5 * np.exp(-0.5 * x)
    bent = decay + 0.3 * np.sin(3 * x)
    assert starts("a * exp(b * x)", bent) > starts("a * exp(b * x)", decay) == starts("a + b * x", bent)


@pytest.mark.parametrize("seed", [2, 1])
def test_climbs_that_run_away_under_flat_priors_do_not_win(seed):
    """With the first seed every climb runs away, and with the second only some."""
    x = np.linspace(1, 10, 8)
    y = 10 * x / (8 + x) + np.random.default_rng(seed).normal(0, 0.5, 8)
    text = "data x, y\nV ~ Flat() where V > 0\nK ~ Flat() where K > 0\ns ~ Flat()\ny ~ Normal(V * x / (K + x), s)"
    found = chalkfit.fit(text, {"x": x, "y": y}, method="map").estimates
    best, _ = optimize.curve_fit(lambda x, V, K: V * x / (K + x), x, y, [10, 8])
    assert [found["V"].map, found["K"].map] == pytest.approx(best, rel=1e-3)


def test_a_hierarchy_with_precise_curves_is_tuned_until_it_samples_well():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(8), 6)
    x = np.tile(np.geomspace(0.1, 30, 6), 8)
    K, V = rng.lognormal(1, 0.8, 8), rng.normal(100, 30, 8)
    y = rng.normal(V[group] * x / (K[group] + x), 0.05)
    text = """
        data x, y, g
        mu ~ Normal(0, 3)
        tau ~ HalfNormal(2)
        v ~ Normal(0, 300)
        w ~ HalfNormal(100)
        K[g] ~ LogNormal(mu, tau)
        V[g] ~ Normal(v, w)
        s ~ HalfNormal(20)
        y ~ Normal(V[g] * x / (K[g] + x), s)
    """
    assert chalkfit.fit(text, {"x": x, "y": y, "g": group}).checks["convergence"].status == "ok"


def test_a_mode_above_every_peak_restarts_the_search():
    """Without linear parameters to solve for, every climb stops on a broad, poor fit that the Jacobian makes."""
    curve = generated("narrow_valley", seed=2)
    program = """
        data { int N; vector[N] x; vector[N] y; }
        parameters {
            real<lower=0, upper=100> b1; real<lower=0, upper=1e6> b2; real<lower=0, upper=1e5> b3; real<lower=0> s;
        }
        model { y ~ normal(b1 * exp(b2 ./ (x + b3)), s); }
    """
    fit = chalkfit.fit(program, {"N": 20, "x": curve.x, "y": curve.y})
    assert fit.checks["convergence"].status == "ok"
    s = fit.estimates["s"]
    # Under flat priors, the sum of squares over s² is chi-squared, with a degree of freedom less for each parameter.
    chance = stats.chi2(20 - 4).sf(20 * (curve.least_scatter() / s.median) ** 2)
    assert chance == pytest.approx(0.5, abs=ERRORS * 0.5 / np.sqrt(s.ess))


def test_the_last_round_confirms_a_peak_among_many_steps():
    """Each of a pulse's ends can lie between any two rows, and few climbs arrive at the best pair."""
    x = np.linspace(0, 10, 30)
    y = 3 * ((x > 3) & (x < 7)) + np.random.default_rng(0).normal(size=30)
    text = """
        data x
        data y
        on ~ Uniform(0, 10)
        off ~ Uniform(0, 10)
        ordered on < off
        h ~ Normal(0, 5)
        y ~ Normal(h * (on < x < off), 1)
    """
    assert chalkfit.fit(text, {"x": x, "y": y}, method="map").checks["modes"].status == "ok"
