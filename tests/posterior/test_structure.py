"""What a model's formulas tell the methods about its posterior."""

import numpy as np
import pytest
from support import posterior_of

COUNTS = np.array([3, 5, 6, 4, 7])
PRIORS = "data y\nrate ~ Gamma(2, 0.2)\ntop ~ Uniform(7, 12)\n"


@pytest.mark.parametrize(
    ("likelihood", "is_smooth"),
    [
        ("Normal(rate, top)", True),
        ("Normal(rate + abs(y - 4), top)", True),  # the kink is in the data alone
        ("Normal(abs(rate - 4), top)", False),
        ("Normal(rate, top) where y <= top", True),
        ("Poisson(rate) where y <= top", False),  # the share cut off steps at each whole number
    ],
)
def test_a_kink_or_step_counts_only_where_a_parameter_meets_it(likelihood, is_smooth):
    posterior = posterior_of(f"{PRIORS}y ~ {likelihood}", y=COUNTS)
    assert posterior.structure.is_smooth == is_smooth
