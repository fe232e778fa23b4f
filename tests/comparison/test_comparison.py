"""`compare`, against the exact leave-one-out densities of a Normal mean with known scatter."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

import chalkfit
from chalkfit.checks import Check
from chalkfit.comparison import loo
from chalkfit.tables import FileContent, csv_text

Y = np.random.default_rng(3).normal(1, 1, 40)


def normal(sigma=1, prior=3, clause=""):
    return f"data y\nmu ~ Normal(0, {prior})\ny ~ Normal(mu, {sigma}) {clause}"


def exact_loo(y, sigma, prior=3):
    variance = 1 / (1 / prior**2 + (len(y) - 1) / sigma**2)
    return stats.norm.logpdf(y, variance * (y.sum() - y) / sigma**2, np.sqrt(variance + sigma**2))


def exact_evidence(y, sigma, prior=3):
    return stats.multivariate_normal(cov=sigma**2 * np.eye(len(y)) + prior**2).logpdf(y)


@pytest.fixture(scope="module")
def comparison():
    return chalkfit.compare({"wide": normal(3), "right": normal(1)}, {"y": Y})


def test_scores_are_the_exact_ones(comparison):
    assert list(comparison.models) == ["right", "wide"]
    for score, sigma in zip(comparison.models.values(), (1, 3), strict=True):
        log_likelihood = stats.norm.logpdf(Y, score.fit.parameter_draws(), sigma)
        error = log_likelihood.std(axis=0) / np.sqrt(len(log_likelihood))
        assert (np.abs(score.pointwise["y"] - exact_loo(Y, sigma)) < 4.5 * error).all()
        assert score.elpd_loo == pytest.approx(exact_loo(Y, sigma).sum(), abs=4 * error.sum())
        assert score.log_evidence == pytest.approx(exact_evidence(Y, sigma))
        # The control: without leaving a row out, the score is too high.
        assert np.log(np.exp(log_likelihood).mean(axis=0)).sum() - score.elpd_loo == pytest.approx(score.p_loo)
        assert score.p_loo > 4 * error.sum()
    wide, difference = comparison.models["wide"], exact_loo(Y, 3) - exact_loo(Y, 1)
    assert wide.difference_se == pytest.approx(np.sqrt(len(Y)) * difference.std(ddof=1), rel=0.01)
    assert wide.log_bayes_factor == pytest.approx(exact_evidence(Y, 3) - exact_evidence(Y, 1))
    assert comparison.is_decisive
    assert comparison.verdict.startswith("right predicts these data clearly better than wide")


def test_blocks_change_nothing_and_censored_rows_keep_their_places(monkeypatch):
    fit = chalkfit.fit(normal(clause="censored left if y < 0.5"), {"y": Y}, method="grid")
    whole = loo.leave_one_out(fit.bound, fit.parameter_draws())
    monkeypatch.setattr(loo, "_VALUES_IN_A_BLOCK", 30_000)
    np.testing.assert_allclose(loo.leave_one_out(fit.bound, fit.parameter_draws()).elpd["y"], whole.elpd["y"])

    mu = np.linspace(-2, 4, 2001)[:, None]
    likelihood = np.where(Y < 0.5, stats.norm.cdf(0.5, mu), stats.norm.pdf(Y, mu))
    posterior = stats.norm.pdf(mu, 0, 3) * likelihood.prod(axis=1, keepdims=True)
    exact = np.log(posterior.sum() / (posterior / likelihood).sum(axis=0))
    error = fit.bound.pointwise_log_likelihood(fit.parameter_draws())["y"].std(axis=0) / np.sqrt(4000)
    assert (np.abs(whole.elpd["y"] - exact) < 4.5 * error).all()


def test_rows_with_even_weights_get_the_scores_of_the_general_method():
    rng = np.random.default_rng(0)
    # An outlier's likelihood underflows, and its weights span more than any number does.
    y = np.append(rng.normal(size=400), 1e4)
    bound = chalkfit.fit(normal(), {"y": y}, method="map").bound
    draws = rng.normal(0, 0.1, (2000, 1))
    log_likelihood = stats.norm.logpdf(y[:, None], draws.T)
    elpd, k = loo.smoothed_scores(log_likelihood, 1.0)
    assert 50 < np.count_nonzero(k) < 350

    found = loo.leave_one_out(bound, draws)
    np.testing.assert_allclose(found.elpd["y"], elpd, rtol=1e-10)
    np.testing.assert_allclose(found.pareto_k["y"], k, atol=1e-6)
    assert found.p_loo == pytest.approx((special.logsumexp(log_likelihood, axis=1, b=1 / 2000) - elpd).sum())


def test_a_gross_outlier_gets_a_score_and_a_warning():
    y = np.append(np.random.default_rng(0).normal(size=400), 1e4)
    found = chalkfit.compare([normal(sigma, prior=30) for sigma in (1, 2)], {"y": y})
    assert "nan" not in found.verdict
    for score in found.models.values():
        assert np.isfinite(score.pointwise["y"]).all()
        assert np.flatnonzero(score.pareto_k["y"] > 0.7).tolist() == [400]


def test_rows_that_no_parameter_touches_are_scored_exactly():
    models = [f"data x, y\nk ~ Normal(0, 3)\ny ~ Normal(k * x, {sigma})" for sigma in (1, 2)]
    found = chalkfit.compare(models, {"x": np.arange(40) % 2, "y": Y}, where="y < 99")
    np.testing.assert_allclose(found.models["model 1"].pointwise["y"][::2], stats.norm.logpdf(Y[::2]))


def test_a_prior_moves_the_evidence_but_cannot_be_told_by_prediction():
    found = chalkfit.compare({"modest": normal(), "vague": normal(prior=300), "wide": normal(3)}, {"y": Y})
    assert not found.is_decisive
    assert found.verdict.startswith("wide is clearly worse.")
    assert "favours modest over vague" in found.evidence
    two = chalkfit.compare([found.models[name].fit for name in ("modest", "vague")])
    assert repr(two).replace("\n", " ").endswith("cannot tell them apart.")


def test_an_improper_prior_has_a_score_but_no_evidence(comparison):
    flat = "data y\nmu ~ Flat()\ny ~ Normal(mu, 1)"
    found = chalkfit.compare({"flat": flat, "wide": comparison.models["wide"].fit}, {"y": Y})
    assert [score.log_bayes_factor for score in found.models.values()] == [None, None]
    assert "no Bayes factor, for flat" in found.evidence


def test_a_row_that_the_fit_leans_on_is_named_and_cannot_decide():
    data = {"x": np.r_[np.zeros(39), 1], "y": np.r_[Y[:39], 9]}
    own = "data x, y\nmu ~ Normal(0, 3)\nk ~ Normal(0, 30)\ny ~ Normal(mu + k * x, 1)"
    found = chalkfit.compare({"own": own, "plain": normal()}, data)
    assert found.models["own"].unreliable_rows == ('the data, row 40, column "y"',)
    assert (found.status, found.is_decisive) == ("warn", False)
    assert any("row 40" in warning and "Pareto k" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("data y\nz = log(y)\nmu ~ Normal(0, 3)\nz ~ Normal(mu, 1)", r"describes z = log\(y\)"),
        ("data x\nmu ~ Normal(0, 3)\nx ~ Normal(mu, 1)", 'describes the column "x"'),
        ("data y\nmu ~ Gamma(2, 1)\ny ~ Poisson(mu)", "A probability cannot be compared with a density"),
        (normal(clause="censored right if y >= 3"), "row 3.*above a limit of 3.*same censoring"),
        ("data x, y\nk ~ Normal(0, 3)\ny ~ Normal(k * x, 1)", 'not the same rows.*row 2, column "x"'),
    ],
)
def test_what_is_not_comparable_is_refused(other, message):
    with pytest.raises(chalkfit.ChalkfitError, match=message):
        chalkfit.compare([normal(), other], {"x": [1, None, 2], "y": [1, 2, 3]})


def test_names_and_the_order_of_lines_do_not_matter():
    first = 'data a = "u"\ndata b = "v"\nmu ~ Normal(0, 3)\na ~ Normal(mu, 1)\nb ~ Normal(mu, 2)'
    second = 'data a = "V"\ndata c = "U"\nmu ~ Normal(0, 3)\na ~ Normal(mu, 2)\nc ~ Normal(mu, 1)'
    found = chalkfit.compare([first, second], {"u": Y, "v": Y[:25] * 2})
    assert found.rows == 65
    assert max(score.difference_se for score in found.models.values()) < 0.05


def test_fits_must_hold_the_same_rows_and_draws(comparison):
    fit = comparison.models["right"].fit
    for other, message in [
        (chalkfit.fit(normal(), {"y": Y[1:]}), "40 rows and model 2 39"),
        (chalkfit.fit(normal(), {"y": Y[::-1]}), "in the same order"),
        (chalkfit.fit(normal(), {"y": Y}, method="map"), "without --method map"),
        (normal(), "Give the data"),
    ]:
        with pytest.raises(chalkfit.ChalkfitError, match=message):
            chalkfit.compare([fit, other])


def test_an_error_in_stacked_files_points_at_the_model_that_declares_the_column(tmp_path):
    (plain := tmp_path / "plain.model").write_text(normal())
    (timed := tmp_path / "timed.model").write_text(normal() + '\ndata t = "Time" in hours')
    files = [FileContent("a.csv", b"y\n1\n2\n"), FileContent("b.csv", b"y\n3\n4\n")]
    with pytest.raises(chalkfit.DataError, match=r'timed\.model, line 4: .* no column "Time"'):
        chalkfit.compare([plain, timed], files)


def test_fits_of_files_in_another_order_each_name_their_own_cell():
    files = [FileContent("a.csv", b"y\n1\n2\n"), FileContent("b.csv", b"y\n3\n4\n")]
    fits = [chalkfit.fit(normal(), data) for data in (files, files[::-1])]
    with pytest.raises(chalkfit.DataError, match=r"a\.csv, row 2.* of 1 for model 1, but b\.csv, row 2.* of 3 for"):
        chalkfit.compare(fits)


def test_whole_rows_are_named_where_they_stand_though_files_hold_different_responses():
    models = [f"{normal(sigma)}\ndata z\nz ~ Normal(mu, 1)" for sigma in (1, 2)]
    files = [FileContent("a.csv", b"y\n1\n2\n"), FileContent("b.csv", b"z\n3\n1\n")]
    labels = chalkfit.compare(models, files, leave_out="row", refits=0).left_out.labels
    assert [label.partition(", column")[0] for label in labels] == [f"{f}.csv, row {n}" for f in "ab" for n in (2, 3)]


def test_the_command_names_models_by_their_files(comparison, command, tmp_path):
    (data := tmp_path / "y.csv").write_text(csv_text({"y": Y}))
    (right := tmp_path / "right.model").write_text(normal())
    comparison.models["wide"].fit.save(wide := tmp_path / "wide.chalkfit")
    done = command("compare", wide, right, "--data", data, "--json")
    expected = comparison.to_dict() | {"notes": [*comparison.notes, f"Read y.csv, A1:A{len(Y) + 1}."]}
    assert (done.exit_code, json.loads(done.stdout)) == (0, expected)
    assert "Two of the models are called right" in command("compare", right, right, "--data", data).stderr
    assert "two models or more" in command("compare", right, "--data", data).stderr
    assert "is a table, where a model" in command("compare", right, wide, data).stderr

    failed = replace(comparison.models["wide"].fit, checks={"convergence": Check("fail", "The chains disagree.")})
    failed.save(wide)
    done = command("compare", wide, right, "--data", data)
    assert done.exit_code == 1
    assert "Do not trust this comparison: the fit of wide failed" in done.stdout


def test_folders_of_results_are_named_after_themselves_and_get_a_report(comparison, tmp_path):
    for name, score in comparison.models.items():
        score.fit.save(tmp_path / name / "fit.chalkfit")
    found = chalkfit.compare([tmp_path / "wide", tmp_path / "right" / "fit.chalkfit"], out=tmp_path / "report")
    assert (
        found.to_dict()
        == comparison.to_dict()
        == json.loads((tmp_path / "report" / "results.json").read_text(encoding="utf-8"))
    )
