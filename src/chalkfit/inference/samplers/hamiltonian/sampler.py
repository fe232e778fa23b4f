"""Draws from many chains in lockstep. An attempt that goes badly hands its tuning to a more careful one."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats
from chalkfit.inference import policy
from chalkfit.inference.evidence import Evidence
from chalkfit.inference.samplers.chains import evidence_of_chains, starts_at_peak
from chalkfit.inference.samplers.hamiltonian.paths import Dynamics, States
from chalkfit.inference.samplers.hamiltonian.tuning import Tuning, warm_up
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, Mixing, is_enough, measure_mixing, measure_r_hat
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Obstacle, Sampler, Task, steps_needed
from chalkfit.inference.summaries import CHAINS
from chalkfit.parallel import without_blas_threads
from chalkfit.settings import FEWEST_DRAWS


@dataclass(frozen=True)
class _Attempt:
    acceptance: float
    most_halvings: int
    most_steps: int


# The first is about the cheapest, by trial. The second reaches a narrower neck, and follows a longer ridge.
_ATTEMPTS = (_Attempt(0.82, 4, 32), _Attempt(0.93, 6, 128))
# More would share the overhead of a call more widely, but each needs a warm-up of its own.
_SHORT_CHAINS = 4 * CHAINS
_FIRST_MOVES = FEWEST_DRAWS // _SHORT_CHAINS
# Mixing cannot be judged from fewer, so these are made even if the budget is spent.
_FEWEST_MOVES = 12
# A draw costs more than judging it, so a batch at most doubles the chains.
_MOST_GROWTH = 1
# Another attempt is begun only while most of the budget is left.
_SHARE_SPENT_BEFORE_LAST_ATTEMPT = 1 / 2
# Chains stop once they have used this share of the budget, if all of it would leave them short by this factor.
_SHARE_SPENT_BEFORE_GIVING_UP, _HOPELESS = 1 / 3, 4


class HamiltonianSampler(Sampler):
    name = "Hamiltonian Monte Carlo"
    _states: States
    _tuning: Tuning

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._dynamics = Dynamics(task.posterior, task.rng)
        self._attempts = 0
        # Of the attempt at hand, an entry for each move.
        self._points: list[Floats] = []
        self._statistics: list[dict[str, Floats]] = []
        self._spent_before_draws = 0.0

    @without_blas_threads()
    def start(self) -> Draws:
        self._attempts += 1
        if self._attempts == 1:
            progress.report("Sampling")
            self._states = self._first_states()
            tuning = Tuning.first(self.task.shape.root, self._care.most_steps)
        else:
            progress.report("Sampling again, with more care")
            tuning = replace(self._tuning, most_steps=self._care.most_steps)
        self._states, self._tuning = warm_up(
            self._dynamics, self._states, tuning, self._care.acceptance, lambda: self._spent >= 1, self.task.rng
        )
        self._points, self._statistics = [], []
        self._spent_before_draws = self._spent
        draws = self.extend(_FIRST_MOVES)
        is_kept = not (self.can_start_afresh and self.is_troubled(draws))
        missing = self._moves_asked_for - len(self._points)
        if is_kept and missing > 0:
            self._walk(missing, at_least=self._moves_asked_for)
            return self._judged()
        return draws

    def next_batch(self, draws: Draws) -> int:
        moves = len(self._points)
        effective = np.nanmin(draws.mixing.effective, initial=EFFECTIVE_DRAWS)
        most_draws = min(capacity.DRAWS, capacity.DRAWN_VALUES // len(self.task.posterior.readout.quantities))
        affordable = int(moves * (1 - self._spent) / (self._spent - self._spent_before_draws))
        left = min(most_draws // _SHORT_CHAINS - moves, affordable)
        is_hopeless = effective * (moves + left) / moves < EFFECTIVE_DRAWS / _HOPELESS
        if left <= 0 or (is_hopeless and self._spent > _SHARE_SPENT_BEFORE_GIVING_UP):
            return 0
        return min(left, steps_needed(moves, effective, _MOST_GROWTH))

    def extend(self, steps: int) -> Draws:
        self._walk(steps, at_least=_FEWEST_MOVES)
        return self._judged()

    def evidence(self, draws: Draws) -> Evidence | None:
        return evidence_of_chains(self.task, draws)

    @property
    def can_start_afresh(self) -> bool:
        return self._attempts < len(_ATTEMPTS) and self._spent < _SHARE_SPENT_BEFORE_LAST_ATTEMPT

    def is_troubled(self, draws: Draws) -> bool:
        return bool(draws.divergences) or (self._tuning.is_cut_short and not is_enough(draws.mixing))

    @property
    def _care(self) -> _Attempt:
        return _ATTEMPTS[self._attempts - 1]

    @property
    def _moves_asked_for(self) -> int:
        return math.ceil((self.task.least_draws or 0) / _SHORT_CHAINS)

    @property
    def _spent(self) -> float:
        """As a share of the budget."""
        dynamics = self._dynamics
        return policy.share_of_gradient_budget(self.task.posterior, dynamics.calls, dynamics.gradients)

    def _first_states(self) -> States:
        """A chain could never leave a start without a gradient, so it takes another chain's."""
        states = self._dynamics.states_at(starts_at_peak(self.task, _SHORT_CHAINS))
        usable = np.flatnonzero(np.isfinite(states.heights) & np.isfinite(states.gradients).all(axis=1))
        if not len(usable):
            raise GaveUp(Obstacle.UNCOVERED)
        return states.take(np.resize(usable, _SHORT_CHAINS))

    @without_blas_threads()
    def _walk(self, moves: int, at_least: int) -> None:
        """Stops early if the budget is spent, once the chains are `at_least` so long."""
        tuning, goal = self._tuning, len(self._points) + moves
        is_cut_short = np.full(_SHORT_CHAINS, float(tuning.is_cut_short))
        while len(self._points) < (goal if self._spent < 1 else min(goal, at_least)):
            progress.report("Sampling", len(self._points) / goal)
            steps = tuning.draw_steps(self.task.rng)
            move = self._dynamics.move(self._states, tuning.root, tuning.step_size, steps, self._care.most_halvings)
            self._states = move.states
            self._points.append(move.states.points)
            self._statistics.append({**move.statistics, "reached_max_treedepth": is_cut_short})

    def _judged(self) -> Draws:
        points = np.stack(self._points, axis=1)
        values = self.task.posterior.readout.of_chains(points)
        statistics = {
            name: _joined(np.stack([move[name] for move in self._statistics], axis=1)) for name in self._statistics[0]
        }
        description = (
            f"{_SHORT_CHAINS} chains of {points.shape[1]:,} Hamiltonian Monte Carlo draws, joined into {CHAINS}"
        )
        return Draws(_joined(points), _joined(values), mixing_of_short_chains(values), statistics, description)


def mixing_of_short_chains(values: Floats) -> Mixing:
    """Of an array of chains × draws × quantities.

    Chance alone raises R-hat by about the number of chains over the effective draws, so its usual limit suits only a
    few chains. It is therefore the worse of two ways to join them: end to end, which shows a chain that is stuck or
    astray, and move by move, which shows a drift that all share. Effective draws are those of the chains as they ran.
    """
    by_move = values.reshape(CHAINS, -1, *values.shape[1:]).swapaxes(1, 2).reshape(CHAINS, -1, values.shape[2])
    return replace(measure_mixing(values), r_hat=np.fmax(measure_r_hat(_joined(values)), measure_r_hat(by_move)))


def _joined(chains: Floats) -> Floats:
    """End to end, into as many as other samplers have."""
    return chains.reshape(CHAINS, -1, *chains.shape[2:])
