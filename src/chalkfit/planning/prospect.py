"""One design at one size: its possible truths, what the screen makes of each, and the refits so far."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.errors import ChalkfitError, OptionError, listing
from chalkfit.normal import normal_half_width
from chalkfit.planning.quantities import planned_names
from chalkfit.planning.refit import Refit
from chalkfit.planning.screen import Linearised, most_typical_first
from chalkfit.settings import SIMULATIONS
from chalkfit.simulation.blueprint import Blueprint
from chalkfit.simulation.cells import table_of_cells
from chalkfit.simulation.experiment import Experiment
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.tables import Table

# The screen takes as many truths as go through this many entries of matrices, which is about a tenth of a second.
_ENTRIES_SCREENED, _ENTRIES_A_ROW_COSTS = 4_000_000, 10
# With the first number, chances are good to a point or two. With the second, so is the median of a wide prior.
_FEWEST_TRUTHS, _MOST_TRUTHS = 400, 4_000
# With more parameters the screen would take longer than the refits, which then stand alone.
_MOST_PARAMETERS_SCREENED = 400


class RefitJob(NamedTuple):
    table: Table
    names: tuple[str, ...]  # of the quantities to report
    seed: int


# Takes jobs, or the reason why there is none, and their number. Gives the refits in the same order.
Refitter = Callable[[Iterable[RefitJob | str], int], list[Refit]]


@dataclass(frozen=True)
class Brief:
    """What holds for every design of a plan."""

    knowledge: Knowledge
    is_pooled: bool
    mass: float  # of the intervals
    seed: int
    most_refits: int  # for one design
    refitter: Refitter

    @property
    def reach(self) -> float:
        """From the middle of a Gaussian's interval to its end, in standard deviations."""
        return normal_half_width(self.mass)

    @property
    def slack(self) -> float:
        """A factor on the errors at which refits stop. To allow more refits than usual is to ask for smaller ones."""
        return min(SIMULATIONS / self.most_refits, 1) ** 0.5

    def refit(self, prospects: Sequence[Prospect]) -> None:
        """One more outcome of each. A prospect may stand there many times."""
        jobs = (prospect.next_job() for prospect in prospects)
        for prospect, refit in zip(prospects, self.refitter(jobs, len(prospects)), strict=True):
            prospect.refits.append(refit)


class DesignSize(NamedTuple):
    """None stands for as many as the design has."""

    levels: int | None = None
    replicates: int | None = None


class Screened(NamedTuple):
    """One quantity, at each possible truth."""

    truth: Floats
    estimate: Floats  # where the posterior would lie, but for the noise of the new rows
    sd: Floats


@dataclass(eq=False)
class Prospect:
    brief: Brief
    name: str
    rows: Blueprint
    size: DesignSize = field(default_factory=DesignSize)
    # Designs that are compared meet the same truths and the same noise. Sizes that share their refits must not.
    first_outcome: int = 0
    refits: list[Refit] = field(default_factory=list)
    _started: int = 0
    _screened: dict[str, Screened] = field(default_factory=dict)

    @cached_property
    def experiment(self) -> Experiment:
        return Experiment.of(self.brief.knowledge, self.rows, self.brief.is_pooled)

    @cached_property
    def truths(self) -> Floats:
        bound = self.experiment.design.bound
        cost = bound.layout.dimension**2 + _ENTRIES_A_ROW_COSTS * len(bound.table)
        count = min(max(_ENTRIES_SCREENED // cost, _FEWEST_TRUTHS), _MOST_TRUTHS)
        return self.experiment.true_values(np.random.default_rng(self.brief.seed), count)

    @cached_property
    def linearised(self) -> Linearised:
        return Linearised.of(self.experiment, most_typical_first(self.truths), np.random.default_rng(self.brief.seed))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(planned_names(self.linearised.bound, self.brief.knowledge.fit))

    @property
    def refitted(self) -> Ints:
        """For each refit, the number of its truth."""
        return (self.first_outcome + np.arange(len(self.refits))) % len(self.truths)

    @property
    def problems(self) -> list[str]:
        """One for each refit that failed."""
        return [refit.problem for refit in self.refits if refit.problem is not None]

    def next_job(self) -> RefitJob | str:
        number = self.first_outcome + self._started
        self._started += 1
        rng = np.random.default_rng([self.brief.seed, number])
        seed = int(rng.integers(2**31))
        try:
            cells = self.experiment.outcome(self.truths[number % len(self.truths)], rng)
        except ChalkfitError as error:
            return f"No data could be simulated: {error}"
        return RefitJob(table_of_cells(self.brief.knowledge.model, cells), self.names, seed)

    def screened(self, names: Sequence[str]) -> list[Screened]:
        if absent := [name for name in names if name not in self.names]:
            raise OptionError(
                f"A fit of the design '{self.name}' would not give {listing(absent)}. "
                "Add rows for that, or name other quantities with --quantity."
            )
        if wanted := [name for name in names if name not in self._screened]:
            progress.report("Screening the designs")
            self._screened |= zip(wanted, self._screen(wanted), strict=True)
        return [self._screened[name] for name in names]

    @np.errstate(all="ignore")
    def _screen(self, names: Sequence[str]) -> list[Screened]:
        linearised = self.linearised
        values = linearised.values(linearised.points(self.truths), names)
        if linearised.posterior.dimension > _MOST_PARAMETERS_SCREENED:
            return [Screened(own, own, np.full(len(own), np.nan)) for own in values.T]
        errors = linearised.errors(self.truths, names)
        estimates = values
        if self.brief.is_pooled or not self.brief.knowledge.fit:
            # What is known already pulls the estimate back, by its share of the precision.
            low, centre, high = np.quantile(np.nan_to_num(values), [0.25, 0.5, 0.75], axis=0)
            known_sd = (high - low) / (2 * normal_half_width(0.5))
            estimates = values - np.fmin(errors / known_sd, 1) ** 2 * (values - centre)
        return list(map(Screened, values.T, estimates.T, errors.T))
