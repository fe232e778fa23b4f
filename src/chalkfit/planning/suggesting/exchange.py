"""The best set of places, by exchange: each in turn gives way to the candidate that suits the others best."""

from collections.abc import Sequence

import numpy as np

from chalkfit import progress
from chalkfit.arrays import Floats
from chalkfit.errors import FitError
from chalkfit.parallel import without_blas_threads
from chalkfit.planning.suggesting.losses import Losses

_MOST_PASSES = 8  # Two or three are usual.
# An exchange must lower the loss by this, a twentieth of a percent in an error. Less is no reason for another place.
_LEAST_GAIN = 1e-3


@without_blas_threads()
def best_places(losses: Losses, count: int) -> list[int]:
    """The numbers of so many candidates. One may be chosen several times."""
    chosen: list[int] = []
    for done in range(count):
        progress.report("Choosing the places", done / count)
        chosen.append(int(_mean_losses(losses, chosen).argmin()))
    for _ in range(_MOST_PASSES):
        before = list(chosen)
        for n in range(count):
            progress.report("Improving the places", n / count)
            others = chosen[:n] + chosen[n + 1 :]
            means = _mean_losses(losses, others)
            if means.min() < means[chosen[n]] - _LEAST_GAIN:
                chosen[n] = int(means.argmin())
        if chosen == before:
            break
    return chosen


def _mean_losses(losses: Losses, chosen: Sequence[int]) -> Floats:
    """Over the truths at which most candidates have a loss. Where one has none, it counts as the worst."""
    found = losses.with_each(chosen)
    is_finite = np.isfinite(found)
    is_usable = is_finite.mean(axis=1) > 0.5
    if not is_usable.any():
        raise FitError("The Fisher information of this model cannot be computed. Compare designs with --design.")
    worst = np.where(is_finite, found, -np.inf).max(axis=1, keepdims=True)
    return np.where(is_finite, found, worst)[is_usable].mean(axis=0)
