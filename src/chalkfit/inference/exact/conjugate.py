"""Posteriors in closed form, recognised from the model's structure.

Each row may involve one parameter, and each parameter's prior must be conjugate to all the rows that involve it.
"""

from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.leaves import SlotLeaf, known_values, uncertain
from chalkfit.binding.terms import Term
from chalkfit.distributions import BETA, EXPONENTIAL, FAMILIES, GAMMA, NORMAL, UNIFORM, Family
from chalkfit.distributions.distribution import Member
from chalkfit.expressions import ZERO, Expr, derivative, leaves, substitute
from chalkfit.inference.exact.closed_forms import ClosedForm
from chalkfit.posterior import ModelPosterior


class _Counts(NamedTuple):
    """What a prior, or each row, adds to the two totals of a `Conjugacy`. A Normal's mean is measured from a guess."""

    family: Family
    first: Floats | float
    second: Floats | float


def closed_form(posterior: ModelPosterior) -> ClosedForm | None:
    """None unless every parameter has one."""
    if posterior.bound.model.orderings or not posterior.structure.is_smooth:
        return None
    # The second pass sums about the means of the first, which keeps the digits of a very precise mean.
    guess = np.zeros(posterior.dimension)
    for _ in range(2):
        if not (counted := _count(posterior.bound, guess)):
            return None
        families, first, second = counted
        is_normal = families == NORMAL
        guess = np.where(is_normal, guess + first / second, 0)
    return ClosedForm(families, np.where(is_normal, guess, first), np.where(is_normal, second**-0.5, second))


def _count(bound: BoundModel, guess: Floats) -> tuple[np.ndarray, Floats, Floats] | None:
    """Each parameter's family, and its two totals."""
    families = np.empty(len(guess), object)
    first, second = np.zeros((2, len(guess)))
    for parameter in bound.parameters.values():
        own = parameter.positions
        if not (prior := _prior_counts(parameter, guess[own])):
            return None
        families[own], first[own], second[own] = prior
    for term in bound.likelihoods:
        slots = leaves(SlotLeaf, term.formula)
        if not slots:
            continue
        if len(slots) > 1:
            return None
        positions = np.broadcast_to(slots[0].positions, len(term))
        rows = _row_counts(term, slots[0], guess[positions])
        if not rows or rows.family is not families[positions[0]]:
            return None
        np.add.at(first, positions, rows.first)
        np.add.at(second, positions, rows.second)
    return families, first, second


def _prior_counts(parameter: BoundParameter, guess: Floats) -> _Counts | None:
    prior = parameter.prior
    if not isinstance(prior, Member) or uncertain(*prior.args):
        return None
    args = [known_values(arg, len(parameter.positions)) for arg in prior.args]
    if prior.family in (BETA, GAMMA):
        return _Counts(prior.family, *args)
    if prior.family is UNIFORM and (args[0] == 0).all() and (args[1] == 1).all():
        return _Counts(BETA, 1, 1)
    if prior.family is EXPONENTIAL:
        return _Counts(GAMMA, 1, args[0])
    if prior.family is NORMAL:
        mu, sigma = args
        return _Counts(NORMAL, (mu - guess) / sigma**2, sigma**-2.0)
    return None


def _row_counts(term: Term, parameter: Expr, guess: Floats) -> _Counts | None:
    """None unless the parameter enters only the conjugate argument, as offset + factor * parameter."""
    member = term.distribution
    if term.side or term.series or not isinstance(member, Member) or not (conjugacy := member.traits.conjugacy):
        return None
    argument = member.argument(conjugacy.argument)
    others = [value for _, other, value in member.arguments() if other.name != conjugacy.argument]
    if not uncertain(argument) or uncertain(*others) or uncertain(slope := derivative(argument, parameter)):
        return None

    def known(expr: Expr) -> Floats:
        return known_values(expr, len(term))

    x = known(term.variable)
    factor = known(slope)
    offset = known(substitute(argument, {parameter: ZERO}))
    family = FAMILIES[conjugacy.prior]
    # A Normal stays one when it is shifted and scaled, a Gamma only when it is scaled, and a Beta under neither.
    if family is NORMAL:
        first, second = conjugacy.adds(x - offset - factor * guess, *map(known, others))
        return _Counts(family, factor * first, factor * second * factor)
    if family is GAMMA and not offset.any() and (factor >= 0).all():
        first, second = conjugacy.adds(x, *map(known, others))
        return _Counts(family, first, factor * second)
    if family is BETA and argument is parameter:
        return _Counts(family, *conjugacy.adds(x, *map(known, others)))
    return None
