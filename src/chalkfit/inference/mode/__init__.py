"""Where the posterior lies: its peaks, its mode, and the Gaussians at them.

A fit passes through these files in turn:

    search.py      runs rounds of climbs until they agree (hierarchy.py first fits coordinates to a hierarchy)
    rounds.py      chooses the starts of one round, and climbs from them
    weighing.py    turns the ends of the climbs into separate peaks with weights, which peaks.py describes
    mode.py        climbs from the heaviest peak to the mode, without the Jacobian; delta.py gives its error bars
    propriety.py   follows the tails outwards from the heaviest peak

A hierarchy climbs with tuning.py. A large one is searched by large_hierarchy.py, level by level (levels.py), and
marginal.py tells its true rival peaks from false ones.

They are built on climbing.py, steps.py and quadratics.py, which go uphill, and on gaussian.py and hessian.py, which
measure a top. level_axes.py holds the Gaussian of a large hierarchy.

A "value" or "height" is a log density, so a difference of 2 is what two standard deviations cost. A constant without a
derivation was chosen by trial, and only its rough size matters. After changing one, run benchmarks/search.py: the
tests hold a few curves, and it holds hundreds.
"""
