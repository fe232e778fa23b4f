"""The reported quantities. There may be thousands, so they share their work, and come in blocks of bounded size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding.leaves import at_points, take
from chalkfit.expressions import Expr, Program, depending_on, walk
from chalkfit.language import Model
from chalkfit.language.leaves import (
    AtLevels,
    ParameterLeaf,
)


@dataclass(frozen=True)
class Piece:
    """Levels of a definition that share one formula, which has a row for each."""

    positions: Ints  # among all quantities, in increasing order
    expr: Expr


@dataclass(frozen=True)
class QuantityValues:
    dimension: int  # the first quantities are the parameters themselves
    pieces: Sequence[Piece]

    def __len__(self) -> int:
        return self.dimension + sum(len(piece.positions) for piece in self.pieces)

    def at(self, parameters: Floats) -> Floats:
        """An array of points × quantities."""
        if not self.pieces:
            return parameters
        found = np.empty((len(parameters), len(self)))
        found[:, : self.dimension] = parameters
        for rows in in_blocks(len(parameters), len(self)):
            for piece, values in zip(self.pieces, self._program.run(at_points(parameters[rows])), strict=True):
                found[rows, piece.positions] = values
        return found

    def in_blocks(self, parameters: Floats, which: Ints) -> Iterator[tuple[Ints, Floats]]:
        """The quantities `which`, in increasing order and a few at a time: their positions, and points × those."""
        for block in in_blocks(len(which), len(parameters)):
            yield which[block], self._chosen(parameters, which[block])

    def _chosen(self, parameters: Floats, which: Ints) -> Floats:
        # Each quantity's values lie side by side in memory, since they are about to be sorted and summed.
        found = np.empty((len(parameters), len(which)), order="F")
        is_parameter = which < self.dimension
        found[:, is_parameter] = parameters[:, which[is_parameter]]

        owners = self._owners[which]
        exprs = []
        columns = []
        for number in np.unique(owners[~is_parameter]):
            piece = self.pieces[number]
            own = np.flatnonzero(owners == number)
            rows = np.searchsorted(piece.positions, which[own])
            exprs.append(piece.expr if len(own) == len(piece.positions) else take([piece.expr], rows)[0])
            columns.append(own)
        for own, values in zip(columns, Program(exprs).run(at_points(parameters)), strict=True):
            found[:, own] = values
        return found

    @cached_property
    def _program(self) -> Program:
        """One for all, so that definitions which build on each other share their work."""
        return Program([piece.expr for piece in self.pieces])

    @cached_property
    def _owners(self) -> Ints:
        """For each quantity the number of its piece, or -1 for a parameter."""
        owners = np.full(len(self), -1, dtype=np.intp)
        for number, piece in enumerate(self.pieces):
            owners[piece.positions] = number
        return owners


def contrasts_in(model: Model) -> set[str]:
    """The derived quantities that compare levels, or are a difference of two uncertain things."""
    exprs = [definition.expr for definition in model.derived]
    uncertain = depending_on(lambda node: isinstance(node, ParameterLeaf), *exprs)
    # For each node, the ways in which it chooses levels: by name, or None for the row's own. Two are enough to know.
    choices: dict[Expr, list[object]] = {}
    for current in walk(*exprs):
        if isinstance(current, AtLevels):
            choices[current] = [(current.index, *current.pinned.items())]
        elif isinstance(current, ParameterLeaf) and model.columns_in(current):
            choices[current] = [None]
        else:
            choices[current] = list(dict.fromkeys(choice for arg in current.args for choice in choices[arg]))[:2]

    def is_contrast(expr: Expr) -> bool:
        return len(choices[expr]) > 1 or (expr.op == "-" and uncertain.issuperset(expr.args))

    return {definition.name for definition in model.derived if is_contrast(definition.expr)}
