"""Priors that are no distribution: their total mass is infinite, or depends on the likelihood."""

import math

from chalkfit.distributions.family import Family, Story
from chalkfit.distributions.traits import Axis, Traits
from chalkfit.expressions import ZERO

FLAT = Family(
    name="Flat",
    kind="improper",
    arguments=(),
    traits=Traits(flat_on=Axis.LINEAR),
    story=Story(
        arises="Every value gets the same weight, without limit.",
        suits="Reproducing a least-squares or maximum-likelihood fit.",
        tails="They never fall, so the data alone must confine the parameter. Nothing can be simulated from it.",
    ),
    support=lambda: (-math.inf, math.inf),
    log_density=lambda x: ZERO,
)

# The density belongs to all such parameters together, so the posterior adds it.
JEFFREYS = Family(
    name="Jeffreys",
    kind="improper",
    arguments=(),
    story=Story(
        arises="The parameters so declared share the prior √det I, where I is the likelihood's Fisher information.",
        suits="A reference answer that does not depend on how the parameters are written. "
        "It cannot be used with censoring or truncation.",
        tails="They follow from the model, and often never fall: flat for a mean, 1/sigma for a scale.",
    ),
    support=lambda: (-math.inf, math.inf),
    log_density=lambda x: ZERO,
)
