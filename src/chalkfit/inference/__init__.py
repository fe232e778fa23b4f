"""From a `Posterior` to numbers: the mode and its Gaussian, grids, closed forms, and draws."""
