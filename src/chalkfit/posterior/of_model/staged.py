"""A hierarchy's likelihood in two stages: from the free coordinates to each level's values, and from those to the rows.

Joint coordinates take a hundred operations, which involve every centre and spread. Written into the likelihood, those
would be repeated on each row, and again for each derivative.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.backends.numpy.density import CompiledDensity
from chalkfit.backends.numpy.slopes import Slopes, likelihood_parts
from chalkfit.binding.leaves import NO_SWITCHES, SlotLeaf, at_points
from chalkfit.binding.terms import Term
from chalkfit.expressions import ZERO, Expr, Program, derivative, leaves
from chalkfit.sparse import Sparse, from_dense, from_entries
from chalkfit.transforms.coordinates import Coordinates

# With more parameters, loading sparse matrices takes less time than multiplying dense ones.
_MOST_FOR_DENSE_PRODUCTS = 600


class StagedLikelihood:
    def __init__(self, coordinates: Coordinates, likelihoods: Sequence[Term]) -> None:
        self._coordinates = coordinates
        self._dimension = len(coordinates.sides)
        centred = coordinates.centred()
        self._terms = [term.rewritten(centred.in_free) for term in likelihoods]

    @cached_property
    def _density(self) -> CompiledDensity:
        return CompiledDensity(self._terms, ZERO)

    @cached_property
    def _slopes(self) -> Slopes:
        return Slopes(list(likelihood_parts(self._terms)), self._dimension, skips_undefined=True)

    @cached_property
    def _jacobian(self) -> tuple[list[tuple[Ints, Ints]], Program]:
        """Its entries that are not zero, in runs: the rows and columns of each, and a program for their values."""
        places, slopes = [], list[Expr]()
        for name, value in self._coordinates.unbounded_values.items():
            rows = self._coordinates.transforms[name].parameter.positions
            for leaf in leaves(SlotLeaf, value):
                places.append((rows, np.broadcast_to(leaf.positions, rows.shape)))
                slopes.append(derivative(value, leaf))
        return places, Program(slopes)

    def _jacobian_at(self, points: Floats) -> tuple[Ints, Ints, Floats]:
        """Rows, columns, and values for each point. Entries in the same place add up."""
        places, program = self._jacobian
        runs = zip(places, program.run(at_points(points)), strict=True)
        values = [np.broadcast_to(run, (len(points), len(rows))) for (rows, _), run in runs]
        rows, columns = map(np.concatenate, zip(*places, strict=True))
        return rows, columns, np.hstack(values)

    def at(self, points: Floats) -> Floats:
        return self._density.at(self._coordinates.to_centred(points))

    @np.errstate(all="ignore")
    def gradient(self, points: Floats) -> Floats:
        by_value = self._slopes.gradient(self._coordinates.to_centred(points), NO_SWITCHES)
        return _chained(by_value, *self._jacobian_at(points))

    @np.errstate(all="ignore")
    def gradient_and_curvature(self, points: Floats, wanted: Bools | None = None) -> tuple[Floats, Floats]:
        """Every coordinate is complete, whether it is `wanted` or not."""
        by_value, curvatures = self._slopes.gradient_and_curvature(self._coordinates.to_centred(points), NO_SWITCHES)
        rows, columns, values = self._jacobian_at(points)
        for curvature, entries in zip(curvatures, values, strict=True):
            curvature[:] = _on_both_sides(curvature, rows, columns, entries)
        return _chained(by_value, rows, columns, values), curvatures

    @np.errstate(all="ignore")
    def sparse_slope(self, points: Floats) -> tuple[Floats, list[Sparse]]:
        by_value, curvatures = self._slopes.sparse_of_parts(self._coordinates.to_centred(points), NO_SWITCHES)
        rows, columns, values = self._jacobian_at(points)
        pairs = zip(curvatures, values, strict=True)
        chained = [_sparsely_on_both_sides(curvature, rows, columns, entries) for curvature, entries in pairs]
        return _chained(by_value, rows, columns, values), chained


def _chained(gradients: Floats, rows: Ints, columns: Ints, values: Floats) -> Floats:
    """Each gradient times its Jacobian."""
    found = np.zeros(gradients.shape)
    np.add.at(found.T, columns, (gradients[:, rows] * values).T)
    return found


def _on_both_sides(curvature: Floats, rows: Ints, columns: Ints, entries: Floats) -> Floats:
    """The curvature, with the Jacobian on its right and the transpose of that on its left."""
    if len(curvature) > _MOST_FOR_DENSE_PRODUCTS:
        return _sparsely_on_both_sides(from_dense(curvature), rows, columns, entries).toarray()
    jacobian = np.zeros(curvature.shape)
    np.add.at(jacobian, (rows, columns), entries)
    return jacobian.T @ curvature @ jacobian


def _sparsely_on_both_sides(curvature: Sparse, rows: Ints, columns: Ints, entries: Floats) -> Sparse:
    jacobian = from_entries(rows, columns, entries, curvature.shape[0])
    return (jacobian.T @ curvature @ jacobian).tocsr()
