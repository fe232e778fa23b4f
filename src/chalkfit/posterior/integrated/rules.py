"""The integral over each row's hidden value, summed over the rows in its logarithm, at many points at once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.backends.numpy.quadrature import NODES, Integrals, integrate, panels_between
from chalkfit.backends.numpy.slopes import Entry, Part, Slopes, half_entries, scatter
from chalkfit.binding.leaves import NO_SWITCHES, DataLeaf, SlotLeaf, at_points, fold
from chalkfit.binding.sums import total
from chalkfit.expressions import Expr, Program, add_up, call, derivative, leaves, log, substitute
from chalkfit.posterior.integrated.information import remaining_factors
from chalkfit.posterior.integrated.integrands import PLACE, RowIntegrand

# In standard deviations of the anchors, how far the first panel reaches to each side.
_REACH = 6
# The anchors' peak is found by at most so many steps of scoring, to within this many standard deviations. A step
# changes a logarithm by no more than the longest.
_SCORING_STEPS, _NEAR_ENOUGH, _LONGEST_LOG_STEP = 12, 0.3, 2
# Gauss–Legendre converges slowly across a kink, so panels must be this much smoother there.
_STRICTNESS_AT_KINKS = 10


class Rule(ABC):
    """`points` has the shape (count, dimension), and places the shape (count, rows)."""

    # What a row costs, counted in rows of an ordinary likelihood.
    cost: int
    # The numbers in its largest arrays, for each row and point.
    width: int

    def __init__(self, integrand: RowIntegrand, dimension: int) -> None:
        self.integrand = integrand
        self._dimension = dimension

    @abstractmethod
    def log_integral(self, points: Floats) -> Floats: ...

    @abstractmethod
    def gradient_and_places(self, points: Floats) -> tuple[Floats, Floats]:
        """The gradient of `log_integral`, and for each row a place amid its mass."""

    @abstractmethod
    def draw_places(self, points: Floats, rng: np.random.Generator) -> Floats: ...

    def values(self, points: Floats, places: Floats) -> Floats:
        """The hidden values that the places stand for."""
        return Program([self.integrand.value]).run(_at_places(points, places))[0]

    def curvature(self, points: Floats, places: Floats) -> Floats:
        size = self._dimension
        found = self._curvature_program.run(_at_places(points, places))
        half = scatter(self._curvatures, found, len(points), size * size).reshape(-1, size, size)
        return half + half.transpose(0, 2, 1)

    @cached_property
    def _curvatures(self) -> list[Entry]:
        part = Part(len(self.integrand), self.integrand.formula, remaining_factors(self.integrand))
        of_shared = {pair: entry for pair, entry in part.curvatures.items() if PLACE not in pair}
        return half_entries(of_shared, self._dimension)

    @cached_property
    def _curvature_program(self) -> Program:
        return Program(fold([entry for _, entry in self._curvatures]))


def _at_places(points: Floats, places: Floats) -> Callable[[Expr], Floats]:
    value_of = at_points(points)
    return lambda leaf: places if leaf is PLACE else value_of(leaf)


class GaussianRule(Rule):
    """In closed form, where the terms are Normal and linear in the hidden value."""

    cost, width = 4, 2

    def __init__(self, integrand: RowIntegrand, dimension: int) -> None:
        super().__init__(integrand, dimension)
        score = derivative(integrand.formula, PLACE)
        precision = -derivative(score, PLACE)
        self._top = integrand.start + substitute(score, {PLACE: integrand.start}) / precision
        self._sd = 1 / call("sqrt", precision)
        # The height is taken at the top itself. Extrapolating it from the start would lose digits to a small scatter.
        self._formula = substitute(integrand.formula, {PLACE: self._top}) + log(self._sd) + 0.5 * math.log(2 * math.pi)

    def log_integral(self, points: Floats) -> Floats:
        return np.broadcast_to(self._total.run(at_points(points))[0], (len(points), 1))[:, 0]

    def gradient_and_places(self, points: Floats) -> tuple[Floats, Floats]:
        return self._slopes.gradient(points, NO_SWITCHES), self._tops_and_sd(points)[0]

    def draw_places(self, points: Floats, rng: np.random.Generator) -> Floats:
        tops, sd = self._tops_and_sd(points)
        return rng.normal(tops, sd)

    def _tops_and_sd(self, points: Floats) -> list[Floats]:
        shape = (len(points), len(self.integrand))
        return [np.broadcast_to(found, shape) for found in self._shape.run(at_points(points))]

    @cached_property
    def sum_over_rows(self) -> Expr:
        """What `log_integral` evaluates."""
        return fold([total(self._formula + self.integrand.penalty, len(self.integrand))])[0]

    @cached_property
    def _total(self) -> Program:
        return Program([self.sum_over_rows])

    @cached_property
    def _shape(self) -> Program:
        return Program(fold([self._top, self._sd]))

    @cached_property
    def _slopes(self) -> Slopes:
        return Slopes([Part(len(self.integrand), self._formula)], self._dimension)


class QuadratureRule(Rule):
    """Within the reach of the anchors it begins with `fineness` panels, and with more between any `marks`."""

    cost, width = 60, NODES

    def __init__(self, integrand: RowIntegrand, dimension: int, fineness: int, marks: Floats) -> None:
        super().__init__(integrand, dimension)
        self._fineness, self._marks = fineness, marks
        self._density = Program(fold([integrand.formula + integrand.penalty]))
        everything = range(len(integrand.formulas))
        anchors = everything if integrand.is_quadratic(everything) else integrand.anchors
        score = derivative(add_up(integrand.formulas[n] for n in anchors), PLACE)
        self._scoring = Program(fold([score, integrand.information(anchors)]))
        self._steps = 1 if integrand.is_quadratic(anchors) else _SCORING_STEPS
        self._start = Program(fold([integrand.start]))

    def log_integral(self, points: Floats) -> Floats:
        return self._integrals(points).logs.reshape(len(points), -1).sum(axis=1)

    def gradient_and_places(self, points: Floats) -> tuple[Floats, Floats]:
        """The slope of the log of an integral is the mean, under the integrand, of the slope of the integrand's log."""
        integrals = self._integrals(points)
        means = np.zeros((len(self._slots) + 1, integrals.count))
        for panels, shares in integrals.weighted_panels():
            found = self._slopes.run(self._on_panels(points, panels.owners, panels.places))
            for mean, values in zip(means, found, strict=True):
                mean += np.bincount(panels.owners, np.nansum(shares * values, axis=0), integrals.count)
        *slopes, places = means.reshape(len(means), len(points), -1)
        entries: list[Entry] = [(np.broadcast_to(leaf.positions, len(self.integrand)), leaf) for leaf in self._slots]
        return scatter(entries, slopes, len(points), self._dimension), places

    def draw_places(self, points: Floats, rng: np.random.Generator) -> Floats:
        return self._integrals(points).draw(rng).reshape(len(points), -1)

    @cached_property
    def _slots(self) -> list[SlotLeaf]:
        return [leaf for leaf in leaves(SlotLeaf, self.integrand.formula) if leaf is not PLACE]

    @cached_property
    def _slopes(self) -> Program:
        return Program(fold([*(derivative(self.integrand.formula, leaf) for leaf in self._slots), PLACE]))

    def _integrals(self, points: Floats) -> Integrals:
        """One for each point and row, with the rows of a point side by side."""

        def log_density(owners: Ints, places: Floats) -> Floats:
            return np.broadcast_to(self._density.run(self._on_panels(points, owners, places))[0], places.shape)

        edges = self._first_edges(points)
        strictness = 1 if self.integrand.is_smooth else _STRICTNESS_AT_KINKS
        return integrate(log_density, edges.shape[1], panels_between(edges), self.integrand.ends, strictness)

    def _on_panels(self, points: Floats, owners: Ints, places: Floats) -> Callable[[Expr], Floats]:
        point, row = np.divmod(owners, len(self.integrand))

        def value_of(leaf: Expr) -> Floats:
            if isinstance(leaf, DataLeaf):
                return leaf.values[row]
            assert isinstance(leaf, SlotLeaf)
            if leaf is PLACE:
                return places
            return points[point, leaf.positions[row]] if leaf.has_rows else points[:, leaf.positions][point]

        return value_of

    @np.errstate(all="ignore")
    def _first_edges(self, points: Floats) -> Floats:
        """Edges × integrals."""
        ends, shape = self.integrand.ends, (len(points), len(self.integrand))
        longest_step = np.inf if self.integrand.value is PLACE or self._steps == 1 else _LONGEST_LOG_STEP
        centres = np.broadcast_to(self._start.run(at_points(points))[0], shape)
        is_moving = np.ones(shape, bool)
        sd = np.zeros(shape)
        for _ in range(self._steps):
            score, information = self._scoring.run(_at_places(points, centres))
            steps = np.nan_to_num(score / information).clip(-longest_step, longest_step)
            moved = (centres + steps).clip(*ends)
            # Each row stops for itself, so that its integral does not depend on the others that are computed with it.
            sd = np.where(is_moving, information**-0.5, sd)
            centres, is_moving = (
                np.where(is_moving, moved, centres),
                is_moving & (abs(moved - centres) > _NEAR_ENOUGH * sd),
            )
            if not is_moving.any():
                break
        low, high = ((centres + side * _REACH * sd).clip(*ends).ravel() for side in (-1, 1))
        edges = np.linspace(low, high, self._fineness + 1)
        if len(self._marks):
            edges = np.sort(np.vstack([edges, self._marks[:, None].clip(low, high)]), axis=0)
        return edges
