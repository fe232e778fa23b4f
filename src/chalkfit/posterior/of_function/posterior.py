"""The posterior of a user's Python function."""

from dataclasses import replace
from functools import partial

import numpy as np

from chalkfit.arrays import Axes, Floats
from chalkfit.binding import Quantity
from chalkfit.errors import listing
from chalkfit.posterior.base import Posterior
from chalkfit.posterior.density import Slope
from chalkfit.posterior.differences import VALUE_STEP, Differences, turned_downward
from chalkfit.posterior.guide import Guide
from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.posterior.readout import Readout
from chalkfit.posterior.structure import Structure
from chalkfit.transforms.box import Box

# A call through scipy.stats takes about as long as this many rows of a model.
_COST = 20_000
# In standard deviations. The gradient is itself a difference, so a shorter step would measure its rounding.
_DIFFERENCE_STEP = 1e-3
# Likewise, for a function that is rough on a small scale, as one that solves an equation is.
_STEP_OVER_ROUGHNESS = 0.05
# Over a quarter of the distance, a smooth peak falls by a 16th and a pointed one by a 4th. This lies between.
_POINTED_RATIO = 10
_LEAST_FALL = 1e-5  # in the log density; less may be rounding
_BESIDE = 1e-3  # of a parameter's size
# A guess on a bound has a coordinate beyond the first. It is moved to the second, a thousandth from the bound.
_ON_A_BOUND, _NEAR_A_BOUND = 600, 7
# Starts scatter by the guess's size, but by at least so many standard deviations, times 0.1 to 2.
_LEAST_SCATTER = 3
_SCATTER_DECADES = (-1, 0.3)


class FunctionPosterior(Posterior):
    def __init__(
        self, function: LogPosterior, box: Box, guesses: Floats, is_smooth: bool = True, is_rough: bool = False
    ) -> None:
        """`guesses` are values of the parameters at which the density is finite, the best first."""
        self.function, self.box = function, box
        self._given_guesses = guesses
        self.structure = replace(
            Structure.opaque(box.sides, has_improper_prior=box.sides < 2, cost=_COST),
            is_smooth=is_smooth,
            is_known_to_stan=False,
            is_black_box=True,
            difference_step=_STEP_OVER_ROUGHNESS if is_rough else _DIFFERENCE_STEP,
        )
        self._fine = Differences(box.sides)
        self._coarse = Differences(box.sides, is_coarse=True)
        self.guesses = self._off_the_bounds(box.free(guesses))
        self.readout = _BoxReadout(function.names, box)
        self.guide = _AroundGuesses(self)

    def as_kinked(self) -> "FunctionPosterior":
        return FunctionPosterior(self.function, self.box, self._given_guesses, is_smooth=False)

    def as_rough(self) -> "FunctionPosterior":
        return FunctionPosterior(self.function, self.box, self._given_guesses, self.structure.is_smooth, is_rough=True)

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        values = self.function(self.box.parameters(points))
        return np.where(np.isfinite(values), values + self.log_prior(points), -np.inf) if jacobian else values

    def log_prior(self, points: Floats) -> Floats:
        return self.box.log_jacobian(points)

    def log_density_as_written(self, axes: Axes) -> Floats:
        spanned = np.stack(np.broadcast_arrays(*axes), axis=-1)
        return self.function(spanned.reshape(-1, self.dimension)).reshape(spanned.shape[:-1])

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        density = partial(self.log_density, jacobian=jacobian)
        return np.array([self._fine.of_values(density, point, with_curvature=False)[0] for point in points])

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        density = partial(self.log_density, jacobian=jacobian)
        is_smooth = self.structure.is_smooth
        differences = self._fine if is_smooth else self._coarse
        found = [differences.of_values(density, point, with_curvature=True) for point in points]
        gradients = np.array([gradient for gradient, _ in found]) if is_smooth else self.gradient(points, jacobian)
        return Slope(gradients, np.array([turned_downward(curvature) for _, curvature in found]))

    def scales(self, point: Floats) -> Floats:
        """Roughly each coordinate's standard deviation, with the others held fixed."""
        self._fine.along_axes(self.log_density, point, self.log_density(point[None])[0])
        return self._fine.steps / VALUE_STEP

    @np.errstate(all="ignore")
    def has_kink(self, peak: Floats) -> bool:
        offsets = np.diag(VALUE_STEP * self.scales(peak))
        top = self.log_density(peak[None])[0]

        def fall(steps: Floats) -> Floats:
            return 2 * top - self.log_density(peak + steps) - self.log_density(peak - steps)

        far, near = fall(offsets), fall(offsets / 4)
        return bool(((far > _LEAST_FALL) & (far < _POINTED_RATIO * near)).any())

    def on_edge(self, point: Floats, widths: Floats) -> str:
        """The parameters in which the density ends right beside this point, other than at a fixed bound."""
        offsets = np.diag(_BESIDE * np.where(self.box.sides > 0, 1, widths))
        is_cut = np.isinf(self.log_density(point + offsets) + self.log_density(point - offsets))
        return listing(name for name, cut in zip(self.readout.names, is_cut, strict=True) if cut)

    def _off_the_bounds(self, points: Floats) -> Floats:
        is_on_bound = (self.box.sides > 0) & (np.abs(points) > _ON_A_BOUND)
        moved = np.where(is_on_bound, _NEAR_A_BOUND * np.sign(points), points)
        return np.where(np.isfinite(self.log_density(moved))[:, None], moved, points)


class _BoxReadout(Readout):
    def __init__(self, names: list[str], box: Box) -> None:
        ranges = zip(box.lower, box.upper, strict=True)
        super().__init__([Quantity(name, range=ends) for name, ends in zip(names, ranges, strict=True)])
        self._box = box

    def values(self, points: Floats) -> Floats:
        return self._box.parameters(points)

    def free(self, parameters: Floats) -> Floats:
        return self._box.free(parameters)


class _AroundGuesses(Guide):
    def __init__(self, posterior: FunctionPosterior) -> None:
        super().__init__(posterior.readout)
        self._posterior = posterior

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        guesses, sides = self._posterior.guesses, self._posterior.structure.sides
        centres = guesses[np.arange(count) % len(guesses)]
        least_widths = _LEAST_SCATTER * self._posterior.scales(guesses[0])
        widths = np.where(sides > 0, 1, np.maximum(np.abs(centres), least_widths))
        offsets = widths * rng.standard_normal(centres.shape)
        points = centres + offsets * 10 ** rng.uniform(*_SCATTER_DECADES, (count, 1))
        points[: len(guesses)] = centres[: len(guesses)]
        return points
