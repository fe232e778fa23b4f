import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import read_bytes

import chalkfit
from chalkfit.binding import bind
from chalkfit.tables import read_table

EXAMPLES = Path(__file__).parents[2] / "examples"
MU = "mu ~ Normal(0, 5)\n"
NORMAL = "data y\n" + MU + "y ~ Normal(mu, 1)"
LINE = "data x, y\n" + MU + "y ~ Normal(mu * x, 1)"
DAYS = "data day, y\n" + MU + "tau ~ HalfNormal(1)\nm[day] ~ Normal(mu, tau)\ny ~ Normal(m[day], 0.001)"


def read_back(model, simulation):
    return bind(chalkfit.read_model(model), read_bytes(simulation.to_csv().encode(), "simulated.csv"))


def follows(values, distribution):
    return stats.kstest(values, distribution.cdf).pvalue > 1e-3


@pytest.mark.parametrize("name", ["spindle", "tubulin", "catastrophe"])
def test_the_command_in_an_example_reproduces_its_data(name, examples, command):
    line = re.search(r"```sh\nchalkfit (.*)\n", (EXAMPLES / name / "README.md").read_text(encoding="utf-8"))[1]
    Path(f"{name}.csv").unlink()
    assert command(*shlex.split(line)).exit_code == 0
    made, kept = (folder.joinpath(f"{name}.csv").read_text(encoding="utf-8") for folder in (examples, EXAMPLES / name))
    assert made == kept
    assert made.startswith("# Simulated")


def test_measurements_follow_the_likelihood_at_the_values_set():
    made = chalkfit.simulate(LINE, set="mu=2", at="x=0 to 10", count=2000)
    assert follows(made["y"] - 2 * made["x"], stats.norm())
    assert made.truth == {"mu": 2} and not made.drawn
    assert "# True values: mu = 2\n" in made.to_csv()
    assert np.array_equal(read_back(LINE, made).observations[0].values, made["y"])


def test_what_is_not_set_comes_from_the_prior_below_what_is():
    made = chalkfit.simulate(DAYS, set={"mu": 50, "tau": 3, 'm["7"]': -1}, at="day=1 to 600")
    levels = np.array([made.truth[f"m[{day}]"] for day in range(1, 601)])
    assert levels[6] == -1 and "m[7]" not in made.drawn
    assert follows(np.delete(levels, 6), stats.norm(50, 3))
    assert np.allclose(made["y"], levels, atol=0.01)
    assert len(read_back(DAYS, made).observations[0]) == 600


def test_a_level_beats_the_value_for_all_levels():
    truth = chalkfit.simulate(DAYS, set=["m[B]=2", "m=1"], at="day=A,B,C").truth
    assert [truth[f"m[{day}]"] for day in "ABC"] == [1, 2, 1]


def test_an_order_holds_with_a_value_set():
    model = "data y\na ~ Normal(0, 1)\nb ~ Normal(0, 1)\nordered a < b\ny ~ Normal(a + b, 1)"
    assert all(chalkfit.simulate(model, set="a=2", count=1, seed=seed).truth["b"] > 2 for seed in range(5))
    with pytest.raises(chalkfit.OptionError, match="a < b never"):
        chalkfit.simulate(model, set=["a=2", "b=1"], count=1)


def test_stated_values_are_crossed_and_repeated():
    model = "data x, g, y\na[g] ~ Normal(0, 1)\ny ~ Normal(a[g] * x, 1)"
    made = chalkfit.simulate(model, at=["x=0.1 to 10 log", "g=-ctrl,=drug"], count=3, replicates=2)
    assert made["x"].tolist() == [0.1] * 4 + [1] * 4 + [10] * 4
    assert made["g"].tolist() == ["-ctrl", "-ctrl", "=drug", "=drug"] * 3
    assert ",=drug" not in made.to_csv()
    assert [quantity.name for quantity in read_back(model, made).quantities] == list(made.truth)


def test_a_file_gives_the_rows_and_its_gaps():
    assert np.isnan(chalkfit.simulate(LINE, {"x": [1, 2, None], "y": [5, None, 5]})["y"]).tolist() == [0, 1, 1]
    assert np.isnan(chalkfit.simulate(LINE, {"x": [1, 2, None]})["y"]).tolist() == [0, 0, 1]
    assert np.isfinite(chalkfit.simulate(LINE, {"x": [1, 2], "y": [None, None]})["y"]).all()


@pytest.mark.parametrize(
    "formula",
    ["log(y)", "-log10(y / 3) + 1", "log(y / (1 - y))", "log(y) - log(1 - y)", "1 / y", "y / w", "2^y", "y / (y + w)"],
)
def test_a_defined_response_is_inverted(formula):
    model = f"data y, w\nz = {formula}\n{MU}z ~ Normal(mu, 0.05)"
    made = chalkfit.simulate(model, set="mu=0.5", at="w=2,5", replicates=200)
    assert follows(read_back(model, made).observations[0].values, stats.norm(0.5, 0.05))


def test_a_response_that_is_text():
    model = 'data fate\nlives = fate == "alive"\np ~ Beta(1, 1)\nlives ~ Bernoulli(p)'
    values = read_back(model, chalkfit.simulate(model, set="p=0.8", count=1000)).observations[0].values
    assert stats.binomtest(int(values.sum()), 1000, 0.8).pvalue > 1e-3


@pytest.mark.parametrize(
    ("clause", "side", "limit"),
    [("left if y < 0.5", -1, 0.5), ("left if y <= 0.5", -1, 0.5), ("right if y > 2", 1, 2)],
)
@pytest.mark.parametrize("likelihood", ["y ~ LogNormal(mu, 1)", "z = log(y)\nz ~ Normal(mu, 1)"])
def test_a_threshold_censors(likelihood, clause, side, limit):
    model = f"data y\n{MU}{likelihood} censored {clause}"
    seen = read_back(model, chalkfit.simulate(model, set="mu=0", count=1000, digits=4)).observations[0]
    censored = seen.sides == side
    assert stats.binomtest(int(censored.sum()), 1000, stats.norm.cdf(-np.log(2))).pvalue > 1e-3
    assert np.allclose(seen.values[censored], np.log(limit) if "z" in likelihood else limit)


@pytest.mark.parametrize(("sign", "most"), [(">", 5), (">=", 4)])
def test_a_threshold_on_counts_keeps_its_sign(sign, most):
    model = f"data n\nr ~ Gamma(2, 1)\nn ~ Poisson(r) censored right if n {sign} 5"
    seen = read_back(model, chalkfit.simulate(model, set="r=5", count=300)).observations[0]
    assert set(seen.values[seen.sides == 1]) == {most} and seen.values[seen.sides == 0].max() == most


def test_limits_of_a_file_are_kept():
    model = "data t, event\nr ~ Gamma(2, 1)\nt ~ Exponential(r) censored right if event == 0"
    ended = chalkfit.simulate(model, {"t": [0.3, 1], "event": [1, 0]}, set="r=1", replicates=500)
    flags = np.array(ended["event"], float)
    assert ended["t"].max() == 1 and np.array_equal(ended["t"] == 1, flags == 0)
    assert stats.binomtest(int((flags == 0).sum()), 1000, np.exp(-1)).pvalue > 1e-3

    staggered = chalkfit.simulate(model, {"t": [9, 1, 2], "event": [1, 0, 0]}, set="r=1e-6")
    assert staggered["t"][0] > 9 and staggered["t"][1:].tolist() == [1, 2]

    typed = chalkfit.simulate(NORMAL, {"y": ["<0", 1, 2]}, set="mu=-50")
    assert typed["y"].tolist() == ["<0"] * 3


def test_without_limits_no_row_is_flagged():
    model = 'data t, fate\nr ~ Gamma(2, 1)\nt ~ Exponential(r) censored right if fate != "died"'
    made = chalkfit.simulate(model, count=5)
    assert not read_back(model, made).observations[0].sides.any()
    assert "No row is censored" in made.notes[0]


def test_a_response_feeds_another_likelihood():
    model = "data n, k\nr ~ Gamma(2, 1)\np ~ Beta(1, 1)\nk ~ Binomial(n, p)\nn ~ Poisson(r)"
    made = chalkfit.simulate(model, set=["r=20", "p=1"], count=50)
    assert np.array_equal(made["k"], made["n"]) and made["n"].std() > 2


def test_rounding_keeps_values_inside_their_bounds():
    model = "data y\na ~ Gamma(2, 1)\ny ~ Beta(a, 0.3)"
    made = chalkfit.simulate(model, set="a=3", count=300, digits=2)
    assert read_back(model, made).observations[0].values.max() < 1
    assert all(float(f"{y:.2g}") == y for y in made["y"] if y < 0.99)


def test_a_truncated_mixture():
    model = "data y\nw ~ Beta(1, 1)\ny ~ Mixture(w, Normal(0, 1), Normal(100, 1)) where y > 0"
    y = chalkfit.simulate(model, set="w=0.5", count=1500)["y"]
    assert follows(y[y < 50], stats.halfnorm())
    assert stats.binomtest(int((y < 50).sum()), 1500, 1 / 3).pvalue > 1e-3


def test_a_table_keeps_its_rows_and_levels():
    model, table = chalkfit.read_model(DAYS), {"day": ["b", "a", "a", "c"], "y": [0, 0, 0, None]}
    simulated = chalkfit.simulate(model, table, set={"mu": 0, "tau": 1, "m[b]": 10, "m[a]": 20})
    again = read_back(model, simulated)
    assert again.quantities == bind(model, read_table(table)).quantities
    assert np.allclose(again.observations[0].values, [10, 20, 20], atol=0.01)


def test_only_simulate_advises_set(inline):
    model = "data y\nmu ~ Uniform(1, 2)\ny ~ Poisson(mu - 3)"
    with pytest.raises(chalkfit.ModelError, match="--set"):
        chalkfit.simulate(model, count=3)
    with pytest.raises(chalkfit.ModelError, match="give priors that rule these out") as raised:
        chalkfit.calibrate(model, count=3, executor=inline)
    assert "--set" not in str(raised.value)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (NORMAL, {}, "how many rows"),
        (NORMAL, {"count": 0}, "--count is a whole number"),
        (NORMAL, {"count": 10**9}, "the limit is"),
        (NORMAL, {"count": 1, "set": "nu=1"}, "no parameter"),
        (NORMAL, {"count": 1, "set": "mu=1,5"}, "needs a number"),
        (NORMAL, {"count": 1, "set": ["mu=1", "mu=2"]}, "twice"),
        (NORMAL, {"at": "y=1,2"}, "must be known first"),
        (LINE, {"count": 5}, "needs values of x"),
        (LINE, {"at": "x=0 to 1 log"}, "above 0"),
        (LINE, {"at": "x=1,2", "count": 5}, "use --replicates"),
        (LINE, {"data": {"x": [1]}, "at": "x=1"}, "one or the other"),
        (DAYS, {"at": "day=A", "set": "m[B]=1"}, r"It has m\[A\]"),
        (DAYS, {"at": "day=A", "set": "tau=-1"}, "tau = -1"),
        ("data y\nmu ~ Flat()\ny ~ Normal(mu, 1)", {"count": 1}, "--set mu=VALUE"),
        ("data y\nz = abs(y)\n" + MU + "z ~ Normal(mu, 1)", {"count": 1}, "cannot be undone"),
        ("data y\nz = sqrt(y)\n" + MU + "z ~ Normal(mu, 1)", {"count": 9, "set": "mu=-5"}, "no value of y gives"),
        ("data x, y\n" + MU + "y ~ Normal(mu * x, 1)\nx ~ Normal(y, 1)", {"count": 1}, "depend on the other"),
        ("data y\n" + MU + "y ~ Poisson(2 * mu)", {"count": 1, "set": "mu=-1"}, "but it is -2"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.simulate(model, **options)


def test_a_value_that_no_fit_could_find_is_pointed_out():
    model = "data y\nmu ~ Uniform(0, 1)\ny ~ Normal(mu, 1)"
    assert "rule out" in chalkfit.simulate(model, set="mu=2", count=1).notes[0]


def test_the_command_prints_json_and_never_overwrites(examples, command):
    before = Path("spindle.csv").read_bytes()
    done = command("simulate", "spindle.model", "spindle.csv", "--out", "spindle.csv")
    assert done.exit_code == 2 and "exists already" in done.stderr
    assert Path("spindle.csv").read_bytes() == before
    document = json.loads(command("simulate", "spindle.model", "--count", 3, "--set", "phi=30", "--json").stdout)
    assert document["truth"]["phi"] == 30 and document["drawn"] == ["sigma_0"]
    assert len(document["data"]["Spindle Length (um)"]) == 3
