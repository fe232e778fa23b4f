"""Everything that touches stanli."""

import ctypes
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import stanli

from chalkfit.arrays import Floats, Ints
from chalkfit.errors import FitError
from chalkfit.parallel import cores

# ArviZ's names for Stan's columns.
_STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}
_BUFFER = 1_000_000  # numbers


@dataclass(frozen=True)
class Chains:
    points: Floats  # chains × draws × dimension, in free coordinates
    statistics: Mapping[str, Floats]  # each chains × draws


def compile_program(code: str, data: Any) -> stanli.Model:
    """Raises RuntimeError with Stan's own message."""
    return stanli.Model(stan_code=code, data=data)


def check_syntax(code: str) -> None:
    """Raises RuntimeError with Stan's own message."""
    stanli.stan_to_mir(code)


class Evaluator:
    """A compiled program at many points.

    stanli has no public way to the output at a point, and its public gradient costs several times that of a small
    model. So this calls its C library directly, which is one reason that its minor version is pinned.
    """

    def __init__(self, code: str, data: Any) -> None:
        self.model = compile_program(code, data)
        self.dimension: int = self.model.n_unconstrained
        self.columns: list[str] = self.model._column_names()[0]  # such as "b[2,1]", the first index fastest
        self.draws_its_data = bool(stanli._lib.stanli_transformed_data_rng(self.model._m))

    def density(self, points: Floats) -> tuple[Floats, Floats]:
        """The log density with the Jacobian, and its gradient; -inf and NaN where Stan rejects the point."""
        points = np.ascontiguousarray(points, dtype=float).reshape(-1, self.dimension)
        values, gradients = np.empty(len(points)), np.empty(points.shape)
        call, handle = _by_address("stanli_grad", 4), self.model._m
        rows = zip(_addresses(points), _addresses(values), _addresses(gradients), strict=True)
        failed = np.array([call(handle, *row) for row in rows], bool) | ~np.isfinite(values)
        values[failed], gradients[failed] = -np.inf, np.nan
        return values, gradients

    def output(self, points: Floats, wanted: Ints | None = None) -> Floats:
        """The columns `wanted` at each point; NaN where Stan rejects it."""
        points = np.ascontiguousarray(points, dtype=float).reshape(-1, self.dimension)
        wanted = np.arange(len(self.columns)) if wanted is None else wanted
        found, size = np.empty((len(points), len(wanted))), max(1, _BUFFER // len(self.columns))
        call, handle = _by_address("stanli_wa_row", 3), self.model._m
        for first in range(0, len(points), size):
            part = points[first : first + size]
            whole = np.empty((len(part), len(self.columns)))
            rows = zip(_addresses(part), _addresses(whole), strict=True)
            whole[np.array([call(handle, *row) for row in rows], bool)] = np.nan
            found[first : first + size] = whole[:, wanted]
        return found

    def unconstrain(self, values: Mapping[str, list[float] | float]) -> Floats:
        """NaN if the values break a constraint. Containers are flat, the first index fastest."""
        try:
            return self.model.unconstrain(values)
        except ValueError:
            return np.full(self.dimension, np.nan)


def _by_address(name: str, arguments: int) -> Callable[..., int]:
    return ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * arguments)((name, stanli._lib))


def _addresses(array: Floats) -> range:
    """Of the rows of a contiguous array."""
    first, step = array.ctypes.data, array.itemsize * math.prod(array.shape[1:])
    return range(first, first + step * len(array), step)


@dataclass(frozen=True)
class Nuts:
    model: stanli.Model
    # From rows of Stan's output, whose first columns are the parameters, to points.
    to_points: Callable[[Floats], Floats]
    rows: float = np.inf  # that a gradient goes through, if that is known to be what it costs

    def log_density_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        """With the Jacobian, and up to a constant."""
        try:
            return self.model.log_prob_grad(point)
        except RuntimeError:
            return -np.inf, np.full(len(point), np.nan)

    def run(
        self,
        starts: Floats,
        metric: Floats,
        *,
        seed: int,
        warmup: int,
        draws: int,
        step_size: float,
        acceptance: float,
        depth: int,
    ) -> Chains:
        """`metric` is a covariance or its diagonal. With a warm-up under 150, Stan adapts only the step size."""
        try:
            fit = self.model.sample(
                chains=len(starts),
                parallel_chains=min(len(starts), cores()),
                seed=seed,
                inits=starts,
                metric="dense_e" if metric.ndim == 2 else "diag_e",
                inv_metric=metric,
                warmup=warmup,
                adapt_engaged=warmup > 0,
                samples=draws,
                step_size=step_size,
                delta=acceptance,
                max_depth=depth,
                refresh=0,
            )
        except RuntimeError as error:
            raise FitError(
                f"Stan could not sample this posterior: {error} Try --method grid, or narrower priors."
            ) from None
        output = fit.draws()
        points = self.to_points(output.reshape(-1, output.shape[-1])).reshape(len(starts), draws, -1)
        return Chains(
            points, {_STATISTICS[name]: fit.sampler_stats[..., n] for n, name in enumerate(stanli.SAMPLER_COLUMNS)}
        )
