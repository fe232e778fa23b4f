"""The root of one equation within a range, for many rows and points at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.dynamics.inputs import input_symbol, take_out_inputs, with_inputs
from chalkfit.expressions import (
    ZERO,
    Expr,
    Output,
    Program,
    Routine,
    derivative,
    output,
    substitute,
    symbol,
    walk,
    with_routines,
)

UNKNOWN = symbol("the unknown")

# A few roundings, as a share: of the root, for its precision, and of the two sides, for them to count as equal.
_ROUNDING = 4 * np.finfo(float).eps
_TINY = 1e-300
# Halving alone finds a root that is 1e-30 of its range in fewer.
_MOST_ITERATIONS = 200
# An end at which a side is 0 / 0 is moved in by this share of the range.
_INSIDE = 1e-12
# The sides have only jumped past each other if they are still this share of their first gap apart.
_JUMP = 1e-3
# For a count of the crossings, so many places are spread evenly, and as many by ratios on each side of zero and of the
# root. They come within the first share of the range to zero, and within the second of the root to it. Nearer still,
# rounding or a solver's error could look like a crossing.
_PLACES, _NEAREST_TO_ZERO, _NEAREST_TO_ROOT = 100, 1e-12, 1e-3

# From values of the unknown, and the numbers of their problems, to both sides.
_Sides = Callable[[Floats, Ints], tuple[Floats, Floats]]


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

    def run(self, keys: Sequence[Any], args: Sequence[Any]) -> list[Any]:
        shape, lower, upper, sides = self._problems(args)
        return [_find(sides, lower, upper).reshape(shape)]

    def crossings(self, args: Sequence[Any]) -> Ints:
        """At least how often the sides cross within the range."""
        shape, lower, upper, sides = self._problems(args)
        places = _places_to_look(lower, upper, _find(sides, lower, upper))
        problems = np.tile(np.arange(len(lower)), len(places))
        signs = np.sign(np.nan_to_num(_gap(sides, places.ravel(), problems))).reshape(places.shape)
        found, last_sign = np.zeros(len(lower), np.intp), np.zeros(len(lower))
        for sign in signs:
            found += sign * last_sign < 0
            last_sign = np.where(sign == 0, last_sign, sign)
        return found.reshape(shape)

    def simplify(self, key: Any, args: Sequence[Expr]) -> Expr | None:
        """With no ligand none is free. Known as a plain zero, that gets the limit of a formula such as (K / free)^n."""
        if args[0] is not ZERO:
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

    def _problems(self, args: Sequence[Any]) -> tuple[tuple[int, ...], Floats, Floats, _Sides]:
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


@np.errstate(all="ignore")
def _places_to_look(lower: Floats, upper: Floats, root: Floats) -> Floats:
    """In order, as an array of places × problems. In a wide range, even places alone would pass over most roots."""
    shares, width = np.linspace(0, 1, _PLACES)[:, None], upper - lower
    zero = np.clip(0, lower, upper)
    root = np.where(np.isnan(root), zero, root)
    found = [lower + shares * width]
    for centre, nearest in ((zero, _NEAREST_TO_ZERO * width), (root, _NEAREST_TO_ROOT * np.abs(root))):
        distances = nearest ** (1 - shares) * width**shares
        found += [centre - distances, centre + distances]
    return np.sort(np.clip(np.vstack(found), lower, upper), axis=0)


@np.errstate(all="ignore")
def _gap(sides: _Sides, unknown: Floats, which: Ints) -> Floats:
    left, right = sides(unknown, which)
    gap = left - right
    return np.where(np.abs(gap) < _ROUNDING * np.abs(left), 0.0, gap)


@np.errstate(all="ignore")
def _find(sides: _Sides, lower: Floats, upper: Floats) -> Floats:
    """NaN where the sides do not cross.

    This is Chandrupatla's method (1997), which interpolates where that is safe, and otherwise halves. SciPy has it too,
    but takes longer to import than a fit to run.
    """
    a, at_a = _usable_end(sides, lower, upper)
    b, at_b = _usable_end(sides, upper, lower)
    found = np.where(at_a == 0, a, np.where(at_b == 0, b, np.nan))
    found[~(lower <= upper)] = np.nan
    first_gap = np.abs(np.nan_to_num(at_a, posinf=0, neginf=0)) + np.abs(np.nan_to_num(at_b, posinf=0, neginf=0))

    which = np.flatnonzero((np.sign(at_a) * np.sign(at_b) < 0) & (lower < upper))
    a, at_a, b, at_b = a[which], at_a[which], b[which], at_b[which]
    share = np.full(len(which), 0.5)
    for _ in range(_MOST_ITERATIONS):
        if not len(which):
            break
        # The root lies between a, which is the newest point, and b. The point that has just been dropped is c.
        new = a + share * (b - a)
        at_new = _gap(sides, new, which)
        replaces_a = (at_new < 0) == (at_a < 0)
        c, at_c = np.where(replaces_a, a, b), np.where(replaces_a, at_a, at_b)
        b, at_b = np.where(replaces_a, b, a), np.where(replaces_a, at_b, at_a)
        a, at_a = new, at_new

        least_share = (_ROUNDING * np.abs(a) + _TINY) / np.abs(b - a)
        share = np.clip(_next_share(a, b, c, at_a, at_b, at_c), least_share, 1 - least_share)
        is_done = (least_share > 0.5) | (at_a == 0) | np.isnan(at_a)
        if is_done.any():
            is_root = is_done & ((np.abs(at_a) <= _JUMP * first_gap[which]) | (first_gap[which] == 0))
            found[which[is_root]] = a[is_root]
            which, a, at_a, b, at_b, share = (array[~is_done] for array in (which, a, at_a, b, at_b, share))
    return found


def _usable_end(sides: _Sides, end: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The end, or a point just inside it; and the gap there."""
    gap = _gap(sides, end, np.arange(len(end))) + np.zeros(len(end))
    if len(undefined := np.flatnonzero(np.isnan(gap))):
        end = np.where(np.isnan(gap), end + _INSIDE * (other - end), end)
        gap[undefined] = _gap(sides, end[undefined], undefined)
    return end, gap


def _next_share(a: Floats, b: Floats, c: Floats, at_a: Floats, at_b: Floats, at_c: Floats) -> Floats:
    """Of the way from a to b: by a parabola for the unknown against the gap, if that neither rises nor falls twice."""
    place, height = (a - b) / (c - b), (at_a - at_b) / (at_c - at_b)
    is_safe = (height**2 < place) & ((1 - height) ** 2 < 1 - place)
    from_b = at_a / (at_b - at_a) * at_c / (at_b - at_c)
    from_c = (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b)
    return np.where(is_safe, from_b + from_c, 0.5)
