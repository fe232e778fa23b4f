"""From a posterior whose peaks are known to its numbers, by each method. This part is the same for every source."""

from dataclasses import replace

import numpy as np

from chalkfit import capacity
from chalkfit.errors import FitError, OptionError
from chalkfit.inference import policy
from chalkfit.inference.grids.automatic import on_grid, require_few_parameters
from chalkfit.inference.grids.given import on_given_axes
from chalkfit.inference.heaviest import at_heaviest_mode
from chalkfit.inference.mode.mode import Mode, UnknownMode
from chalkfit.inference.mode.propriety import follow_tails
from chalkfit.inference.mode.rounding import COARSEST_FOR_A_HESSIAN, rounding_problem
from chalkfit.inference.record import Inference, Located, Source
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS
from chalkfit.inference.samplers.sampler import Task
from chalkfit.inference.samplers.sampling import sample, sample_by_population
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

# Mass that falls off as a power no higher than 1 leaves no mean, and than 2 no variance. The powers are measured, so
# each has a margin.
_LEAST_ORDER_FOR_A_MEAN, _LEAST_ORDER_FOR_AN_SD = 1.1, 2.1
# A grid has missed a part of the posterior if a population's share below one of its quantiles is off by so many
# Monte Carlo errors.
_ERRORS_BY_CHANCE = 5


def require_possible(posterior: Posterior, settings: Settings) -> None:
    """Raises now, before the search, if the method cannot serve this posterior. It has no closed form."""
    require_room(posterior, settings)
    if settings.method == "exact":
        raise OptionError(
            "This model has no closed form that chalkfit knows: that takes a Beta prior with Binomial or Bernoulli "
            "data, a Gamma prior on a rate, or a Normal prior on a mean with known errors. "
            "Use --method grid for up to four parameters, or --method mcmc."
        )
    if settings.method == "grid":
        require_few_parameters(posterior)


def infer(located: Located[Source], settings: Settings) -> Inference[Source]:
    posterior, search = located.posterior, located.search
    found = Inference(posterior, settings.mass, search, located.mode, computed=None)
    if settings.method == "map":
        _require_mode(located)
        explored = _explored(located, settings) if isinstance(located.mode, Mode) else None
        return at_heaviest_mode(replace(found, explored=explored))

    rng = np.random.default_rng(settings.seed)
    if settings.axes is not None:
        return replace(found, computed=on_given_axes(posterior, settings.axes, settings.mass, rng))
    tails = follow_tails(posterior, search.best)
    if tails.endless:
        return replace(found, endless=tails.endless)
    if settings.method == "grid":
        found = replace(found, explored=_explored(located, settings))
        computed = _compared(on_grid(posterior, search, settings.mass, rng), found.explored, posterior)
    else:
        task = Task(posterior, search, settings.draws, policy.population_budget(posterior), rng)
        computed = sample(task, settings.mass)

    # Draws cannot show a tail that is just heavy enough, as that of a Student t with 2 degrees of freedom is.
    summaries = computed.summaries.without_moments(
        lacking_mean=np.flatnonzero(tails.orders < _LEAST_ORDER_FOR_A_MEAN),
        lacking_sd=np.flatnonzero(tails.orders < _LEAST_ORDER_FOR_AN_SD),
    )
    return at_heaviest_mode(replace(found, computed=replace(computed, summaries=summaries)))


def _require_mode(located: Located[Posterior]) -> None:
    if isinstance(located.mode, UnknownMode):
        rounding = rounding_problem(located.posterior, located.search.best, COARSEST_FOR_A_HESSIAN)
        remedy = rounding or "Leave out --method map, to sample the posterior."
        raise FitError(f"No mode can be given: {located.mode.reason}. {remedy}")


def _explored(located: Located[Posterior], settings: Settings) -> Computed | None:
    """A mode and a grid rest on the search. Where that is in doubt, a population from the prior checks it."""
    posterior = located.posterior
    is_proper = not posterior.structure.has_improper_prior.any()
    has_room = len(posterior.readout.quantities) <= capacity.QUANTITIES_WITH_DRAWS
    if not (is_proper and has_room and policy.has_a_quick_population(posterior)):
        return None
    # A seed of its own: neither method may depend on the user's.
    budget, rng = policy.population_budget(posterior, is_for_a_check=True), np.random.default_rng(0)
    task = Task(posterior, located.search, None, budget, rng)
    return None if task.is_covered else sample_by_population(task, settings.mass)


def _compared(gridded: Computed, explored: Computed | None, posterior: Posterior) -> Computed:
    """The grid, with a failure if the population has found what it has not."""
    if gridded.failure or not explored:
        return gridded
    size = posterior.dimension
    for share, quantiles in gridded.summaries.quantiles.items():
        misses = np.abs((explored.values[..., :size] < quantiles[:size]).mean(axis=(0, 1)) - share)
        if misses.max() > _ERRORS_BY_CHANCE * np.sqrt(share * (1 - share) / EFFECTIVE_DRAWS):
            name = posterior.readout.names[int(misses.argmax())]
            failure = f"The grid misses a part of the posterior, at other values of {name}. Leave out --method grid."
            return replace(gridded, failure=failure)
    return gridded


def require_room(posterior: Posterior, settings: Settings) -> None:
    count, draws = len(posterior.readout.quantities), settings.draws or 0
    if settings.method != "map" and count > capacity.QUANTITIES_WITH_DRAWS:
        raise OptionError(
            f"Counting each level, this model reports {count:,} quantities, and draws can be kept of at most "
            f"{capacity.QUANTITIES_WITH_DRAWS:,}. Define fewer derived quantities, or use --method map. "
            "For a value on every row, use chalkfit predict."
        )
    if count * draws > capacity.DRAWN_VALUES:
        raise OptionError(
            f"{draws:,} draws of {count:,} quantities pass the limit of {capacity.DRAWN_VALUES:,} values in all. "
            f"Ask for at most {capacity.DRAWN_VALUES // count:,}, or leave out --draws."
        )
