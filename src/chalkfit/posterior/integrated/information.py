"""The information that a row has on the shared parameters, once its hidden value is unknown.

It is exact for Normal terms that are linear in the hidden value, apart from what the slope does to the row's variance.
"""

import itertools

from chalkfit.backends.numpy.slopes import Factor
from chalkfit.expressions import Expr, add_up, call, derivative
from chalkfit.posterior.integrated.integrands import PLACE, RowIntegrand, has_place

# A difference of two precisions is kept above its rounding by this factor on the divisor.
_ABOVE_ROUNDING = 1 + 1e-9


def remaining_factors(integrand: RowIntegrand) -> list[Factor]:
    terms = range(len(integrand.factors))
    total = integrand.information(terms) * _ABOVE_ROUNDING
    moving = [factor for own in integrand.factors for factor in own if _moves_with_place(factor)]
    shares = [integrand.information([n]) / total for n in terms]
    of_scatter = [[factor for factor in own if not _moves_with_place(factor)] for own in integrand.factors]
    return [*moving, *_taken_by_the_place(moving, total), *_left_of_scatter(of_scatter, shares)]


def _moves_with_place(factor: Factor) -> bool:
    _, a, b = factor
    return has_place(a) or has_place(b)


def _taken_by_the_place(factors: list[Factor], total: Expr) -> list[Factor]:
    """The Schur complement's negative part: a change that the hidden value can make up for is not seen."""
    couplings: dict[Expr, list[Expr]] = {}
    for weight, a, b in factors:
        for moved, other in dict.fromkeys([(a, b), (b, a)]):
            couplings.setdefault(other, []).append(weight * derivative(moved, PLACE))
    pairs = itertools.combinations_with_replacement(couplings, 2)
    return [(-add_up(couplings[a]) * add_up(couplings[b]) / total, a, b) for a, b in pairs]


def _left_of_scatter(by_term: list[list[Factor]], shares: list[Expr]) -> list[Factor]:
    """As in restricted maximum likelihood: the more a term decides the hidden value, the less its residual says.

    `shares` are each term's part of the information on the hidden value.
    """
    found = [
        (weight * (1 - share) ** 2, a, b) for own, share in zip(by_term, shares, strict=True) for weight, a, b in own
    ]
    # Two scales that widen one residual are seen together.
    scales = [(own[0], share) for own, share in zip(by_term, shares, strict=True) if len(own) == 1]
    for ((weight, a, _), share), ((other_weight, b, _), other_share) in itertools.combinations(scales, 2):
        copies = 2 if a is b else 1
        found.append((copies * call("sqrt", weight * other_weight) * share * other_share, a, b))
    return found
