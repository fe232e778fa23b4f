"""The Jeffreys prior, from the Fisher information of the model as written."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from chalkfit import capacity
from chalkfit.binding.layout import Layout
from chalkfit.binding.leaves import SlotLeaf, slot
from chalkfit.binding.sums import total
from chalkfit.binding.terms import Term
from chalkfit.distributions import JEFFREYS
from chalkfit.distributions.distribution import Member, expressions_in
from chalkfit.errors import ChalkfitError
from chalkfit.expressions import OPERATIONS, ZERO, Expr, Output, add_up, derivatives, leaves, log, walk
from chalkfit.language import Model, Parameter


def jeffreys_parameters(model: Model) -> list[Parameter]:
    return [parameter for parameter in model.parameters.values() if parameter.prior.name == JEFFREYS.name]


def jeffreys_log_density(model: Model, layout: Layout, likelihoods: Sequence[Term]) -> Expr:
    """Half the log determinant of the information on the parameters that are declared so."""
    declared = jeffreys_parameters(model)
    slots = [slot(parameter.name, n) for parameter in declared for n in layout.positions[parameter.name]]
    if not slots:
        return ZERO

    if len(slots) > capacity.JEFFREYS_PARAMETERS:
        raise _refusal(model, declared[-1].name, f"at most {capacity.JEFFREYS_PARAMETERS} parameters can share one")
    for parameter, other in itertools.product(declared, model.parameters.values()):
        if parameter.name in other.parents:
            reason = f"it acts through the prior of {other.name}, which has no closed information"
            raise _refusal(model, parameter.name, reason)

    information = _information(model, slots, likelihoods)
    for n, leaf in enumerate(slots):
        if information[n][n] is ZERO:
            raise _refusal(model, leaf.name, "no likelihood depends on it")
    return 0.5 * add_up(map(log, _pivots(information)))


def _refusal(model: Model, name: str, reason: str) -> ChalkfitError:
    message = f"{name} cannot have a Jeffreys prior: {reason}. Give it a broad prior from a range instead."
    return model.source.error(model.parameters[name].span, message)


def _information(model: Model, slots: list[SlotLeaf], likelihoods: Sequence[Term]) -> list[list[Expr]]:
    """The upper triangle of the Fisher information on `slots`."""
    information = [[ZERO] * len(slots) for _ in slots]
    names = {leaf.name for leaf in slots}
    for term in likelihoods:
        if term.series and (used := [leaf.name for leaf in leaves(SlotLeaf, term.formula) if leaf.name in names]):
            raise _refusal(model, used[0], f"with a random curve, the information in {term.name} has no closed form")
    for count, term in enumerate(part for whole in likelihoods if not whole.series for part in _by_level(whole)):
        involved = [leaf for leaf in leaves(SlotLeaf, *expressions_in(term.distribution)) if leaf in slots]
        if not involved:
            continue
        name = involved[0].name
        if count >= capacity.JEFFREYS_GROUPS:
            raise _refusal(model, name, f"the data have more than {capacity.JEFFREYS_GROUPS} groups")
        member = _plain_member(model, name, term)
        for first, second, entry in _row_information(model, member, sorted(involved, key=slots.index)):
            information[slots.index(first)][slots.index(second)] += total(entry, len(term))
    return information


def _plain_member(model: Model, name: str, term: Term) -> Member:
    """The term's distribution. If it is more than a member of a family, the parameter `name` is refused."""
    if term.side:
        kind = "censored"
    elif isinstance(term.distribution, Member):
        return term.distribution
    else:
        kind = "a Mixture" if term.distribution.name == "Mixture" else "truncated"
    raise _refusal(model, name, f"the likelihood of {term.name} is {kind}, and its information has no closed form")


def _row_information(model: Model, member: Member, slots: list[SlotLeaf]) -> Iterator[tuple[SlotLeaf, SlotLeaf, Expr]]:
    """For each pair of slots, what one row adds: the information on the family's arguments, by the chain rule."""
    entries = member.family.information(*member.args) if member.family.information else {}
    slopes = {leaf: derivatives(member.args, leaf) for leaf in slots}
    for leaf in slots:
        if any(
            isinstance(part, Output) or (part.args and not OPERATIONS[part.op].stan) for part in walk(*slopes[leaf])
        ):
            raise _refusal(model, leaf.name, "the curve's slope in it has no closed form")
    for first, second in itertools.combinations_with_replacement(slots, 2):
        products = []
        for (i, a), (j, b) in itertools.product(enumerate(slopes[first]), enumerate(slopes[second])):
            if a is ZERO or b is ZERO:
                continue
            pair = (min(i, j), max(i, j))
            if pair not in entries:
                argument = member.family.arguments[j].name
                raise _refusal(model, second.name, f"the information on {member.name}'s {argument} has no closed form")
            products.append(entries[pair] * (a * b))
        yield first, second, add_up(products)


def _by_level(term: Term) -> Iterator[Term]:
    """Parts in each of which all rows share their parameters."""
    varying = [leaf.positions for leaf in leaves(SlotLeaf, term.formula) if leaf.has_rows]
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
