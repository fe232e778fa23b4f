"""The facts about a family that checks, figures and fitting ask for, so that they need no lists of names."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from chalkfit.arrays import Floats


class Axis(Enum):
    """Whether something holds of x itself, or of its logarithm."""

    LINEAR = auto()
    LOG = auto()


@dataclass(frozen=True)
class Conjugacy:
    """With a prior from the family `prior` on `argument`, and the others known, the posterior is in that family too.

    Each row adds to two totals: a Beta's a and b, a Gamma's shape and rate, or a Normal's precision times its mean
    and its precision.
    """

    argument: str
    prior: str
    adds: Callable[..., tuple[Floats | float, Floats | float]]  # (x, *the other arguments)


@dataclass(frozen=True)
class Traits:
    """Read them as `distribution.traits`. Each default claims nothing.

    A truncated distribution has the traits of its base, so they describe it before the cut. A mixture has none.
    """

    # The names of the arguments that shift and stretch a family on the whole real line.
    location: str | None = None
    scale: str | None = None
    # The axis on which it is Normal, with its two arguments as the mean and the standard deviation.
    normal_on: Axis | None = None
    # The axis on which its density is constant.
    flat_on: Axis | None = None
    # Its arguments say where the support ends, and the density drops to zero there in a step.
    has_chosen_edges: bool = False
    # It is densest at zero, so a range for it starts there and leaves out only the upper tail.
    starts_at_zero: bool = False
    # Far out, the density falls only as a power of x.
    has_power_tail: bool = False
    # It counts the successes among a number of trials, which is its first argument.
    has_trials: bool = False
    # It counts events, with no ceiling.
    counts_events: bool = False
    # Its quantiles are quick enough to take several for each draw and each point of a figure.
    has_quick_quantile: bool = False
    # If its mean fixes its variance: the names of the families to try when the data vary by more.
    wider: tuple[str, ...] = ()
    # As a likelihood, if the exact method can update a prior by it.
    conjugacy: Conjugacy | None = None
