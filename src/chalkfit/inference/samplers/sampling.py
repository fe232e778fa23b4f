"""From the policy's choice of samplers to summarised draws."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from chalkfit.errors import FitError
from chalkfit.inference import policy
from chalkfit.inference.basins import Origin
from chalkfit.inference.policy import SamplerKind
from chalkfit.inference.samplers.independence import IndependenceSampler
from chalkfit.inference.samplers.learnt_proposals import LearntProposalSampler
from chalkfit.inference.samplers.lines import mass_beyond
from chalkfit.inference.samplers.mixing import is_enough
from chalkfit.inference.samplers.nuts import CarefulNutsSampler, NutsSampler
from chalkfit.inference.samplers.population.sampler import PopulationSampler
from chalkfit.inference.samplers.sampler import Draws, GaveUp, Obstacle, Sampler, Task, sample_until_enough
from chalkfit.inference.samplers.skewed_proposals import SkewedProposalSampler
from chalkfit.inference.summaries import Computed, summarise_draws

# Draws have missed a region if this share of the posterior lies beyond all of them in some coordinate.
_MOST_MISSED = 0.01


def _hamiltonian_sampler(task: Task) -> Sampler:
    """Only models that solve equations load it."""
    from chalkfit.inference.samplers.hamiltonian.sampler import HamiltonianSampler

    return HamiltonianSampler(task)


SAMPLERS: dict[SamplerKind, Callable[[Task], Sampler]] = {
    SamplerKind.INDEPENDENCE: IndependenceSampler,
    SamplerKind.SKEWED_PROPOSALS: SkewedProposalSampler,
    SamplerKind.LEARNT_PROPOSALS: LearntProposalSampler,
    SamplerKind.NUTS: NutsSampler,
    SamplerKind.CAREFUL_NUTS: CarefulNutsSampler,
    SamplerKind.HAMILTONIAN: _hamiltonian_sampler,
    SamplerKind.POPULATION: PopulationSampler,
}


def sample(task: Task, mass: float) -> Computed:
    """By the first sampler that does well. If none does, the checks judge the draws of the one that came nearest."""
    tried, obstacles = [], set()
    for kind in policy.samplers_for(task):
        try:
            sampler = SAMPLERS[kind](task)
            draws = sample_until_enough(sampler)
        except GaveUp as gave_up:
            obstacles.add(gave_up.obstacle)
            continue
        if _is_good(_with_coverage(sampler, draws)):
            return _summarised(sampler, draws, mass)
        if draws.failure and task.origin is not Origin.PEAKS:
            # Walkers from afar have signs of more than they could cover. Chains from one peak would not do better.
            return _summarised(sampler, draws, mass)
        tried.append((sampler, draws))
    if not tried:
        raise _no_sampler(task, obstacles)
    # The survey may have come after some of the draws.
    judged = [(sampler, _with_coverage(sampler, draws)) for sampler, draws in tried]
    return _summarised(*max(judged, key=lambda outcome: _merit(outcome[1])), mass)


def sample_by_population(task: Task, mass: float) -> Computed | None:
    """None unless the draws are enough."""
    if not task.survey:
        return None
    sampler = PopulationSampler(task)
    draws = sample_until_enough(sampler)
    return _summarised(sampler, draws, mass) if _is_good(draws) else None


def _with_coverage(sampler: Sampler, draws: Draws) -> Draws:
    """With a failure if there is mass that the draws do not reach."""
    task, posterior = sampler.task, sampler.task.posterior
    points = draws.points.reshape(-1, posterior.dimension)
    missed = np.zeros(posterior.dimension)
    if task.origin and task.survey and not isinstance(sampler, PopulationSampler):
        walkers = task.survey.points
        missed = ((walkers < points.min(axis=0)) | (walkers > points.max(axis=0))).mean(axis=0)
    has_only_peaks = task.origin is Origin.PEAKS or not policy.can_be_explored(posterior)
    is_unsurveyed_series = posterior.structure.has_series and not task.origin
    may_have_plateau = posterior.structure.has_series or not posterior.structure.is_regression
    if is_unsurveyed_series or (has_only_peaks and may_have_plateau):
        missed = np.maximum(missed, mass_beyond(posterior, task.shape, points))
    if draws.failure or missed.max() < _MOST_MISSED:
        return draws
    name = task.posterior.readout.names[int(missed.argmax())]
    failure = (
        f"The draws miss about {missed.max():.0%} of the posterior, which lies at other values of {name}. "
        f"If you know which values are right, narrow the prior of {name}."
    )
    return replace(draws, failure=failure)


def _is_good(draws: Draws) -> bool:
    return is_enough(draws.mixing) and not draws.divergences and not draws.failure


def _merit(draws: Draws) -> tuple[bool, bool, int]:
    return not draws.failure, is_enough(draws.mixing), -draws.divergences


def _summarised(sampler: Sampler, draws: Draws, mass: float) -> Computed:
    posterior = sampler.task.posterior
    has_evidence = posterior.is_normalised and is_enough(draws.mixing)
    return Computed(
        "mcmc",
        draws.description,
        summarise_draws(draws.values, posterior.readout.quantities, mass),
        draws.points,
        draws.values,
        sampler.evidence(draws) if has_evidence else None,
        draws.mixing,
        draws.statistics,
        draws.failure,
        sampler=sampler.name,
        origin=sampler.task.origin,
    )


def _no_sampler(task: Task, obstacles: Iterable[Obstacle]) -> FitError:
    place = task.posterior.readout.describe(task.shape.centre)
    if Obstacle.STAN_DISAGREES in obstacles:
        return FitError(
            f"Stan cannot reproduce this model's density or gradient near {place}. "
            "This can happen where a formula overflows. Rescale it, or use --method map, which does not need Stan."
        )
    return FitError(
        f"The posterior could not be sampled: its density is zero or jagged almost everywhere around {place}. "
        "Give the parameters bounds within which it is defined, or use --method map."
    )
