"""Whether the data measure each parameter, and if not, which combination they do measure."""

from fractions import Fraction

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.checks.check import Check
from chalkfit.errors import listing
from chalkfit.inference.mode.climbing import climb
from chalkfit.inference.mode.gaussian import Curvature, data_shares, from_fisher
from chalkfit.inference.mode.mode import Mode
from chalkfit.inference.record import Inference
from chalkfit.language import parameters_in
from chalkfit.posterior import ModelPosterior, Posterior
from chalkfit.rounding import within

# A direction is unmeasured if the data supply less than this share of the posterior's precision along it.
_LEAST_SHARE = 0.12
# A prior that fixes a parameter to better than this relative error is a known input, as of a calibration.
_KNOWN_WITHIN = 0.25
_MOST_PARAMETERS = 1500
_MOST_LIMITS = 8
_VOTES = 24


def check_identifiability(inference: Inference) -> Check | None:
    posterior, mode = inference.posterior, inference.mode
    is_singular = isinstance(mode, Mode) and mode.is_singular
    if inference.endless:
        examples = ", such as Normal(-100 to 100) or LogNormal(0.01 to 100)" * bool(inference.bound)
        is_flat = is_singular or inference.search.best.curvature is Curvature.ROUGH
        return Check(
            "fail",
            f"The posterior is improper: its mass never runs out as {inference.endless}. "
            + (f"{_along_flattest(inference)} " if is_flat else "")
            + f"Replace the flat priors by broad proper ones{examples}.",
        )
    if is_singular and not inference.computed:
        if posterior.structure.is_stepwise.any():
            name = posterior.readout.names[int(posterior.structure.is_stepwise.argmax())]
            return Check(
                "fail", f"The density changes with {name} in steps, so it has no error bar. Leave out --method map."
            )
        return Check(
            "fail",
            f"The mode is flat, or too nearly so to have error bars. {_along_flattest(inference)} "
            "Remove a parameter, or give it an informative prior.",
        )
    if isinstance(posterior, ModelPosterior) and posterior.dimension <= _MOST_PARAMETERS:
        return _judge_shares(inference, posterior)
    is_regular = isinstance(mode, Mode) and not is_singular
    return Check("ok", "The density curves down in every direction.") if is_regular else None


def _judge_shares(inference: Inference, posterior: ModelPosterior) -> Check:
    # The peak can sit at the well-measured end of a long ridge, so draws from along the posterior vote as well.
    points = inference.search.best.centre[None]
    if inference.computed and posterior.structure.cost * posterior.dimension**2 < 3e5:
        draws = inference.computed.points.reshape(-1, posterior.dimension)
        points = np.vstack([points, draws[:: len(draws) // _VOTES]])
    directions, shares = data_shares(posterior, points)
    variances = np.square(directions).sum(axis=2)
    unmeasured = (np.square(directions) * (shares < _LEAST_SHARE)[:, None]).sum(axis=2)
    votes = (unmeasured > 0.6 * variances) & _is_at_issue(posterior) & ~posterior.structure.is_stepwise
    if isinstance(inference.mode, Mode) and inference.bound and inference.bound.model.orderings:
        votes &= ~inference.mode.on_bound  # There the coordinate is a gap that has closed, not the parameter.
    relative = np.sqrt(variances) / np.where(
        posterior.structure.sides > 0, 1, np.abs(posterior.readout.parameters(points)) + 1e-300
    )
    members = np.flatnonzero(votes.mean(axis=0) >= 0.27)
    if (np.median(relative, axis=0)[members] < _KNOWN_WITHIN).all():
        return Check("ok", "The data measure every parameter that its prior does not already fix.")

    typical = points[votes[:, members].sum(axis=1).argmax()]
    measured = _only(posterior, typical, members)
    one_sided, limits = {}, []
    if truth := inference.reference:
        for n in members[:_MOST_LIMITS].tolist():
            if side := _limited_side(inference, posterior, typical, n):
                one_sided[posterior.readout.names[n]] = side
                limit = truth.quantiles[inference.mass if side == "<" else 1 - inference.mass][n]
                limits.append(f"{posterior.readout.names[n]} {side} {within(limit, truth.width[n])}")
    if limits:
        level = f"{inference.mass * 100:g}%"
        measured += f" They give only a limit, which depends on the prior: {listing(limits, most=4)} ({level})."
    message = f"{measured} Measure over a wider range of conditions, or simplify the model."
    return Check("warn", message, {"parameters": [posterior.readout.names[n] for n in members]}, one_sided)


def _is_at_issue(posterior: ModelPosterior) -> np.ndarray:
    """Parameters of the likelihood itself, outside any hierarchy."""
    model = posterior.bound.model
    used = parameters_in(*(expr for likelihood in model.likelihoods for expr in likelihood.expressions))
    # The data measure the end of a support by a cliff, which has no curvature.
    ends = parameters_in(*(end for likelihood in model.likelihoods for end in likelihood.distribution.support()))
    parameters = posterior.bound.parameters.values()
    return np.array(
        [p.name in used and p.name not in ends and p.declared.is_at_top for p in parameters for _ in p.positions]
    )


def _along_flattest(inference: Inference) -> str:
    """Words for the parameters along a direction without curvature."""
    posterior, point = inference.posterior, inference.search.best.centre
    curvature = np.nan_to_num(posterior.likelihood_curvature(point[None])[0])
    unit = 1 / np.sqrt(np.maximum(np.diagonal(curvature), 1e-290))
    strengths, directions = np.linalg.eigh(curvature * unit[:, None] * unit)
    # If no combination is flat, one parameter has lost its effect all by itself.
    direction = directions[:, 0] if strengths[0] < 1e-3 else (unit == unit.max()).astype(float)
    return _only(posterior, point, np.flatnonzero(np.abs(direction) > 0.1 * np.abs(direction).max()))


def _only(posterior: Posterior, point: Floats, members: Ints) -> str:
    names, curvature = (
        [posterior.readout.names[n] for n in members],
        np.nan_to_num(posterior.likelihood_curvature(point[None])[0]),
    )
    block = curvature[np.ix_(members, members)]
    unit = 1 / np.sqrt(np.maximum(np.diagonal(block), 1e-290))
    strengths, axes = np.linalg.eigh(block * unit[:, None] * unit)
    if len(members) == 1 or strengths[0] > 0.1:
        return f"The data say almost nothing about {listing(names, most=6)}."
    separately = f"not {listing(names, most=6)} separately"
    if strengths[-2] < 0.05 * strengths[-1]:
        # One direction is measured. Its gradient, by the parameters or by their logarithms, may be in simple ratios.
        values = posterior.readout.values(point[None])[0, members]
        nudged = posterior.readout.values(point + 1e-6 * np.eye(len(point))[members])
        by_value = axes[:, -1] / unit / ((nudged[np.arange(len(members)), members] - values) / 1e-6)
        for logs, gradient in ((True, by_value * values), (False, by_value)):
            ratios = _simple_ratios(gradient)
            if ratios and _is_conserved(posterior, point, members, np.array(ratios, float), logs):
                return f"The data measure only {(_as_product if logs else _as_sum)(names, ratios)}, {separately}."
    return f"The data measure only a combination, {separately}."


def _is_conserved(posterior: Posterior, point: Floats, members: Ints, ratios: Floats, logs: bool) -> bool:
    """Whether a combination stays the same along the ridge. At one point, a + b can look just like a*b."""
    first = members[0]
    starts = np.tile(point, (2, 1))
    starts[:, first] += np.array([0, 0.7]) * (1 if posterior.structure.sides[first] else abs(point[first]) + 1e-3)
    fixed = np.broadcast_to(np.arange(len(point)) == first, starts.shape)
    values = posterior.readout.values(climb(posterior, starts, iterations=60, fixed=fixed).points)[:, members]
    with np.errstate(all="ignore"):
        changes = np.diff(np.log(np.abs(values)) if logs else values, axis=0)[0] * ratios
    return bool(abs(changes.sum()) < 0.12 * np.abs(changes).max())


def _simple_ratios(gradient: Floats) -> list[Fraction] | None:
    if not np.isfinite(gradient).all() or not gradient[0]:
        return None
    ratios = gradient / gradient[0]
    simple = [Fraction(ratio).limit_denominator(3) for ratio in ratios]
    miss = max(abs(float(fraction) / ratio - 1) if ratio else 1 for fraction, ratio in zip(simple, ratios, strict=True))
    return simple if miss < 0.1 and max(map(abs, simple)) <= 4 else None


def _as_product(names: list[str], powers: list[Fraction]) -> str:
    text = ""
    for name, power in sorted(zip(names, powers, strict=True), key=lambda pair: pair[1] < 0):
        exponent = "" if abs(power) == 1 else f"^{abs(power)}" if power.denominator == 1 else f"^({abs(power)})"
        text += f"{'*' if power > 0 else '/'}{name}{exponent}"
    return text[1:]


def _as_sum(names: list[str], factors: list[Fraction]) -> str:
    terms = (
        f"{'+' if f > 0 else '-'} {f'{abs(f)}*' * (abs(f) != 1)}{name}" for name, f in zip(names, factors, strict=True)
    )
    return " ".join(terms)[2:]


def _limited_side(inference: Inference, posterior: ModelPosterior, point: Floats, n: int) -> str | None:
    """The sign ">" if the likelihood rules out low values of the parameter but not high ones; "<" for the reverse."""
    local = from_fisher(posterior, point)
    ends = point + np.outer([-3, 3], local.covariance[n] / local.sd[n])
    if inference.computed:
        draws = inference.computed.points.reshape(-1, posterior.dimension)
        ends = draws[[draws[:, n].argmin(), draws[:, n].argmax()]]
    starts = np.vstack([point, ends])
    fixed = np.broadcast_to(np.arange(posterior.dimension) == n, starts.shape)
    parameters = posterior.readout.parameters(climb(posterior, starts, iterations=40, fixed=fixed).points)
    by_row = np.hstack(list(posterior.bound.pointwise_log_likelihood(parameters).values()))
    losses = np.nan_to_num(by_row[0].sum() - by_row[1:].sum(axis=1), nan=np.inf)
    if losses.max() < 0.7 or abs(losses.min()) > 0.3 * losses.max():
        return None
    return ">" if parameters[1 + losses.argmax(), n] < parameters[0, n] else "<"
