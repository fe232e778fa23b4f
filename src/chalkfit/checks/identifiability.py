"""Whether the data measure each parameter.

Any source shows an improper posterior or a flat mode. Only a model shows what the data add to its priors.
"""

from typing import Any, NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.hidden import is_per_row
from chalkfit.checks import narrowing
from chalkfit.checks.check import Check, Status
from chalkfit.checks.combinations import describe_combination, describe_flattest
from chalkfit.checks.inseparable import find_inseparable
from chalkfit.checks.no_signal import find_no_signal
from chalkfit.checks.one_sided import one_sided_text
from chalkfit.checks.reason import Dependence, Reason
from chalkfit.errors import listing
from chalkfit.inference import policy
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, Gaussian, data_shares, from_fisher, shares_along
from chalkfit.inference.mode.level_axes import LevelAxes
from chalkfit.inference.record import Inference
from chalkfit.language import parameters_in
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.rounding import percent

# These thresholds are judgements, with no derivation. The tests hold fits on either side of them.
# A direction is unmeasured if the data supply less than this share of the posterior's precision along it.
_LEAST_SHARE = 0.12
# A point votes against a parameter if unmeasured directions make up more than this share of its variance.
_MOST_UNMEASURED = 0.6
# Such votes from a little over a quarter of the points are enough, since a ridge need not be flat all along.
_ENOUGH_VOTES = 0.27
# The data give a limit if the log likelihood falls by this much on one side, which halves the likelihood,
_LEAST_LOSS = 0.7
# and changes by no more than this share of that on the other.
_MOST_LOSS_ON_OPEN_SIDE = 0.3

# Draws vote only if a curvature takes fewer operations than this. Both keep the check quick.
_MOST_WORK_FOR_A_VOTE = 3e5
_VOTING_DRAWS = 24
# Each limit takes a climb of up to so many steps, so only the first few parameters are tried.
_CLIMBING_STEPS = 40
_MOST_ONE_SIDED_TRIED = 8
_MOST_ONE_SIDED_LISTED = 4
_MOST_NAMED = 6  # which keeps the message readable
# In standard deviations, how far out the two sides are tried if there are no draws: about as far as draws reach.
_REACH = 3
_TINY = 1e-300  # against a division by zero

_ANY_PROPER_PRIOR = "Replace the flat priors by broad proper ones"


class _Votes(NamedTuple):
    """On which parameters the likelihood has no curvature to speak of."""

    points: Floats
    against: Bools  # points × parameters
    relative_errors: Floats

    @property
    def unmeasured(self) -> list[int]:
        return np.flatnonzero(self.against.mean(axis=0) >= _ENOUGH_VOTES).tolist()


def check_identifiability(inference: Inference[Posterior]) -> Check | None:
    if inference.endless:
        return Check("fail", f"{_improper(inference)} {_ANY_PROPER_PRIOR}.")
    return _flat_mode(inference) or _judge_curvature(inference)


def check_model_identifiability(inference: Inference[ModelPosterior]) -> Check | None:
    if inference.posterior.dimension > policy.MOST_FOR_IDENTIFIABILITY:
        return _model_failure(inference, []) or _judge_curvature(inference)
    votes = _vote(inference)
    reasons = find_inseparable(inference)
    if no_signal := find_no_signal(inference, votes.unmeasured):
        reasons.insert(0, no_signal)
    if failure := _model_failure(inference, reasons):
        return failure

    explained = {n for reason in reasons for n in reason.explains["prior_sensitivity"]}  # and so told already
    if weak := _find_weak(inference, votes, [n for n in votes.unmeasured if n not in explained]):
        reasons.append(weak)
    if not reasons:
        return Check("ok", "The data measure every parameter that its prior does not already fix.")
    return _as_check(inference, "warn", [reason.message for reason in reasons], reasons)


def _model_failure(inference: Inference[ModelPosterior], reasons: list[Reason]) -> Check | None:
    """If the posterior is improper or the mode is flat. The reasons, if any, say why."""
    messages = [reason.message for reason in reasons]
    if not inference.endless:
        if reasons and _has_only_a_flat_mode(inference) and not inference.posterior.structure.is_stepwise.any():
            return _as_check(inference, "fail", ["The mode has no error bars.", *messages], reasons)
        return _flat_mode(inference)
    remedy = f"{_ANY_PROPER_PRIOR}, such as Normal(-100 to 100) or LogNormal(0.01 to 100)."
    if not reasons:
        return Check("fail", f"{_improper(inference)} {remedy}")
    # Proper priors would only hide that the model has a parameter too many.
    joined = [n for reason in reasons if reason.is_structural for n in reason.parameters]
    remedies = [] if inference.posterior.structure.has_improper_prior[joined].any() else [remedy]
    return _as_check(inference, "fail", [_endless(inference), *messages, *remedies], reasons)


def _as_check(
    inference: Inference[ModelPosterior], status: Status, sentences: list[str], reasons: list[Reason]
) -> Check:
    names, dependence = inference.posterior.readout.names, Dependence(inference)
    figures: dict[str, Any] = {
        "parameters": [names[n] for n in sorted({n for reason in reasons for n in reason.parameters})]
    }
    one_sided: dict[str, str] = {}
    explains: dict[str, tuple[str, ...]] = {}
    for reason in reasons:
        figures |= reason.figures
        one_sided |= reason.one_sided
        for check, parameters in reason.explains.items():
            explains[check] = explains.get(check, ()) + dependence.on_any(parameters)
    not_measured = dependence.on_just_one(n for reason in reasons for n in reason.not_measured)
    return Check(status, " ".join(sentences), figures, one_sided, not_measured=not_measured, explains=explains)


def _has_singular_mode(inference: Inference[Posterior]) -> bool:
    return inference.at_mode is not None and inference.at_mode.mode.is_singular


def _has_only_a_flat_mode(inference: Inference[Posterior]) -> bool:
    return not inference.computed and _has_singular_mode(inference)


def _endless(inference: Inference[Posterior]) -> str:
    return f"The posterior is improper: its mass never runs out as {inference.endless}."


def _improper(inference: Inference[Posterior]) -> str:
    peak = inference.search.best
    if _has_singular_mode(inference) or peak.curvature is Curvature.ROUGH:
        return f"{_endless(inference)} {describe_flattest(inference.posterior, peak.centre)}"
    return _endless(inference)


def _flat_mode(inference: Inference[Posterior]) -> Check | None:
    """A failure if the mode is all that was computed, and it has no error bars."""
    if not _has_only_a_flat_mode(inference):
        return None
    posterior, is_stepwise = inference.posterior, inference.posterior.structure.is_stepwise
    if is_stepwise.any():
        name = posterior.readout.names[int(is_stepwise.argmax())]
        message = f"The density changes with {name} in steps, so it has no error bar. Leave out --method map."
        return Check("fail", message)
    flattest = describe_flattest(posterior, inference.search.best.centre)
    remedy = "Remove a parameter, or give it an informative prior."
    return Check("fail", f"The mode is flat, or too nearly so to have error bars. {flattest} {remedy}")


def _judge_curvature(inference: Inference[Posterior]) -> Check | None:
    return Check("ok", "The density curves down in every direction.") if inference.has_regular_mode else None


def _vote(inference: Inference[ModelPosterior]) -> _Votes:
    posterior = inference.posterior
    points = _voting_points(inference)
    variances, unmeasured_variances = _variances(inference, points)
    against = (unmeasured_variances > _MOST_UNMEASURED * variances) & _is_judged(inference)
    # The error of a logarithm or a logit is relative already.
    sizes = np.where(posterior.structure.sides > 0, 1, np.abs(posterior.readout.parameters(points)) + _TINY)
    return _Votes(points, against, np.median(np.sqrt(variances) / sizes, axis=0))


def _find_weak(inference: Inference[ModelPosterior], votes: _Votes, unmeasured: list[int]) -> Reason | None:
    """Of parameters that a better experiment could measure."""
    posterior, names = inference.posterior, inference.posterior.readout.names
    if (votes.relative_errors[unmeasured] < narrowing.KNOWN_WITHIN).all():
        return None
    typical = votes.points[votes.against[:, unmeasured].sum(axis=1).argmax()]
    reference = inference.reference
    tried = unmeasured[:_MOST_ONE_SIDED_TRIED] if reference else []
    limits = {n: side for n in tried if (side := _measured_side(inference, typical, n))}

    if combination := describe_combination(posterior, typical, np.array(unmeasured)):
        named, sentences = unmeasured, [combination]
    else:
        # A curvature is local. The data may still rule out most of the prior, and then they say a good deal.
        spread_out = [n for n in unmeasured if n not in limits and not narrowing.has_peak(inference, n)]
        shares = {n: narrowing.share_left(inference, n) for n in spread_out}
        wide = {n: share for n, share in shares.items() if share > narrowing.NARROWED_BELOW}
        named, sentences = sorted([*wide, *limits]), _how_little({names[n]: share for n, share in wide.items()})
    if not named:
        return None
    if limits and reference:
        stated = [one_sided_text(inference, reference, n, side) for n, side in limits.items()]
        listed = f"{listing(stated, _MOST_ONE_SIDED_LISTED)} ({percent(inference.mass)})"
        subject = "They" if sentences else "The data"
        sentences.append(f"{subject} give only a limit, which depends on the prior: {listed}.")
    else:
        sentences.append(f"Quote {'these estimates' if len(named) > 1 else 'it'} only with the prior.")
    sentences.append("Measure over a wider range of conditions, or simplify the model.")
    one_sided = {names[n]: side for n, side in limits.items()}
    return Reason(" ".join(sentences), named, {"prior_sensitivity": named}, one_sided)


def _how_little(shares_left: dict[str, float]) -> list[str]:
    """Sentences on parameters that still fill these shares of their priors."""
    untouched = [name for name, share in shares_left.items() if share > narrowing.UNTOUCHED_ABOVE]
    others = [name for name in shares_left if name not in untouched]
    amounts = {"almost nothing": untouched, "little": others}
    parts = [f"{amount} about {listing(names, _MOST_NAMED)}" for amount, names in amounts.items() if names]
    return [f"The data say {', and '.join(parts)}."] if parts else []


def _voting_points(inference: Inference[Posterior]) -> Floats:
    """The peak can sit at the well-measured end of a long ridge, so draws from along the posterior vote as well."""
    posterior, peak = inference.posterior, inference.search.best.centre[None]
    if not inference.computed or posterior.structure.work * posterior.dimension**2 >= _MOST_WORK_FOR_A_VOTE:
        return peak
    draws = inference.computed.points.reshape(-1, posterior.dimension)
    return np.vstack([peak, draws[:: len(draws) // _VOTING_DRAWS]])


def _variances(inference: Inference[ModelPosterior], points: Floats) -> tuple[Floats, Floats]:
    """Points × parameters: the local variance, and the part of it that lies along unmeasured directions."""
    posterior, peak = inference.posterior, inference.search.best
    if len(points) == 1 and _has_measured_levels(posterior, peak):
        directions, shares = shares_along(peak.long_axes[None], posterior.likelihood_curvature(points))
        variances = peak.sd[None] ** 2
    else:
        directions, shares = data_shares(posterior, points)
        variances = np.square(directions).sum(axis=2)
    is_unmeasured = shares < _LEAST_SHARE
    return variances, (np.square(directions) * is_unmeasured[:, None]).sum(axis=2)


def _has_measured_levels(posterior: ModelPosterior, peak: Gaussian) -> bool:
    """Whether the peak has axes that move single levels, and no top prior adds to the precision along those."""
    if not isinstance(peak.axes, LevelAxes):
        return False
    declared = posterior.bound.model.parameters
    return not any(declared[name].is_at_top for name in posterior.coordinates.largest_siblings)


def _is_judged(inference: Inference[ModelPosterior]) -> Bools:
    """The parameters of the likelihood itself, outside any hierarchy, that a curvature can judge."""
    bound = inference.posterior.bound
    likelihoods = bound.model.likelihoods
    used = parameters_in(*(expr for likelihood in likelihoods for expr in likelihood.expressions))
    # The data measure the end of a support by a cliff, which has no curvature.
    ends = parameters_in(*(end for likelihood in likelihoods for end in likelihood.distribution.support()))
    is_judged = np.zeros(bound.layout.dimension, bool)
    for parameter in bound.parameters.values():
        if parameter.name in used and parameter.name not in ends and parameter.declared.is_at_top:
            is_judged[parameter.positions] = not is_per_row(bound.model, parameter.declared)
    is_judged &= ~inference.posterior.structure.is_stepwise
    if inference.at_mode and bound.model.orderings:
        is_judged &= ~inference.at_mode.mode.on_bound  # There the coordinate is a gap that has closed.
    return is_judged


def _measured_side(inference: Inference[ModelPosterior], point: Floats, n: int) -> str | None:
    """The sign ">" if the likelihood rules out low values of the parameter but not high ones; "<" for the reverse."""
    posterior = inference.posterior
    starts = np.vstack([point, _ends_of_range(inference, point, n)])
    fixed = np.broadcast_to(np.arange(posterior.dimension) == n, starts.shape)
    profile = climb(posterior, starts, iterations=_CLIMBING_STEPS, fixed=fixed).points
    parameters = posterior.readout.parameters(profile)
    heights = posterior.log_likelihood(profile)
    losses = np.nan_to_num(heights[0] - heights[1:], nan=np.inf)
    if losses.max() < _LEAST_LOSS or abs(losses.min()) > _MOST_LOSS_ON_OPEN_SIDE * losses.max():
        return None
    ruled_out = parameters[1 + losses.argmax(), n]
    return ">" if ruled_out < parameters[0, n] else "<"


def _ends_of_range(inference: Inference[Posterior], point: Floats, n: int) -> Floats:
    """Two points, with about the least and the greatest plausible value of the parameter."""
    if inference.computed:
        draws = inference.computed.points.reshape(-1, inference.posterior.dimension)
        return draws[[draws[:, n].argmin(), draws[:, n].argmax()]]
    local = from_fisher(inference.posterior, point)
    return point + np.outer([-_REACH, _REACH], local.covariance[n] / local.sd[n])
