"""The standard Normal distribution at single values. SciPy's takes longer to import than a small fit takes to run."""

from statistics import NormalDist

normal_cdf = NormalDist().cdf
normal_quantile = NormalDist().inv_cdf


def normal_half_width(mass: float) -> float:
    """Of the central interval that holds this much, in standard deviations: 1.96 for 0.95."""
    return -normal_quantile((1 - mass) / 2)
