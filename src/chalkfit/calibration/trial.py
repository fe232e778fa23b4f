"""One fit of simulated data, held against the values that the data were simulated from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.checks import run_checks
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.inference.sources.model import infer_model
from chalkfit.posterior import ModelPosterior
from chalkfit.settings import FEWEST_DRAWS, Method, Settings

# A sampler gives at least ten times as many effective draws, so those that are kept are as good as independent.
RANKED_DRAWS = 99
# It depends on the data as well, and so exposes a fit that ignores them, whose other ranks are uniform.
LOG_LIKELIHOOD = "log likelihood"
_SHARES = (0.025, 0.25, 0.75, 0.975)


class Placing(NamedTuple):
    """Where a true value lies in its posterior."""

    rank: int  # how many of the thinned draws are below it
    is_in_50: bool
    is_in_95: bool
    width: float  # of the 50% interval


@dataclass(frozen=True)
class Trial:
    """A fit that failed has a `problem`, and places nothing."""

    placings: Mapping[str, Placing] = field(default_factory=dict)
    engine: str = ""
    warnings: tuple[str, ...] = ()  # the checks that warned
    problem: str | None = None


def run_trial(bound: BoundModel, truth: Mapping[str, float], method: Method, seed: int) -> Trial:
    # The 95% interval is always computed too.
    inference = infer_model(ModelPosterior.of(bound), Settings(method, 0.5, seed, draws=FEWEST_DRAWS))
    checks = run_checks(inference)
    if failed := [f"{name}: {check.message}" for name, check in checks.items() if check.status == "fail"]:
        return Trial(problem=" ".join(failed))
    rng = np.random.default_rng([seed, 1])
    if not (described := _thinned_draws_and_quantiles(inference, rng)):
        return Trial(problem="The mode has no error bars: it lies on a bound, or the curvature there is singular.")
    draws, quantiles = described
    names, dimension = inference.posterior.readout.names, inference.posterior.dimension
    placings = {
        name: _place(truth[name], draws[:, n], quantiles[:, n], rng)
        for n, name in enumerate(names)
        if not np.isnan([truth.get(name, np.nan), *draws[:, n], *quantiles[:, n]]).any()
    }
    if inference.computed and all(name in truth for name in names[:dimension]):
        parameters = np.vstack([[truth[name] for name in names[:dimension]], draws[:, :dimension]])
        with np.errstate(all="ignore"):
            totals = np.sum([rows.sum(axis=1) for rows in bound.pointwise_log_likelihood(parameters).values()], axis=0)
        totals = np.where(np.isnan(totals), -np.inf, totals)
        ends = np.quantile(totals[1:], _SHARES, method="inverted_cdf")
        placings[LOG_LIKELIHOOD] = _place(totals[0], totals[1:], ends, rng)
    warnings = tuple(name for name, check in checks.items() if check.status == "warn")
    return Trial(placings, _engine(inference), warnings)


def _thinned_draws_and_quantiles(inference: Inference, rng: np.random.Generator) -> tuple[Floats, Floats] | None:
    """The quantiles are those that the fit reports. Under the method "map", both are the Gaussian's."""
    if computed := inference.computed:
        flat = computed.values.reshape(-1, computed.values.shape[-1])
        quantiles = np.array([computed.summaries.quantiles[share] for share in _SHARES])
        return flat[np.arange(RANKED_DRAWS) * len(flat) // RANKED_DRAWS], quantiles
    mode = inference.mode
    if not isinstance(mode, Mode) or not (mode.sd[: inference.posterior.dimension] > 0).all():
        return None
    scores = np.array([NormalDist().inv_cdf(share) for share in _SHARES])
    draws = mode.values + rng.standard_normal((RANKED_DRAWS, mode.root.shape[1])) @ mode.root.T
    return draws, mode.values + np.outer(scores, mode.sd)


def _place(true: float, draws: Floats, quantiles: Floats, rng: np.random.Generator) -> Placing:
    rank = (draws < true).sum() + rng.integers((draws == true).sum() + 1)  # Ties are broken at random.
    lowest, low, high, highest = quantiles.tolist()
    return Placing(int(rank), bool(low <= true <= high), bool(lowest <= true <= highest), high - low)


def _engine(inference: Inference) -> str:
    if not (computed := inference.computed):
        return "the mode's Gaussian"
    if computed.method == "mcmc":
        return "NUTS" if "step_size" in computed.statistics else "the independence sampler"
    return "a grid" if computed.method == "grid" else "a closed form"
