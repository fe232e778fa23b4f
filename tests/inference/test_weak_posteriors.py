"""Posteriors that chains from the best peak get wrong, against quadrature and closed forms. The data are simulated."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, posterior_of

import chalkfit
from chalkfit.figures.marginals import scale_of
from chalkfit.inference import policy
from chalkfit.inference.coverage import is_covered_by_peak
from chalkfit.inference.mode.search import find_peaks


def assert_follows(fit, name, axis, masses):
    """The estimate's quantiles, against the masses of cells that are centred on the axis."""
    estimate, totals = fit.estimates[name], np.cumsum(masses) / masses.sum()
    below = totals - masses / masses.sum() / 2
    for share, found in ((0.025, estimate.lower), (0.5, estimate.median), (0.975, estimate.upper)):
        error = np.sqrt(share * (1 - share) / estimate.ess)
        assert np.interp(found, axis, below) == pytest.approx(share, abs=ERRORS * error)


def assert_evidence(fit, truth):
    assert fit.log_evidence == pytest.approx(np.log(truth), abs=ERRORS * fit.log_evidence_error)


def assert_weight(found, truth):
    assert found == pytest.approx(truth, abs=ERRORS * np.sqrt(truth * (1 - truth) / 1000))


ORAL_DOSE = """
data t, c
ka ~ LogNormal(-0.3, 1.3)
ke ~ LogNormal(-1.6, 1.2)
V ~ LogNormal(2.6, 1.3)
c ~ LogNormal(log(100 / V * ka / (ka - ke) * (exp(-ke * t) - exp(-ka * t))), NOISE)
"""


def oral_dose(times, noise):
    curve = 100 / 15 * 0.9 / 0.75 * (np.exp(-0.15 * times) - np.exp(-0.9 * times))
    return {"t": times, "c": curve * np.exp(np.random.default_rng(1).normal(0, noise, len(times)))}


def oral_dose_on_a_grid(data, noise):
    """The axis of ke, and the joint density of log ka and log ke times each cell's area. log V is integrated out."""
    log_ke = np.linspace(-3.2, 1.2, 441)
    log_ka = log_ke[:, None] + 0.005
    ka, ke, t = np.exp(log_ka)[..., None], np.exp(log_ke)[:, None], data["t"]
    residuals = np.log(data["c"]) - np.log(100 * ka / (ka - ke) * (np.exp(-ke * t) - np.exp(-ka * t))) + 2.6
    likelihood = stats.multivariate_normal(cov=noise**2 * np.eye(len(t)) + 1.3**2).pdf(residuals) / data["c"].prod()
    return np.exp(log_ke), likelihood * stats.norm.pdf(log_ka, -0.3, 1.3) * stats.norm.pdf(log_ke, -1.6, 1.2) * 0.01**2


@pytest.mark.parametrize("method", ["auto", "map"])
def test_exchanged_rates_are_weighed_and_named(method):
    data = oral_dose(np.array([0.25, 0.5, 1, 2, 3, 5, 8, 12, 18]), 0.12)
    fit = chalkfit.fit(ORAL_DOSE.replace("NOISE", "0.12"), data, method=method)
    ke, joint = oral_dose_on_a_grid(data, 0.12)
    check = fit.checks["modes"]
    assert fit.status == "warn" and check.message.endswith("ordered ke < ka")
    assert_weight(check.figures["modes"][1]["weight"], np.triu(joint, 1).sum() / joint.sum())
    if method == "auto":
        assert_follows(fit, "ke", ke, joint.sum(axis=0))
        assert_evidence(fit, joint.sum())
        assert scale_of(fit, "ke").high > np.quantile(fit.draws["ke"], 0.995)  # Figures show the whole second mode.
        ordered = chalkfit.fit(ORAL_DOSE.replace("NOISE", "0.12") + "ordered ke < ka", data)
        assert ordered.checks["modes"].status == "ok"


def test_exchanged_rates_are_found_with_much_data_too():
    fit = chalkfit.fit(ORAL_DOSE.replace("NOISE", "0.1"), oral_dose(np.linspace(0.1, 18, 400), 0.1))
    first, second = fit.checks["modes"].figures["modes"]
    # The exchange keeps the likelihood and volumes in the logarithms, so only the priors weigh the two.
    prior = stats.norm([-0.3, -1.6, 2.6], [1.3, 1.2, 1.3])
    heights = [prior.pdf(np.log(list(mode["at"].values()))).prod() for mode in (first, second)]
    assert_weight(second["weight"], heights[1] / sum(heights))


class TestAliases:
    """Readings on a few nights, always at about the same hour."""

    MODEL = "data t, y\nf ~ Uniform(0.05, 8)\na ~ Normal(0, 3)\ny ~ Normal(a * sin(2 * pi * f * t), 1)"
    T = np.array([1, 2, 5, 11, 17, 30, 31, 44, 58]) + np.random.default_rng(0).normal(0, 0.002, 9)
    Y = np.random.default_rng(1).normal(5 * np.sin(2 * np.pi * 0.37 * T), 1)

    def truth(self):
        f = 0.05 + 7.95 * (np.arange(400_000) + 0.5) / 400_000
        waves = np.sin(2 * np.pi * f[:, None] * self.T)
        precision = np.square(waves).sum(axis=1) + 1 / 9
        gain = np.exp((waves @ self.Y) ** 2 / precision / 2) / np.sqrt(9 * precision)
        return f, gain * stats.norm.pdf(self.Y).prod() / len(f)

    def test_every_one_is_sampled(self):
        fit = chalkfit.fit(self.MODEL, {"t": self.T, "y": self.Y})
        f, masses = self.truth()
        assert_follows(fit, "f", f, masses)
        assert_evidence(fit, masses.sum())
        # There are two in each cycle a day.
        assert "about 15 separate modes" in fit.checks["modes"].message

    def test_a_grid_is_right_or_fails(self):
        fit = chalkfit.fit(self.MODEL, {"t": self.T, "y": self.Y}, method="grid")
        f, masses = self.truth()
        below = masses[f < fit.estimates["f"].median].sum() / masses.sum()
        assert fit.status == "fail" or below == pytest.approx(0.5, abs=0.02)


def test_a_faint_peak_on_the_plateau_of_no_peak():
    x = np.linspace(0, 50, 40)
    y = np.random.default_rng(3).normal(2.2 * np.exp(-((x - 31) ** 2) / 2), 1)
    text = "data x, y\nh ~ LogNormal(0, 1)\nm ~ Uniform(0, 50)\ny ~ Normal(h * exp(-(x - m)^2 / 2), 1)"
    fit = chalkfit.fit(text, {"x": x, "y": y})
    log_h, m = np.linspace(-6, 4, 201), (np.arange(1000) + 0.5) / 20
    curves = np.exp(log_h)[:, None, None] * np.exp(-((x - m[:, None]) ** 2) / 2)
    joint = np.exp(stats.norm.logpdf(y - curves).sum(axis=2)) * stats.norm.pdf(log_h)[:, None] * 0.05 / 1000
    assert_follows(fit, "m", m, joint.sum(axis=0))
    assert_follows(fit, "h", np.exp(log_h), joint.sum(axis=1))
    assert_evidence(fit, joint.sum())


def test_a_needle_on_a_plateau():
    text = "data y\nm ~ Normal(0, 30)\ny ~ Mixture(0.5, Normal(m, 2e-4), Normal(0, 100))"
    fit = chalkfit.fit(text, {"y": [0]})
    needle, plateau = stats.norm.pdf(0, 0, [30, 100]) / 2
    assert_weight((np.abs(fit.draws["m"]) > 1e-3).mean(), plateau / (needle + plateau))
    assert_evidence(fit, needle + plateau)


def test_a_peak_on_a_plateau_is_not_called_unmeasured():
    # The plateau's height, e^-7 over 1,000, makes it a little lighter than the peak.
    fit = chalkfit.fit("data y\nk ~ Uniform(0, 1000)\ny ~ Normal(exp(-k), 0.026)", {"y": [0.1]})
    assert fit.estimates["k"].upper > 850 and fit.estimates["k"].median < 5
    assert "almost nothing" not in fit.checks["identifiability"].message


def test_levels_with_two_modes_each():
    y, g = np.random.default_rng(0).normal(3.6, 0.5, (4, 12)), np.repeat(np.arange(4), 12)
    fit = chalkfit.fit("data g, y\na[g] ~ Normal(2, 2)\ny ~ Normal(a[g]^2, 0.5)", {"g": g, "y": y.ravel()})
    a = np.linspace(-3, 3, 6001)
    masses = stats.norm.pdf(y[:, None], a[:, None] ** 2, 0.5).prod(axis=2) * stats.norm.pdf(a, 2, 2) * 0.001
    for level, own in enumerate(masses):
        assert_follows(fit, f"a[{level}]", a, own)
    assert_evidence(fit, masses.sum(axis=1).prod())
    assert fit.checks["modes"].message.endswith("where a > 0")


def test_levels_that_each_have_an_exchanged_solution():
    text = """
        data g, t, y
        fast[g] ~ LogUniform(0.03, 5)
        slow[g] ~ LogUniform(0.03, 5)
        y ~ Normal(10 * exp(-fast[g] * t) + 10 * exp(-slow[g] * t), 0.3)
    """
    t = np.geomspace(0.2, 15, 6)
    y = np.random.default_rng(0).normal(10 * np.exp(-1.5 * t) + 10 * np.exp(-0.2 * t), 0.3, (5, 6))
    fit = chalkfit.fit(text, {"g": np.repeat(np.arange(5), 6), "t": np.tile(t, 5), "y": y.ravel()})
    rates = 0.03 * (5 / 0.03) ** ((np.arange(300) + 0.5) / 300)
    decays = 10 * np.exp(-rates[:, None] * t)
    masses = np.array([np.exp(stats.norm.logpdf(own, decays[:, None] + decays, 0.3).sum(axis=2)) for own in y]) / 300**2
    for level, own in enumerate(masses):
        assert_follows(fit, f"fast[{level}]", rates, own.sum(axis=1))
    assert_evidence(fit, masses.sum(axis=(1, 2)).prod())


@pytest.mark.parametrize(("first_rate", "status"), [(0.5, "ok"), (2.2, "fail")])
def test_a_plateau_among_too_many_parameters_to_explore(first_rate, status):
    text = "data g, t, y\nk[g] ~ Uniform(0, 1000)\ny ~ Normal(10 * exp(-k[g] * t), 0.3)"
    t, rates = np.arange(1, 5), np.array([first_rate, *[0.5] * 63])
    y = 10 * np.exp(-rates[:, None] * t)
    fit = chalkfit.fit(text, {"g": np.repeat(np.arange(64), 4), "t": np.tile(t, 64), "y": y.ravel()})
    k = np.arange(0.005, 1000, 0.01)
    masses = np.exp(stats.norm.logpdf(y[0], 10 * np.exp(-k[:, None] * t), 0.3).sum(axis=1))
    assert (masses[k > 20].sum() > 0.1 * masses.sum()) == (status == "fail")
    assert fit.checks["convergence"].status == status


def test_a_hierarchy_with_a_mirror_image():
    text = "data g, y\nmu ~ Normal(1, 3)\ntau ~ LogNormal(-1.5, 0.3)\na[g] ~ Normal(mu, tau)\ny ~ Normal(a[g]^2, 0.5)"
    y = np.array([8.1, 9.5, 10.2])
    fit = chalkfit.fit(text, {"g": range(3), "y": y})
    mu, log_tau, a = np.linspace(-5, 5, 1001), np.linspace(-3, 0, 31), np.linspace(-4, 4, 401)
    of_levels = stats.norm.pdf(a, mu[:, None, None], np.exp(log_tau)[:, None]) @ stats.norm.pdf(y, a[:, None] ** 2, 0.5)
    masses = (
        (0.02 * of_levels).prod(axis=2) @ stats.norm.pdf(log_tau, -1.5, 0.3) * stats.norm.pdf(mu, 1, 3) * 0.1 * 0.01
    )
    assert_follows(fit, "mu", mu, masses)
    assert_evidence(fit, masses.sum())


def test_two_modes_under_a_flat_prior():
    fit = chalkfit.fit("data y\na ~ Flat()\ny ~ Normal(ifelse(a > 0, a, -3 * a), 0.1)", {"y": [5]})
    assert_weight((fit.draws["a"] < 0).mean(), 1 / 4)


THIN_RIDGE = "data x, y\na ~ Uniform(-10, 10)\nb ~ Uniform(-10, 10)\ny ~ Normal(a * b * x, 0.0001)"


def test_a_ridge_past_the_budget_fails(monkeypatch):
    monkeypatch.setattr(policy, "population_budget", lambda *_, **__: 60_000)
    fit = chalkfit.fit(THIN_RIDGE, {"x": [1], "y": [6]})
    assert (fit.checks["convergence"].status, fit.log_evidence) == ("fail", None)


HILL = "data x, y\ntop ~ Normal(100, 30)\ne ~ LogNormal(0, 4)\ns ~ HalfNormal(20)\ny ~ Normal(top / (1 + x / e), s)"


@pytest.mark.parametrize(
    ("text", "midpoint", "is_covered"),
    [
        (HILL, 1, True),
        (HILL, 2000, False),
        ("data x, y\na ~ Normal(0, 100)\nb ~ Normal(0, 1)\ny ~ Normal(a + b * x, 300)", 2000, True),
        ("data x, y\nc ~ Uniform(0, 100)\ny ~ Normal(ifelse(x < c, 100, 0), 30)", 1, False),
    ],
    ids=["strong data", "a plateau", "a regression", "a step"],
)
def test_the_quick_path_needs_evidence(text, midpoint, is_covered):
    x = np.geomspace(0.01, 100, 40)
    posterior = posterior_of(text, x=x, y=np.random.default_rng(0).normal(100 / (1 + x / midpoint), 4))
    with np.errstate(all="ignore"):
        assert is_covered_by_peak(posterior, find_peaks(posterior)) == is_covered


@pytest.mark.parametrize(
    ("likelihood", "is_regression"),
    [
        ("Normal(a + b * x^2, s)", True),
        ("LogNormal(log(s * x), 1)", True),
        ("Poisson(x * exp(a + b * x))", True),
        ("Binomial(9, inv_logit(a + b * x))", True),
        ("Exponential(1 / s)", True),
        ("Normal(9 * exp(-s * x), 1)", False),
        ("Normal(1 / (a + b * x), 1)", False),
        ("Poisson(2 + exp(a + b * x))", False),
        ("Binomial(9, 0.9 * inv_logit(a + b * x))", False),
        ("Normal(a * b * x, s)", False),
        ("Normal(abs(a), s)", False),
        ("Cauchy(a + b * x, s)", False),
    ],
)
def test_only_a_regression_is_taken_at_its_word(likelihood, is_regression):
    text = f"data x, y\na ~ Normal(0, 1)\nb ~ Normal(0, 1)\ns ~ HalfNormal(1)\ny ~ {likelihood}"
    assert posterior_of(text, x=[1, 2, 3], y=[1, 4, 2]).structure.is_regression == is_regression
