"""A grid that finds its own extent and resolution."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from chalkfit import capacity
from chalkfit.arrays import Floats
from chalkfit.errors import OptionError, listing
from chalkfit.inference.constants import rounded_constants
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.grids.frame import Frame
from chalkfit.inference.grids.lattice import Lattice, shifts
from chalkfit.inference.grids.rectangular import grid_over
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.summaries import CHAINS, Computed, Summaries, independent_draws
from chalkfit.posterior import Posterior

# The budget of one grid, in points times rows, and that of one which was not asked for.
_MOST_WORK = 4e9
_MOST_WORK_IF_BRIEF = _MOST_WORK / 3
_ROWS_A_POINT_COSTS = 600  # roughly, to summarise
# Whatever the budget, a grid may grow to so many times its first size, which leaves room to test it on a finer one.
_LEAST_ROOM = 4

# Densities along an axis, per standard deviation. A grid is widened until those at its ends are negligible, which is
# asked less strictly with more parameters, as it costs more. It fails if it cannot get them below the last.
_NEGLIGIBLE = {1: 1e-12, 2: 1e-12, 3: 1e-7, 4: 1e-6}
_MOST_AT_AN_END = 1e-4

# In standard deviations: refining stops once no summary moves by more. That is well below a sampler's noise.
_TOLERANCE = 0.005
# As multiples of the tolerance: the change in the log integral at which it stops,
_INTEGRAL_SETTLED = 0.4
# and the changes at which a grid fails, if it cannot be refined any more.
_SUMMARIES_FAILED, _INTEGRAL_FAILED = 4, 2
# In standard deviations. Moments that may diverge, and still move by more, are not given.
_MOMENTS_UNSETTLED = 0.05

_PROPOSALS = 3  # for each draw: a first, and two Metropolis steps
_MOST_NAMED = 8  # which keeps the message readable


@dataclass(frozen=True)
class SettledGrid:
    frame: Frame
    lattice: Lattice
    summaries: Summaries
    error: float  # of the log of the integral
    failure: str | None


def require_few_parameters(posterior: Posterior) -> None:
    if posterior.dimension > capacity.GRID_PARAMETERS:
        names = listing(posterior.readout.names[: posterior.dimension], _MOST_NAMED)
        raise OptionError(
            f"A grid takes at most {capacity.GRID_PARAMETERS} parameters, and this model has {posterior.dimension}: "
            f"{names}. Sample it instead, with --method mcmc."
        )


def on_grid(
    posterior: Posterior, search: Search, mass: float, rng: np.random.Generator, is_brief: bool = False
) -> Computed:
    settled = settle_grid(posterior, search, mass, _MOST_WORK_IF_BRIEF if is_brief else _MOST_WORK)
    lattice = settled.lattice
    count = independent_draws(len(posterior.readout.quantities))
    points = _draws(settled.frame, lattice, rng, count)
    values = posterior.readout.values(points)
    has_evidence = posterior.is_normalised and not settled.failure
    return Computed(
        method="grid",
        description=f"a grid of {' × '.join(map(str, lattice.mass.shape))} points",
        summaries=settled.summaries,
        points=points.reshape(CHAINS, count // CHAINS, -1),
        values=values.reshape(CHAINS, count // CHAINS, -1),
        evidence=Evidence(lattice.log_total, settled.error) if has_evidence else None,
        failure=settled.failure,
        grid=functools.cache(lambda: grid_over(posterior, values, lattice.log_total)),
    )


def settle_grid(
    posterior: Posterior, search: Search, mass: float, most_work: float, tolerance: float = _TOLERANCE
) -> SettledGrid:
    """Refines a grid until its numbers stop changing, or the budget is spent."""
    frame, names = Frame.around(posterior, search), posterior.readout.names
    affordable = most_work / (posterior.structure.work + _ROWS_A_POINT_COSTS)
    most_points = min(capacity.GRID_POINTS, max(affordable, _LEAST_ROOM * frame.size))
    negligible = _NEGLIGIBLE[posterior.dimension]
    # A ratio whose denominator can be zero has quantiles, but moments that no refinement settles.
    may_diverge = np.array([each.is_derived and not each.is_bounded for each in posterior.readout.quantities])
    rounded = list(rounded_constants(posterior, search.best))
    earlier: tuple[Summaries, float] | None = None
    while True:
        frame, lattice = _covering(posterior, frame, negligible, most_points)
        summaries = lattice.summarise(mass, cut_off=negligible)
        # With nothing to compare, the first grid counts as far off.
        moments, quantiles = shifts(earlier[0], summaries) if earlier else np.ones((2, len(names)))
        error = abs(lattice.log_total - earlier[1]) if earlier else math.inf
        moved = np.maximum(quantiles, np.where(may_diverge, 0, moments))
        moved[rounded] = 0  # No refinement settles rounding errors.

        failure = _cut_off(posterior, frame, lattice)
        finer = frame.refined(lattice, negligible)
        is_moving = moved.max() > tolerance or error > _INTEGRAL_SETTLED * tolerance
        if failure or not is_moving or finer.size > most_points:
            break
        frame = finer
        earlier = summaries, lattice.log_total

    is_unresolved = moved.max() > _SUMMARIES_FAILED * tolerance or error > _INTEGRAL_FAILED * tolerance
    if is_unresolved and not failure:
        failure = (
            f"The finest grid, of {frame.size:,} points, does not resolve {names[int(moved.argmax())]}: "
            "the posterior is too curved or too sharp for a grid. Use --method mcmc."
        )
    diverging = np.flatnonzero(may_diverge & (moments > _MOMENTS_UNSETTLED))
    summaries = summaries.without_moments(diverging, diverging)
    return SettledGrid(frame, lattice, summaries.plus(posterior.readout.origins), error, failure)


def _covering(posterior: Posterior, frame: Frame, negligible: float, most_points: float) -> tuple[Frame, Lattice]:
    """Widens the frame until the density at its ends is negligible, or it can grow no more."""
    while True:
        lattice = frame.evaluate(posterior)
        wider = frame.widened(_density_at_ends(frame, lattice) > negligible)
        if not frame.size < wider.size <= most_points:
            return frame, lattice
        frame = wider


def _density_at_ends(frame: Frame, lattice: Lattice) -> Floats:
    """Axes × 2."""
    return np.array([lattice.profile(k)[[0, -1]] / frame.step for k in range(len(frame.centre))])


def _cut_off(posterior: Posterior, frame: Frame, lattice: Lattice) -> str | None:
    at_ends = _density_at_ends(frame, lattice).max(axis=1)
    if at_ends.max() > _MOST_AT_AN_END:
        name = posterior.readout.names[frame.parameter_along(int(at_ends.argmax()))]
        return f"The posterior's tail in {name} goes on beyond the widest grid. Give it a narrower prior."
    return None


def _draws(frame: Frame, lattice: Lattice, rng: np.random.Generator, count: int) -> Floats:
    """Even draws within cells would be too wide by the cells' size. Metropolis steps remove most of that."""
    positions, log_cell_mass = lattice.draw(rng, _PROPOSALS * count)
    points = lattice.place(positions)
    log_weights = lattice.posterior.log_density(points) + frame.log_volume(frame.ticks_at(positions)) - log_cell_mass
    held = np.arange(count)
    for step in range(1, _PROPOSALS):
        proposed = step * count + np.arange(count)
        with np.errstate(invalid="ignore"):
            accepts = np.log(rng.random(count)) < log_weights[proposed] - log_weights[held]
        held = np.where(accepts, proposed, held)
    return points[held]
