"""The path from a model's posterior to its numbers: a closed form if it has one, or else that of every posterior.

What only hidden values or equations need is imported by the models that have them.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.hidden import hidden_parameters
from chalkfit.binding.jeffreys import jeffreys_parameters
from chalkfit.errors import FitError, listing
from chalkfit.inference.exact.closed_forms import ClosedForm
from chalkfit.inference.exact.conjugate import closed_form
from chalkfit.inference.grids.around import with_axes_in_windows
from chalkfit.inference.mode.hierarchy import hierarchy_mode, tune
from chalkfit.inference.mode.mode import peaks_and_mode
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.search import find_peaks
from chalkfit.inference.record import Inference, Located
from chalkfit.inference.run import infer, require_possible, require_room
from chalkfit.inference.sources.circles import locate_on_circles
from chalkfit.posterior import ModelPosterior
from chalkfit.scaling import unit_diagonal
from chalkfit.settings import Settings

# So that a bounded parameter, moved by its error, stays within its bounds.
_LONGEST_LOG_STEP = 0.5
# An information matrix counts as singular if, at all of so many points, an eigenvalue is no more than rounding.
_POINTS_TRIED, _ROUNDING = 30, 1e-14


# Searches and grids reach where numbers overflow, and every step checks for that itself.
@np.errstate(all="ignore")
def infer_model(posterior: ModelPosterior, settings: Settings) -> Inference[ModelPosterior]:
    if posterior.bound.model.solves:
        from chalkfit.inference.sources.solving import infer_precisely

        return infer_precisely(posterior, settings, _by_best_method)
    return _by_best_method(posterior, settings)


def _by_best_method(posterior: ModelPosterior, settings: Settings) -> Inference[ModelPosterior]:
    if settings.method in ("auto", "exact") and (form := closed_form(posterior)):
        return _in_closed_form(posterior, form, settings)
    if hidden_parameters(posterior.bound.model):
        return _with_hidden_values(posterior, settings)
    return _by_search(posterior, settings)


def _with_hidden_values(posterior: ModelPosterior, settings: Settings) -> Inference[ModelPosterior]:
    from chalkfit.inference.sources.hidden import NO_JOINT_MODE, infer_integrated, integrated

    if shared := integrated(posterior):
        require_room(posterior, settings)
        return infer_integrated(posterior, shared, settings, _by_search)
    if settings.method == "map":
        raise FitError(
            f"No mode can be given: {NO_JOINT_MODE.reason}. Leave out --method map, to sample the posterior."
        )
    return _by_search(posterior, settings)


def _by_search(posterior: ModelPosterior, settings: Settings) -> Inference[ModelPosterior]:
    require_possible(posterior, settings)
    _require_information(posterior)
    located = locate_on_circles(posterior, _locate, settings.axes)
    settings = with_axes_in_windows(settings, located.posterior.bound)
    if located.posterior.bound.model.mechanisms:
        from chalkfit.inference.sources.solving import infer_roughly

        return infer_roughly(located, settings)
    return infer(located, settings)


def _in_closed_form(posterior: ModelPosterior, form: ClosedForm, settings: Settings) -> Inference[ModelPosterior]:
    require_room(posterior, settings)
    posterior = posterior.shifted_to(*form.moments) or posterior
    computed = form.computed(posterior, settings.mass, np.random.default_rng(settings.seed))
    return Inference(posterior, settings.mass, form.peak(posterior), form.mode(posterior), computed)


def _require_information(posterior: ModelPosterior) -> None:
    """Raises if a Jeffreys prior is zero everywhere, because the data cannot tell its parameters apart."""
    bound = posterior.bound
    if not (declared := jeffreys_parameters(bound.model)):
        return
    points = posterior.guide.starts(np.random.default_rng(0), _POINTS_TRIED)
    own = np.concatenate([bound.layout.positions[parameter.name] for parameter in declared])
    information = posterior.likelihood_curvature(points)[:, own][:, :, own]
    scaled, _ = unit_diagonal(information, unit_if_flat=np.nan)
    usable = scaled[np.isfinite(scaled).all(axis=(1, 2))]
    if len(usable) and np.linalg.eigvalsh(usable)[:, 0].max() < _ROUNDING:
        names = listing(parameter.name for parameter in declared)
        message = f"{names} cannot share a Jeffreys prior: the data measure only a combination of them. Remove one."
        raise bound.model.source.error(declared[-1].span, message)


def _locate(posterior: ModelPosterior, known: Floats | None = None) -> Located[ModelPosterior]:
    posterior, search = _search(posterior, known)
    centre, sd = search.best.centre, search.best.sd
    peak = posterior.readout.parameters(centre[None])
    steps = np.where(posterior.structure.sides > 0, np.minimum(sd, _LONGEST_LOG_STEP), sd)
    errors = steps * posterior.coordinates.stretch(centre)
    if shifted := posterior.shifted_to(peak[0], errors):
        posterior, search = _search(shifted, known=shifted.readout.free(peak))
    if hidden_parameters(posterior.bound.model):
        from chalkfit.inference.sources.hidden import NO_JOINT_MODE

        return Located(posterior, search, NO_JOINT_MODE)
    if posterior.is_hierarchical:
        return Located(posterior, search, hierarchy_mode(posterior, search))
    return Located(posterior, *peaks_and_mode(posterior, search))


def _search(posterior: ModelPosterior, known: Floats | None = None) -> tuple[ModelPosterior, Search]:
    if hidden_parameters(posterior.bound.model):
        from chalkfit.inference.sources.hidden import start_near_measurements

        return tune(posterior, start_near_measurements(posterior))
    return tune(posterior) if posterior.is_hierarchical else (posterior, find_peaks(posterior, known))
