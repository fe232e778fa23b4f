"""The path from a Python function to its numbers: its bounds, an optimiser, and then the path of every posterior."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.record import Inference
from chalkfit.inference.run import infer, require_possible
from chalkfit.inference.sources.edges import edge_between
from chalkfit.inference.sources.function_mode import locate_function
from chalkfit.inference.sources.optimising import optimise
from chalkfit.posterior.of_function.calls import LogPosterior
from chalkfit.posterior.of_function.posterior import FunctionPosterior
from chalkfit.posterior.of_function.support import confirmed, find_bounds
from chalkfit.settings import Settings
from chalkfit.transforms.box import Box

# Points from across the posterior, from which each bound is tried again.
_WITNESSES = 60
# The nearest ones. Each costs a bisection.
_FAILURES_TRACED = 5
# A scale this small was measured against a bound, where no step to both sides is possible.
_NO_SCALE = 1e-100
# A density that has fallen this far in its logarithm, beyond what its dimension explains, holds no mass that matters.
_NEGLIGIBLE = 9


@np.errstate(all="ignore")
def infer_function(
    function: LogPosterior, start: Floats, optimizer: str, settings: Settings
) -> Inference[FunctionPosterior]:
    function.require_finite(start, ", the start", "Give a start at which it is finite, or correct the function.")
    endless = np.full(len(start), np.inf)
    unbounded = FunctionPosterior(function, Box(-endless, endless), start[None])
    require_possible(unbounded, settings)
    scales = unbounded.scales(start)
    box = find_bounds(function, start, np.where(scales > _NO_SCALE, scales, 1.0))
    while True:
        posterior = FunctionPosterior(function, box, start[None])
        peak = optimise(posterior, optimizer)
        posterior = FunctionPosterior(function, box, np.vstack([box.parameters(peak), start]))
        if posterior.has_kink(peak):
            posterior = posterior.as_kinked()
        inference = infer(locate_function(posterior), settings)
        typical = _typical(inference, posterior)
        # A bound that only seemed fixed from the start would cut off a part of the posterior.
        checked = confirmed(function, box, typical)
        if (checked.sides == box.sides).all():
            _require_no_failure_nearby(function, typical)
            return inference
        box = checked


def _typical(inference: Inference, posterior: FunctionPosterior) -> Floats:
    """Values of the parameters from across the posterior, the peak first."""
    rng, peak = np.random.default_rng(0), inference.search.best
    if inference.computed:
        points = rng.choice(inference.computed.points.reshape(-1, posterior.dimension), _WITNESSES)
    else:
        points = peak.centre + rng.standard_normal((_WITNESSES, posterior.dimension)) @ peak.root.T
    parameters = posterior.readout.values(np.vstack([peak.centre, points]))
    return parameters[np.isfinite(posterior.function(parameters))]


def _require_no_failure_nearby(function: LogPosterior, typical: Floats) -> None:
    """Where the function fails, the density was taken as zero. That is harmless only where it has faded already."""
    if not function.failures:
        return
    failures, centre = np.array(function.failures), typical[0]
    floor = function(centre[None])[0] - _NEGLIGIBLE - len(centre) / 2
    spreads = typical.std(axis=0) + np.finfo(float).tiny
    distances = np.square((failures - centre) / spreads).sum(axis=1)
    for failure in failures[np.argsort(distances)[:_FAILURES_TRACED]]:
        outside, height = edge_between(function, centre, failure)
        # The support may end properly, with -inf, before the failures begin.
        before = function.failure_count
        function(outside[None])
        if function.failure_count > before and height > floor:
            remedy = "If such values are impossible, return -inf for them. Otherwise correct the function."
            function.require_finite(outside, ", right beside values that are plausible", remedy)
