"""The gradient of the log density, and the Fisher information as its curvature, at many points at once."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.backends.numpy.density import blocks_of, in_pieces, widest
from chalkfit.binding.leaves import (
    SlotLeaf,
    Switches,
    at_points,
    fold,
    uncertain,
)
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Member, Mixture, untruncated, within_support
from chalkfit.expressions import (
    ONE,
    ZERO,
    Expr,
    Program,
    call,
    constant,
    derivative,
    derivatives,
    exp,
    ifelse,
    leaves,
    substitute,
    symbol,
)
from chalkfit.parallel import map_blocks
from chalkfit.sparse import Sparse, from_entries

# (weight, a, b) adds weight · ∇a ∇bᵀ to the curvature for each row, and its transpose too if a is not b.
Factor = tuple[Expr, Expr, Expr]
# A summand of the gradient or of the flattened curvature: the places to which it is added, and its formula.
Entry = tuple[Ints, Expr]
Scatter = Callable[[list[Entry], list[Floats], int, int], Floats]


def information_factors(distribution: Member | Mixture, x: Expr, share: Expr = ONE) -> Iterator[Factor]:
    """Those of a mixture count each row towards each component by its responsibility."""
    if isinstance(distribution, Mixture):
        weight = distribution.weight
        yield share / (weight * (1 - weight)), weight, weight
        for part, log_share in zip((distribution.first, distribution.second), distribution.log_shares(x), strict=True):
            responsibility = exp(log_share - distribution.log_density(x))
            if uncertain(*distribution.support()):  # A limit may then lie where no component has any density.
                responsibility = ifelse(within_support(part, x), responsibility, 0)
            yield from information_factors(part, x, share * responsibility)
        return
    family, args = distribution.family, distribution.args
    entries = family.information(*args) if family.information else {}
    open_args = [n for n, arg in enumerate(args) if uncertain(arg)]
    pairs = list(itertools.combinations_with_replacement(open_args, 2))
    names = [symbol(f"argument {n}") for n in range(len(args))]

    def score(n: int) -> Expr:
        slope = substitute(derivative(family.log_density(x, *names), names[n]), dict(zip(names, args, strict=True)))
        # A limit, or a row that belongs to another component, may lie beyond a threshold.
        return ifelse(within_support(distribution, x), slope, 0) if family.unshifted else slope

    for i, j in pairs:
        # Without a closed form, the product of the scores estimates the information.
        entry = constant(entries[i, j]) if set(pairs) <= set(entries) else score(i) * score(j)
        # If two arguments are one expression, no transpose is added, so their entry counts twice here.
        copies = 2 if i != j and args[i] is args[j] else 1
        if entry is not ZERO:
            yield share * entry * copies, args[i], args[j]


@dataclass(frozen=True)
class Part:
    """A summand of the log density, in free coordinates."""

    size: int
    log_density: Expr
    factors: Sequence[Factor] = ()

    @cached_property
    def slots(self) -> list[SlotLeaf]:
        return leaves(SlotLeaf, self.log_density, *(expr for _, a, b in self.factors for expr in (a, b)))

    @cached_property
    def gradients(self) -> list[Expr]:
        # These sums are not pushed inward as the density's are. Along a narrow ridge the gradient is a small difference
        # between them, which survives only if all start from the same rounded residuals.
        slopes = [derivative(self.log_density, leaf) for leaf in self.slots]
        return [
            slope if leaf.has_rows else call("sum", slope, self.size)
            for slope, leaf in zip(slopes, self.slots, strict=True)
        ]

    @cached_property
    def curvatures(self) -> dict[tuple[SlotLeaf, SlotLeaf], Expr]:
        """By pairs of slots, each pair once."""
        inner = list(dict.fromkeys(expr for _, a, b in self.factors for expr in (a, b)))
        slope = {leaf: dict(zip(inner, derivatives(inner, leaf), strict=True)) for leaf in self.slots}
        found = {}
        for first, second in itertools.combinations_with_replacement(self.slots, 2):
            entry = ZERO
            for weight, a, b in self.factors:
                for left, right in dict.fromkeys([(a, b), (b, a)]):
                    entry += weight * (slope[first][left] * slope[second][right])
            if entry is not ZERO:
                found[first, second] = entry if first.has_rows or second.has_rows else call("sum", entry, self.size)
        return found


def likelihood_parts(terms: Sequence[Term]) -> Iterator[Part]:
    for term in in_pieces(terms):
        # A censored row says nothing once it is certain to lie past its limit.
        share = -call("expm1", term.formula) if term.side else ONE
        factors = information_factors(untruncated(term.distribution), term.variable, share)
        yield Part(len(term), term.formula, list(factors))


class OwnSlopes(Protocol):
    """A summand of the log density that has its own way to them."""

    def gradient(self, points: Floats) -> Floats: ...

    def gradient_and_curvature(self, points: Floats, wanted: Bools | None) -> tuple[Floats, Floats]: ...


class Slopes:
    def __init__(
        self, parts: Sequence[Part], dimension: int, others: Sequence[OwnSlopes] = (), skips_undefined: bool = False
    ) -> None:
        """With `skips_undefined`, `gradient_and_curvature` adds rows up as `scatter_defined` does."""
        self._add_up = scatter_defined if skips_undefined else scatter
        self._parts = parts
        self._others = others
        self._dimension = dimension
        # Slopes keep more arrays alive than the density does, so their blocks are half as large.
        self._width = 2 * widest(*(part.log_density for part in parts))

    @cached_property
    def _gradients(self) -> list[Entry]:
        return [(leaf.positions, g) for part in self._parts for leaf, g in zip(part.slots, part.gradients, strict=True)]

    @cached_property
    def _curvatures(self) -> list[Entry]:
        return [entry for part in self._parts for entry in half_entries(part.curvatures, self._dimension)]

    @cached_property
    def _packed_curvatures(self) -> tuple[Ints, list[Entry]]:
        """The places of the flattened curvature that are used, and the entries with their places among those."""
        used = np.unique(np.concatenate([np.ravel(places) for places, _ in self._curvatures] or [np.empty(0, int)]))
        return used, [(np.searchsorted(used, places), entry) for places, entry in self._curvatures]

    @cached_property
    def _folded(self) -> list[Expr]:
        return fold([expr for _, expr in (*self._gradients, *self._curvatures)])

    @cached_property
    def _gradient_program(self) -> Program:
        return Program(self._folded[: len(self._gradients)])

    @cached_property
    def _full_program(self) -> Program:
        return Program(self._folded)

    @np.errstate(all="ignore")
    def gradient(self, points: Floats, switches: Switches) -> Floats:
        def on_block(block: Floats) -> Floats:
            values = self._gradient_program.run(at_points(block, switches))
            return scatter(self._gradients, values, len(block), self._dimension)

        gradient = np.concatenate(list(map_blocks(on_block, blocks_of(points, self._width))))
        return sum((other.gradient(points) for other in self._others), gradient)

    @np.errstate(all="ignore")
    def gradient_and_curvature(
        self, points: Floats, switches: Switches, wanted: Bools | None = None
    ) -> tuple[Floats, Floats]:
        """Coordinates that are not `wanted` may be left incomplete."""
        n = self._dimension
        split = len(self._gradients)

        def on_block(block: Floats) -> tuple[Floats, Floats]:
            values = self._full_program.run(at_points(block, switches))
            half = self._add_up(self._curvatures, values[split:], len(block), n * n).reshape(-1, n, n)
            with np.errstate(all="ignore"):
                return self._add_up(self._gradients, values[:split], len(block), n), half + half.transpose(0, 2, 1)

        gradients, curvatures = zip(*map_blocks(on_block, blocks_of(points, self._width)), strict=True)
        gradient, curvature = np.concatenate(gradients), np.concatenate(curvatures)
        for other in self._others:
            its_gradient, its_curvature = other.gradient_and_curvature(points, wanted)
            gradient, curvature = gradient + its_gradient, curvature + its_curvature
        return gradient, curvature

    @np.errstate(all="ignore")
    def sparse_of_parts(self, points: Floats, switches: Switches) -> tuple[Floats, list[Sparse]]:
        """As `gradient_and_curvature`, without the `others`, and with a sparse matrix for each point."""
        n = self._dimension
        split = len(self._gradients)
        used, entries = self._packed_curvatures

        def on_block(block: Floats) -> tuple[Floats, Floats]:
            values = self._full_program.run(at_points(block, switches))
            gradient = self._add_up(self._gradients, values[:split], len(block), n)
            return gradient, self._add_up(entries, values[split:], len(block), len(used))

        gradients, packed = zip(*map_blocks(on_block, blocks_of(points, self._width)), strict=True)
        rows, columns = np.divmod(used, n)
        halves = [from_entries(rows, columns, values, n) for values in np.concatenate(packed)]
        return np.concatenate(gradients), [half + half.T for half in halves]


def half_entries(curvatures: Mapping[tuple[SlotLeaf, SlotLeaf], Expr], dimension: int) -> list[Entry]:
    """Of a flattened matrix that is later added to its transpose."""
    return [
        (first.positions * dimension + second.positions, 0.5 * entry if first is second else entry)
        for (first, second), entry in curvatures.items()
    ]


def scatter(entries: list[Entry], values: list[Floats], count: int, size: int) -> Floats:
    """An array of `count` points × `size`, with each entry's values added at its places."""
    found = np.zeros((count, size))
    with np.errstate(all="ignore"):
        for (places, _), value in zip(entries, values, strict=True):
            if places.ndim:
                flat = (np.arange(count)[:, None] * size + places).ravel()
                np.add.at(found.reshape(-1), flat, np.broadcast_to(value, (count, len(places))).ravel())
            else:
                found[:, places, None] += value
    return found


def scatter_defined(entries: list[Entry], values: list[Floats], count: int, size: int) -> Floats:
    """Without the rows that are NaN. Where a steep curve such as exp(-exp(x)) is flat, its slope is 0 × infinity."""
    found = scatter(entries, values, count, size)
    if not np.isnan(found).any():
        return found
    return scatter(entries, [np.where(np.isnan(value), 0, value) for value in values], count, size)
