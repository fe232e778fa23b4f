"""What single and joint hints have in common. Hints only shape coordinates, so none of this changes a posterior."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.leaves import data
from chalkfit.expressions import Expr, constant

# In standard deviations: how far one Newton step, or undoing the shrinkage, may move a level's estimate.
MOST_SDS = 3
# If the data supply less than this share of a level's precision, it gets no hint.
USABLE_INFORMATION = 1e-4


def by_level(name: str, values: Floats) -> Expr:
    return data(name, np.ascontiguousarray(values)) if len(values) > 1 else constant(values[0])
