"""By how much a dependence makes the error bars too small.

To first order an estimate is a weighted sum of the residuals. Its true variance follows from those weights and the
residuals' covariance: a sandwich, whose filling is the cause that was found. A quantity that is measured within
levels, as a slope often is, may lose nothing where the mean loses much.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.quantity import base_name
from chalkfit.checks.independence.arrangement import RowPlan
from chalkfit.checks.independence.diagnosis import SharedShifts, Wandering
from chalkfit.checks.independence.patterns import Examined
from chalkfit.checks.independence.subjects import CurveSlopes
from chalkfit.inference.mode.delta import DeltaMethod
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior

# The quantities that are judged: so many, and so many times rows.
_MOST_QUANTITIES, _MOST_CELLS = 40, 4_000_000


class Widening(NamedTuple):
    factor: float
    quantity: str | None  # the one that is worst off; None for an average of all rows


@dataclass(frozen=True)
class Sandwich:
    """On all rows, since a level's size decides how much it matters."""

    inference: Inference[ModelPosterior]
    examined: Examined
    peak: Floats

    def widening(self, cause: SharedShifts | Wandering) -> Widening:
        names, influence, shares = self._influence
        spread = self._of_levels(cause, influence) if isinstance(cause, SharedShifts) else self._of_series(cause)
        # What the prior, or another response, contributes to a variance stays as it is.
        ratios = np.nan_to_num(1 + shares * (spread - 1), nan=1)
        worst = int(np.argmax(ratios))
        return Widening(math.sqrt(max(ratios[worst], 0)), names[worst])

    @cached_property
    def _plan(self) -> RowPlan:
        plan, subject = self.examined.plan, self.examined.subject
        return plan if len(plan) == len(subject) else RowPlan(subject, np.arange(len(subject)))

    @cached_property
    def _slopes(self) -> CurveSlopes:
        if self._plan is self.examined.plan:
            return self.examined.slopes
        return self.examined.subject.slopes(self.peak, self._plan.positions)

    @cached_property
    def _influence(self) -> tuple[list[str | None], Floats, Floats]:
        """Names; the rows' weights in each, scaled to length 1; and the share of its variance that these rows give."""
        subject, rows = self.examined.subject, len(self._plan)
        chosen = self._quantities()
        if not subject.has_plain_slopes or not len(chosen):
            return [None], np.full((1, rows), rows**-0.5), np.ones(1)
        posterior = self.inference.posterior
        root = DeltaMethod(posterior, self.inference.search.best).root(max(posterior.dimension, chosen.max() + 1))
        covariance = root[chosen] @ root[: posterior.dimension].T
        influence = np.zeros((len(chosen), rows))
        for _, places, slope in self._slopes.by_leaf:
            influence += covariance[:, places] * slope
        if not subject.seen:  # A level's residual also moves with the level itself.
            own = subject.bound.layout.positions[subject.name]
            per_unit = 1 / self.peak[own] if subject.is_on_log_axis else 1
            influence -= covariance[:, own] * per_unit / self._slopes.width
        squares = np.square(influence).sum(axis=1)
        shares = np.minimum(squares / np.square(root[chosen]).sum(axis=1), 1)
        names: list[str | None] = [subject.bound.quantities[n].name for n in chosen]
        return names, influence / np.sqrt(squares)[:, None], shares

    def _quantities(self) -> Ints:
        """Those that users quote: not the levels of a hierarchy."""
        bound = self.examined.subject.bound
        inner = {name for name, parameter in bound.model.parameters.items() if not parameter.is_at_top}
        quoted = [n for n, quantity in enumerate(bound.quantities) if base_name(quantity.name) not in inner]
        quoted.sort(key=lambda n: "[" in bound.quantities[n].name)
        return np.array(quoted[: min(_MOST_QUANTITIES, _MOST_CELLS // len(self._plan) + 1)], np.intp)

    def _of_levels(self, cause: SharedShifts, influence: Floats) -> Floats:
        levels = self._plan.levels(cause.division.factors)
        spread = self._of_levels(cause.of_parts, influence) if cause.of_parts else np.full(len(influence), cause.noise)
        for move, variance in cause.variances.items():
            weights = self._slopes.by_name[move.parameter] if move.parameter else np.ones(len(self._plan))
            moved = influence * weights
            alone = np.square(moved[:, levels.codes < 0]).sum(axis=1)
            spread += variance * (np.square(levels.sums(moved)).sum(axis=1) + alone)
        return spread

    def _of_series(self, cause: Wandering) -> Floats:
        plan = self._plan
        ordering = next((axis for axis in plan.axes if axis.name == cause.ordering.name), plan.file_order)
        levels = plan.levels(cause.division.factors) if cause.division else None
        chain = ordering.chained(levels)
        links = np.where(np.diff(ordering.x[chain]) == 0, 1, math.exp(-1 / cause.memory))
        if levels:
            links[np.diff(levels.codes[chain]) != 0] = 0

        def spread_of(vectors: Floats) -> Floats:
            chained = vectors[:, chain]
            return 1 + 2 * cause.share * (chained * (faded_sums(chained, links) - chained)).sum(axis=1)

        # The fit has absorbed more than its share of slow changes, so the residuals vary less than the errors do.
        variance = cause.variance
        if plan is self.examined.plan:
            left = self.examined.plain
            variance = left.squares / max(len(plan) - spread_of(left.basis).sum(), 1)
        return variance * spread_of(self._influence[1])


def faded_sums(values: Floats, links: Floats) -> Floats:
    """Each value plus those before it, each times the links between. The reach doubles in each pass."""
    sums, reach = values.copy(), 1
    while reach < values.shape[1] and links.any():
        sums[:, reach:] += links * sums[:, :-reach]
        links = links[reach:] * links[:-reach]
        reach *= 2
    return sums
