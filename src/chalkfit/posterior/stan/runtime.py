"""Everything that touches stanli."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import stanli

from chalkfit.arrays import Floats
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


@dataclass(frozen=True)
class Chains:
    points: Floats  # chains × draws × dimension, in free coordinates
    statistics: Mapping[str, Floats]  # each chains × draws


def compile_program(code: str, data: Any) -> stanli.Model:
    """Raises RuntimeError with Stan's own message."""
    return stanli.Model(stan_code=code, data=data)


@dataclass(frozen=True)
class Nuts:
    model: stanli.Model
    # From rows of Stan's output, whose first columns are the parameters, to points.
    to_points: Callable[[Floats], Floats]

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


def diagnose(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Bulk and tail effective draws and R-hat, by Stan's estimators, of an array of chains × draws × quantities."""
    names = [f"q{n}" for n in range(values.shape[-1])]
    summary = stanli.Fit(names, values, None, 0, 0).summary()
    return summary.ess_bulk, summary.ess_tail, summary.r_hat
