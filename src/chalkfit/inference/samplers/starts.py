"""Where a chain may start."""

from chalkfit.inference.mode.gaussian import Gaussian

# A Gaussian's draws lie below its top by half the dimension on average. Twice that, and this much more, is too low.
_MARGIN = 5


def lowest_start(peak: Gaussian) -> float:
    """The log density below which a draw from this Gaussian is where the posterior has next to no mass."""
    return peak.value - len(peak.centre) - _MARGIN
