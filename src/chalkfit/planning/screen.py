"""The errors that the Fisher information foresees, at many possible truths at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, in_blocks
from chalkfit.binding import BoundModel, bind
from chalkfit.errors import ChalkfitError
from chalkfit.parallel import without_blas_threads
from chalkfit.posterior import ModelPosterior
from chalkfit.scaling import unit_diagonal
from chalkfit.simulation.cells import table_of_cells
from chalkfit.simulation.experiment import Experiment
from chalkfit.transforms.coordinates import Coordinates

# Priors can allow values at which the model has no meaning. If it has none at so many in turn, it never has.
_TRUTHS_TRIED = 10
# Of a coordinate's error: short enough for a straight line, and far above the noise of a solver.
_STEP = 0.05
# A bounded parameter's coordinate is a logarithm, in which an error of more than this is no guide to a short step.
_LONGEST_LOG_UNIT = 1.0
# On a diagonal of 1. It gives what nothing measures a huge error, in place of a singular matrix.
_RIDGE = 1e-12


@dataclass(frozen=True)
class Linearised:
    """The posterior of one simulated outcome, to be looked at around every possible truth."""

    posterior: ModelPosterior
    from_truth: Ints  # for each of its parameters, the place among the true values

    @classmethod
    def of(cls, experiment: Experiment, truths: Floats, rng: np.random.Generator) -> Linearised:
        """The outcome is that of the first of these truths which gives one."""
        model = experiment.knowledge.model
        faults = []
        for truth in truths[:_TRUTHS_TRIED]:
            try:
                bound = bind(model, table_of_cells(model, experiment.outcome(truth, rng)))
            except ChalkfitError as fault:
                faults.append(fault)
                continue
            places = {name: n for n, name in enumerate(experiment.design.bound.parameter_names)}
            from_truth = np.array([places[name] for name in bound.parameter_names], np.intp)
            return cls(ModelPosterior(Coordinates(bound).centred()), from_truth)
        raise faults[0]

    @property
    def bound(self) -> BoundModel:
        return self.posterior.bound

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: n for n, name in enumerate(self.posterior.readout.names)}

    def points(self, truths: Floats) -> Floats:
        return self.posterior.readout.free(truths[:, self.from_truth])

    def values(self, points: Floats, names: Sequence[str]) -> Floats:
        return self.posterior.readout.values(points)[:, [self._places[name] for name in names]]

    def slopes(self, points: Floats, curvatures: Floats, names: Sequence[str]) -> Floats:
        """Of the quantities in the coordinates, as points × coordinates × quantities."""
        count, size = points.shape
        units = unit_diagonal(curvatures)[1]
        steps = _STEP * np.where(self.posterior.structure.sides > 0, np.minimum(units, _LONGEST_LOG_UNIT), units)
        moves = steps[:, :, None] * np.eye(size)
        above, below = (self.values((points[:, None] + way * moves).reshape(-1, size), names) for way in (1, -1))
        return (above - below).reshape(count, size, -1) / (2 * steps[:, :, None])

    @np.errstate(all="ignore")
    @without_blas_threads()
    def errors(self, truths: Floats, names: Sequence[str]) -> Floats:
        """Standard deviations, as truths × quantities."""
        found = []
        for block in in_blocks(len(truths), self.posterior.dimension * len(self._places)):
            points = self.points(truths[block])
            curvatures = self.posterior.slope(points).curvature
            covariance = covariances(curvatures, self.slopes(points, curvatures, names))
            found.append(np.sqrt(np.diagonal(covariance, axis1=1, axis2=2)))
        return np.concatenate(found)


@np.errstate(all="ignore")
def covariances(curvatures: Floats, slopes: Floats) -> Floats:
    """Of quantities with these slopes, for stacks of both. NaN where a curvature is not finite."""
    scaled, units = unit_diagonal(curvatures)
    is_finite = np.isfinite(scaled).all(axis=(-2, -1), keepdims=True)
    identity = np.eye(scaled.shape[-1])
    moves = slopes * units[..., None]
    solved = np.linalg.solve(np.where(is_finite, scaled + _RIDGE * identity, identity), moves)
    return np.where(is_finite, moves.swapaxes(-2, -1) @ solved, np.nan)


def most_typical_first(truths: Floats) -> Floats:
    """By how far their ranks are from the middle."""
    ranks = truths.argsort(axis=0).argsort(axis=0)
    return truths[np.square(ranks - len(truths) / 2).sum(axis=1).argsort()]
