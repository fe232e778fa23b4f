"""A system of differential equations, in symbols for its states, its inputs and the time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from chalkfit.expressions import INFINITY, Expr, Symbol, call, ifelse, symbol

TIME = symbol("the running time")
# Any time between the last switch and the next. A rate's comparisons use it, so they cannot change within a step.
MOMENT = symbol("a moment between switches")
# How many events of one kind have passed.
COUNT = symbol("the count of events")
# Times that differ by less than this share are one, as 3 × 0.7 and 2.1 are.
SAME_TIME = 1e-12


def state_symbol(name: str) -> Symbol:
    return symbol(f"state {name}")


def cell_symbol(number: int) -> Symbol:
    """A number from the row of the table that gives a dose."""
    return symbol(f"cell {number}")


@dataclass(frozen=True)
class Recurrence:
    """One time, or a series that repeats up to and including the last."""

    first: Expr
    every: Expr | None = None
    last: Expr | None = None  # None if the series has no end

    def next_after(self, count: Expr) -> Expr:
        """The time that is due once so many have passed. Infinite if none is left."""
        if not self.every:
            return ifelse(count, INFINITY, self.first)
        time = self.first + count * self.every
        return ifelse(time <= self.last + SAME_TIME * call("abs", self.last), time, INFINITY) if self.last else time

    def map(self, change: Callable[[Expr], Expr]) -> "Recurrence":
        return Recurrence(change(self.first), self.every and change(self.every), self.last and change(self.last))

    @property
    def expressions(self) -> list[Expr]:
        return [expr for expr in (self.first, self.every, self.last) if expr]


@dataclass(frozen=True)
class Dose:
    state: str
    amount: Expr
    times: Recurrence
    # For doses from the table, whose amount and time hold cells: the input that says where a row's schedule begins.
    schedule: Expr | None = None

    def map(self, change: Callable[[Expr], Expr]) -> "Dose":
        schedule = self.schedule and change(self.schedule)
        return replace(self, amount=change(self.amount), times=self.times.map(change), schedule=schedule)

    @property
    def expressions(self) -> list[Expr]:
        return [self.amount, *self.times.expressions, *([self.schedule] if self.schedule else [])]


@dataclass(frozen=True, eq=False)
class System:
    states: tuple[str, ...]
    start: float  # the time at which they have their start values
    start_values: tuple[Expr, ...]
    rates: tuple[Expr, ...]  # their comparisons of the time use `MOMENT`
    doses: tuple[Dose, ...]  # Those at one time are given in this order.
    switches: tuple[Recurrence, ...]  # at which steps must end
    onsets: int  # how many of the first switches may have a smooth pulse of any length beside them
    may_hide_pulses: bool  # whether one may come at a time that is not known beforehand
    inputs: int
    cells: int  # in a row of a schedule
    thresholds: tuple[Expr, ...]  # the comparisons of states in the rates
    is_smooth: bool  # whether no parameter moves a dose, a switch or a threshold

    @property
    def symbols(self) -> list[Symbol]:
        return [state_symbol(name) for name in self.states]
