"""The posterior of a model in chalkfit's language."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats, Ints
from chalkfit.backends.numpy.density import CompiledDensity, in_pieces
from chalkfit.backends.numpy.slopes import Part, Slopes, information_factors
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.jeffreys import jeffreys_parameters
from chalkfit.binding.leaves import slot
from chalkfit.binding.prior import draw_prior, log_chance_of_order
from chalkfit.binding.sums import total
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import both, untruncated
from chalkfit.errors import ChalkfitError, FitError, listing
from chalkfit.expressions import ONE, Expr, add_up, call, derivative, ifelse
from chalkfit.posterior.base import Posterior, Slope
from chalkfit.posterior.of_model import structure
from chalkfit.posterior.of_model.diagnosis import Fault, find_fault
from chalkfit.posterior.of_model.starts import propose_starts
from chalkfit.transforms.coordinates import Coordinates
from chalkfit.transforms.shifting import ShiftedModel, shifted

if TYPE_CHECKING:
    from chalkfit.backends.stan.runtime import Nuts

_ROWS_FOR_A_SEARCH = 4_000


class ModelPosterior(Posterior):
    def __init__(self, coordinates: Coordinates, likelihoods: list[Term] | None = None) -> None:
        self.coordinates = coordinates
        # The model that is computed with, and the model as written. They differ if offsets have been subtracted.
        self._computed = coordinates.bound
        self.bound = self._computed.written if isinstance(self._computed, ShiftedModel) else self._computed
        self.blur = self._computed.blur
        self._likelihoods = likelihoods or self._computed.likelihoods
        self.quantities = self.bound.quantities
        self.sides = coordinates.sides
        self.is_smooth = structure.is_smooth(self.bound)
        self.cost = sum(map(len, self._likelihoods))
        self._chance_of_order = log_chance_of_order(self.bound)
        # Two switches ride behind the coordinates, so that one compiled formula serves every purpose.
        self._with_jacobian, self._with_top_priors = slot("", self.dimension), slot("", self.dimension + 1)

    @classmethod
    def of(cls, bound: BoundModel) -> ModelPosterior:
        return cls(Coordinates(bound))

    def shifted_to(self, peak: Floats, sd: Floats) -> ModelPosterior | None:
        """The same posterior with large offsets subtracted, if parameters with these values and errors need that."""
        model = shifted(self.bound, peak, sd)
        return ModelPosterior.of(model) if model else None

    @property
    def is_hierarchical(self) -> bool:
        return any(transform.spread for transform in self.coordinates.transforms.values())

    @cached_property
    def is_normalised(self) -> bool:  # type: ignore[override]
        return not self.has_improper_prior.any() and self._chance_of_order is not None and not self.excluded_region

    @cached_property
    def has_improper_prior(self) -> Bools:
        return np.array([not p.prior.is_proper for p in self.bound.parameters.values() for _ in p.positions])

    @cached_property
    def has_heavy_prior(self) -> Bools:
        return self.has_improper_prior | structure.heavy_tailed_coordinates(self.bound)

    @cached_property
    def is_linear(self) -> Bools:
        return structure.linear_coordinates(self.bound)

    @cached_property
    def is_noise(self) -> Bools:
        return structure.noise_coordinates(self.bound)

    @cached_property
    def is_scatter(self) -> Bools:
        return structure.scatter_coordinates(self.bound)

    @cached_property
    def is_stepwise(self) -> Bools:
        return structure.stepwise_coordinates(self.bound)

    @cached_property
    def excluded_region(self) -> Fault | None:
        """An example of values that the priors allow and at which the model has no meaning, if they are not rare."""
        if self.has_improper_prior.any():
            return None
        rng = np.random.default_rng(0)
        drawn = draw_prior(self.bound, rng, 200)
        zero = drawn[np.isneginf(self.thinned(rng).log_density(self.free(drawn)))]
        faults = (find_fault(self.bound, parameters) for parameters in zero[:5])
        return next((fault for fault in faults if fault and fault.is_outside_domain), None)

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        return self._density.at(_switched(points, jacobian))

    def log_density_on(self, axes: Axes) -> Floats:
        return self._density.on([*axes, np.ones(1)])

    def log_density_as_written(self, axes: Axes) -> Floats:
        priors = [
            replace(term, condition=both(term.condition, both(own.slot >= own.lower, own.slot <= own.upper)))
            for term, own in zip(self._computed.priors, self._computed.parameters.values(), strict=True)
        ]
        distances = [axis - origin for axis, origin in zip(axes, self.origins, strict=False)]
        return CompiledDensity([*priors, *self._likelihoods], self._joint_prior).on(distances)

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        return self._slopes.gradient(_switched(points, jacobian))

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        return Slope(*self._slopes.gradient_and_curvature(_switched(points, jacobian)))

    def data_curvature(self, points: Floats) -> Floats:
        """The curvature without that of the priors at the top of the model."""
        return self._slopes.gradient_and_curvature(_switched(points, True, top_priors=False))[1]

    @property
    def origins(self) -> Floats:
        return self._computed.origins

    def offsets(self, points: Floats) -> Floats:
        return self._computed.with_derived(self.coordinates.parameters(points))

    def offsets_in_blocks(self, points: Floats, which: Ints) -> Iterator[tuple[Ints, Floats]]:
        return self._computed.quantity_values.in_blocks(self.coordinates.parameters(points), which)

    def values(self, points: Floats) -> Floats:
        values = self.offsets(points)
        values += self.origins
        return values

    def parameters(self, points: Floats) -> Floats:
        """As written."""
        return self.coordinates.parameters(points) + self.origins[: self.dimension]

    def free(self, parameters: Floats) -> Floats:
        return self.coordinates.free(parameters - self.origins[: self.dimension])

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        return self.free(propose_starts(self.bound, rng, count))

    def nuts(self) -> Nuts:
        from chalkfit.backends.stan.sampler import nuts_for

        return nuts_for(self.coordinates)

    def thinned(self, rng: np.random.Generator) -> Posterior:
        wanted = max(_ROWS_FOR_A_SEARCH, 30 * self.dimension)
        if self.cost <= 2 * wanted:
            return self
        sizes = [max(min(len(term), 200), len(term) * wanted // self.cost) for term in self._likelihoods]
        kept = [
            term.on_rows(np.sort(rng.choice(len(term), size, replace=False)))
            for term, size in zip(self._likelihoods, sizes, strict=True)
        ]
        return ModelPosterior(self.coordinates, kept)

    @property
    def has_walls(self) -> bool:
        # In a hierarchy, divergences more likely mark a funnel, which emcee would miss without a word.
        is_guarded = any(term.condition is not ONE for term in self._likelihoods)
        return not self.is_hierarchical and (is_guarded or bool(self.excluded_region))

    def may_jump_between(self, points: Floats) -> bool:
        return not self.is_smooth and structure.switches_between(self.bound, self.parameters(points))

    def is_spike(self, point: Floats) -> bool:
        return structure.is_spike(self.bound, self.parameters(point[None])[0])

    def has_patterned_residuals(self, point: Floats) -> bool:
        return structure.has_patterned_residuals(self._likelihoods, self.coordinates.parameters(point[None]))

    def require_scatter(self, point: Floats) -> None:
        if term := structure.exactly_fitted(self._likelihoods, self.coordinates.parameters(point[None])):
            message = (
                f"the model can pass exactly through the values of {term.name}, so nothing keeps the scatter from "
                "zero. Give the scatter as a number or a column, or a prior that rules out zero, such as a LogNormal."
            )
            if structure.differ_only_in_last_digits(term):
                message = (
                    f"the values of {term.name} agree to more digits than a computer's numbers can resolve, so their "
                    "scatter is lost. Subtract their common offset in the data file and the priors."
                )
            raise self.bound.model.source.error(term.span, " ".join([message, *self.bound.gaps()]), FitError)

    def require_information(self) -> None:
        """Raises if a Jeffreys prior is zero everywhere, because the data cannot tell its parameters apart."""
        if not (declared := jeffreys_parameters(self.bound.model)):
            return
        points = self.starts(np.random.default_rng(0), 30)
        own = np.concatenate([self.bound.layout.positions[parameter.name] for parameter in declared])
        information = self.data_curvature(points)[:, own][:, :, own]
        scale = np.sqrt(np.diagonal(information, axis1=1, axis2=2))
        scaled = information / scale[:, :, None] / scale[:, None, :]
        usable = scaled[np.isfinite(scaled).all(axis=(1, 2))]
        if len(usable) and np.linalg.eigvalsh(usable)[:, 0].max() < 1e-14:
            names = listing(parameter.name for parameter in declared)
            message = f"{names} cannot share a Jeffreys prior: the data measure only a combination of them. Remove one."
            raise self.bound.model.source.error(declared[-1].span, message)

    def why_zero(self, point: Floats) -> ChalkfitError:
        fault = find_fault(self.bound, self.parameters(point[None])[0])
        if not fault:
            return super().why_zero(point)
        return self.bound.model.source.error(
            fault.span,
            f"{fault.problem}, and no other values of the parameters that were tried do better. "
            "Correct the formula or the data, or give priors (or a start) under which it is defined.",
        )

    @property
    def _joint_prior(self) -> Expr:
        return self._computed.jeffreys - (self._chance_of_order or 0.0)

    @cached_property
    def _free_priors(self) -> list[Term]:
        return [term.rewritten(self.coordinates.in_free) for term in self._computed.priors]

    @cached_property
    def _free_likelihoods(self) -> list[Term]:
        return [term.rewritten(self.coordinates.in_free) for term in self._likelihoods]

    def _log_jacobian(self, name: str) -> Expr:
        return ifelse(self._with_jacobian, self.coordinates.log_jacobian(name), 0)

    @cached_property
    def _density(self) -> CompiledDensity:
        extra = self.coordinates.in_free([self._joint_prior])
        extra += [total(self._log_jacobian(term.name), len(term)) for term in self.bound.priors]
        return CompiledDensity([*self._free_priors, *self._free_likelihoods], add_up(extra))

    @cached_property
    def _slopes(self) -> Slopes:
        parts = [Part(1, self.coordinates.in_free([self._computed.jeffreys])[0])]
        parts += map(self._prior_part, self._free_priors)
        for term in in_pieces(self._free_likelihoods):
            # A censored row says nothing once it is certain to lie past its limit.
            share = -call("expm1", term.formula) if term.side else ONE
            factors = information_factors(untruncated(term.distribution), term.variable, share)
            parts.append(Part(len(term), term.formula, list(factors)))
        return Slopes(parts, self.dimension)

    def _prior_part(self, term: Term) -> Part:
        transform = self.coordinates.transforms[term.name]
        formula, own = term.formula + self._log_jacobian(term.name), transform.parameter.slot
        if transform.spread:
            exprs = [*transform.spread, transform.offset, transform.multiplier]
            centre, width, offset, multiplier = self.coordinates.in_free(exprs)
            standardised = own if offset is centre else (offset + multiplier * own - centre) / width
            return Part(len(term), formula, [(ONE, standardised, standardised)])
        weight = call("abs", derivative(derivative(formula, own), own))
        if transform.parameter.declared.is_at_top:
            weight = ifelse(self._with_top_priors, weight, 0)
        return Part(len(term), formula, [(weight, own, own)])


def _switched(points: Floats, jacobian: bool, top_priors: bool = True) -> Floats:
    extended = np.empty((len(points), points.shape[1] + 2))
    extended[:, :-2], extended[:, -2], extended[:, -1] = points, jacobian, top_priors
    return extended
