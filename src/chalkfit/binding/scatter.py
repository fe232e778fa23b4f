"""Where a likelihood centres its measurements, and how widely it scatters them."""

from chalkfit.binding.bound import BoundModel
from chalkfit.binding.leaves import SlotLeaf, uncertain
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.expressions import ONE, ZERO, Expr, constant


def spread_of(term: Term) -> tuple[Expr, Expr]:
    """Its centre and width, or 0 and 1 if its family has none."""
    member = untruncated(term.distribution)
    if not isinstance(member, Member) or not member.family.spread or member.family.kind == "bounded":
        return ZERO, ONE
    centre, width = member.family.spread(*member.args)
    return constant(centre), constant(width)


def shared_scale(bound: BoundModel) -> SlotLeaf | None:
    """The one parameter that is the scale of all scatter, if there is one."""
    scales = list({spread_of(term)[1] for term in bound.likelihoods})
    if len(scales) != 1 or not isinstance(scale := scales[0], SlotLeaf):
        return None
    own = bound.parameters[scale.name]
    stands_alone = own.declared.is_at_top and not own.declared.index and not uncertain(own.lower, own.upper)
    return scale if stands_alone else None
