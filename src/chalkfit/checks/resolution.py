"""Whether the 16 digits of a number reach down to its uncertainty."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.checks.check import Check
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.mode.rounding import COARSEST_FOR_A_HESSIAN, COARSEST_FOR_ESTIMATES, rounding_problem, too_fine
from chalkfit.inference.record import Inference


def judge_resolution(inference: Inference) -> Check | None:
    """None if every number is resolved, as it is up to about 5e14 times its uncertainty."""
    posterior, mode, peak = inference.posterior, inference.mode, inference.search.best
    if inference.endless:
        return None
    lacks_errors = not inference.computed and not (isinstance(mode, Mode) and not mode.is_singular)
    if problem := rounding_problem(posterior, peak, COARSEST_FOR_A_HESSIAN if lacks_errors else COARSEST_FOR_ESTIMATES):
        return Check("fail", problem)

    # The computation was fine, perhaps with offsets subtracted. The results must still fit into numbers.
    names, size = posterior.readout.names, posterior.dimension
    values = posterior.readout.values(peak.centre[None])[0]
    sd = mode.sd.copy() if isinstance(mode, Mode) else np.full(len(values), np.nan)
    sd[:size] = np.where(np.isnan(sd[:size]) & (posterior.structure.sides == 0), peak.sd, sd[:size])
    is_coarse = (sd > 0) & (np.spacing(np.abs(values)) > COARSEST_FOR_ESTIMATES * sd)
    if is_coarse[:size].any():
        n = int(is_coarse.argmax())
        return Check("fail", too_fine(names[n], values[n]))
    is_moved = _rounding_of_priors(inference, values, sd) > COARSEST_FOR_ESTIMATES * sd[:size]
    if is_moved.any():
        problem = f"The LogNormal prior of {names[is_moved.argmax()]} is narrower than a computer can resolve."
        return Check("fail", f"{problem} Use a Normal, which at this width has the same shape.")
    # A fraction may round to 1, and a formula to a constant, with no offset to blame.
    is_coarse &= np.abs(posterior.readout.origins) > 1
    if is_coarse.any():
        n = int(is_coarse.argmax())
        problem = f"{names[n]} is known to more digits than a computer's numbers can resolve."
        return Check("warn", f"{problem} Leave the offset of about {values[n]:.12g} out of its definition.")
    return None


def _rounding_of_priors(inference: Inference, values: Floats, sd: Floats) -> Floats:
    """A LogNormal holds its median as a logarithm, with fewer digits. This is how far that can move each estimate."""
    found = np.zeros(inference.posterior.dimension)
    for parameter in inference.bound.parameters.values() if inference.bound else ():
        prior, own = untruncated(parameter.prior), parameter.positions
        if isinstance(prior, Member) and prior.name == "LogNormal" and all(arg.is_constant for arg in prior.args):
            mu, sigma = (arg.value for arg in prior.args)
            share_of_precision = np.minimum(np.square(sd[own] / (values[own] * sigma)), 1)
            found[own] = np.nan_to_num(share_of_precision * values[own] * np.spacing(abs(mu)))
    return found
