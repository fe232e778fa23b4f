"""emcee, for a density without a usable gradient.

The walkers of an ensemble move by each other's positions, so they are not independent chains. Each "chain" here is a
whole ensemble of its own, and its effective draws come from how the mean over its walkers varies in time.
"""

import math
from typing import Any

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, TAIL_SHARE, Mixing, measure_mixing
from chalkfit.inference.samplers.sampler import Draws, Sampler, Task, steps_needed
from chalkfit.inference.samplers.starts import lowest_start
from chalkfit.inference.summaries import CHAINS

# emcee needs twice as many walkers as parameters. A few more keep them from falling into a plane.
_FEWEST_WALKERS, _SPARE_WALKERS = 12, 4
# How often a move is made, relative to the others. Differential evolution mixed fastest in trials.
_OFTEN, _SELDOM = 0.8, 0.2
_FIRST_STEPS = 240
_DISCARDED = 1 / 3
_MOST_GROWTH = 2
_FEWEST_KEPT_STEPS = 20  # from which mixing can still be judged
# The budget in evaluations, which is that of a few parameters even for one.
_CALLS_PER_PARAMETER, _FEW_PARAMETERS = 100_000, 3
# An autocorrelation time is trusted only if the ensembles together have run for this many of them, as emcee advises.
_FEWEST_TIMES = 50
# A start that is too low is drawn again, this much closer in, at most so often.
_SHRINKAGE, _MOST_REDRAWS = 0.85, 200


class EnsembleSampler(Sampler):
    name = "emcee"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._walkers = max(_FEWEST_WALKERS, 2 * task.posterior.dimension + _SPARE_WALKERS)
        self._steps = 0
        self._ensembles = [self._new_ensemble() for _ in range(CHAINS)]
        self._states = [self._first_state() for _ in range(CHAINS)]

    def start(self) -> Draws:
        kept_per_step = CHAINS * self._walkers * (1 - _DISCARDED)
        return self.extend(max(_FIRST_STEPS, math.ceil((self.task.least_draws or 0) / kept_per_step)))

    def next_batch(self, draws: Draws) -> int:
        calls = _CALLS_PER_PARAMETER * max(self.task.posterior.dimension, _FEW_PARAMETERS)
        affordable = calls // (CHAINS * self._walkers) - self._steps
        effective = max(np.nan_to_num(draws.mixing.effective).min(), 1)
        return max(min(affordable, steps_needed(self._steps, effective, _MOST_GROWTH)), 0)

    def extend(self, steps: int) -> Draws:
        total = self._steps + steps
        for n, ensemble in enumerate(self._ensembles):
            progress.report(f"Sampling to step {total:,}", (self._steps + steps * n / CHAINS) / total)
            with np.errstate(all="ignore"):
                self._states[n] = ensemble.run_mcmc(self._states[n], steps, skip_initial_state_check=True)
        self._steps = total
        return self._kept_draws()

    def _new_ensemble(self) -> Any:
        import emcee

        posterior = self.task.posterior
        moves = [(emcee.moves.DEMove(), _OFTEN), (emcee.moves.StretchMove(), _SELDOM)]
        if len(self.task.search.peaks) > 1:
            # A step of the whole difference between two walkers can jump from one mode to another.
            moves.append((emcee.moves.DEMove(gamma0=1.0), _SELDOM))
        ensemble = emcee.EnsembleSampler(
            self._walkers, posterior.dimension, posterior.log_density, moves=moves, vectorize=True
        )
        # emcee's own wrapper prints a traceback for every exception, Ctrl-C included.
        ensemble.log_prob_fn = posterior.log_density
        return ensemble

    def _first_state(self) -> Any:
        """The walkers are drawn from the peaks' Gaussians, by the peaks' weights."""
        import emcee

        rng, peaks = self.task.rng, self.task.search.peaks
        seeded = np.random.RandomState(rng.integers(2**31)).get_state()
        weights = np.array([peak.weight for peak in peaks])
        starts = []
        for n in rng.choice(len(peaks), self._walkers, p=weights / weights.sum()):
            peak = peaks[n].gaussian
            for redraws in range(_MOST_REDRAWS):
                point = peak.centre + _SHRINKAGE**redraws * peak.root @ rng.standard_normal(peak.root.shape[1])
                if self.task.posterior.log_density(point[None])[0] > lowest_start(peak):
                    break
            starts.append(point)
        return emcee.State(np.array(starts), random_state=seeded)

    def _kept_draws(self) -> Draws:
        readout, draws_per_step = self.task.posterior.readout, CHAINS * self._walkers
        discard = int(self._steps * _DISCARDED)
        # The values are held twice below, in two orders.
        room = capacity.DRAWN_VALUES // 2 // len(readout.quantities)
        most_draws = min(capacity.DRAWS, max(room, _FEWEST_KEPT_STEPS * draws_per_step))
        thin = math.ceil((self._steps - discard) * draws_per_step / most_draws)

        points = np.stack([ensemble.get_chain(discard=discard, thin=thin) for ensemble in self._ensembles])
        heights = np.stack([ensemble.get_log_prob(discard=discard, thin=thin) for ensemble in self._ensembles])
        values = readout.values(points.reshape(-1, points.shape[-1])).reshape(*heights.shape, -1)
        return Draws(
            _by_walker(points),
            _by_walker(values),
            ensemble_mixing(values),
            {"lp": _by_walker(heights)},
            f"{CHAINS} separate emcee ensembles of {self._walkers} walkers and {self._steps - discard:,} steps",
        )


def ensemble_mixing(values: Floats) -> Mixing:
    """Of an array of ensembles × steps × walkers × quantities."""
    flat = values.reshape(-1, values.shape[-1])
    ranks = (flat.argsort(axis=0).argsort(axis=0) / len(flat)).reshape(values.shape)
    low_tail = _effective_draws((ranks < TAIL_SHARE).astype(float))
    high_tail = _effective_draws((ranks > 1 - TAIL_SHARE).astype(float))
    # In the order of time, so that R-hat compares the ensembles and the first half of each with its second.
    r_hat = measure_mixing(values.reshape(len(values), -1, values.shape[-1])).r_hat
    return Mixing(_effective_draws(ranks), np.minimum(low_tail, high_tail), r_hat)


@np.errstate(all="ignore")
def _effective_draws(feature: Floats) -> Floats:
    # The mean over walkers carries all the dependence between them in its own variance.
    means = feature.mean(axis=2)
    times = measure_mixing(means).bulk
    walkers_worth = np.minimum(feature.var(axis=(0, 1, 2)) / means.var(axis=(0, 1)), feature.shape[2])
    effective = np.nan_to_num(times * walkers_worth)
    most_if_short = EFFECTIVE_DRAWS * np.nan_to_num(times) / _FEWEST_TIMES
    return np.where(times >= _FEWEST_TIMES, effective, np.minimum(effective, most_if_short))


def _by_walker(array: Floats) -> Floats:
    """One walker's path after another's, so that neighbouring draws are neighbours in time."""
    return np.swapaxes(array, 1, 2).reshape(CHAINS, -1, *array.shape[3:])
