"""One fit of simulated data, held against the values that the data were simulated from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import without_hidden
from chalkfit.checks import failures_in
from chalkfit.fitting import infer_and_check
from chalkfit.inference.record import Inference
from chalkfit.normal import normal_quantile
from chalkfit.posterior import Posterior
from chalkfit.settings import FEWEST_DRAWS, Method, Settings

# A sampler gives at least ten times as many effective draws, so those that are kept are as good as independent.
RANKED_DRAWS = 99
# It depends on the data as well, and so exposes a fit that ignores them, whose other ranks are uniform.
LOG_LIKELIHOOD = "log likelihood"
# The ends of the 50% and the 95% interval.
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
    """`truth` has the values that the data in `bound` were simulated from."""
    # The 50% interval is asked for, and the 95% interval is always computed too.
    inference, checks = infer_and_check(bound, Settings(method, 0.5, seed, draws=FEWEST_DRAWS))
    if failed := failures_in(checks):
        return Trial(problem=failed)
    if not inference.computed:
        inference = inference.of_shared
    rng = np.random.default_rng([seed, 1])
    if not (described := _thinned_draws_and_quantiles(inference, rng)):
        return Trial(problem="The mode has no error bars: it lies on a bound, or the curvature there is singular.")
    draws, quantiles = described

    names, dimension = inference.posterior.readout.names, inference.posterior.dimension
    truth = _in_windows(inference.posterior.bound, truth, draws[0, :dimension])
    placings = {}
    # Hidden values are tested together, by the log likelihood. A test of each would weaken all the others.
    tested = set(without_hidden(bound.model, names))
    for n, name in enumerate(names):
        if name not in tested:
            continue
        true = truth.get(name, np.nan)
        if name in truth and _is_constant_contrast(inference, n):
            true = draws[0, n]  # The simulated value can differ from it only by rounding.
        if not np.isnan([true, *draws[:, n], *quantiles[:, n]]).any():
            placings[name] = _place(true, draws[:, n], quantiles[:, n], rng)
    if inference.computed and all(name in truth for name in names[:dimension]):
        true_parameters = np.array([truth[name] for name in names[:dimension]])
        placings[LOG_LIKELIHOOD] = _place_log_likelihood(bound, true_parameters, draws[:, :dimension], rng)
    warnings = tuple(name for name, check in checks.items() if check.status == "warn")
    engine = inference.computed.engine if inference.computed else "the mode's Gaussian"
    return Trial(placings, engine, warnings)


def _in_windows(bound: BoundModel, truth: Mapping[str, float], typical: Floats) -> Mapping[str, float]:
    """The true values with each angle on the turn that the fit counts it on, and what is derived from it moved along.

    `typical` stands in for parameters that the data were simulated without.
    """
    if not bound.windows:
        return truth
    names = [quantity.name for quantity in bound.quantities]
    simulated = np.array([[truth.get(name, value) for name, value in zip(names, typical, strict=False)]])
    with np.errstate(all="ignore"):
        changes = bound.with_derived(bound.in_windows(simulated)) - bound.with_derived(simulated)
    return {
        name: truth[name] + change for name, change in zip(names, changes[0].tolist(), strict=True) if name in truth
    }


def _is_constant_contrast(inference: Inference[Posterior], n: int) -> bool:
    if not inference.posterior.readout.quantities[n].is_contrast:
        return False
    if inference.computed:
        return bool(inference.computed.summaries.sd[n] == 0)
    return n in inference.constant_at_mode


def _thinned_draws_and_quantiles(
    inference: Inference[Posterior], rng: np.random.Generator
) -> tuple[Floats, Floats] | None:
    """The quantiles are those that the fit reports. Under the method "map", both are the Gaussian's."""
    if computed := inference.computed:
        flat = computed.values.reshape(-1, computed.values.shape[-1])
        quantiles = np.array([computed.summaries.quantiles[share] for share in _SHARES])
        return flat[np.arange(RANKED_DRAWS) * len(flat) // RANKED_DRAWS], quantiles
    at_mode = inference.at_mode
    if not at_mode or not (at_mode.sd[: inference.posterior.dimension] > 0).all():
        return None
    root = np.where(at_mode.sd[:, None] == 0, 0, at_mode.mode.root)
    draws = at_mode.values + rng.standard_normal((RANKED_DRAWS, root.shape[1])) @ root.T
    scores = [normal_quantile(share) for share in _SHARES]
    return draws, at_mode.values + np.outer(scores, at_mode.sd)


def _place_log_likelihood(bound: BoundModel, true: Floats, draws: Floats, rng: np.random.Generator) -> Placing:
    with np.errstate(all="ignore"):
        by_response = bound.pointwise_log_likelihood(np.vstack([true, draws]))
        totals = np.sum([rows.sum(axis=1) for rows in by_response.values()], axis=0)
    totals = np.where(np.isnan(totals), -np.inf, totals)
    quantiles = np.quantile(totals[1:], _SHARES, method="inverted_cdf")
    return _place(totals[0], totals[1:], quantiles, rng)


def _place(true: float, draws: Floats, quantiles: Floats, rng: np.random.Generator) -> Placing:
    rank = (draws < true).sum() + rng.integers((draws == true).sum() + 1)  # Ties are broken at random.
    lowest, low, high, highest = quantiles.tolist()
    return Placing(int(rank), bool(low <= true <= high), bool(lowest <= true <= highest), high - low)
