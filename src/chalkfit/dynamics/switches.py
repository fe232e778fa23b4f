"""The times at which a rate changes abruptly. Steps end there, so that none passes over a pulse."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from chalkfit.dynamics.crossings import NotSolvable, crossings, runs
from chalkfit.dynamics.system import MOMENT, TIME, Recurrence
from chalkfit.expressions import ONE, ZERO, Expr, depending_on, rebuild, substitute, walk

_ORDER_TESTS = ("<", "<=", ">", ">=")
_COMPARISONS = (*_ORDER_TESTS, "==", "!=")
# These can make a smooth pulse of what stands within them. It lies where that is zero, or at the top of a wave.
_STEEP = ("^", "exp", "expm1", "cosh", "tanh", "erf", "erfc", "inv_logit", "log_inv_logit")
_SUMS, _WAVES, _LOGARITHMS = ("+", "-"), ("sin", "cos"), ("log", "log2", "log10")


class Switching(NamedTuple):
    """`System` explains the last two."""

    rates: list[Expr]  # with `MOMENT` in their comparisons of the time
    times: list[Recurrence]  # the onsets first
    thresholds: list[Expr]  # the comparisons of states
    onsets: int
    may_hide_pulses: bool


class UnknownSwitch(Exception):
    """It is not known when this comparison of the time changes."""

    def __init__(self, test: Expr) -> None:
        super().__init__()
        self.test = test


def find_switches(rates: Sequence[Expr], states: Collection[Expr], start: float) -> Switching:
    with_states = depending_on(lambda node: node in states, *rates)
    frozen: dict[Expr, Expr] = {}
    times: list[Recurrence] = []
    for current in walk(*rates):
        new = frozen[current] = rebuild(current, [frozen[arg] for arg in current.args])
        if current in with_states or new.op not in _COMPARISONS or not runs(new):
            continue
        if new.op not in _ORDER_TESTS:
            raise UnknownSwitch(current)
        try:
            times += crossings(new.args[0] - new.args[1], ZERO, start)
        except NotSolvable:
            raise UnknownSwitch(current) from None
        frozen[current] = substitute(new, {TIME: MOMENT})
    thresholds = [new for current, new in frozen.items() if current in with_states and new.op in _COMPARISONS]
    rates = [frozen[rate] for rate in rates]

    in_steep = set(walk(*(part for part in walk(*rates) if part.op in _STEEP)))
    landmarks, may_hide_pulses = _landmarks(rates, states, in_steep, start)
    times = sorted(dict.fromkeys([*times, *landmarks]), key=lambda each: each.every is not None)
    onsets = sum(each.every is None for each in times) if TIME in in_steep else 0
    return Switching(rates, times, thresholds, onsets, may_hide_pulses)


def _landmarks(
    rates: Sequence[Expr], states: Collection[Expr], in_steep: Collection[Expr], start: float
) -> tuple[list[Recurrence], bool]:
    """The times of kinks and of smooth pulses, and whether there may be pulses at other times."""
    with_states = depending_on(lambda node: node in states, *rates)
    found: list[Recurrence] = []
    may_hide_pulses = False
    for part in walk(*rates):
        if part in with_states:
            may_hide_pulses |= part in in_steep and part.op in (*_SUMS, *_WAVES, *_LOGARITHMS)
            continue
        try:
            for expr, level in _telling_levels(part, part in in_steep) if runs(part) else ():
                found += crossings(expr, level, start)
        except NotSolvable:
            may_hide_pulses |= part in in_steep
    return found, may_hide_pulses


def _telling_levels(part: Expr, is_in_steep: bool) -> list[tuple[Expr, Expr]]:
    """Formulas, each with a level at which it may change quickly."""
    if part.op in ("min", "max"):
        return [(part.args[0] - part.args[1], ZERO)]
    if part.op in (*_SUMS, "abs") or (is_in_steep and (part is TIME or part.op in _LOGARITHMS)):
        return [(part, ZERO)]
    if is_in_steep and part.op in _WAVES:
        return [(part, level) for level in (ZERO, ONE, -ONE)]
    return []
