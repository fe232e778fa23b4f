"""The posterior on axes that the user chooses."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from chalkfit import limits
from chalkfit.arrays import Axes, Floats, spanned_by
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.grids.grid import Grid, cell_volumes
from chalkfit.inference.grids.lattice import Lattice, shifts
from chalkfit.inference.summaries import CHAINS, Computed, independent_draws
from chalkfit.posterior import Posterior
from chalkfit.rounding import within

_FEWEST_POINTS = 8


def on_given_axes(
    posterior: Posterior, given: Mapping[str, ArrayLike], level: float, rng: np.random.Generator
) -> Computed:
    axes = _checked(posterior, given)
    log_density = posterior.log_density_as_written(np.ix_(*axes.values()))
    if not np.isfinite(log_density.max()):
        raise OptionError("The posterior is zero at every point of these axes. Move them, or leave them out.")
    lattice = rectangular(posterior, list(axes.values()), log_density)
    summaries = lattice.summarise(level)

    halved = (slice(None, None, 2),) * len(axes)
    coarse = rectangular(posterior, [axis[::2] for axis in axes.values()], log_density[halved])
    # Every second point gives a grid whose error is about four times as large.
    roughness = np.array([lattice.profile(k).max() > 0.5 for k in range(len(axes))], float)
    if not roughness.any():
        roughness = np.maximum(*shifts(coarse.summarise(level), summaries))[: len(axes)]
    failure = _cut_off(posterior, lattice, axes)
    if not failure and roughness.max() > 0.15:
        name = posterior.readout.names[int(roughness.argmax())]
        failure = f"The axes are too coarse to resolve {name}. Give more points or narrower axes, or leave them out."

    count = independent_draws(len(posterior.readout.quantities))
    points = lattice.place(lattice.draw(rng, count)[0])
    grid = Grid(axes, np.exp(log_density - lattice.log_total))
    grid = grid.marginal(*given)
    return Computed(
        "grid",
        f"a grid of {' × '.join(str(len(axis)) for axis in grid.axes.values())} given points",
        summaries.plus(posterior.readout.origins),
        points.reshape(CHAINS, count // CHAINS, -1),
        posterior.readout.values(points).reshape(CHAINS, count // CHAINS, -1),
        Evidence(lattice.log_total, abs(lattice.log_total - coarse.log_total)) if posterior.is_normalised else None,
        failure=failure,
        grid=lambda: grid,
    )


def rectangular(posterior: Posterior, axes: list[Floats], log_density: Floats) -> Lattice:
    def place(positions: Axes) -> Floats:
        values = [np.interp(positions[k], np.arange(len(axis)), axis) for k, axis in enumerate(axes)]
        return posterior.readout.free(spanned_by(values))

    return Lattice(posterior, log_density + np.log(cell_volumes(axes)), place)


def _cut_off(posterior: Posterior, lattice: Lattice, axes: Mapping[str, Floats]) -> str | None:
    for k, (name, axis) in enumerate(axes.items()):
        for end, step, side in ((0, axis[0] - axis[1], "below"), (-1, axis[-1] - axis[-2], "above")):
            face = np.take(lattice.mass, end, axis=k)
            beyond = np.array(
                [
                    other[n]
                    for other, n in zip(
                        axes.values(),
                        np.insert(np.unravel_index(face.argmax(), face.shape), k, end).astype(int),
                        strict=True,
                    )
                ]
            )
            beyond[k] += step
            density = lattice.profile(k) / np.gradient(axis)
            if density[end] > 2e-3 * density.max() and np.isfinite(posterior.readout.free(beyond[None])[0, k]):
                edge = within(axis[end], abs(step), least_digits=6)
                return f"The posterior goes on {side} {name} = {edge}. Extend that axis, or leave the axes out."
    return None


def _checked(posterior: Posterior, given: Mapping[str, ArrayLike]) -> dict[str, Floats]:
    names = posterior.readout.names[: posterior.dimension]
    for name in given:
        if name not in names:
            raise OptionError(
                f"axes: '{name}' is not a parameter.{did_you_mean(name, names)} Give axes for {listing(names)}."
            )
    axes = {}
    for name in names:
        try:
            axis = axes[name] = np.asarray(given[name], dtype=float)
        except (KeyError, TypeError, ValueError):
            raise OptionError(f"axes: give numbers for {name} too, such as numpy.linspace(low, high, 100).") from None
        if axis.ndim != 1 or len(axis) < _FEWEST_POINTS or not np.isfinite(axis).all() or (np.diff(axis) <= 0).any():
            raise OptionError(f"axes: {name} needs at least {_FEWEST_POINTS} finite values, in increasing order.")
    if (size := math.prod(map(len, axes.values()))) > limits.GRID_POINTS:
        raise OptionError(f"axes: {size:,} points are more than the limit of {limits.GRID_POINTS:,}. Use fewer.")
    return axes
