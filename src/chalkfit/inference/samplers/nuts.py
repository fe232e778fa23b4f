"""Stan's NUTS, started at the peak and preconditioned by its Gaussian.

An attempt that goes badly hands its covariance to a more careful one.
"""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats
from chalkfit.backends.stan.runtime import Chains, Nuts
from chalkfit.inference import policy
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.importance import fit_gaussian
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.samplers.agreement import agrees_with_stan, extremes_of
from chalkfit.inference.samplers.chains import evidence_of_chains, starts_at_peak
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, measure_mixing
from chalkfit.inference.samplers.nuts_metric import metric_of, shear_for
from chalkfit.inference.samplers.nuts_pilot import sufficient_depth, widened
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Obstacle, Sampler, Task, spare_draws, steps_needed
from chalkfit.inference.summaries import CHAINS
from chalkfit.posterior import ModelPosterior
from chalkfit.settings import FEWEST_DRAWS
from chalkfit.transforms.shear import Shear


@dataclass(frozen=True)
class _Care:
    acceptance: float
    warmup: int  # under 150, so that Stan keeps our metric: its own estimate assumes parameters of order 1
    depth: int


# The first has Stan's own target. The later ones are the usual remedies for divergences.
_ATTEMPTS = (_Care(0.8, 60, 8), _Care(0.92, 140, 10), _Care(0.99, 140, 10), _Care(0.999, 140, 11))
_FIRST_DRAWS = FEWEST_DRAWS // CHAINS
# With the metric right, a step of about this size suits a few parameters. Warm-up tunes it.
_FIRST_STEP_SIZE = 0.5
# A pilot's draws from each chain give a coordinate's scatter to about a tenth.
_PILOT_DRAWS, _MOST_PILOTS = 50, 2
# If a draw is then worth less than this, the pilot has missed a long tail, and paths go as far as they will.
_LEAST_EFFICIENCY_OF_SHORT_PATHS = 0.15

# The budget in gradients: a fixed number, and as many more as go through so many rows. A call costs some rows itself.
_GRADIENTS, _ROWS_OF_GRADIENTS, _ROWS_A_CALL_COSTS = 1e6, 6e8, 300
# Another attempt is begun only while most of the budget is left.
_SHARE_SPENT_BEFORE_LAST_ATTEMPT = 1 / 3
# Spare draws may go through so many rows. A step costs some rows itself.
_SPARE_ROWS, _ROWS_A_STEP_COSTS = 1.7e7, 250
_MOST_GROWTH, _SHORTEST_BATCH = 3, 100
# Once the chains have grown by this factor, they stop if the limit on draws would leave them short by as much.
_HOPELESS = 4

# By trial, a new metric pays if a draw is worth less than this, or if this share of the trees hit their depth.
_LEAST_EFFICIENCY, _MOST_CAPPED = 0.06, 0.05
# The draws count as at least so many when they correct the metric.
_LEAST_EFFECTIVE_FOR_A_METRIC = 100


class NutsSampler(Sampler):
    """It gives up at the first sign of trouble in its second attempt."""

    name = "NUTS"
    _most_attempts = 2
    _chains: Chains
    _draws: Draws
    # How often a path may double in this attempt, and how often it need. A path counts as cut short only at the first.
    _deepest: int
    _depth: int

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._nuts, self._shear = _compiled(task)
        # The table's rows tell how large a problem it is, even where the program has sufficient statistics for them.
        self._rows = max(self._nuts.rows, task.posterior.structure.cost)
        self._shape = task.shape
        self._attempts = 0
        self._has_attempt_left = True
        self._gradients = 0.0
        self._budget = _GRADIENTS + _ROWS_OF_GRADIENTS / (task.posterior.structure.cost + _ROWS_A_CALL_COSTS)

    def start(self) -> Draws:
        if self._attempts:
            progress.report("Sampling again, with more care")
            self._shape = self._shape_of_draws()
            starts = self._chains.points[:, -1]
        else:
            progress.report("Sampling")
            starts = starts_at_peak(self.task, CHAINS)
            self._require_agreement(starts)
        self._attempts += 1
        self._deepest = self._care.depth
        is_large = policy.suits_a_pilot(self.task.posterior.dimension, self._rows)
        if is_large:
            # A run cannot be stopped, and at full depth it could take ten times the budget.
            steps = (self._budget - self._gradients) / CHAINS / (self._care.warmup + _FIRST_DRAWS)
            self._deepest = min(self._deepest, int(math.log2(steps)))
        self._depth = self._deepest
        if is_large and self._attempts == 1:
            self._chains = self._run_on(self._pilot(starts), _FIRST_DRAWS)
        else:
            self._chains = self._run(starts, _FIRST_DRAWS, self._care.warmup, _FIRST_STEP_SIZE)
        self._require_agreement(extremes_of(self._chains.points))

        is_last = self._attempts == self._most_attempts
        if self._attempts == len(_ATTEMPTS) or not self._chains.statistics["diverging"].any():
            self._lengthen(math.ceil(self._wanted_draws() / CHAINS) - _FIRST_DRAWS)
        self._has_attempt_left = not is_last and self._gradients < _SHARE_SPENT_BEFORE_LAST_ATTEMPT * self._budget
        return self._judged()

    def next_batch(self, draws: Draws) -> int:
        return 0 if self.is_troubled(draws) else self._affordable_batch(draws)

    def _affordable_batch(self, draws: Draws) -> int:
        length = draws.points.shape[1]
        effective = np.nanmin(draws.mixing.effective, initial=EFFECTIVE_DRAWS)
        most_draws = min(capacity.DRAWS, capacity.DRAWN_VALUES // len(self.task.posterior.readout.quantities))
        room = most_draws // CHAINS - length
        effective_at_most_draws = effective * capacity.DRAWS / CHAINS / length
        is_hopeless = length > _HOPELESS * _FIRST_DRAWS and effective_at_most_draws < EFFECTIVE_DRAWS / _HOPELESS
        if self._gradients >= self._budget or room <= 0 or is_hopeless:
            return 0
        progress.report("Sampling", effective / EFFECTIVE_DRAWS)
        affordable = int(length * (self._budget - self._gradients) / draws.statistics["n_steps"].sum())
        return min(room, max(affordable, _SHORTEST_BATCH), steps_needed(length, effective, _MOST_GROWTH))

    def extend(self, steps: int) -> Draws:
        if _efficiency(self._draws) < _LEAST_EFFICIENCY_OF_SHORT_PATHS:
            self._depth = self._deepest
        self._lengthen(steps)
        return self._judged()

    def evidence(self, draws: Draws) -> Evidence | None:
        return evidence_of_chains(self.task, draws)

    @property
    def can_start_afresh(self) -> bool:
        return self._has_attempt_left

    def is_troubled(self, draws: Draws) -> bool:
        statistics = draws.statistics
        is_slow = not _efficiency(draws) > _LEAST_EFFICIENCY
        is_capped = statistics["reached_max_treedepth"].mean() > _MOST_CAPPED
        return bool(statistics["diverging"].any() or is_capped or is_slow)

    @property
    def _care(self) -> _Care:
        return _ATTEMPTS[self._attempts - 1]

    def _require_agreement(self, points: Floats) -> None:
        if not agrees_with_stan(self.task.posterior, self._nuts, points):
            raise GaveUp(Obstacle.STAN_DISAGREES)

    def _wanted_draws(self) -> float:
        if self.task.least_draws:
            return self.task.least_draws
        cheap = _SPARE_ROWS / self._chains.statistics["n_steps"].mean() / (self._nuts.rows + _ROWS_A_STEP_COSTS)
        return spare_draws(self.task.posterior, affordable=cheap)

    def _pilot(self, starts: Floats) -> Chains:
        """Short runs, which widen the metric where it is too narrow, and then set the depth."""
        for is_last in np.arange(_MOST_PILOTS) == _MOST_PILOTS - 1:
            chains = self._run(starts, _PILOT_DRAWS, self._care.warmup, _FIRST_STEP_SIZE)
            points = chains.points.reshape(-1, self.task.posterior.dimension)
            if is_last or not (wider := widened(self._shape, points)):
                break
            self._shape, starts = wider, chains.points[:, -1]
        self._depth = min(self._depth, sufficient_depth(self._shape, points, _step_size_of(chains)))
        return chains

    def _run_on(self, earlier: Chains, steps: int) -> Chains:
        """From the chains' ends, with the step size that they have found."""
        return self._run(earlier.points[:, -1], steps, warmup=0, step_size=_step_size_of(earlier))

    def _lengthen(self, steps: int) -> None:
        if steps <= 0:
            return
        earlier = self._chains
        later = self._run_on(earlier, steps)
        statistics = {name: np.hstack([values, later.statistics[name]]) for name, values in earlier.statistics.items()}
        self._chains = Chains(np.hstack([earlier.points, later.points]), statistics)

    def _run(self, starts: Floats, steps: int, warmup: int, step_size: float) -> Chains:
        chains = self._nuts.run(
            starts,
            metric_of(self._shape, self._rows, self._shear),
            seed=int(self.task.rng.integers(2**31)),
            warmup=warmup,
            draws=steps,
            step_size=step_size,
            acceptance=self._care.acceptance,
            depth=self._depth,
        )
        self._gradients += chains.statistics["n_steps"].sum()
        is_capped = chains.statistics["tree_depth"] >= self._deepest
        return Chains(chains.points, {**chains.statistics, "reached_max_treedepth": is_capped.astype(float)})

    def _judged(self) -> Draws:
        points = self._chains.points
        values = self.task.posterior.readout.of_chains(points)
        description = f"{CHAINS} chains of {points.shape[1]:,} NUTS draws"
        self._draws = Draws(points, values, measure_mixing(values), self._chains.statistics, description)
        return self._draws

    def _shape_of_draws(self) -> Gaussian:
        size, least = self.task.posterior.dimension, _LEAST_EFFECTIVE_FOR_A_METRIC
        effective = max(np.nanmedian([*self._draws.mixing.bulk[:size], least]), least)
        return fit_gaussian(self._shape, self._chains.points.reshape(-1, size), count=effective)


class CarefulNutsSampler(NutsSampler):
    """As many attempts as it takes. The last goes on in spite of trouble."""

    _most_attempts = len(_ATTEMPTS)

    def next_batch(self, draws: Draws) -> int:
        return self._affordable_batch(draws)


def _compiled(task: Task) -> tuple[Nuts, Shear | None]:
    posterior = task.posterior
    is_large = posterior.dimension > policy.MOST_FOR_A_DENSE_METRIC
    if is_large and isinstance(posterior, ModelPosterior) and posterior.is_hierarchical:
        shear = shear_for(posterior, task.shape)
        if shear:
            return posterior.sheared_nuts(shear), shear
    return posterior.nuts(), None


def _efficiency(draws: Draws) -> float:
    """What a draw is worth for the slowest quantity."""
    return float(np.nanmin(draws.mixing.effective, initial=np.inf) / draws.statistics["lp"].size)


def _step_size_of(chains: Chains) -> float:
    return float(np.median(chains.statistics["step_size"][:, -1]))
