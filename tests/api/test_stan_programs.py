import json

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import chalkfit
from chalkfit.posterior.of_stan.data import from_values
from chalkfit.posterior.of_stan.posterior import StanPosterior
from chalkfit.posterior.of_stan.text import read_program
from chalkfit.storage import fit_bytes, read_fit

MEAN = """data {
  int<lower=1> N;
  vector<lower=0>[N] y;
}
parameters { real mu; }
model { y ~ normal(mu, 1); }
"""
GROUPS = """data { int N, J; array[N] int<lower=1, upper=J> g; vector[N] y; real s; }
parameters { vector[J] m; } model { y ~ normal(m[g], s); }"""
SCHOOLS = """data { int J; vector[J] y, s; }
parameters { real mu; real<lower=0> tau; vector%s[J] theta; }
model { mu ~ normal(0, 5); tau ~ normal(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, s); }"""


def posterior_of(code, **data):
    program = read_program(code)
    return StanPosterior(program, from_values(program, data, "the data"))


def modes(fit, key="map"):
    return {name: getattr(estimate, key) for name, estimate in fit.estimates.items()}


@pytest.mark.parametrize("method", ["mcmc", "grid"])
def test_a_proportion_has_the_mode_without_the_jacobian_and_a_beta_posterior(method):
    code = """parameters { real<lower=0, upper=1> p; } transformed parameters { real odds = p / (1 - p); }
    model { 3 ~ binomial(10, p); } generated quantities { int is_half = p > 0.5; }"""
    fit = chalkfit.fit(code, method=method)
    p, odds, is_half = fit.estimates.values()
    assert (p.map, p.map_sd) == pytest.approx((0.3, 0.021**0.5), rel=1e-5)
    assert (odds.map, odds.map_sd, odds.is_derived) == (
        pytest.approx(3 / 7),
        pytest.approx(p.map_sd / 0.49, 1e-3),
        True,
    )
    truth = stats.beta(4, 8)
    assert p.mean == pytest.approx(truth.mean(), abs=4 * truth.std() / 1000**0.5)
    assert is_half.map_sd is None
    assert fit.log_evidence is None and fit.status != "fail" and fit.source_text == code
    assert read_fit(fit_bytes(fit)).to_dict() == fit.to_dict()


@pytest.mark.parametrize(
    "declaration",
    [
        "real<upper=-2> x",
        "array[2, 3] real<lower=-1, upper=5> x",
        "array[2] matrix<lower=0>[2, 3] x",
        "real<lower=0> a; vector<lower=a, upper=max({2 * a, 1})>[2] x",
        "real<lower=0> a; row_vector<offset=a, multiplier=a>[2] x",
        "vector[0] nothing; ordered[3] x",
        "array[2] positive_ordered[2] x",
        "array[2] simplex[3] x",
        "sum_to_zero_vector[3] x",
        "sum_to_zero_matrix[3, 4] x",
        "corr_matrix[4] x",
        "array[2] cholesky_factor_corr[3] x",
        "cov_matrix[3] x",
        "cholesky_factor_cov[3, 2] x",
    ],
)
def test_every_constraint_maps_both_ways_with_the_right_jacobian(declaration):
    posterior = posterior_of(f"parameters {{ {declaration}; }} model {{ }}")
    size = posterior.dimension
    points = np.random.default_rng(1).uniform(-1, 1, (4, size))
    np.testing.assert_allclose(posterior.readout.free(posterior.readout.values(points)[:, :size]), points, atol=1e-9)
    np.testing.assert_allclose(posterior.log_density(points, jacobian=False), 0, atol=1e-12)
    steps = 1e-6 * np.eye(size)
    slopes = [
        (posterior.readout.values(point + steps) - posterior.readout.values(point - steps))[:, :size] / 2e-6
        for point in points
    ]
    assert np.ptp(posterior.log_density(points) - np.linalg.slogdet(slopes)[1]) < 1e-6
    # Each coordinate moves the element whose name it bears.
    assert (np.abs(np.diagonal(slopes, axis1=1, axis2=2)) > 1e-4).all()


def test_the_modes_of_a_simplex_and_a_covariance_are_the_maximum_likelihood():
    y, k = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.5], [0.5, 2]], 30), np.array([20, 30, 50])
    code = """data { int N; array[N] vector[2] y; array[3] int k; } parameters { simplex[3] p; cov_matrix[2] S; }
    model { k ~ multinomial(p); y ~ multi_normal([0, 0]', S); }"""
    fit, p, S = chalkfit.fit(code, {"y": y, "k": k}, method="map"), k / 100, y.T @ y / 30
    assert list(fit.estimates) == ["p[1]", "p[2]", "p[3]", "S[1,1]", "S[2,1]", "S[2,2]"]
    np.testing.assert_allclose(list(modes(fit).values()), [*p, S[0, 0], S[1, 0], S[1, 1]], rtol=1e-5)
    variances = [*(p * (1 - p) / 100), *((S[i, j] ** 2 + S[i, i] * S[j, j]) / 30 for i, j in [(0, 0), (1, 0), (1, 1)])]
    np.testing.assert_allclose(list(modes(fit, "map_sd").values()), np.sqrt(variances), rtol=1e-3)


def test_a_mode_on_the_edge_of_a_simplex_is_not_given():
    code = "parameters { simplex[3] p; } model { {2, 0, 5} ~ multinomial(p); }"
    fit = chalkfit.fit(code)
    assert set(modes(fit).values()) == {None} and "edge of what p" in fit.notes[0]
    assert fit.estimates["p[2]"].mean == pytest.approx(0.1, abs=4 * 0.09 / 1000**0.5)
    with pytest.raises(chalkfit.FitError, match="No mode can be given"):
        chalkfit.fit(code, method="map")


def test_badly_scaled_parameters_get_their_error_bars():
    fit = chalkfit.fit("parameters { real a, b; } model { a ~ normal(3e-9, 1e-11); b ~ normal(2e7, 1e5); }")
    np.testing.assert_allclose([*modes(fit).values(), *modes(fit, "map_sd").values()], [3e-9, 2e7, 1e-11, 1e5], 1e-5)


def test_a_hierarchy_is_sampled_and_has_no_mode():
    y, s = np.array([9.0, 4, -3, 7, -1, 1]), np.array([6.0, 4, 7, 5, 4, 5])
    fit = chalkfit.fit(SCHOOLS % "<offset=mu, multiplier=tau>", {"y": y, "s": s})
    tau = np.linspace(0, 30, 600)
    density = [stats.multivariate_normal(cov=25 + np.diag(s**2 + t**2)).pdf(y) * stats.norm.pdf(t, 0, 5) for t in tau]
    found = fit.estimates["tau"]
    assert found.mean == pytest.approx(
        np.trapezoid(tau * density) / np.trapezoid(density), abs=4 * found.sd / 1000**0.5
    )
    assert fit.status == "ok" and found.map is None


def test_an_improper_posterior_fails():
    fit = chalkfit.fit("parameters { real a, b; } model { 1.0 ~ normal(a + b, 1); }")
    assert fit.status == "fail" and "only a + b" in fit.checks["identifiability"].message


@pytest.mark.parametrize("model", ["uptake.stan", "uptake.model"])
def test_the_ode_example_agrees_with_scipy(model, examples):
    time, conc, _ = np.loadtxt("uptake.csv", delimiter=",", skiprows=2).T

    def loss(logs):
        k, top, half, sigma = np.exp(logs)
        curve = integrate.odeint(
            lambda c, t: [-k * c[0], k * c[0] - top * c[1] / (half + c[1])], [20, 0], [0, *time], rtol=1e-11, atol=1e-11
        )[1:, 1]
        prior = 0.5 * np.square(logs - [0, 0, 1, -2.5]).sum() + logs.sum()
        return prior + len(conc) * logs[3] + 0.5 * np.square(np.log(conc / curve) / sigma).sum()

    best = np.exp(optimize.minimize(loss, np.log([1.2, 1.5, 4, 0.05]), method="L-BFGS-B", options={"eps": 1e-7}).x)
    fit = chalkfit.fit(model, "uptake.csv", method="map")
    assert list(fit.estimates) == ["k_a", "V_max", "K_m", "sigma", "half_life"]
    for estimate, value in zip(fit.estimates.values(), best, strict=False):
        assert estimate.map == pytest.approx(value, abs=0.02 * estimate.map_sd)


def test_random_and_long_quantities_are_not_reported():
    posterior = posterior_of(
        MEAN
        + """generated quantities {
          real<lower=-2> twice = abs(2 * mu), drawn = normal_rng(mu, 1);
          int rare = bernoulli_rng(1e-9);
          real follows = rare + mu;
          real branch = mu;
          if (drawn > mu) { branch += 1; }
          vector[N] residual = y - mu;
          vector[3] few = rep_vector(mu, 3);
        }""",
        y=np.ones(20),
    )
    assert posterior.readout.names == ["mu", "twice", "few[1]", "few[2]", "few[3]"]


def test_the_command_takes_json_includes_and_print_statements(tmp_path, command, capfd):
    (tmp_path / "part.stan").write_text("parameters { real mu; } /* model { */")
    text = MEAN.replace("parameters { real mu; }", '#include "part.stan"').replace("y ~", 'print("} //;", mu); y ~')
    (tmp_path / "a.stan").write_text(text)
    (tmp_path / "a.json").write_text('{"N": 4.0, "y": [1, 2, 3, 4], "comment": "not declared"}')
    done = command("fit", tmp_path / "a.stan", tmp_path / "a.json", "--json", "--method", "map")
    estimate = json.loads(done.stdout)["estimates"]["mu"]
    assert (done.exit_code, estimate["map"], estimate["map_sd"]) == (0, pytest.approx(2.5), pytest.approx(0.5))
    assert capfd.readouterr().out == ""


def test_a_table_gives_sizes_levels_and_single_values(tmp_path):
    (file := tmp_path / "a.csv").write_text("G,y,s,n\nwt,1,2,7\nko,5,,7\nwt,3,,7\nko,,,7\nko,7,,7\n")
    with pytest.raises(chalkfit.DataError, match=r'row 5, column "y".*--where "y < inf"'):
        chalkfit.fit(GROUPS, file)
    fit = chalkfit.fit(GROUPS, file, where="y < inf", method="map")
    assert fit.stan_data == {"N": 4, "J": 2, "g": [1, 2, 1, 2], "y": [1, 5, 3, 7], "s": 2}
    assert modes(fit) == pytest.approx({"m[1]": 2, "m[2]": 6})
    assert fit.rows.used == 4 and "1 is 'wt' and 2 is 'ko'" in fit.notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"N": 3, "y": [1, 2]}, "y has 2 values where .* declares N, which is 3"),
        ({"Y": [1, 2]}, "declares N and y as data.*Did you mean 'Y'"),
        ({"y": [1, -2]}, "y is -2, but must be greater"),
        ({"y": [1, "a"]}, "only numbers"),
        ({"y": [1, None]}, "only numbers"),
        ({"y": [[1, 2], [3, 4]]}, "y has the size 2 × 2|y .* declares"),
        ({"N": 1.5, "y": [1]}, "declared int, but holds 1.5"),
        (None, "without DATA"),
        ("absent.json", "cannot be read"),
    ],
)
def test_wrong_data_are_named(data, message):
    with pytest.raises(chalkfit.DataError, match=message):
        chalkfit.fit(MEAN, data)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (
            MEAN.replace("vector<lower=0>[N] y", "real y[N]"),
            r"(?s)line 3: .*array\[N\] real y;.*\n +real y\[N\];\n +\^",
        ),
        (MEAN.replace("(mu, 1)", "(nu, 1)"), 'line 6: Identifier "nu" not in scope'),
        ("parameters { real a; }\nmodel {", "line 2"),
        ("model { }", "no parameters"),
        ("parameters { real a; } model { -1 ~ lognormal(a, 1); }", "rejects every point"),
        ("parameters { real a; } model { target += a^2; }", "rises without limit"),
        ("parameters { unit_vector[2] u; } model { }", "unit_vector u"),
        ("parameters { real a; } transformed parameters { jacobian += a; }", r"jacobian \+="),
        ("transformed data { real z = normal_rng(0, 1); } parameters { real a; }", "random numbers"),
        ("#include other.stan\nparameters { real a; }", "only in a file"),
    ],
)
def test_a_wrong_program_is_explained(code, message):
    with pytest.raises(chalkfit.ModelError, match=message):
        chalkfit.fit(code, {"y": [1]})


def test_a_table_is_read_as_for_any_model(tmp_path):
    (tmp_path / "rates.tsv").write_text("x\ty\n1,5\t1,234\n# 2,0\t9,000\n2,5\t2,345\n")
    program = "data { int N; vector[N] x, y; }\nparameters { real b; }\nmodel { y ~ normal(b * x, 1); }"
    fit = chalkfit.fit(program, tmp_path / "rates.tsv", method="map")
    assert fit.estimates["b"].map == pytest.approx((1.5 * 1.234 + 2.5 * 2.345) / (1.5**2 + 2.5**2))
    assert "commented out" in fit.notes[0]
    assert '"1,234" is read as 1.234' in fit.notes[1]
