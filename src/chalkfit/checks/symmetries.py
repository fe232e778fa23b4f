"""Separate modes that are one solution, with labels swapped or a sign turned, and the line that leaves only one.

`values` is modes × parameters, the heaviest mode first, and `sd` has the errors within that one.
"""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.posterior import ModelPosterior

# In standard deviations, both by judgement: values that count as the same, and values that can be told apart.
_SAME_WITHIN = 1.5
_DISTINCT_BEYOND = 2
_SWAPPED = "They are the same fit with labels swapped."


def symmetry_remedy(names: Sequence[str], values: Floats, sd: Floats) -> str | None:
    ordering = _ordering(names, values, sd)
    return f"{_SWAPPED} Allow only {ordering}" if ordering else None


def model_symmetry_remedy(posterior: ModelPosterior, values: Floats, sd: Floats) -> str | None:
    """Only a model shows which of its terms are the data's, and so whether a sign matters to them."""
    names, first = posterior.readout.names, values[0]
    if ordering := _ordering(names, values, sd):
        return f"{_SWAPPED} Add this line to the model: ordered {ordering}"
    changes_sign = (np.sign(values[1:]) != np.sign(first)).any(axis=0)
    for n in np.flatnonzero(changes_sign):
        turned = first.copy()
        turned[n] = -first[n]
        by_response = posterior.bound.pointwise_log_likelihood(np.array([first, turned]))
        if all(np.allclose(before, after) for before, after in by_response.values()):
            return f"The sign of {names[n]} makes no difference to the data. Add to its prior: where {names[n]} > 0"
    return None


def _ordering(names: Sequence[str], values: Floats, sd: Floats) -> str | None:
    """Such as "fast < slow", for the largest and then the best separated set of parameters that trade places."""
    first = values[0]
    # takes[i, j]: in some other mode, parameter i has the value that j has in the first.
    takes = (np.abs(values[1:, :, None] - first) < _SAME_WITHIN * sd).any(axis=0)
    separation = np.abs(first[:, None] - first) / np.hypot(sd[:, None], sd)
    swaps = takes & takes.T & (separation > _DISTINCT_BEYOND)
    if not swaps.any():
        return None

    def clarity(members: Ints) -> tuple[int, float]:
        between = separation[np.ix_(members, members)]
        return len(members), between[np.triu_indices(len(members), 1)].min()

    sets = [np.union1d(np.flatnonzero(partners), [n]) for n, partners in enumerate(swaps) if partners.any()]
    clearest = max(sets, key=clarity)
    return " < ".join(names[n] for n in sorted(clearest, key=lambda n: first[n]))
