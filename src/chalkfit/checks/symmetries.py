"""Separate modes that are one solution, with parameters exchanged or a sign turned, and the line that leaves one."""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Bools, Ints
from chalkfit.checks.mode_table import ModeTable
from chalkfit.errors import listing
from chalkfit.posterior import ModelPosterior, Posterior

# In standard deviations, both by judgement: values that count as the same, and values that can be told apart.
_SAME_WITHIN = 1.5
_DISTINCT_BEYOND = 2


def symmetry_remedy(posterior: Posterior, modes: ModeTable) -> str | None:
    exchanged = _exchanged(modes, np.ones(posterior.dimension, bool))
    if not exchanged:
        return None
    names = [posterior.readout.names[n] for n in exchanged]
    return f"{_story(names)} allow only {' < '.join(names)}"


def model_symmetry_remedy(posterior: ModelPosterior, modes: ModeTable) -> str | None:
    """Only a model shows which of its terms are the data's, and so whether a sign matters to them."""
    bound, names = posterior.bound, posterior.readout.names
    # An `ordered` line takes whole parameters. In a hierarchy it takes the centres that the levels follow.
    can_be_ordered = np.zeros(posterior.dimension, bool)
    for parameter in bound.parameters.values():
        can_be_ordered[parameter.positions] = not parameter.declared.index
    if exchanged := [names[n] for n in _exchanged(modes, can_be_ordered)]:
        return f"{_story(exchanged)} add this line to the model: ordered {' < '.join(exchanged)}"

    values = modes.values[:, : posterior.dimension]
    changes_sign = (np.sign(values[1:]) != np.sign(values[0])).any(axis=0)
    for parameter in bound.parameters.values():
        if not changes_sign[parameter.positions].any():
            continue
        turned = values[0].copy()
        turned[parameter.positions] *= -1
        by_response = bound.pointwise_log_likelihood(np.array([values[0], turned]))
        if all(np.allclose(before, after) for before, after in by_response.values()):
            name = parameter.name
            return f"The sign of {name} makes no difference to the data. Add to its prior: where {name} > 0"
    return None


def _story(names: Sequence[str]) -> str:
    """Up to the remedy. The names are in the order that they have in the heaviest mode."""
    return (
        f"They are the same fit with {listing(names)} exchanged, so the data cannot say which is which. "
        f"If {names[0]} is the {'smaller' if len(names) == 2 else 'smallest'},"
    )


def _exchanged(modes: ModeTable, is_eligible: Bools) -> list[int]:
    """The largest and then the best separated set of parameters that trade places, the smallest first."""
    size = len(is_eligible)
    values, sd = modes.values[:, :size], modes.sd[:, :size]
    first, first_sd = values[0], sd[0]
    # takes[i, j]: in some other mode, parameter i has the value that j has in the first, and about its error.
    takes = np.abs(values[1:, :, None] - first) < _SAME_WITHIN * np.minimum(sd[1:, :, None], first_sd)
    takes = takes.any(axis=0) & is_eligible & is_eligible[:, None]
    separation = np.abs(first[:, None] - first) / np.hypot(first_sd[:, None], first_sd)
    swaps = takes & takes.T & (separation > _DISTINCT_BEYOND)
    if not swaps.any():
        return []

    def clarity(members: Ints) -> tuple[int, float]:
        between = separation[np.ix_(members, members)]
        return len(members), between[np.triu_indices(len(members), 1)].min()

    sets = [np.union1d(np.flatnonzero(partners), [n]) for n, partners in enumerate(swaps) if partners.any()]
    return sorted(max(sets, key=clarity).tolist(), key=lambda n: first[n])
