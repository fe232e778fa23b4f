"""The quadratics that stand in for a density around some points, and the steps towards their tops."""

from abc import ABC, abstractmethod

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.posterior import Density
from chalkfit.scaling import LEAST_CURVATURE, unit_diagonal, units_of
from chalkfit.sparse import (
    MOST_FOR_DENSE_CURVATURES,
    Factorised,
    Sparse,
    entries_of,
    from_entries,
    in_units,
    plus_diagonal,
)

# Keeps the determinant of a singular curvature from zero.
_LEAST_EIGENVALUE = 1e-12
_UNIT_IF_FLAT = LEAST_CURVATURE**-0.5


class Quadratics(ABC):
    """Each has zeros for the coordinates that are fixed, or in which its gradient or curvature overflows."""

    # Both are points × coordinates.
    gradient: Floats
    diagonals: Floats  # of the curvatures

    @abstractmethod
    def damped_steps(self, diagonals: Floats, dampings: Floats) -> Floats:
        """Newton's, with each damping times `diagonals` added to the curvature: dampings × points × coordinates."""


def quadratics_at(density: Density, points: Floats, jacobian: bool, fixed: Bools) -> Quadratics:
    kind = _SparseQuadratics if density.dimension > MOST_FOR_DENSE_CURVATURES else _DenseQuadratics
    return kind(density, points, jacobian, fixed)


class _DenseQuadratics(Quadratics):
    def __init__(self, density: Density, points: Floats, jacobian: bool, fixed: Bools) -> None:
        gradient, curvature = density.slope_in(np.asarray(~fixed.all(axis=0)), points, jacobian)
        diagonal = np.arange(points.shape[1])
        moves = ~fixed & np.isfinite(gradient) & np.isfinite(curvature[:, diagonal, diagonal])
        self.gradient = np.where(moves, gradient, 0)
        self._curvature = np.where(moves[:, :, None] & moves[:, None, :] & np.isfinite(curvature), curvature, 0)
        if not jacobian:
            self._curvature[:, diagonal, diagonal] += _bends(points, self.gradient, density.structure.sides)
        self.diagonals = np.diagonal(self._curvature, axis1=1, axis2=2)

    @np.errstate(all="ignore")
    def damped_steps(self, diagonals: Floats, dampings: Floats) -> Floats:
        scaled, units = unit_diagonal(self._curvature, diagonals)
        damped = np.clip(scaled, -1, 1) + dampings[:, :, None, None] * np.eye(units.shape[1])
        steps = np.linalg.solve(damped, (self.gradient * units)[None, :, :, None])[..., 0]
        return np.nan_to_num(steps * units)


class _SparseQuadratics(Quadratics):
    def __init__(self, density: Density, points: Floats, jacobian: bool, fixed: Bools) -> None:
        gradient, curvatures = density.sparse_slope(points, jacobian, np.asarray(~fixed.all(axis=0)))
        moves = ~fixed & np.isfinite(gradient) & np.isfinite([curvature.diagonal() for curvature in curvatures])
        self.gradient = np.where(moves, gradient, 0)
        self._curvatures = list(map(_finite_among, curvatures, moves))
        if not jacobian:
            bends = _bends(points, self.gradient, density.structure.sides)
            self._curvatures = list(map(plus_diagonal, self._curvatures, bends))
        self.diagonals = np.array([curvature.diagonal() for curvature in self._curvatures])

    @np.errstate(all="ignore")
    def damped_steps(self, diagonals: Floats, dampings: Floats) -> Floats:
        units = units_of(diagonals)
        steps = np.empty((len(dampings), *units.shape))
        for n, curvature in enumerate(self._curvatures):
            scaled, pull = in_units(curvature, units[n]), self.gradient[n] * units[n]
            scaled.data = scaled.data.clip(-1, 1)
            steps[:, n] = [Factorised(plus_diagonal(scaled, damping)).solve(pull) for damping in dampings[:, n]]
        return np.nan_to_num(steps * units)


def _finite_among(curvature: Sparse, is_kept: Bools) -> Sparse:
    """With zeros for what is not finite, and in the rows and columns that are not kept."""
    rows, columns, values = entries_of(curvature)
    stays = is_kept[rows] & is_kept[columns] & np.isfinite(values)
    return from_entries(rows[stays], columns[stays], values[stays], len(is_kept))


def _bends(points: Floats, gradient: Floats, sides: Ints) -> Floats:
    """That of each logarithm, which is all the curvature there is beside a bound."""
    return np.abs(gradient) * is_outward(points, gradient, sides)


def is_outward(points: Floats, direction: Floats, sides: Ints) -> Bools:
    """Whether a move in this direction goes towards the coordinate's nearer bound."""
    return np.where(sides == 2, np.sign(direction) == np.sign(points), (sides == 1) & (direction < 0))


def log_volumes(density: Density, points: Floats, fixed: Bools) -> Floats:
    """At each point, of the Gaussian in the coordinates that are not fixed, up to a constant."""
    if density.dimension > MOST_FOR_DENSE_CURVATURES:
        return np.array(list(map(_sparse_log_volume, density.sparse_slope(points).curvatures, fixed)))
    identity = np.eye(density.dimension)
    curvature = np.nan_to_num(density.slope(points).curvature, posinf=0, neginf=0)
    curvature = np.where(fixed[:, :, None] | fixed[:, None, :], identity, curvature)
    scaled, units = unit_diagonal(curvature, unit_if_flat=_UNIT_IF_FLAT)
    log_determinant = np.linalg.slogdet(scaled + _LEAST_EIGENVALUE * identity)[1]
    return np.log(units).sum(axis=1) - 0.5 * log_determinant


def _sparse_log_volume(curvature: Sparse, fixed: Bools) -> float:
    curvature = plus_diagonal(_finite_among(curvature, ~fixed), fixed.astype(float))
    units = units_of(curvature.diagonal(), _UNIT_IF_FLAT)
    factorised = Factorised(plus_diagonal(in_units(curvature, units), _LEAST_EIGENVALUE))
    return float(np.log(units).sum() - 0.5 * factorised.log_determinant)
