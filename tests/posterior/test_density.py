"""The NumPy backend against SciPy."""

import numpy as np
import pytest
from scipy import integrate, stats
from support import log_density, posterior_of

from chalkfit import DataError

Y = np.array([0.4, 1.1, 2.5, 3.0])
COUNTS = np.array([1, 2, 2, 5])
PRIOR = "data y\nm ~ Gamma(2, 1)\n"
LOG_PRIOR = stats.gamma.logpdf(1.5, 2)
NORMAL, POISSON = stats.norm(1.5, 2), stats.poisson(1.5)


@pytest.mark.parametrize(
    ("likelihood", "y", "expected"),
    [
        ("Normal(m, 2)", Y, NORMAL.logpdf(Y)),
        ("Normal(m, 2) where y > 0.2", Y, NORMAL.logpdf(Y) - NORMAL.logsf(0.2)),
        ("Normal(m, 2) where 0 < y < 4", Y, stats.truncnorm.logpdf(Y, -0.75, 1.25, 1.5, 2)),
        ("Normal(m, 2) where 90 < y < 99", Y + 90, stats.truncnorm.logpdf(Y + 90, 44.25, 48.75, 1.5, 2)),
        ("Poisson(m) where y > 0", COUNTS, POISSON.logpmf(COUNTS) - POISSON.logsf(0)),
        ("Poisson(m) where y >= 0", COUNTS, POISSON.logpmf(COUNTS)),
        ("Poisson(m) where 1 <= y < 6", COUNTS, POISSON.logpmf(COUNTS) - np.log(POISSON.pmf(range(1, 6)).sum())),
        ("Normal(m, 2) censored left if y <= 1.2", Y, [*[NORMAL.logcdf(1.2)] * 2, *NORMAL.logpdf(Y[2:])]),
        (
            "Normal(m, 2) censored right if y >= 2.8 or y == 0.4",
            Y,
            [NORMAL.logsf(0.4), *NORMAL.logpdf(Y[1:3]), NORMAL.logsf(2.8)],
        ),
        ("Normal(m, 2)", ["<0.5", "1", ">90"], [NORMAL.logcdf(0.5), NORMAL.logpdf(1), NORMAL.logsf(90)]),
        ("Poisson(m) censored right if y >= 5", COUNTS, [*POISSON.logpmf(COUNTS[:3]), POISSON.logsf(4)]),
        ("Poisson(m) censored left if y < 2", COUNTS, [POISSON.logcdf(1), *POISSON.logpmf(COUNTS[1:])]),
        ("Poisson(m)", ["<2", "<=2", ">2", ">=2"], [*POISSON.logcdf([1, 2]), *POISSON.logsf([2, 1])]),
        (
            "Normal(m, 2) where y > 0 censored left if y < 1",
            Y,
            np.log([NORMAL.cdf(1) - NORMAL.cdf(0), *NORMAL.pdf(Y[1:])]) - NORMAL.logsf(0),
        ),
        ("Mixture(0.3, Normal(m, 2), Uniform(0, 2))", Y, np.log(0.3 * NORMAL.pdf(Y) + 0.35 * (Y < 2))),
        (
            "Mixture(0.3, Normal(m, 2), LogNormal(0, 1))",
            [0, 1],
            np.log(0.3 * NORMAL.pdf([0, 1]) + 0.7 * stats.lognorm.pdf([0, 1], 1)),
        ),
        ("Mixture(0.2, Poisson(0), Poisson(m))", [0, 3], np.log([0.2, 0] + 0.8 * POISSON.pmf([0, 3]))),
    ],
)
def test_likelihoods(likelihood, y, expected):
    posterior = posterior_of(f"{PRIOR}y ~ {likelihood}", y=y)
    assert log_density(posterior, m=1.5) == pytest.approx(LOG_PRIOR + np.sum(expected))
    assert posterior.bound.pointwise_log_likelihood(np.array([[1.5]]))["y"][0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("clause", "y"),
    [(" censored right if y <= 0.5", [0, 2]), (" censored right if z > -log(0.5)", [0, 2]), ("", ["<0.5", 2])],
)
def test_a_limit_passes_through_a_falling_transform(clause, y):
    posterior = posterior_of(f"{PRIOR}z = -log(y)\nz ~ Normal(m, 2){clause}", y=y)
    assert log_density(posterior, m=1.5) == pytest.approx(
        LOG_PRIOR + NORMAL.logsf(np.log(2)) + NORMAL.logpdf(-np.log(2))
    )


def test_nested_levels_and_quantities_derived_from_them():
    posterior = posterior_of(
        "data y, plate, day\nmu[day] ~ Normal(0, 3)\nm[plate] ~ Normal(mu[day], 2)\ny ~ Normal(m[plate], 1)\n"
        'excess[plate] = m[plate] - mu[day]\ngap = excess["c"] - m["b"]',
        y=Y,
        plate=["b", "a", "c", "a"],
        day=[7, 7, 9, 7],
    )
    mu, m = np.array([0.5, -1]), np.array([1.0, 2, 4])
    expected = [
        stats.norm.logpdf(mu, 0, 3),
        stats.norm.logpdf(m, mu[[0, 0, 1]], 2),
        stats.norm.logpdf(Y, m[[0, 1, 2, 1]]),
    ]
    assert log_density(posterior, mu=mu, m=m) == pytest.approx(np.concatenate(expected).sum())
    values = dict(zip(posterior.readout.names, posterior.bound.with_derived(np.r_[mu, m][None])[0], strict=True))
    assert (values["mu[9]"], values["excess[a]"], values["gap"]) == (-1, 1.5, 4)


def test_a_contrast_compares_levels():
    text = 'data y, g\nm[g] ~ Normal(0, 3)\ny ~ Normal(m[g], 1)\nd[g] = m[g] - m["a"]\ne = 2 * m["a"]\nf = m[g] + 1'
    posterior = posterior_of(text, y=[1, 2], g=["a", "b"])
    assert [quantity.name for quantity in posterior.readout.quantities if quantity.is_contrast] == ["d[a]", "d[b]"]
    assert "write f[g] =" in posterior.bound.model.notes[0]


def test_a_contrast_within_each_level_of_another_column():
    posterior = posterior_of(
        "data y, drug, arm\nm[drug, arm] ~ Normal(0, 3)\ny ~ Normal(m[drug, arm], 1)\n"
        'd[drug] = m[drug, "t"] - m[drug, "c"]',
        y=Y,
        drug=["A", "A", "B", "B"],
        arm=["c", "t", "t", "c"],
    )
    assert posterior.readout.names[3:] == ["m[B, c]", "d[A]", "d[B]"]
    assert posterior.bound.with_derived(np.array([[1.0, 3, 10, 30]]))[0, 4:].tolist() == [2, -20]


@pytest.mark.parametrize("second", ["Normal(0, 1)", "Normal(-1, 2)", "Uniform(-1, 0.5)"])
def test_an_ordered_prior_integrates_to_one(second):
    posterior = posterior_of(f"a ~ Normal(0, 1)\nb ~ {second}\nordered a < b", unused=[1])
    axis = np.linspace(-25, 12, 800)
    density = np.exp(posterior.log_density_on(np.ix_(axis, axis)))
    assert integrate.trapezoid(integrate.trapezoid(density, axis), axis) == pytest.approx(1, abs=2e-3)


def test_each_likelihood_drops_only_its_own_missing_rows():
    posterior = posterior_of(
        "data a, b, x, spare\nm ~ Flat()\na ~ Normal(m, 1)\nb ~ Normal(m * x, 1)",
        a=[1, 2, 3, 4],
        b=[5, None, 7],
        x=[1, 2, None, 4],
        spare=[None] * 4,
    )
    assert [seen.rows.tolist() for seen in posterior.bound.observations] == [[0, 1, 2, 3], [0]]


def test_an_argument_outside_its_domain_has_no_density():
    posterior = posterior_of("data x, y\na ~ Normal(0, 1)\ny ~ Poisson(a + x)", x=[1, 5], y=[0, 3])
    assert log_density(posterior, a=-2) == -np.inf
    assert not posterior.is_normalised


def test_blocks_of_rows_and_axes_change_nothing():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, 70_000)
    y = rng.normal(2 * x**0.5, 0.3)
    posterior = posterior_of("data x, y\na ~ Flat()\nb ~ Flat()\ny ~ Normal(a * x^b, 0.3)", x=x, y=y)
    a, b = np.ix_([1.9, 2, 2.1], [0.4, 0.5, 0.6, 0.7])
    expected = stats.norm.logpdf(y, a[..., None] * x ** b[..., None], 0.3).sum(axis=-1)
    assert posterior.log_density_on([a, b]) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("text", "columns", "says"),
    [
        ("y ~ Poisson(m)", {"y": [1, 2.5]}, ["row 2", "2.5", "whole counts"]),
        ("y ~ LogNormal(m, 1)", {"y": [1, 0]}, ["row 2", "censored left"]),
        ("y ~ Normal(m, 1) where y > 0", {"y": [-1, 2]}, ["row 1", "-1", "--where"]),
        ("data e\ny ~ Normal(m, e)", {"y": [1, 2], "e": [1, 0]}, ['"e"', "row 2", "must be positive"]),
        ("data n\ny ~ Binomial(n, inv_logit(m))", {"y": [3, 12], "n": [10, 10]}, ["row 2", "12"]),
        ("z = log(y)\nz ~ Normal(m, 1)", {"y": [1, -2]}, ['"y"', "row 2"]),
        ("data x\ny ~ Normal(m * x, 1)", {"y": [1, 2], "x": ["<1", "2"]}, ['"x"', "<1"]),
        ("data time\ny ~ Normal(m * time, 1)", {"y": [1], "tiem": [1]}, ["line 3", "tiem"]),
        (
            'data g\na[g] ~ Normal(m, 1)\nd = a["cc"]\ny ~ Normal(a[g], 1)',
            {"y": [1, 2], "g": ["b", "c"]},
            ["'cc'", "Did you mean 'c'"],
        ),
        (
            "data p, d\nu[d] ~ Normal(m, 1)\na[p] ~ Normal(u[d], 1)\ny ~ Normal(a[p], 1)",
            {"y": [1, 2], "p": ["A", "A"], "d": ["Mon", "Tue"]},
            ["each p needs one d", "Mon", "Tue", "row 2"],
        ),
    ],
)
def test_data_that_do_not_suit_the_model_are_named(text, columns, says):
    with pytest.raises(DataError) as caught:
        posterior_of(PRIOR + text, **columns)
    for part in says:
        assert part in str(caught.value)
