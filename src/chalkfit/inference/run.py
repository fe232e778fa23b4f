"""The path from a posterior to its numbers, for each method."""

from collections.abc import Callable

import numpy as np

from chalkfit import limits
from chalkfit.errors import FitError, OptionError
from chalkfit.inference.grids.automatic import on_grid, require_few_parameters
from chalkfit.inference.grids.given import on_given_axes
from chalkfit.inference.mode.mode import UnknownMode
from chalkfit.inference.mode.propriety import follow_tails
from chalkfit.inference.mode.rounding import COARSEST_FOR_A_HESSIAN, rounding_problem
from chalkfit.inference.mode.search import Search, missed_weight
from chalkfit.inference.plateaus import Plateau
from chalkfit.inference.record import Inference, Located, Source
from chalkfit.inference.samplers.choice import draw
from chalkfit.inference.samplers.mixing import is_enough
from chalkfit.inference.summaries import Computed
from chalkfit.posterior import Posterior
from chalkfit.settings import Settings

_MOST_FOR_A_RESCUE = 3  # parameters; with more, a grid that has any chance takes too long


def require_possible(posterior: Posterior, settings: Settings) -> None:
    """Raises now, before the search, if the method cannot serve a posterior that has no closed form."""
    require_room(posterior, settings)
    if settings.method == "exact":
        raise OptionError(
            "This model has no closed form that chalkfit knows: that takes a Beta prior with Binomial or Bernoulli "
            "data, a Gamma prior on a rate, or a Normal prior on a mean with known errors. "
            "Use --method grid for up to four parameters, or --method mcmc."
        )
    if settings.method == "grid":
        require_few_parameters(posterior)


def infer(
    located: Located[Source], settings: Settings, find_plateau: Callable[[Computed], Plateau | None] = lambda _: None
) -> Inference[Source]:
    posterior, search, mode = located.posterior, located.search, located.mode
    method, level, axes, rng = settings.method, settings.level, settings.axes, np.random.default_rng(settings.seed)
    if method == "map" and isinstance(mode, UnknownMode):
        rounding = rounding_problem(posterior, search.best, COARSEST_FOR_A_HESSIAN)
        remedy = rounding or "Leave out --method map, to sample the posterior."
        raise FitError(f"No mode can be given: {mode.reason}. {remedy}")
    if method == "map":
        return Inference(posterior, level, search, mode, None)

    if axes is not None:
        return Inference(posterior, level, search, mode, on_given_axes(posterior, axes, level, rng))
    tails = follow_tails(posterior, search.best)
    if tails.endless:
        return Inference(posterior, level, search, mode, None, tails.endless)
    computed = on_grid(posterior, search, level, rng) if method == "grid" else draw(posterior, search, settings, rng)
    plateau = find_plateau(computed)
    can_rescue = method == "auto" and posterior.dimension <= _MOST_FOR_A_RESCUE
    if can_rescue and (plateau or _is_in_doubt(computed, search)):
        gridded = on_grid(posterior, search, level, rng, is_brief=True)
        computed, plateau = (computed, plateau) if gridded.failure else (gridded, None)
    # Draws cannot show a tail that is just heavy enough, as that of a Student t with 2 degrees of freedom is.
    computed.summaries.mean[np.flatnonzero(tails.orders < 1.1)] = np.nan
    computed.summaries.sd[np.flatnonzero(tails.orders < 2.1)] = np.nan
    return Inference(posterior, level, search, mode, computed, plateau=plateau)


def require_room(posterior: Posterior, settings: Settings) -> None:
    count, draws = len(posterior.readout.quantities), settings.draws or 0
    if settings.method != "map" and count > limits.QUANTITIES_WITH_DRAWS:
        raise OptionError(
            f"Counting each level, this model reports {count:,} quantities, and draws can be kept of at most "
            f"{limits.QUANTITIES_WITH_DRAWS:,}. Define fewer derived quantities, or use --method map. "
            "For a value on every row, use chalkfit predict."
        )
    if count * draws > limits.DRAWN_VALUES:
        raise OptionError(
            f"{draws:,} draws of {count:,} quantities pass the limit of {limits.DRAWN_VALUES:,} values in all. "
            f"Ask for at most {limits.DRAWN_VALUES // count:,}, or leave out --draws."
        )


def _is_in_doubt(computed: Computed, search: Search) -> bool:
    """Whether chains have gone badly, or have stayed away from a peak."""
    assert computed.mixing
    points = computed.points.reshape(-1, computed.points.shape[-1])
    has_diverged = "diverging" in computed.statistics and bool(computed.statistics["diverging"].any())
    return has_diverged or not is_enough(computed.mixing) or missed_weight(search.peaks, points) > 0
