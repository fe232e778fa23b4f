"""The density of a fold's measurements given only the shared parameters, with the fold's own integrated out.

integrand.py     the density of some folds as a function of their own parameters
starts.py        where to look for its peak
gaussians.py     a Gaussian at that peak, for each fold and each draw
elimination.py   the sparse algebra of those Gaussians
ordering.py      the share of its prior that `ordered` leaves
marginals.py     the integral, by importance sampling from them. Start reading here.

Arrays have the draws along their last axis, and parameters are in the free coordinates of `Coordinates`.

Choices, and their reasons:

- One point of the importance sample is the draw's own value. The reciprocal of the estimate, which is the draw's
  weight, is then unbiased for any proposal.
- The proposal depends only on the shared parameters. One that followed the draw's own value would miss every other
  peak.
- Curvatures come from differences, and are factorised sparsely. They need only the sum of a term over each unit, and
  nested levels cost time in proportion to their number.
- A refit keeps the fold's parameters, without data. The vector keeps its layout, and `row` its numbers.
"""
