"""Whether the data measure each parameter.

Any source shows an improper posterior or a flat mode. Only a model shows what the data add to its priors.
"""

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.checks.check import Check
from chalkfit.checks.combinations import describe_flattest, describe_measured
from chalkfit.checks.one_sided import one_sided_text
from chalkfit.errors import listing
from chalkfit.inference import policy
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, data_shares, from_fisher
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
# A prior that fixes a parameter to better than this relative error is a known input, as of a calibration.
_KNOWN_WITHIN = 0.25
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
# In standard deviations, how far out the two sides are tried if there are no draws: about as far as draws reach.
_REACH = 3
_TINY = 1e-300  # against a division by zero


def check_identifiability(inference: Inference[Posterior]) -> Check | None:
    if inference.endless:
        return _improper(inference, "Replace the flat priors by broad proper ones.")
    return _flat_mode(inference) or _judge_curvature(inference)


def check_model_identifiability(inference: Inference[ModelPosterior]) -> Check | None:
    if inference.endless:
        examples = "Normal(-100 to 100) or LogNormal(0.01 to 100)"
        return _improper(inference, f"Replace the flat priors by broad proper ones, such as {examples}.")
    if inference.posterior.dimension > policy.MOST_FOR_IDENTIFIABILITY:
        return check_identifiability(inference)
    return _flat_mode(inference) or _judge_shares(inference)


def _has_singular_mode(inference: Inference[Posterior]) -> bool:
    return inference.at_mode is not None and inference.at_mode.mode.is_singular


def _improper(inference: Inference[Posterior], remedy: str) -> Check:
    peak = inference.search.best
    sentences = [f"The posterior is improper: its mass never runs out as {inference.endless}."]
    if _has_singular_mode(inference) or peak.curvature is Curvature.ROUGH:
        sentences.append(describe_flattest(inference.posterior, peak.centre))
    return Check("fail", " ".join([*sentences, remedy]))


def _flat_mode(inference: Inference[Posterior]) -> Check | None:
    """A failure if the mode is all that was computed, and it has no error bars."""
    if inference.computed or not _has_singular_mode(inference):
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


def _judge_shares(inference: Inference[ModelPosterior]) -> Check:
    posterior, names = inference.posterior, inference.posterior.readout.names
    points = _voting_points(inference)
    variances, unmeasured_variances = _variances(posterior, points)
    votes = (unmeasured_variances > _MOST_UNMEASURED * variances) & _is_judged(inference)
    unmeasured = np.flatnonzero(votes.mean(axis=0) >= _ENOUGH_VOTES)

    # The error of a logarithm or a logit is relative already.
    sizes = np.where(posterior.structure.sides > 0, 1, np.abs(posterior.readout.parameters(points)) + _TINY)
    relative_errors = np.median(np.sqrt(variances) / sizes, axis=0)
    if (relative_errors[unmeasured] < _KNOWN_WITHIN).all():
        return Check("ok", "The data measure every parameter that its prior does not already fix.")

    typical = points[votes[:, unmeasured].sum(axis=1).argmax()]
    sentences = [describe_measured(posterior, typical, unmeasured)]
    one_sided, stated = {}, []
    if reference := inference.reference:
        for n in unmeasured[:_MOST_ONE_SIDED_TRIED].tolist():
            if side := _measured_side(inference, typical, n):
                one_sided[names[n]] = side
                stated.append(one_sided_text(inference, reference, n, side))
    if stated:
        listed = listing(stated, _MOST_ONE_SIDED_LISTED)
        sentences.append(f"They give only a limit, which depends on the prior: {listed} ({percent(inference.mass)}).")
    sentences.append("Measure over a wider range of conditions, or simplify the model.")
    return Check("warn", " ".join(sentences), {"parameters": [names[n] for n in unmeasured]}, one_sided)


def _voting_points(inference: Inference[Posterior]) -> Floats:
    """The peak can sit at the well-measured end of a long ridge, so draws from along the posterior vote as well."""
    posterior, peak = inference.posterior, inference.search.best.centre[None]
    if not inference.computed or posterior.structure.cost * posterior.dimension**2 >= _MOST_WORK_FOR_A_VOTE:
        return peak
    draws = inference.computed.points.reshape(-1, posterior.dimension)
    return np.vstack([peak, draws[:: len(draws) // _VOTING_DRAWS]])


def _variances(posterior: Posterior, points: Floats) -> tuple[Floats, Floats]:
    """Points × parameters: the local variance, and the part of it that lies along unmeasured directions."""
    directions, shares = data_shares(posterior, points)
    squares = np.square(directions)
    is_unmeasured = shares < _LEAST_SHARE
    return squares.sum(axis=2), (squares * is_unmeasured[:, None]).sum(axis=2)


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
            is_judged[parameter.positions] = True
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
    by_row = np.hstack(list(posterior.bound.pointwise_log_likelihood(parameters).values()))
    losses = np.nan_to_num(by_row[0].sum() - by_row[1:].sum(axis=1), nan=np.inf)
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
