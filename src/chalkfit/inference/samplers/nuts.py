"""Stan's NUTS: started at the peak, preconditioned by its Gaussian, and run until the draws are enough."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chalkfit import limits, progress
from chalkfit.arrays import Floats
from chalkfit.backends.stan.runtime import Chains, Nuts
from chalkfit.inference.importance import fit_gaussian
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, Mixing, is_enough, measure_mixing
from chalkfit.inference.summaries import CHAINS, SPARE_VALUES, Computed, summarise_draws
from chalkfit.posterior import Posterior
from chalkfit.settings import FEWEST_DRAWS, Settings

_FIRST_DRAWS = FEWEST_DRAWS // CHAINS
# Where draws cost less than the rest of a fit, more are made than are needed: this much work buys steadier digits.
_SPARE_WORK = 1.7e7
_MOST_SPARE_DRAWS = 8_000
_MOST_FOR_A_DENSE_METRIC = 150


@dataclass(frozen=True)
class _Care:
    acceptance: float
    warmup: int  # under 150, so that Stan keeps our metric: its own estimate assumes parameters of order 1
    depth: int


_ATTEMPTS = (_Care(0.8, 60, 8), _Care(0.92, 140, 10), _Care(0.99, 140, 10), _Care(0.999, 140, 11))


def sample_with_nuts(
    posterior: Posterior, nuts: Nuts, shape: Gaussian, settings: Settings, rng: np.random.Generator
) -> Computed | None:
    """Each attempt that goes badly hands its covariance to a more careful one. None if Stan's density is not ours."""
    starts = _starts(posterior, shape, rng)
    if not _agrees(posterior, nuts, starts):
        return None
    # Gradients after which sampling stops trying. They are counted, not timed, so that results repeat.
    work, most_work = 0.0, 1e6 + 6e8 / (posterior.structure.cost + 300)

    def run(care: _Care, draws: int, step_size: float | None) -> Chains:
        nonlocal work
        is_dense = 1 < posterior.dimension <= _MOST_FOR_A_DENSE_METRIC
        chains = nuts.run(
            starts,
            _positive_definite(shape) if is_dense else shape.sd**2,
            seed=int(rng.integers(2**31)),
            warmup=0 if step_size else care.warmup,
            draws=draws,
            step_size=step_size or 0.5,
            acceptance=care.acceptance,
            depth=care.depth,
        )
        work += chains.statistics["n_steps"].sum()
        capped = (chains.statistics["tree_depth"] >= care.depth).astype(float)
        return replace(chains, statistics={**chains.statistics, "reached_max_treedepth": capped})

    def extended(chains: Chains, care: _Care, more: int) -> Chains:
        nonlocal starts
        starts, step_size = chains.points[:, -1], float(np.median(chains.statistics["step_size"][:, -1]))
        return _joined(chains, run(care, more, step_size)) if more > 0 else chains

    for care in _ATTEMPTS:
        progress.report("Sampling" if care is _ATTEMPTS[0] else "Sampling again, with more care")
        chains = run(care, _FIRST_DRAWS, None)
        if not _agrees(posterior, nuts, _extremes(chains.points)):
            return None
        if not chains.statistics["diverging"].any() or care is _ATTEMPTS[-1]:
            spare = _SPARE_WORK / chains.statistics["n_steps"].mean() / (nuts.rows + 250)
            spare = min(spare, _MOST_SPARE_DRAWS, SPARE_VALUES / len(posterior.readout.quantities))
            wanted = settings.draws or round(spare, -3)
            chains = extended(chains, care, math.ceil(wanted / CHAINS) - _FIRST_DRAWS)
        values, mixing = _assess(posterior, chains)
        can_retry = care is not _ATTEMPTS[-1] and work < most_work / 3
        while not (can_retry and _is_troubled(chains, mixing)) and not is_enough(mixing) and work < most_work:
            count, least = chains.points.shape[1], np.nanmin(mixing.effective, initial=EFFECTIVE_DRAWS)
            room = min(limits.DRAWS, limits.DRAWN_VALUES // len(posterior.readout.quantities)) // CHAINS - count
            if room <= 0 or (count > 4 * _FIRST_DRAWS and least * limits.DRAWS / CHAINS / count < EFFECTIVE_DRAWS / 4):
                break
            progress.report("Sampling", min(least / EFFECTIVE_DRAWS, 0.99))
            room = min(room, max(100, int(count * (most_work - work) / chains.statistics["n_steps"].sum())))
            more = min(room, int(count * np.clip(1.2 * EFFECTIVE_DRAWS / least - 1, 0.4, 3)))
            chains = extended(chains, care, more)
            values, mixing = _assess(posterior, chains)
        if not can_retry or (is_enough(mixing) and not _is_troubled(chains, mixing)):
            break
        flat, starts = chains.points.reshape(-1, posterior.dimension), chains.points[:, -1]
        shape = fit_gaussian(shape, flat, count=max(np.nanmedian([*mixing.bulk[: posterior.dimension], 100]), 100))

    description = f"{CHAINS} chains of {values.shape[1]:,} NUTS draws"
    summaries = summarise_draws(values, posterior.readout.quantities, settings.level)
    return Computed("mcmc", description, summaries, chains.points, values, mixing=mixing, statistics=chains.statistics)


def _is_troubled(chains: Chains, mixing: Mixing) -> bool:
    statistics = chains.statistics
    is_slow = not np.nanmin(mixing.effective, initial=np.inf) > 0.06 * statistics["lp"].size
    return bool(statistics["diverging"].any() or statistics["reached_max_treedepth"].mean() > 0.05 or is_slow)


def _assess(posterior: Posterior, chains: Chains) -> tuple[Floats, Mixing]:
    values = posterior.readout.values(chains.points.reshape(-1, posterior.dimension)).reshape(
        *chains.points.shape[:2], -1
    )
    return values, measure_mixing(values)


def _joined(first: Chains, second: Chains) -> Chains:
    statistics = {name: np.hstack([values, second.statistics[name]]) for name, values in first.statistics.items()}
    return Chains(np.hstack([first.points, second.points]), statistics)


def _starts(posterior: Posterior, shape: Gaussian, rng: np.random.Generator) -> Floats:
    """Draws from the Gaussian, each pulled in until the density there is about what the Gaussian expects."""
    offsets = rng.standard_normal((CHAINS, posterior.dimension)) @ shape.root.T
    for _ in range(30):
        is_low = posterior.log_density(shape.centre + offsets) < shape.value - posterior.dimension - 5
        if not is_low.any():
            break
        offsets[is_low] /= 2
    return shape.centre + offsets


def _positive_definite(shape: Gaussian) -> Floats:
    covariance = shape.covariance
    return (covariance + covariance.T) / 2 + np.diag(4e-16 * math.sqrt(len(covariance)) * shape.sd**2)


def _extremes(points: Floats) -> Floats:
    """The draws at both ends of the first few coordinates, where a formula is likeliest to lose its digits."""
    flat = points.reshape(-1, points.shape[-1])
    return flat[np.r_[flat.argmin(axis=0)[:8], flat.argmax(axis=0)[:8]]]


def _agrees(posterior: Posterior, nuts: Nuts, points: Floats) -> bool:
    """A model has two separate evaluations of its density, so a fault in either need never become a wrong result.

    A user's Stan program has only one, and so only its gradient is tested here.
    """
    theirs, gradients = map(np.array, zip(*map(nuts.log_density_and_gradient, points), strict=True))
    ours = posterior.log_density(points)
    is_held = (
        np.abs(points[:, posterior.structure.sides > 0]).max(axis=1, initial=0) < 700
    )  # Beyond, a bound has swallowed it.
    differences = (ours - theirs)[is_held & (np.isfinite(ours) | np.isfinite(theirs))]
    is_close = not len(differences) or np.ptp(differences) < 0.05 + 1e-9 * np.abs(theirs[is_held]).max()
    return bool(is_close and np.isfinite(gradients[is_held]).all())
