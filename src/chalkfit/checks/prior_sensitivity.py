"""Which estimates the priors decide, and whether that is from weak data or from a conflict."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.backends.numpy.density import CompiledDensity
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import is_hidden
from chalkfit.binding.quantity import base_name
from chalkfit.capacity import QUANTITIES_WITH_DRAWS
from chalkfit.checks.check import Check
from chalkfit.checks.draws import draws_around_the_mode, trusted_draws
from chalkfit.checks.inseparable import joined_parameters
from chalkfit.checks.narrowing import share_left
from chalkfit.checks.power_scaling import Influence, influence, is_below_top, is_scaled
from chalkfit.checks.predictive_residuals import MOST_ROWS
from chalkfit.errors import listing
from chalkfit.expressions import ZERO
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior

# The draws that are used: fewer with many quantities, to stay within so many numbers, but enough to measure a pull.
_MOST_DRAWS, _MOST_NUMBERS, _FEWEST_DRAWS = 4_000, 2_000_000, 400
# A prior decides if it supplies more of the precision than the data do.
_DECIDING_SHARE = 0.5
# Where the data give only a limit, the prior makes one whole side: a share of about 0.5, and a pull of 0.6.
_ONE_SIDED_SHARE = 0.4
# In posterior standard deviations: a pull that always counts, and one that counts from a conflict or on one side.
_DECIDING_PULL = 1.0
_NOTICEABLE_PULL = 0.5
# Standard deviations between what the prior and the data say. Chance gives more in under 1% of cases.
_CONFLICT = 2.7
# Such a conflict moves the posterior off more of the prior than this leaves. Data that only thin out its middle,
# as a flat curve does for an EC50, pull as hard without any conflict.
_MOST_LEFT_BY_A_CONFLICT = 0.9
# A conflict as a gain in log likelihood: a little over three standard deviations.
_CONFLICTING_GAIN = 5.0
# An estimated share is kept within these, since at 0 or 1 any pull would seem beyond chance.
_USABLE_SHARES = (0.01, 0.9)
# In posterior standard deviations, the distances at which the likelihood is tried. They reach a slip in the units.
_DISTANCES = 3.0 ** np.arange(20)
_MOST_FOLLOWED = 8  # parameters, each at over a hundred points
_MOST_NAMED = 6  # which keeps the message readable


class _Decided(NamedTuple):
    """The positions of the quantities that the priors decide, by the reason."""

    conflict: dict[int, bool]  # with whether the data want it higher
    weak_data: list[int]
    follows: list[int]  # it depends on one of the others


def check_prior_sensitivity(inference: Inference[ModelPosterior]) -> Check | None:
    bound, names = inference.posterior.bound, inference.posterior.readout.names
    count = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _MOST_NUMBERS // len(names)))
    draws = trusted_draws(inference, count)
    if draws is None and not inference.integrated and len(names) <= QUANTITIES_WITH_DRAWS:
        draws = draws_around_the_mode(inference, count)
    if draws is None:
        return None
    if not any(is_scaled(bound.model, parameter) for parameter in bound.parameters.values()):
        return Check("ok", "The priors are flat or Jeffreys', so they hold no information to weigh against the data.")
    found = influence(bound, draws)
    decided = _decided(inference, draws, found)
    reasons = {"conflict": list(decided.conflict), "weak_data": decided.weak_data, "follows": decided.follows}
    figures: dict[str, Any] = {
        "decided": {names[n]: reason for reason, members in reasons.items() for n in members},
        "pull": dict(zip(names, found.pull.tolist(), strict=True)),
        "share": dict(zip(names, found.share.tolist(), strict=True)),
    }
    if not figures["decided"]:
        return Check("ok", "The data, not the priors, decide every estimate.", figures)
    figures["data_want"] = {names[n]: "higher" if is_higher else "lower" for n, is_higher in decided.conflict.items()}
    joined = {name for group in joined_parameters(inference.of_shared) for name in group.weights}
    figures["inseparable"] = [names[n] for n in decided.weak_data if base_name(names[n]) in joined]
    return Check("warn", sensitivity_message(figures), figures)


def _decided(inference: Inference[ModelPosterior], draws: Floats, found: Influence) -> _Decided:
    bound = inference.posterior.bound
    is_conflict = _is_conflict(found)
    for n in np.flatnonzero(is_conflict & (found.own_share > _DECIDING_SHARE)).tolist():
        is_conflict[n] = share_left(inference, n) < _MOST_LEFT_BY_A_CONFLICT
    is_by_own_prior = _decides(found.own_pull, found.own_share)
    is_shown = ~is_hidden(bound.model, inference.posterior.readout.names)
    others = np.flatnonzero(_decides(found.pull, found.share) & ~is_conflict & is_shown).tolist()

    conflict = _overruled(bound, draws, [n for n in others if is_by_own_prior[n]])
    for n in sorted(np.flatnonzero(is_conflict).tolist(), key=lambda n: -abs(found.own_pull[n])):
        conflict[n] = found.own_pull[n] < 0
    weak_data = [n for n in others if is_by_own_prior[n] and n not in conflict]
    follows = [n for n in others if not is_by_own_prior[n]]
    if not conflict and not weak_data:
        return _Decided({}, weak_data=follows, follows=[])  # There is nothing for them to follow.
    return _Decided(conflict, weak_data, follows)


def _decides(pull: Floats, share: Floats) -> Bools:
    is_one_sided = (share > _ONE_SIDED_SHARE) & (np.abs(pull) > _NOTICEABLE_PULL)
    return is_one_sided | (share > _DECIDING_SHARE) | (np.abs(pull) > _DECIDING_PULL)


def _is_conflict(found: Influence) -> Bools:
    # For a Normal prior and Normal data that agree, the pull has the variance share × (1 - share).
    share = np.clip(found.own_share, *_USABLE_SHARES)
    is_beyond_chance = np.abs(found.own_pull) > _CONFLICT * np.sqrt(share * (1 - share))
    return is_beyond_chance & (np.abs(found.own_pull) > _NOTICEABLE_PULL)


def _overruled(bound: BoundModel, draws: Floats, positions: list[int]) -> dict[int, bool]:
    """Those of these parameters that the data want far away, and whether higher.

    A prior that is far narrower than the likelihood leaves the draws almost no pull to show, however wrong it is.
    So the likelihood itself is followed outwards, on a sample of the rows.
    """
    if not positions:
        return {}
    lower_priors = [term for term in bound.priors if is_below_top(bound.model, bound.model.parameters[term.name])]
    step = math.ceil(sum(map(len, bound.likelihoods)) / MOST_ROWS)
    density = CompiledDensity(
        [*(term.on_units(slice(0, None, step)) for term in bound.likelihoods), *lower_priors], ZERO
    )
    starts = draws[[0, len(draws) // 2, -1], : bound.layout.dimension]
    found = {}
    for n in positions[:_MOST_FOLLOWED]:
        moves = np.concatenate([[0], _DISTANCES, -_DISTANCES]) * draws[:, n].std()
        points = np.repeat(starts[:, None], len(moves), axis=1)
        points[..., n] += moves
        lower, upper = bound.quantities[n].range
        is_allowed = (lower < points[..., n]) & (points[..., n] < upper)
        heights = density.at(points.reshape(-1, starts.shape[1])).reshape(len(starts), -1)
        gains = np.where(is_allowed, heights - heights[:, :1], -np.inf)
        if gains.max(axis=1).mean() > _CONFLICTING_GAIN:
            found[n] = bool(moves[np.argmax(gains[0])] > 0)
    return found


def sensitivity_message(figures: Mapping[str, Any], leaving_out: Collection[str] = ()) -> str:
    """From the figures of a warning. A conflict is never left out."""
    reasons = {name: reason for name, reason in figures["decided"].items() if name not in leaving_out}
    sentences = []
    if wants := [f"a {direction} {name}" for name, direction in figures["data_want"].items()]:
        sentences.append(
            f"Prior and data conflict: the data want {listing(wants, _MOST_NAMED)} than the "
            f"{'priors allow' if len(wants) > 1 else 'prior allows'}, so the estimate is a compromise. "
            "Check the prior's numbers and units with chalkfit priors, or widen it."
        )
    if weak := [name for name, reason in reasons.items() if reason == "weak_data"]:
        it = "them" if len(weak) > 1 else "it"
        # No more of the same data would help a parameter that the model joins to another.
        how = (
            f"{it} separately" if set(weak) <= set(figures["inseparable"]) else f"where the model depends on {it} more"
        )
        sentences.append(
            f"The data say little about {listing(weak, _MOST_NAMED)}, so the prior decides {it}. "
            f"Quote {it} only with the prior, or measure {how}."
        )
    if followers := [name for name, reason in reasons.items() if reason == "follows"]:
        verb = "move" if len(followers) > 1 else "moves"
        sentences.append(f"{listing(followers, _MOST_NAMED)} {verb} with the prior too.")
    return " ".join(sentences)
