"""How closely differential equations are solved: as closely as the posterior needs, which is measured.

The search and the mode get the model's own tolerance. Sampling takes nearly all the time and needs less, so it gets the
loosest that will do. In the end some of the draws are solved again more closely, and if they differ, all is repeated.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.dynamics.solver import Precision
from chalkfit.inference.mode.gaussian import draws_near, tamed
from chalkfit.inference.record import Accuracy, Inference, Located
from chalkfit.inference.run import infer
from chalkfit.inference.unsolved import find_wall
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.guide import STARTS_FOR_A_GUESS
from chalkfit.posterior.of_model.solutions import find_unsolved, in_density
from chalkfit.settings import Settings

# An error is about the shift that it causes, in standard deviations. The mode's error bars come from differences, and
# so need the least. Draws have a Monte Carlo error of 0.03, and get a margin below what is checked in the end.
_FOR_THE_MODE, _FOR_SAMPLING, MOST_ERROR = 0.003, 0.015, 0.03
# Factors on the tolerance: of a reference and of each new attempt, and those that sampling tries in turn.
_FINER, _LOOSER = 0.01, (100, 10)
_POINTS_COMPARED, _POINTS_MOVED = 16, 1_000
# A derived quantity that does not vary is compared with this share of its value.
_LEAST_SPREAD = 1e-7


class _TooRough(Exception):
    """The search has found that its tolerance will not do."""

    def __init__(self, needed: Precision) -> None:
        super().__init__()
        self.needed = needed


def infer_precisely(
    posterior: ModelPosterior,
    settings: Settings,
    attempt: Callable[[ModelPosterior, Settings], Inference[ModelPosterior]],
) -> Inference[ModelPosterior]:
    posterior = _with_enough_steps(posterior)
    while True:
        try:
            inference = _judged(attempt(posterior, settings))
            better = _better_precision(inference)
        except _TooRough as too_rough:
            better = too_rough.needed
        if not better:
            return inference
        progress.report("Solving more closely")
        posterior = posterior.solved_with(better)


def infer_roughly(located: Located[ModelPosterior], settings: Settings) -> Inference[ModelPosterior]:
    """As `infer`, with the loosest tolerance that will do around the peak."""
    posterior, peak = located.posterior, located.search.best
    own = posterior.bound.precision
    points = draws_near(posterior, tamed(posterior, peak), np.random.default_rng(0), _POINTS_COMPARED)
    compare = _Comparison(posterior, points)
    if compare.errors(own)[0] > _FOR_THE_MODE and (needed := _finer_that_will_do(posterior, points, _FOR_THE_MODE)):
        raise _TooRough(needed)
    looser = (own.scaled(factor) for factor in _LOOSER)
    chosen = next((precision for precision in looser if compare.worst(precision) < _FOR_SAMPLING), own)
    rough = posterior.solved_with(chosen, near=peak.centre)
    inference = infer(replace(located, posterior=rough), settings)
    return replace(inference, posterior=posterior.solved_with(own, near=peak.centre), sampled_with=chosen)


class _Comparison:
    """Solutions at a few points, against those at a finer tolerance than the posterior's."""

    def __init__(self, posterior: ModelPosterior, points: Floats) -> None:
        self._posterior, self._points = posterior, points
        self._heights, self._values = self._solved(posterior.bound.precision.scaled(_FINER))

    def _solved(self, precision: Precision) -> tuple[Floats, Floats]:
        posterior = self._posterior.solved_with(precision, near=self._points[0])
        return posterior.log_density(self._points), posterior.readout.offsets(self._points)

    def worst(self, precision: Precision) -> float:
        of_density, of_quantities = self.errors(precision)
        return max(of_density, of_quantities.max())

    def errors(self, precision: Precision) -> tuple[float, Floats]:
        """That of the log density, and of each quantity for its spread. Points without a reference do not count."""
        heights, values = self._solved(precision)
        differences = (heights - self._heights)[np.isfinite(self._heights)]
        of_density = float(np.sqrt(np.mean(differences**2))) if len(differences) else np.inf
        reference = np.ma.masked_invalid(self._values)
        spread = reference.std(axis=0) + _LEAST_SPREAD * np.abs(reference).max(axis=0)
        misses = np.abs(np.ma.masked_invalid(values) - reference).max(axis=0)
        return of_density, np.ma.filled(misses / spread, 0)


def _finer_that_will_do(posterior: ModelPosterior, points: Floats, wanted: float) -> Precision | None:
    """The first at which the density has the `wanted` error, or else the finest. None if the posterior has that."""
    found = None
    precision = posterior.bound.precision
    while precision.can_be_finer:
        found = precision = precision.scaled(_FINER)
        if _Comparison(posterior.solved_with(precision, near=points[0]), points).errors(precision)[0] <= wanted:
            break
    return found


def _with_enough_steps(posterior: ModelPosterior) -> ModelPosterior:
    """A long oscillation can take more steps than the usual budget at typical values."""
    bound = posterior.bound
    if not bound.model.mechanisms:
        return posterior
    first_guess = posterior.guide.starts(np.random.default_rng(0), STARTS_FOR_A_GUESS)[:1]
    unsolved = find_unsolved(bound, in_density(bound), posterior.readout.parameters(first_guess)[0])
    patient = bound.precision.more_patient() if unsolved and unsolved.is_too_costly else None
    return posterior.solved_with(patient) if patient else posterior


def typical_points(inference: Inference[ModelPosterior], count: int) -> Floats:
    """Draws if there are any, and otherwise points around the peak."""
    posterior, rng = inference.posterior, np.random.default_rng(0)
    if drawn := inference.computed or inference.explored:
        points = drawn.points.reshape(-1, posterior.dimension)
        return points[rng.choice(len(points), min(count, len(points)), replace=False)]
    return draws_near(posterior, tamed(posterior, inference.search.best), rng, count)


@np.errstate(all="ignore")
def _judged(inference: Inference[ModelPosterior]) -> Inference[ModelPosterior]:
    if inference.endless:
        return inference
    posterior, points = inference.posterior, typical_points(inference, _POINTS_MOVED)
    accuracy = Accuracy(wall=find_wall(posterior, points))
    if posterior.bound.model.mechanisms:
        compared = np.vstack([inference.search.best.centre, points[:_POINTS_COMPARED]])
        precision = inference.sampled_with or posterior.bound.precision
        of_density, of_quantities = _Comparison(posterior, compared).errors(precision)
        names = [name for name, error in zip(posterior.readout.names, of_quantities, strict=True) if error > MOST_ERROR]
        accuracy = replace(accuracy, tolerance=precision.tolerance, error=of_density, imprecise=tuple(names))
    return replace(inference, accuracy=accuracy)


def _better_precision(inference: Inference[ModelPosterior]) -> Precision | None:
    """None if the fit needs none, or there is none."""
    accuracy, bound = inference.accuracy, inference.posterior.bound
    if not (accuracy and bound.model.mechanisms):
        return None
    if accuracy.wall and accuracy.wall.is_too_costly:
        return bound.precision.more_patient()
    if accuracy.error > MOST_ERROR or accuracy.imprecise:
        return _finer_that_will_do(inference.posterior, typical_points(inference, _POINTS_COMPARED), _FOR_SAMPLING)
    return None
