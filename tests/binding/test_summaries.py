import numpy as np
import pytest
from scipy import stats
from support import log_density, posterior_of

import chalkfit
from chalkfit import DataError, OptionError

X = np.array([1.0, 2, 4, 8, 100])
Y = np.array([3.0, 4, 7, 9, np.nan])
LINE = """
data x, y
a ~ Normal(mean(y), 10 * sd(y))
b ~ Normal(0, 5)
z(v) = (v - mean(v)) / sd(v)
y ~ Normal(a + b * z(x), 1)
"""


def test_summaries_of_data_are_over_the_fitted_rows():
    x, y = X[:4], Y[:4]
    truth = stats.norm.logpdf([5, 2], [y.mean(), 0], [10 * y.std(ddof=1), 5]).sum()
    truth += stats.norm.logpdf(y, 5 + 2 * (x - x.mean()) / x.std(ddof=1)).sum()
    posterior = posterior_of(LINE, x=X, y=Y)
    assert log_density(posterior, a=5, b=2) == pytest.approx(truth)
    assert "mean(y) is 5.75." in posterior.bound.model.notes
    assert posterior.bound.model.parameters["a"].is_at_top


def test_they_stay_fixed_in_predictions():
    fit = chalkfit.fit(LINE, {"x": X, "y": Y})
    at_mean = chalkfit.predict(fit, at={"x": [X[:4].mean(), 50]}).to_dict()["responses"]["y"]["rows"][0]
    assert at_mean["expected"]["median"] == pytest.approx(np.median(fit.draws["a"]), abs=0.02)


def test_one_may_hold_another():
    posterior = posterior_of("data x, y\na ~ Flat()\ny ~ Normal(a, sum((x - mean(x))^2))", x=X, y=Y)
    assert log_density(posterior, a=0) == pytest.approx(stats.norm.logpdf(Y[:4], 0, 4 * X[:4].var()).sum())


def test_summaries_of_levels_count_each_level_once():
    text = """
    data g, w, y
    b[g] ~ Flat()
    weight[g] = w
    centre = mean(b[g])
    spread = sd(b)
    total = sum(b[g] * weight[g])
    scaled = centre * mean(weight[g])
    y ~ Normal(b[g] - centre, 1)
    """
    posterior = posterior_of(text, g=["a", "a", "a", "b", "c"], w=[1, 1, 1, 2, 6], y=[0, 0, 0, 0, 0])
    levels = np.array([1.0, 2, 9])
    found = dict(zip(posterior.readout.names, posterior.readout.values(levels[None])[0], strict=True))
    assert [found[name] for name in ("centre", "spread", "total", "scaled")] == pytest.approx([4, 19**0.5, 59, 12])
    assert posterior.gradient(levels[None])[0] == pytest.approx(np.array([9, 2, -5]) - 2)


GROUPS = {"g": ["a", "a", "a", "b"], "w": [1, 1, 1, 2], "y": np.array([1.0, 2, 3, 4])}
IN_GROUPS = "data g, w, y\nb[g] ~ Flat()\nmu = 2 * b[g]\nz[row] = mu * w\ny ~ Normal(b[g], 1)\n"


@pytest.mark.parametrize(
    ("summary", "expected"), [("sum((y - b[g])^2)", 1 + 0 + 1 + 9), ("sum(z[row])", 40), ("sum(b[g] / sum(w))", 1.8)]
)
def test_levels_beside_a_rows_own_values_are_taken_over_the_rows(summary, expected):
    readout = posterior_of(f"{IN_GROUPS}found = {summary}", **GROUPS).readout
    assert readout.values(np.array([[2.0, 7]]))[0, readout.names.index("found")] == pytest.approx(expected)


@pytest.mark.parametrize("summary", ["sum(b[g] * w) / sum(w)", "mean(mu)"])
def test_one_that_could_be_over_levels_or_rows_is_refused(summary):
    with pytest.raises(DataError, match="could count each g once, or each row"):
        posterior_of(f"{IN_GROUPS}found = {summary}", **GROUPS)


def test_doses_are_not_summed_over_the_measurements():
    text = "data t, dose, y\nk ~ Flat()\ndC/dt = -k * C\nC(0) = 0\nC += dose at t\ny ~ Normal(C / sum(dose), 1)"
    with pytest.raises(DataError, match="would miss the doses"):
        posterior_of(text, t=[0, 1, 2], dose=[5, 0, 0], y=[np.nan, 1, 1])


def test_a_mean_with_parameters_but_no_levels_is_over_the_rows():
    posterior = posterior_of("data x, y\na ~ Flat()\nrisk = mean(inv_logit(a * x))\ny ~ Normal(a, 1)", x=X, y=Y)
    assert posterior.readout.values(np.array([[0.3]]))[0, 1] == pytest.approx((1 / (1 + np.exp(-0.3 * X[:4]))).mean())


@pytest.mark.parametrize(
    ("summary", "says"), [("sd(x)", "too few values"), ("mean(log(x - 1))", "infinite or undefined")]
)
def test_one_that_has_no_value_is_refused(summary, says):
    with pytest.raises(DataError, match=says):
        posterior_of(f"data x, y\na ~ Flat()\ny ~ Normal(a + {summary}, 1)", x=[1], y=[2])


def test_where_cannot_use_one():
    with pytest.raises(OptionError, match="Write a number"):
        chalkfit.fit(LINE, {"x": X, "y": Y}, where="x < mean(x)")
