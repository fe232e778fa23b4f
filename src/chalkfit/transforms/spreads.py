"""The centre and the width of each level's prior, once its bounds are removed."""

import numpy as np

from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.distributions.distribution import Member, untruncated
from chalkfit.expressions import INFINITY, MINUS_INFINITY, ZERO, Expr, call, constant, log
from chalkfit.transforms.bounds import Bounds
from chalkfit.transforms.regrouping import regroup

# The mean and standard deviation of its logit.
_SPREAD_OF_A_UNIFORM = ZERO, constant(np.pi / np.sqrt(3))


def spreads_of(bound: BoundModel, with_siblings: bool) -> dict[str, tuple[Expr, Expr]]:
    """By name. A parameter without one is left out."""
    parameters = bound.parameters
    levels = {name: own for name, own in parameters.items() if own.declared.parents or own.declared.marginal}
    found = {name: _spread(own) for name, own in levels.items()}
    if with_siblings:
        # A sibling with a fixed prior trades off against the others all the same.
        indices = {own.declared.index for own in levels.values() if own.declared.index}
        for name, own in parameters.items():
            if name not in levels and own.declared.index in indices and not own.prior.traits.has_power_tail:
                is_boxed = Bounds(own.lower, own.upper).sides == 2
                found[name] = _spread(own) or (_SPREAD_OF_A_UNIFORM if is_boxed else None)
    return {name: spread for name, spread in found.items() if spread}


def _spread(parameter: BoundParameter) -> tuple[Expr, Expr] | None:
    base = untruncated(parameter.prior)
    lower, upper = parameter.lower, parameter.upper
    if isinstance(base, Member) and base.family.unshifted and (lower, upper) == base.support():
        # The bounds take the shift away, and leave the family as it was.
        base = Member(base.family.unshifted, base.args[:-1])
        lower, upper = base.support()
    if not (isinstance(base, Member) and base.family.spread):
        return None
    centre, width = map(constant, base.family.spread(*base.args))
    if parameter.origin is not ZERO:
        if base.family.kind != "real":
            return None
        centre = regroup([centre - parameter.origin], {}, ())[0].whole
    if (lower, upper) == base.support():
        return centre, width
    if base.family.kind != "real" or not (lower.is_constant and upper.is_constant):
        return (centre, width) if lower is ZERO and upper is INFINITY else None

    def log_distance(gap: Expr) -> tuple[Expr, Expr]:
        """For a truncated prior: the centre and width of the log of the distance from a bound."""
        distance = (gap + call("sqrt", gap**2 + 2 * width**2)) / 2
        return log(distance), width / call("sqrt", distance**2 + width**2)

    above, below = log_distance(centre - lower), log_distance(upper - centre)
    if upper is INFINITY or lower is MINUS_INFINITY:
        return above if upper is INFINITY else below
    return above[0] - below[0], above[1] + below[1]
