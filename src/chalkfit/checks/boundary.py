"""Modes on a bound, and posteriors that pile up against the edge of a prior."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import is_per_row
from chalkfit.checks.check import Check
from chalkfit.checks.one_sided import one_sided_text
from chalkfit.checks.thresholds import check_thresholds
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Truncated
from chalkfit.expressions.intervals import closure
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.rounding import percent, zero_if_rounding

# In standard deviations. An edge that is nearer to the mode cuts about 7% or more off its Gaussian.
_NEAREST_EDGE = 1.5
# A Gaussian that is cut there has this last share of its draws within about so many standard deviations of the edge.
_LAST_SHARE, _LAST_WITHIN = 0.02, 0.15
_ROUNDING = 1e-9  # of a bound that has been through a transform
_MOST_FINDINGS = 3  # which keeps the message readable
_WIDEN = "If it could lie beyond, widen the prior."


class _Edge(NamedTuple):
    """A fixed bound that is the user's choice."""

    position: int  # of its parameter
    is_upper: bool
    value: float
    axes: tuple[Axis, ...]  # on each of which a posterior must be near it, to count as cut off


def check_boundary(inference: Inference[Posterior]) -> Check | None:
    return _judge(inference, list(_edges_of_ranges(inference.posterior)), ordered=())


def check_model_boundary(inference: Inference[ModelPosterior]) -> Check | None:
    bound = inference.posterior.bound
    return check_thresholds(inference) or _judge(inference, list(_edges_of_priors(bound)), _kept_above_another(bound))


def _judge(inference: Inference[Posterior], edges: Sequence[_Edge], ordered: Collection[int]) -> Check | None:
    """The bound of a parameter in `ordered` is the parameter below it."""
    if inference.endless or not (inference.computed or inference.has_regular_mode):
        return None
    readout = inference.posterior.readout
    on_bound = _on_bound(inference)
    chosen = {(edge.position, edge.is_upper): edge.value for edge in edges}
    findings, one_sided = {}, {}
    for n, value in on_bound.items():
        name = readout.names[n]
        if n in ordered:
            findings[name] = f"At the mode, {name} equals the parameter below it. The data may prefer the other order."
            continue
        is_upper = bool(value > readout.values(inference.search.best.centre[None])[0, n])
        advice = "so it has a one-sided limit, not an error bar."
        if reference := inference.reference:
            one_sided[name] = ">" if is_upper else "<"
            stated = one_sided_text(inference, reference, n, one_sided[name])
            advice = f"so quote a limit: {stated} ({percent(inference.mass)})."
        findings[name] = f"The mode of {name} is on its bound, {_exactly(value)}, {advice}"
        if np.isclose(chosen.get((n, is_upper), np.nan), value, rtol=_ROUNDING, atol=0):  # The data may end it sooner.
            findings[name] += f" {_WIDEN}"

    cutting = defaultdict(list)
    for edge in edges:
        if edge.position not in on_bound and all(_is_piled(inference, edge, axis) for axis in edge.axes):
            cutting[readout.names[edge.position]].append(edge)
    findings |= {name: _cut_off(name, its_edges) for name, its_edges in cutting.items()}
    if not findings:
        return Check("ok", "No parameter presses against a bound.")
    figures = {"findings": findings}
    return Check("warn", boundary_message(figures), figures, one_sided)


def boundary_message(figures: Mapping[str, Any], leaving_out: Collection[str] = ()) -> str:
    """From the figures of a warning."""
    findings = [words for name, words in figures["findings"].items() if name not in leaving_out]
    if len(findings) > _MOST_FINDINGS:
        findings = [*findings[:_MOST_FINDINGS], f"So it is for {len(findings) - _MOST_FINDINGS} more."]
    before, widen, after = " ".join(findings).rpartition(f" {_WIDEN}")
    return before.replace(f" {_WIDEN}", "") + widen + after  # The advice is given once.


def _cut_off(name: str, edges: list[_Edge]) -> str:
    which = "both edges" if len(edges) > 1 else f"the {'upper' if edges[0].is_upper else 'lower'} edge"
    values = " and ".join(_exactly(edge.value) for edge in edges)
    return f"The posterior of {name} is cut off by {which} of its prior, {values}. {_WIDEN}"


def _on_bound(inference: Inference[Posterior]) -> dict[int, float]:
    """By their position, the parameters whose mode is on a bound, with that bound."""
    if not (at_mode := inference.at_mode):
        return {}
    ranges = [quantity.range for quantity in inference.posterior.readout.quantities]
    return {n: _as_typed(at_mode.values[n], *ranges[n]) for n in np.flatnonzero(at_mode.mode.on_bound).tolist()}


def _as_typed(value: float, lower: float, upper: float) -> float:
    """An upper bound is reached as the lower one plus the width, which is off by rounding."""
    return closure((lower, upper))[1] if zero_if_rounding(value - upper, lower - upper, upper - lower) == 0 else value


def _exactly(bound: float) -> str:
    """A bound is a number that the user typed, so all of its digits count."""
    return f"{bound:.15g}"


def _is_piled(inference: Inference[Posterior], edge: _Edge, axis: Axis) -> bool:
    n = edge.position
    if not inference.computed:
        assert inference.at_mode
        value, sd = inference.at_mode.values[n], inference.at_mode.sd[n]
        # The error of a logarithm is sd / value.
        distance = value * np.log(value / edge.value) if axis is Axis.LOG else value - edge.value
        return bool(abs(distance) < _NEAREST_EDGE * sd)
    draws = inference.computed.values[..., n].ravel()
    offsets = np.log(draws / edge.value) if axis is Axis.LOG else draws - edge.value
    return bool(np.quantile(np.abs(offsets), _LAST_SHARE) < _LAST_WITHIN * offsets.std())


def _chosen_ends(lower: float, upper: float) -> list[tuple[bool, float]]:
    """Whether each is the upper, and its value. Not 0 for a positive quantity, nor 1 for a fraction."""
    if (lower, upper) == (0, 1):
        return []
    return [(is_upper, end) for is_upper, end in ((False, lower), (True, upper)) if np.isfinite(end) and end != 0]


def _edges_of_ranges(posterior: Posterior) -> Iterator[_Edge]:
    """For a source that shows its bounds, but not what they mean or on which axis its prior is flat."""
    for n, quantity in enumerate(posterior.readout.quantities[: posterior.dimension]):
        lower, upper = quantity.range
        if (lower, upper) == (-1, 1):  # As of a correlation, which cannot lie beyond.
            continue
        axes = (Axis.LINEAR, Axis.LOG) if lower > 0 else (Axis.LINEAR,)
        yield from (_Edge(n, is_upper, end, axes) for is_upper, end in _chosen_ends(lower, upper))


def _edges_of_priors(bound: BoundModel) -> Iterator[_Edge]:
    for parameter in bound.parameters.values():
        prior = parameter.prior
        if is_per_row(bound.model, parameter.declared):
            continue  # Some rows always lie at the edge of the range that all rows come from.
        if isinstance(prior, Truncated) or prior.traits.has_chosen_edges:
            lower, upper = (end.value if end.is_constant else np.inf for end in prior.support())
            axis = prior.traits.flat_on or Axis.LINEAR
            for is_upper, end in _chosen_ends(lower, upper):
                yield from (_Edge(n, is_upper, end, (axis,)) for n in parameter.positions)


def _kept_above_another(bound: BoundModel) -> set[int]:
    """The positions of the parameters that an `ordered` line names, but for its first."""
    return {n for names in bound.model.orderings for name in names[1:] for n in bound.parameters[name].positions}
