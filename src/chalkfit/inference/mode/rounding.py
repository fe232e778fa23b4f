"""Where a peak is too narrow for the digits of its coordinates."""

import numpy as np

from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.posterior import Posterior

# In standard deviations, the widest gap between neighbouring numbers that leaves an estimate its printed digits,
COARSEST_FOR_ESTIMATES = 0.1
# and the gap from which rounding is the likely reason why a mode has no Hessian.
COARSEST_FOR_A_HESSIAN = 1e-3


def rounding_problem(posterior: Posterior, peak: Gaussian, coarsest: float) -> str | None:
    """Sentences on the parameter whose coordinate is the most coarsely rounded, if that is beyond `coarsest`."""
    # A logarithm or a logit near zero is still rounded as the parameter that it stands for is.
    sizes = np.abs(peak.centre) + (posterior.structure.sides > 0)
    gaps = np.nan_to_num(np.spacing(sizes) / peak.sd)
    n = int(gaps.argmax())
    if gaps[n] <= coarsest:
        return None
    return too_fine(posterior.readout.names[n], posterior.readout.values(peak.centre[None])[0, n])


def too_fine(name: str, value: float) -> str:
    """Sentences on a parameter that is known too finely, with the remedy."""
    return (
        f"{name} is known to more digits than a computer's numbers can resolve. Subtract an offset such as "
        f"{value:.12g} in the data file and the priors, and estimate the difference."
    )
