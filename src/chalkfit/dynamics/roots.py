"""The root of one equation within a range, for many rows and points at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.dynamics.inputs import input_symbol, take_out_inputs, with_inputs
from chalkfit.dynamics.root_search import Sides, find_root, gaps_at
from chalkfit.dynamics.root_survey import places_to_look, sign_changes, where_apart
from chalkfit.expressions import (
    ZERO,
    Expr,
    Output,
    Program,
    Routine,
    derivative,
    leaves,
    output,
    substitute,
    symbol,
    walk,
    with_routines,
)

UNKNOWN = symbol("the unknown")


@dataclass(frozen=True)
class Root(Routine):
    """Its arguments are the two ends of the range, and then the inputs of the equation."""

    name: str
    left: Expr
    right: Expr
    inputs: int

    @property
    def gap(self) -> Expr:
        return self.left - self.right

    @property
    def is_smooth(self) -> bool:
        return all(current.is_smooth for current in walk(self.left, self.right))

    @cached_property
    def is_over_time(self) -> bool:
        """Whether the unknown is the time at which states are taken."""
        states = (inner for inner in leaves(Output, self.gap) if not isinstance(inner.routine, Root))
        return any(UNKNOWN in walk(state.args[0]) for state in states)

    def run(self, keys: Sequence[Any], args: Sequence[Any]) -> list[Any]:
        shape, lower, upper, sides = self._problems(args)
        searched = where_apart(sides, lower, upper, self.is_over_time)
        inside = find_root(sides, searched.lower, searched.upper)
        return [np.where(np.isnan(inside), searched.root_at_an_end, inside).reshape(shape)]

    def crossings(self, args: Sequence[Any]) -> Ints:
        """At least how often the sides cross within the range."""
        shape, lower, upper, sides = self._problems(args)
        lower, upper, _ = where_apart(sides, lower, upper, self.is_over_time)
        places = places_to_look(lower, upper, find_root(sides, lower, upper))
        return sign_changes(gaps_at(sides, places, np.arange(len(lower)))).reshape(shape)

    def simplify(self, key: Any, args: Sequence[Expr]) -> Expr | None:
        """With no ligand none is free. Known as a plain zero, that gets the limit of a formula such as (K / free)^n."""
        if not (args[0] is args[1] is ZERO):
            return None
        return ZERO if with_inputs([substitute(self.gap, {UNKNOWN: ZERO})], args[2:])[0] is ZERO else None

    def partial(self, output: Output, position: int) -> Expr:
        if position < 2:
            return ZERO
        slope = -derivative(self.gap, input_symbol(position - 2)) / derivative(self.gap, UNKNOWN)
        return substitute(slope, {UNKNOWN: output, **{input_symbol(n): arg for n, arg in enumerate(output.args[2:])}})

    def with_routines(self, replacements: Mapping[Routine, Routine]) -> Routine:
        left, right = with_routines([self.left, self.right], replacements)
        return replace(self, left=left, right=right)

    @cached_property
    def _program(self) -> Program:
        return Program([self.left, self.right])

    def _problems(self, args: Sequence[Any]) -> tuple[tuple[int, ...], Floats, Floats, Sides]:
        """One after another: their shape, their ends and their sides."""
        spread = np.broadcast_arrays(*args)
        lower, upper, *flat = (np.ravel(arg).astype(float) for arg in spread)
        inputs: dict[Expr, Floats] = {input_symbol(n): values for n, values in enumerate(flat)}

        def sides(unknown: Floats, which: Ints) -> tuple[Floats, Floats]:
            left, right = self._program.run(lambda leaf: unknown if leaf is UNKNOWN else inputs[leaf][which])
            return left, right

        return spread[0].shape, lower, upper, sides


def root_of(name: str, unknown: Expr, left: Expr, right: Expr, lower: Expr, upper: Expr) -> Expr:
    inner, inputs = take_out_inputs([left, right], [unknown])
    left, right = (substitute(inner[side], {unknown: UNKNOWN}) for side in (left, right))
    return output(Root(name, left, right, len(inputs)), None, [lower, upper, *inputs])
