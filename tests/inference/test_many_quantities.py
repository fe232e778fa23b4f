"""Thousands of derived quantities are right, and need little more memory than their draws."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats
from support import ERRORS

import chalkfit
from chalkfit import capacity

WELLS = "data well, t, k\nrate ~ Gamma(2, 1)\nexpected[well] = rate * t\nk ~ Poisson(rate * t)"
# Beside the draws that are kept: a dozen blocks, which do not grow with the model.
WORKING_BYTES = 200e6


def wells(count):
    t = np.linspace(1, 3, count)
    return {"well": np.arange(count), "t": t, "k": np.random.default_rng(0).poisson(5 * t)}


def fit_within_memory(model, data, **options):
    tracemalloc.start()
    try:
        fit = chalkfit.fit(model, data, **options)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < WORKING_BYTES + 2 * sum(draws.nbytes for draws in fit.draws.values())
    return fit


@pytest.mark.parametrize(("method", "count"), [("exact", 1536), ("mcmc", 1536), ("map", 1536), ("grid", 30)])
def test_a_quantity_for_each_well(method, count):
    data = wells(count)
    fit = fit_within_memory(WELLS, data, method=method)
    shape, rate = 2 + data["k"].sum(), 1 + data["t"].sum()
    found = [fit.estimates[f"expected[{well}]"] for well in range(count)]
    np.testing.assert_allclose([e.map for e in found], data["t"] * (shape - 1) / rate, rtol=1e-6)
    np.testing.assert_allclose([e.map_sd for e in found], data["t"] * np.sqrt(shape - 1) / rate, rtol=1e-4)
    if method != "map":
        truth = stats.gamma(shape, scale=1 / rate)
        noise = ERRORS * truth.std() / np.sqrt(found[0].ess or 4000)
        np.testing.assert_allclose([e.mean for e in found] / data["t"], truth.mean(), atol=noise)
        np.testing.assert_allclose([e.sd for e in found] / data["t"], truth.std(), atol=noise)


def test_many_definitions_that_build_on_each_other():
    lines = [f"d{n + 1} = d{n} + rate" for n in range(1, 200)]
    model = "\n".join(["data k", "rate ~ Gamma(2, 1)", "k ~ Poisson(rate)", "d1 = 1 * rate", *lines])
    fit = fit_within_memory(model, {"k": [3, 4, 5, 6]})
    means = [fit.estimates[f"d{n}"].mean / n for n in range(1, 201)]
    np.testing.assert_allclose(means, 20 / 5, atol=ERRORS * np.sqrt(20) / 5 / np.sqrt(4000))


def test_contrasts_of_many_groups():
    y = np.random.default_rng(0).normal(size=1200)
    model = "data g, y\nm[g] ~ Normal(0, 3)\nd[g] = m[g] - m[0]\ny ~ Normal(m[g], 1)"
    fit = fit_within_memory(model, {"g": np.arange(1200), "y": y})
    found = [fit.estimates[f"d[{g}]"] for g in range(1, 1200)]
    np.testing.assert_allclose([e.map for e in found], 0.9 * (y[1:] - y[0]), atol=1e-9)
    np.testing.assert_allclose([e.map_sd for e in found], np.sqrt(1.8), rtol=1e-6)
    assert fit.log_evidence == pytest.approx(stats.norm(0, np.sqrt(10)).logpdf(y).sum())


@pytest.mark.parametrize(
    ("prior", "k", "mode"),
    [("Beta(2, 3)", 4, 5 / 13), ("Uniform(0, 1)", 0, 0), ("Uniform(0, 1)", 10, 1), ("Beta(0.5, 0.5)", 0, None)],
)
def test_the_mode_of_a_closed_form_is_the_one_that_the_search_finds(prior, k, mode):
    model = f"data k\np ~ {prior}\nhalf = p / 2\nk ~ Binomial(10, p)"
    exact, searched = (chalkfit.fit(model, {"k": [k]}, method=method).estimates for method in ("exact", "map"))
    assert exact["p"].map == pytest.approx(mode)
    for name in ("p", "half"):
        ours, theirs = (np.array([e[name].map, e[name].map_sd], float) for e in (exact, searched))
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


def test_more_values_than_can_be_kept_are_refused():
    with pytest.raises(chalkfit.ChalkfitError, match="at most 20,000"):
        chalkfit.fit(WELLS, wells(capacity.QUANTITIES_WITH_DRAWS))
    with pytest.raises(chalkfit.ChalkfitError, match="Ask for at most 40,000"):
        chalkfit.fit(WELLS, wells(999), method="mcmc", draws=64_000)
