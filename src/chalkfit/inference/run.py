"""The path from a posterior to its numbers, for each method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit import limits
from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.errors import FitError, OptionError
from chalkfit.inference.exact.closed_forms import ClosedForm
from chalkfit.inference.exact.conjugate import closed_form
from chalkfit.inference.grids.automatic import on_grid, require_few_parameters
from chalkfit.inference.grids.given import on_given_axes
from chalkfit.inference.mode.hierarchy import hierarchy_mode, tune
from chalkfit.inference.mode.mode import Mode, NoMode, UnknownMode, find_mode
from chalkfit.inference.mode.propriety import follow_tails
from chalkfit.inference.mode.rounding import COARSEST_FOR_A_HESSIAN, rounding_problem
from chalkfit.inference.mode.search import Search, find_peaks, missed_weight
from chalkfit.inference.plateaus import Plateau, missed_plateau
from chalkfit.inference.reference import reference_summaries
from chalkfit.inference.samplers.choice import draw
from chalkfit.inference.samplers.mixing import is_enough
from chalkfit.inference.summaries import Computed, Summaries
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.settings import Settings

_MOST_FOR_A_RESCUE = 3  # parameters; with more, a grid that has any chance takes too long
_LONGEST_LOG_STEP = 0.5  # so that a bounded parameter, moved by its error, stays within its bounds


@dataclass(frozen=True)
class Inference:
    """Everything that was computed, for the checks to judge."""

    posterior: Posterior
    level: float
    search: Search
    mode: Mode | NoMode
    computed: Computed | None  # None under the method "map", and for an improper posterior
    endless: str | None = None  # where an improper posterior's mass never runs out
    plateau: Plateau | None = None  # mass that the draws have missed

    @property
    def bound(self) -> BoundModel | None:
        return self.posterior.bound if isinstance(self.posterior, ModelPosterior) else None

    @cached_property
    def truth(self) -> Summaries | None:
        """The posterior's quantiles, from a quick extra computation if only the mode was asked for."""
        if self.computed or self.endless:
            return self.computed.summaries if self.computed else None
        return reference_summaries(self.posterior, self.search, self.level)


# Searches and grids reach where numbers overflow, and every step checks for that itself.
@np.errstate(all="ignore")
def infer(posterior: Posterior, settings: Settings) -> Inference:
    method, level, axes, rng = settings.method, settings.level, settings.axes, np.random.default_rng(settings.seed)
    _require_room(posterior, settings)
    if method in ("auto", "exact") and (form := closed_form(posterior)):
        return _in_closed_form(posterior, form, level, rng)
    if method == "exact":
        raise OptionError(
            "This model has no closed form that chalkfit knows: that takes a Beta prior with Binomial or Bernoulli "
            "data, a Gamma prior on a rate, or a Normal prior on a mean with known errors. "
            "Use --method grid for up to four parameters, or --method mcmc."
        )
    if method == "grid":
        require_few_parameters(posterior)

    posterior, search, mode = _locate(posterior)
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
    plateau = missed_plateau(posterior, computed)
    can_rescue = method == "auto" and posterior.dimension <= _MOST_FOR_A_RESCUE
    if can_rescue and (plateau or _is_in_doubt(computed, search)):
        gridded = on_grid(posterior, search, level, rng, is_brief=True)
        computed, plateau = (computed, plateau) if gridded.failure else (gridded, None)
    # Draws cannot show a tail that is just heavy enough, as that of a Student t with 2 degrees of freedom is.
    computed.summaries.mean[np.flatnonzero(tails.orders < 1.1)] = np.nan
    computed.summaries.sd[np.flatnonzero(tails.orders < 2.1)] = np.nan
    return Inference(posterior, level, search, mode, computed, plateau=plateau)


def _require_room(posterior: Posterior, settings: Settings) -> None:
    count, draws = len(posterior.quantities), settings.draws or 0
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


def _in_closed_form(posterior: Posterior, form: ClosedForm, level: float, rng: np.random.Generator) -> Inference:
    assert isinstance(posterior, ModelPosterior)
    posterior = posterior.shifted_to(*form.moments) or posterior
    computed = form.computed(posterior, level, rng)
    return Inference(posterior, level, form.peak(posterior), form.mode(posterior), computed)


def _is_in_doubt(computed: Computed, search: Search) -> bool:
    """Whether chains have gone badly, or have stayed away from a peak."""
    assert computed.mixing
    points = computed.points.reshape(-1, computed.points.shape[-1])
    has_diverged = "diverging" in computed.statistics and bool(computed.statistics["diverging"].any())
    return has_diverged or not is_enough(computed.mixing) or missed_weight(search.peaks, points) > 0


def _locate(posterior: Posterior) -> tuple[Posterior, Search, Mode | NoMode]:
    """The posterior may come back in other coordinates."""
    if not isinstance(posterior, ModelPosterior):
        from chalkfit.inference.sources.foreign import explore

        return posterior, *explore(posterior)
    posterior.require_information()
    posterior, search = _search(posterior)
    centre, sd = search.best.centre, search.best.sd
    peak = posterior.parameters(centre[None])
    sd = np.where(posterior.sides > 0, np.minimum(sd, _LONGEST_LOG_STEP), sd) * posterior.coordinates.stretch(centre)
    if shifted := posterior.shifted_to(peak[0], sd):
        posterior, search = _search(shifted, known=shifted.free(peak))
    locate_mode = hierarchy_mode if posterior.is_hierarchical else find_mode
    return posterior, search, locate_mode(posterior, search)


def _search(posterior: ModelPosterior, known: Floats | None = None) -> tuple[ModelPosterior, Search]:
    return tune(posterior) if posterior.is_hierarchical else (posterior, find_peaks(posterior, known))
