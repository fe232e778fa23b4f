"""Whether rows differ between the levels of a column, judged before there is a model.

Polynomials in the rank of x stand in for the curve, so the scale of x does not matter.
"""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats, Ints

# Follows a sigmoid or a broad peak.
_DEGREE = 6
_DEGREE_OF_A_DIFFERENCE = 3
# How often a difference may be found where there is none. A table may have twenty columns that just came along,
# but only a few that the experiment was laid out by.
_CHANCE, _CHANCE_IF_PLANNED = 0.001, 0.01
# Of the whole sum of squares. Less is rounding.
_NEGLIGIBLE = 1e-12
_ENOUGH_ROWS = 10_000  # to show any difference that matters


@dataclass(frozen=True)
class RoughCurves:
    """One for each cell, which is a set of rows with the same number."""

    residuals: Floats
    free: int  # the residuals' degrees of freedom

    @classmethod
    def through(cls, x: Floats | None, y: Floats, cells: Ints, degree: int = _DEGREE) -> "RoughCurves":
        """Without x, each is a mean. The residuals are in units of the range of y."""
        basis = _basis(x, len(y), degree)
        residuals = y / (np.abs(y).max() or 1)
        residuals = (residuals - residuals.mean()) / (np.ptp(residuals) or 1)
        free = len(y)
        for rows in np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells))[:-1]):
            weights, _, rank, _ = np.linalg.lstsq(basis[rows], residuals[rows])
            residuals[rows] -= basis[rows] @ weights
            free -= int(rank)
        return cls(residuals, free)

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)


def explained_share(x: Floats, y: Floats) -> float:
    """Of the variance of y, by a curve in x: from 0 to 1, allowing for what any x would explain."""
    rows = _sample(len(y))
    x, y = x[rows], y[rows]
    together = np.zeros(len(y), np.intp)
    flat = RoughCurves.through(None, y, together)
    curve = RoughCurves.through(x, y, together, _degree_for(together))
    if not (flat.squares and curve.free):
        return 0.0
    return max(0.0, 1 - (curve.squares / curve.free) / (flat.squares / flat.free))


def separates(x: Floats | None, y: Floats, coarse: Ints, fine: Ints, is_planned: bool) -> bool:
    """Whether curves for the `fine` cells fit clearly better than those for the `coarse` cells that they divide."""
    rows = _sample(len(y))
    x, y = None if x is None else x[rows], y[rows]
    coarse, fine = (np.unique(cells[rows], return_inverse=True)[1] for cells in (coarse, fine))
    pooled = RoughCurves.through(x, y, coarse, _degree_for(coarse))
    # Levels that differ in height show best in their mean residuals, and those that differ in shape in a bend.
    for degree in (0,) if x is None else (0, min(_DEGREE_OF_A_DIFFERENCE, _degree_for(fine))):
        together, apart = (RoughCurves.through(x, pooled.residuals, cells, degree) for cells in (coarse, fine))
        added = together.free - apart.free
        chance = _chance(together.squares - apart.squares, added, apart.squares, pooled.free - added)
        if chance < (_CHANCE_IF_PLANNED if is_planned else _CHANCE):
            return pooled.squares > _NEGLIGIBLE
    return False


def go_together(x: Floats | None, y: Floats, outer: Ints, labels: Ints) -> bool:
    """Whether a label that lies high in one `outer` cell clearly does so in the others too."""
    residuals = RoughCurves.through(x, y, outer, _degree_for(outer)).residuals
    _, first, both = np.unique(outer * (labels.max() + 1) + labels, return_index=True, return_inverse=True)
    means = np.bincount(both, residuals) / np.bincount(both)
    left = _about_means(means, labels[first])
    added = int(labels.max())
    free = len(means) - int(outer.max()) - 1 - added
    return _chance(float(means @ means) - left, added, left, free) < _CHANCE_IF_PLANNED


def _sample(count: int) -> Ints:
    """Of a long table's rows. A regular one could fall in step with its layout."""
    if count <= _ENOUGH_ROWS:
        return np.arange(count)
    return np.random.default_rng(0).choice(count, _ENOUGH_ROWS, replace=False)


def _degree_for(cells: Ints) -> int:
    """One that leaves about half of a cell's rows to tell the scatter."""
    return int(np.clip(np.median(np.bincount(cells)) // 2 - 1, 1, _DEGREE))


def _basis(x: Floats | None, count: int, degree: int) -> Floats:
    if x is None:
        return np.ones((count, 1))
    levels, ranks = np.unique(x, return_inverse=True)
    places = np.linspace(-1, 1, len(levels))[ranks]
    return np.asarray(np.polynomial.legendre.legvander(places, min(degree, len(levels) - 1)), float)


def _about_means(values: Floats, cells: Ints) -> float:
    """The sum of squares about each cell's mean."""
    means = np.bincount(cells, values) / np.bincount(cells)
    return float(np.sum((values - means[cells]) ** 2))


def _chance(gained: float, added: int, left: float, free: int) -> float:
    """By the F test, of a sum of squares that `added` coefficients `gained`, against what is `left`."""
    if added < 1 or free < 1 or gained < _NEGLIGIBLE:
        return 1.0
    from scipy.special import fdtrc  # slow to import, and most tables leave nothing to test

    return float(fdtrc(added, free, (gained / added) / (max(left, _NEGLIGIBLE) / free)))
