"""Which estimates the priors decide, by power scaling.

Raising a prior to a power changes any posterior mean at a rate that is its covariance with the log prior. So the
draws tell, with no refit, how far a prior pulls each quantity and what share of its precision the prior supplies.
The likelihood's share is the rest, and its pull the opposite, so the rows need not be evaluated at every draw.
"""

import math
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Bools, Floats, in_blocks
from chalkfit.backends.numpy.density import CompiledDensity
from chalkfit.binding import BoundModel
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.leaves import at_points
from chalkfit.checks.check import Check
from chalkfit.checks.predictive_residuals import MOST_ROWS, normal_score, trusted_draws
from chalkfit.distributions.distribution import untruncated
from chalkfit.errors import listing
from chalkfit.expressions import ZERO, Program
from chalkfit.inference.record import Inference
from chalkfit.language import Parameter

_MOST_NUMBERS = 2_000_000
_DECIDING_SHARE = 0.5
_ONE_SIDED_SHARE = 0.4
# In posterior standard deviations: a pull that always counts, and one that counts if it comes from a conflict.
_DECIDING_PULL = 1.0
_NOTICEABLE_PULL = 0.5
# Standard deviations between what the prior and the data say.
_CONFLICT = 2.7
# Likewise as a gain in log likelihood: a little over three standard deviations.
_CONFLICTING_GAIN = 5.0
_MOST_FOLLOWED = 8


@dataclass(frozen=True)
class Influence:
    """One entry for each quantity."""

    pull: Floats  # of all the scaled priors, in posterior standard deviations
    share: Floats
    # Likewise of the quantity's own prior; zero where it has none that is scaled.
    own_pull: Floats
    own_share: Floats

    @property
    def is_conflict(self) -> Bools:
        # For a Normal prior and Normal data that agree, the pull has the variance share × (1 - share).
        share = np.clip(self.own_share, 0.01, 0.9)
        is_beyond_chance = np.abs(self.own_pull) > _CONFLICT * np.sqrt(share * (1 - share))
        return is_beyond_chance & (np.abs(self.own_pull) > _NOTICEABLE_PULL)

    @property
    def is_decided(self) -> Bools:
        return self.is_conflict | _decides(self.pull, self.share)


def _decides(pull: Floats, share: Floats) -> Bools:
    # Where the data give only a limit, the prior makes one whole side: a share of about 0.5, and a pull of 0.6.
    is_one_sided = (share > _ONE_SIDED_SHARE) & (np.abs(pull) > _NOTICEABLE_PULL)
    return is_one_sided | (share > _DECIDING_SHARE) | (np.abs(pull) > _DECIDING_PULL)


def check_prior_sensitivity(inference: Inference) -> Check | None:
    bound, names = inference.bound, inference.posterior.readout.names
    draws = trusted_draws(inference, min(4_000, max(400, _MOST_NUMBERS // len(names))))
    if draws is None or bound is None:
        return None
    if not any(map(_is_scaled, bound.parameters.values())):
        return Check("ok", "The priors are flat or Jeffreys', so they hold no information to weigh against the data.")
    found = influence(bound, draws)
    decided = np.flatnonzero(found.is_decided).tolist()
    is_own, is_conflict = _decides(found.own_pull, found.own_share), found.is_conflict
    # For each parameter in conflict, whether the data want it higher.
    conflicts = _overruled(bound, draws, [n for n in decided if is_own[n] and not is_conflict[n]])
    in_conflict = sorted(np.flatnonzero(is_conflict).tolist(), key=lambda n: -abs(found.own_pull[n]))
    conflicts |= {n: found.own_pull[n] < 0 for n in in_conflict}
    weak = [n for n in decided if is_own[n] and n not in conflicts]
    others = [n for n in decided if not is_own[n] and n not in conflicts]
    if not conflicts and not weak:
        weak, others = others, []
    kinds = {"conflict": conflicts, "weak_data": weak, "follows": others}
    figures = {
        "decided": {names[n]: kind for kind, members in kinds.items() for n in members},
        "pull": dict(zip(names, found.pull.tolist(), strict=True)),
        "share": dict(zip(names, found.share.tolist(), strict=True)),
    }
    if not decided:
        return Check("ok", "The data, not the priors, decide every estimate.", figures)

    sentences = []
    if conflicts:
        wants = [f"a {'higher' if conflicts[n] else 'lower'} {names[n]}" for n in conflicts]
        sentences.append(
            f"Prior and data conflict: the data want {listing(wants, most=6)} than the "
            f"{'priors allow' if len(wants) > 1 else 'prior allows'}, so the estimate is a compromise. "
            "Check the prior's numbers and units with chalkfit priors, or widen it."
        )
    if weak:
        it = "them" if len(weak) > 1 else "it"
        sentences.append(
            f"The data say little about {listing((names[n] for n in weak), most=6)}, so the prior decides {it}. "
            f"Quote {it} only with the prior, or measure where the model depends on {it} more."
        )
    if others:
        verb = "move" if len(others) > 1 else "moves"
        sentences.append(f"{listing((names[n] for n in others), most=6)} {verb} with the prior too.")
    return Check("warn", " ".join(sentences), figures)


def influence(bound: BoundModel, draws: Floats) -> Influence:
    """`draws` is draws × quantities."""
    count = len(draws)
    share_below = (np.arange(count) + 0.5) / count
    ladder = np.sign(share_below - 0.5) * normal_score(np.log(np.minimum(share_below, 1 - share_below)))

    log_priors, filled = np.zeros((count, bound.layout.dimension)), np.zeros(draws.shape[1])
    for parameter, term in zip(bound.parameters.values(), bound.priors, strict=True):
        if _is_scaled(parameter):
            values = draws[:, parameter.positions]
            log_prior = np.broadcast_to(Program([term.formula]).run(at_points(draws))[0], values.shape)
            log_priors[:, parameter.positions] = _informative_part(parameter, log_prior, values)
            filled[parameter.positions] = _share_filled(parameter, values)
    total = log_priors.sum(axis=1, keepdims=True)

    pull, own_pull, share, own_share = np.empty((4, draws.shape[1]))
    for block in in_blocks(draws.shape[1], count):
        values = draws[:, block]
        # Normal scores are the same for a quantity and for its logarithm, and tame heavy tails.
        scores = np.empty_like(values)
        np.put_along_axis(scores, np.argsort(values, axis=0), ladder[:, None] / ladder.std(), axis=0)
        scores[:, ~(values.max(axis=0) > values.min(axis=0))] = 0
        own = log_priors[:, block]
        own = np.pad(own, [(0, 0), (0, values.shape[1] - own.shape[1])])  # A derived quantity has no prior.
        pull[block], own_pull[block] = _effects(scores, own, total - own)
        share[block], own_share[block] = _effects(1 - scores**2, own, total - own)
    return Influence(pull, np.maximum(share, filled), own_pull, np.maximum(own_share, filled))


def _effects(weights: Floats, own: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """The covariance of the weights with all the log priors, and with each quantity's own."""
    products = weights * rest
    through_others = products.mean(axis=0)
    # Hundreds of other priors add noise. The error allows for draws that are worth half their number.
    is_real = np.abs(through_others) > 3.5 * products.std(axis=0) * math.sqrt(2 / len(weights))
    direct = (weights * own).mean(axis=0)
    return direct + np.where(is_real, through_others, 0), direct


def _overruled(bound: BoundModel, draws: Floats, positions: list[int]) -> dict[int, bool]:
    """Those of these parameters that the data want far away, and whether higher.

    A prior that is far narrower than the likelihood leaves the draws almost no pull to show, however wrong it is.
    So the likelihood itself is followed outwards, on a sample of the rows.
    """
    if not positions:
        return {}
    lower_priors = [term for term in bound.priors if _is_lower(bound.model.parameters[term.name])]
    step = math.ceil(sum(map(len, bound.likelihoods)) / MOST_ROWS)
    density = CompiledDensity(
        [*(term.on_rows(slice(0, None, step)) for term in bound.likelihoods), *lower_priors], ZERO
    )
    starts, ladder = draws[[0, len(draws) // 2, -1], : bound.layout.dimension], 3.0 ** np.arange(20)
    found = {}
    for n in positions[:_MOST_FOLLOWED]:
        moves = np.concatenate([[0], ladder, -ladder]) * draws[:, n].std()
        points = np.repeat(starts[:, None], len(moves), axis=1)
        points[..., n] += moves
        lower, upper = bound.quantities[n].range
        heights = density.at(points.reshape(-1, starts.shape[1])).reshape(len(starts), -1)
        gains = np.where((lower < points[..., n]) & (points[..., n] < upper), heights - heights[:, :1], -np.inf)
        if gains.max(axis=1).mean() > _CONFLICTING_GAIN:
            found[n] = bool(moves[np.argmax(gains[0])] > 0)
    return found


def _is_scaled(parameter: BoundParameter) -> bool:
    return parameter.prior.is_proper and not _is_lower(parameter.declared)


def _is_lower(parameter: Parameter) -> bool:
    """In a hierarchy, the priors below the top are part of the model of the data."""
    return bool(parameter.parents) or parameter.is_standardised


def _informative_part(parameter: BoundParameter, log_prior: Floats, values: Floats) -> Floats:
    """The log prior about its mean, less any slope between that of a prior flat in x and one flat in log(x).

    Either says nothing, and otherwise the answer would depend on which of the two the model happens to estimate.
    """

    def centred(array: Floats) -> Floats:
        finite = np.where(np.isfinite(array), array, np.nan)
        return np.nan_to_num(finite - np.nansum(finite, axis=0) / np.maximum(np.isfinite(array).sum(axis=0), 1))

    lower = parameter.prior.support()[0]
    distances = [values] * (lower.is_constant and lower.value >= 0) + [1 - values] * (parameter.prior.name == "Beta")
    found = centred(log_prior)
    with np.errstate(all="ignore"):
        for logs in (centred(np.log(distance)) for distance in distances):
            slope = np.nan_to_num((found * logs).sum(axis=0) / (logs * logs).sum(axis=0))
            found = found - np.clip(slope, -1, 0) * logs
    return found


def _share_filled(parameter: BoundParameter, values: Floats) -> Floats | float:
    """A power leaves a level prior as it is. Its share is the posterior's variance as a part of its own."""
    base, (lower, upper) = untruncated(parameter.prior), parameter.prior.support()
    is_level = base.name in ("Uniform", "LogUniform", "Flat") or (
        base.name == "Beta" and all(value.is_constant and value.value <= 1 for _, _, value in base.arguments())
    )
    if not (is_level and lower.is_constant and upper.is_constant):
        return 0.0
    if base.name == "LogUniform":
        return 12 * np.var(np.log(values / lower.value) / np.log(upper.value / lower.value), axis=0)
    return 12 * np.var((values - lower.value) / (upper.value - lower.value), axis=0)
