"""From what was computed and judged to a `Result`, for any source of a posterior."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import Quantity
from chalkfit.binding.quantity import base_name
from chalkfit.checks import Check
from chalkfit.checks.one_sided import one_sided_end
from chalkfit.errors import listing
from chalkfit.inference import policy
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.mode.mode import Mode, UnknownMode
from chalkfit.inference.record import Inference
from chalkfit.inference.summaries import Computed
from chalkfit.normal import normal_cdf, normal_half_width
from chalkfit.posterior import Posterior
from chalkfit.results.result import Estimate, Result
from chalkfit.rounding import zero_if_rounding

_MOST_NAMED = 4  # quantities in one note, which keeps it to a line or two


@np.errstate(all="ignore")
def assemble(
    inference: Inference[Posterior],
    checks: Mapping[str, Check],
    seed: int,
    notes: Sequence[str] = (),
    *,
    order: Sequence[str] | None = None,
    is_zero_error_exact: bool = False,
) -> Result:
    """`order` names the quantities to report. By default all are, with the elements of each variable together.

    A quantity without slope at the mode has an error of zero. That is reported only if `is_zero_error_exact`:
    an indicator in a Stan program has no slope either, yet it is not known exactly.
    """
    computed, names = inference.computed, inference.posterior.readout.names
    position = {name: n for n, name in enumerate(names)}
    reported = [position[name] for name in order or _by_variable(names)]
    result = Result(
        method=computed.method if computed else "map",
        description=computed.description if computed else "the mode and its Gaussian approximation",
        level=inference.mass,
        seed=seed,
        estimates={names[n]: _estimate(inference, checks, n, is_zero_error_exact) for n in reported},
        checks=checks,
        covariance=_covariance(inference, reported),
        notes=(*notes, *_notes_on_mode(inference), *_notes_on_summaries(inference, checks)),
    )
    if not computed:
        return result
    # An integral that leaves out a mode is not the evidence.
    evidence = computed.evidence if result.status != "fail" else None
    return replace(
        result,
        draws={names[n]: computed.values[..., n] for n in reported},
        sampler_statistics=computed.statistics,
        log_evidence=evidence.log_value if evidence else None,
        log_evidence_error=evidence.error if evidence else None,
        closed_forms=computed.closed_forms,
        make_grid=computed.grid,
    )


def _by_variable(names: Sequence[str]) -> list[str]:
    elements: dict[str, list[str]] = {}
    for name in names:
        elements.setdefault(base_name(name), []).append(name)
    return [name for own in elements.values() for name in own]


def _estimate(
    inference: Inference[Posterior], checks: Mapping[str, Check], n: int, is_zero_error_exact: bool
) -> Estimate:
    quantity = inference.posterior.readout.quantities[n]
    found: dict[str, float] = {}
    if at_mode := inference.at_mode:
        value, sd = at_mode.values[n], float(at_mode.sd[n])
        if sd == 0 and not is_zero_error_exact:
            sd = math.nan
        if quantity.is_derived and at_mode.mode.on_bound.any() and math.isnan(sd):
            value = _without_rounding(inference, n, value)
        found |= {"map": value, "map_sd": sd}
        if not inference.computed and not inference.endless:
            found |= _from_gaussian(quantity, value, sd, inference.mass)
    if computed := inference.computed:
        found |= _from_posterior(quantity, computed, n, inference.mass)
        if not any(quantity.name in check.split for check in checks.values()):
            found |= {"mean": computed.summaries.mean[n], "sd": computed.summaries.sd[n]}
    for check in checks.values():
        if (side := check.one_sided.get(quantity.name)) and inference.reference:
            key = "upper_limit" if side == "<" else "lower_limit"
            found[key] = one_sided_end(inference.reference, inference.mass, n, side)
    finite = {key: float(value) for key, value in found.items() if math.isfinite(value)}
    return Estimate(quantity.unit, quantity.is_derived, **finite)


def _without_rounding(inference: Inference[Posterior], n: int, value: float) -> float:
    """For a derived quantity at a bound, such as 3 * a - 0.3 at a = 0.1. It has no error by which to be rounded."""
    if not (reference := inference.reference):
        return value
    width = reference.width[n]
    if width == 0 and reference.quantiles[0.5][n] == 0:  # Then its mode is 0 too, or is of no use.
        return 0.0 if value == 0 else math.nan
    return zero_if_rounding(value, -width, width)


def _from_gaussian(quantity: Quantity, value: float, sd: float, mass: float) -> dict[str, float]:
    half_width = normal_half_width(mass) * sd
    found = {"lower": value - half_width, "upper": value + half_width}
    if quantity.is_contrast and sd > 0 and not quantity.is_positive:
        found["p_positive"] = normal_cdf(value / sd)
    return found


def _from_posterior(quantity: Quantity, computed: Computed, n: int, mass: float) -> dict[str, float]:
    """All but the moments, which a check may withhold."""
    quantiles, draws = computed.summaries.quantiles, computed.values[..., n]
    found = {"median": quantiles[0.5][n], "lower": quantiles[(1 - mass) / 2][n], "upper": quantiles[(1 + mass) / 2][n]}
    if computed.mixing:
        found |= {"ess": computed.mixing.effective[n], "r_hat": computed.mixing.r_hat[n]}
    if quantity.is_contrast and computed.summaries.sd[n] != 0 and not np.isnan(draws).any():
        found["p_positive"] = (draws > 0).mean()
        if quantity.is_positive:
            found["p_above_one"] = (draws > 1).mean()
    return found


def _covariance(inference: Inference[Posterior], reported: list[int]) -> dict[str, dict[str, float]] | None:
    at_mode, posterior = inference.at_mode, inference.posterior
    if not at_mode or posterior.dimension > policy.MOST_FOR_A_HESSIAN:
        return None
    kept = [n for n in reported if n < posterior.dimension and at_mode.sd[n] > 0]
    if not kept:
        return None
    names = [posterior.readout.names[n] for n in kept]
    root = at_mode.mode.root_of(posterior.dimension)[kept]
    rows = (root @ root.T).tolist()
    return {name: dict(zip(names, row, strict=True)) for name, row in zip(names, rows, strict=True)}


def _notes_on_mode(inference: Inference[Posterior]) -> Iterator[str]:
    mode = inference.mode
    if isinstance(mode, Mode):
        if mode.gaussian.curvature is Curvature.SECANT:
            yield "The density has a kink at its mode, so the error bars there come from its average curvature."
    elif isinstance(mode, UnknownMode):
        yield f"No mode is given: {mode.reason}. The posterior is not affected."
    elif inference.computed:
        yield f"No mode is given, as the joint density has no finite one: {mode.reason}. The posterior is not affected."


def _notes_on_summaries(inference: Inference[Posterior], checks: Mapping[str, Check]) -> Iterator[str]:
    if not inference.computed:
        return
    names, summaries = np.array(inference.posterior.readout.names), inference.computed.summaries
    is_undefined = np.isnan(summaries.quantiles[0.5])
    shares = np.isnan(inference.computed.values).mean(axis=(0, 1))
    is_measured = ~np.isin(names, [name for check in checks.values() for name in check.not_measured])
    is_heavy = np.isnan(summaries.sd) & ~is_undefined & is_measured
    if is_undefined.any():
        named = listing(names[is_undefined], _MOST_NAMED)
        yield f"No estimate is given for {named}: it is undefined in {_of_the_draws(shares[is_undefined])}."
    if (is_patchy := (shares > 0) & ~is_undefined).any():
        named = listing(names[is_patchy], _MOST_NAMED)
        yield f"The estimate of {named} leaves out {_of_the_draws(shares[is_patchy])}, in which it is undefined."
    if is_heavy.any():
        yield (
            f"The tails of {listing(names[is_heavy], _MOST_NAMED)} are too heavy for a standard deviation. "
            "Quote the median and the interval."
        )


def _of_the_draws(shares: Floats) -> str:
    """A grid can see an undefined region that is too small to be among its draws."""
    if not shares.max():
        return "a part of the posterior"
    return f"{'up to ' if np.ptp(shares) else ''}{100 * shares.max():.3g}% of the draws"
