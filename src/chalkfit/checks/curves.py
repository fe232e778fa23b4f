"""The curve in a likelihood, whatever its family, and the part that each parameter plays in it."""

from dataclasses import dataclass
from enum import Enum, auto

from chalkfit.binding.leaves import DataLeaf, SlotLeaf
from chalkfit.binding.observations import Observations
from chalkfit.distributions import BETA, BETA_BINOMIAL
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.expressions import Expr, call, constant, derivative, leaves, walk
from chalkfit.posterior.of_model.structure import components


class Role(Enum):
    BACKGROUND = auto()  # adds a level or a known term, as a baseline or its slope does
    AMPLITUDE = auto()  # scales a term whose form other parameters set
    SHAPE = auto()  # sets such a form, as a rate, a position or a width does


class CurveScale(Enum):
    """What a curve's values are."""

    RESPONSE = auto()
    LOGARITHM = auto()  # of the response
    PROBABILITY = auto()


@dataclass(frozen=True)
class ModelCurve:
    seen: Observations
    centre: Expr
    width: Expr  # of the scatter about it, on the same scale
    scale: CurveScale
    roles: dict[SlotLeaf, Role]
    trends: list[SlotLeaf]  # of the background, those whose terms vary from row to row


def curve_of(seen: Observations) -> ModelCurve | None:
    """None unless the measurements follow a curve with a shape to estimate. A regression has only coefficients."""
    if seen.series:
        return None  # Beside a random curve, a flat formula does not mean flat measurements.
    for member in components(untruncated(seen.distribution)):
        if not (described := centre_and_width(member)):
            continue
        centre, width, scale = described
        formula = _formula(member, centre)
        roles = _roles(formula, width)
        if Role.SHAPE in roles.values():
            background = [slot for slot, role in roles.items() if role is Role.BACKGROUND]
            trends = [slot for slot in background if leaves(DataLeaf, derivative(formula, slot))]
            return ModelCurve(seen, centre, width, scale, roles, trends)
    return None


def centre_and_width(member: Member) -> tuple[Expr, Expr, CurveScale] | None:
    family = member.family
    if family in (BETA, BETA_BINOMIAL):
        a, b = member.args[-2:]
        chance = a / (a + b)
        variance = chance * (1 - chance) / (a + b + 1)
        if family is BETA_BINOMIAL:
            trials = member.args[0]
            variance *= (a + b + trials) / trials
        return chance, call("sqrt", variance), CurveScale.PROBABILITY
    if family.spread:
        centre, width = map(constant, family.spread(*member.args))
        return centre, width, CurveScale.LOGARITHM if family.kind == "positive" else CurveScale.RESPONSE
    if family.is_discrete and family.information:
        k = 1 if member.traits.has_trials else 0
        information = family.information(*member.args)[k, k]
        scale = CurveScale.RESPONSE if member.traits.counts_events else CurveScale.PROBABILITY
        return member.args[k], 1 / call("sqrt", information), scale
    return None


def _formula(member: Member, centre: Expr) -> Expr:
    """The curve as its author thinks of it: without a link, such as log or inv_logit, round the whole."""
    formula = centre
    if member.family in (BETA, BETA_BINOMIAL):
        # In Beta(mu * phi, (1 - mu) * phi), it is what the two arguments share.
        a, b = member.args[-2:]
        in_b = set(walk(b))
        shared = [part for part in walk(a) if part in in_b and leaves(DataLeaf, part)]
        formula = shared[-1] if shared else centre
    while len(formula.args) == 1:
        formula = formula.args[0]
    return formula


def _roles(formula: Expr, width: Expr) -> dict[SlotLeaf, Role]:
    # A Gamma's shape shifts its centre a little, but belongs to the scatter.
    of_scatter = [] if leaves(DataLeaf, width) else leaves(SlotLeaf, width)
    return {slot: _role(formula, slot) for slot in leaves(SlotLeaf, formula) if slot not in of_scatter}


def _role(formula: Expr, slot: SlotLeaf) -> Role:
    tests = [part for part in walk(formula) if part.is_test]
    if slot in leaves(SlotLeaf, *tests):
        return Role.SHAPE
    slope = derivative(formula, slot)
    in_slope = leaves(SlotLeaf, slope)
    if not in_slope or not leaves(DataLeaf, slope):
        return Role.BACKGROUND
    return Role.SHAPE if slot in in_slope else Role.AMPLITUDE
