"""The parts of the tempered population, each alone."""

import numpy as np
import pytest
from scipy import signal, stats
from support import ERRORS

from chalkfit.inference.basins import find_basins
from chalkfit.inference.importance import effective_size
from chalkfit.inference.samplers.population import moves
from chalkfit.inference.samplers.population.learning import learn
from chalkfit.inference.samplers.population.memory import walker_mixing
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.inference.samplers.population.survey import share_in_gaps
from chalkfit.inference.samplers.population.tempering import greatest_rise, resampled

MIXTURE = StudentMixture(
    weights=np.array([3.0, 1.0]),
    centres=np.array([[0.0, 1.0], [2.0, -1.0]]),
    roots=np.array([[[1, 0], [0.8, 0.5]], [[0.3, 0], [0, 2]]]),
)


def test_a_mixture_has_the_density_and_the_draws_of_its_students():
    parts = [
        stats.multivariate_t(c, r @ r.T, MIXTURE.freedom) for c, r in zip(MIXTURE.centres, MIXTURE.roots, strict=True)
    ]
    points = MIXTURE.draw(np.random.default_rng(0), 40_000)
    assert MIXTURE.log_density(points) == pytest.approx(
        np.log(0.75 * parts[0].pdf(points) + 0.25 * parts[1].pdf(points))
    )
    first = stats.t(MIXTURE.freedom, 0, 1), stats.t(MIXTURE.freedom, 2, 0.3)
    assert stats.kstest(points[:, 0], lambda x: 0.75 * first[0].cdf(x) + 0.25 * first[1].cdf(x)).pvalue > 1e-4


@pytest.mark.parametrize("move", [moves.jump, moves.slide, moves.stride, moves.redraw, moves.jump_by_level])
def test_a_move_keeps_a_distribution_that_its_chart_gets_wrong(move):
    rng, count = np.random.default_rng(0), 20_000
    truth = stats.gumbel_r(), stats.norm(0, 2)
    first = points = np.column_stack([each.rvs(count, random_state=rng) for each in truth])
    levels = [(np.array([n]), StudentMixture.around(rng.normal(1, 1.5, (50, 1)))) for n in range(2)]
    chart = moves.Chart(MIXTURE, others=MIXTURE.draw(rng, 500), strays=rng.uniform(-5, 5, (50, 2)), levels=levels)

    def log_density(points):
        return truth[0].logpdf(points[:, 0]) + truth[1].logpdf(points[:, 1])

    for _ in range(10):
        proposed, log_ratios = move(points, chart, rng)
        with np.errstate(over="ignore"):
            is_taken = np.log(rng.random(count)) < log_density(proposed) - log_density(points) + log_ratios
        points = np.where(is_taken[:, None], proposed, points)
    assert (points != first).any(axis=1).mean() > 0.5
    for column, each in zip(points.T, truth, strict=True):
        assert stats.kstest(column, each.cdf).pvalue > 1e-4


def test_narrow_islands_each_get_a_component():
    rng, centres, width = np.random.default_rng(0), np.arange(12.0) ** 1.5, 1e-3

    def log_density(points):
        return np.logaddexp.reduce(stats.norm.logpdf(points, centres, width), axis=1) - np.log(len(centres))

    points = rng.normal(rng.choice(centres, (1000, 1)), width)
    mixture = StudentMixture.around(points)
    for _ in range(3):
        mixture = learn(
            mixture, points, log_density(points), effective=1000, rounds=4, log_density=log_density, rng=rng
        )
    fresh = rng.normal(rng.choice(centres, (1000, 1)), width)
    # On an island without a component of its own, the mixture would fall short by about e^7.
    assert (log_density(fresh) - mixture.log_density(fresh)).max() < 3


@pytest.mark.parametrize("scale", [1, 1e6, 1e200])
def test_a_rise_in_the_power_keeps_the_wanted_walkers(scale):
    gains = -scale * np.random.default_rng(0).chisquare(30, 1000)
    assert effective_size(greatest_rise(gains, 500, most=1) * gains) == pytest.approx(500, rel=0.01)
    assert greatest_rise(gains, 500, most=1e-3 / scale) == 1e-3 / scale


def test_resampling_gives_each_its_due():
    weights = np.array([0.5, 0, 0.005, 0.295, 0.2])
    with np.errstate(divide="ignore"):
        counts = np.bincount(resampled(np.log(weights) - 900, 100, np.random.default_rng(0)))
    assert (np.abs(counts - 100 * weights) < 1).all()


class TestEffectiveDraws:
    """Of 800 walkers at 10 times, after a first."""

    @staticmethod
    def effective(history):
        return walker_mixing(history[0], history[1:]).effective[0]

    @pytest.fixture
    def history(self):
        return np.random.default_rng(0).standard_normal((11, 800, 1))

    def test_independent_draws_all_count(self, history):
        assert self.effective(history) == pytest.approx(8000, rel=0.3)

    def test_slow_walkers_count_for_less(self, history):
        slow = signal.lfilter([1], [1, -0.5], history, axis=0)
        assert 1000 < self.effective(slow) < 8000 * 0.7

    def test_a_mode_that_no_walker_leaves_is_not_trusted(self, history):
        history[:, ::30] += 10
        assert self.effective(history) < 300

    def test_a_mode_that_is_still_filling_is_not_trusted(self, history):
        for time in range(1, 11):
            history[time, np.random.default_rng(time).random(800) < 0.02 * time] += 10
        assert self.effective(history) < 300


def test_new_places_are_told_from_new_weights():
    rng = np.random.default_rng(0)

    def islands(shares):
        return np.column_stack([rng.normal(rng.choice([0, 5, 9], 2000, p=shares), 0.01), rng.normal(size=2000)])

    earlier = islands([0.5, 0, 0.5])
    assert share_in_gaps(islands([0.75, 0, 0.25]), earlier) < 0.02
    assert share_in_gaps(islands([0.4, 0.2, 0.4]), earlier) == pytest.approx(0.2, abs=ERRORS * 0.4 / np.sqrt(2000))


class TestBasins:
    @pytest.mark.parametrize("count", [2000, 8000])
    @pytest.mark.parametrize("shape", [stats.norm(), stats.cauchy(), stats.uniform(), stats.loggamma(0.2)])
    def test_one_mode_is_never_split(self, shape, count):
        # Each value comes three times, as from a sampler that often stays put.
        points = np.repeat(shape.rvs((count // 3, 60), random_state=0), 3, axis=0)
        assert len(find_basins(points).weights) == 1

    def test_weights_are_the_shares_of_the_points(self):
        rng = np.random.default_rng(0)
        parts = [rng.normal([0, 0], [1, 1], (5000, 2)), rng.normal([0, 9], [1, 1e-6], (2900, 2))]
        basins = find_basins(np.vstack([*parts, rng.normal([30, 0], [3, 1], (100, 2))]))
        assert basins.weights == pytest.approx(np.array([5000, 2900, 100]) / 8000, abs=1e-3)
        assert basins.led_by(1).weights == pytest.approx(basins.weights[[1, 0, 2]])
