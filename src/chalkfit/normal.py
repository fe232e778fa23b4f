"""The standard Normal distribution without SciPy, which takes longer to import than a small fit takes to run."""

from __future__ import annotations

from statistics import NormalDist
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chalkfit.arrays import Floats

normal_cdf = NormalDist().cdf
normal_quantile = NormalDist().inv_cdf


def normal_half_width(mass: float) -> float:
    """Of the central interval that holds this much, in standard deviations: 1.96 for 0.95."""
    return -normal_quantile((1 - mass) / 2)


def normal_score(log_tail: Floats) -> Floats:
    """For each log of a tail of up to a half, the z with that much above it, by Hastings' fit: within about 0.0005.

    Unlike `normal_quantile`, it takes large arrays, and tails that are too small to be numbers.
    """
    import numpy as np  # Here, so that importing this module stays quick.

    t = np.sqrt(-2 * log_tail)
    numerator = 2.515517 + t * (0.802853 + t * 0.010328)
    denominator = 1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    return t - numerator / denominator
