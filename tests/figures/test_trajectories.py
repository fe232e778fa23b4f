"""Figures and reports of models with states, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

import chalkfit
from chalkfit import OptionError, figures
from chalkfit.binding import bind
from chalkfit.checks import Check
from chalkfit.figures.of_fit.arranging import arrange
from chalkfit.figures.places import places_on
from chalkfit.figures.scales import Scale
from chalkfit.language import parse_model
from chalkfit.report.methods import methods
from chalkfit.tables import csv_text, table_of

# Doses from the table, after a lag; repeated ones; and a pulse far shorter than the gap between any two places.
MODEL = """data id, dose, supply, y
data t unit "h"
k ~ LogNormal(0.1 to 0.4)
lag ~ Normal(0.5, 0.02)
dA/dt = ifelse(17 < t < 17.001, 1000 * supply, 0) - k * A unit "$mg$"
A(0) = 0
A += dose at t + lag within id
A += 2 at 10 to 14 every 4
C = A / 2 unit "mg/L"
y ~ LogNormal(log(C), 0.05)"""
DOSES = {"a": {2: 10, 6: 5}, "b": {3: 20}}
RUNS = [("a", 1), ("a", 8), ("b", 1)]
TIMES = [4, 5, 8, 12, 16, 20]


def jumps(name, supply, lag):
    return {time + lag: amount for time, amount in DOSES[name].items()} | {10: 2, 14: 2, 17.0005: supply}


def amount(times, run, k, lag):
    """The pulse counts as a dose at its middle."""
    return sum(size * np.exp(-k * (times - time)) * (times > time) for time, size in jumps(*run, lag).items())


def table():
    rows = [(name, time, size, None, None) for name, own in DOSES.items() for time, size in own.items()]
    rows += [(run[0], time, None, run[1], amount(time, run, 0.2, 0.5) / 2) for run in RUNS for time in TIMES]
    return dict(zip(["id", "t", "dose", "supply", "y"], map(list, zip(*rows, strict=True)), strict=True))


@pytest.fixture(scope="module")
def fit():
    return chalkfit.fit(MODEL, table(), method="map")


def lines_of(ax, width):
    return [line.get_xydata().T for line in ax.lines if line.get_linewidth() == width and line.get_linestyle() == "-"]


def assert_follows(line, run, fit, factor):
    """Between its places too, and so with an upright jump at each dose."""
    k, lag = (fit.estimates[name].map for name in ("k", "lag"))
    beside = np.add.outer(list(jumps(*run, lag)), [-1e-3, 1e-3]).ravel()
    times = np.append(np.linspace(0.003, 19.993, 1000), beside)
    truth = factor * amount(times, run, k, lag)
    assert (line[0][0], line[0][-1]) == (0, 20)
    np.testing.assert_allclose(np.interp(times, *line), truth, atol=0.003 * truth.max())


@pytest.mark.parametrize("is_log", [False, True])
def test_each_trajectory_is_drawn_from_its_start_with_its_jumps(fit, is_log):
    ax = figures.fit(fit, log_y=is_log).axes[0]
    for line, run in zip(lines_of(ax, 1.5), RUNS, strict=True):
        assert_follows(line, run, fit, factor=np.exp(0.05**2 / 2) / 2)
        assert line[1].max() < ax.get_ylim()[1]
    # The zero before the first dose does not stretch a log axis.
    assert not is_log or ax.get_ylim()[0] > 0.1


def test_a_drawn_curve_jumps_at_its_own_time(fit):
    drawn = lines_of(figures.fit(fit).axes[0], 0.45)
    firsts = [np.argmax(y > 0) for _, y in drawn]
    assert len(set(firsts)) > len(RUNS)
    assert all(x[first] - x[first - 1] < 1e-6 for (x, _), first in zip(drawn, firsts, strict=True))


def test_states_and_definitions_are_drawn_with_their_units(fit):
    figure = figures.states(fit, ["A", "C"])
    assert [ax.get_ylabel() for ax in figure.axes] == [r"A (\$mg\$)", "C (mg/L)"]
    for ax, factor in zip(figure.axes, [1, 0.5], strict=True):
        for line, run in zip(lines_of(ax, 1.3), RUNS, strict=True):
            assert_follows(line, run, fit, factor)


def test_the_band_of_a_state_is_that_of_its_closed_form(fit):
    ax = Figure().add_subplot()
    figures.states(fit, groups="supply 1, id b", ax=ax)
    x, y = ax.collections[0].get_paths()[0].vertices.T
    covariance = [[fit.covariance[a][b] for b in ("k", "lag")] for a in ("k", "lag")]
    draws = np.random.default_rng(0).multivariate_normal([fit.estimates[n].map for n in ("k", "lag")], covariance, 4000)
    truth = np.array([amount(20, RUNS[2], *draw) for draw in draws])
    # Four standard errors of the 2.5% quantile of 600 draws are 0.44 standard deviations.
    np.testing.assert_allclose(np.unique(y[x == 20]), np.quantile(truth, [0.025, 0.975]), atol=0.5 * truth.std())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": "k"}, "Choose from A and C"),
        ({"names": []}, "Name at least one"),
        ({"groups": "c"}, "no trajectory 'c'"),
        ({"names": ["A", "C"], "ax": Figure().add_subplot()}, "takes one state"),
    ],
)
def test_what_cannot_be_drawn_is_refused(fit, options, message):
    with pytest.raises(OptionError, match=message):
        figures.states(fit, **options)


def test_each_trajectory_of_the_priors_is_among_its_own_rows():
    figure = figures.prior_curves(chalkfit.priors(MODEL, table()))
    for ax, run in zip(figure.axes, RUNS, strict=True):
        (points,) = (line.get_ydata() for line in ax.lines if line.get_marker() == "o")
        np.testing.assert_allclose(points, amount(np.array(TIMES), run, 0.2, 0.5) / 2)


@pytest.mark.parametrize(
    ("times", "line", "x", "groups"),
    [([1, 2, 3], "", "t", 12), ([1, 2, 3], "each[t] = 2 * k * t", "t", 12), ([1, 2], "", "L", 2), ([1], "", "L", 1)],
)
def test_the_time_is_x_unless_there_is_no_time_course(times, line, x, groups):
    model = f"data t, L, y\nk ~ HalfNormal(1)\ndX/dt = -k * L * X\nX(0) = 1\ny ~ Normal(X, 1)\n{line}"
    t, doses = (values.ravel() for values in np.meshgrid(times, np.arange(1, 13)))
    plan = arrange(bind(parse_model(model), table_of({"t": t, "L": doses, "y": 0 * t})))
    assert (plan.x, len(plan.groups), plan.held) == (x, groups, ())


@pytest.mark.parametrize("curve", [lambda x: np.sin(120 * x), lambda x: np.exp(-(((x - 0.3) / 0.01) ** 2)), np.sqrt])
def test_places_follow_a_curve_where_it_bends(curve):
    places, fine = places_on(Scale(0, 1), 90, lambda x: curve(x)[None]), np.linspace(0.001, 1, 20_001)
    assert np.abs(np.interp(fine, places, curve(places)) - curve(fine)).max() < 0.002 * np.ptp(curve(fine))
    assert len(places) < 13 * 90  # It stopped because it was close enough, before its budget was spent.


def test_a_straight_line_needs_no_further_places():
    assert len(places_on(Scale(0, 1), 90, lambda x: np.array([3 * x, 0 * x, x * np.nan]))) == 90


def test_the_methods_give_the_mechanism_and_the_solver(fit):
    text = methods(replace(fit, checks={"solver": Check("ok", "", {})}))[1].text
    assert "followed dA/dt = ifelse(17 < t < 17.001, 1000 * supply, 0) - k * A, from A(0) = 0." in text
    assert "Doses of dose were added to A at t + lag within id, as listed in the data." in text
    assert f"tolerance of {fit.bound.layout.solving.precision.tolerance:g}, which was checked" in text
    assert "which was checked" not in methods(replace(fit, checks={}))[1].text


def test_the_command_draws_states_on_request(command, tmp_path):
    (tmp_path / "m.model").write_text(MODEL)
    (tmp_path / "d.csv").write_text(csv_text(table()))
    words = ["fit", str(tmp_path / "m.model"), str(tmp_path / "d.csv"), "--method", "map"]
    out = ["--out", str(tmp_path / "out")]
    assert "Add --out" in command(*words, "--states").output
    assert "Choose from A and C" in command(*words, *out, "--state", "B").output
    assert not (tmp_path / "out").exists()
    command(*words, *out, "--state", "C")
    assert (tmp_path / "out" / "figures" / "states.svg").exists()
    assert "C against t (h)" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
