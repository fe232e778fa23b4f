"""What the samplers that follow the gradient share: where their chains start, and the evidence from their draws."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.inference.evidence import Evidence, bridge_evidence
from chalkfit.inference.mode.gaussian import draws_near
from chalkfit.inference.samplers.sampler import Draws, Task


def starts_at_peak(task: Task, count: int) -> Floats:
    return draws_near(task.posterior, task.shape, task.rng, count)


def evidence_of_chains(task: Task, draws: Draws) -> Evidence | None:
    typical_effective = np.nanmedian(draws.mixing.bulk[: task.posterior.dimension])
    effective_share = min(1, typical_effective / draws.points[..., 0].size)
    return bridge_evidence(task.posterior, task.shape, draws.points, effective_share, task.rng)
