"""One move of every chain: a path of leapfrog steps, whose end is accepted or not.

No one step size suits both the neck and the mouth of a funnel. So a path that does not keep its energy is taken again
with steps half as long, and so on. Its end may be accepted only if the way back would need just as many halvings.
That makes the move reversible, and so leaves the posterior exact.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.posterior import Density

# A path whose energy changes by more is taken again. At a tuned step size, a Gaussian's changes by about a half.
_LARGEST_ERROR = 3.0
# If it changes by more than this even with the shortest steps, the path has diverged.
_DIVERGENT_ERROR = 10.0
# A path is dropped once its kinetic energy is this far above the dimension. Further out, a solver only labours.
_RUNAWAY = 1000.0


@dataclass(frozen=True)
class States:
    """A row for each chain."""

    points: Floats
    heights: Floats  # the log density
    gradients: Floats

    def take(self, which: Ints | Bools) -> States:
        return States(self.points[which], self.heights[which], self.gradients[which])

    def replaced(self, which: Ints, others: States) -> States:
        points, heights, gradients = self.points.copy(), self.heights.copy(), self.gradients.copy()
        points[which], heights[which], gradients[which] = others.points, others.heights, others.gradients
        return States(points, heights, gradients)


@dataclass(frozen=True)
class Move:
    states: States
    statistics: dict[str, Floats]  # each with a value for each chain, under ArviZ's names
    # The mean chance of acceptance before any halving, by which the step size is tuned. NaN if all paths met walls.
    first_acceptance: float


@dataclass(frozen=True)
class _Paths:
    ends: States
    momenta: Floats  # at the ends
    errors: Floats  # the gain in energy; infinite for a path that was dropped
    is_at_wall: Bools  # whether it came to where the density is zero

    @property
    def acceptance(self) -> Floats:
        return np.exp(-np.maximum(self.errors, 0))

    def is_settled(self, halvings: int) -> Bools:
        """Whether shorter steps are needless. A wall is believed once it has been met with shortened steps."""
        return (np.abs(self.errors) < _LARGEST_ERROR) | (self.is_at_wall & (halvings > 0))


class Dynamics:
    """Moves chains over a density, and counts the work.

    The metric is given as a root of a covariance, and momenta are along the axes of that root.
    """

    def __init__(self, density: Density, rng: np.random.Generator) -> None:
        self._density, self._rng = density, rng
        self.calls = 0
        self.gradients = 0

    def states_at(self, points: Floats) -> States:
        return States(points, self._density.log_density(points), self._gradient(points))

    @np.errstate(all="ignore")
    def move(self, states: States, root: Floats, step_size: float, steps: int, most_halvings: int) -> Move:
        chains = len(states.points)
        momenta = self._rng.standard_normal(states.points.shape)
        thresholds = self._rng.random(chains)
        statistics = {name: np.zeros(chains) for name in ("acceptance_rate", "diverging", "n_steps", "step_size")}
        statistics["energy"] = _kinetic(momenta) - states.heights

        pending, first_acceptance = np.arange(chains), np.nan
        for halvings in range(most_halvings + 1):
            paths = self._follow(states.take(pending), momenta[pending], root, step_size, steps, halvings)
            if not halvings and not paths.is_at_wall.all():
                first_acceptance = float(paths.acceptance[~paths.is_at_wall].mean())
            statistics["acceptance_rate"][pending] = paths.acceptance
            statistics["n_steps"][pending] += steps * 2**halvings
            statistics["step_size"][pending] = step_size / 2**halvings

            is_final = paths.is_settled(halvings)
            if halvings == most_halvings:
                statistics["diverging"][pending] = ~is_final & (np.abs(paths.errors) > _DIVERGENT_ERROR)
                is_final[:] = True
            taken = np.flatnonzero(is_final & (thresholds[pending] < paths.acceptance))
            for fewer in range(halvings):
                back = self._follow(paths.ends.take(taken), -paths.momenta[taken], root, step_size, steps, fewer)
                taken = taken[~back.is_settled(fewer)]
            states = states.replaced(pending[taken], paths.ends.take(taken))
            pending = pending[~is_final]
            if not len(pending):
                break
        return Move(states, {**statistics, "lp": states.heights}, first_acceptance)

    def _follow(
        self, starts: States, momenta: Floats, root: Floats, step_size: float, steps: int, halvings: int
    ) -> _Paths:
        size = step_size / 2**halvings
        energies = _kinetic(momenta) - starts.heights
        points, gradients = starts.points.copy(), starts.gradients.copy()
        momenta = momenta + size / 2 * gradients @ root
        has_run_away = np.zeros(len(points), bool)
        going = np.arange(len(points))
        for steps_left in reversed(range(steps * 2**halvings)):
            has_run_away[going] = ~(_kinetic(momenta[going]) < _RUNAWAY + len(root))
            going = going[~has_run_away[going]]
            if not len(going):
                break
            points[going] += size * momenta[going] @ root.T
            gradients[going] = self._gradient(points[going])
            going = going[np.isfinite(gradients[going]).all(axis=1)]
            momenta[going] += (size if steps_left else size / 2) * gradients[going] @ root

        # Where only the gradient is missing there is no wall, but mass that the chains cannot reach.
        heights = np.full(len(points), np.nan)
        self.calls += 1
        if not has_run_away.all():
            heights[~has_run_away] = self._density.log_density(points[~has_run_away])
        errors = np.full(len(points), np.inf)
        errors[going] = (_kinetic(momenta) - heights - energies)[going]
        errors[~np.isfinite(errors)] = np.inf
        return _Paths(States(points, heights, gradients), momenta, errors, np.isneginf(heights))

    def _gradient(self, points: Floats) -> Floats:
        self.calls += 1
        self.gradients += len(points)
        return self._density.gradient(points)


def _kinetic(momenta: Floats) -> Floats:
    return np.einsum("ij,ij->i", momenta, momenta) / 2
