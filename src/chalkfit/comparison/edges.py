"""Rows that cut the posterior off, as the greatest y does in y ~ Uniform(0, top).

Without such a row the posterior reaches where no draw is. No weights can imitate that, yet they may look even.
"""

import numpy as np

from chalkfit.arrays import Bools, Floats, in_blocks
from chalkfit.binding.leaves import SlotLeaf, at_points, take
from chalkfit.binding.terms import Term
from chalkfit.expressions import Program, leaves

# Where the density ends in a step, thousands of draws come far closer to it than this share of their usual distance.
_TOUCHING = 0.01


def is_at_an_edge(term: Term, draws: Floats, is_shared: Bools) -> Bools:
    """For each of the term's rows. An end of the support counts if all its parameters are shared, and so reweighted."""
    found = np.zeros(len(term), bool)
    if term.side:
        return found
    for end in term.distribution.support():
        slots = leaves(SlotLeaf, end)
        if not slots:
            continue
        counts = np.ones(len(term), bool)
        for leaf in slots:
            counts &= is_shared[leaf.positions]
        for rows in in_blocks(len(term), len(draws)):
            distance = np.abs(Program(take([term.variable - end], rows)).run(at_points(draws))[0])
            found[rows] |= counts[rows] & (distance.min(axis=0) < _TOUCHING * np.median(distance, axis=0))
    return found
