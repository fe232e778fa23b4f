"""The levels of a hierarchy one by one. Given the shared parameters, each is a small problem of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.backends.numpy.density import blocks_of
from chalkfit.backends.numpy.slopes import Entry, Scatter, likelihood_parts, scatter, scatter_defined
from chalkfit.binding.leaves import SlotLeaf, at_points, fold
from chalkfit.binding.terms import Term
from chalkfit.expressions import Program, leaves
from chalkfit.posterior.density import Density, Slope
from chalkfit.posterior.structure import Structure
from chalkfit.transforms.coordinates import Coordinates


class _Sums:
    """Formulas on rows, added up into `size` numbers for each point."""

    def __init__(self, entries: list[Entry], size: int, add_up: Scatter) -> None:
        self._entries, self._size, self._add_up = entries, size, add_up
        self._program = Program(fold([expr for _, expr in entries]))
        self._rows = max(places.size for places, _ in entries)

    @np.errstate(all="ignore")
    def at(self, points: Floats) -> Floats:
        found = [
            self._add_up(self._entries, self._program.run(at_points(block)), len(block), self._size)
            for block in blocks_of(points, self._rows)
        ]
        return np.concatenate(found)


class Levels:
    """The parameters that each level has of its own, and each level's likelihood. Points are in centred coordinates."""

    def __init__(self, centred: Coordinates, names: Sequence[str], terms: Sequence[Term]) -> None:
        transforms = [centred.transforms[name] for name in names]
        self.places = centred.places_of(names)
        self.sides = centred.sides[self.places[0]]
        self._spreads = Program(centred.in_free([expr for each in transforms for expr in each.spread or ()]))

        count, size = self.places.shape
        member = {name: n for n, name in enumerate(names)}

        def level_of(leaf: SlotLeaf) -> Ints:
            return np.asarray(leaf.positions - self.places[0, member[leaf.name]])

        # Each level's gradient and curvature lie together, as the rows of one table.
        def place_of(leaf: SlotLeaf, row: int) -> Ints:
            return np.asarray((level_of(leaf) * (size + 1) + row) * size + member[leaf.name])

        heights: list[Entry] = []
        for term in terms:
            own = next(leaf for leaf in leaves(SlotLeaf, term.formula) if leaf.name in member)
            heights.append((np.broadcast_to(level_of(own), len(term)), term.log_density))
        slopes: list[Entry] = []
        for part in likelihood_parts(terms):
            pairs = zip(part.slots, part.gradients, strict=True)
            slopes += [(place_of(leaf, size), gradient) for leaf, gradient in pairs if leaf.name in member]
            for (first, second), entry in part.curvatures.items():
                if first.name in member and second.name in member:
                    # The matrix is later added to its transpose.
                    slopes.append((place_of(first, member[second.name]), entry / 2 if first is second else entry))
        self._heights = _Sums(heights, count, scatter)
        self._slopes = _Sums(slopes, count * (size + 1) * size, scatter_defined)

    @classmethod
    def of(cls, coordinates: Coordinates) -> Levels | None:
        """For the grouping with the most parameters. None if a row belongs to several of its levels, or none does."""
        if not (names := coordinates.largest_siblings):
            return None
        centred = coordinates.centred()
        parameters = coordinates.bound.parameters
        terms = []
        for term in coordinates.bound.likelihoods:
            own = [leaf for leaf in leaves(SlotLeaf, term.formula) if leaf.name in names]
            levels = [leaf.positions - parameters[leaf.name].positions[0] for leaf in own]
            if any(not np.array_equal(each, levels[0]) for each in levels):
                return None
            if own:
                terms.append(term.rewritten(centred.in_free))
        return cls(centred, names, terms) if terms else None

    def spreads(self, point: Floats) -> tuple[Floats, Floats]:
        """The centres and the widths of the priors, each as levels × members."""
        found = [np.broadcast_to(each, (1, len(self.places)))[0] for each in self._spreads.run(at_points(point[None]))]
        return np.stack(found[0::2], axis=1), np.stack(found[1::2], axis=1)

    def log_likelihoods(self, points: Floats) -> Floats:
        """Points × levels."""
        return self._heights.at(points)

    def slopes(self, points: Floats) -> tuple[Floats, Floats]:
        """The gradient and the curvature, for points × levels."""
        count, size = self.places.shape
        tables = self._slopes.at(points).reshape(len(points), count, size + 1, size)
        half = tables[:, :, :size]
        return tables[:, :, size], half + half.mT


class LevelDensity(Density):
    """That of any one level under Normal priors, with the shared parameters as they are at a point.

    A point here has a level's values and then its number, which no climb changes. So all levels climb at once, each
    with steps of its own.
    """

    def __init__(self, levels: Levels, point: Floats, centres: Floats, widths: Floats) -> None:
        self._levels, self._point, self._centres, self._widths = levels, point, centres, widths
        sides = np.append(levels.sides, 0)
        is_number = np.arange(len(sides)) == len(levels.sides)
        self.structure = replace(Structure.opaque(sides, np.zeros(len(sides), bool), cost=1), is_stepwise=is_number)

    def _packed(self, points: Floats) -> tuple[Floats, Ints, Ints]:
        """As few points of the whole model as hold all of these; and for each of these, its holder and its level."""
        level = points[:, -1].astype(int)
        order = np.argsort(level, kind="stable")
        holder = np.empty(len(points), np.intp)
        holder[order] = np.arange(len(points)) - np.searchsorted(level[order], level[order])
        whole = np.tile(self._point, (holder.max() + 1, 1))
        whole[holder[:, None], self._levels.places[level]] = points[:, :-1]
        return whole, holder, level

    def _scores(self, points: Floats) -> Floats:
        level = points[:, -1].astype(int)
        return (points[:, :-1] - self._centres[level]) / self._widths[level]

    def log_prior(self, points: Floats) -> Floats:
        return -0.5 * np.square(self._scores(points)).sum(axis=1)

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        whole, holder, level = self._packed(points)
        values = self._levels.log_likelihoods(whole)[holder, level] + self.log_prior(points)
        return np.where(np.isfinite(values), values, -np.inf)

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        return self.slope(points).gradient

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        whole, holder, level = self._packed(points)
        gradients, curvatures = self._levels.slopes(whole)
        widths = self._widths[level]
        gradient = gradients[holder, level] - self._scores(points) / widths
        curvature = curvatures[holder, level] + np.eye(widths.shape[1]) / widths[:, None] ** 2
        return Slope(np.pad(gradient, ((0, 0), (0, 1))), np.pad(curvature, ((0, 0), (0, 1), (0, 1))))
