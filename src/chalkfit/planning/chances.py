"""The chance of meeting the goals.

A logistic regression learns from the refits how success depends on the screen's margin and on the size. Its average
over all the screened truths is the chance. So a poor screen costs only precision, and sizes share their refits.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from chalkfit.arrays import Floats
from chalkfit.planning.goals import Goal
from chalkfit.planning.prospect import Prospect

# Refits go on until a chance is known to this. It moves the least size by a tenth, or more on a flat curve.
CHANCE_ERROR = 0.03
# Log odds for each unit of margin, before any refit: with this a logistic curve is close to a Normal's.
_FIRST_SLOPE = 1.7
# The sd of every coefficient before any refit. It only keeps them finite where the refits all agree.
_PRIOR_SD = 4.0
_NEWTON_STEPS = 40  # They converge in about ten, and more slowly where the refits all agree.
_LONGEST_STEP = 2.0  # in any coefficient, which keeps Newton's method from overshooting
_FARTHEST_MARGIN = 1e3  # stands for an infinite one


class Chance(NamedTuple):
    value: float
    error: float  # one standard deviation, from the limited number of simulations


@dataclass(frozen=True)
class Odds:
    goals: Sequence[Goal]
    usual_size: Floats  # the logs of the numbers of levels and of replicates, averaged over the refits
    coefficients: Floats
    covariance: Floats

    @classmethod
    def learnt(cls, goals: Sequence[Goal], prospects: Sequence[Prospect]) -> Odds:
        """From sizes of one design. Without refits it follows the screen."""
        prospects = [prospect for prospect in prospects if prospect.refits]
        expected = np.array([0, _FIRST_SLOPE, 0, 0, 0, 0])
        stiffness = np.eye(len(expected)) / _PRIOR_SD**2
        if not prospects:
            return cls(goals, np.zeros(2), expected, np.eye(len(expected)) * _PRIOR_SD**2)
        usual_size = np.mean([_log_size(prospect) for prospect in prospects for _ in prospect.refits], axis=0)
        features = np.vstack([_features(goals, prospect, usual_size)[prospect.refitted] for prospect in prospects])
        refits = [refit for prospect in prospects for refit in prospect.refits]
        is_met = np.array([all(goal.is_met(refit[goal.name]) for goal in goals) for refit in refits])

        coefficients = expected
        for _ in range(_NEWTON_STEPS):
            chances = expit(features @ coefficients)
            precision = stiffness + features.T @ (features * (chances * (1 - chances))[:, None])
            step = np.linalg.solve(precision, features.T @ (is_met - chances) - stiffness @ (coefficients - expected))
            coefficients = coefficients + step / max(1, np.abs(step).max() / _LONGEST_STEP)
        return cls(goals, usual_size, coefficients, np.linalg.inv(precision))

    def chance(self, prospect: Prospect) -> Chance:
        features = _features(self.goals, prospect, self.usual_size)
        chances = expit(features @ self.coefficients)
        slopes = (chances * (1 - chances)) @ features / len(chances)
        variance = slopes @ self.covariance @ slopes + chances.var() / len(chances)
        return Chance(float(chances.mean()), float(np.sqrt(variance)))


def _features(goals: Sequence[Goal], prospect: Prospect, usual_size: Floats) -> Floats:
    """A row for each truth."""
    screened = prospect.screened([goal.name for goal in goals])
    margins = np.min(
        [goal.margins(own, prospect.brief.reach) for goal, own in zip(goals, screened, strict=True)], axis=0
    )
    # Far from zero a margin says little more, and must not dominate the regression.
    margins = np.arcsinh(np.nan_to_num(margins.clip(-_FARTHEST_MARGIN, _FARTHEST_MARGIN)))
    own = np.column_stack([np.ones(len(margins)), margins])
    return np.hstack([own * factor for factor in (1, *(_log_size(prospect) - usual_size))])


def _log_size(prospect: Prospect) -> Floats:
    return np.log([count or 1 for count in prospect.size])
