"""A model's posterior with its hidden values integrated out, row by row."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, Ints, spanned_by
from chalkfit.backends.numpy.density import blocks_of
from chalkfit.binding import BoundModel
from chalkfit.binding.as_columns import by_table_row, prior_as_likelihood, rebound, without_hidden_parameters
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.hidden import hidden_parameters, measurements_of, ties_rows_together
from chalkfit.binding.jeffreys import jeffreys_parameters
from chalkfit.binding.leaves import SlotLeaf, at_points, slot
from chalkfit.binding.terms import Term
from chalkfit.expressions import Expr, Program, add_up, leaves, substitute, substitute_all
from chalkfit.language import DataColumn, Parameter
from chalkfit.parallel import map_blocks
from chalkfit.posterior.base import Posterior
from chalkfit.posterior.density import Slope, SparseSlope
from chalkfit.posterior.integrated.integrands import PLACE, RowIntegrand, axis_of, integrands_of, slots_of
from chalkfit.posterior.integrated.rules import GaussianRule, QuadratureRule, Rule
from chalkfit.posterior.of_model.guide import ModelGuide
from chalkfit.posterior.of_model.level_means import level_means
from chalkfit.posterior.of_model.posterior import ModelPosterior
from chalkfit.posterior.of_model.starts import typical_values
from chalkfit.posterior.of_model.target import FromPrior
from chalkfit.posterior.target import Target
from chalkfit.transforms.coordinates import Coordinates

if TYPE_CHECKING:
    from chalkfit.backends.stan.runtime import Nuts

Found = TypeVar("Found")

# A row whose own measurement is missing begins with so many panels across those of the others.
_PANELS_ACROSS_THE_DATA = 8
# A search needs only about this many rows, and this many for each parameter, to find where the peaks are.
_ROWS_FOR_A_SEARCH, _ROWS_PER_PARAMETER = 100, 15
# In standard deviations. Quadrature is good to about six digits, so a gradient is differenced over a longer step.
_DIFFERENCE_STEP = 0.02


@dataclass(frozen=True)
class HiddenPart:
    """A model with one hidden value a row, taken apart. The slots here are those of `shared`."""

    parameter: BoundParameter
    # With rough values in place of the hidden ones. It gives the shared parameters their priors, starts and names.
    shared: BoundModel
    integrands: tuple[RowIntegrand, ...]
    others: tuple[Term, ...]  # the likelihoods without hidden values
    measured_span: tuple[float, float] | None  # of the places at which rows with a measurement start
    # Of the likelihoods of `shared`, those whose residuals can tell a poor curve. A rough value has none of its own.
    telling: tuple[Term, ...]

    @property
    def has_closed_form(self) -> bool:
        return all(integrand.is_gaussian for integrand in self.integrands)

    def sample(self, share: float, rng: np.random.Generator) -> HiddenPart:
        """About this share of the rows that have hidden values."""

        def some_of(count: int) -> Ints:
            return np.sort(rng.choice(count, math.ceil(share * count), replace=False))

        integrands = tuple(integrand.on_rows(some_of(len(integrand))) for integrand in self.integrands)
        telling = tuple(term.on_rows(some_of(len(term))) for term in self.telling)
        return replace(self, integrands=integrands, telling=telling)


def hidden_part(bound: BoundModel) -> HiddenPart | None:
    """None unless each row has just one hidden value, on which nothing but that row depends."""
    hidden = hidden_parameters(bound.model)
    if len(hidden) != 1 or not _can_be_integrated(bound, hidden[0]):
        return None
    parameter = bound.parameters[hidden[0].name]
    if not (axis := axis_of(parameter.prior)):
        return None
    integrands = list(integrands_of(bound, parameter, axis))
    if not parameter.prior.is_proper and not all(integrand.is_measured for integrand in integrands):
        return None

    places, values = _rough_values(bound, integrands)
    measured = [places[integrand.levels] for integrand in integrands if integrand.is_measured]
    span = (min(map(np.min, measured)), max(map(np.max, measured))) if measured else None
    shared = _with_values(bound, hidden[0], values)

    def in_shared_slots(exprs: list[Expr]) -> list[Expr]:
        moved: dict[Expr, Expr] = {}
        for leaf in leaves(SlotLeaf, *exprs):
            if leaf is not PLACE:
                levels = leaf.positions - bound.layout.positions[leaf.name][0]
                moved[leaf] = slot(leaf.name, shared.layout.positions[leaf.name][levels])
        return substitute_all(exprs, moved)

    others = [term.rewritten(in_shared_slots) for term in bound.likelihoods if not slots_of(term, parameter.name)]
    integrands = [integrand.rewritten(in_shared_slots) for integrand in integrands]
    measuring = {likelihood.name for likelihood in measurements_of(bound.model, hidden[0])}
    telling = [term for term in shared.likelihoods if term.name not in measuring] or shared.likelihoods
    return HiddenPart(parameter, shared, tuple(integrands), tuple(others), span, tuple(telling))


def _can_be_integrated(bound: BoundModel, hidden: Parameter) -> bool:
    model = bound.model
    if len(model.parameters) == 1 or ties_rows_together(model, hidden):
        return False
    # Where the data cut the hidden value off, as at the end of a Uniform likelihood, it has an edge for each row.
    parameter = bound.parameters[hidden.name]
    is_cut_by_data = (parameter.lower, parameter.upper) != parameter.prior.support()
    return not is_cut_by_data and not jeffreys_parameters(model)


def _rough_values(bound: BoundModel, integrands: Sequence[RowIntegrand]) -> tuple[Floats, Floats]:
    """For each level, the place and the value at which its integrand starts."""
    typical = typical_values(bound)[None]
    places, values = np.empty((2, sum(map(len, integrands))))
    for integrand in integrands:
        at_start = substitute(integrand.value, {PLACE: integrand.start})
        found = Program([integrand.start, at_start]).run(at_points(typical))
        places[integrand.levels], values[integrand.levels] = map(np.ravel, found)
    return places, values


def _with_values(bound: BoundModel, hidden: Parameter, values: Floats) -> BoundModel:
    model = without_hidden_parameters(bound.model, [DataColumn(hidden.name, hidden.name, hidden.unit, hidden.span)])
    if hidden.parents:
        model = replace(model, likelihoods=(*model.likelihoods, prior_as_likelihood(hidden)))
    return rebound(bound, model, {hidden.name: by_table_row(bound, hidden, values)})


class _GuideByRoughValues(ModelGuide):
    """Rough values meet their measurements exactly, which says nothing of the scatter."""

    def is_spike(self, point: Floats) -> bool:
        return False

    def require_scatter(self, point: Floats) -> None:
        pass


class IntegratedPosterior(ModelPosterior):
    """Its `bound` is `part.shared`. `fineness` is the number of panels with which a row's quadrature begins."""

    def __init__(self, part: HiddenPart, coordinates: Coordinates | None = None, fineness: int = 1) -> None:
        coordinates = coordinates or Coordinates(part.shared)
        super().__init__(coordinates, list(part.others))
        self.part, self.fineness = part, fineness
        self._rules = [self._rule(integrand.rewritten(coordinates.in_free)) for integrand in part.integrands]
        self.guide = _GuideByRoughValues(self.bound, coordinates, part.telling, self.readout)
        has_quadrature = not part.has_closed_form
        self.structure = replace(
            self.structure,
            is_noise=np.zeros(self.dimension, bool),
            cost=self.structure.cost + sum(rule.cost * len(rule.integrand) for rule in self._rules),
            is_regression=False,
            is_known_to_stan=not has_quadrature,
            is_plain_formula=False,
            has_quadrature=has_quadrature,
            difference_step=_DIFFERENCE_STEP if has_quadrature else self.structure.difference_step,
        )

    def _rule(self, integrand: RowIntegrand) -> Rule:
        if integrand.is_gaussian:
            return GaussianRule(integrand, self.dimension)
        marks = np.empty(0)
        if self.part.measured_span and not integrand.is_measured:
            marks = np.linspace(*self.part.measured_span, _PANELS_ACROSS_THE_DATA * self.fineness + 1)
        return QuadratureRule(integrand, self.dimension, self.fineness, marks)

    def with_fineness(self, fineness: int) -> IntegratedPosterior:
        return IntegratedPosterior(self.part, self.coordinates, fineness)

    def in_coordinates(self, coordinates: Coordinates) -> IntegratedPosterior:
        return IntegratedPosterior(self.part, coordinates, self.fineness)

    def shifted_to(self, peak: Floats, sd: Floats) -> None:
        return None

    def thinned(self, rng: np.random.Generator) -> Posterior:
        if self.part.has_closed_form:
            return self
        share = max(_ROWS_FOR_A_SEARCH, _ROWS_PER_PARAMETER * self.dimension) / len(self.part.parameter.positions)
        return IntegratedPosterior(self.part.sample(share, rng), self.coordinates, self.fineness) if share < 1 else self

    @property
    def is_normalised(self) -> bool:
        return self.part.parameter.prior.is_proper and super().is_normalised

    @cached_property
    def excluded_region(self) -> None:
        """Values at which a row has no meaning add nothing to its integral."""
        return None

    def from_prior(self) -> Target | None:
        if self.structure.has_improper_prior.any():
            return None
        return FromPrior(self, self.bound, None, list(level_means(self.coordinates)))

    def nuts(self) -> Nuts:
        from chalkfit.backends.stan.program import LikelihoodParts
        from chalkfit.backends.stan.sampler import nuts_for

        sums = [GaussianRule(integrand, self.dimension).sum_over_rows for integrand in self.part.integrands]
        return nuts_for(self.coordinates, other=LikelihoodParts(self.part.others, add_up(sums)))

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        return super().log_density(points, jacobian) + self._log_integrals(points)

    def log_likelihood(self, points: Floats) -> Floats:
        return super().log_likelihood(points) + self._log_integrals(points)

    def log_density_on(self, axes: Axes) -> Floats:
        return self.log_density(spanned_by(axes)).reshape(np.broadcast(*axes).shape)

    def log_density_as_written(self, axes: Axes) -> Floats:
        return Posterior.log_density_as_written(self, axes)

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        gradients = self._by_rule(points, lambda rule, block: rule.gradient_and_places(block)[0])
        return sum(map(np.concatenate, gradients), super().gradient(points, jacobian))

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        gradient, curvature = super().slope(points, jacobian)
        of_rows = self._slope_of_rows(points)
        return Slope(gradient + of_rows.gradient, curvature + of_rows.curvature)

    def slope_in(self, wanted: Bools, points: Floats, jacobian: bool) -> Slope:
        return self.slope(points, jacobian)

    def sparse_slope(self, points: Floats, jacobian: bool = True, wanted: Bools | None = None) -> SparseSlope:
        return Posterior.sparse_slope(self, points, jacobian, wanted)

    def likelihood_curvature(self, points: Floats) -> Floats:
        return super().likelihood_curvature(points) + self._slope_of_rows(points).curvature

    def draw_hidden(self, points: Floats, rng: np.random.Generator) -> Floats:
        """Points × levels: the hidden values, drawn given the shared parameters."""
        found = np.empty((len(points), len(self.part.parameter.positions)))
        for rule in self._rules:
            blocks = blocks_of(points, rule.width * len(rule.integrand))

            def on_block(task: tuple[Floats, np.random.Generator], rule: Rule = rule) -> Floats:
                return rule.values(task[0], rule.draw_places(*task))

            tasks = list(zip(blocks, rng.spawn(len(blocks)), strict=True))
            found[:, rule.integrand.levels] = np.concatenate(list(map_blocks(on_block, tasks)))
        return found

    def _log_integrals(self, points: Floats) -> Floats:
        parts = self._by_rule(points, lambda rule, block: rule.log_integral(block))
        found = np.sum(list(map(np.concatenate, parts)), axis=0)
        return np.where(np.isfinite(found), found, -np.inf)

    def _slope_of_rows(self, points: Floats) -> Slope:
        def on_block(rule: Rule, block: Floats) -> Slope:
            gradient, places = rule.gradient_and_places(block)
            return Slope(gradient, rule.curvature(block, places))

        by_rule = [list(map(np.concatenate, zip(*blocks, strict=True))) for blocks in self._by_rule(points, on_block)]
        return Slope(*(np.sum(parts, axis=0) for parts in zip(*by_rule, strict=True)))

    def _by_rule(self, points: Floats, work: Callable[[Rule, Floats], Found]) -> Iterator[list[Found]]:
        """For each rule, what the work gives on each block of points."""
        for rule in self._rules:

            @np.errstate(all="ignore")
            def on_block(block: Floats, rule: Rule = rule) -> Found:
                return work(rule, block)

            yield list(map_blocks(on_block, blocks_of(points, rule.width * len(rule.integrand))))
