import numpy as np
import pytest
import stanli
from scipy import signal, stats

from chalkfit.inference.samplers import mixing
from chalkfit.inference.samplers.mixing import is_enough, measure_mixing


def autoregressive(correlation, draws, seed=0):
    return signal.lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=(4, draws)))


@pytest.mark.parametrize("draws", [500, 1001])
def test_stans_estimators_give_the_same(draws):
    chains = [autoregressive(correlation, draws, seed) for seed, correlation in enumerate([0, 0.5, 0.9, -0.4])]
    chains += [
        np.exp(3 * chains[1]),
        chains[0] + 0.3 * np.arange(4)[:, None],
        chains[0] * np.linspace(1, 1.5, 4)[:, None],
    ]
    values = np.stack(chains, axis=-1)
    ours, stans = measure_mixing(values), stanli.Fit(list("abcdefg"), values, None, 0, 0).summary()
    # They differ only in where a chain of odd length is split, and in the last lag that is summed.
    assert ours.r_hat == pytest.approx(stans.r_hat, abs=1e-3)
    assert ours.bulk == pytest.approx(stans.ess_bulk, rel=0.02)
    assert ours.tail == pytest.approx(stans.ess_tail, rel=0.02)


def test_effective_draws_of_a_known_process():
    assert measure_mixing(autoregressive(0.5, 20_000)[..., None]).bulk == pytest.approx(80_000 / 3, rel=0.1)


def test_constants_are_not_judged_and_stuck_chains_are_not_enough():
    moving = autoregressive(0, 1000)
    measured = measure_mixing(np.stack([moving, np.ones_like(moving), moving > 0], axis=-1))
    assert np.isnan(measured.effective).tolist() == [False, True, False]
    assert is_enough(measured)
    assert not is_enough(measure_mixing(np.broadcast_to(np.arange(4.0)[:, None, None], (4, 500, 1))))
    assert not is_enough(measure_mixing(np.ones((4, 500, 1))))


def test_tied_values_share_their_mean_rank():
    # Ties at both ends of each quantity's range, where its neighbours' values follow in the same array.
    values = np.stack([autoregressive(0.3, 200, seed).round(seed).clip(-1, 1) for seed in range(4)])
    ranking = mixing._Ranking(values)

    def scores(each):
        ranks = stats.rankdata(each.reshape(4, -1), axis=1).reshape(each.shape)
        return stats.norm.ppf((ranks - 3 / 8) / (each[0].size + 1 / 4))

    np.testing.assert_allclose(ranking.normal_scores(), scores(values), atol=1e-8)
    np.testing.assert_allclose(ranking.quantile(0.3), np.quantile(values, 0.3, axis=(1, 2), keepdims=True))
    distances = np.abs(values - ranking.quantile(0.5))
    np.testing.assert_allclose(ranking.scores_of_distances(), scores(distances), atol=1e-8)


def test_the_first_lags_give_what_all_lags_do(monkeypatch):
    values = np.stack([autoregressive(c, 300, seed) for seed, c in enumerate(np.linspace(-0.5, 0.98, 40))], axis=-1)
    usual = measure_mixing(values)
    monkeypatch.setattr(mixing, "_FIRST_LAGS", 300)
    np.testing.assert_allclose(usual.bulk, measure_mixing(values).bulk)
    np.testing.assert_allclose(usual.tail, measure_mixing(values).tail)
