"""How uncertain a set of places leaves the quantities, by the Fisher information, averaged over the possible truths."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats, Ints
from chalkfit.backends.numpy.density import blocks_of
from chalkfit.backends.numpy.slopes import Entry, likelihood_parts, scatter_defined
from chalkfit.binding.hidden import hidden_parameters
from chalkfit.binding.leaves import SlotLeaf, at_points, slot
from chalkfit.binding.terms import Term
from chalkfit.errors import ChalkfitError
from chalkfit.expressions import Expr, Program, leaves, substitute_all
from chalkfit.planning.prospect import Brief
from chalkfit.planning.screen import Linearised, covariances, most_typical_first
from chalkfit.planning.suggesting.slots import Slots
from chalkfit.posterior import ModelPosterior
from chalkfit.simulation.blueprint import Blueprint
from chalkfit.simulation.experiment import Experiment

# So many truths are averaged over: as many as fill this many entries with the information of every candidate.
_FEWEST_TRUTHS, _MOST_TRUTHS, _ENTRIES = 30, 400, 10_000_000
_MOST_ENTRIES = 40_000_000  # 320 MB
# Where the information depends on what is measured, as with censoring or a mixture, so many get an outcome each.
_TRUTHS_SIMULATED = 100
# That has about this many rows at each candidate, so that noise does not choose between neighbours.
_ROWS_SIMULATED = 16
# It counts as dependent if it differs among so many outcomes.
_OUTCOMES_COMPARED = 4


@dataclass(frozen=True)
class Siting:
    """What is measured at each place, and what for."""

    brief: Brief
    slots: Slots
    names: Sequence[str]  # of the quantities
    is_joint: bool  # whether to shrink the volume that they span together, rather than the error of each

    def rows(self, places: Floats, replicates: int = 1) -> Blueprint:
        return self.slots.filled(places, replicates, self.brief.knowledge.pilot)

    def experiment(self, places: Floats, replicates: int = 1) -> Experiment:
        return Experiment.of(self.brief.knowledge, self.rows(places, replicates), self.brief.is_pooled)

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.brief.seed)

    def usable(self, places: Floats) -> Floats:
        """Without those at which the model has no meaning, such as a concentration's log before the first dose."""
        faults: list[ChalkfitError] = []

        def among(some: Floats) -> Floats:
            try:
                experiment = self.experiment(some)
                truths = most_typical_first(experiment.true_values(self.rng(), _FEWEST_TRUTHS))
                Linearised.of(experiment, truths[:1], self.rng())
            except ChalkfitError as fault:
                faults.append(fault)
                return np.vstack(list(map(among, np.array_split(some, 2)))) if len(some) > 1 else some[:0]
            return some

        if not len(found := among(places)):
            raise faults[0]
        return found

    @np.errstate(all="ignore")
    def log_sizes(self, curvatures: Floats, slopes: Floats) -> Floats:
        covariance = covariances(curvatures, slopes)
        if self.is_joint:
            return np.linalg.slogdet(covariance)[1]
        return np.log(np.diagonal(covariance, axis1=-2, axis2=-1)).sum(axis=-1)


class Losses(Protocol):
    def with_each(self, chosen: Sequence[int]) -> Floats:
        """As truths × candidates: the loss if that candidate joins the chosen ones."""


def suits_sums(siting: Siting, places: Floats) -> bool:
    """Not if places share a random curve or have parameters of their own, nor if the matrices would fill the memory."""
    model = siting.slots.rows.model
    if model.curves or hidden_parameters(model) or siting.slots.unit:
        return False
    size = siting.experiment(places[:1]).design.bound.layout.dimension
    return _FEWEST_TRUTHS * len(places) * size**2 <= _MOST_ENTRIES


class SummedLosses:
    """For rows that are independent, whose informations add up."""

    @np.errstate(all="ignore")
    def __init__(self, siting: Siting, places: Floats, weight: float) -> None:
        """Each chosen place is measured `weight` times."""
        self._siting, self._count = siting, len(places)
        experiment, rng = siting.experiment(places), siting.rng()
        size = len(places) * experiment.design.bound.layout.dimension**2
        truths = experiment.true_values(rng, min(max(_ENTRIES // size, _FEWEST_TRUTHS), _MOST_TRUTHS))
        typical = most_typical_first(truths)
        linearised = Linearised.of(experiment, typical, rng)

        others = (Linearised.of(experiment, truths[n:], rng) for n in range(_OUTCOMES_COMPARED))
        first, *rest = (self._by_place(own, typical[:1], 1) for own in others)
        if all(np.allclose(first, other, atol=0) for other in rest):
            by_place = self._by_place(linearised, truths, 1)
        else:
            truths, by_place = self._simulated(places, truths[:_TRUTHS_SIMULATED], rng)

        points = linearised.points(truths)
        prior = ModelPosterior(linearised.posterior.coordinates, []).slope(points).curvature
        self._known = prior + by_place[:, -1]
        self._added = weight * by_place[:, :-1]
        self._slopes = linearised.slopes(points, self._known + self._added.mean(axis=1), siting.names)

    def with_each(self, chosen: Sequence[int]) -> Floats:
        curvatures = self._known + self._added[:, list(chosen)].sum(axis=1)
        return self._siting.log_sizes(curvatures[:, None] + self._added, self._slopes[:, None])

    def _simulated(self, places: Floats, truths: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The truths that give an outcome, and the information in each's own."""
        replicates = max(1, _ROWS_SIMULATED // self._siting.slots.rows.measurements)
        experiment = self._siting.experiment(places, replicates)
        kept, found = [], []
        for n, truth in enumerate(truths):
            progress.report("Simulating the candidates", n / len(truths))
            try:
                linearised = Linearised.of(experiment, truth[None], rng)
            except ChalkfitError:
                continue
            kept.append(truth)
            found.append(self._by_place(linearised, truth[None], replicates)[0])
        return np.array(kept), np.array(found)

    def _by_place(self, linearised: Linearised, truths: Floats, replicates: int) -> Floats:
        """The information of one replicate at each candidate, and then that of the pilot's rows."""
        bound, coordinates = linearised.bound, linearised.posterior.coordinates
        size, points = bound.layout.dimension, linearised.points(truths)
        measurements = self._siting.slots.rows.measurements * replicates * self._count
        earlier = np.full(len(bound.table) - measurements, self._count)
        place_of_row = np.concatenate([earlier, np.arange(measurements) % self._count])
        rows = {seen.name: seen.rows for seen in bound.observations}
        terms = [
            _with_own_parameters(term.rewritten(coordinates.in_free), size * place_of_row[rows[term.name][term.rows]])
            for term in bound.likelihoods
        ]
        # As in `Slopes`, the matrices are then added to their transposes.
        entries: list[Entry] = [
            (first.positions * size + second.positions % size, 0.5 * entry if first is second else entry)
            for part in likelihood_parts(terms)
            for (first, second), entry in part.curvatures.items()
        ]
        program, copies = Program([entry for _, entry in entries]), self._count + 1
        halves = [
            scatter_defined(entries, program.run(at_points(np.tile(block, copies))), len(block), copies * size**2)
            for block in blocks_of(points, len(place_of_row))
        ]
        half = np.concatenate(halves).reshape(len(points), copies, size, size)
        half[:, :-1] /= replicates
        return half + half.swapaxes(2, 3)


def _with_own_parameters(term: Term, offsets: Ints) -> Term:
    """Each row reads the copy of the parameters that starts at its offset, so that sums over rows keep places apart."""

    def moved(exprs: list[Expr]) -> list[Expr]:
        return substitute_all(exprs, {own: slot(own.name, own.positions + offsets) for own in leaves(SlotLeaf, *exprs)})

    return term.rewritten(moved)


@dataclass(frozen=True)
class WholeLosses:
    """Each set of places gets a posterior of its own. That is slow, but suits any model."""

    siting: Siting
    places: Floats
    weight: float

    def with_each(self, chosen: Sequence[int]) -> Floats:
        return np.column_stack([self._of(self.places[[*chosen, n]]) for n in range(len(self.places))])

    @np.errstate(all="ignore")
    def _of(self, places: Floats) -> Floats:
        siting = self.siting
        experiment = siting.experiment(places, round(self.weight))
        truths = experiment.true_values(siting.rng(), _FEWEST_TRUTHS)
        linearised = Linearised.of(experiment, truths, siting.rng())
        points = linearised.points(truths)
        curvatures = linearised.posterior.slope(points).curvature
        return siting.log_sizes(curvatures, linearised.slopes(points, curvatures, siting.names))
