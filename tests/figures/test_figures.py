import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from figures.drawn import marked
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

import chalkfit
from chalkfit import OptionError, figures
from chalkfit.checks import Check
from chalkfit.figures.of_fit.arranging import arrange
from chalkfit.figures.of_fit.bands import bands_of
from chalkfit.prediction.draws import draws_of

EXAMPLES = Path(__file__).parents[2] / "examples"
LINE = 'data x = "dose (nM)"\ndata y\na ~ Normal(0, 10) unit "mV"\nb ~ Normal(0, 10)\ny ~ Normal(a + b * x, 2)'
X = np.linspace(0, 10, 12)
Y = 1 + 0.5 * X + np.random.default_rng(1).normal(0, 2, 12)
DESIGN = np.stack([np.ones(12), X], axis=1)
COVARIANCE = np.linalg.inv(DESIGN.T @ DESIGN / 4 + np.eye(2) / 100)
MEAN = COVARIANCE @ DESIGN.T @ Y / 4


def fit_line(method):
    return chalkfit.fit(LINE, {"dose (nM)": X, "y": Y}, method=method)


def example(name, **options):
    return chalkfit.fit(EXAMPLES / name / f"{name}.model", EXAMPLES / name / f"{name}.csv", **options)


@pytest.fixture(scope="module")
def line():
    return fit_line("mcmc")


def texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize("method", ["mcmc", "map", "grid"])
def test_the_bands_of_a_line_are_those_of_the_closed_form(method):
    result = fit_line(method)
    plan = arrange(result.bound)
    bands = bands_of(plan, plan.curve_for(np.arange(12), X), draws_of(result), 0.95)
    centre, sd = DESIGN @ MEAN, np.sqrt(np.einsum("ij,jk,ik->i", DESIGN, COVARIANCE, DESIGN))
    np.testing.assert_allclose(bands.centre, centre, atol=1e-5)
    # Four standard errors of the 2.5% quantile of 1,000 draws, in standard deviations.
    tolerance = 4 * np.sqrt(0.025 * 0.975 / 1000) / stats.norm.pdf(1.96)
    for band, width in ((bands.credible, sd), (bands.prediction, np.hypot(sd, 2))):
        assert np.abs((band - centre) / width - [[-1.96], [1.96]]).max() < tolerance


def prediction_band(likelihood, y):
    """Along X, for a model whose one parameter is all but fixed at 1."""
    result = chalkfit.fit(f"data x, y\na ~ Normal(1, 1e-6)\ny ~ {likelihood}", {"x": X, "y": y}, method="map")
    plan = arrange(result.bound)
    return bands_of(plan, plan.curve_for(np.arange(12), X), draws_of(result), 0.95).prediction


@pytest.mark.parametrize(
    ("likelihood", "truth"),
    [
        ("StudentT(3, a * x, 1)", stats.t(3, X)),
        ("Gamma(a + x, 2)", stats.gamma(1 + X, scale=0.5)),
        ("Normal(a * x, 2) where y > 0", stats.truncnorm(-X / 2, np.inf, X, 2)),
        ("Poisson(a + 5 * x)", stats.poisson(1 + 5 * X)),
    ],
)
def test_a_prediction_band_ends_at_the_quantiles_of_any_family(likelihood, truth):
    band = prediction_band(likelihood, np.arange(1, 13))
    error = 4 * np.sqrt(0.025 * 0.975 / 1000)  # Four standard errors of a share of 1,000 draws.
    for end, share in zip(band, [0.025, 0.975], strict=True):
        assert (truth.ppf(share - error) <= end).all() and (end <= truth.ppf(share + error)).all()


def test_the_edges_of_a_prediction_band_are_as_smooth_as_its_curve():
    scatter = prediction_band("StudentT(3, a * x, 1)", Y) - X
    assert np.ptp(scatter, axis=1).max() < 1e-4


def test_the_fit_shows_data_residuals_headers_and_labelled_bands(line):
    figure = figures.fit(line)
    main, below = figure.axes
    np.testing.assert_allclose(marked(main, "o"), np.stack([X, Y], axis=1))
    np.testing.assert_allclose(marked(below, "o")[:, 1], Y - DESIGN @ MEAN, atol=1e-5)
    assert {"dose (nM)", "y", "95% credible band", "95% prediction band", "posterior curves"} <= set(texts(figure))


def test_without_draws_the_figures_say_that_they_are_gaussian():
    result = fit_line("map")
    for figure in (figures.fit(result), figures.corner(result), figures.prior_posterior(result)):
        assert any("Gaussian" in text for text in texts(figure))
    with pytest.raises(OptionError, match="no chains"):
        figures.trace(result)


def test_a_figure_of_a_failed_fit_says_so(line):
    failed = replace(line, checks={"convergence": Check("fail", "")})
    for draw in (figures.fit, figures.corner, figures.trace, figures.ranks, figures.prior_posterior):
        assert failed.verdict in texts(draw(failed))


@pytest.mark.parametrize(("method", "tolerance"), [("grid", 0.03), ("map", 1e-3)])
def test_contours_are_the_ellipses_of_the_closed_form(method, tolerance):
    (ax,) = figures.contours(fit_line(method), "a", "b", masses=[0.9]).axes
    ring = ax.collections[1].get_paths()[0].vertices if method == "grid" else ax.lines[0].get_xydata()
    radii = np.sqrt(np.einsum("ij,jk,ik->i", ring - MEAN, np.linalg.inv(COVARIANCE), ring - MEAN))
    np.testing.assert_allclose(radii, np.sqrt(stats.chi2(2).ppf(0.9)), rtol=tolerance)
    assert ax.get_xlabel() == "a (mV)"


def test_divergences_are_marked_where_they_happened(line):
    diverging = np.zeros_like(line.draws["a"])
    diverging[2, 7] = 1
    troubled = replace(line, sampler_statistics={"diverging": diverging})
    corner = figures.corner(troubled)
    np.testing.assert_allclose(marked(corner.axes[1], "x"), [[line.draws["a"][2, 7], line.draws["b"][2, 7]]])
    assert "1 divergence" in texts(corner)
    assert marked(figures.trace(troubled).axes[0], "x")[0, 0] == 8


def test_ranks_show_a_chain_that_is_apart(line):
    apart = replace(line, draws={**line.draws, "a": line.draws["a"] + [[100], [0], [0], [0]]})
    heights = figures.ranks(apart, "a").axes[0].patches[0].get_data().values
    assert (heights[:15] == 0).all() and (heights[15:] > 0).all()


def test_zero_doses_and_limits_are_shown_on_log_axes():
    result = example("standard_curve", method="map")
    main, below = figures.fit(result).axes
    assert (main.get_xscale(), main.get_yscale(), below.get_ylabel()) == ("symlog", "log", "data / fit")
    assert main.get_xlim()[0] < 0 == main.get_xticks()[0]
    assert len(marked(main, "v")) == result.rows.censored_left > 0
    assert len(marked(main, "v")) + len(marked(main, "o")) == result.rows.used
    assert figures.fit(result, log_x=False, log_y=False).axes[0].get_xscale() == "linear"


def test_counts_out_of_trials_are_shares_and_the_trials_are_no_x():
    data = {"x": X, "n": np.arange(12) + 10, "k": np.arange(12)}
    result = chalkfit.fit("data n, x, k\na ~ Normal(0, 1)\nk ~ Binomial(n, inv_logit(a * x))", data, method="map")
    main = figures.fit(result).axes[0]
    np.testing.assert_allclose(marked(main, "o"), np.stack([X, data["k"] / data["n"]], axis=1))
    assert main.get_ylabel() == "k / n"


def test_several_predictors_and_likelihoods():
    model = "data x, w, y, v\nz = log(y)\na ~ Normal(0, 5)\nz ~ Normal(a * x + w, 1)\nv ~ Normal(a, 1)"
    result = chalkfit.fit(model, {"x": X, "w": Y, "y": np.exp(X + Y), "v": Y}, method="map")
    assert "fitted z = log(y)" in texts(figures.fit(result))
    assert "median of x" in figures.fit(result, x="w").caption
    assert "ECDF" in texts(figures.fit(result, "v"))
    assert "no curve along that" in figures.fit(result, x="v").caption
    with pytest.raises(OptionError, match='no column "u"'):
        figures.fit(result, x="u")


def test_the_band_of_an_ecdf_is_that_of_the_counts():
    y = np.random.default_rng(1).normal(size=400)
    result = chalkfit.fit("data y\nmu ~ Normal(0, 1e-6)\ny ~ Normal(mu, 1)", {"y": y})
    edge = figures.fit(result).axes[0].collections[0].get_paths()[0].vertices
    x = edge[np.abs(edge[:, 0]).argmin(), 0]
    ends = edge[edge[:, 0] == x, 1]
    expected = np.array(stats.binom(400, stats.norm.cdf(x)).interval(0.95)) / 400
    np.testing.assert_allclose([ends.min(), ends.max()], expected, atol=2.5 / 400)


@pytest.mark.parametrize("side", ["left", "right"])
def test_censored_data_from_the_model_stay_in_their_band(side):
    rng = np.random.default_rng(2)
    true, limit = rng.normal(size=150), rng.normal(size=150)
    is_cut = true < limit if side == "left" else true > limit
    model = f"data y, cut\nmu ~ Normal(0, 1)\ny ~ Normal(mu, 1) censored {side} if cut == 1"
    result = chalkfit.fit(model, {"y": np.where(is_cut, limit, true), "cut": is_cut * 1}, method="map")
    main = figures.fit(result).axes[0]
    points = main.lines[0].get_xydata()
    central = points[np.abs(points[:, 0]) < 0.8]
    assert np.mean([path.contains_points(central) for path in main.collections[0].get_paths()]) > 0.9
    assert len(marked(main, "<" if side == "left" else ">")) == is_cut.sum()


def test_many_groups_get_panels_and_intervals():
    group, x = np.arange(200).repeat(3), np.tile([0.0, 1, 2], 200)
    model = "data g, x, y\na[g] ~ Normal(0, 5)\nb ~ Normal(0, 5)\ny ~ Normal(a[g] + b * x, 1)"
    result = chalkfit.fit(model, {"g": group, "x": x, "y": np.sin(group) + x}, method="map")
    figure = figures.fit(result)
    assert len(figure.axes) == 21 and len(marked(figure.axes[-1], "o")) == 600
    assert "20 of the 200" in figure.caption
    ends = np.array(figures.intervals(result, "a").axes[0].collections[0].get_segments())[:, :, 0]
    expected = [(e.lower, e.upper) for name, e in result.estimates.items() if name != "b"]
    np.testing.assert_allclose(np.sort(ends, axis=0), np.sort(expected, axis=0))
    with pytest.raises(OptionError, match="limit of 12"):
        figures.corner(result, "a")


def test_very_many_rows_become_a_density_that_keeps_an_outlier():
    x, y = np.random.default_rng(1).normal(size=(2, 50_000))
    y[0] = 30
    figure = figures.scatter(chalkfit.explore({"x": x, "y": y}))
    (mesh,), alone = figure.findobj(QuadMesh), marked(figure.axes[0], "o")
    assert mesh.get_array().sum() + len(alone) == 50_000 and 30 in alone[:, 1]
    assert len(figures.render(figure)["svg"]) < 200_000


def test_a_prior_is_drawn_at_its_true_density():
    found = chalkfit.priors("a ~ Gamma(3, 2)\nb ~ Normal(0, 1) where b > 1\nc ~ Flat()")
    axes = figures.priors(found).axes
    for ax, truth in zip(axes, [stats.gamma(3, scale=0.5), stats.truncnorm(1, np.inf)], strict=False):
        x, density = ax.lines[0].get_data()
        np.testing.assert_allclose(density, truth.pdf(x), atol=1e-9)
    assert not axes[2].lines
    with pytest.raises(OptionError, match="takes data"):
        figures.prior_curves(found)


def test_figures_draw_on_given_axes_and_nowhere_else(line):
    data = {"dose (nM)": X, "y": Y}
    priors, table = chalkfit.priors(LINE, data), chalkfit.explore(data)
    calls = [
        (figures.fit, line),
        (figures.contours, line, "a", "b"),
        (figures.intervals, line, ["a", "b"]),
        (figures.prior_posterior, line, "a"),
        (figures.priors, priors, "a"),
        (figures.prior_curves, priors),
        (figures.prior_ecdfs, priors),
        (figures.scatter, table),
        (figures.ecdf, table, "y"),
    ]
    for draw, *arguments in calls:
        figure = Figure()
        given, other = figure.subplots(2)
        assert draw(*arguments, ax=given) is figure
        assert given.has_data() and not other.has_data() and len(figure.axes) == 2 and not figure.legends


def test_threads_give_the_same_bytes_and_change_no_setting(line):
    settings = dict(dict.items(matplotlib.rcParams))
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(lambda _: figures.render(figures.fit(line), ["svg", "png", "pdf"]), range(3))
    assert all(files == first for files in others)
    assert dict(dict.items(matplotlib.rcParams)) == settings


def test_jupyter_shows_a_figure_without_pyplot():
    script = (
        "import sys, chalkfit; from chalkfit import figures; "
        "png, _ = figures.ecdf(chalkfit.explore({'x': [1, 2]}))._repr_png_(); "
        "assert png.startswith(b'\\x89PNG') and 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_wrong_name_is_explained(line):
    with pytest.raises(OptionError, match="no 'aa' to draw, only a and b"):
        figures.corner(line, "aa")
    with pytest.raises(OptionError, match="two different"):
        figures.contours(line, "a", "a")
    with pytest.raises(OptionError, match="Stan program"):
        figures.fit(replace(line, bound=None))


def test_large_close_values_get_a_round_offset():
    x = 9192631770 + np.linspace(-500, 500, 20)
    text = "data x, y\nc ~ Normal(9192631770, 500)\ny ~ Normal(x - c, 30)"
    figure = figures.fit(chalkfit.fit(text, {"x": x, "y": np.linspace(-500, 500, 20)}))
    figures.render(figure, ["png"])
    assert figure.axes[-1].xaxis.get_major_formatter().offset > 9e9
