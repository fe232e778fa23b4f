import sys

import numpy as np
import pytest
from scipy import stats

import chalkfit
from chalkfit.results import labelled

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:arviz")

MODEL = """data sample, x, y
a[sample] ~ Normal(0, 5) unit "µM"
draw ~ Normal(0, 2)
s ~ LogNormal(0, 1)
y ~ Normal(a[sample] + draw * x, s)
"""
PROGRAM = """data { int N; vector[N] x, y; } parameters { array[2] vector[3] b; simplex[3] w; real<lower=0> s; }
transformed parameters { vector[N] mu = b[1, 2] + b[2, 1] * x; }
model { for (n in 1:2) b[n] ~ normal(0, 5); s ~ lognormal(0, 1); y ~ normal(mu, s); }
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu[n], s);
  array[N] real y_rep = normal_rng(mu, s);
}"""
X = np.linspace(0, 1, 30)
Y = 2 * X + np.tile([1.0, 3.0], 15) + np.random.default_rng(0).normal(0, 0.5, 30)


@pytest.fixture(scope="module")
def fitted():
    return chalkfit.fit(MODEL, {"sample": ["wt", "ko/1"] * 15, "x": X, "y": [None, *Y[1:-1], ">4"]})


def test_every_group_holds_what_it_should(fitted):
    data, draws = fitted.to_arviz(), fitted.draws
    np.testing.assert_equal(data.posterior["a"].sel(sample_="wt").values, draws["a[wt]"])
    assert data.posterior["a"].attrs["units"] == "µM"
    assert data.sample_stats["diverging"].dtype == bool and {"energy", "lp", "tree_depth"} <= set(data.sample_stats)
    assert data.observed_data["y"].sel(y_row=3) == Y[2] and data.constant_data["x"].sel(y_row=3) == X[2]
    assert data.constant_data["y_censored"].values.tolist() == [0] * 28 + [1]
    np.testing.assert_allclose(data.log_prior["s"], stats.lognorm.logpdf(draws["s"], 1))

    third, last = (stats.norm(draws[a] + draws["draw"] * X[n], draws["s"]) for a, n in (("a[wt]", 2), ("a[ko/1]", -1)))
    np.testing.assert_allclose(data.log_likelihood["y"].sel(y_row=3), third.logpdf(Y[2]))
    np.testing.assert_allclose(data.log_likelihood["y"].sel(y_row=30), last.logsf(4), atol=1e-12)
    shares = third.cdf(data.posterior_predictive["y"].sel(y_row=3).values)
    assert stats.kstest(shares.ravel(), "uniform").pvalue > 1e-3


def test_summary_loo_and_plots_run(fitted):
    import arviz
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    data = fitted.to_arviz()
    summary = arviz.summary(data, round_to="none")
    assert summary.loc["a[wt]", "mean"] == pytest.approx(fitted.estimates["a[wt]"].mean)
    loo = arviz.loo(data)
    assert 2 < (loo.p_loo if arviz.__version__.startswith("0.") else loo.p) < 6
    arviz.plot_forest(data)
    assert plt.get_fignums()
    plt.close("all")


def test_a_saved_stan_fit_has_its_generated_quantities(tmp_path):
    fit = chalkfit.load(chalkfit.fit(PROGRAM, {"x": X, "y": Y}).save(tmp_path / "a.chalkfit"))
    data, draws = fit.to_arviz(), fit.draws
    np.testing.assert_allclose(data.posterior["b"].sel(b_dim_0=2, b_dim_1=3), draws["b[2,3]"])
    np.testing.assert_allclose(data.posterior["w"].sel(w_dim_0=3), draws["w[3]"], atol=1e-12)
    model = stats.norm(draws["b[1,2]"][..., None] + draws["b[2,1]"][..., None] * X, draws["s"][..., None])
    np.testing.assert_allclose(data.log_likelihood["y"], model.logpdf(Y))
    assert stats.kstest(model.cdf(data.posterior_predictive["y"].values).ravel(), "uniform").pvalue > 1e-3
    assert (list(data.observed_data), set(data.constant_data)) == (["y"], {"N", "x"})
    assert "mu" in data.posterior and "mu" not in fit.to_arviz(pointwise=False).posterior


def test_a_function_gives_its_draws():
    fit = chalkfit.fit_function(lambda p: -p @ p, ["k/s"], [1], method="grid")
    np.testing.assert_equal(fit.to_arviz().posterior["k∕s"].values, fit.draws["k/s"])


def test_the_jeffreys_prior_is_a_term_of_the_log_prior():
    fit = chalkfit.fit("data k\nr ~ Jeffreys()\nk ~ Poisson(r)", {"k": [3, 5]})
    assert np.ptp(fit.to_arviz().log_prior["Jeffreys()"].values + 0.5 * np.log(fit.draws["r"])) < 1e-9


def test_too_many_pointwise_values_are_refused(fitted, monkeypatch):
    monkeypatch.setattr(labelled, "MOST_POINTWISE", 1000)
    with pytest.raises(chalkfit.OptionError, match="pointwise=False"):
        fitted.to_arviz()
    assert "a" in fitted.to_arviz(pointwise=False).posterior


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_draws_and_summary_as_frames(fitted, library):
    draws, summary = fitted.draws_frame(library), fitted.summary_frame(library)
    assert type(draws).__module__.startswith(library)
    np.testing.assert_equal(draws["s"].to_numpy()[draws[".chain"].to_numpy() == 2], fitted.draws["s"][2])
    assert list(summary["name"]) == list(fitted.estimates)
    assert list(summary["upper"]) == [estimate.upper for estimate in fitted.estimates.values()]


def test_what_is_lacking_is_named(fitted, monkeypatch):
    with pytest.raises(chalkfit.OptionError, match="no draws"):
        chalkfit.fit("data y\nm ~ Flat()\ny ~ Normal(m, 1)", {"y": [1]}, method="map").draws_frame()
    for module, use in (("arviz", fitted.to_arviz), ("pandas", fitted.summary_frame)):
        monkeypatch.setitem(sys.modules, module, None)
        with pytest.raises(chalkfit.OptionError, match=rf"chalkfit\[{module}\]"):
            use()
