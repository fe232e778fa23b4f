"""A value that is up to 1e14 times its error gives the answer of the same problem without the offset."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import optimize, stats
from support import ERRORS

import chalkfit
from chalkfit.display import wording
from chalkfit.figures.scales import Scale
from chalkfit.rounding import with_error, within

OPTICAL = 384_230_484_468_000
# Whole numbers, so that adding an offset rounds nothing.
SCATTER = np.round(np.random.default_rng(1).normal(0, 16, 16))
# Half the gap between neighbouring numbers, by which any result is rounded.
ROUNDING = np.spacing(float(OPTICAL)) / 2
# Each is level across the posterior.
PRIORS = {
    "flat": "Flat()",
    "positive": "Flat() where f > 0",
    "normal": "Normal(4e14, 1e14)",
    "near bounds": f"Uniform({OPTICAL - 5000}, {OPTICAL + 5000})",
    "far bounds": "Uniform(0, 1e15)",
    "lognormal": "LogNormal(1e14 to 1e15)",
}


@pytest.mark.parametrize("method", ["map", "grid", "mcmc"])
@pytest.mark.parametrize("prior", PRIORS)
def test_a_mean_with_unknown_scatter_follows_students_t(prior, method):
    model = f"data y\nf ~ {PRIORS[prior]}\ns ~ Jeffreys()\ny ~ Normal(f, s)"
    fit = chalkfit.fit(model, {"y": OPTICAL + SCATTER}, method=method)
    f, count = fit.estimates["f"], len(SCATTER)
    assert fit.status != "fail"
    assert f.map - OPTICAL == pytest.approx(SCATTER.mean(), abs=ROUNDING * 1.01)
    assert f.map_sd == pytest.approx(SCATTER.std() / np.sqrt(count + 1), rel=1e-4)
    if method != "map":
        truth = stats.t(count - 1, SCATTER.mean(), stats.sem(SCATTER))
        for p, found in ((0.025, f.lower), (0.5, f.median), (0.975, f.upper)):
            noise = ERRORS * np.sqrt(p * (1 - p) / f.ess) / truth.pdf(truth.ppf(p)) if f.ess else 0.005 * truth.std()
            assert found - OPTICAL == pytest.approx(truth.ppf(p), abs=noise + ROUNDING)


@pytest.mark.parametrize("offset", [2_460_000, 1_700_000_000_000, OPTICAL])
def test_a_line_shape_matches_least_squares(offset):
    def curve(x, centre, width):
        return 1 / (1 + ((x - centre) / width) ** 2)

    x = np.arange(-5000.0, 5001, 250)
    y = curve(x, 351, 1000) + np.random.default_rng(0).normal(0, 0.01, len(x))
    (centre, width), covariance = optimize.curve_fit(curve, x, y, [300, 900], np.full(len(x), 0.01), True)
    model = f"""data x, y
        f ~ Uniform({offset - 5000}, {offset + 5000})
        g ~ Uniform(10, 5000)
        detuning = f - {offset}
        y ~ Normal(1 / (1 + ((x - f) / g)^2), 0.01)"""
    fit = chalkfit.fit(model, {"x": offset + x, "y": y}, method="map")
    found, errors = fit.estimates, np.sqrt(np.diagonal(covariance))
    assert fit.status == "ok"
    assert (found["detuning"].map, found["g"].map) == pytest.approx((centre, width), abs=1e-3 * errors[0])
    # SciPy's errors leave out the part of the Hessian that comes from the residuals.
    assert (found["f"].map_sd, found["g"].map_sd) == pytest.approx(errors, rel=0.02)


def test_a_closed_form_keeps_its_digits_in_print_and_on_disk(tmp_path):
    scatter = np.tile(SCATTER, 50) * 8
    model = f"data y\nf ~ Normal(4e14, 1e14)\nsteep = exp(f - {OPTICAL})\ny ~ Normal(f, 100)"
    chalkfit.fit(model, {"y": OPTICAL + scatter}).save(tmp_path / "line.chalkfit")
    fit = chalkfit.load(tmp_path / "line.chalkfit")
    found, error = fit.to_dict()["estimates"], 100 / np.sqrt(len(scatter))
    assert found["f"]["mean"] - OPTICAL == pytest.approx(scatter.mean(), abs=ROUNDING)
    assert found["steep"]["map_sd"] / found["steep"]["map"] == pytest.approx(error, rel=1e-3)
    assert fit.closed_forms["f"].startswith(f"Normal({OPTICAL + scatter.mean():.1f}, ")
    assert wording.headline(fit, "f") == f"f = {OPTICAL + scatter.mean():.1f} ± {error:.1f}"


def test_an_offset_that_is_written_in_the_formula():
    model = f"data y\nd ~ Flat()\nf = {OPTICAL} + d\ny ~ Normal(f, 16)"
    f = chalkfit.fit(model, {"y": OPTICAL + SCATTER}, method="grid").estimates["f"]
    assert f.mean - OPTICAL == pytest.approx(SCATTER.mean(), abs=ROUNDING * 1.1)
    assert (f.sd, f.map_sd) == pytest.approx((4, 4), rel=1e-3)


def test_a_hierarchy_against_its_exact_posterior():
    model = "data g, y\nf ~ Flat()\nm[g] ~ Normal(f, 10)\ny ~ Normal(m[g], 16)"
    fit = chalkfit.fit(model, {"g": np.repeat(np.arange(4), 4), "y": OPTICAL + SCATTER})
    f, sd = fit.estimates["f"], np.sqrt(10**2 / 4 + 16**2 / 16)
    assert f.mean - OPTICAL == pytest.approx(SCATTER.mean(), abs=ERRORS * sd / np.sqrt(f.ess))
    assert f.map_sd == pytest.approx(sd, rel=1e-3)


def test_a_limit_beside_a_bound_is_printed_with_its_digits():
    model = f"data y\nf ~ Uniform({OPTICAL + 10}, 1e15)\ny ~ Normal(f, 16)"
    fit = chalkfit.fit(model, {"y": OPTICAL + SCATTER}, method="grid")
    limit = stats.truncnorm((10 - SCATTER.mean()) / 4, np.inf, SCATTER.mean(), 4).ppf(0.95)
    printed = float(wording.headline(fit, "f").split()[2])
    assert printed - OPTICAL == pytest.approx(limit, abs=0.1 + ROUNDING)
    assert f"on its bound, {OPTICAL + 10}," in fit.checks["boundary"].message


def test_two_modes_are_told_apart():
    model = f"data y\nf ~ Normal({OPTICAL}, 1000)\ny ~ Normal(((f - {OPTICAL}) / 100)^2, 0.05)"
    check = chalkfit.fit(model, {"y": [1.0]}).checks["modes"]
    places = sorted(mode["at"]["f"] - OPTICAL for mode in check.figures["modes"])
    # Each is the median of at least 500 effective draws with a standard deviation of 2.5.
    assert places == pytest.approx([-100, 100], abs=0.7)
    assert f"{OPTICAL + 100}"[:-3] in check.message


@pytest.mark.parametrize("method", ["exact", "map", "grid", "mcmc"])
def test_what_numbers_cannot_resolve_fails_with_the_remedy(method):
    fit = chalkfit.fit("data y\nf ~ Normal(4e14, 1e14)\ny ~ Normal(f, 0.01)", {"y": [float(OPTICAL)]}, method=method)
    assert fit.status == "fail"
    assert "Subtract an offset" in fit.checks["convergence"].message


@pytest.mark.parametrize(
    ("model", "status", "remedy"),
    [
        (f"d ~ Normal(0, 1)\nf = {OPTICAL} + d\ny ~ Normal({OPTICAL} + 1e4 * d, 16)", "warn", "Leave the offset"),
        (f"f ~ LogNormal({OPTICAL - 8} to {OPTICAL + 8})\ny ~ Normal(f, 16)", "fail", "Use a Normal"),
    ],
)
def test_a_definition_or_a_prior_that_is_too_fine(model, status, remedy):
    check = chalkfit.fit(f"data y\n{model}", {"y": OPTICAL + SCATTER}).checks["convergence"]
    assert check.status == status
    assert remedy in check.message


def test_scatter_that_is_lost_in_rounding_is_not_called_an_exact_fit():
    with pytest.raises(chalkfit.ChalkfitError, match="Subtract their common offset"):
        chalkfit.fit("data y\nf ~ Flat()\ns ~ HalfNormal(1)\ny ~ Normal(f, s)", {"y": OPTICAL + SCATTER / 100})


def test_a_stan_program_that_takes_the_logarithm_is_told_the_remedy():
    program = "data { vector[16] y; } parameters { real<lower=0> f; } model { y ~ normal(f, 16); }"
    check = chalkfit.fit(program, {"y": OPTICAL + SCATTER}).checks["convergence"]
    assert check.status == "fail"
    assert "Subtract an offset" in check.message


def test_long_numbers_are_printed_down_to_their_error():
    assert with_error(384230484468851.0, 290) == "384230484468850 ± 290"
    assert with_error(7.802412096871666e-7, 8.1e-21) == "(7.802412096871666 ± 0.000000000000081)e-7"
    assert within(2460000.30012, 0.002) == "2460000.3001"
    assert within(0.13349, 0.05) == "0.133"


def test_an_axis_shows_every_digit_of_its_offset():
    ax = Figure().subplots()
    Scale(OPTICAL + 780.0, OPTICAL + 920.0).apply(ax, "x")
    ax.figure.draw_without_rendering()
    offset = float(ax.xaxis.get_offset_text().get_text())
    assert [offset + float(label.get_text()) for label in ax.get_xticklabels()] == ax.get_xticks().tolist()
