"""Effective draws and R-hat, rank-normalised and on split chains (Vehtari and others, 2021).

Stan has the same estimators, and the tests compare with them. These take all quantities at once, several times faster.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.normal import normal_quantile
from chalkfit.parallel import map_blocks

# With so many, a mean is known to 3% of a standard deviation, and the end of a 95% interval to about 9%.
EFFECTIVE_DRAWS = 1000
# Both as Vehtari and others recommend.
WORST_R_HAT = 1.01
TAIL_SHARE = 0.05
# Values judged in one go: few enough for the processor's cache.
_BLOCK = 100_000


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
        low, median, high = np.quantile(split, [TAIL_SHARE, 0.5, 1 - TAIL_SHARE], axis=(1, 2), keepdims=True)
        scores = _normal_scores(split)
        bulk, *tails = _effective_draws(np.stack([scores, split <= low, split <= high]))
        return [bulk, np.fmin(*tails), _worse_r_hat(scores, split - median)]

    return Mixing(*_on_split_chains(measure, values))


def measure_r_hat(values: Floats) -> Floats:
    """As in `measure_mixing`, without the cost of the effective draws."""

    def measure(split: Floats) -> list[Floats]:
        return [_worse_r_hat(_normal_scores(split), split - np.median(split, axis=(1, 2), keepdims=True))]

    return _on_split_chains(measure, values)[0]


def _on_split_chains(measure: Callable[[Floats], list[Floats]], values: Floats) -> Floats:
    """`measure` takes quantities × half chains × draws, and gives some numbers for each quantity."""
    half, step = values.shape[1] // 2, max(1, _BLOCK // values[..., 0].size)

    def on_block(first: int) -> Floats:
        block = values[..., first : first + step].transpose(2, 0, 1)
        split = np.concatenate([block[..., :half], block[..., -half:]], axis=1)
        with np.errstate(all="ignore"):
            measured = measure(split)
        is_usable = np.isfinite(split).all(axis=(1, 2)) & (split != split[:, :1, :1]).any(axis=(1, 2))
        return np.where(is_usable, measured, np.nan)

    return np.hstack(list(map_blocks(on_block, range(0, values.shape[2], step))))


def _worse_r_hat(scores: Floats, from_median: Floats) -> Floats:
    """Of the chains' places, and of their spreads."""
    return np.fmax(_r_hat(scores), _r_hat(_normal_scores(np.abs(from_median))))


def _normal_scores(chains: Floats) -> Floats:
    """Each value's rank as a standard Normal quantile. Ties share their mean rank."""
    flat = chains.reshape(len(chains), -1)
    order, count = np.argsort(flat, axis=1), flat.shape[1]
    steps = np.diff(np.take_along_axis(flat, order, axis=1), axis=1) != 0
    edge, positions = np.ones((len(flat), 1), bool), np.arange(count)
    # For each value, the first and the last place of its run of ties.
    first = np.maximum.accumulate(np.where(np.hstack([edge, steps]), positions, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.hstack([steps, edge]), positions, count)[:, ::-1], axis=1)[:, ::-1]
    scores = np.empty(flat.shape)
    np.put_along_axis(scores, order, _score_table(count)[first + last], axis=1)
    return scores.reshape(chains.shape)


@functools.lru_cache(maxsize=8)
def _score_table(count: int) -> Floats:
    """For each whole and half rank, with Blom's offsets, as in Stan."""
    shares = (np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4)
    return np.array(list(map(normal_quantile, shares.tolist())))


def _r_hat(chains: Floats) -> Floats:
    length = chains.shape[-1]
    between, within = chains.mean(axis=-1).var(axis=-1, ddof=1), chains.var(axis=-1, ddof=1).mean(axis=-1)
    return np.sqrt((length - 1) / length + between / within)


def _effective_draws(chains: Floats) -> Floats:
    """The autocorrelations are summed in pairs for as long as those stay positive and fall (Geyer's rule)."""
    length, total = chains.shape[-1], chains.shape[-2] * chains.shape[-1]
    means = chains.mean(axis=-1, keepdims=True)
    padded = 1 << (2 * length - 1).bit_length()  # a power of two, long enough that the transform does not wrap round
    spectrum = np.fft.rfft(chains - means, padded)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=-2), padded)[..., :length] / length
    within = covariance[..., :1] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[..., :1] + means.var(axis=-2, ddof=1))
    correlation[..., 0] = np.where(np.isnan(correlation[..., 0]), np.nan, 1)

    even, odd = correlation[..., 0 : length - 4 : 2], correlation[..., 1 : length - 3 : 2]
    pairs = np.minimum.accumulate(even + odd, axis=-1)
    after = np.take_along_axis(even, (pairs[..., :-1] > 0).sum(axis=-1, keepdims=True), axis=-1)[..., 0]
    time = -1 + 2 * np.maximum(pairs, 0).sum(axis=-1) + np.maximum(after, 0)
    return total / np.maximum(time, 1 / np.log10(total))
