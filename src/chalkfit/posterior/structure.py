"""What is known of a density before it is evaluated."""

from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Ints

# In standard deviations. With an exact gradient, a step of about this size balances rounding against truncation.
_STEP_FOR_EXACT_GRADIENTS = 2e-5
# A row beside a random curve costs about as much as so many plain ones.
COST_OF_A_ROW_IN_SERIES = 8


@dataclass(frozen=True)
class Structure:
    """Each array has one entry for each coordinate."""

    # How many bounds it stands in for: 0, 1 (it is a logarithm) or 2 (a logit).
    sides: Ints
    # Whether its prior may fail to integrate.
    has_improper_prior: Bools
    # Whether its prior may lack a mean or a variance.
    has_heavy_prior: Bools
    # Whether the log density is about quadratic in its parameter.
    is_linear: Bools
    # Whether it is the logarithm of the scale of Normal scatter.
    is_noise: Bools
    # Whether it sets how measurements scatter, in any family, and not where they lie.
    is_scatter: Bools
    # Whether it changes the likelihood only in steps, so that no slope leads anywhere.
    is_stepwise: Bools

    # Roughly how many terms one evaluation adds up, or what it costs in such terms.
    cost: int
    # What solving differential equations or roots adds to one evaluation, in terms. A term takes about 10 ns.
    solving_cost: int = 0
    # Whether the density has no kinks, such as abs and max make.
    is_smooth: bool = True
    # Whether it is a regression with a usual link, perhaps in a hierarchy, and so has no plateau and no mirror image.
    is_regression: bool = False
    # Whether it has random curves.
    has_series: bool = False
    # Whether it has a special function that Stan sums term by term, which makes its gradient many times slower.
    has_slow_functions: bool = False
    # Whether `Posterior.nuts` gives a sampler.
    is_known_to_stan: bool = True
    # Whether nothing can be seen of it but its values, as of a Python function. Then `cost` is only a guess.
    is_black_box: bool = False
    # Whether it is a formula that NumPy evaluates at many points in one call, with nothing to solve or integrate.
    is_plain_formula: bool = False
    # Whether each row's hidden value is integrated out numerically, which is slow and which Stan cannot follow.
    has_quadrature: bool = False
    # In standard deviations, the step over which to difference the gradient. One that is itself numerical needs more.
    difference_step: float = _STEP_FOR_EXACT_GRADIENTS
    # Likewise, the rounding inside the density, where that is known to exceed the rounding of the point.
    blur: float = 0.0

    @property
    def work(self) -> int:
        """All that one evaluation costs, in terms."""
        return self.cost + self.solving_cost

    @classmethod
    def opaque(cls, sides: Ints, has_improper_prior: Bools, cost: int) -> "Structure":
        """For a source that shows little more than its bounds."""
        none = np.zeros(len(sides), bool)
        return cls(sides, has_improper_prior, has_improper_prior, none, none, none, none, cost)
