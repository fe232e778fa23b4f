"""One record for each family of distributions: its formulas, its numbers and its story."""

from chalkfit.distributions.catalogue import FAMILIES, FLAT, JEFFREYS, NORMAL, find_family
from chalkfit.distributions.family import Alternative, Argument, Domain, Family, RangeError

__all__ = [
    "FAMILIES",
    "FLAT",
    "JEFFREYS",
    "NORMAL",
    "Alternative",
    "Argument",
    "Domain",
    "Family",
    "RangeError",
    "find_family",
]
