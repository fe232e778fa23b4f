"""The density of a fold's measurements given only the shared parameters, with the fold's own integrated out.

integrand.py     the density of some folds as a function of their own parameters
starts.py        where to look for its peak
gaussians.py     a Gaussian at that peak, for each fold and each draw
elimination.py   the sparse algebra of those Gaussians
ordering.py      the share of its prior that `ordered` leaves
marginals.py     the integral, by importance sampling from them. Start reading here.

Arrays have the draws along their last axis, and parameters are in the free coordinates of `Coordinates`.
"""
