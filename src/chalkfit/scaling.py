"""Curvatures in units that make their diagonal 1, so that what is computed from them holds in any units."""

import numpy as np

from chalkfit.arrays import Floats

# Below this a coordinate has no curvature to speak of: the inverse would be near the largest number there is.
LEAST_CURVATURE = 1e-290


@np.errstate(all="ignore")
def unit_diagonal(
    matrices: Floats, diagonals: Floats | None = None, unit_if_flat: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """The scaled matrices, and the unit of each coordinate: its error if the others were known.

    `diagonals` stand in for the matrices' own. A coordinate without curvature gets `unit_if_flat`.
    """
    if diagonals is None:
        diagonals = np.diagonal(matrices, axis1=-2, axis2=-1)
    units = units_of(diagonals, unit_if_flat)
    return matrices * units[..., :, None] * units[..., None, :], units


@np.errstate(all="ignore")
def units_of(diagonals: Floats, unit_if_flat: Floats | float = 1.0) -> Floats:
    return np.where(diagonals > LEAST_CURVATURE, 1 / np.sqrt(diagonals), unit_if_flat)
