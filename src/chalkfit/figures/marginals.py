"""One parameter at a time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from chalkfit.arrays import Floats
from chalkfit.display.wording import has_several_modes
from chalkfit.figures.canvas import BLUE, ORANGE
from chalkfit.figures.density import profile, profile_on_grid
from chalkfit.figures.quantities import has_gaussian
from chalkfit.figures.scales import Scale, scale_of_draws
from chalkfit.inference.grids.grid import Grid
from chalkfit.prediction.draws import range_of
from chalkfit.results import Result

_REACH = 3.5  # standard deviations of a Gaussian on each side of an axis, where it has fallen to 0.2% of its height
_PLACES = 150  # along an axis
# In standard deviations from the mode: further places, so that a Gaussian much narrower than its axis keeps its shape.
_NEAR_THE_MODE = np.linspace(-4, 4, 41)

GAUSSIAN: dict[str, Any] = {"color": ORANGE, "linestyle": (0, (3, 1.5)), "linewidth": 1.3}


def scale_of(result: Result, name: str) -> Scale:
    """An axis that covers the quantity's posterior."""
    if result.draws:
        has_modes = has_several_modes(result, name)
        return scale_of_draws(result.draws[name].ravel(), has_modes=has_modes).widened(0.08)
    estimate = result.estimates[name]
    return Scale.of(np.array([-_REACH, _REACH]) * estimate.map_sd + estimate.map, False)


def posterior_profile(result: Result, grid: Grid | None, name: str, scale: Scale) -> tuple[Floats, Floats]:
    if grid and name in grid.axes:
        return profile_on_grid(grid, name, scale)
    if result.draws:
        return profile(result.draws[name].ravel(), scale, range_of(result, name))
    return gaussian_profile(result, name, scale)


def gaussian_profile(result: Result, name: str, scale: Scale) -> tuple[Floats, Floats]:
    mode, sd = result.estimates[name].map, result.estimates[name].map_sd
    assert mode is not None and sd
    x = np.union1d(scale.spaced(_PLACES), np.clip(mode + sd * _NEAR_THE_MODE, scale.low, scale.high))
    density = np.exp(-0.5 * ((x - mode) / sd) ** 2) / sd / np.sqrt(2 * np.pi)
    return x, density * (x if scale.is_log else 1)


def draw_density(ax: Axes, x: Floats, density: Floats, interval: tuple[Any, Any], colour: str = BLUE) -> None:
    """Darker within the interval."""
    ax.plot(x, density, color=colour, linewidth=1.3)
    ax.fill_between(x, density, color=colour, alpha=0.1, linewidth=0)
    if None not in interval:
        low, high = np.clip(interval, x[0], x[-1])
        inner = np.concatenate([[low], x[(low < x) & (x < high)], [high]])
        ax.fill_between(inner, np.interp(inner, x, density), color=colour, alpha=0.25, linewidth=0)


def draw_marginal(ax: Axes, result: Result, grid: Grid | None, name: str, scale: Scale, gaussian: bool) -> None:
    x, density = posterior_profile(result, grid, name, scale)
    estimate = result.estimates[name]
    top = density.max()
    draw_density(ax, x, density, (estimate.lower, estimate.upper), BLUE if result.draws else ORANGE)
    if gaussian and result.draws and has_gaussian(result, name):
        x, density = gaussian_profile(result, name, scale)
        ax.plot(x, density, **GAUSSIAN)
        # A far taller Gaussian is cut off, so that the posterior keeps half of the height.
        top = np.clip(density.max(), top, 2 * top)
    as_density_axes(ax, top)


def as_density_axes(ax: Axes, top: float) -> None:
    ax.set_ylim(0, 1.08 * top if top > 0 else 1)
    ax.yaxis.set_visible(False)
    ax.spines["left"].set_visible(False)
