"""The record that holds everything chalkfit knows about one family of distributions."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.distributions.traits import Traits
from chalkfit.expressions import Expr, Operand


@dataclass(frozen=True)
class Domain:
    """The values that an argument may take. `closed` says whether the finite ends belong to it."""

    description: str
    lower: float = -math.inf
    upper: float = math.inf
    closed: bool = False
    whole: bool = False

    def contains(self, value: Floats | float) -> Bools:
        if self.closed:
            inside = (self.lower <= value) & (value <= self.upper)
        else:
            inside = (self.lower < value) & (value < self.upper)
        if self.whole:
            inside = inside & (np.floor(value) == value)
        return np.isfinite(value) & inside


REAL = Domain("a finite number")
POSITIVE = Domain("positive", 0)
NON_NEGATIVE = Domain("zero or positive", 0, closed=True)
FRACTION = Domain("above 0 and below 1", 0, 1)
PROBABILITY = Domain("between 0 and 1", 0, 1, closed=True)
COUNT = Domain("a whole number, zero or more", 0, closed=True, whole=True)


@dataclass(frozen=True)
class Argument:
    name: str
    domain: Domain
    meaning: str


@dataclass(frozen=True)
class Alternative:
    """Another set of named arguments, such as Gamma(mean=, sd=), and the standard arguments that it stands for."""

    arguments: tuple[Argument, ...]
    standard: Callable[..., tuple[Operand, ...]]


@dataclass(frozen=True)
class Story:
    """What the manual and the workbench say of a family."""

    arises: str
    suits: str
    tails: str


@dataclass(frozen=True, eq=False)
class Family:
    """Functions that take `*args` take the standard arguments, in order.

    Formulas build expressions, so that one definition gives values, derivatives and Stan code. They may assume
    valid arguments, and an `x` inside the support; a count may equal its support's ends.
    """

    name: str
    kind: Literal["real", "positive", "bounded", "counts", "improper", "shifted"]
    arguments: tuple[Argument, ...]
    story: Story

    # Formulas: (*args) or (x, *args) to expressions.
    support: Callable[..., tuple[Operand, Operand]]
    log_density: Callable[..., Expr]  # normalised
    log_cdf: Callable[..., Expr] | None = None  # log P(X <= x), accurate far into the tail
    log_sf: Callable[..., Expr] | None = None  # log P(X > x), likewise
    mean: Callable[..., Operand] | None = None  # NaN where it does not exist; None if it never does
    # Fisher information of one row, by pairs (i, j) of argument positions with i <= j. A pair that is left out
    # has no closed form; zeros are listed.
    information: Callable[..., Mapping[tuple[int, int], Operand]] | None = None
    # Roughly the centre and the width of x, log(x) or logit(x), for a support of (-inf, inf), (0, inf) or (0, 1).
    spread: Callable[..., tuple[Operand, Operand]] | None = None
    # The name and arguments after Stan's `~`, right up to a constant. Without it, Stan gets `log_density`.
    stan: Callable[..., tuple[str, tuple[Operand, ...]]] | None = None

    # Numbers, with broadcasting.
    quantile: Callable[..., Floats] | None = None  # (p, *args)
    draw: Callable[..., Floats] | None = None  # (rng, shape, *args)
    # (low, high, mass) to the standard arguments. Raises RangeError.
    from_range: Callable[[float, float, float], tuple[float, ...]] | None = None

    traits: Traits = field(default_factory=Traits)
    aliases: tuple[str, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    example: tuple[float, ...] = ()  # typical arguments, for pictures and tests
    unshifted: "Family | None" = None  # for the kind "shifted": the family that its last argument moves

    @property
    def is_discrete(self) -> bool:
        return self.kind == "counts"

    @property
    def is_proper(self) -> bool:
        return self.kind != "improper"


class RangeError(ValueError):
    """A family cannot hold a range. The message says why, and suggests a family that can."""
