"""From a posterior whose peaks are known to its numbers, by each method. This part is the same for every source."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chalkfit import capacity
from chalkfit.errors import FitError, OptionError
from chalkfit.inference import policy
from chalkfit.inference.grids.automatic import on_grid, require_few_parameters
from chalkfit.inference.grids.given import on_given_axes
from chalkfit.inference.mode.mode import UnknownMode
from chalkfit.inference.mode.peaks import Search, missed_weight
from chalkfit.inference.mode.propriety import follow_tails
from chalkfit.inference.mode.rounding import COARSEST_FOR_A_HESSIAN, rounding_problem
from chalkfit.inference.plateaus import Plateau
from chalkfit.inference.record import Inference, Located, Source
from chalkfit.inference.samplers.mixing import is_enough
from chalkfit.inference.samplers.sampling import sample
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

# Mass that falls off as a power no higher than 1 leaves no mean, and than 2 no variance. The powers are measured, so
# each has a margin.
_LEAST_ORDER_FOR_A_MEAN, _LEAST_ORDER_FOR_AN_SD = 1.1, 2.1

# Looks for mass that these draws have missed, where the source of the posterior allows that.
FindPlateau = Callable[[Computed], Plateau | None]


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


def infer(located: Located[Source], settings: Settings, find_plateau: FindPlateau | None = None) -> Inference[Source]:
    posterior, search, mode = located.posterior, located.search, located.mode
    mode_only = Inference(posterior, settings.mass, search, mode, computed=None)
    if settings.method == "map":
        _require_mode(located)
        return mode_only

    rng = np.random.default_rng(settings.seed)
    if settings.axes is not None:
        return replace(mode_only, computed=on_given_axes(posterior, settings.axes, settings.mass, rng))
    tails = follow_tails(posterior, search.best)
    if tails.endless:
        return replace(mode_only, endless=tails.endless)
    if settings.method == "grid":
        computed, plateau = on_grid(posterior, search, settings.mass, rng), None
    else:
        computed, plateau = _sample_or_fall_back(located, settings, find_plateau, rng)

    # Draws cannot show a tail that is just heavy enough, as that of a Student t with 2 degrees of freedom is.
    summaries = computed.summaries.without_moments(
        lacking_mean=np.flatnonzero(tails.orders < _LEAST_ORDER_FOR_A_MEAN),
        lacking_sd=np.flatnonzero(tails.orders < _LEAST_ORDER_FOR_AN_SD),
    )
    return replace(mode_only, computed=replace(computed, summaries=summaries), plateau=plateau)


def _require_mode(located: Located[Posterior]) -> None:
    if isinstance(located.mode, UnknownMode):
        rounding = rounding_problem(located.posterior, located.search.best, COARSEST_FOR_A_HESSIAN)
        remedy = rounding or "Leave out --method map, to sample the posterior."
        raise FitError(f"No mode can be given: {located.mode.reason}. {remedy}")


def _sample_or_fall_back(
    located: Located[Posterior], settings: Settings, find_plateau: FindPlateau | None, rng: np.random.Generator
) -> tuple[Computed, Plateau | None]:
    posterior, search = located.posterior, located.search
    sampled = sample(posterior, search, settings, rng)
    plateau = find_plateau(sampled) if find_plateau else None
    if policy.may_fall_back_on_a_grid(settings.method, posterior) and (plateau or _is_in_doubt(sampled, search)):
        gridded = on_grid(posterior, search, settings.mass, rng, is_brief=True)
        if not gridded.failure:
            return gridded, None
    return sampled, plateau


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


def _is_in_doubt(computed: Computed, search: Search) -> bool:
    """Whether chains have gone badly, or have stayed away from a peak."""
    assert computed.mixing
    points = computed.points.reshape(-1, computed.points.shape[-1])
    has_diverged = "diverging" in computed.statistics and bool(computed.statistics["diverging"].any())
    return has_diverged or not is_enough(computed.mixing) or missed_weight(search.peaks, points) > 0
