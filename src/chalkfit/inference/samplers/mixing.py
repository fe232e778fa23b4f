"""Effective draws and R-hat, rank-normalised and on split chains (Vehtari and others, 2021).

Stan has the same estimators, and the tests compare with them. These take all quantities at once, several times faster.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.normal import normal_quantile
from chalkfit.parallel import map_blocks

# With so many, a mean is known to 3% of a standard deviation, and the end of a 95% interval to about 9%.
EFFECTIVE_DRAWS = 1000
# Both as Vehtari and others recommend.
WORST_R_HAT = 1.01
TAIL_SHARE = 0.05
# Values judged in one go: few enough for the processor's cache.
_BLOCK = 100_000
# Chains that mix well have forgotten their past within so many steps. Taking those one by one is quicker than a
# Fourier transform, which gives them all.
_FIRST_LAGS = 16


@dataclass(frozen=True)
class Mixing:
    """How well chains have explored each quantity. NaN for one that is constant, or not always defined."""

    bulk: Floats
    tail: Floats
    r_hat: Floats

    @property
    def effective(self) -> Floats:
        return np.fmin(self.bulk, self.tail)


def is_enough(mixing: Mixing) -> bool:
    is_short = (mixing.effective < EFFECTIVE_DRAWS).any() or (mixing.r_hat > WORST_R_HAT).any()
    return bool(np.isfinite(mixing.effective).any() and not is_short)


def measure_mixing(values: Floats) -> Mixing:
    """Of an array of chains × draws × quantities."""

    def measure(split: Floats) -> list[Floats]:
        ranking = _Ranking(split)
        scores = ranking.normal_scores()
        tails = [_effective_draws(split <= ranking.quantile(share)) for share in (TAIL_SHARE, 1 - TAIL_SHARE)]
        return [_effective_draws(scores), np.fmin(*tails), _worse_r_hat(scores, ranking)]

    return Mixing(*_on_split_chains(measure, values))


def measure_r_hat(values: Floats) -> Floats:
    """As in `measure_mixing`, without the cost of the effective draws."""

    def measure(split: Floats) -> list[Floats]:
        ranking = _Ranking(split)
        return [_worse_r_hat(ranking.normal_scores(), ranking)]

    return _on_split_chains(measure, values)[0]


def _on_split_chains(measure: Callable[[Floats], list[Floats]], values: Floats) -> Floats:
    """`measure` takes quantities × half chains × draws, and gives some numbers for each quantity."""
    half, step = values.shape[1] // 2, max(1, _BLOCK // values[..., 0].size)

    def on_block(first: int) -> Floats:
        block = values[..., first : first + step].transpose(2, 0, 1)
        split = np.empty((len(block), 2 * len(values), half))  # Laid out so that each half chain is contiguous.
        np.concatenate([block[..., :half], block[..., -half:]], axis=1, out=split)
        with np.errstate(all="ignore"):
            measured = measure(split)
        is_usable = np.isfinite(split).all(axis=(1, 2)) & (split != split[:, :1, :1]).any(axis=(1, 2))
        return np.where(is_usable, measured, np.nan)

    return np.hstack(list(map_blocks(on_block, range(0, values.shape[2], step))))


class _Ranking:
    """Of quantities × half chains × draws. One sorting gives the quantiles and both kinds of score."""

    def __init__(self, chains: Floats) -> None:
        self._shape = chains.shape
        # For each quantity: where its values stand in the flattened chains, from the least, and those values.
        self._places = _flat_order(chains.reshape(len(chains), -1))
        self._ordered = chains.take(self._places)

    def quantile(self, share: float) -> Floats:
        """Interpolated linearly, and shaped to broadcast against the chains."""
        below, part = divmod(share * (self._ordered.shape[1] - 1), 1)
        lower, upper = self._ordered[:, int(below)], self._ordered[:, int(below) + 1]
        return (lower + part * (upper - lower))[:, None, None]

    def normal_scores(self) -> Floats:
        return self._scores(self._ordered, self._places)

    def scores_of_distances(self) -> Floats:
        """From the median."""
        distances = np.abs(self._ordered - self.quantile(0.5)[:, 0])
        # They fall and then rise, so this kind of sort has only two runs to merge.
        order = _flat_order(distances, kind="stable")
        return self._scores(distances.take(order), self._places.take(order))

    def _scores(self, ordered: Floats, places: Ints) -> Floats:
        scores = np.empty(ordered.size)
        scores[places] = _scores_in_order(ordered)
        return scores.reshape(self._shape)


def _flat_order(rows: Floats, kind: Literal["stable"] | None = None) -> Ints:
    """What sorts each row, as places in the flattened array."""
    return np.argsort(rows, axis=1, kind=kind) + rows.shape[1] * np.arange(len(rows))[:, None]


def _worse_r_hat(scores: Floats, ranking: _Ranking) -> Floats:
    """Of the chains' places, and of their spreads."""
    return np.fmax(_r_hat(scores), _r_hat(ranking.scores_of_distances()))


def _scores_in_order(ordered: Floats) -> Floats:
    """Of sorted rows: each value's rank as a standard Normal quantile. Ties share their mean rank."""
    count = ordered.shape[1]
    table = _score_table(count)
    scores = np.tile(table[::2], len(ordered))
    repeats = np.zeros(ordered.shape, bool)
    repeats[:, 1:] = ordered[:, 1:] == ordered[:, :-1]
    # Each run of ties is one value and its repeats, which end with their row at the latest.
    edges = np.flatnonzero(np.diff(repeats.ravel(), append=False))
    first, last = edges[::2], edges[1::2]
    of_run = table[first % count + last % count]
    scores[first] = of_run
    scores[repeats.ravel()] = of_run.repeat(last - first)
    return scores.reshape(ordered.shape)


@functools.lru_cache(maxsize=8)
def _score_table(count: int) -> Floats:
    """For each whole and half rank, with Blom's offsets, as in Stan."""
    shares = (np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4)
    return np.array(list(map(normal_quantile, shares.tolist())))


def _r_hat(chains: Floats) -> Floats:
    length = chains.shape[-1]
    between, within = chains.mean(axis=-1).var(axis=-1, ddof=1), chains.var(axis=-1, ddof=1).mean(axis=-1)
    return np.sqrt((length - 1) / length + between / within)


def _effective_draws(chains: Floats | Bools) -> Floats:
    length, total = chains.shape[-1], chains.shape[-2] * chains.shape[-1]
    means = chains.mean(axis=-1)
    centred, between = chains - means[..., None], means.var(axis=-1, ddof=1)
    lags = length - 3  # The last few rest on too few draws.
    time, is_open = _correlation_time(_first_covariances(centred, min(lags, _FIRST_LAGS)), between, length)
    if is_open.any():
        time[is_open], _ = _correlation_time(_all_covariances(centred[is_open])[:, :lags], between[is_open], length)
    return total / np.maximum(time, 1 / np.log10(total))


def _first_covariances(centred: Floats, lags: int) -> Floats:
    """Quantities × lags: each chain's with itself, averaged over the chains."""
    length = centred.shape[-1]
    sums = [np.vecdot(centred[..., : length - lag], centred[..., lag:]) for lag in range(lags)]
    return np.stack(sums, axis=-1).mean(axis=-2) / length


def _all_covariances(centred: Floats) -> Floats:
    length = centred.shape[-1]
    padded = 1 << (2 * length - 1).bit_length()  # a power of two, long enough that the transform does not wrap round
    spectrum = np.fft.rfft(centred, padded)
    return np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=-2), padded)[..., :length] / length


def _correlation_time(covariance: Floats, between: Floats, length: int) -> tuple[Floats, Bools]:
    """The autocorrelations are summed in pairs for as long as those stay positive and fall (Geyer's rule).

    Also gives whether they were still positive at the last of these lags.
    """
    within = covariance[:, :1] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[:, :1] + between[:, None])
    correlation[:, 0] = np.where(np.isnan(correlation[:, 0]), np.nan, 1)

    even, odd = correlation[:, :-1:2], correlation[:, 1::2]
    pairs = np.minimum.accumulate(even + odd, axis=-1)
    after = np.take_along_axis(even, (pairs[:, :-1] > 0).sum(axis=-1, keepdims=True), axis=-1)[:, 0]
    return -1 + 2 * np.maximum(pairs, 0).sum(axis=-1) + np.maximum(after, 0), pairs[:, -1] > 0
