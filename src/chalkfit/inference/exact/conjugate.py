"""Posteriors in closed form, recognised from the model's structure.

Each row may involve one parameter, and each parameter's prior must be conjugate to all the rows that involve it.
"""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.leaves import known_values, uncertain
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Member
from chalkfit.expressions import ZERO, Expr, derivative, leaves, substitute
from chalkfit.inference.exact.closed_forms import ClosedForm
from chalkfit.posterior import ModelPosterior

# A family, and two numbers to which each row adds: Beta's a and b, Gamma's shape and rate, or a Normal's
# precision times the distance of its mean from a guess, and its precision.
_Counts = tuple[str, Floats, Floats]


def closed_form(posterior: ModelPosterior) -> ClosedForm | None:
    if posterior.bound.model.orderings or not posterior.structure.is_smooth:
        return None
    # The second pass sums about the means of the first, which keeps the digits of a very precise one.
    guess = np.zeros(posterior.dimension)
    for _ in range(2):
        if not (counted := _count(posterior.bound, guess)):
            return None
        families, (a, b) = counted
        is_normal = families == "Normal"
        guess = np.where(is_normal, guess + a / b, 0)
    return ClosedForm(families, np.where(is_normal, guess, a), np.where(is_normal, b**-0.5, b))


def _count(bound: BoundModel, guess: Floats) -> tuple[np.ndarray, Floats] | None:
    """Each parameter's family, and its two totals."""
    families, totals = np.empty(len(guess), object), np.zeros((2, len(guess)))
    for parameter in bound.parameters.values():
        if not (prior := _prior_counts(parameter, guess[parameter.positions])):
            return None
        families[parameter.positions], totals[:, parameter.positions] = prior[0], prior[1:]
    for term in bound.likelihoods:
        if slots := leaves("slot", term.formula):
            positions = np.broadcast_to(slots[0].value.array, len(term))
            rows = _row_counts(term, slots[0], guess[positions]) if len(slots) == 1 else None
            if not rows or rows[0] != families[positions[0]]:
                return None
            for total, added in zip(totals, rows[1:], strict=True):
                np.add.at(total, positions, added)
    return families, totals


def _prior_counts(parameter: BoundParameter, guess: Floats) -> _Counts | None:
    prior = parameter.prior
    if not isinstance(prior, Member) or uncertain(*prior.args):
        return None
    args = [known_values(arg, len(parameter.positions)) for arg in prior.args]
    ones = np.ones(len(parameter.positions))
    match prior.name:
        case "Beta" | "Gamma":
            return prior.name, args[0], args[1]
        case "Uniform" if (args[0] == 0).all() and (args[1] == 1).all():
            return "Beta", ones, ones
        case "Exponential":
            return "Gamma", ones, args[0]
        case "Normal":
            return "Normal", (args[0] - guess) / args[1] ** 2, args[1] ** -2.0
    return None


def _row_counts(term: Term, own: Expr, guess: Floats) -> _Counts | None:
    member = term.distribution
    if term.side or not isinstance(member, Member):
        return None
    open_args = [n for n, arg in enumerate(member.args) if uncertain(arg)]
    if len(open_args) != 1 or uncertain(slope := derivative(member.args[open_args[0]], own)):
        return None

    def known(expr: Expr) -> Floats:
        return known_values(expr, len(term))

    argument = member.args[open_args[0]]
    x, factor, offset = known(term.variable), known(slope), known(substitute(argument, {own: ZERO}))
    is_scaled = not offset.any() and (factor >= 0).all()
    match member.name, member.family.arguments[open_args[0]].name:
        case "Binomial", "p" if argument is own:
            return "Beta", x, known(member.args[0]) - x
        case "Bernoulli", _ if argument is own:
            return "Beta", x, 1 - x
        case "Poisson", _ if is_scaled:
            return "Gamma", x, factor
        case "Exponential", _ if is_scaled:
            return "Gamma", np.ones(len(term)), factor * x
        case "Gamma", "rate" if is_scaled:
            return "Gamma", known(member.args[0]), factor * x
        case "Normal", "mu":
            weight = factor / known(member.args[1]) ** 2
            return "Normal", weight * (x - offset - factor * guess), weight * factor
    return None
