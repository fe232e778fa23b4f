"""Whether the 16 digits of a number reach down to its uncertainty. This is part of the check `convergence`."""

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding import BoundModel
from chalkfit.checks.check import Check
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.inference.mode.rounding import COARSEST_FOR_A_HESSIAN, COARSEST_FOR_ESTIMATES, rounding_problem, too_fine
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior, Posterior


def judge_resolution(inference: Inference[Posterior]) -> Check | None:
    """None if every parameter is resolved, as it is up to about 5e14 times its uncertainty."""
    if inference.endless:
        return None
    posterior = inference.posterior
    has_errors = inference.computed or inference.has_regular_mode
    coarsest = COARSEST_FOR_ESTIMATES if has_errors else COARSEST_FOR_A_HESSIAN
    if problem := rounding_problem(posterior, inference.search.best, coarsest):
        return Check("fail", problem)

    # The computation was fine, perhaps with offsets subtracted. The results must still fit into numbers.
    values, sd = _values_and_errors(inference)
    is_coarse = _is_coarse(values, sd)[: posterior.dimension]
    if is_coarse.any():
        n = int(is_coarse.argmax())
        return Check("fail", too_fine(posterior.readout.names[n], values[n]))
    return None


def judge_model_resolution(inference: Inference[ModelPosterior]) -> Check | None:
    """The same, and then the priors and the derived quantities."""
    if inference.endless:
        return None
    if found := judge_resolution(inference):
        return found
    posterior, names = inference.posterior, inference.posterior.readout.names
    values, sd = _values_and_errors(inference)
    is_moved = _rounding_of_priors(posterior.bound, values, sd) > COARSEST_FOR_ESTIMATES * sd[: posterior.dimension]
    if is_moved.any():
        problem = f"The LogNormal prior of {names[is_moved.argmax()]} is narrower than a computer can resolve."
        return Check("fail", f"{problem} Use a Normal, which at this width has the same shape.")
    # A fraction may round to 1, and a formula to a constant, with no offset to blame.
    is_coarse = _is_coarse(values, sd) & (np.abs(posterior.readout.origins) > 1)
    if is_coarse.any():
        n = int(is_coarse.argmax())
        problem = f"{names[n]} is known to more digits than a computer's numbers can resolve."
        return Check("warn", f"{problem} Leave the offset of about {values[n]:.12g} out of its definition.")
    return None


def _values_and_errors(inference: Inference[Posterior]) -> tuple[Floats, Floats]:
    """Of every quantity. Where the mode gives no error, an unbounded parameter takes that of its peak."""
    posterior, peak = inference.posterior, inference.search.best
    values = posterior.readout.values(peak.centre[None])[0]
    sd = inference.at_mode.sd.copy() if inference.at_mode else np.full(len(values), np.nan)
    from_peak = np.flatnonzero(np.isnan(sd[: posterior.dimension]) & (posterior.structure.sides == 0))
    sd[from_peak] = peak.sd[from_peak]
    return values, sd


def _is_coarse(values: Floats, sd: Floats) -> Bools:
    return (sd > 0) & (np.spacing(np.abs(values)) > COARSEST_FOR_ESTIMATES * sd)


def _rounding_of_priors(bound: BoundModel, values: Floats, sd: Floats) -> Floats:
    """A LogNormal holds its median as a logarithm, with fewer digits. This is how far that can move each estimate."""
    found = np.zeros(bound.layout.dimension)
    for parameter in bound.parameters.values():
        prior, own = untruncated(parameter.prior), parameter.positions
        is_log_normal = prior.traits.normal_on is Axis.LOG
        if isinstance(prior, Member) and is_log_normal and all(arg.is_constant for arg in prior.args):
            mu, sigma = (arg.value for arg in prior.args)
            share_of_precision = np.minimum(np.square(sd[own] / (values[own] * sigma)), 1)
            found[own] = np.nan_to_num(share_of_precision * values[own] * np.spacing(abs(mu)))
    return found
