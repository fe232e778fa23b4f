"""Bounds on parameters beyond their own priors: from the arguments they are used as, and from `ordered`."""

import graphlib
import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from chalkfit.distributions import Domain
from chalkfit.distributions.distribution import higher, lesser, truncate
from chalkfit.errors import listing
from chalkfit.expressions import ONE, Expr, constant
from chalkfit.expressions.intervals import ANYTHING, Interval, interval, open_interval
from chalkfit.language.leaves import (
    ParameterLeaf,
)
from chalkfit.language.model import Correlation, Parameter, parameters_in
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Phrase, Statement


def parameter_ranges(parameters: Mapping[str, Parameter]) -> dict[Expr, Interval]:
    """The fixed interval that each parameter lies in, whatever the others are."""
    ranges: dict[Expr, Interval] = {}
    for parameter in parameters.values():
        lower, upper = (
            interval(end, lambda leaf: ranges.get(leaf, ANYTHING)) for end in (parameter.lower, parameter.upper)
        )
        ranges[parameter.expr] = open_interval(lower[0], upper[1])
    return ranges


def restrict_to_domains(scope: Scope, parameters: dict[str, Parameter]) -> list[str]:
    """Truncates each parameter that stands directly for an argument to its domain. Returns a note on each."""
    notes = []
    ranges = parameter_ranges(parameters)
    for family, argument, value in scope.restricted:
        domain = argument.domain
        if domain.whole and (used := parameters_in(value)):
            raise scope.source.error(
                scope.spans[value],
                f"{family}'s {argument.name} is a whole number, so it cannot depend on the parameter '{used[0]}'. "
                "Give it as data or as a number.",
            )
        if not isinstance(value, ParameterLeaf) or domain.lower <= ranges[value][0] <= ranges[value][1] <= domain.upper:
            continue
        parameter = parameters[value.name]
        prior = truncate(parameter.prior, constant(domain.lower), constant(domain.upper))
        lower, upper = prior.support()
        role = f"{parameter.name} is {family}'s {argument.name}"
        if (lower >= upper) is ONE:
            raise scope.source.error(
                parameter.span, f"{role}, which must be {domain.description}, but this prior has no such values."
            )
        parameters[parameter.name] = replace(parameter, prior=prior, lower=lower, upper=upper)
        ranges = parameter_ranges(parameters)
        notes.append(f"{role}, so its prior is truncated to {_as_inequality(parameter.name, domain)}.")
    return notes


def _as_inequality(name: str, domain: Domain) -> str:
    if domain.upper == math.inf:
        return f"{name} > {domain.lower:g}"
    if domain.lower == -math.inf:
        return f"{name} < {domain.upper:g}"
    return f"{domain.lower:g} < {name} < {domain.upper:g}"


def _ordered_names(scope: Scope, chain: Phrase, parameters: Mapping[str, Parameter]) -> tuple[str, ...]:
    """From least to greatest."""
    signs = {sign[0] for sign in chain.text.split()}
    if chain.kind != "comparison" or signs not in ({"<"}, {">"}):
        raise scope.error(chain, "ordered takes parameters in one direction, as in ordered a < b < c.")
    for part in chain.parts:
        scope.require_whole_parameter(part, parameters, "ordered")
    names = tuple(part.text for part in chain.parts)
    if len({parameters[name].index for name in names}) > 1:
        raise scope.error(chain, "ordered parameters must all have the same levels, or all have none.")
    return names if signs == {"<"} else names[::-1]


def apply_ordering(scope: Scope, statement: Statement, parameters: dict[str, Parameter]) -> tuple[str, ...]:
    """Narrows the bounds in `parameters`, and returns the names from least to greatest."""
    chain = statement.value
    names = _ordered_names(scope, chain, parameters)

    # The lesser keeps below the greater's fixed ceiling, so that the greater always has room.
    pairs = list(itertools.pairwise(names))
    for low, high in reversed(pairs):
        if parameters[high].upper.is_constant:
            parameters[low] = replace(parameters[low], upper=lesser(parameters[low].upper, parameters[high].upper))
    for low, high in pairs:
        least, greater = parameters[low], parameters[high]
        if (least.lower >= least.upper) is ONE:
            raise scope.error(chain, f"the priors leave no values with {low} < {high}. Widen them, or turn the order.")
        is_above = greater.lower.is_constant and parameter_ranges(parameters)[least.expr][0] >= greater.lower.value
        parameters[high] = replace(greater, lower=least.expr if is_above else higher(greater.lower, least.expr))
    return names


def in_dependency_order(
    scope: Scope, parameters: Mapping[str, Parameter], correlations: Iterable[Correlation] = ()
) -> dict[str, Parameter]:
    uses = {name: [*p.parents, *parameters_in(p.lower, p.upper)] for name, p in parameters.items()}
    # The coordinates of each correlated parameter are written in the parents of them all.
    for names in (correlation.names for correlation in correlations):
        uses[names[0]] += [parent for name in names for parent in uses[name] if parent not in names]
    try:
        return {name: parameters[name] for name in graphlib.TopologicalSorter(uses).static_order()}
    except graphlib.CycleError as error:
        names = error.args[1][1:]
        raise scope.source.error(
            parameters[names[0]].span,
            f"the priors and the order of {listing(names)} refer to each other in a circle. Remove one link.",
        ) from None
