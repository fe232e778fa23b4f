"""What every sampler offers, and the one loop that runs any of them until the draws are enough."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.basins import Origin
from chalkfit.inference.coverage import is_covered_by_peak
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.mode.gaussian import tamed
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, Mixing, is_enough
from chalkfit.inference.samplers.population.survey import Survey, survey
from chalkfit.inference.summaries import SPARE_VALUES
from chalkfit.posterior import Posterior

# The effective draws are themselves estimated, so an extension aims this much higher than is needed.
_MARGIN = 1.2
# As a share of the draws so far. Judging them again costs too much for a shorter extension.
_LEAST_GROWTH = 0.4
# More draws than this steady no digit that is shown.
_MOST_SPARE_DRAWS, _ROUND_NUMBER = 8_000, 1_000


class Task:
    """What the samplers that are tried on one posterior share."""

    def __init__(
        self, posterior: Posterior, search: Search, least_draws: int | None, budget: int, rng: np.random.Generator
    ) -> None:
        """`least_draws` is what the user asks for, and `budget` the evaluations that a population may make."""
        self.posterior, self.search = posterior, search
        self.least_draws, self.rng = least_draws, rng
        self.shape = tamed(posterior, search.best)
        # Of the walkers, once a survey has been made.
        self.origin: Origin | None = None
        self._budget = budget

    @cached_property
    def is_covered(self) -> bool:
        return is_covered_by_peak(self.posterior, self.search)

    @cached_property
    def survey(self) -> Survey | None:
        """Made when it is first asked for."""
        found = survey(self.posterior, self.search, self._budget, self.rng)
        self.origin = found.origin if found else None
        return found


@dataclass(frozen=True)
class Draws:
    """All that a sampler has made so far."""

    points: Floats  # chains × draws × dimension
    values: Floats  # chains × draws × quantities
    mixing: Mixing
    statistics: Mapping[str, Floats]  # each chains × draws, under ArviZ's names
    description: str
    # What keeps them from being right however well they have mixed, as a sentence with the next step.
    failure: str | None = None

    @property
    def divergences(self) -> int:
        return int(self.statistics["diverging"].sum()) if "diverging" in self.statistics else 0


class Obstacle(Enum):
    UNCOVERED = auto()  # the proposals do not cover the posterior
    STAN_DISAGREES = auto()  # Stan's density is not ours, or has no gradient


class GaveUp(Exception):
    """A sampler cannot serve this posterior, and what it has drawn is of no use."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.name)
        self.obstacle = obstacle


class Sampler(ABC):
    """One run on one posterior. `start` and `extend` may raise `GaveUp`.

    Each sampler has a budget, which counts work and not time, so that results repeat.
    """

    name: ClassVar[str]

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def start(self) -> Draws:
        """Called again to start afresh, if `can_start_afresh`."""

    @abstractmethod
    def next_batch(self, draws: Draws) -> int:
        """How many more steps to take; 0 if the budget is spent."""

    @abstractmethod
    def extend(self, steps: int) -> Draws:
        """The earlier draws with the new ones."""

    @abstractmethod
    def evidence(self, draws: Draws) -> Evidence | None:
        """Asked only of a normalised posterior, and of draws that are enough."""

    @property
    def can_start_afresh(self) -> bool:
        """Whether it has better settings left to try."""
        return False

    def is_troubled(self, draws: Draws) -> bool:
        """Whether better settings would help more than further draws."""
        return False


def sample_until_enough(sampler: Sampler) -> Draws:
    """If the budget runs out first, the draws come back as they are, for the checks to judge."""
    draws = sampler.start()
    while True:
        if sampler.can_start_afresh and sampler.is_troubled(draws):
            draws = sampler.start()
        elif is_enough(draws.mixing):
            return draws
        elif (steps := sampler.next_batch(draws)) > 0:
            draws = sampler.extend(steps)
        elif sampler.can_start_afresh:
            draws = sampler.start()
        else:
            return draws


def spare_draws(posterior: Posterior, affordable: float) -> int:
    """Where draws cost less than the rest of a fit, more are made than are needed, for steadier digits."""
    spare = min(affordable, _MOST_SPARE_DRAWS, SPARE_VALUES / len(posterior.readout.quantities))
    return _ROUND_NUMBER * round(spare / _ROUND_NUMBER)


def steps_needed(steps_so_far: int, effective_draws: float, most_growth: float) -> int:
    """To reach enough effective draws, if they keep coming at the same rate."""
    growth = _MARGIN * EFFECTIVE_DRAWS / effective_draws - 1
    return int(steps_so_far * np.clip(growth, _LEAST_GROWTH, most_growth))
