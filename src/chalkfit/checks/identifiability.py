"""Whether the data measure each parameter, and if not, which combination they do measure."""

from fractions import Fraction

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.checks.check import Check
from chalkfit.errors import listing
from chalkfit.inference.climbing import climb
from chalkfit.inference.gaussian import from_fisher
from chalkfit.inference.mode import Mode
from chalkfit.inference.run import Inference
from chalkfit.language import parameters_in
from chalkfit.posterior import ModelPosterior

# A direction is unmeasured if the data supply less than this share of the posterior's precision along it.
_LEAST_SHARE = 0.12
# A prior that fixes a parameter to better than this relative error is a known input, as of a calibration.
_KNOWN_WITHIN = 0.25
_MOST_PARAMETERS = 1500


def check_identifiability(inference: Inference) -> Check | None:
    posterior, mode = inference.posterior, inference.mode
    is_singular = isinstance(mode, Mode) and mode.is_singular
    if inference.endless or (is_singular and not inference.computed):
        members, curvature = _flattest(inference)
        measured = (
            f"{_only(inference, members, curvature)} "
            if is_singular or inference.search.best.source == "fisher"
            else ""
        )
        if inference.endless:
            message = (
                f"The posterior is improper: its mass never runs out as {inference.endless}. {measured}"
                "Replace the flat priors by broad proper ones, such as Normal(-100 to 100) or LogNormal(0.01 to 100)."
            )
            return Check("fail", message)
        message = f"The mode is not a single point, so it has no error bars. {measured}Remove a parameter, or give it an informative prior."
        return Check("fail", message)
    if not isinstance(posterior, ModelPosterior) or posterior.dimension > _MOST_PARAMETERS:
        return (
            Check("ok", "The density curves down in every direction.")
            if isinstance(mode, Mode) and not is_singular
            else None
        )

    peak = from_fisher(posterior, inference.search.best.centre)
    curvature = np.nan_to_num(posterior.data_curvature(peak.centre))
    shares, directions = np.linalg.eigh(peak.root.T @ curvature @ peak.root)
    # For each parameter: the share of its variance that lies in unmeasured directions.
    weak = peak.root @ directions[:, shares < _LEAST_SHARE]
    is_loose = (np.square(weak).sum(axis=1) > 0.6 * peak.sd**2) & _is_at_issue(posterior)
    relative = np.where(posterior.sides > 0, peak.sd, peak.sd / (np.abs(peak.centre) + 1e-300))
    members = np.flatnonzero(is_loose)
    if not len(members) or (relative[members] < _KNOWN_WITHIN).all():
        return Check("ok", "The data measure every parameter that its prior does not already fix.")

    one_sided = {posterior.names[n]: side for n in members if (side := _limited_side(inference, posterior, n))}
    limits = ""
    if one_sided and (truth := inference.truth):
        quantiles = {"<": truth.quantiles[inference.level], ">": truth.quantiles[1 - inference.level]}
        found = [
            f"{name} {side} {quantiles[side][posterior.names.index(name)]:.3g}" for name, side in one_sided.items()
        ]
        limits = f" They give only a limit, which depends on the prior: {listing(found, most=4)} ({inference.level * 100:g}%)."
    message = f"{_only(inference, members, curvature)}{limits} Measure over a wider range of conditions, or simplify the model."
    return Check("warn", message, {"parameters": [posterior.names[n] for n in members]}, one_sided if limits else {})


def _is_at_issue(posterior: ModelPosterior) -> np.ndarray:
    """Parameters of the likelihood itself, outside any hierarchy."""
    model = posterior.bound.model
    used = parameters_in(*(expr for likelihood in model.likelihoods for expr in likelihood.expressions))
    parameters = posterior.bound.parameters.values()
    return np.array([p.name in used and not p.declared.parents for p in parameters for _ in p.positions])


def _flattest(inference: Inference) -> tuple[Ints, Floats]:
    """The parameters along a direction without curvature."""
    posterior, point = inference.posterior, inference.search.best.centre
    curvature = np.nan_to_num(posterior.data_curvature(point))
    unit = 1 / np.sqrt(np.maximum(np.diagonal(curvature), 1e-290))
    direction = np.linalg.eigh(curvature * unit[:, None] * unit)[1][:, 0]
    return np.flatnonzero(np.abs(direction) > 0.1 * np.abs(direction).max()), curvature


def _only(inference: Inference, members: Ints, curvature: Floats) -> str:
    posterior, point = inference.posterior, inference.search.best.centre
    names = [posterior.names[n] for n in members]
    block = curvature[np.ix_(members, members)]
    unit = 1 / np.sqrt(np.maximum(np.diagonal(block), 1e-290))
    strengths, axes = np.linalg.eigh(block * unit[:, None] * unit)
    if len(members) == 1 or strengths[0] > 0.1:
        return f"The data say almost nothing about {listing(names, most=6)}."
    separately = f"not {listing(names, most=6)} separately"
    if strengths[-2] < 0.05 * strengths[-1]:
        # One direction is measured. Its gradient, by the parameters or by their logarithms, may be in simple ratios.
        values = posterior.values(point[None])[0, members]
        nudged = posterior.values(point + 1e-6 * np.eye(len(point))[members])
        by_value = axes[:, -1] / unit / ((nudged[np.arange(len(members)), members] - values) / 1e-6)
        candidates = [(_simple_ratios(by_value * values), _as_product), (_simple_ratios(by_value), _as_sum)]
        if usable := [(found[1], spell(names, found[0])) for found, spell in candidates if found]:
            return f"The data measure only {min(usable)[1]}, {separately}."
    return f"The data measure only a combination, {separately}."


def _simple_ratios(gradient: Floats) -> tuple[list[Fraction], float] | None:
    if not np.isfinite(gradient).all() or not gradient[0]:
        return None
    ratios = gradient / gradient[0]
    simple = [Fraction(ratio).limit_denominator(3) for ratio in ratios]
    miss = max(abs(float(fraction) / ratio - 1) if ratio else 1 for fraction, ratio in zip(simple, ratios, strict=True))
    return (simple, miss) if miss < 0.1 and max(map(abs, simple)) <= 4 else None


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


def _limited_side(inference: Inference, posterior: ModelPosterior, n: int) -> str | None:
    """ "The sign ">" if the likelihood rules out low values of the parameter but not high ones, and "<" for the reverse."""
    peak = inference.search.best
    along = peak.covariance[n] / peak.sd[n]
    fixed = np.zeros((2, posterior.dimension), bool)
    fixed[:, n] = True
    ends = climb(posterior, peak.centre + np.outer([-3, 3], along), iterations=40, fixed=fixed).points
    parameters = posterior.coordinates.parameters(np.vstack([peak.centre, ends]))
    fits = sum(rows.sum(axis=1) for rows in posterior.bound.pointwise_log_likelihood(parameters).values())
    losses = np.nan_to_num(fits[0] - fits[1:], nan=np.inf)
    if losses.max() < 0.7 or losses.min() > 0.3 * losses.max():
        return None
    return ">" if parameters[1 + losses.argmax(), n] < parameters[0, n] else "<"
