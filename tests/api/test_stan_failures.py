"""What the user learns where Stan cannot compute a density or a generated quantity."""

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, assert_matches

import chalkfit
from chalkfit.results.labelled import labelled

DATA = {"x": [0, 0, 0]}
TABLE_LOOKUP = "target += x[mu > 4.9 ? 4 : 1];"


def fit_with(model="", generated="", mean=5, **options):
    code = f"""data {{ vector[3] x; }} parameters {{ real mu; }}
        model {{ mu ~ normal({mean}, 0.5); {model} }} generated quantities {{ {generated} }}"""
    return chalkfit.fit(code, DATA, **options)


def arrays(fit, group):
    return {name: values for name, (_, values, _) in labelled(fit, pointwise=True).groups[group].items()}


@pytest.mark.parametrize(
    ("model", "mean", "method", "said"),
    [
        (TABLE_LOOKUP, 4, "auto", "index out of range"),
        (TABLE_LOOKUP, 4, "grid", "index out of range"),
        (TABLE_LOOKUP, 4, "map", "index out of range"),
        (TABLE_LOOKUP, 8, "map", "index out of range"),
        ("if (mu > 4.9) x ~ normal([mu, 1]', 1);", 4, "map", "must be the same size"),
        ('if (mu > 4.9) fatal_error("beyond ", mu);', 4, "map", "fatal error: beyond 4.9"),
    ],
)
def test_an_error_that_cuts_the_posterior_is_raised(model, mean, method, said):
    with pytest.raises(chalkfit.ModelError, match=rf"error at mu = 4\.9\. Stan says: .*{said}"):
        fit_with(model, mean=mean, method=method)


def test_an_error_in_one_of_many_parameters_is_raised():
    code = """data { vector[3] x; } parameters { vector[40] m; }
        model { m ~ normal(4, 0.4); target += x[m[7] > 4.9 ? 4 : 1]; }"""
    with pytest.raises(chalkfit.ModelError, match=r"m\[7\] = 4\.9,.*index out of range"):
        chalkfit.fit(code, DATA)


def test_an_error_far_from_the_posterior_is_only_noted():
    fit = fit_with(TABLE_LOOKUP, mean=0)
    assert_matches(fit.estimates["mu"], stats.norm(0, 0.5))
    assert fit.status == "ok" and "far from the posterior" in fit.notes[0] and "index out of range" in fit.notes[0]


def test_a_rejection_is_density_zero_and_keeps_its_text():
    text = "µ {is} out of bounds; // @1@ \\n "
    fit = fit_with(f'if (mu > 4.9) reject("{text}", mu);', method="grid")
    assert fit.estimates["mu"].mean == pytest.approx(stats.truncnorm(-np.inf, -0.2, 5, 0.5).mean(), abs=0.005)
    assert f"cut off at mu = 4.9, where Stan says: {text}4.9." in fit.notes[0]


def test_the_text_of_a_rejection_explains_an_error():
    with pytest.raises(chalkfit.ModelError, match=r"rejects every point.*Stan says: never"):
        fit_with('reject("never");')
    with pytest.raises(chalkfit.FitError, match=r"No mode can be given.*Stan says: too big"):
        fit_with('if (mu > 4.9) reject("too big");', mean=8, method="map")
    with pytest.raises(chalkfit.ModelError, match="no rows"):
        chalkfit.fit('transformed data {\nreject("no rows"); }\nparameters { real a; }')


@pytest.mark.parametrize(
    ("model", "said"),
    [("target += 0 * log(4.9 - mu);", "is nan"), ("target += 0 * normal_lpdf(0 | 0, 4.9 - mu);", "Scale")],
)
def test_a_domain_error_beside_the_posterior_is_noted(model, said):
    assert said in fit_with(model, mean=4, method="map").notes[0]


@pytest.mark.parametrize("method", ["auto", "map"])
@pytest.mark.parametrize(
    "code",
    [
        'parameters { real a; } model { a ~ normal(0, 1); if (a > 8) reject("far away"); }',
        "parameters { real s; } model { [1, -2, 1]' ~ normal(0, s); s ~ normal(1, 1); }",
        "parameters { real a; } model { a ~ normal(0, 1); a ~ uniform(-1, 2); }",
    ],
)
def test_harmless_and_deliberate_ends_are_not_noted(code, method):
    assert not chalkfit.fit(code, method=method).notes


def test_what_stanli_lacks_costs_only_the_quantities_that_need_it(capfd, recwarn):
    generated = """real twice = 2 * mu; tuple(real, int) pair = (mu, 1); real first = pair.1;
        complex_vector[2] z = [mu, 2]'; real beyond = x[4]; real more = twice + 1;"""
    fit = fit_with(generated=generated)
    assert list(fit.estimates) == ["mu", "twice", "more"]
    np.testing.assert_allclose(fit.draws["more"], 2 * fit.draws["mu"] + 1)
    assert "pair, first and z" in fit.notes[0] and "beyond. Stan says: index 4 out of bounds" in fit.notes[1]
    assert capfd.readouterr() == ("", "") and not recwarn


def test_a_failing_quantity_leaves_the_others_whole():
    generated = """real twice = 2 * mu; real<upper=5> capped = mu; vector[3] shifted, bad, good;
        for (n in 1:3) { shifted[n] = mu + n; bad[n] = normal_rng(0, 5 - mu); good[n] = normal_rng(mu, 1); }
        real checked = mu; if (checked > 5) reject("too high");"""
    fit = fit_with(generated=generated)
    assert_matches(fit.estimates["twice"], stats.norm(10, 1))
    assert_matches(fit.estimates["shifted[3]"], stats.norm(8, 0.5))
    assert fit.estimates["capped"].mean is None and fit.estimates["checked"].mean is None
    for name, said in [("bad", "normal_rng: Scale"), ("capped", "less than or equal to 5"), ("checked", "too high")]:
        assert any(note.startswith(f"{name} cannot be computed") and said in note for note in fit.notes)
    drawn = arrays(fit, "posterior_predictive")
    np.testing.assert_array_equal(np.isnan(drawn["bad"][..., 0]), fit.draws["mu"] >= 5)
    assert np.isfinite(drawn["good"]).all()


def test_a_check_on_two_quantities_holds_for_both():
    fit = fit_with(generated='real a = mu, b = 10 - mu, c = 2 * mu; if (a > b) reject("out of order");')
    assert [name for name, estimate in fit.estimates.items() if estimate.mean is None] == ["a", "b"]
    assert fit.notes[0].startswith("a and b cannot be computed") and "out of order" in fit.notes[0]


def test_randomness_is_followed_through_conditions_and_loops():
    generated = """real branch = 0, otherwise = 0, stopped = 0, looped = 0, local, same_name, plain = 0;
        if (mu > 4) { if (normal_rng(0, 1) > 0) branch = 1; else otherwise = 1; } else plain = -1;
        for (n in 1:5) { stopped += 1; if (bernoulli_rng(0.5)) break; }
        for (n in 1:poisson_rng(3)) looped += 1;
        { real t = normal_rng(0, 1); local = t; }
        { real t = mu; same_name = t; }
        for (n in 1:4) { if (n == 2) continue; else if (n == 4) plain += 10; else { plain += n; } }"""
    fit = fit_with(generated=generated)
    assert list(fit.estimates) == ["mu", "same_name", "plain"]
    np.testing.assert_array_equal(fit.draws["plain"], np.where(fit.draws["mu"] > 4, 14, 13))


def test_the_seed_reaches_random_quantities_that_stay_related_as_written():
    generated = "real a = normal_rng(0, 1), b = normal_rng(0, 1), twice = 2 * a;"
    first, again, other = (arrays(fit_with(generated=generated, seed=n), "posterior_predictive") for n in (1, 1, 2))
    np.testing.assert_array_equal(first["a"], again["a"])
    np.testing.assert_array_equal(first["twice"], 2 * first["a"])
    for unrelated in (first["b"], other["a"]):
        a, b = first["a"].ravel()[:1000], unrelated.ravel()[:1000]
        assert abs(np.corrcoef(a, b)[0, 1]) < ERRORS / 1000**0.5


def test_a_while_loop_sees_its_random_numbers():
    """Uniform numbers pass a sum of 1 after e of them, on average, with the variance 3e - e²."""
    generated = "real total = 0; int n = 0; while (total < 1 && n < 50) { total += uniform_rng(0, 1); n += 1; }"
    counts = arrays(fit_with(generated=generated), "posterior_predictive")["n"]
    assert counts.mean() == pytest.approx(np.e, abs=ERRORS * np.sqrt((3 * np.e - np.e**2) / counts.size))
