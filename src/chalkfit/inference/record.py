"""What inference hands on: to its next step, and in the end to the checks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference import policy
from chalkfit.inference.basins import Basins, find_basins
from chalkfit.inference.mode.mode import Mode, ModeOutcome
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.reference import reference_summaries
from chalkfit.inference.summaries import Computed, Summaries
from chalkfit.posterior import Posterior

if TYPE_CHECKING:
    from chalkfit.dynamics.solver import Precision
    from chalkfit.posterior.of_model.solutions import Unsolved

# The search's mode counts as the first if it has this share of the heaviest's weight. So the seed decides no near tie.
_NEARLY_AS_HEAVY = 0.7

# Code that needs a model takes an `Inference[ModelPosterior]`, and the rest an `Inference[Posterior]`.
Source = TypeVar("Source", bound=Posterior, covariant=True)


@dataclass(frozen=True)
class Located(Generic[Source]):
    """A posterior, in the coordinates that suit it, with its peaks and its mode."""

    posterior: Source
    search: Search
    mode: ModeOutcome


@dataclass(frozen=True)
class AtMode:
    """Every quantity at the mode, as it is reported: a constant contrast has its one value, and no error."""

    mode: Mode
    values: Floats
    sd: Floats  # NaN for a quantity that has no error bar


@dataclass(frozen=True)
class Accuracy:
    """Of the solutions of a model's differential equations and roots."""

    wall: "Unsolved | None"  # a place where solving fails although the posterior has mass
    tolerance: float | None = None  # None if it has only roots
    error: float = 0.0  # of the log density
    imprecise: tuple[str, ...] = ()  # the derived quantities whose own errors matter


@dataclass(frozen=True)
class Inference(Generic[Source]):
    """Everything that was computed, for the checks to judge."""

    posterior: Source
    mass: float  # of the intervals
    search: Search
    mode: ModeOutcome
    computed: Computed | None  # None under the method "map", and for an improper posterior
    endless: str | None = None  # where an improper posterior's mass never runs out
    # Where the peak may not hold the posterior, a population's draws by which to judge a mode or a grid.
    explored: Computed | None = None
    # By their place among the quantities, the value of those that only rounding moves around the mode.
    constant_at_mode: Mapping[int, float] = field(default_factory=dict)
    # If hidden values were integrated out, the inference on the other parameters. It has the search and the mode.
    integrated: "Inference[Source] | None" = None
    # For a model that solves equations. Sampling may have had a looser precision than the posterior has.
    sampled_with: "Precision | None" = None
    accuracy: Accuracy | None = None

    @property
    def of_shared(self) -> "Inference[Source]":
        """The inference to ask about the search, the mode and the sampler. The draws of every quantity are in this."""
        return self.integrated or self

    @property
    def has_regular_mode(self) -> bool:
        """Whether there is a mode, and the density curves down from it in every direction."""
        return isinstance(self.mode, Mode) and not self.mode.is_singular

    @cached_property
    def at_mode(self) -> AtMode | None:
        """None if there is no mode. Then `mode` says why."""
        if not isinstance(self.mode, Mode):
            return None
        values, sd = self.mode.values.copy(), self.mode.sd.copy()
        for n, value in self.constant_at_mode.items():
            values[n] = value
            sd[n] = 0
        return AtMode(self.mode, values, sd)

    @cached_property
    def reference(self) -> Summaries | None:
        """The best quantiles to be had: those computed or, if only the mode was asked for, a quick approximation."""
        if known := self.computed or self.explored:
            return known.summaries
        return None if self.endless else reference_summaries(self.posterior, self.search, self.mass)

    @property
    def widest_draws(self) -> Computed | None:
        """Those that have looked furthest for modes."""
        return self.explored or self.computed

    @cached_property
    def basins(self) -> Basins | None:
        """The modes of `widest_draws`. In a large model they are looked for only if the search has found several."""
        size = self.posterior.dimension
        if not self.widest_draws or (size > policy.MOST_FOR_A_POPULATION and len(self.search.peaks) < 2):
            return None
        found = find_basins(self.widest_draws.points.reshape(-1, size))
        own = found.labels[self.draw_nearest(self.search.best.centre)]
        return found.led_by(own) if found.weights[own] >= _NEARLY_AS_HEAVY * found.weights[0] else found

    def draw_nearest(self, point: Floats) -> int:
        """Which of `widest_draws` is nearest, in the errors at the search's peak."""
        assert self.widest_draws
        offsets = self.widest_draws.points.reshape(-1, self.posterior.dimension) - point
        return int(np.square(offsets / self.search.best.sd).sum(axis=1).argmin())
