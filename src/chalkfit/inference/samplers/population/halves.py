"""The walkers in two halves, each of which moves by a chart of the other.

A chart that was drawn from a walker's own point would make that point look better covered than it is. The walker would
then leave too readily, and rare regions would drain without a sign. As it is, a walker that the other half cannot
account for stays put, where the diagnostics see it, until that half has learnt the way there.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.inference.importance import effective_size
from chalkfit.inference.samplers.population.learning import learn, learn_marginal
from chalkfit.inference.samplers.population.mixture import StudentMixture
from chalkfit.inference.samplers.population.moves import Chart, Move, jump, jump_by_level, redraw, slide, stride
from chalkfit.inference.samplers.population.walkers import Ground, Walkers

_CYCLE: tuple[Move, ...] = (jump, stride, jump, slide, jump, redraw)
_CYCLE_WITH_LEVELS: tuple[Move, ...] = (jump, jump_by_level, stride, jump_by_level, slide, jump_by_level, redraw)
# Beside the fitted mixture, these weights go to one component that is this much wider than all the walkers,
_WEIGHT_OF_WIDE, _WIDER = 0.06, 1.5
# and to the places that are known from elsewhere.
_WEIGHT_OF_KNOWN = 0.06
# Those are as wide as they would be at the current power of the likelihood, or at this one if it is greater.
_LEAST_POWER = 1e-6
# Components are proposed by their weights to this power, so that a mode with too few walkers fills quickly.
_EVENNESS = 0.8
# Draws from the start, for each of the other half's points.
_STRAYS_PER_POINT = 1 / 5


class Halves:
    """`known` has the shapes of peaks that a search or an earlier population has found. The walkers may go there."""

    def __init__(
        self, ground: Ground, halves: Sequence[Walkers], known: StudentMixture, rng: np.random.Generator
    ) -> None:
        self.ground, self.halves = ground, list(halves)
        self.power = 0.0
        # How many independent draws from the posterior the first walkers are worth, weighted as they stand.
        self.first_worth = effective_size(self.walkers.gains)
        self.log_evidence = 0.0  # at the current power, as tempering has measured it
        self.trail: list[Floats] = []  # a few of the walkers from each early stage
        self.charts: list[Chart] = []  # the one that each half moves by
        self.mixtures = [StudentMixture.around(half.points) for half in halves]  # the one that is fitted to each half
        blocks = ground.target.blocks
        self._marginals = [[StudentMixture.around(half.points[:, own]) for own in blocks] for half in halves]
        self._cycle = _CYCLE_WITH_LEVELS if blocks else _CYCLE
        self.known, self._rng = known, rng
        self._steps = 0

    @property
    def walkers(self) -> Walkers:
        return Walkers.joined(self.halves)

    def redraw_charts(self, samples: Sequence[Walkers], effective: float, rounds: int) -> None:
        """From a sample of each half at the current power, which is worth so many independent points."""
        self.mixtures = [
            learn(
                mixture,
                sample.points,
                sample.heights(self.power),
                effective=effective,
                rounds=rounds,
                log_density=lambda points: self.ground.place(points).heights(self.power),
                rng=self._rng,
            )
            for mixture, sample in zip(self.mixtures, samples, strict=True)
        ]
        for marginals, sample in zip(self._marginals, samples, strict=True):
            for n, own in enumerate(self.ground.target.blocks):
                marginals[n] = learn_marginal(marginals[n], sample.points[:, own], self._rng)
        self.charts = [self._chart(half, samples[half].points) for half in (1, 0)]

    def step(self) -> tuple[Move, Bools]:
        """Makes the next move in the cycle. Returns it, and which walkers have taken it."""
        move = self._cycle[self._steps % len(self._cycle)]
        self._steps += 1
        proposals = [move(half.points, chart, self._rng) for half, chart in zip(self.halves, self.charts, strict=True)]
        placed = self.ground.place(np.vstack([proposal.points for proposal in proposals]))

        size, taken = len(self.halves[0]), []
        for n, (half, proposal) in enumerate(zip(self.halves, proposals, strict=True)):
            proposed = placed.take(slice(n * size, (n + 1) * size))
            log_odds = proposed.heights(self.power) - half.heights(self.power) + proposal.log_ratios
            taken.append(-self._rng.standard_exponential(size) < log_odds)
            self.halves[n] = half.replaced(taken[n], proposed)
        return move, np.concatenate(taken)

    def _chart(self, half: int, points: Floats) -> Chart:
        parts = [(1.0, _evened(self.mixtures[half])), (_WEIGHT_OF_WIDE, StudentMixture.around(points, _WIDER))]
        roots = self.known.roots / np.sqrt(max(self.power, _LEAST_POWER))
        parts.append((_WEIGHT_OF_KNOWN, replace(self.known, roots=roots)))
        strays = self.ground.target.draw_start(self._rng, int(_STRAYS_PER_POINT * len(points)))
        strays = strays[np.isfinite(strays).all(axis=1)]

        levels = []
        for own, marginal in zip(self.ground.target.blocks, self._marginals[half], strict=True):
            wide = StudentMixture.around(np.vstack([strays[:, own], marginal.centres]))
            levels.append((own, StudentMixture.blend((1, _evened(marginal)), (_WEIGHT_OF_WIDE, wide))))
        return Chart(StudentMixture.blend(*parts), points, strays, levels)

    def shortfalls(self) -> Floats:
        """For each walker, the log of the density over its chart's."""
        pairs = zip(self.halves, self.charts, strict=True)
        return np.concatenate([half.heights() - chart.mixture.log_density(half.points) for half, chart in pairs])


def _evened(mixture: StudentMixture) -> StudentMixture:
    return replace(mixture, weights=mixture.weights**_EVENNESS)
