"""The posterior of a user's Python function."""

from functools import partial

import numpy as np

from chalkfit.arrays import Axes, Bools, Floats
from chalkfit.binding import Quantity
from chalkfit.errors import listing
from chalkfit.posterior.base import Posterior, Slope
from chalkfit.posterior.differences import VALUE_STEP, Differences, turned_downward
from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.transforms.box import Box


class FunctionPosterior(Posterior):
    # A call through scipy.stats takes about as long as this many rows of a model.
    cost = 20_000
    difference_step = 1e-3

    def __init__(self, function: LogPosterior, box: Box, guesses: Floats) -> None:
        """`guesses` are values of the parameters at which the density is finite, the best first."""
        self.function, self.box, self.sides = function, box, box.sides
        ranges = zip(box.lower, box.upper, strict=True)
        self.quantities = tuple(Quantity(name, range=ends) for name, ends in zip(function.names, ranges, strict=True))
        self._differences, self._coarse = Differences(self.sides), Differences(self.sides, is_coarse=True)
        self.guesses = self._off_the_bounds(box.free(guesses))

    @property
    def has_improper_prior(self) -> Bools:
        return self.sides < 2

    def log_density(self, points: Floats, jacobian: bool = True) -> Floats:
        values = self.function(self.box.parameters(points))
        return np.where(np.isfinite(values), values + self.box.log_jacobian(points), -np.inf) if jacobian else values

    def log_density_as_written(self, axes: Axes) -> Floats:
        spanned = np.stack(np.broadcast_arrays(*axes), axis=-1)
        return self.function(spanned.reshape(-1, self.dimension)).reshape(spanned.shape[:-1])

    def gradient(self, points: Floats, jacobian: bool = True) -> Floats:
        density = partial(self.log_density, jacobian=jacobian)
        return np.array([self._differences.of_values(density, point, with_curvature=False)[0] for point in points])

    def slope(self, points: Floats, jacobian: bool = True) -> Slope:
        density = partial(self.log_density, jacobian=jacobian)
        differences = self._differences if self.is_smooth else self._coarse
        found = [differences.of_values(density, point, with_curvature=True) for point in points]
        gradients = np.array([g for g, _ in found]) if self.is_smooth else self.gradient(points, jacobian)
        return Slope(gradients, np.array([turned_downward(c) for _, c in found]))

    def values(self, points: Floats) -> Floats:
        return self.box.parameters(points)

    def free(self, parameters: Floats) -> Floats:
        return self.box.free(parameters)

    def starts(self, rng: np.random.Generator, count: int) -> Floats:
        """Around the guesses, by about their own size."""
        centres = self.guesses[np.arange(count) % len(self.guesses)]
        widths = np.where(self.sides > 0, 1, np.maximum(np.abs(centres), 3 * self.scales(self.guesses[0])))
        points = centres + widths * rng.standard_normal(centres.shape) * 10 ** rng.uniform(-1, 0.3, (count, 1))
        points[: len(self.guesses)] = centres[: len(self.guesses)]
        return points

    def scales(self, point: Floats) -> Floats:
        """Roughly each coordinate's standard deviation, with the others held fixed."""
        self._differences.along_axes(self.log_density, point, self.log_density(point[None])[0])
        return self._differences.steps / VALUE_STEP

    def has_kink(self, peak: Floats) -> bool:
        """Over a quarter of the distance, a smooth peak falls by a sixteenth, and a pointed one by a quarter."""
        offsets, top = np.diag(VALUE_STEP * self.scales(peak)), self.log_density(peak[None])[0]
        with np.errstate(all="ignore"):
            far, near = (
                2 * top - self.log_density(peak + d) - self.log_density(peak - d) for d in (offsets, offsets / 4)
            )
            return bool(((far > 1e-5) & (far < 10 * near)).any())

    def on_edge(self, point: Floats, widths: Floats) -> str:
        """The parameters in which the density ends right beside this point, other than at a fixed bound."""
        offsets = np.diag(1e-3 * np.where(self.sides > 0, 1, widths))
        is_cut = np.isinf(self.log_density(point + offsets) + self.log_density(point - offsets))
        return listing(name for name, cut in zip(self.names, is_cut, strict=True) if cut)

    def _off_the_bounds(self, points: Floats) -> Floats:
        """A guess on a bound is infinitely far out in its coordinate."""
        moved = np.where((self.sides > 0) & (np.abs(points) > 600), 7 * np.sign(points), points)
        return np.where(np.isfinite(self.log_density(moved))[:, None], moved, points)
