import numpy as np
import pytest
import stanli
from scipy import signal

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
    mixing = measure_mixing(np.stack([moving, np.ones_like(moving), moving > 0], axis=-1))
    assert np.isnan(mixing.effective).tolist() == [False, True, False]
    assert is_enough(mixing)
    assert not is_enough(measure_mixing(np.broadcast_to(np.arange(4.0)[:, None, None], (4, 500, 1))))
    assert not is_enough(measure_mixing(np.ones((4, 500, 1))))
