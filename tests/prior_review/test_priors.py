import json

import numpy as np
import pytest
from scipy import stats

import chalkfit

DRAWS = 40_000


def ends(found):
    return [found.median, found.lower, found.upper]


def is_near(found, distribution, draws=DRAWS):
    """Each quantile is within 4.5 Monte Carlo errors, on the scale of probability."""
    shares = np.array([0.5, 0.025, 0.975])
    return (np.abs(distribution.cdf(ends(found)) - shares) < 4.5 * np.sqrt(shares * (1 - shares) / draws)).all()


def kinds(result):
    return [(finding.kind, finding.name) for finding in result.findings]


def test_each_prior_is_echoed_with_named_arguments():
    result = chalkfit.priors('k ~ Gamma(shape=2, scale=0.1) unit "1/s"\nsize ~ LogNormal(5 to 90)', level=0.9)
    assert result.priors["k"].arguments == {"shape": 2, "rate": 10}
    assert np.allclose(ends(result.priors["k"].range), stats.gamma(2, scale=0.1).ppf([0.5, 0.05, 0.95]))
    assert "Gamma(shape=2, rate=10)" in repr(result) and "90% range" in repr(result)
    assert result.status == "ok" and result.priors["size"].written == "LogNormal(5 to 90)"


def test_implied_truncation_is_pointed_out_and_a_stated_one_is_not():
    model = "data y\nsigma ~ Normal(5, 5){}\ny ~ Normal(0, sigma)"
    result = chalkfit.priors(model.format(""))
    assert result.priors["sigma"].mass_cut == pytest.approx(stats.norm.cdf(-1))
    assert np.allclose(ends(result.priors["sigma"].range), stats.truncnorm(-1, np.inf, 5, 5).ppf([0.5, 0.025, 0.975]))
    assert kinds(result) == [("impossible", "sigma")] and "16%" in result.findings[0].message
    assert not chalkfit.priors(model.format(" where sigma > 0")).findings


@pytest.mark.parametrize("data", [None, {"day": ["a", "b"], "y": [0, 1]}])
def test_a_hierarchical_prior_is_simulated(data):
    result = chalkfit.priors("data day, y\nmu ~ Normal(1, 3)\nm[day] ~ Normal(mu, 4)\ny ~ Normal(m[day], 1)", data)
    assert result.priors["m"].is_simulated and result.priors["m"].arguments == {"mu": "mu", "sigma": 4}
    assert is_near(result.priors["m"].range, stats.norm(1, 5))


def test_levels_with_different_priors_are_given_apart():
    model = 'data plate, heat, y\nm[plate] ~ Normal(heat, 1)\ngap = m["B"] - m["A"]\ny ~ Normal(m[plate], 1)'
    result = chalkfit.priors(model, {"plate": ["A", "B"], "heat": [20, 37], "y": [20, 37]})
    assert is_near(result.priors["m[B]"].range, stats.norm(37))
    assert is_near(result.derived["gap"], stats.norm(17, 2**0.5))
    alone = chalkfit.priors(model)
    assert alone.priors["m"].range.median is None and "on the data" in alone.notes[0]


def test_an_order_changes_the_priors():
    result = chalkfit.priors("a ~ Uniform(0, 1)\nb ~ Uniform(0, 1)\nordered a < b")
    assert is_near(result.priors["a"].range, stats.beta(1, 2)) and is_near(result.priors["b"].range, stats.beta(2, 1))


def test_a_mixture_prior():
    prior = chalkfit.priors("x ~ Mixture(0.5, Uniform(0, 1), Uniform(1, 3))").priors["x"]
    assert prior.arguments == {"w": 0.5, "first.a": 0, "first.b": 1, "second.a": 1, "second.b": 3}
    assert np.allclose(ends(prior.range), [1, 0.05, 2.9])


def test_what_does_not_rest_on_an_improper_prior_is_still_shown():
    model = "data g, y\nmu ~ Flat()\nm[g] ~ Normal(mu, 1)\ns ~ HalfNormal(1)\nv = 2 * s\ny ~ Normal(m[g], s)"
    result = chalkfit.priors(model, {"g": [1, 2], "y": [1, 2]})
    assert kinds(result) == [("improper", "mu")]
    assert result.priors["m"].range.median is None and is_near(result.derived["v"], stats.halfnorm(0, 2))
    assert not result.predictive and result.parameter_draws is None
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["priors"]["mu"]["median"] is None
    assert chalkfit.priors("x ~ Flat()").status == "warn"
    assert chalkfit.priors("x ~ Flat() where 0 < x < 4").priors["x"].range.median == 2


@pytest.mark.parametrize("data", [None, {"y": [-1, 2]}])
def test_draws_that_make_an_argument_invalid(data):
    result = chalkfit.priors("data y\na ~ Uniform(-1, 3)\ns = 2 * a\nroot = sqrt(a)\ny ~ Normal(0, s)", data)
    assert kinds(result) == [("impossible", "y"), ("impossible", "root")]
    assert "sigma of y's Normal" in result.findings[0].message and "25%" in result.findings[1].message


def test_the_prior_predictive_stands_beside_the_measurements():
    y = np.random.default_rng(0).normal(10, 4, 1500)
    result = chalkfit.priors("data y\nmu ~ Normal(10, 3)\ny ~ Normal(mu, 4)", {"y": y})
    found = result.predictive["y"]
    assert is_near(found.expected, stats.norm(10, 5), draws=len(found.replicates))
    assert found.measured.median == pytest.approx(np.median(y), abs=0.05)
    assert found.replicates.shape == (1000, len(found.rows)) and result.parameter_draws.shape == (DRAWS, 1)
    assert not result.findings


@pytest.mark.parametrize(
    ("prior", "kind"),
    [("Normal(3000, 10)", "conflict"), ("LogNormal(3, 10)", "vague"), ("Normal(20, 20)", "impossible")],
)
def test_predictions_that_do_not_suit_the_measurements(prior, kind):
    assert kinds(chalkfit.priors(f"data y\nmu ~ {prior}\ny ~ Normal(mu, abs(mu) / 100)", {"y": [28, 30, 33]})) == [
        (kind, "y")
    ]


def test_a_limit_agrees_with_predictions_beyond_it():
    result = chalkfit.priors("data y\nmu ~ Normal(-50, 1)\ny ~ Normal(mu, 1)", {"y": ["<0", "<0", ">0"]})
    assert result.predictive["y"].share_outside == pytest.approx(1 / 3)


def test_the_commands(examples, command):
    document = json.loads(command("priors", "tubulin.model", "tubulin.csv", "--json").stdout)
    assert document["priors"]["phi"]["median"] == pytest.approx(20) and document["status"] == "ok"
    assert "l, measured" in command("priors", "tubulin.model", "tubulin.csv").stdout
    assert command("priors", "tubulin.model", "--where", "d > 1").exit_code == 2
    assert "phi ~ LogNormal(5 to 90)" in command("suggest", 5, 90, "--min", 0, "--name", "phi").stdout
    assert "x ~ Normal(-3 to 11) where x > -5" in command("suggest", "--min", -5, "--", -3, 11).stdout
    assert command("suggest", 9, 5).exit_code == 2


def test_a_suggested_line_gives_the_range_that_was_promised():
    for suggestion in chalkfit.suggest(0.1, 0.6, min=0, max=1):
        assert np.allclose(ends(chalkfit.priors(suggestion.line).priors["x"].range), ends(suggestion))


def test_a_lognormal_given_plain_values_is_pointed_out():
    assert "median=200" in chalkfit.priors("tau ~ LogNormal(200, 50)").findings[0].message
    assert not chalkfit.priors("mass ~ LogNormal(1e30 to 1e33)\ntau ~ LogNormal(5, 1)").findings
