"""Intervals and thresholds in the tasks that follow a fit."""

import numpy as np
import pytest
from matplotlib.collections import LineCollection

import chalkfit
from chalkfit import figures
from chalkfit.errors import DataError

MODEL = "data x, first, last\nslope ~ Normal(0, 5)\nfirst to last ~ Normal(slope * x, 1) unit 'days'"
X = np.arange(1.0, 13)
FIRST = np.floor(2 * X + np.random.default_rng(0).normal(size=12))
DATA = {"x": X, "first": FIRST, "last": np.r_[FIRST[:-1] + 1, np.nan]}


@pytest.fixture(scope="module")
def fit():
    return chalkfit.fit(MODEL, DATA)


def test_the_output_counts_intervals(fit):
    assert "11 of them between two limits, 1 of them above a limit" in " ".join(str(fit).split())


def test_intervals_are_drawn_from_end_to_end(fit):
    main = figures.fit(fit).axes[0]
    (bars,) = (item for item in main.collections if isinstance(item, LineCollection))
    np.testing.assert_array_equal(np.array(bars.get_segments())[:, :, 1], np.c_[FIRST, FIRST + 1][:-1])
    assert main.get_ylabel() == "first to last (days)"


def test_an_unknown_is_read_from_both_ends(fit):
    unknowns = chalkfit.predict(fit, unknowns={"first": [11.5], "last": [12.5]}).to_dict()["unknowns"]
    assert unknowns[0]["lower"] < 6 < unknowns[0]["upper"] < 7.5


def test_other_low_ends_are_other_data(fit):
    other = chalkfit.fit(MODEL, DATA | {"first": np.r_[FIRST[0] - 1, FIRST[1:]]})
    with pytest.raises(DataError, match="between"):
        chalkfit.compare({"one": fit, "other": other})


def test_a_row_with_an_open_end_is_no_summary_row():
    ends = {"x": [1, 1, 1, 1, 1], "first": [1, 2, 4, 9, 16], "last": [3, 5, 7, 12, np.nan]}  # 16 is their sum
    assert chalkfit.fit(MODEL, ends, method="map").rows.used == 5


def test_ties_under_an_infinite_density_fail():
    t = np.round(20 + 10 * np.random.default_rng(3).weibull(0.6, 60))
    fit = chalkfit.fit("data t\ng ~ Uniform(0, 50)\nk ~ LogNormal(0, 1)\nt ~ Weibull(k, 10, shift=g)", {"t": t})
    assert fit.status == "fail"
    assert "clings to t = 20" in fit.checks["boundary"].message
