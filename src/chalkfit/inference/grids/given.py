"""The posterior on axes that the user chooses."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from chalkfit import capacity
from chalkfit.arrays import Floats
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.grids.grid import Grid
from chalkfit.inference.grids.lattice import Lattice, shifts
from chalkfit.inference.grids.rectangular import rectangular
from chalkfit.inference.summaries import CHAINS, Computed, Summaries, independent_draws
from chalkfit.posterior import Posterior
from chalkfit.rounding import within

# Every second point of an axis must still give the four that a cubic takes.
_FEWEST_POINTS = 8
# An axis with more of the mass on one point resolves nothing.
_MOST_ON_ONE_POINT = 0.5
# In standard deviations, how far the summaries may move on every second point, where the error is about four times
# as large.
_MOST_SHIFT = 0.15
# Of its peak, the density at the end of an axis. A Gaussian has this at 3.5 standard deviations.
_MOST_AT_AN_END = 2e-3


def on_given_axes(
    posterior: Posterior, given: Mapping[str, ArrayLike], mass: float, rng: np.random.Generator
) -> Computed:
    axes = _checked(posterior, given)
    log_density = posterior.log_density_as_written(np.ix_(*axes.values()))
    if not np.isfinite(log_density.max()):
        raise OptionError("The posterior is zero at every point of these axes. Move them, or leave them out.")
    lattice = rectangular(posterior, list(axes.values()), log_density)
    every_second = (slice(None, None, 2),) * len(axes)
    coarse = rectangular(posterior, [axis[::2] for axis in axes.values()], log_density[every_second])
    summaries = lattice.summarise(mass)
    error = abs(lattice.log_total - coarse.log_total)

    count = independent_draws(len(posterior.readout.quantities))
    positions, _ = lattice.draw(rng, count)
    points = lattice.place(positions)
    # With its axes in the order in which they were given.
    grid = Grid(axes, np.exp(log_density - lattice.log_total)).marginal(*given)
    return Computed(
        method="grid",
        description=f"a grid of {' × '.join(str(len(axis)) for axis in grid.axes.values())} given points",
        summaries=summaries.plus(posterior.readout.origins),
        points=points.reshape(CHAINS, count // CHAINS, -1),
        values=posterior.readout.values(points).reshape(CHAINS, count // CHAINS, -1),
        evidence=Evidence(lattice.log_total, error) if posterior.is_normalised else None,
        failure=_cut_off(lattice, axes) or _too_coarse(lattice, coarse, summaries, mass),
        grid=lambda: grid,
    )


def _too_coarse(lattice: Lattice, coarse: Lattice, summaries: Summaries, mass: float) -> str | None:
    size = lattice.posterior.dimension
    is_on_one_point = np.array([lattice.profile(k).max() > _MOST_ON_ONE_POINT for k in range(size)])
    if is_on_one_point.any():
        worst = is_on_one_point.argmax()
    else:
        moved = np.maximum(*shifts(coarse.summarise(mass), summaries))[:size]
        if moved.max() <= _MOST_SHIFT:
            return None
        worst = moved.argmax()
    name = lattice.posterior.readout.names[int(worst)]
    return f"The axes are too coarse to resolve {name}. Give more points or narrower axes, or leave them out."


def _cut_off(lattice: Lattice, axes: Mapping[str, Floats]) -> str | None:
    for k, (name, axis) in enumerate(axes.items()):
        density = lattice.profile(k) / np.gradient(axis)
        for end, step, side in ((0, axis[0] - axis[1], "below"), (-1, axis[-1] - axis[-2], "above")):
            if not density[end] > _MOST_AT_AN_END * density.max():
                continue
            # An axis may end at a bound of its parameter, where the density need not fade.
            beyond = _top_of_face(lattice, list(axes.values()), k, end)
            beyond[k] += step
            if np.isfinite(lattice.posterior.readout.free(beyond[None])[0, k]):
                edge = within(axis[end], abs(step), least_digits=6)
                return f"The posterior goes on {side} {name} = {edge}. Extend that axis, or leave the axes out."
    return None


def _top_of_face(lattice: Lattice, axes: list[Floats], k: int, end: int) -> Floats:
    """The parameters at the heaviest node that lies at this end of axis `k`."""
    face = np.take(lattice.mass, end, axis=k)
    node = [int(index) for index in np.unravel_index(face.argmax(), face.shape)]
    node.insert(k, end)
    return np.array([axis[index] for axis, index in zip(axes, node, strict=True)])


def _checked(posterior: Posterior, given: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    """In the order of the parameters."""
    names = posterior.readout.names[: posterior.dimension]
    for name in given:
        if name not in names:
            raise OptionError(
                f"axes: '{name}' is not a parameter.{did_you_mean(name, names)} Give axes for {listing(names)}."
            )
    axes = {}
    for name in names:
        try:
            axis = np.asarray(given[name], dtype=float)
        except (KeyError, TypeError, ValueError):
            raise OptionError(f"axes: give numbers for {name} too, such as numpy.linspace(low, high, 100).") from None
        if axis.ndim != 1 or len(axis) < _FEWEST_POINTS or not np.isfinite(axis).all() or (np.diff(axis) <= 0).any():
            raise OptionError(f"axes: {name} needs at least {_FEWEST_POINTS} finite values, in increasing order.")
        axes[name] = axis
    if (size := math.prod(map(len, axes.values()))) > capacity.GRID_POINTS:
        raise OptionError(f"axes: {size:,} points are more than the limit of {capacity.GRID_POINTS:,}. Use fewer.")
    return axes
