"""The posterior on a rectangular grid of the parameters as written."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.errors import OptionError, did_you_mean


@dataclass(frozen=True)
class Grid:
    """A normalised density. `density` has one axis for each entry of `axes`, in that order."""

    axes: Mapping[str, Floats]
    density: Floats

    def marginal(self, *names: str) -> Grid:
        """The density of these parameters, with the others integrated out by the trapezoidal rule.

        Args:
            names: The parameters to keep, in the order of the new axes.

        Returns:
            A grid over those parameters.
        """
        for name in names:
            if name not in self.axes or names.count(name) > 1:
                known = ", ".join(self.axes)
                raise OptionError(f"Name each of {known} at most once, not '{name}'.{did_you_mean(name, self.axes)}")
        order = [list(self.axes).index(name) for name in names]
        density = np.moveaxis(self.density, order, range(len(order)))
        for name in reversed([name for name in self.axes if name not in names]):
            density = density @ trapezoid_weights(self.axes[name])
        return Grid({name: self.axes[name] for name in names}, density)

    def levels(self, masses: Sequence[float] = (0.68, 0.95)) -> list[float]:
        """For each mass, the density whose contour encloses it.

        Args:
            masses: Shares of the posterior, each between 0 and 1.

        Returns:
            One density for each mass, in their order.
        """
        require_masses(masses)
        return contour_heights(self.density, self.cell_masses(), masses).tolist()

    def cell_masses(self) -> Floats:
        """The probability that each point stands for."""
        return self.density * cell_volumes(list(self.axes.values()))


def require_masses(masses: Sequence[float], may_be_empty: bool = True) -> None:
    are_shares = all(0 < mass < 1 for mass in masses)
    if not are_shares or not (len(masses) or may_be_empty):
        raise OptionError(f"Masses are shares between 0 and 1, such as 0.95, not {list(masses)}.")


def contour_heights(density: Floats, cell_masses: Floats, masses: Sequence[float]) -> Floats:
    """For each mass, the density above which the cells hold that much. Empty cells play no part."""
    is_occupied = cell_masses > 0
    heights, cells = density[is_occupied], cell_masses[is_occupied]
    order = np.argsort(heights)[::-1]
    # A contour through a cell's centre encloses half of that cell.
    enclosed = np.cumsum(cells[order]) - cells[order] / 2
    return np.interp(masses, enclosed, heights[order])


def trapezoid_weights(axis: Floats) -> Floats:
    gaps = np.diff(axis)
    return (np.append(gaps, 0) + np.insert(gaps, 0, 0)) / 2


def cell_volumes(axes: Sequence[Floats]) -> Floats:
    volumes = np.ones(())
    for axis in axes:
        volumes = volumes[..., None] * trapezoid_weights(axis)
    return volumes
