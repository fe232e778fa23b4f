"""The warm-up. All chains share one tuning, so a few dozen moves tell as much as hundreds of a single chain."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference import policy
from chalkfit.inference.samplers.hamiltonian.paths import Dynamics, States

# The moves in each stage. The first leaves the starts behind, the last only tunes the step size, and each of the
# others ends with a new metric.
_STAGES = (6, 12, 20, 10)
# Divergences do not count yet, so the shortest steps are not worth their cost.
_MOST_HALVINGS = 2
# The log of the step size moves by this much times the error in the acceptance, and less as a stage goes on.
_GAIN = 2.0
# A path lasts so long for each standard deviation of the widest parameter. A Gaussian forgets its start after π/2.
_DURATION = 1.6
# Each path's duration is varied by up to this share either way, so that none keeps coming back to its start.
_JITTER = 0.5
# The earlier metric counts as so many draws, and so many more for each parameter.
_WORTH_OF_A_METRIC, _WORTH_PER_PARAMETER = 5, 0.2
# Beside the greatest eigenvalue, a smaller one may even come out negative.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Tuning:
    root: Floats  # of the covariance that serves as the metric
    step_size: float
    duration: float  # of an average path
    most_steps: int  # likewise

    @classmethod
    def first(cls, root: Floats, most_steps: int) -> "Tuning":
        """About right if the posterior is the Gaussian with this root."""
        return cls(root, len(root) ** -0.25, _DURATION, most_steps)

    @property
    def is_cut_short(self) -> bool:
        return self.duration > self.most_steps * self.step_size

    def draw_steps(self, rng: np.random.Generator) -> int:
        steps = min(self.duration / self.step_size, self.most_steps) * rng.uniform(1 - _JITTER, 1 + _JITTER)
        return max(1, int(steps + rng.random()))


def warm_up(
    dynamics: Dynamics,
    states: States,
    tuning: Tuning,
    acceptance: float,
    is_spent: Callable[[], bool],
    rng: np.random.Generator,
) -> tuple[States, Tuning]:
    """Aims at this mean chance of `acceptance`."""
    for stage, moves in enumerate(_STAGES):
        visited = []
        for count in range(1, moves + 1):
            if is_spent():
                return states, tuning
            move = dynamics.move(states, tuning.root, tuning.step_size, tuning.draw_steps(rng), _MOST_HALVINGS)
            states = move.states
            visited.append(states)
            # If every path meets a wall, a single step may be too long.
            excess = np.nan_to_num(move.first_acceptance) - acceptance
            tuning = replace(tuning, step_size=tuning.step_size * math.exp(_GAIN * excess / math.sqrt(count)))
        if 0 < stage < len(_STAGES) - 1:
            points = np.vstack([each.points for each in visited])
            tuning = refitted(tuning, points, np.vstack([each.gradients for each in visited]))
    return states, tuning


def refitted(tuning: Tuning, points: Floats, gradients: Floats) -> Tuning:
    """With the metric and the duration that suit these draws."""
    root = tuning.root
    if len(root) <= policy.MOST_FOR_A_REFITTED_METRIC:
        units = np.linalg.norm(root, axis=1)
        whitened = np.linalg.solve(root / units[:, None], ((points - points.mean(axis=0)) / units).T).T
        root = root @ _balancing_root(_covariance(whitened), _covariance(gradients @ root))
    widest = (points.std(axis=0) / np.linalg.norm(root, axis=1)).max()
    return replace(tuning, root=root, duration=_DURATION * max(float(widest), 1))


def _covariance(rows: Floats) -> Floats:
    """Leaning on the identity, which is what the earlier metric expects."""
    count, size = rows.shape
    centred = rows - rows.mean(axis=0)
    worth = _WORTH_OF_A_METRIC + _WORTH_PER_PARAMETER * size
    return (centred.T @ centred + worth * np.eye(size)) / (count + worth)


def _balancing_root(of_points: Floats, of_gradients: Floats) -> Floats:
    """Axes along which the points and their gradients have the same covariance.

    For a Gaussian the chance errors of the two cancel, so this needs far fewer draws than the points' covariance alone.
    """
    lower = np.linalg.cholesky(of_points)
    strengths, axes = np.linalg.eigh(lower.T @ of_gradients @ lower)
    return lower @ axes / np.maximum(strengths, _ROUNDING * strengths.max()) ** 0.25
