"""Many one-dimensional integrals at once, by Gauss–Legendre panels that close in on wherever the mass lies.

An integrand may have several peaks, each far narrower than its first panel. Its logarithm is smooth even then, so the
bends of the logarithm tell where a peak hides between two nodes. Arrays over nodes have the shape (nodes, panels).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from chalkfit.arrays import Bools, Floats, Ints

# The log of the integrands `owners`, at places of the shape (any number, owners).
LogIntegrand = Callable[[Ints, Floats], Floats]

# One panel integrates a Gaussian to six digits if it reaches up to seven standard deviations to each side.
NODES = 20
_ROOTS, _DOUBLED_WEIGHTS = legendre.leggauss(NODES)
# On a panel from 0 to 1. Each node lies in a cell that is as long as its weight.
_PLACES, _WEIGHTS = (_ROOTS + 1) / 2, _DOUBLED_WEIGHTS / 2
_CELL_STARTS = np.cumsum(_WEIGHTS) - _WEIGHTS
_PLACES_WITH_ENDS = np.concatenate([[0], _PLACES, [1]])
# The integral, and the three highest Legendre coefficients that the nodes can see.
_MOMENTS = (_WEIGHTS[:, None] * legendre.legvander(_ROOTS, NODES - 1)[:, [0, -3, -2, -1]]).T
# How near each inner node is to the next one rather than the one before, for a straight line between those two.
_LEANINGS = ((_PLACES[1:-1] - _PLACES[:-2]) / (_PLACES[2:] - _PLACES[:-2]))[:, None].astype(np.float32)

# In the log, how far below its integrand's top a node holds no mass: a Gaussian has 3e-6 beyond that.
_DEPTH = 11
# Stands for a depth that is infinite or undefined, so that differences of depths are numbers.
_ABYSS = 1e30
# A panel resolves its integrand if the highest coefficients are below this share of the integral,
_ROUGHNESS = 0.012
# and the log lies off the line between its neighbours by no more than this, and this much for each unit of depth.
_BEND, _BEND_PER_DEPTH = 0.7, 0.6
# A panel that stops short of an end by less than this share of its length has reached it, but for rounding.
_ROUNDING = 1e-6
# A stretch that fills more of its panel than this is halved, since closing in would gain too little.
_LONGEST_STRETCH = 0.75
# Closing in gains a factor of about six a round, and a panel that is added outside is twice as long as the last. Only a
# step in the integrand takes all the rounds, which leave it in a panel too short to matter.
_MOST_ROUNDS = 16
# An integral gets about so many panels for each that it begins with. Rounding noise would take them without end.
_PANELS_FOR_EACH_FIRST = 40
# Metropolis steps that correct a draw for the integrand's change within a cell. Each leaves about a tenth of the error.
_CORRECTING_STEPS = 3


class Panels(NamedTuple):
    owners: Ints  # the integral that each belongs to
    starts: Floats
    lengths: Floats
    # Whether the integrand goes on before the panel, or after it, where no other panel has been.
    is_first: Bools
    is_last: Bools

    @property
    def places(self) -> Floats:
        return self.starts + self.lengths * _PLACES[:, None]

    def take(self, which: Ints | Bools) -> "Panels":
        return Panels._make(array[which] for array in self)


def _joined(parts: list[Panels]) -> Panels:
    return Panels(*map(np.concatenate, zip(*parts, strict=True)))


def panels_between(edges: Floats) -> Panels:
    """From an array of edges × integrals, in increasing order. Edges may coincide."""
    lengths = np.diff(edges, axis=0)
    number, owners = np.nonzero(lengths > 0)
    starts, ends = edges[number, owners], edges[number + 1, owners]
    return Panels(owners, starts, ends - starts, starts == edges[0, owners], ends == edges[-1, owners])


class _Evaluated(NamedTuple):
    """The panels of one round, with what was found on them."""

    panels: Panels
    heights: Floats  # of the integrand at the nodes, as shares of `exp(tops)`
    tops: Floats
    masses: Floats  # likewise
    is_kept: Bools


@dataclass(frozen=True)
class Integrals:
    count: int
    integrand: LogIntegrand
    _rounds: list[_Evaluated]
    _tops: Floats

    @cached_property
    def logs(self) -> Floats:
        """Of the integrals. Minus infinity where the integrand is nowhere defined."""
        totals = np.zeros(self.count)
        for done in self._rounds:
            owners = done.panels.owners
            masses = np.where(done.is_kept, done.masses * np.exp(done.tops - self._tops[owners]), 0)
            totals += np.bincount(owners, masses, self.count)
        with np.errstate(divide="ignore"):
            return np.log(totals) + self._tops

    def weighted_panels(self) -> Iterator[tuple[Panels, Floats]]:
        """The panels that count, with each node's share of its integral."""
        for done in self._rounds:
            kept = np.flatnonzero(done.is_kept & (done.masses > 0))
            panels = done.panels.take(kept)
            factors = panels.lengths * np.exp(done.tops[kept] - self.logs[panels.owners])
            yield panels, done.heights[:, kept] * _WEIGHTS[:, None] * factors

    @np.errstate(all="ignore")
    def draw(self, rng: np.random.Generator) -> Floats:
        """A place for each integral, with the integrand as its density. Every integral must be above zero."""
        parts, weights = zip(*self.weighted_panels(), strict=True)
        panels = _joined(list(parts))
        order = np.argsort(panels.owners, kind="stable")
        panels, shares = panels.take(order), np.hstack(weights).T[order].ravel()
        # The shares of each integral add up to 1, so those of integral n fill the stretch from n to n + 1.
        each = np.arange(self.count)
        chosen = np.searchsorted(np.cumsum(shares), each + rng.random((_CORRECTING_STEPS + 1, self.count)))
        panel, node = np.divmod(chosen.clip(max=len(shares) - 1), NODES)
        cells = panels.lengths[panel] * _WEIGHTS[node]
        places = panels.starts[panel] + panels.lengths[panel] * _CELL_STARTS[node] + cells * rng.random(cells.shape)
        log_ratios = self.integrand(each, places) - np.log(shares[panel * NODES + node] / cells)
        log_ratios[np.isnan(log_ratios)] = -np.inf

        held, held_ratio = places[0], log_ratios[0]
        for place, log_ratio in zip(places[1:], log_ratios[1:], strict=True):
            moves = np.log(rng.random(self.count)) < log_ratio - held_ratio
            held, held_ratio = np.where(moves, place, held), np.where(moves, log_ratio, held_ratio)
        return held


@np.errstate(all="ignore")
def integrate(
    integrand: LogIntegrand, count: int, panels: Panels, ends: tuple[float, float], strictness: float = 1
) -> Integrals:
    """`count` integrals between the `ends`, starting from panels that reach some of the mass of each, or lead to it.

    `strictness` divides the roughness that a panel may have. An integrand with kinks needs more than 1.
    """
    tops = np.full(count, -_ABYSS)
    spent = np.zeros(count, np.intp)
    most_panels = _PANELS_FOR_EACH_FIRST * np.bincount(panels.owners, minlength=count)
    rounds: list[_Evaluated] = []
    while len(panels.owners):
        logs = np.fmax(integrand(panels.owners, panels.places), -_ABYSS)
        np.maximum.at(tops, panels.owners, logs.max(axis=0))
        own_tops = tops[panels.owners]
        logs -= own_tops
        # Single precision is enough to judge by, and quicker.
        depths = np.negative(logs, dtype=np.float32)
        is_void = own_tops <= -_ABYSS
        heights = np.exp(np.maximum(logs, -2 * _DEPTH, out=logs), out=logs)
        moments = _MOMENTS @ heights
        masses = np.where(is_void, 0, moments[0] * panels.lengths)

        is_live, is_bent = _live_and_bent(depths)
        is_rough = np.abs(moments[1:]).max(axis=0) * strictness > _ROUGHNESS * moments[0]
        is_open = (is_rough | is_bent.any(axis=0)) & is_live.any(axis=0)
        spent += np.bincount(panels.owners, minlength=count)
        goes_on = ~is_void & (spent < most_panels)[panels.owners] & (len(rounds) < _MOST_ROUNDS)
        is_open &= goes_on
        rounds.append(_Evaluated(panels, heights, own_tops, masses, ~is_open))
        inner = _closing_in(panels.take(is_open), is_live[:, is_open])
        panels = _joined([inner, *_reaching_out(panels, is_live[0] & goes_on, is_live[-1] & goes_on, ends)])
    return Integrals(count, integrand, rounds, tops)


def _live_and_bent(depths: Floats) -> tuple[Bools, Bools]:
    """The nodes beside which there may be mass, and those of them at which the log bends too much for the panel."""
    steps = depths[1:] - depths[:-1]
    bends = np.empty_like(depths)
    np.abs(_LEANINGS * steps[1:] - (1 - _LEANINGS) * steps[:-1], out=bends[1:-1])
    bends[0], bends[-1] = bends[1], bends[-2]
    is_bent = bends > _BEND + _BEND_PER_DEPTH * depths
    # However deep a node lies, a peak may hide beside it if the log bends by as much.
    return is_bent | (depths < _DEPTH), is_bent


def _closing_in(panels: Panels, is_live: Bools) -> Panels:
    """A panel for each stretch of live nodes, out to the dead node on each side; or two, for a long stretch."""
    padded = np.zeros((len(panels.owners), NODES + 2), np.int8)
    padded[:, 1:-1] = is_live.T
    # Along each panel, a stretch's beginning and its end take turns.
    panel, change = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), NODES + 1)
    panel = panel[::2]
    low, high = _PLACES_WITH_ENDS[change[::2]], _PLACES_WITH_ENDS[change[1::2] + 1]
    is_long = high - low > _LONGEST_STRETCH
    middle = np.where(is_long, (low + high) / 2, high)
    panel = np.concatenate([panel, panel[is_long]])
    low, high = np.concatenate([low, middle[is_long]]), np.concatenate([middle, high[is_long]])
    lengths, is_outermost = panels.lengths[panel], np.zeros(len(panel), bool)
    starts = panels.starts[panel] + lengths * low
    return Panels(panels.owners[panel], starts, lengths * (high - low), is_outermost, is_outermost)


def _reaching_out(panels: Panels, begins_live: Bools, ends_live: Bools, ends: tuple[float, float]) -> list[Panels]:
    """New outermost panels, where the mass runs past the present ones."""
    first = panels.take(panels.is_first & begins_live)
    starts = np.maximum(first.starts - 2 * first.lengths, ends[0])
    before = first._replace(starts=starts, lengths=first.starts - starts, is_last=~first.is_first)

    last = panels.take(panels.is_last & ends_live)
    starts = last.starts + last.lengths
    after = last._replace(starts=starts, lengths=np.minimum(2 * last.lengths, ends[1] - starts), is_first=~last.is_last)
    return [before.take(before.lengths > 0), after.take(after.lengths > _ROUNDING * last.lengths)]
