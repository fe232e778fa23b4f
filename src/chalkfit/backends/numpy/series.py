"""The gradient and the Fisher information of a likelihood with random curves.

Its rows' errors, each given the rows before it, are independent Normals. So both follow from the slopes of those errors
and of their variances, which the filter itself gives: the errors are linear in the residuals, and for the rest a tiny
imaginary step carries a derivative through it with no rounding of its own.
"""

import itertools
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.backends.numpy.density import SERIES_BLOCK, blocks_of
from chalkfit.binding.leaves import SlotLeaf, at_points, fold
from chalkfit.binding.terms import Term
from chalkfit.expressions import ZERO, Program, derivatives, leaves
from chalkfit.parallel import map_blocks
from chalkfit.series import Errors, given_earlier

_IMAGINARY_STEP = 1e-30  # Its square is lost beside any real number that matters.


class _Direction(NamedTuple):
    """A parameter moved in every series at once: in each, one of the levels that it has there."""

    leaf: SlotLeaf
    rows: Bools  # that have the level which is moved
    positions: Ints  # that level, for each series; any, for a series that has no further level
    moves_covariance: bool


class SeriesSlopes:
    def __init__(self, term: Term, dimension: int) -> None:
        assert term.series
        self._term, self._series, self._dimension = term, term.series, dimension
        self._inputs = [term.residual, term.noise, *term.series.uncertain_parts]
        self._firsts = np.flatnonzero(np.diff(term.units.of_row, prepend=-1))
        self._slopes = {leaf: derivatives(self._inputs, leaf) for leaf in leaves(SlotLeaf, *self._inputs)}
        self._directions = [direction for leaf in self._slopes for direction in self._directions_of(leaf)]
        self._exprs = list(dict.fromkeys(itertools.chain(self._inputs, *self._slopes.values())))
        self._program = Program(fold(self._exprs))

    def _directions_of(self, leaf: SlotLeaf) -> list[_Direction]:
        series = self._term.units.of_row
        pairs, pair_of_row = np.unique(series * self._dimension + leaf.positions, return_inverse=True)
        series_of_pair, positions = np.divmod(pairs, self._dimension)
        ranks = np.arange(len(pairs)) - np.searchsorted(series_of_pair, series_of_pair)
        table = np.zeros((ranks.max() + 1, len(self._firsts)), np.intp)
        table[ranks, series_of_pair] = positions
        moves_covariance = any(slope is not ZERO for slope in self._slopes[leaf][1:])
        return [_Direction(leaf, ranks[pair_of_row] == rank, own, moves_covariance) for rank, own in enumerate(table)]

    def gradient(self, points: Floats) -> Floats:
        return self._on_blocks(points, self._directions, with_curvature=False)[0]

    def gradient_and_curvature(self, points: Floats, wanted: Bools | None) -> tuple[Floats, Floats]:
        directions = [each for each in self._directions if wanted is None or wanted[each.positions].any()]
        return self._on_blocks(points, directions, with_curvature=True)

    def _on_blocks(self, points: Floats, directions: list[_Direction], with_curvature: bool) -> tuple[Floats, Floats]:
        directions = sorted(directions, key=lambda each: each.moves_covariance)
        blocks = blocks_of(points, len(self._term) * (1 + len(directions)), SERIES_BLOCK)
        found = map_blocks(lambda block: self._on_block(block, directions, with_curvature), blocks, are_large=True)
        gradients, curvatures = zip(*found, strict=True)
        return np.concatenate(gradients), np.concatenate(curvatures)

    @np.errstate(all="ignore")
    def _on_block(self, points: Floats, directions: list[_Direction], with_curvature: bool) -> tuple[Floats, Floats]:
        count, size = len(points), self._dimension
        gradient, curvature = np.zeros((count, size)), np.zeros((count, size, size) if with_curvature else count)
        if not directions or not count:
            return gradient, curvature
        at, slopes = self._errors_and_slopes(points, directions)
        # In these units, each row's information is the sum of two squares.
        moves = slopes.errors / np.sqrt(at.variances)
        stretches = slopes.variances / (np.sqrt(2) * at.variances)
        by_row = stretches * (at.scores**2 - 1) / np.sqrt(2) - moves * at.scores

        places = np.array([direction.positions for direction in directions]).T  # series × directions
        each_point = np.arange(count)[:, None, None]
        np.add.at(gradient, (each_point, places), np.add.reduceat(by_row, self._firsts, axis=-1).transpose(1, 2, 0))
        if with_curvature:
            parts = np.split(np.stack([moves, stretches], axis=-1).swapaxes(0, 1), self._firsts[1:], axis=2)
            flat = [part.reshape(count, len(directions), -1) for part in parts]
            blocks = np.stack([part @ part.swapaxes(1, 2) for part in flat], axis=1)
            np.add.at(curvature, (each_point[..., None], places[:, :, None], places[:, None, :]), blocks)
        return gradient, curvature

    def _errors_and_slopes(self, points: Floats, directions: list[_Direction]) -> tuple[Errors, Errors]:
        """As points × rows, and as directions × points × rows. Those that move the covariance come last."""
        # The others need no complex numbers, and share the work on the variances.
        of_centre = [each for each in directions if not each.moves_covariance]
        of_covariance = directions[len(of_centre) :]
        shape = (len(points), len(self._term))
        values = dict(zip(self._exprs, self._program.run(at_points(points)), strict=True))

        def slopes_of(n: int, directions: list[_Direction]) -> list[Floats]:
            found = (np.where(each.rows, values[self._slopes[each.leaf][n]], 0) for each in directions)
            return [np.broadcast_to(slope, shape) for slope in found]

        residuals = np.stack([np.broadcast_to(values[self._term.residual], shape), *slopes_of(0, of_centre)])
        errors, variances = given_earlier(self._series.process(values[self._term.noise], values.__getitem__), residuals)
        slopes = [Errors(errors[1:], np.zeros(errors[1:].shape))]
        if of_covariance:
            stepped = {
                expr: values[expr] + 1j * _IMAGINARY_STEP * np.stack(slopes_of(n, of_covariance))
                for n, expr in enumerate(self._inputs)
            }
            process = self._series.process(stepped[self._term.noise], stepped.__getitem__)
            moved = given_earlier(process, stepped[self._term.residual])
            slopes.append(Errors(*(part.imag / _IMAGINARY_STEP for part in moved)))
        return Errors(errors[0], variances[0]), Errors(*map(np.concatenate, zip(*slopes, strict=True)))
