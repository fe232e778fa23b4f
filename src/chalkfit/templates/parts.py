"""What a template is given, and what it writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from chalkfit.exploration.data_lines import literal
from chalkfit.templates.ranges import Extent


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


def unit_clause(unit: str) -> str:
    return f" unit {literal(unit)}" if unit else ""
