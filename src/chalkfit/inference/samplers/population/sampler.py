"""Draws from the walkers of a survey, which go on at the posterior itself with ever better charts."""

import math

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats
from chalkfit.inference.evidence import Evidence, solve_bridge
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS
from chalkfit.inference.samplers.population.memory import by_walker, walker_mixing
from chalkfit.inference.samplers.population.walkers import Walkers
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Obstacle, Sampler, Task
from chalkfit.inference.summaries import CHAINS
from chalkfit.parallel import without_blas_threads

# Of each half, so many walkers go on. The work is their number times the steps, and it is steps that make them forget.
_WALKERS = 400
_FIRST_STEPS = 18
# The share of the steps so far that gives no draws, and that by which the run is lengthened.
_DISCARDED, _GROWTH = 1 / 3, 0.5
_USUAL_DRAWS = 8_000
# Points of each half that a chart is drawn from, and that enter the evidence.
_MOST_FOR_A_CHART, _FOR_THE_EVIDENCE = 4_000, 1_500
_ROUNDS_OF_LEARNING = 4


class PopulationSampler(Sampler):
    name = "the tempered population"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if not task.survey:
            raise GaveUp(Obstacle.UNCOVERED)
        self._population = population = task.survey.population
        self._ground = population.ground
        self._failure = task.survey.failure
        # What the next charts are drawn from, and how many independent points that is worth.
        self._samples, self._worth = population.halves, float(len(population.halves[0]))
        each = min(_WALKERS, len(population.halves[0])) // CHAINS * CHAINS
        population.halves = [half.take(slice(each)) for half in population.halves]
        self._walkers = 2 * each
        self._at_first = task.posterior.readout.values(self._completed(population.walkers))

        wanted = math.ceil((task.least_draws or _USUAL_DRAWS) / self._walkers)
        room = capacity.DRAWN_VALUES // len(task.posterior.readout.quantities) // self._walkers
        self._times_kept = max(min(max(wanted, _USUAL_DRAWS // self._walkers), room), 2)
        self._steps = 0
        self._history: dict[int, Walkers] = {}  # by the step

    def start(self) -> Draws:
        return self.extend(max(_FIRST_STEPS, math.ceil(self._times_kept / (1 - _DISCARDED))))

    def next_batch(self, draws: Draws) -> int:
        progress.report("Sampling", np.nanmin(draws.mixing.effective, initial=EFFECTIVE_DRAWS) / EFFECTIVE_DRAWS)
        return min(int(_GROWTH * self._steps), self._ground.evaluations_left // self._walkers)

    @without_blas_threads()
    def extend(self, steps: int) -> Draws:
        self._population.redraw_charts(self._samples, self._worth, _ROUNDS_OF_LEARNING)
        kept = self._walk(steps)
        every = Walkers.joined(kept)
        points = self._completed(every).reshape(len(kept), self._walkers, -1)
        values = self.task.posterior.readout.values(np.vstack(list(points))).reshape(*points.shape[:2], -1)
        mixing = walker_mixing(self._at_first, values)

        sides = slice(self._walkers // 2), slice(self._walkers // 2, None)
        recent = kept[-(2 * _MOST_FOR_A_CHART // self._walkers) :]
        self._samples = [Walkers.joined([walkers.take(side) for walkers in recent]) for side in sides]
        self._worth = _worth(np.array([walkers.points for walkers in recent])) / 2
        return Draws(
            by_walker(points),
            by_walker(values),
            mixing,
            {"lp": by_walker(self._heights(every, points))},
            f"{len(every):,} draws of a tempered population of {self._walkers:,} walkers",
            self._failure,
        )

    @without_blas_threads()
    def evidence(self, draws: Draws) -> Evidence | None:
        """By a bridge between each half and its chart, which covers every mode that the walkers do."""
        at_draws, at_proposed = [], []
        for sample, chart in zip(self._samples, self._population.charts, strict=True):
            drawn = sample.take(slice(-_FOR_THE_EVIDENCE, None))
            proposed = self._ground.place(chart.mixture.draw(self.task.rng, len(drawn)))
            at_draws.append(drawn.heights() - chart.mixture.log_density(drawn.points))
            at_proposed.append(proposed.heights() - chart.mixture.log_density(proposed.points))
        effective = np.nanmin(draws.mixing.effective[: self.task.posterior.dimension])
        effective_share = min(1, min(effective, self._walkers) / sum(map(len, at_draws)))
        return solve_bridge(np.concatenate(at_draws), np.concatenate(at_proposed), effective_share)

    def _walk(self, steps: int) -> list[Walkers]:
        """Takes so many steps, and returns the walkers at evenly spaced times since those that are discarded."""
        total = self._steps + steps
        first = int(_DISCARDED * total) + 1
        spacing = max(1, (total - first) // (2 * self._times_kept))
        self._history = {step: walkers for step, walkers in self._history.items() if step >= first}
        for step in range(self._steps + 1, total + 1):
            self._population.step()
            if step >= first and (total - step) % spacing == 0:
                self._history[step] = self._population.walkers
        self._steps = total
        recorded = list(self._history.values())
        return [recorded[n] for n in np.linspace(0, len(recorded) - 1, self._times_kept).round().astype(int)]

    def _completed(self, walkers: Walkers) -> Floats:
        return self._ground.target.completed(walkers.points, self.task.rng)

    def _heights(self, walkers: Walkers, points: Floats) -> Floats:
        """The posterior's own log density, as times × walkers."""
        is_plain = self._ground.target.is_plain
        heights = walkers.heights() if is_plain else self.task.posterior.log_density(np.vstack(list(points)))
        return heights.reshape(points.shape[:2])


@np.errstate(all="ignore")
def _worth(points: Floats) -> float:
    """Roughly how many independent points there are in an array of times × walkers × coordinates."""
    between_walkers = np.nan_to_num(points.mean(axis=0).var(axis=0) / points.var(axis=(0, 1)), nan=1)
    return points.shape[1] / max(float(between_walkers.mean()), 1 / len(points))
