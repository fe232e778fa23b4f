"""Estimated thresholds, such as g in Weibull(shape, scale, shift=g), that cling to a measurement.

With a shape below 1, a density is infinite where it starts. One measurement there leaves the posterior finite. Equal
ones, as rounding makes, multiply their infinities, and the posterior then reflects the rounding or does not exist.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import uncertain
from chalkfit.binding.observations import Observations
from chalkfit.checks.check import Check
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.expressions import constant
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model.structure import components

# Draws times rows that are looked at, and the range of draws that this may mean.
_VALUES, _FEWEST_DRAWS, _MOST_DRAWS = 1_000_000, 20, 1_000
# A density counts as infinite at its start if it is this much higher, as a logarithm, at the first distance from it.
_CLOSE, _LESS_CLOSE, _RISE = constant(1e-100), constant(1e-50), 1
# If this share of the draws is within so many roundings of a measurement, more mass lies where no number can.
_MOST_ON_A_MEASUREMENT, _ROUNDINGS = 0.01, 100
# Ties distort the posterior if they meet an infinite density in this share of the draws.
_MOST_AT_TIES = 0.5


def check_thresholds(inference: Inference[ModelPosterior]) -> Check | None:
    """None unless something is wrong."""
    if not inference.computed:
        return None
    bound = inference.posterior.bound
    draws = inference.computed.values.reshape(-1, inference.computed.values.shape[-1])[:, : bound.layout.dimension]
    for seen in bound.observations:
        count = np.clip(_VALUES // len(seen), _FEWEST_DRAWS, _MOST_DRAWS)
        for member in components(untruncated(seen.distribution)):
            has_threshold = member.family.unshifted and uncertain(member.args[-1]) and not seen.sides.all()
            if has_threshold and (check := _judge(bound, seen, member, draws[:: max(1, len(draws) // count)])):
                return check
    return None


@np.errstate(all="ignore")
def _judge(bound: BoundModel, seen: Observations, member: Member, draws: Floats) -> Check | None:
    assert member.family.unshifted
    value_of = bound.valuation(draws, len(seen))
    unshifted = Member(member.family.unshifted, member.args[:-1])
    gaps = seen.values - value_of(member.args[-1])
    gaps = np.where((seen.sides == 0) & (gaps >= 0), gaps, np.inf)
    nearest, least = gaps.argmin(axis=1), gaps.min(axis=1)
    rises = value_of(unshifted.log_density(_CLOSE) - unshifted.log_density(_LESS_CLOSE))
    is_infinite = (rises[np.arange(len(draws)), nearest] > _RISE) & np.isfinite(least)
    ties = (gaps == least[:, None]).sum(axis=1)

    is_on_a_measurement = is_infinite & (least < _ROUNDINGS * np.spacing(np.abs(seen.values[nearest])))
    is_at_ties = is_infinite & (ties > 1)
    is_lost = is_on_a_measurement.mean() > _MOST_ON_A_MEASUREMENT
    if not is_lost and is_at_ties.mean() <= _MOST_AT_TIES:
        return None
    example = int(np.argmax(is_on_a_measurement if is_lost else is_at_ties))
    times = f", which occurs {ties[example]:,} times" if ties[example] > 1 else ""
    message = (
        f"The shift clings to {seen.name} = {seen.values[nearest[example]]:.12g}{times}, since this {member.name} is "
        "infinite where it starts. So the estimates depend on how the values were rounded. Say what each stands for: "
        "if y is rounded to whole numbers, define low = y - 0.5 and high = y + 0.5, and write low to high ~ ..."
    )
    return Check("fail" if is_lost else "warn", message, {"findings": {seen.name: message}})
