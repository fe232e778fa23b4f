"""The lines that let a template's parameters vary between clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

from chalkfit.templates.parts import Link, PriorLine, unit_clause
from chalkfit.templates.ranges import half_normal


@dataclass(frozen=True)
class Tier:
    """One source of variation, such as that between litters. The names are the model's."""

    noun: str
    index: tuple[str, ...]
    # The conditions and clusters of which each of its levels has only one, those of the index included.
    fixed: frozenset[str]
    has_curves: bool = True  # If not, its levels have too few points, and only move the curve up or down.
    is_interaction: bool = False  # It follows a tier of the same clusters that all conditions share.

    def lies_in(self, index: Sequence[str]) -> bool:
        return self.fixed.issuperset(index)


@dataclass(frozen=True)
class Varied:
    lines: list[str]
    own: str  # what stands for the row's own value


def indexed(name: str, index: Sequence[str]) -> str:
    return f"{name}[{', '.join(index)}]" if index else name


def vary(prior: PriorLine, conditions: Sequence[str], tiers: Sequence[Tier]) -> Varied:
    """The tiers come from the outside in. One that lies in the one before varies about it; any other adds a shift."""
    lines: list[str] = []
    centre, centre_index = indexed(prior.name, conditions), tuple(conditions)
    shifts: dict[str, Tier] = {}
    names: list[str] = []
    for tier in tiers:
        # No family is a Normal in the log odds, so a probability only gets shifts.
        is_nested = tier.lies_in(centre_index) and prior.link is not Link.LOGIT
        name = f"{prior.name}_{tier.noun}" if is_nested else f"{prior.name}_{tier.noun}_shift"
        name += "_2" * (name in names)
        names.append(name)
        lines.append(_spread_line(prior, name, tier))
        level = indexed(name, tier.index)
        if not is_nested:
            lines.append(f"{level} ~ Normal(0, {name}_sd){_unit(prior)}")
            shifts[level] = tier
            continue
        outer = [shift for shift, other in shifts.items() if tier.lies_in(other.index)]
        family, middle = ("LogNormal", f"log({centre})") if prior.link is Link.LOG else ("Normal", centre)
        lines.append(f"{level} ~ {family}({' + '.join([middle, *outer])}, {name}_sd){unit_clause(prior.unit)}")
        shifts = {shift: other for shift, other in shifts.items() if shift not in outer}
        centre, centre_index = level, tier.index
    if not shifts:
        return Varied(lines, centre)
    own = f"own_{prior.name}"
    return Varied([*lines, f"{own} = {_shifted(centre, ' + '.join(shifts), prior.link)}"], own)


def offsets(tiers: Sequence[Tier], spread: float, unit: str) -> Varied:
    """For tiers that move a whole curve. `own` is to be appended to the curve."""
    prior = PriorLine("y", "", unit, "", spread)
    lines, own = [], ""
    for tier in tiers:
        name = f"{tier.noun}_shift"
        level = indexed(name, tier.index)
        lines += [_spread_line(prior, name, tier), f"{level} ~ Normal(0, {name}_sd){unit_clause(unit)}"]
        own += f" + {level}"
    return Varied(lines, own)


def _spread_line(prior: PriorLine, name: str, tier: Tier) -> str:
    scale = {Link.PLAIN: "", Link.LOG: ", in log units", Link.LOGIT: ", in log odds"}[prior.link]
    scope = ", beyond the shift" if tier.is_interaction else ""
    return f"{name}_sd ~ {half_normal(prior.spread)}{_unit(prior)}  # from {tier.noun} to {tier.noun}{scope}{scale}"


def _unit(prior: PriorLine) -> str:
    """That of a spread or a shift."""
    return unit_clause(prior.unit) if prior.link is Link.PLAIN else ""


def _shifted(centre: str, shifts: str, link: Link) -> str:
    if link is Link.LOG:
        return f"{centre} * exp({shifts})"
    return f"inv_logit(logit({centre}) + {shifts})" if link is Link.LOGIT else f"{centre} + {shifts}"
