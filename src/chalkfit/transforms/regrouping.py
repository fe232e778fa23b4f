"""Formulas rearranged so that large known parts cancel before anything uncertain is added to them.

With f0 = origin + distance, the formula f - f0 becomes (f - origin) - distance. The two are equal, but the first
rounds the distance to the last digit of the origin, which makes a staircase of the density. Every rule here is an
identity, so a formula that no rule reaches is still right, and only keeps its rounding.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import data_values, uncertain
from chalkfit.expressions import ZERO, Expr, Program, call, exp, log, rebuild, walk


class Split(NamedTuple):
    known: Expr  # holds no parameter
    rest: Expr

    @property
    def whole(self) -> Expr:
        return self.known + self.rest


def regroup(roots: Sequence[Expr], origins: Mapping[Expr, Expr], precise: Collection[Expr]) -> list[Split]:
    """Each root as two parts, with every slot in `origins` now standing for the distance from its origin.

    Sums are always taken apart. Other operations are if they are `precise`: far larger than their uncertainty.
    """
    open_nodes = uncertain(*roots)
    splits: dict[Expr, Split] = {}
    for current in walk(*roots, stop=lambda expr: expr not in open_nodes):
        if current not in open_nodes:
            splits[current] = Split(current, ZERO)
        elif not current.args:
            splits[current] = Split(origins.get(current, ZERO), current)
        else:
            args = [splits[arg] for arg in current.args]
            split = _of_sum(current.op, args) or (_of_precise(current.op, args) if current in precise else None)
            splits[current] = split or Split(ZERO, rebuild(current, [arg.whole for arg in args]))
    return [splits[root] for root in roots]


def _of_sum(op: str, args: list[Split]) -> Split | None:
    if op not in ("+", "-", "neg"):
        return None
    return Split(call(op, *(arg.known for arg in args)), call(op, *(arg.rest for arg in args)))


def _of_precise(op: str, args: list[Split]) -> Split | None:
    """A product, ratio or logarithm with its known part taken out, or None if that part would not be finite."""
    a, b = args[0], args[-1]
    first, last = _values(a.known), _values(b.known)
    if not (np.isfinite(first).all() and np.isfinite(last).all()):
        return None
    match op:
        case "*":
            return Split(a.known * b.known, a.known * b.rest + a.rest * b.whole)
        case "/" if (last != 0).all():
            ratio = a.known / b.known
            return Split(ratio, (a.rest - ratio * b.rest) / b.whole)
        case "log" if (first > 0).all():
            # A rounded logarithm is that of a slightly different number, so the rest is measured from there.
            base = exp(log(a.known))
            return Split(log(a.known), call("log1p", (a.known - base + a.rest) / base))
    return None


def _values(known: Expr) -> Floats:
    return np.asarray(Program([known]).run(data_values)[0])
