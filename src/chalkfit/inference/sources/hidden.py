"""The path for a model with hidden values: integrate them out, infer the rest, and then draw them given each draw.

The mode of the joint density is no estimate here. Each hidden value is fitted to its own row's noise, and that biases
the shared parameters by an amount that more rows do not reduce.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from chalkfit import capacity, progress
from chalkfit.arrays import Floats, Ints
from chalkfit.binding.as_columns import by_table_row, prior_as_likelihood, rebound, without_hidden_parameters
from chalkfit.binding.hidden import hidden_parameters, measurements_of, ties_rows_together
from chalkfit.errors import FitError
from chalkfit.inference import policy
from chalkfit.inference.mode.gaussian import Curvature, Gaussian
from chalkfit.inference.mode.hierarchy import tune
from chalkfit.inference.mode.mode import UnknownMode
from chalkfit.inference.mode.peaks import Search
from chalkfit.inference.mode.search import find_peaks
from chalkfit.inference.record import Inference
from chalkfit.inference.samplers.mixing import Mixing
from chalkfit.inference.settling import settled
from chalkfit.inference.summaries import SPARE_VALUES, Computed, Summaries, summarise_draws
from chalkfit.language import DataColumn
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.integrated.posterior import IntegratedPosterior, hidden_part
from chalkfit.posterior.of_model.starts import typical_values
from chalkfit.settings import FEWEST_DRAWS, Settings

Infer = Callable[[ModelPosterior, Settings], Inference[ModelPosterior]]

NO_JOINT_MODE = UnknownMode(
    "these hidden values cannot be integrated out, and they bias the joint density's highest point"
)

# The panels with which each row's quadrature begins, in the first fit and in any later one.
_FINENESSES = (1, 6, 36)
# At so many points of the posterior it is compared with one that is so many times as fine.
_POINTS_COMPARED, _FINER = 6, 24
# By how much they may differ in the log density. A tilt of this size moves an estimate by a twentieth of its error.
_TOLERANCE = 0.1


def integrated(whole: ModelPosterior) -> IntegratedPosterior | None:
    """None where sampling the joint density is the only way, or the better one."""
    # A quadrature would solve each row's equations dozens of times.
    if whole.bound.model.solves or not (part := hidden_part(whole.bound)):
        return None
    posterior = IntegratedPosterior(part)
    is_suited = part.has_closed_form or policy.suits_quadrature(posterior.dimension, posterior.is_hierarchical)
    return posterior if is_suited else None


def infer_integrated(
    whole: ModelPosterior, posterior: IntegratedPosterior, settings: Settings, infer: Infer
) -> Inference[ModelPosterior]:
    """The inference on `whole`, with that on the shared parameters as its `integrated`."""
    for fineness in _FINENESSES:
        shared = settled(infer(posterior.with_fineness(fineness), settings))
        if _is_fine_enough(shared, fineness):
            return _completed(whole, shared, settings)
    hidden = posterior.part.parameter.declared
    raise whole.bound.model.source.error(
        hidden.span,
        f"the likelihood changes too sharply with {hidden.name} for that to be integrated out. "
        "Check the units of its errors, and give it a prior that covers only the values that are possible.",
        FitError,
    )


def _as_integrated(inference: Inference[ModelPosterior]) -> IntegratedPosterior:
    assert isinstance(inference.posterior, IntegratedPosterior)
    return inference.posterior


def _is_fine_enough(shared: Inference[ModelPosterior], fineness: int) -> bool:
    """A feature of the curve that is much narrower than the error in x can pass between the nodes unseen."""
    posterior = _as_integrated(shared)
    if posterior.part.has_closed_form or shared.endless:
        return True
    points = shared.search.best.centre[None]
    if shared.computed:
        draws = shared.computed.points.reshape(-1, posterior.dimension)
        points = draws[:: math.ceil(len(draws) / _POINTS_COMPARED)]
    finer = posterior.with_fineness(_FINER * fineness)
    return bool(np.abs(finer.log_density(points) - posterior.log_density(points)).max() < _TOLERANCE)


def _completed(
    whole: ModelPosterior, shared: Inference[ModelPosterior], settings: Settings
) -> Inference[ModelPosterior]:
    posterior = _as_integrated(shared)
    if windows := posterior.bound.windows:
        whole = ModelPosterior.of(replace(whole.bound, windows=windows))
    rng = np.random.default_rng([settings.seed, 1])
    computed = shared.computed and _with_hidden_draws(whole, posterior, shared.computed, settings, rng)
    # A stand-in for the peak, without any spread: the search and the mode are those of `shared`.
    peak = shared.search.best
    centre = np.full(whole.dimension, np.nan)
    if np.isfinite(peak.value):
        centre = whole.readout.free(_parameters(whole, posterior, peak.centre[None], rng))[0]
    search = Search.of_one_climb(Gaussian(centre, np.empty((len(centre), 0)), peak.value, Curvature.ROUGH))
    return Inference(whole, shared.mass, search, NO_JOINT_MODE, computed, shared.endless, integrated=shared)


def draws_around_peak(inference: Inference[ModelPosterior], count: int) -> Floats:
    """Every parameter, for a check on an integrated fit without draws. The shared ones are the peak's Gaussian."""
    shared, rng = inference.of_shared, np.random.default_rng(0)
    posterior, peak = _as_integrated(shared), shared.search.best
    points = peak.centre + rng.standard_normal((count, peak.root.shape[1])) @ peak.root.T
    return _parameters(inference.posterior, posterior, points, rng)


def start_near_measurements(whole: ModelPosterior) -> Floats | None:
    """A point from which to climb the joint density, if every hidden parameter is measured.

    The shared parameters are searched for with those measurements taken as exact, which is quick.
    """
    bound, model = whole.bound, whole.bound.model
    hidden = hidden_parameters(model)
    measurements = [measurements_of(model, own) for own in hidden]
    measuring = [likelihood for own in measurements for likelihood in own]
    others = tuple(likelihood for likelihood in model.likelihoods if likelihood not in measuring)
    if not (all(measurements) and others) or any(ties_rows_together(model, own) for own in hidden):
        return None
    parameters = typical_values(bound)
    values = {}
    for own, (measurement, *_) in zip(hidden, measurements, strict=True):
        positions, seen = bound.layout.positions[own.name], bound.observations[model.likelihoods.index(measurement)]
        values[own.name] = by_table_row(bound, own, parameters[positions])
        lower, upper = bound.quantities[positions[0]].range
        is_possible = (lower < seen.values) & (seen.values < upper)
        values[own.name][seen.rows[is_possible]] = seen.values[is_possible]
        parameters[positions] = values[own.name][bound.layout.row_of_each_level(own.index, [], own.span)]

    columns = [DataColumn(own.name, own.name, own.unit, own.span) for own in hidden]
    priors = tuple(prior_as_likelihood(own) for own in hidden if own.parents)
    exact = rebound(bound, without_hidden_parameters(replace(model, likelihoods=others + priors), columns), values)
    posterior = ModelPosterior.of(exact)
    posterior, search = tune(posterior) if posterior.is_hierarchical else (posterior, find_peaks(posterior))
    found = posterior.readout.parameters(search.best.centre[None])[0]
    for name, positions in exact.layout.positions.items():
        parameters[bound.layout.positions[name]] = found[positions]
    point = whole.readout.free(parameters[None])
    return point[0] if np.isfinite(whole.log_density(point)[0]) else None


def _parameters(
    whole: ModelPosterior, posterior: IntegratedPosterior, points: Floats, rng: np.random.Generator
) -> Floats:
    """All of them, from points of the integrated posterior."""
    hidden = posterior.part.parameter.positions
    found = np.empty((len(points), whole.dimension))
    found[:, np.delete(np.arange(whole.dimension), hidden)] = posterior.readout.parameters(points)
    found[:, hidden] = posterior.draw_hidden(points, rng)
    return found


def _with_hidden_draws(
    whole: ModelPosterior,
    posterior: IntegratedPosterior,
    shared: Computed,
    settings: Settings,
    rng: np.random.Generator,
) -> Computed:
    """The summaries of the shared quantities stay those of all their draws, even if fewer are kept."""
    progress.report(f"Drawing {posterior.part.parameter.name}")
    quantities = whole.readout.quantities
    kept = _draws_to_keep(shared, len(quantities), settings.draws)
    points = shared.points[:, kept]
    parameters = _parameters(whole, posterior, points.reshape(-1, posterior.dimension), rng)
    values = whole.bound.with_derived(parameters).reshape(*points.shape[:2], -1)
    position = {name: n for n, name in enumerate(whole.readout.names)}
    own = np.array([position[name] for name in posterior.readout.names])
    values[..., own] = shared.values[:, kept]

    summaries = summarise_draws(values, quantities, settings.mass)
    return replace(
        shared,
        summaries=_overwritten(summaries, own, shared.summaries),
        points=whole.readout.free(parameters).reshape(*points.shape[:2], -1),
        values=values,
        mixing=shared.mixing and _padded(shared.mixing, own, len(quantities)),
        statistics={name: found[:, kept] for name, found in shared.statistics.items()},
    )


def _draws_to_keep(shared: Computed, quantities: int, asked: int | None) -> Ints:
    """Evenly spaced along each chain: all of them, unless they would fill much memory unasked."""
    chains, length = shared.points.shape[:2]
    most = max(asked or 0, FEWEST_DRAWS, SPARE_VALUES // 2 // quantities)
    most = min(most, capacity.DRAWN_VALUES // quantities)
    return np.linspace(0, length - 1, min(length, math.ceil(most / chains))).round().astype(np.intp)


def _overwritten(summaries: Summaries, positions: Ints, part: Summaries) -> Summaries:
    summaries.mean[positions], summaries.sd[positions] = part.mean, part.sd
    for share, quantiles in summaries.quantiles.items():
        quantiles[positions] = part.quantiles[share]
    return summaries


def _padded(mixing: Mixing, positions: Ints, count: int) -> Mixing:
    """Hidden values are drawn afresh for every draw, so they have no mixing of their own to measure."""
    found = np.full((3, count), np.nan)
    found[:, positions] = mixing.bulk, mixing.tail, mixing.r_hat
    return Mixing(*found)
