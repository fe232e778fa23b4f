"""What the samplers that follow the gradient share: where their chains start, and the evidence from their draws."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.evidence import Evidence, bridge_evidence
from chalkfit.inference.samplers.sampler import Draws, Task

# A Gaussian's draws lie below its top by half the dimension on average. A start that is lower by twice that, and this
# much more, is pulled halfway in, at most so often.
_TOO_LOW, _MOST_HALVINGS = 5, 30


def starts_at_peak(task: Task, count: int) -> Floats:
    """Draws from the peak's Gaussian."""
    posterior, shape = task.posterior, task.shape
    offsets = task.rng.standard_normal((count, posterior.dimension)) @ shape.root.T
    for _ in range(_MOST_HALVINGS):
        is_low = posterior.log_density(shape.centre + offsets) < shape.value - posterior.dimension - _TOO_LOW
        if not is_low.any():
            break
        offsets[is_low] /= 2
    return shape.centre + offsets


def evidence_of_chains(task: Task, draws: Draws) -> Evidence | None:
    typical_effective = np.nanmedian(draws.mixing.bulk[: task.posterior.dimension])
    effective_share = min(1, typical_effective / draws.points[..., 0].size)
    return bridge_evidence(task.posterior, task.shape, draws.points, effective_share, task.rng)
