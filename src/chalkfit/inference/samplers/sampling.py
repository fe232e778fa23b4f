"""From the policy's choice of samplers to summarised draws."""

from contextlib import suppress

import numpy as np

from chalkfit.errors import FitError
from chalkfit.inference import policy
from chalkfit.inference.evidence import Evidence, bridge_evidence
from chalkfit.inference.mode.gaussian import tamed
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.policy import SamplerKind
from chalkfit.inference.samplers.ensemble import EnsembleSampler
from chalkfit.inference.samplers.independence import IndependenceSampler
from chalkfit.inference.samplers.mixing import is_enough
from chalkfit.inference.samplers.nuts import NutsSampler
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Sampler, Task, sample_until_enough
from chalkfit.inference.summaries import Computed, summarise_draws
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

SAMPLERS: dict[SamplerKind, type[Sampler]] = {
    SamplerKind.INDEPENDENCE: IndependenceSampler,
    SamplerKind.NUTS: NutsSampler,
    SamplerKind.ENSEMBLE: EnsembleSampler,
}


def sample(posterior: Posterior, search: Search, settings: Settings, rng: np.random.Generator) -> Computed:
    task = Task(posterior, search, tamed(posterior, search.best), settings.draws, rng)
    kind, draws = _first_to_succeed(task)
    return Computed(
        "mcmc",
        draws.description,
        summarise_draws(draws.values, posterior.readout.quantities, settings.mass),
        draws.points,
        draws.values,
        _evidence(task, draws),
        draws.mixing,
        draws.statistics,
        sampler=SAMPLERS[kind].name,
    )


def _first_to_succeed(task: Task) -> tuple[SamplerKind, Draws]:
    for kind in policy.samplers_for(task):
        with suppress(GaveUp):
            draws = sample_until_enough(SAMPLERS[kind](task))
            if not policy.hands_over(kind, task.posterior, draws):
                return kind, draws
    # An ensemble never gives up, so this is a posterior too large for one, on which NUTS did.
    place = task.posterior.readout.describe(task.shape.centre)
    raise FitError(
        f"Stan cannot reproduce this model's density or gradient near {place}. "
        "This can happen where a formula overflows. Rescale it, or use --method map, which does not need Stan."
    )


def _evidence(task: Task, draws: Draws) -> Evidence | None:
    posterior = task.posterior
    if not (posterior.is_normalised and is_enough(draws.mixing)):
        return None
    if draws.evidence:
        return draws.evidence
    typical_effective = np.nanmedian(draws.mixing.bulk[: posterior.dimension])
    effective_share = min(1, typical_effective / draws.points[..., 0].size)
    return bridge_evidence(posterior, task.shape, draws.points, effective_share, task.rng)
