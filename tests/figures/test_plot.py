"""What `chalkfit.plot` draws."""

import numpy as np
import pytest
from figures.drawn import marked
from figures.overlaps import clipped_texts, overlapping_texts
from matplotlib.figure import Figure
from scipy import stats

import chalkfit
from chalkfit import OptionError, figures

RNG = np.random.default_rng(0)
TREATMENTS = ["Control", "Low", "High"]
LITTER = np.arange(12).repeat([3, 5] * 6)
PUPS = {
    "litter": LITTER,
    "treatment": np.repeat(TREATMENTS, 16),
    "dose": np.repeat([0, 1, 5], 16),
    "sex": np.tile(["male", "female"], 24),
    "minute": RNG.permutation(48),
    "weight": 6 - 0.5 * (LITTER // 4) + RNG.normal(0, 0.3, 12)[LITTER] + RNG.normal(0, 0.2, 48),
}
NESTED = """data litter, treatment, weight
mu[treatment] ~ Normal(6, 2)
a[litter] ~ Normal(mu[treatment], 0.3)
weight ~ Normal(a[litter], 0.2)"""

T = np.tile(np.arange(5.0).repeat(3), 2)
DECAY = {"drug": np.repeat(["A", "B"], 15), "t": T, "y": np.exp(-np.repeat([0.5, 1], 15) * T) + RNG.normal(0, 0.05, 30)}


@pytest.fixture(scope="module")
def pups():
    return chalkfit.fit(NESTED, PUPS, method="map")


@pytest.fixture(scope="module")
def decay():
    model = "data drug, t, y\nk[drug] ~ LogNormal(0, 1)\ny ~ Normal(exp(-k[drug] * t), 0.05)"
    return chalkfit.fit(model, DECAY, method="map")


def lines(ax, width):
    return [line.get_xydata() for line in ax.lines if line.get_linewidth() == width and line.get_marker() == "None"]


def heights(ax, width):
    """Of level lines, each of which has two ends and a gap."""
    return np.concatenate(lines(ax, width))[::3, 1]


def ticks(ax):
    return [label.get_text() for label in ax.get_xticklabels()]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def bars(ax):
    return np.array([segment for one in ax.containers for segment in one.lines[2][0].get_segments()])[:, :, 1]


def modes(fit, name):
    return np.array([estimate.map for own, estimate in fit.estimates.items() if own.startswith(f"{name}[")])


def test_a_nested_design_shows_its_treatments_with_their_closed_form_intervals(pups):
    (ax,) = figures.fit(pups).axes
    assert ticks(ax) == TREATMENTS
    np.testing.assert_allclose(heights(ax, 0.9), modes(pups, "a"))
    sizes = np.bincount(LITTER)
    weights = (1 / (0.3**2 + 0.2**2 / sizes)).reshape(3, 4)
    means = (np.bincount(LITTER, PUPS["weight"]) / sizes).reshape(3, 4)
    precision = weights.sum(axis=1) + 1 / 4
    centre = ((weights * means).sum(axis=1) + 6 / 4) / precision
    np.testing.assert_allclose(heights(ax, 1.5), centre, atol=1e-5)
    boxes = [path.vertices[:, 1] for path in ax.collections[1].get_paths()]
    ends = np.array([(box.min(), box.max()) for box in boxes])
    # Four standard errors of the 2.5% quantile of 1,000 draws, in standard deviations.
    np.testing.assert_allclose((ends - centre[:, None]) * precision[:, None] ** 0.5, [[-1.96, 1.96]] * 3, atol=0.34)


def test_a_dose_that_acts_through_the_litters_goes_along_x():
    model = """data litter, dose, weight
b ~ Normal(0, 1)
a[litter] ~ Normal(6 + b * dose, 0.3)
weight ~ Normal(a[litter], 0.2)"""
    fit = chalkfit.fit(model, PUPS, method="map")
    ax = figures.fit(fit).axes[0]
    ((x, y),) = (line.T for line in lines(ax, 1.5))
    np.testing.assert_allclose(y, 6 + fit.estimates["b"].map * x)
    np.testing.assert_allclose(marked(ax, "_"), np.column_stack([np.repeat([0, 1, 5], 4), modes(fit, "a")]))


@pytest.mark.parametrize(
    "wells",
    [
        "k[well] ~ LogNormal(log(K[strain]), 0.2)\nrate = k[well]",
        "z[well] ~ Normal(0, 1)\ns ~ LogNormal(-2, 0.1)\nrate = K[strain] * exp(s * z[well])",
    ],
)
def test_wells_are_thin_lines_around_the_typical_curve_of_their_strain(wells):
    model = f"data well, strain, t, y\nK[strain] ~ LogNormal(0, 1)\n{wells}\ny ~ Normal(exp(-rate * t), 0.05)"
    data = {"strain": DECAY["drug"], "well": np.tile(np.arange(3), 10) + np.repeat([0, 3], 15), "t": T, "y": DECAY["y"]}
    fit = chalkfit.fit(model, data, method="map")
    ax = figures.fit(fit).axes[0]
    assert len(lines(ax, 0.6)) == 6
    for line, rate in zip(lines(ax, 1.5), modes(fit, "K"), strict=True):
        np.testing.assert_allclose(line[:, 1], np.exp(-rate * line[:, 0]))
    assert [ax.get_title() for ax in chalkfit.plot(fit, panels="well").axes[:6]] == [f"well {n}" for n in range(6)]


def test_any_column_can_have_the_axis_the_colours_or_the_panels(pups):
    figure = chalkfit.plot(pups, x="sex", panels="treatment", colour=False, order=["High", "female"])
    assert [ax.get_title() for ax in figure.axes] == ["High", "Control", "Low"]
    x, y = marked(figure.axes[0], "o").T
    assert ticks(figure.axes[0]) == ["female", "male"]
    np.testing.assert_allclose(y[x < 0.5], PUPS["weight"][33::2])

    ax = chalkfit.plot(pups, x="minute", colour="sex").axes[0]
    np.testing.assert_allclose(marked(ax, "s"), np.column_stack([PUPS["minute"], PUPS["weight"]])[1::2])
    np.testing.assert_allclose(marked(ax, "_")[:, 1], modes(pups, "a")[LITTER])
    assert legend(chalkfit.plot(pups, colour="minute"))[:2] == ["minute 0 to 11", "minute 12 to 23"]


def test_a_curve_that_the_colours_share_is_drawn_once_and_has_none_of_them():
    fit = chalkfit.fit("data t, y\nk ~ LogNormal(0, 1)\ny ~ Normal(exp(-k * t), 0.1)", DECAY, method="map")
    (line,) = (
        line
        for line in chalkfit.plot(fit, colour="drug").axes[0].lines
        if line.get_linewidth() == 1.5 and line.get_marker() == "None"
    )
    assert line.get_color() == "#222222"


def test_where_shows_some_rows_of_the_whole_fit(decay):
    ax = chalkfit.plot(decay, where='drug == "B" and t < 4').axes[0]
    ((x, y),) = (line.T for line in lines(ax, 1.5))
    np.testing.assert_allclose(y, np.exp(-modes(decay, "k")[1] * x))
    np.testing.assert_allclose(marked(ax, "o")[:, 1], DECAY["y"][15:27])


@pytest.mark.parametrize(("points", "spread"), [("sd", stats.tstd), ("sem", stats.sem)])
def test_means_have_the_bars_of_their_replicates(decay, points, spread):
    figure = chalkfit.plot(decay, points=points)
    sets = DECAY["y"].reshape(10, 3)
    np.testing.assert_allclose(
        bars(figure.axes[0]), sets.mean(axis=1)[:, None] + np.outer(spread(sets, axis=1), [-1, 1])
    )
    assert f"means ± {points.upper()} (n = 3)" in figure.caption


def test_the_pups_of_a_litter_count_once_in_a_mean(pups):
    figure = chalkfit.plot(pups, points="sem")
    litters = (np.bincount(LITTER, PUPS["weight"]) / np.bincount(LITTER)).reshape(3, 4)
    expected = litters.mean(axis=1)[:, None] + np.outer(stats.sem(litters, axis=1), [-1, 1])
    np.testing.assert_allclose(bars(figure.axes[0]), expected)
    assert "(n = 4). Each litter counts once" in figure.caption


def test_of_nested_replicates_the_outermost_count_in_a_mean():
    model = """data treatment, day, sex, weight
mu[treatment] ~ Normal(6, 2)
a[day] ~ Normal(mu[treatment], 0.3)
b[day, sex] ~ Normal(a[day], 0.1)
weight ~ Normal(b[day, sex], 0.2)"""
    fit = chalkfit.fit(model, PUPS | {"day": LITTER}, method="map")
    assert "(n = 4). Each day counts once" in chalkfit.plot(fit, points="sem").caption
    crossed = model.replace("b[day, sex] ~ Normal(a[day]", "b[sex] ~ Normal(m").replace(
        "(b[day, sex]", "(a[day] + b[sex]"
    )
    fit = chalkfit.fit(crossed + "\nm ~ Normal(0, 1)", PUPS | {"day": LITTER}, method="map")
    assert "(n = 4). Each day counts once" in chalkfit.plot(fit, points="sem").caption


@pytest.mark.parametrize(("index", "count"), [("treatment, mouse", 0), ("mouse", 4)])
def test_only_replicates_that_share_a_parameter_are_joined_as_pairs(index, count):
    model = f"""data treatment, mouse, weight
mu[treatment] ~ Normal(6, 2)
s ~ LogNormal(-1, 0.1)
d[{index}] ~ Normal(0, s)
weight ~ Normal(mu[treatment] + d[{index}], 0.2)"""
    fit = chalkfit.fit(model, PUPS | {"mouse": LITTER % 4}, method="map")
    assert len(lines(figures.fit(fit).axes[0], 0.5)) == count


def test_replicates_with_a_limit_among_them_have_no_mean():
    data = {"x": [1, 1, 2, 2], "y": ["<1", "1.5", "2", "3"]}
    fit = chalkfit.fit("data x, y\na ~ Normal(0, 5)\ny ~ Normal(a * x, 1)", data, method="map")
    ax = chalkfit.plot(fit, points="sd").axes[0]
    assert marked(ax, "o").tolist() == [[2, 2.5], [1, 1.5]] and marked(ax, "v").tolist() == [[1, 1]]


def test_a_log_axis_leaves_out_what_it_cannot_show_and_says_so(decay):
    count = (DECAY["y"] <= 0).sum()
    figure = chalkfit.plot(decay, log_y=True)
    ax = figure.axes[0]
    assert count > 1 and len(marked(ax, "o")) + len(marked(ax, "s")) == 30 - count
    assert f"{count} points ≤ 0 not shown" in legend(figure) and f"{count} points" in figure.notes[0]
    # A mean still takes them in.
    means = DECAY["y"].reshape(10, 3).mean(axis=1)
    np.testing.assert_allclose(
        bars(chalkfit.plot(decay, log_y=True, points="sd").axes[0]).mean(axis=1), means[means > 0]
    )


def test_ranges_labels_and_size_are_exactly_those_given(decay):
    labels = {"x_label": "$5 to $6", "y_label": "share", "title": "Decay"}
    figure = chalkfit.plot(decay, x_range="1 to 9", y_range=(0, None), size="85x60", **labels)
    (ax,) = figure.axes
    assert ax.get_xlim() == (1, 9) and ax.get_ylim()[0] == 0 and lines(ax, 1.5)[0][-1, 0] == 9
    assert (ax.get_xlabel(), ax.get_ylabel()) == (r"\$5 to \$6", "share")
    assert f"{((T < 1) | (DECAY['y'] < 0)).sum()} points beyond" in figure.caption
    np.testing.assert_allclose(figure.get_size_inches() * 25.4, [85, 60])
    assert overlapping_texts(figure) == [] and clipped_texts(figure) == []


def test_a_falling_range_reverses_the_axis_of_the_residuals_too(decay):
    assert [ax.get_xlim() for ax in chalkfit.plot(decay, x_range=(4, 0)).axes] == [(4, 0)] * 2


def test_levels_are_compared_at_the_median_of_a_covariate():
    model = (
        "data sex, minute, weight\nm[sex] ~ Normal(6, 2)\nb ~ Normal(0, 1)\nweight ~ Normal(m[sex] + b * minute, 0.4)"
    )
    fit = chalkfit.fit(model, PUPS, method="map")
    figure = chalkfit.plot(fit, x="sex", points="sd")
    level = [line.get_ydata()[::3] for line in figure.axes[0].lines if line.get_solid_capstyle() == "butt"]
    np.testing.assert_allclose(np.concatenate(level), modes(fit, "m") + 23 * fit.estimates["b"].map)
    np.testing.assert_allclose(bars(figure.axes[0]).mean(axis=1), PUPS["weight"].reshape(-1, 2).mean(axis=0))


def test_switches_take_things_away(decay):
    bare = chalkfit.plot(decay, bands=False, thin_curves=False, residuals=False, points="none")
    (ax,) = bare.axes
    assert len(ax.lines) == 2 and not any(one.get_paths() for one in ax.collections)
    assert legend(bare) == ["drug A", "drug B", "best fit"] and "band" not in bare.caption
    assert [name for name in legend(chalkfit.plot(decay, bands="credible", level=0.8)) if "band" in name] == [
        "80% credible band (Gaussian)"
    ]
    assert not chalkfit.plot(decay, legend=False).legends


def test_parts_follow_their_formulas_and_one_that_is_subtracted_points_down():
    x = np.linspace(-4, 4, 40)
    model = """data x, y
a ~ Normal(0, 9)
b ~ Normal(0, 9)
line = a * exp(-x^2)
background = b * (9 + x)
y ~ Normal(background - line, 0.1)"""
    fit = chalkfit.fit(model, {"x": x, "y": 9 + x - 3 * np.exp(-(x**2))}, method="map")
    figure = chalkfit.plot(fit, parts=True)
    background, line = lines(figure.axes[0], 1.2)
    np.testing.assert_allclose(background[:, 1], fit.estimates["b"].map * (9 + background[:, 0]))
    np.testing.assert_allclose(line[:, 1], -fit.estimates["a"].map * np.exp(-(line[:, 0] ** 2)))
    assert figure.axes[0].get_ylim()[0] < line[:, 1].min() and {"background", "−line"} <= set(legend(figure))


LIVES, ENDS, AGE = RNG.weibull(1.5, 80) * 20, RNG.uniform(5, 40, 80), RNG.normal(size=80)
TRIAL = {"arm": np.repeat(["A", "B"], 40), "age": AGE, "weeks": np.minimum(LIVES, ENDS), "died": (LIVES < ENDS) * 1}
SURVIVAL = "data arm, age, weeks, died\ns[arm] ~ LogNormal(3, 1)\nweeks ~ Weibull(1.5, {}) censored right if died == 0"


def test_censored_times_get_survival_curves_over_kaplan_meier_steps():
    fit = chalkfit.fit(SURVIVAL.format("s[arm]"), TRIAL, method="map")
    (ax,) = figures.fit(fit).axes
    for n, rows in enumerate(np.arange(80).reshape(2, 40)):
        (t, fitted), (at, steps) = lines(ax, 1.5)[n].T, lines(ax, 0.9)[n].T
        np.testing.assert_allclose(fitted, stats.weibull_min(1.5, scale=modes(fit, "s")[n]).sf(t))
        censored = stats.CensoredData.right_censored(TRIAL["weeks"][rows], TRIAL["died"][rows] == 0)
        np.testing.assert_allclose(steps, stats.ecdf(censored).sf.evaluate(at), atol=1e-12)
    assert len(marked(ax, "|")) == (TRIAL["died"] == 0).sum()
    assert chalkfit.plot(fit, survival=False).axes[0].get_ylabel() == "ECDF"


def test_a_survival_curve_is_the_average_of_those_of_its_rows():
    fit = chalkfit.fit(SURVIVAL.format("s[arm] * exp(age / 2)"), TRIAL, method="map")
    each = stats.weibull_min(1.5, scale=(modes(fit, "s").repeat(40) * np.exp(AGE / 2))[:, None])
    t, of_arm = lines(figures.fit(fit).axes[0], 1.5)[0].T
    np.testing.assert_allclose(of_arm, each.sf(t)[:40].mean(axis=0))
    # Of more rows some stand for their neighbours, and each is off by less than its own share.
    ((t, of_all),) = (
        line.T for line in lines(chalkfit.plot(fit, survival=True, colour=False, panels=False).axes[0], 1.5)
    )
    np.testing.assert_allclose(of_all, each.sf(t).mean(axis=0), atol=1 / 80)


def test_readings_beyond_a_detectors_range_are_no_survival_times():
    model = "data signal\nm ~ Normal(0, 9)\nsignal ~ LogNormal(m, 1) censored right if signal >= 30"
    assert figures.fit(chalkfit.fit(model, {"signal": LIVES}, method="map")).axes[0].get_ylabel() == "ECDF"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"colour": "drugs"}, 'no column "drugs".*Did you mean'),
        ({"colour": "t", "order": "C"}, "no level 'C'"),
        ({"x": "drug", "log_x": True}, "levels along x"),
        ({"x": "drug", "parts": "k"}, "Parts are drawn along a number"),
        ({"survival": True}, "negative values"),
        ({"points": "mean"}, "all, sd, sem or none"),
        ({"points": "sd", "x": "y"}, "no points to average"),
        ({"x_range": "5 to 5"}, "both ends"),
        ({"x": "y", "where": "y > 0.1"}, "their own outcome"),
        ({"x": "y", "bands": "credible"}, "only a prediction band"),
        ({"size": "40x40"}, "too little height"),
        ({"x_range": "50 to"}, "nothing to show"),
        ({"y_range": "-1 to 1", "log_y": True}, "cannot reach -1"),
        ({"size": "3x2"}, "in millimetres"),
        ({"size": "30x30", "panels": "t"}, "too little room for 5 panels"),
        ({"font": "No Such Sans"}, "no font"),
        ({"where": "t > 99"}, "no row"),
        ({"panels": "drug", "ax": Figure().add_subplot()}, "one panel"),
    ],
)
def test_a_choice_that_cannot_be_met_is_explained(decay, options, words):
    with pytest.raises(OptionError, match=words):
        chalkfit.plot(decay, **options)
