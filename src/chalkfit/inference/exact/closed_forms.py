"""The mode, the summaries and the draws of independent parameters that each follow a named distribution."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.leaves import data, data_values, known_values
from chalkfit.distributions import BETA, GAMMA, NORMAL, Family
from chalkfit.distributions.distribution import Member
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.mode import Mode, ModeOutcome, NoFiniteMode
from chalkfit.inference.mode.peaks import Peak, Search
from chalkfit.inference.summaries import CHAINS, DRAWS_PER_CHAIN, Computed, independent_draws, summarise_blocks
from chalkfit.posterior import ModelPosterior
from chalkfit.rounding import within, zero_if_rounding
from chalkfit.transforms.box import off_the_bounds

# Derived quantities have no closed form, so they are summarised from more draws than are kept. The draws stop at
# this many values of the parameters, or of all quantities, which bounds the time that they take.
_PARAMETER_VALUES = 400_000
_QUANTITY_VALUES = 10_000_000
# A logarithm or a logit that stands for a parameter on its bound: within 1e-13 of it.
_AT_BOUND = 30.0

_Pair = Callable[[Floats, Floats], tuple[Floats, Floats]]
# The mean and the standard deviation.
_MOMENTS: dict[Family, _Pair] = {
    NORMAL: lambda mu, sigma: (mu, sigma),
    GAMMA: lambda shape, rate: (shape / rate, shape**0.5 / rate),
    BETA: lambda a, b: (a / (a + b), (a * b / (a + b + 1)) ** 0.5 / (a + b)),
}
# The mode and its Gaussian error, which is 0 on a bound. The mode is NaN if the density is flat.
_MODES: dict[Family, _Pair] = {
    NORMAL: lambda mu, sigma: (mu, sigma),
    GAMMA: lambda shape, rate: ((shape - 1) / rate, (shape - 1) ** 0.5 / rate),
    BETA: lambda a, b: ((a - 1) / (a + b - 2), ((a - 1) * (b - 1) / (a + b - 2) ** 3) ** 0.5),
}


@dataclass(frozen=True)
class ClosedForm:
    """One entry for each parameter."""

    families: np.ndarray  # of records: NORMAL, GAMMA or BETA
    a: Floats  # the first argument
    b: Floats

    @cached_property
    def moments(self) -> Floats:
        """The means and the standard deviations."""
        return self._by_family(_MOMENTS)

    def peak(self, posterior: ModelPosterior) -> Search:
        """With the Jacobian, each of these families is highest at its mean."""
        mean, sd = self.moments
        point = posterior.readout.free(mean[None])[0]
        root = np.diag(sd / posterior.coordinates.stretch(point))
        height = float(posterior.log_density(point[None])[0])
        gaussian = Gaussian(point, root, height, Curvature.HESSIAN)
        return Search((Peak(gaussian, 1.0),), point[None], starts=0, arrivals=0)

    def mode(self, posterior: ModelPosterior) -> ModeOutcome:
        """Of the density as the model writes it. Where that is flat, the mean and the sd stand in."""
        has_pole = ((self.families != NORMAL) & (self.a < 1)) | ((self.families == BETA) & (self.b < 1))
        if has_pole.any():
            name = posterior.readout.names[has_pole.argmax()]
            return NoFiniteMode(f"it grows without limit as {name} nears its bound")
        values, sd = self._by_family(_MODES)
        is_flat = np.isnan(values)
        on_bound = sd == 0
        point = posterior.readout.free(np.where(is_flat, self.moments[0], values)[None])[0]
        point = np.where(on_bound, np.copysign(_AT_BOUND, point), point)
        widths = np.where(is_flat, self.moments[1], sd) / posterior.coordinates.stretch(point)
        inside = np.flatnonzero(~on_bound)
        root = np.zeros((len(point), len(inside)))
        root[inside, np.arange(len(inside))] = widths[inside]
        height = float(posterior.log_density(point[None], jacobian=False)[0])
        curvature = Curvature.ROUGH if is_flat.any() else Curvature.HESSIAN
        return Mode(posterior, Gaussian(point, root, height, curvature), on_bound)

    def computed(self, posterior: ModelPosterior, mass: float, rng: np.random.Generator) -> Computed:
        """Exact summaries of the parameters, and independent draws."""
        size = posterior.dimension
        total = len(posterior.readout.quantities)
        count = CHAINS * DRAWS_PER_CHAIN
        if total > size:
            count = max(count, min(_PARAMETER_VALUES // size, _QUANTITY_VALUES // total))
        parameters = np.empty((count, size))
        for own, member in self._members():
            parameters[:, own] = member.draw(rng, (count, len(own)), data_values)

        blocks = posterior.bound.quantity_values.in_blocks(parameters, np.arange(size, total))
        summaries = summarise_blocks(blocks, posterior.readout.quantities, mass)
        summaries.mean[:size], summaries.sd[:size] = self.moments
        for own, member in self._members():
            for p, quantile in summaries.quantiles.items():
                quantile[own] = member.quantile(np.asarray(p), data_values)

        parameters = parameters[: independent_draws(total)].copy()
        points = off_the_bounds(posterior.readout.free(parameters))
        return Computed(
            "exact",
            "a closed form",
            summaries,
            points.reshape(CHAINS, -1, size),
            posterior.bound.with_derived(parameters).reshape(CHAINS, -1, total),
            self._evidence(posterior),
            closed_forms=dict(zip(posterior.readout.names, map(_spelt, self.families, self.a, self.b), strict=False)),
        )

    def _evidence(self, posterior: ModelPosterior) -> Evidence:
        """The joint density at any point, over the posterior's there."""
        point = self.moments[0]
        log_value = posterior.log_density(posterior.readout.free(point[None]), jacobian=False)[0]
        for own, member in self._members():
            log_value -= known_values(member.log_density(data("mean", point[own])), len(own)).sum()
        return Evidence(float(log_value), 0.0)

    def _members(self) -> Iterator[tuple[Ints, Member]]:
        """For each family, the parameters that follow it and their distribution, with a row for each."""
        for family in dict.fromkeys(self.families):
            own = np.flatnonzero(self.families == family)
            yield own, Member(family, (data("a", self.a[own]), data("b", self.b[own])))

    def _by_family(self, formulas: dict[Family, _Pair]) -> Floats:
        """Two rows, with each parameter's pair from its own family's formula."""
        found = np.empty((2, len(self.families)))
        for own, member in self._members():
            found[:, own] = formulas[member.family](self.a[own], self.b[own])
        return found


def _spelt(family: Family, a: float, b: float) -> str:
    """Such as "Gamma(12, 3.5)". A Normal's mean gets the digits that its sd calls for."""
    first = within(zero_if_rounding(a, -b, b), b, least_digits=8) if family is NORMAL else f"{a:.8g}"
    return f"{family.name}({first}, {b:.8g})"
