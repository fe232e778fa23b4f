"""What a template is given, and what it writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from chalkfit.arrays import Floats
from chalkfit.exploration.data_lines import literal
from chalkfit.templates.ranges import Extent

# What the user must replace. It does not parse, so no fit can go ahead without the number.
BLANK = "?"


@dataclass(frozen=True)
class Amount:
    """A further number that a mechanism needs, and that was set rather than measured."""

    name: str  # in the model
    meaning: str
    words: frozenset[str]  # of the headers that name it
    is_any_concentration: bool = False  # Whether a header such as "conc" will do, if neither x nor y has taken it.
    can_be_doses: bool = False  # each on a row of its own
    can_be_fitted: bool = False


@dataclass(frozen=True)
class Amounts:
    """What the table says of an `Amount`."""

    sizes: Extent  # those above zero, which may all be the same
    of_rows: Floats | None = None  # beside x and y, unless they are doses
    within: Sequence[str] = ()  # for doses: the names of the columns whose levels have their own


@dataclass(frozen=True)
class Given:
    x: Extent
    y: Extent
    levels: Sequence[str] = ()  # of the condition that is compared, with the reference first
    strata: Sequence[str] = ()  # the names of further conditions, within which it is compared
    has_clusters: bool = False
    has_varying_curves: bool = False  # from cluster to cluster
    has_vehicle: bool = False  # a condition with only x = 0, which is the control of all the others
    has_dy: bool = False
    amounts: Amounts | None = None


class Link(Enum):
    """The scale on which a parameter varies between clusters."""

    PLAIN = auto()
    LOG = auto()
    LOGIT = auto()


@dataclass(frozen=True)
class PriorLine:
    """The parts of one `~` line of a draft."""

    name: str
    distribution: str
    unit: str
    meaning: str
    spread: float = 0  # the largest plausible standard deviation between clusters; 0 if it does not vary
    link: Link = Link.PLAIN
    is_shared: bool = False  # by all conditions


@dataclass(frozen=True)
class Body:
    """What a template writes below the `data` lines."""

    priors: Sequence[PriorLine]
    # In these, {name} stands for the row's own value of a parameter, and {offsets} for what clusters add to a curve.
    lines: Sequence[str]
    # By their names. In these, {name} stands for a condition's value of a parameter or of a derived quantity.
    derived: Mapping[str, str] = field(default_factory=dict)
    contrasts: Sequence[str] = ()  # finished lines
    orderings: Sequence[str] = ()  # in the terms of `derived`


def unit_clause(unit: str) -> str:
    return f" unit {literal(unit)}" if unit else ""
