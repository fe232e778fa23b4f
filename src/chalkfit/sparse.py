"""Curvatures in hundreds of coordinates. Nearly all of those are levels, and most pairs of levels share no row.

SciPy is imported only by the functions that need it, since a small fit never calls them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from chalkfit.arrays import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Sparse: TypeAlias = "csr_array"
Matrix: TypeAlias = "Floats | csr_array"

# With more coordinates, leaving out the zeros repays the loading of SciPy.
MOST_FOR_DENSE_CURVATURES = 400


def from_entries(rows: Ints, columns: Ints, values: Floats, size: int) -> Sparse:
    """A square matrix. Entries in the same place add up."""
    from scipy.sparse import csr_array

    return csr_array((values, (rows, columns)), shape=(size, size))


def from_dense(matrix: Floats) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array(matrix)


def entries_of(matrix: Sparse) -> tuple[Ints, Ints, Floats]:
    """The rows, the columns and the values of those that are stored."""
    listed = matrix.tocoo()
    return listed.row, listed.col, listed.data


def blocks_at(matrix: Matrix, places: Ints) -> Floats:
    """For each row of `places`, the square block that has those rows and columns."""
    rows, columns = np.broadcast_arrays(places[:, :, None], places[:, None])
    return np.asarray(matrix[rows.ravel(), columns.ravel()]).reshape(rows.shape)


def plus_diagonal(matrix: Sparse, diagonal: Floats | float) -> Sparse:
    size = matrix.shape[0]
    each = np.arange(size)
    return matrix + from_entries(each, each, np.full(size, diagonal), size)


def in_units(matrix: Sparse, units: Floats) -> Sparse:
    """With each row and each column multiplied by its unit."""
    rows, columns, values = entries_of(matrix)
    return from_entries(rows, columns, values * units[rows] * units[columns], len(units))


class Factorised:
    """A positive semi-definite matrix with a diagonal near 1. If it is singular, every answer is NaN."""

    def __init__(self, matrix: Sparse) -> None:
        from scipy.sparse.linalg import splu

        # With the least tied coordinates first and no exchange of rows, a hierarchy's factors are as sparse as it is.
        self._order = np.argsort(np.diff(matrix.indptr), kind="stable")
        ordered = matrix[self._order][:, self._order].tocsc()
        try:
            self._factors = splu(ordered, permc_spec="NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
        except RuntimeError:
            self._factors = None

    def solve(self, vector: Floats) -> Floats:
        found = np.full(len(vector), np.nan)
        if self._factors:
            found[self._order] = self._factors.solve(vector[self._order])
        return found

    @property
    def log_determinant(self) -> float:
        return float(np.log(np.abs(self._factors.U.diagonal())).sum()) if self._factors else np.nan
