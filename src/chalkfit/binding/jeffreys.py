"""The Jeffreys prior, from the Fisher information of the model as written."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from chalkfit import limits
from chalkfit.binding.layout import Layout
from chalkfit.binding.leaves import slot
from chalkfit.binding.sums import total
from chalkfit.binding.terms import Term
from chalkfit.distributions import JEFFREYS
from chalkfit.distributions.distribution import Member, expressions_in
from chalkfit.errors import ChalkfitError
from chalkfit.expressions import ZERO, Expr, add_up, derivatives, leaves, log
from chalkfit.language import Model, Parameter


def jeffreys_parameters(model: Model) -> list[Parameter]:
    return [parameter for parameter in model.parameters.values() if parameter.prior.name == JEFFREYS.name]


def jeffreys_log_density(model: Model, layout: Layout, likelihoods: Sequence[Term]) -> Expr:
    """Half the log determinant of the information on the parameters that are declared so."""
    declared = jeffreys_parameters(model)
    slots = [slot(parameter.name, n) for parameter in declared for n in layout.positions[parameter.name]]
    if not slots:
        return ZERO

    def refusal(name: str, reason: str) -> ChalkfitError:
        message = f"{name} cannot have a Jeffreys prior: {reason}. Give it a broad prior from a range instead."
        return model.source.error(model.parameters[name].span, message)

    if len(slots) > limits.JEFFREYS_PARAMETERS:
        raise refusal(declared[-1].name, f"at most {limits.JEFFREYS_PARAMETERS} parameters can share one")
    for parameter, other in itertools.product(declared, model.parameters.values()):
        if parameter.name in other.parents:
            raise refusal(parameter.name, f"it acts through the prior of {other.name}, which has no closed information")

    information = [[ZERO] * len(slots) for _ in slots]
    for count, term in enumerate(part for whole in likelihoods for part in _by_level(whole)):
        involved = [leaf for leaf in leaves("slot", *expressions_in(term.distribution)) if leaf in slots]
        if not involved:
            continue
        name, member = involved[0].value.name, term.distribution
        if count >= limits.JEFFREYS_GROUPS:
            raise refusal(name, f"the data have more than {limits.JEFFREYS_GROUPS} groups")
        if term.side or not isinstance(member, Member):
            kind = "censored" if term.side else "a Mixture" if member.name == "Mixture" else "truncated"
            raise refusal(name, f"the likelihood of {term.name} is {kind}, and its information has no closed form")
        entries = member.family.information(*member.args) if member.family.information else {}
        slopes = {leaf: derivatives(member.args, leaf) for leaf in involved}
        for first, second in itertools.combinations_with_replacement(sorted(involved, key=slots.index), 2):
            products = []
            for (i, a), (j, b) in itertools.product(enumerate(slopes[first]), enumerate(slopes[second])):
                if a is not ZERO and b is not ZERO:
                    if (pair := (min(i, j), max(i, j))) not in entries:
                        argument = member.family.arguments[j].name
                        raise refusal(
                            second.value.name, f"the information on {member.name}'s {argument} has no closed form"
                        )
                    products.append(entries[pair] * (a * b))
            information[slots.index(first)][slots.index(second)] += total(add_up(products), len(term))

    for n, leaf in enumerate(slots):
        if information[n][n] is ZERO:
            raise refusal(leaf.value.name, "no likelihood depends on it")
    return 0.5 * add_up(map(log, _pivots(information)))


def _by_level(term: Term) -> Iterator[Term]:
    """Parts in each of which all rows share their parameters."""
    varying = [leaf.value.array for leaf in leaves("slot", term.formula) if leaf.value.array.ndim]
    if not varying:
        yield term
        return
    _, which = np.unique(np.stack(varying, axis=1), axis=0, return_inverse=True)
    for group in range(which.max() + 1):
        yield term.on_rows(np.flatnonzero(which.ravel() == group))


def _pivots(upper: list[list[Expr]]) -> Iterator[Expr]:
    """Of Gaussian elimination on a symmetric matrix, given its upper triangle. Their product is the determinant."""
    for k, row in enumerate(upper):
        yield row[k]
        for i, j in itertools.combinations_with_replacement(range(k + 1, len(row)), 2):
            upper[i][j] -= row[i] / row[k] * row[j]
