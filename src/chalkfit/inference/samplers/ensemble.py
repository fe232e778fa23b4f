"""emcee, for a density without a usable gradient, run until the draws are enough.

The walkers of an ensemble move by each other's positions, so they are not independent chains. Each "chain" here is a
whole ensemble of its own, and its effective draws come from how the mean over its walkers varies in time.
"""

import math

import numpy as np

from chalkfit import limits, progress
from chalkfit.arrays import Floats
from chalkfit.inference.mode.search import Search
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, Mixing, is_enough, measure_mixing
from chalkfit.inference.summaries import CHAINS, Computed, summarise_draws
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

_FEWEST_KEPT_STEPS = 20  # from which mixing can still be judged
_FIRST_STEPS = 240
_DISCARDED = 1 / 3
# Counted, not timed, so that results repeat.
_MOST_CALLS_PER_PARAMETER = 100_000
# An autocorrelation time is trusted only if the ensembles together have run for this many of them.
_FEWEST_TIMES = 50


def sample_ensembles(posterior: Posterior, search: Search, settings: Settings, rng: np.random.Generator) -> Computed:
    import emcee

    size = posterior.dimension
    walkers = max(12, 2 * size + 4)
    moves = [(emcee.moves.DEMove(), 0.8), (emcee.moves.StretchMove(), 0.2)]
    # A step of the whole difference between two walkers can jump from one mode to another.
    moves += [(emcee.moves.DEMove(gamma0=1.0), 0.2)] * (len(search.peaks) > 1)
    ensembles, states = [], []
    for _ in range(CHAINS):
        ensembles.append(emcee.EnsembleSampler(walkers, size, posterior.log_density, moves=moves, vectorize=True))
        # emcee's own wrapper prints a traceback for every exception, Ctrl-C included.
        ensembles[-1].log_prob_fn = posterior.log_density
        seeded = np.random.RandomState(rng.integers(2**31)).get_state()
        states.append(emcee.State(_starts(posterior, search, walkers, rng), random_state=seeded))

    most, steps, more = _MOST_CALLS_PER_PARAMETER * max(size, 3) // (CHAINS * walkers), 0, _FIRST_STEPS
    more = max(more, math.ceil((settings.draws or 0) / (CHAINS * walkers * (1 - _DISCARDED))))
    # The values are held twice below, in two orders.
    room = limits.DRAWN_VALUES // 2 // len(posterior.readout.quantities)
    most_draws = min(limits.DRAWS, max(room, _FEWEST_KEPT_STEPS * walkers * CHAINS))
    while more > 0:
        for n, ensemble in enumerate(ensembles):
            progress.report(f"Sampling to step {steps + more:,}", (steps + more * n / CHAINS) / (steps + more))
            with np.errstate(all="ignore"):
                states[n] = ensemble.run_mcmc(states[n], more, skip_initial_state_check=True)
        steps += more
        discard = int(steps * _DISCARDED)
        thin = math.ceil((steps - discard) * walkers * CHAINS / most_draws)
        points = np.stack([ensemble.get_chain(discard=discard, thin=thin) for ensemble in ensembles])
        values = posterior.readout.values(points.reshape(-1, size)).reshape(*points.shape[:3], -1)
        mixing = ensemble_mixing(values)
        shortfall = EFFECTIVE_DRAWS / max(np.nan_to_num(mixing.effective).min(), 1)
        more = 0 if is_enough(mixing) else min(most - steps, int(steps * np.clip(1.2 * shortfall - 1, 0.4, 2)))

    def by_walker(array: Floats) -> Floats:
        """One walker's path after another's, so that neighbouring draws are neighbours in time."""
        return np.swapaxes(array, 1, 2).reshape(CHAINS, -1, *array.shape[3:])

    heights = np.stack([ensemble.get_log_prob(discard=discard, thin=thin) for ensemble in ensembles])
    return Computed(
        "mcmc",
        f"{CHAINS} separate emcee ensembles of {walkers} walkers and {steps - discard:,} steps",
        summarise_draws(values, posterior.readout.quantities, settings.level),
        by_walker(points),
        by_walker(values),
        mixing=mixing,
        statistics={"lp": by_walker(heights)},
    )


def ensemble_mixing(values: Floats) -> Mixing:
    """Of an array of ensembles × steps × walkers × quantities."""
    flat = values.reshape(-1, values.shape[-1])
    ranks = (flat.argsort(axis=0).argsort(axis=0) / len(flat)).reshape(values.shape)

    def effective(feature: Floats) -> Floats:
        # The mean over walkers carries all the dependence between them in its own variance.
        means = feature.mean(axis=2)
        times = measure_mixing(means).bulk
        with np.errstate(all="ignore"):
            worth = np.minimum(feature.var(axis=(0, 1, 2)) / means.var(axis=(0, 1)), values.shape[2])
        found = np.nan_to_num(times * worth)
        return np.where(
            times >= _FEWEST_TIMES, found, np.minimum(found, EFFECTIVE_DRAWS * np.nan_to_num(times) / _FEWEST_TIMES)
        )

    tail = np.minimum(effective((ranks < 0.05).astype(float)), effective((ranks > 0.95).astype(float)))
    # In the order of time, so that R-hat compares the ensembles and the first half of each with its second.
    r_hat = measure_mixing(values.reshape(len(values), -1, values.shape[-1])).r_hat
    return Mixing(effective(ranks), tail, r_hat)


def _starts(posterior: Posterior, search: Search, count: int, rng: np.random.Generator) -> Floats:
    """Draws from the peaks' Gaussians, each drawn again, closer in, until the density there is not negligible."""
    weights = np.array([peak.weight for peak in search.peaks])
    starts = []
    for n in rng.choice(len(weights), count, p=weights / weights.sum()):
        peak = search.peaks[n].gaussian
        for attempt in range(200):
            point = peak.centre + 0.85**attempt * peak.root @ rng.standard_normal(peak.root.shape[1])
            if posterior.log_density(point[None])[0] > peak.value - posterior.dimension - 5:
                break
        starts.append(point)
    return np.array(starts)
