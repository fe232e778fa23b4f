"""The curve around which a response scatters, and the scale on which people compare the two."""

from typing import Literal, NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import known_values, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Distribution, Member, expressions_in
from chalkfit.expressions import Expr

# The measurements themselves, their natural logarithms, or counts as shares of their trials.
Footing = Literal["linear", "log", "share"]


class Centre(NamedTuple):
    expr: Expr
    footing: Footing


def written_centre(distribution: Distribution) -> Centre | None:
    """None if it has no formula, as after truncation."""
    if isinstance(distribution, Member) and distribution.traits.location:
        return Centre(distribution.argument(distribution.traits.location), "linear")
    if isinstance(distribution, Member) and distribution.traits.normal_on is Axis.LOG:
        return Centre(distribution.args[0], "log")
    mean = distribution.mean()
    if mean is None:
        return None
    return Centre(mean, "share" if distribution.traits.has_trials else "linear")


def known_trials(seen: Observations) -> Floats | None:
    """For counts out of a known number, that number on each row. NaN for no trials, which have no share."""
    trials = expressions_in(seen.distribution)[0]
    if not seen.distribution.traits.has_trials or uncertain(trials):
        return None
    counts = known_values(trials, len(seen))
    return np.where(counts > 0, counts, np.nan)
