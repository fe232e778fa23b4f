"""`compare` by levels and by whole rows, against the exact density of each given the others."""

import json
from html import unescape

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp
from support import ERRORS

import chalkfit
from chalkfit.comparison import whole_folds
from chalkfit.comparison.integration.starts import LikelyValues
from chalkfit.comparison.refits import by_bridge
from chalkfit.tables import csv_text

RNG = np.random.default_rng(5)
LITTER, DAY = np.repeat(np.arange(8), 6), np.tile(np.arange(3), 16)
Y = RNG.normal(RNG.normal(0, 1, 8)[LITTER], 0.3)
DATA = {"Litter no.": [f"L{n}" for n in LITTER], "day": DAY, "y": Y}
COLUMNS = 'data litter = "Litter no."\ndata day, y\n'
POOLED = "data y\nm ~ Normal(0, 3)\ny ~ Normal(m, 0.5)"
HIERARCHY = COLUMNS + "m ~ Normal(0, 3)\na[litter] ~ Normal(m, 1)\ny ~ Normal(a[litter], 0.3)"
SEPARATE = COLUMNS + "a[litter] ~ Normal(0, 3)\ny ~ Normal(a[litter], 0.3)"
CROSSED = HIERARCHY.replace("y ~ Normal(a[litter]", "d[day] ~ Normal(0, 1)\ny ~ Normal(a[litter] + d[day]")


def same(labels):
    return 1.0 * (labels[:, None] == labels)


def exact_scores(y, covariance, folds):
    """Where all measurements are jointly Normal around zero."""

    def log_evidence(kept):
        return stats.multivariate_normal(cov=covariance[np.ix_(kept, kept)]).logpdf(y[kept])

    return np.array([log_evidence(folds >= 0) - log_evidence(folds != fold) for fold in np.unique(folds)])


def assert_scores(score, exact):
    """The log weights of all folds together have a variance of about p_loo, and at least 400 draws are effective."""
    (found,) = score.pointwise.values()
    np.testing.assert_allclose(found, exact, atol=ERRORS * np.sqrt(max(score.p_loo, 0) / len(exact) / 400) + 1e-6)


@pytest.fixture(scope="module")
def comparison():
    return chalkfit.compare({"pooled": POOLED, "hierarchy": HIERARCHY}, DATA, leave_out="litter")


@pytest.fixture(scope="module")
def fits(comparison):
    return {name: score.fit for name, score in comparison.models.items()}


def test_levels_have_their_exact_scores_with_and_without_a_hierarchy(comparison):
    hierarchy = exact_scores(Y, 9 + same(LITTER) + 0.09 * np.eye(48), LITTER)
    pooled = exact_scores(Y, 9 + 0.25 * np.eye(48), LITTER)
    assert_scores(comparison.models["hierarchy"], hierarchy)
    assert_scores(comparison.models["pooled"], pooled)
    error = np.sqrt(8) * (pooled - hierarchy).std(ddof=1)
    assert comparison.models["pooled"].difference_se == pytest.approx(error, rel=0.03)
    assert comparison.left_out.labels == tuple(f"L{n}" for n in range(8))
    assert comparison.to_dict()["left_out"] == {"unit": "level", "column": "litter", "count": 8}
    assert "With only 8 levels of litter the standard errors are rough" in comparison.warnings[-1]


def test_crossed_levels_stay_known_and_separate_ones_come_from_their_prior():
    found = chalkfit.compare({"crossed": CROSSED, "separate": SEPARATE}, DATA, leave_out="Litter no.")
    assert_scores(found.models["crossed"], exact_scores(Y, 9 + same(LITTER) + same(DAY) + 0.09 * np.eye(48), LITTER))
    assert_scores(found.models["separate"], exact_scores(Y, 9 * same(LITTER) + 0.09 * np.eye(48), LITTER))
    assert "has its own a, which is integrated out. Its day counts as known." in found.notes[0]
    assert [warning[:21] for warning in found.warnings if "prior alone" in warning] == ["separate: a is fitted"]


def test_a_new_level_keeps_the_order_of_its_parameters():
    g, x = np.repeat(np.arange(4), 2), np.tile([0, 1], 4)
    y = np.array([-0.3, 0.2, 0.4, 0.3, 0.9, 1.9, -1.0, 0.8])
    text = (
        "data g, x, y\nm ~ Normal(0, 1)\na[g] ~ Normal(0, 1)\nb[g] ~ Normal(m, 1)\nordered a < b\n"
        "y ~ Normal(a[g] * (1 - x) + b[g] * x, 0.5)"
    )
    fit = chalkfit.fit(text, {"g": g, "x": x, "y": y})
    # Given m, a level has its density without the order, times the chance of the order given its data.
    m, (first, second) = np.linspace(-6, 6, 601)[:, None], y.reshape(4, 2).T
    levels = stats.norm.logpdf(first, 0, 1.25**0.5) + stats.norm.logpdf(second, m, 1.25**0.5)
    levels += stats.norm.logcdf((0.2 * m + 0.8 * (second - first)) / 0.4**0.5)
    whole = stats.norm.logpdf(m) + levels.sum(axis=1, keepdims=True)
    exact = logsumexp(whole) - logsumexp(whole - levels + stats.norm.logcdf(m / 2**0.5), axis=0)
    assert_scores(chalkfit.compare({"a": fit, "b": fit}, leave_out="g").models["a"], exact)


def test_several_columns_make_one_level(fits):
    found = chalkfit.compare(fits, leave_out="litter, day")
    assert found.left_out.labels[:2] == ("L0, 0", "L0, 1")
    assert_scores(found.models["pooled"], exact_scores(Y, 9 + 0.25 * np.eye(48), 3 * LITTER + DAY))


def test_few_levels_of_counts_are_refitted_within_the_budget_or_named():
    g = np.repeat(np.arange(4), 5)
    y = np.random.default_rng(1).poisson(np.array([3, 4, 5, 60])[g])
    text = "data g, y\nm ~ Normal(1, 2)\ntau ~ HalfNormal(1)\nu[g] ~ Normal(m, tau)\ny ~ Poisson(exp(u[g]))"
    fit = chalkfit.fit(text, {"g": g, "y": y})
    # By brute force: the evidence without each level in turn, on a grid.
    m, tau, u = np.linspace(-6, 8, 141)[:, None], np.linspace(0.01, 4.51, 226), np.linspace(-2, 6, 801)
    likelihood = np.exp(stats.poisson.logpmf(y.reshape(4, 5, 1), np.exp(u)).sum(axis=1))
    levels = np.stack([stats.norm.pdf(u, m, spread) @ likelihood.T for spread in tau], axis=1) * (u[1] - u[0])
    levels = np.log(levels + 1e-300)
    whole = stats.norm.logpdf(m, 1, 2) + stats.halfnorm.logpdf(tau) + levels.sum(axis=-1)
    exact = logsumexp(whole) - logsumexp(whole[..., None] - levels, axis=(0, 1))

    found = chalkfit.compare({"a": fit, "b": fit}, leave_out="g", refits=0)
    assert found.models["a"].unreliable_levels == ("3",)
    assert any("1 level of g (Pareto k" in text and "g '3'" in text and "--refits 1" in text for text in found.warnings)
    found = chalkfit.compare({"a": fit, "b": "data y\nm ~ Gamma(2, 0.1)\ny ~ Poisson(m)"}, {"y": y}, leave_out="g")
    assert (found.models["a"].refits, found.models["a"].unreliable_levels) == (("3",), ())
    assert_scores(found.models["a"], exact)
    assert "is within 3.2 standard errors, the margin for 4 levels" in found.verdict


def test_a_refit_needs_no_evidence_and_one_that_fails_is_owned_up_to(monkeypatch):
    g = np.repeat(np.arange(3), 4)
    data = {"g": g, "y": np.array([0, 0, 4.5])[g] + np.tile([-0.3, -0.1, 0.1, 0.3], 3)}
    flat = chalkfit.fit("data g, y\nm ~ Flat()\na[g] ~ Normal(m, 0.5)\ny ~ Normal(a[g], 0.3)", data)
    other = chalkfit.fit("data y\nm ~ Normal(0, 0.1)\ny ~ Normal(m, 3)", data)
    score = chalkfit.compare({"flat": flat, "other": other}, leave_out="g", refits=1).models["flat"]
    exact = exact_scores(data["y"], 1e5 + 0.25 * same(g) + 0.09 * np.eye(12), g)
    assert (score.log_evidence, score.refits) == (None, ("2",))
    assert score.pointwise["g"][2] == pytest.approx(exact[2], abs=0.5)

    monkeypatch.setattr(whole_folds, "refit_without", lambda *_: None)
    found = chalkfit.compare({"flat": flat, "other": other}, leave_out="g")
    assert "2" in found.models["flat"].unreliable_levels
    assert any("fitting again without it failed" in warning for warning in found.warnings)


def test_the_level_that_sets_a_bound_is_refitted():
    y, g = np.array([0.2, 0.9, 0.5, 1.0, 0.4, 0.7, 0.3, 2.0]), np.repeat(np.arange(4), 2)
    fit = chalkfit.fit("data g, y\ntop ~ LogUniform(0.01, 1000)\ny ~ Uniform(0, top)", {"g": g, "y": y})
    # The evidence of n values is in proportion to 1 / (n * greatest^n).
    exact = np.log([6 * y[g != level].max() ** 6 / (8 * 2**8) for level in range(4)])
    score = chalkfit.compare({"a": fit, "b": fit}, leave_out="g").models["a"]
    assert score.refits == ("3",)
    assert_scores(score, exact)
    assert chalkfit.compare({"a": fit, "b": fit}).models["a"].unreliable_rows == ('the data, row 8, column "y"',)


def test_a_missed_peak_is_noticed(monkeypatch):
    text = "data g, y\nm ~ Normal(3, 0.3)\nz[g] ~ Normal(0, 1)\ny ~ Normal(abs(m + 0.5 * z[g]), 0.1)"
    y = np.array([2.5, 3.4])
    fit = chalkfit.fit(text, {"g": [0, 1], "y": y})
    # Every climb starts where m + 0.5 * z is near -3, which fits the data but not the prior.
    monkeypatch.setattr(
        LikelyValues, "starts", lambda _, draws, points, own, extra: [np.full((len(own), len(draws)), -12.0)]
    )
    monkeypatch.setattr(whole_folds, "EFFORTS", whole_folds.EFFORTS[:2])
    found = chalkfit.compare({"a": fit, "b": fit}, leave_out="g", refits=1)
    (refitted,), (rough,) = found.models["a"].refits, found.models["a"].unreliable_levels
    assert any(f"could not be integrated out accurately: g '{rough}'" in warning for warning in found.warnings)
    exact = exact_scores(y - 3, 0.09 + 0.26 * np.eye(2), np.arange(2))
    assert found.models["a"].pointwise["g"][int(refitted)] == pytest.approx(exact[int(refitted)], abs=0.1)


@pytest.mark.parametrize(("distance", "is_accurate"), [(3, True), (12, False)])
def test_a_bridge_knows_its_error(distance, is_accurate):
    # A density exp(distance * x) moves a standard Normal along by that distance.
    without_fold, with_fold = np.random.default_rng(0).normal([[0], [distance]], 1, (2, 2000))
    found = by_bridge(distance * with_fold, distance * without_fold, 1.0)
    assert found.elpd == pytest.approx(distance**2 / 2, abs=ERRORS * found.error)
    assert (found.error < 0.3) == is_accurate


def test_a_parameter_for_each_row_makes_every_model_leave_out_whole_rows():
    true_x = np.random.default_rng(2).normal(1, 1, 25)
    x, y = np.random.default_rng(3).normal([true_x, 1 + 2 * true_x], 0.1)
    top = "data x, y\nm ~ Normal(0, 3)\na ~ Normal(0, 3)\n"
    hidden = top + "t[row] ~ Normal(m, 1)\nx ~ Normal(t[row], 0.1)\ny ~ Normal(a + 2 * t[row], 0.1)"
    unrelated = top + "y ~ Normal(a, 2)\nx ~ Normal(m, 1)"
    found = chalkfit.compare({"hidden": hidden, "unrelated": unrelated}, {"x": x, "y": [*y[:-1], None]})

    both, rows, is_y = np.r_[x, y[:-1]], np.r_[0:25, 0:24], np.r_[np.zeros(25), np.ones(24)]
    covariance = np.outer(1 + is_y, 1 + is_y) * (9 + same(rows)) + 9 * np.outer(is_y, is_y) + 0.01 * np.eye(49)
    assert_scores(found.models["hidden"], exact_scores(both, covariance, rows))
    assert_scores(found.models["unrelated"], exact_scores(both, 9 * same(is_y) + np.diag(1 + 3 * is_y), rows))
    assert (found.rows, found.left_out.unit, found.left_out.count) == (49, "row", 25)
    assert "each of the 25 rows, with all its responses," in " ".join(repr(found).split())
    assert not any("--leave-out" in note for note in found.notes)


def test_single_rows_of_a_hierarchy_come_with_a_pointer(fits):
    found = chalkfit.compare(fits)
    assert found.to_dict()["left_out"] == {"unit": "measurement", "column": None, "count": 48}
    (note,) = found.notes
    assert "a known litter" in note and note.endswith("add --leave-out litter.")
    assert chalkfit.compare({"a": fits["pooled"], "b": fits["pooled"]}).notes == ()


def test_saved_fits_take_the_levels_from_the_one_that_has_them(comparison, fits, command, tmp_path):
    files = [tmp_path / f"{name}.chalkfit" for name in fits]
    for file, fit in zip(files, fits.values(), strict=True):
        fit.save(file)
    done = command("compare", *files, "--leave-out", "litter", "--json", "--out", tmp_path / "report")
    assert json.loads(done.stdout) == comparison.to_dict()
    report = unescape((tmp_path / "report" / "report.html").read_text(encoding="utf-8"))
    assert "left out all measurements of each of the 8 levels of litter in turn" in report

    (data := tmp_path / "other.csv").write_text(csv_text(DATA | {"Litter no.": DAY}))
    (model := tmp_path / "other.model").write_text(POOLED)
    assert (
        "group the rows differently"
        in command("compare", *files, model, "--data", data, "--leave-out", "litter").stderr
    )
    assert "A saved fit holds only the columns" in command("compare", *files, "--leave-out", "cage").stderr


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (HIERARCHY, {"leave_out": "liter"}, "no column .liter.*Did you mean 'litter'"),
        (HIERARCHY, {"leave_out": "litter,"}, 'no column ""'),
        (HIERARCHY, {"leave_out": ["litter"]}, "is the name of a column"),
        (HIERARCHY, {"leave_out": "litter", "refits": -1}, "zero or more"),
        (HIERARCHY, {"refits": 3}, "Add --leave-out"),
        (HIERARCHY, {"leave_out": "day", "where": "day == 1"}, "every row has day '1'"),
        (HIERARCHY, {"leave_out": "cage"}, 'row 48, column "cage" is blank'),
        (POOLED.replace("data y", 'data y\ndata litter = "day"'), {"leave_out": "litter"}, "Give the header"),
        (SEPARATE.replace("Normal(0, 3)", "Flat()"), {"leave_out": "litter"}, r"a\[L0\], and its prior is improper"),
    ],
)
def test_what_cannot_be_left_out_is_refused(other, options, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.compare([HIERARCHY, other], DATA | {"cage": [*DAY[:-1], None]}, **options)
