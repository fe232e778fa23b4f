"""`ordered` cuts the joint prior off without rescaling it. A new fold's own prior is what is left, rescaled."""

import itertools

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.bound import BoundParameter
from chalkfit.comparison.integration.elimination import summing
from chalkfit.comparison.ownership import SHARED, Ownership

# The share of these that are in order is unbiased, as a draw's weight needs, and at one half it is good to 7%.
_TRIALS = 200


def log_chances_of_order(ownership: Ownership, chosen: Ints, draws: Floats, rng: np.random.Generator) -> Floats | float:
    """Chosen folds × draws: the log probability that the priors alone put the fold's own parameters in order."""
    bound = ownership.bound
    pairs = [
        (bound.parameters[low].positions, bound.parameters[high].positions)
        for names in bound.model.orderings
        for low, high in itertools.pairwise(names)
        if np.isin(ownership.owner[bound.parameters[high].positions], chosen).any()
    ]
    if not pairs:
        return 0.0
    low, high = (np.concatenate(side) for side in zip(*pairs, strict=True))
    # The greater of two is bounded by the lesser, so it belongs to a fold whenever the lesser does.
    to_folds = summing(ownership.owner[high], ownership.left_out.count)[chosen]
    redrawn = _behind_the_order(ownership)
    trial, successes = draws.copy(), np.zeros((len(chosen), len(draws)))
    for _ in range(_TRIALS):
        for parameter in redrawn:
            shape = (len(draws), len(parameter.positions))
            values = parameter.prior.draw(rng, shape, bound.valuation(trial, shape[1]))
            is_own = ownership.owner[parameter.positions] != SHARED
            trial[:, parameter.positions[is_own]] = values[:, is_own]
        successes += to_folds @ (trial[:, low] >= trial[:, high]).T == 0
    # Half a success keeps the density finite where the order is very rare.
    return np.log(np.maximum(successes, 0.5) / _TRIALS)


def _behind_the_order(ownership: Ownership) -> list[BoundParameter]:
    """The own parameters that are ordered or that their priors use, each after those above it."""
    model = ownership.bound.model
    needed = {name for names in model.orderings for name in names}
    for name, parameter in reversed(list(model.parameters.items())):
        if name in needed:
            needed.update(parameter.parents)
    return [parameter for parameter in ownership.own_parameters if parameter.name in needed]
