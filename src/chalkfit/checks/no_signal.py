"""That a curve is flat, as in a blank well, and what that leaves of its parameters."""

from collections.abc import Collection

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import SlotLeaf
from chalkfit.binding.quantity import base_name
from chalkfit.checks import narrowing
from chalkfit.checks.curves import CurveScale, Role, curve_of
from chalkfit.checks.draws import trusted_draws
from chalkfit.checks.flatness import Flat, Stretch, flat_stretches, stretches_of
from chalkfit.checks.limits import LIMIT_SIGNS, Sides, measured_sides
from chalkfit.checks.one_sided import one_sided_text
from chalkfit.checks.reason import Reason
from chalkfit.errors import listing
from chalkfit.expressions import leaves
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior
from chalkfit.rounding import percent

# The draws that are used: enough for two digits of a limit, and fewer with many rows, to stay within so many numbers.
_MOST_DRAWS, _MOST_NUMBERS, _FEWEST_DRAWS = 500, 1_000_000, 3
# A baseline is traded against the flat term if its interval is this many times what a baseline alone would have.
_TRADED_ABOVE = 2
_ERRORS_IN_AN_INTERVAL = 4

_MOST_LIMITS_TRIED = 8  # as each takes two climbs
_MOST_NAMED = 6  # which keeps the message readable


def find_no_signal(inference: Inference[ModelPosterior], unmeasured: Collection[int]) -> Reason | None:
    """`unmeasured` holds the parameters in which the likelihood has no curvature to speak of."""
    bound, names = inference.posterior.bound, inference.posterior.readout.names
    parameters = _parameters(inference)
    curves = [stretches_of(curve) for curve in map(curve_of, bound.observations) if curve]
    flats = [flat for stretches in curves for flat in flat_stretches(bound, stretches, parameters)]
    if not flats:
        return None

    roles = _roles_only_in(bound, [flat.stretch for flat in flats])
    loose, may_have_limit = _loose_and_limited(inference, roles, unmeasured)
    sides = {n: measured_sides(inference, n, parameters) for n in may_have_limit[:_MOST_LIMITS_TRIED]}
    limits = {n: LIMIT_SIGNS[found] for n, found in sides.items() if found in LIMIT_SIGNS}
    loose = sorted({*loose, *(n for n, found in sides.items() if found is Sides.NEITHER)})
    if not any(roles[n] is Role.SHAPE for n in (*loose, *limits)):
        return None  # The shape is measured, so the flat curve is an ordinary result.
    not_measured = [n for n in loose if n not in limits]
    is_all = len(flats) == sum(map(len, curves))

    sentences = [_opening(bound, flats, is_all)]
    if len(parameters) > 1 and len(flats) == 1:
        sentences.append(_largest_change(flats[0], inference.mass))
    sentences += _consequences(inference, not_measured, limits)

    of_signal = [n for n, role in roles.items() if role is not Role.BACKGROUND]
    traded = [n for flat in flats for n in _traded(inference, flat) if n in roles]
    explains = {
        "modes": list(roles),
        "prior_sensitivity": of_signal + traded,
        "gaussian": of_signal + traded,
        # A well-measured amplitude, such as a saturated rate, that presses against its prior is a problem of its own.
        "boundary": [*loose, *limits, *traded],
    }
    return Reason(
        " ".join(sentences),
        sorted({*loose, *limits}),
        explains,
        one_sided={names[n]: side for n, side in limits.items()},
        not_measured=not_measured,
        figures={"no_signal": is_all},
    )


def _parameters(inference: Inference[ModelPosterior]) -> Floats:
    """Draws or, if none stand for the posterior, the peak."""
    posterior = inference.posterior
    count = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _MOST_NUMBERS // max(posterior.structure.work, 1)))
    draws = trusted_draws(inference, count)
    if draws is None:
        return posterior.readout.parameters(inference.search.best.centre[None])
    return draws[:, : posterior.dimension]


def _roles_only_in(bound: BoundModel, stretches: list[Stretch]) -> dict[int, Role]:
    """The parameters of these stretches that no other rows use, by their positions."""
    elsewhere: set[int] = set()
    for seen in bound.observations:
        is_other = np.ones(len(seen), bool)
        for stretch in stretches:
            if stretch.curve.seen is seen:
                is_other[stretch.rows] = False
        for slot in leaves(SlotLeaf, *seen.arguments):
            elsewhere.update(np.unique(np.broadcast_to(slot.positions, len(seen))[is_other]).tolist())
    roles = {n: role for stretch in stretches for n, role in stretch.roles.items()}
    return {n: roles[n] for n in sorted(roles) if n not in elsewhere}


def _loose_and_limited(
    inference: Inference[ModelPosterior], roles: dict[int, Role], unmeasured: Collection[int]
) -> tuple[list[int], list[int]]:
    """The parameters that have no estimate with an error bar, and those that may have a limit."""
    amplitudes = [n for n, role in roles.items() if role is Role.AMPLITUDE]
    shapes = [n for n, role in roles.items() if role is Role.SHAPE]
    loose = {n for n in amplitudes + shapes if n in unmeasured or _is_loose(inference, n)}
    if any(n in loose or _may_be_zero(inference, n) for n in amplitudes):
        # A term that may have no amplitude can have any shape, whatever one peak or a few draws suggest.
        return sorted(loose.union(shapes)), amplitudes
    # The shape itself flattens the curve, as the Km of an enzyme that is saturated at every concentration does.
    return sorted(loose), shapes


def _is_loose(inference: Inference[ModelPosterior], n: int) -> bool:
    """Whether it fills much of its prior, or has fallen to zero."""
    at_mode = inference.at_mode
    is_at_zero = bool(at_mode and at_mode.mode.on_bound[n] and at_mode.values[n] == 0)
    return is_at_zero or narrowing.share_left(inference, n) > narrowing.NARROWED_BELOW


def _traded(inference: Inference[ModelPosterior], flat: Flat) -> list[int]:
    """The background parameters that are uncertain because a flat term can stand in for them."""
    return [
        n
        for n, error in flat.background_errors.items()
        if np.ptp(narrowing.interval_of(inference, n)) > _TRADED_ABOVE * _ERRORS_IN_AN_INTERVAL * error
    ]


def _may_be_zero(inference: Inference[ModelPosterior], n: int) -> bool:
    lower, upper = narrowing.interval_of(inference, n)
    return bool(lower <= 0 <= upper)


def _opening(bound: BoundModel, flats: list[Flat], is_all: bool) -> str:
    where = "" if is_all else f" for {listing((_label(bound, flat.stretch) for flat in flats), _MOST_NAMED)}"
    trends = dict.fromkeys(slot.name for flat in flats for slot in flat.stretch.curve.trends)
    if trends:
        terms = f"the {'terms' if len(trends) > 1 else 'term'} with {listing(trends)}"
        return f"No signal{where} beyond {terms}: the rest of the curve is flat within the scatter."
    return f"No signal{where}: {'the curves are' if len(flats) > 1 else 'the curve is'} flat within the scatter."


def _consequences(inference: Inference[ModelPosterior], not_measured: list[int], limits: dict[int, str]) -> list[str]:
    names, sentences = inference.posterior.readout.names, []
    if not_measured:
        listed = listing((names[n] for n in not_measured), _MOST_NAMED)
        sentences.append(f"So {listed} {'are' if len(not_measured) > 1 else 'is'} not measured.")
    if limits and (reference := inference.reference):
        stated = listing(one_sided_text(inference, reference, n, side) for n, side in limits.items())
        sentences.append(f"The data give a limit, which depends on the prior: {stated} ({percent(inference.mass)}).")
    if not inference.computed and not inference.endless:
        sentences.append("Leave out --method map to learn how large a signal the scatter could hide.")
    return sentences


def _label(bound: BoundModel, stretch: Stretch) -> str:
    """Its levels, and its response unless that is the only one."""
    names = [bound.quantities[n].name for n in stretch.levels]
    levels = ", ".join(dict.fromkeys(name.removeprefix(base_name(name))[1:-1] for name in names))
    if len(bound.observations) == 1:
        return levels
    return f"{stretch.curve.seen.name} of {levels}" if levels else stretch.curve.seen.name


def _largest_change(flat: Flat, mass: float) -> str:
    """The limit on the signal itself. Unlike one on an amplitude, it holds wherever a step or a peak might lie."""
    curve = flat.stretch.curve
    change = float(np.quantile(flat.changes, mass))
    if curve.scale is CurveScale.LOGARITHM:
        amount = f"{_two_digits(100 * np.expm1(change))}%"
    elif curve.scale is CurveScale.PROBABILITY:
        amount = f"{_two_digits(100 * change)} percentage points"
    else:
        amount = f"{_two_digits(change)} {curve.seen.likelihood.unit}".strip()
    return f"Over these data it changes by less than {amount} ({percent(mass)} limit)."


def _two_digits(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"
