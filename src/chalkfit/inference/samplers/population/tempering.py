"""From the start to the posterior in stages, with the likelihood raised to a power that grows from 0 to 1."""

from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.inference.importance import effective_size
from chalkfit.inference.samplers.population.halves import Halves
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.inference.samplers.population.moves import jump
from chalkfit.inference.samplers.population.walkers import Ground, Walkers

# Each stage raises the power as far as leaves the walkers this share of their effective number.
_SHARE_KEPT = 0.5
# The logarithm of the rise is bisected, from that of about the least that a number can hold.
_LEAST_LOG_RISE, _BISECTIONS = -700.0, 18
# A stage takes so many steps, and more until this share of the walkers has moved well away from its copies.
_FEWEST_STEPS, _MOST_STEPS, _SHARE_MOVED = 5, 18, 0.8
# A local step counts as this part of such a move, or less with many coordinates.
_MOST_FOR_A_LOCAL_STEP = 0.5
_ROUNDS_OF_LEARNING = 2
# Each stage below this power leaves so many walkers on the trail.
_EARLY, _LEFT_ON_THE_TRAIL = 0.03, 6
# With fewer possible points than this in a half, and as many more as there are coordinates, no mixture can be fitted.
_FEWEST_POSSIBLE = 20


class Size(NamedTuple):
    """Of each half."""

    first_draws: int
    walkers: int


def temper(ground: Ground, size: Size, known: StudentMixture, reserve: int, rng: np.random.Generator) -> Halves | None:
    """Walkers at the posterior. None if they cannot get there and still leave `reserve` evaluations."""
    first = [_first_walkers(ground, size.first_draws, rng) for _ in range(2)]
    if min(map(len, first)) < _FEWEST_POSSIBLE + ground.target.dimension:
        return None
    population = Halves(ground, first, known, rng)
    population.log_evidence = np.log(len(population.walkers) / (2 * size.first_draws))
    while population.power < 1:
        if ground.evaluations_left < reserve:
            return None
        progress.report("Exploring the posterior")
        rise = _raise_power(population, size.walkers)
        population.halves = [half.take(resampled(rise * half.gains, size.walkers, rng)) for half in population.halves]
        population.redraw_charts(population.halves, (1 + _SHARE_KEPT) / 2 * size.walkers, _ROUNDS_OF_LEARNING)
        _spread_out(population)
        if population.power < _EARLY:
            population.trail.append(population.halves[0].points[:_LEFT_ON_THE_TRAIL])
    return population


def _first_walkers(ground: Ground, count: int, rng: np.random.Generator) -> Walkers:
    drawn = ground.place(ground.target.draw_start(rng, count))
    return drawn.take(np.isfinite(drawn.gains))


def _raise_power(population: Halves, walkers: int) -> float:
    """Returns the rise. The first stage has many more points than walkers, and so can go much further."""
    most, gains = 1 - population.power, population.walkers.gains
    wanted = min(_SHARE_KEPT * len(gains), 2 * walkers)
    rise = greatest_rise(gains, wanted, most)
    population.power = 1.0 if rise == most else population.power + rise
    population.log_evidence += np.logaddexp.reduce(rise * gains) - np.log(len(gains))
    return rise


def greatest_rise(gains: Floats, wanted: float, most: float) -> float:
    """Of the power, up to `most`, that leaves the weighted points worth `wanted` independent ones."""
    if effective_size(most * gains) >= wanted:
        return most
    low, high = _LEAST_LOG_RISE, np.log(most)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if effective_size(np.exp(middle) * gains) >= wanted else (low, middle)
    return float(np.exp(low))


def resampled(log_weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """So many positions, in random order. Each comes as often as its weight calls for, to within one."""
    totals = np.cumsum(np.exp(log_weights - log_weights.max()))
    marks = (np.arange(count) + rng.random()) / count * totals[-1]
    return rng.permutation(np.searchsorted(totals, marks))


def _spread_out(population: Halves) -> None:
    """Steps until the copies that resampling made have parted."""
    for_a_local_step = min(_MOST_FOR_A_LOCAL_STEP, 1 / population.ground.target.dimension)
    moved = np.zeros(2 * len(population.halves[0]))
    for steps in range(1, _MOST_STEPS + 1):
        move, is_taken = population.step()
        moved += is_taken * (1 if move is jump else for_a_local_step)
        if steps >= _FEWEST_STEPS and np.minimum(moved, 1).mean() > _SHARE_MOVED:
            return
