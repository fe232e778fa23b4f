"""Draws from the walkers of a survey, which go on at the posterior itself with ever better charts."""

import math

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats
from chalkfit.inference.basins import Origin
from chalkfit.inference.evidence import Evidence, solve_bridge
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, Mixing, is_enough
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
# A walker is off its chart if the density over the chart's is e to this power above the usual.
_OFF_THE_CHART = 6
# After a surprise, the run is made so many times as long. Late ones do not count, as they may never end.
_LONGER_AFTER_A_SURPRISE, _LAST_SURPRISE = 3, 27
# In the log of the evidence. Tempering's own measure is noisy, but seldom too high by half of this.
_MOST_LOST = 1.2
_LOST_MASS = (
    "The walkers lost a large part of the posterior on the way, as happens when it has very many modes. "
    "If terms can be exchanged, put them in order. If levels share only the scatter, fit them with --by."
)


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
        self._evidence: Evidence | None = None
        self._history: dict[int, Walkers] = {}  # by the step

    def start(self) -> Draws:
        draws = self.extend(max(_FIRST_STEPS, math.ceil(self._times_kept / (1 - _DISCARDED))))
        least_steps, last_surprise = 0, max(self._steps, _LAST_SURPRISE)
        while True:
            if self._steps <= last_surprise and self._is_surprised():
                least_steps = _LONGER_AFTER_A_SURPRISE * self._steps
            if self._steps >= least_steps or (steps := self.next_batch(draws)) <= 0:
                return draws
            draws = self.extend(steps)

    def next_batch(self, draws: Draws) -> int:
        progress.report("Sampling", np.nanmin(draws.mixing.effective, initial=EFFECTIVE_DRAWS) / EFFECTIVE_DRAWS)
        return min(int(_GROWTH * self._steps), self._ground.evaluations_left // self._walkers)

    @without_blas_threads()
    def extend(self, steps: int) -> Draws:
        self._population.redraw_charts(self._samples, self._worth, _ROUNDS_OF_LEARNING)
        kept = self._walk(steps)
        every = Walkers.joined(kept)
        points = self._completed(every).reshape(len(kept), self._walkers, -1)
        values = self.task.posterior.readout.of_chains(points)
        mixing = walker_mixing(self._at_first, values)

        sides = slice(self._walkers // 2), slice(self._walkers // 2, None)
        recent = kept[-(2 * _MOST_FOR_A_CHART // self._walkers) :]
        self._samples = [Walkers.joined([walkers.take(side) for walkers in recent]) for side in sides]
        self._worth = _worth(np.array([walkers.points for walkers in recent])) / 2
        self._evidence = self._bridge(mixing) if is_enough(mixing) else None
        return Draws(
            by_walker(points),
            by_walker(values),
            mixing,
            {"lp": by_walker(self._heights(every, points))},
            f"{len(every):,} draws of a tempered population of {self._walkers:,} walkers",
            self._failure or (_LOST_MASS if self._log_mass_lost > _MOST_LOST else None),
        )

    def evidence(self, draws: Draws) -> Evidence | None:
        return self._evidence

    def _bridge(self, mixing: Mixing) -> Evidence | None:
        """Between each half and its chart, which covers every mode that the walkers do."""
        at_draws, at_proposed = [], []
        for sample, chart in zip(self._samples, self._population.charts, strict=True):
            drawn = sample.take(slice(-_FOR_THE_EVIDENCE, None))
            proposed = self._ground.place(chart.mixture.draw(self.task.rng, len(drawn)))
            at_draws.append(drawn.heights() - chart.mixture.log_density(drawn.points))
            at_proposed.append(proposed.heights() - chart.mixture.log_density(proposed.points))
        effective = np.nanmin(mixing.effective[: self.task.posterior.dimension])
        effective_share = min(1, min(effective, self._walkers) / sum(map(len, at_draws)))
        return solve_bridge(np.concatenate(at_draws), np.concatenate(at_proposed), effective_share)

    def _is_surprised(self) -> bool:
        """Whether there are places that tempering has not led to. The first walkers in one may be the first of many."""
        shortfalls = self._population.shortfalls()
        return bool(shortfalls.max() - np.median(shortfalls) > _OFF_THE_CHART or self._log_mass_lost < -_MOST_LOST)

    @property
    def _log_mass_lost(self) -> float:
        """Tempering measures the mass of all the modes that it has passed through, even if they then died out."""
        is_comparable = self.task.posterior.is_normalised or self.task.origin is not Origin.PRIOR
        return self._population.log_evidence - self._evidence.log_value if self._evidence and is_comparable else 0.0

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
