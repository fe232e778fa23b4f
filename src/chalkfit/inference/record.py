"""What inference hands on: to its next step, and in the end to the checks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from chalkfit.binding import BoundModel
from chalkfit.inference.mode.mode import ModeOutcome
from chalkfit.inference.mode.search import Search
from chalkfit.inference.plateaus import Plateau
from chalkfit.inference.reference import reference_summaries
from chalkfit.inference.summaries import Computed, Summaries
from chalkfit.posterior import ModelPosterior, Posterior

# Code that needs a model takes an `Inference[ModelPosterior]`, and the rest an `Inference[Posterior]`.
Source = TypeVar("Source", bound=Posterior, covariant=True)


@dataclass(frozen=True)
class Located(Generic[Source]):
    """A posterior, in the coordinates that suit it, with its peaks and its mode."""

    posterior: Source
    search: Search
    mode: ModeOutcome


@dataclass(frozen=True)
class Inference(Generic[Source]):
    """Everything that was computed, for the checks to judge."""

    posterior: Source
    mass: float  # of the intervals
    search: Search
    mode: ModeOutcome
    computed: Computed | None  # None under the method "map", and for an improper posterior
    endless: str | None = None  # where an improper posterior's mass never runs out
    plateau: Plateau | None = None  # mass that the draws have missed

    @property
    def bound(self) -> BoundModel | None:
        return self.posterior.bound if isinstance(self.posterior, ModelPosterior) else None

    @cached_property
    def reference(self) -> Summaries | None:
        """The best quantiles to be had: those computed or, if only the mode was asked for, a quick approximation."""
        if self.computed:
            return self.computed.summaries
        return None if self.endless else reference_summaries(self.posterior, self.search, self.mass)
