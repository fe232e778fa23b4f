"""One record for each family of distributions: its formulas, its numbers, its traits and its story."""

from chalkfit.distributions.catalogue import (
    BERNOULLI,
    BETA,
    BETA_BINOMIAL,
    BINOMIAL,
    EXPONENTIAL,
    FAMILIES,
    FLAT,
    GAMMA,
    JEFFREYS,
    LOG_NORMAL,
    NORMAL,
    POISSON,
    STUDENT_T,
    UNIFORM,
    WEIBULL,
    find_family,
)
from chalkfit.distributions.family import Alternative, Argument, Domain, Family, RangeError
from chalkfit.distributions.traits import Axis, Traits

__all__ = [
    "BERNOULLI",
    "BETA",
    "BETA_BINOMIAL",
    "BINOMIAL",
    "EXPONENTIAL",
    "FAMILIES",
    "FLAT",
    "GAMMA",
    "JEFFREYS",
    "LOG_NORMAL",
    "NORMAL",
    "POISSON",
    "STUDENT_T",
    "UNIFORM",
    "WEIBULL",
    "Alternative",
    "Argument",
    "Axis",
    "Domain",
    "Family",
    "RangeError",
    "Traits",
    "find_family",
]
