"""The posterior of a model in chalkfit's language."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, Ints
from chalkfit.backends.numpy.density import CompiledDensity
from chalkfit.backends.numpy.series import SeriesSlopes
from chalkfit.backends.numpy.slopes import Part, Slopes, likelihood_parts
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.leaves import Switches, switch
from chalkfit.binding.prior import draw_prior, log_chance_of_order
from chalkfit.binding.sums import total
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import both
from chalkfit.expressions import ONE, ZERO, Expr, add_up, call, derivative, ifelse
from chalkfit.posterior.base import Posterior
from chalkfit.posterior.density import Slope, SparseSlope
from chalkfit.posterior.of_model.diagnosis import Fault, find_fault
from chalkfit.posterior.of_model.guide import ModelGuide
from chalkfit.posterior.of_model.level_means import level_means
from chalkfit.posterior.of_model.linear import LinearPart, linear_parameters
from chalkfit.posterior.of_model.readout import ModelReadout
from chalkfit.posterior.of_model.staged import StagedLikelihood
from chalkfit.posterior.of_model.structure import structure_of
from chalkfit.posterior.of_model.target import FromPrior
from chalkfit.posterior.structure import COST_OF_A_ROW_IN_SERIES
from chalkfit.posterior.target import Target
from chalkfit.transforms.coordinates import Coordinates
from chalkfit.transforms.shear import Shear
from chalkfit.transforms.shifting import ShiftedModel, shifted

if TYPE_CHECKING:
    from chalkfit.backends.stan.runtime import Nuts
    from chalkfit.dynamics.solver import Precision

# A search needs only about this many rows, and this many for each parameter, to find where the peaks are.
_ROWS_FOR_A_SEARCH, _ROWS_PER_PARAMETER = 4_000, 30
# A small likelihood beside a large one may be all that measures some parameter.
_FEWEST_UNITS_OF_A_TERM = 200
# Enough draws from the prior to meet a region that holds a percent or two of it, and how many such to look into.
_PRIOR_DRAWS, _ZEROS_EXAMINED = 200, 5
# Far from the data a solution can take many times the steps. So many starts show how often.
_STARTS_FOR_A_COST = 12

_WITH_JACOBIAN = switch("with the Jacobian")
_WITH_TOP_PRIORS = switch("with the curvature of the top priors")


class ModelPosterior(Posterior):
    readout: ModelReadout

    def __init__(
        self, coordinates: Coordinates, likelihoods: list[Term] | None = None, near: Floats | None = None
    ) -> None:
        """What solving costs is measured at the point `near`, or else at some starts."""
        self.coordinates = coordinates
        # The model that is computed with, and the model as written. They differ if offsets have been subtracted.
        self._computed = coordinates.bound
        self.bound = self._computed.written if isinstance(self._computed, ShiftedModel) else self._computed
        self._likelihoods = self._computed.likelihoods if likelihoods is None else likelihoods
        cost = sum(len(term) * (COST_OF_A_ROW_IN_SERIES if term.series else 1) for term in self._likelihoods)
        self.readout = ModelReadout(self.bound, coordinates)
        self.guide = ModelGuide(self.bound, coordinates, self._likelihoods, self.readout)
        self._chance_of_order = log_chance_of_order(self.bound)
        solving_cost = self._solving_cost(near) if self.bound.model.solves else 0
        self.structure = structure_of(self.bound, coordinates.sides, cost, solving_cost, self._computed.blur)

    def _solving_cost(self, near: Floats | None) -> int:
        from chalkfit.posterior.of_model.solutions import solving_cost

        with np.errstate(all="ignore"):
            points = self.guide.starts(np.random.default_rng(0), _STARTS_FOR_A_COST) if near is None else near[None]
            parameters = self.coordinates.parameters(points)
        return solving_cost([term.formula for term in (*self._computed.priors, *self._likelihoods)], parameters)

    @classmethod
    def of(cls, bound: BoundModel) -> ModelPosterior:
        return cls(Coordinates(bound))

    def in_coordinates(self, coordinates: Coordinates) -> ModelPosterior:
        """The same kind of posterior, in other coordinates of its model."""
        return ModelPosterior(coordinates)

    def solved_with(self, precision: Precision, near: Floats | None = None) -> ModelPosterior:
        """The same posterior in the same coordinates, with its states solved for at another precision."""
        return ModelPosterior(replace(self.coordinates, bound=self._computed.solved_with(precision)), near=near)

    def shifted_to(self, peak: Floats, sd: Floats) -> ModelPosterior | None:
        """The same posterior with large offsets subtracted, if parameters with these values and errors need that."""
        model = shifted(self.bound, peak, sd)
        return ModelPosterior.of(model) if model else None

    @property
    def is_hierarchical(self) -> bool:
        return any(transform.spread for transform in self.coordinates.transforms.values())

    @property
    def level_places(self) -> Ints | None:
        siblings = self.coordinates.largest_siblings
        return self.coordinates.places_of(siblings) if siblings else None

    @property
    def is_normalised(self) -> bool:
        is_proper = not self.structure.has_improper_prior.any()
        return is_proper and self._chance_of_order is not None and not self.excluded_region

    @property
    def rows_evaluated(self) -> int:
        return self._density.width

    @property
    def has_walls(self) -> bool:
        is_guarded = any(term.condition is not ONE for term in self._likelihoods)
        return is_guarded or bool(self.structure.solving_cost or self.excluded_region)

    @cached_property
    def excluded_region(self) -> Fault | None:
        """An example of values that the priors allow and at which the model has no meaning, if they are not rare."""
        if self.structure.has_improper_prior.any():
            return None
        rng = np.random.default_rng(0)
        drawn = draw_prior(self.bound, rng, _PRIOR_DRAWS)
        is_zero = np.isneginf(self.thinned(rng).log_density(self.readout.free(drawn)))
        faults = (find_fault(self.bound, parameters) for parameters in drawn[is_zero][:_ZEROS_EXAMINED])
        return next((fault for fault in faults if fault and fault.is_outside_domain), None)

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        if self._staged:
            return self._prior.at(points, _switches(jacobian)) + self._staged.at(points)
        return self._density.at(points, _switches(jacobian))

    def log_prior(self, points: Floats) -> Floats:
        return self._prior.at(points, _switches())

    def log_likelihood(self, points: Floats) -> Floats:
        return (self._staged or self._likelihood).at(points)

    def log_density_on(self, axes: Axes) -> Floats:
        return self._density.on(axes, _switches())

    def log_density_as_written(self, axes: Axes) -> Floats:
        priors = [
            replace(term, condition=both(term.condition, both(own.slot >= own.lower, own.slot <= own.upper)))
            for term, own in zip(self._computed.priors, self._computed.parameters.values(), strict=True)
        ]
        distances = [axis - origin for axis, origin in zip(axes, self.readout.origins, strict=False)]
        return CompiledDensity([*priors, *self._likelihoods], self._joint_prior).on(distances)

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        return self._slopes.gradient(points, _switches(jacobian))

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        return Slope(*self._slopes.gradient_and_curvature(points, _switches(jacobian)))

    def slope_in(self, wanted: Bools, points: Floats, jacobian: bool) -> Slope:
        return Slope(*self._slopes.gradient_and_curvature(points, _switches(jacobian), wanted))

    def sparse_slope(self, points: Floats, jacobian: bool = True, wanted: Bools | None = None) -> SparseSlope:
        if self.structure.has_series:  # The filter gives whole matrices.
            return super().sparse_slope(points, jacobian, wanted)
        gradient, curvatures = self._slopes.sparse_of_parts(points, _switches(jacobian))
        if self._staged:
            of_rows, curvatures_of_rows = self._staged.sparse_slope(points)
            gradient = gradient + of_rows
            curvatures = [first + second for first, second in zip(curvatures, curvatures_of_rows, strict=True)]
        return SparseSlope(gradient, curvatures)

    def likelihood_curvature(self, points: Floats) -> Floats:
        return self._slopes.gradient_and_curvature(points, _switches(top_priors=False))[1]

    def from_prior(self) -> Target | None:
        if self.structure.has_improper_prior.any():
            return None
        # Subtracting offsets moves the coordinates, but not the priors.
        linear = linear_parameters(self.bound, self._free_likelihoods) if self._computed is self.bound else []
        linear_part = LinearPart(linear, self._free_likelihoods, self.bound) if linear else None
        return FromPrior(self, self.bound, linear_part, list(level_means(self.coordinates)))

    def nuts(self) -> Nuts:
        from chalkfit.backends.stan.sampler import nuts_for

        return nuts_for(self.coordinates)

    def sheared_nuts(self, shear: Shear) -> Nuts:
        """It takes and gives points as `nuts` does, but moves in the sheared coordinates, for which its metric is."""
        from chalkfit.backends.stan.sampler import nuts_for

        return nuts_for(replace(self.coordinates, shear=shear))

    def thinned(self, rng: np.random.Generator) -> Posterior:
        rows = sum(map(len, self._likelihoods))
        wanted = max(_ROWS_FOR_A_SEARCH, _ROWS_PER_PARAMETER * self.dimension)
        if rows <= 2 * wanted:
            return self
        kept = []
        for term in self._likelihoods:
            units = term.units.count
            size = max(min(units, _FEWEST_UNITS_OF_A_TERM), units * wanted // rows)
            kept.append(term.on_units(np.sort(rng.choice(units, size, replace=False))))
        return ModelPosterior(self.coordinates, kept)

    @property
    def _joint_prior(self) -> Expr:
        return self._computed.jeffreys - (self._chance_of_order or 0.0)

    @cached_property
    def _free_priors(self) -> list[Term]:
        return [term.rewritten(self.coordinates.in_free) for term in self._computed.priors]

    @cached_property
    def _free_likelihoods(self) -> list[Term]:
        return [term.rewritten(self.coordinates.in_free) for term in self._likelihoods]

    @cached_property
    def _staged(self) -> StagedLikelihood | None:
        is_worth_it = self.coordinates.joins_siblings and self.coordinates.joint_hints
        is_possible = self._likelihoods and not self.structure.has_series
        return StagedLikelihood(self.coordinates, self._likelihoods) if is_worth_it and is_possible else None

    def _log_jacobian(self, name: str) -> Expr:
        return ifelse(_WITH_JACOBIAN, self.coordinates.log_jacobian(name), 0)

    @cached_property
    def _beside_the_terms(self) -> Expr:
        """The part of the log prior that belongs to no single parameter's term, and the Jacobian."""
        jacobians = [total(self._log_jacobian(term.name), len(term)) for term in self.bound.priors]
        return add_up([*self.coordinates.in_free([self._joint_prior]), *jacobians])

    @cached_property
    def _density(self) -> CompiledDensity:
        return CompiledDensity([*self._free_priors, *self._free_likelihoods], self._beside_the_terms)

    @cached_property
    def _prior(self) -> CompiledDensity:
        return CompiledDensity(self._free_priors, self._beside_the_terms)

    @cached_property
    def _likelihood(self) -> CompiledDensity:
        return CompiledDensity(self._free_likelihoods, ZERO)

    @cached_property
    def _slopes(self) -> Slopes:
        parts = [Part(1, self.coordinates.in_free([self._computed.jeffreys])[0])]
        parts += map(self._prior_part, self._free_priors)
        if self._staged:
            return Slopes(parts, self.dimension, [self._staged])
        parts += likelihood_parts([term for term in self._free_likelihoods if not term.series])
        series = [SeriesSlopes(term, self.dimension) for term in self._free_likelihoods if term.series]
        return Slopes(parts, self.dimension, series)

    def _prior_part(self, term: Term) -> Part:
        transform = self.coordinates.transforms[term.name]
        formula, own = term.formula + self._log_jacobian(term.name), transform.parameter.slot
        if transform.spread:
            exprs = [*transform.spread, transform.offset, transform.multiplier]
            centre, width, offset, multiplier = self.coordinates.in_free(exprs)
            is_non_centred = offset is centre and multiplier is width
            standardised = own if is_non_centred else (offset + multiplier * own - centre) / width
            declared = transform.parameter.declared
            weight = ifelse(_WITH_TOP_PRIORS, ONE, 0) if declared.is_at_top and not declared.marginal else ONE
            return Part(len(term), formula, [(weight, standardised, standardised)])
        weight = call("abs", derivative(derivative(formula, own), own))
        if transform.parameter.declared.is_at_top:
            weight = ifelse(_WITH_TOP_PRIORS, weight, 0)
        return Part(len(term), formula, [(weight, own, own)])


def _switches(jacobian: bool = True, top_priors: bool = True) -> Switches:
    return {_WITH_JACOBIAN: jacobian, _WITH_TOP_PRIORS: top_priors}
