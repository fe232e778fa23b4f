"""The joint prior: draws from it, and the constant that `ordered` adds to its log density."""

import itertools
import math
from collections.abc import Mapping

import numpy as np

from chalkfit.arrays import Bools, Floats, Ints
from chalkfit.binding.bound import BoundModel
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import listing
from chalkfit.expressions import evaluate, exp, symbol
from chalkfit.language import Model

# Draws that are out of order are thrown away. These allow for an order that the priors give about once in 1,000.
_MOST_ATTEMPTS = 1_000
_LEAST_BATCH = 200
# The chance of an order is integrated over quantiles whose log odds are evenly spaced. The ends leave out 1e-13.
_LOG_ODDS = np.linspace(-30, 30, 2001)
# A smaller chance comes from so far in the tails that the sum is not trusted.
_LEAST_CHANCE = 1e-9


def draw_prior(bound: BoundModel, rng: np.random.Generator, count: int) -> Floats:
    """Values of the parameters, as an array of shape (count, dimension). Every prior must be proper."""
    model = bound.model
    for name, declared in model.parameters.items():
        if not declared.prior.is_proper:
            raise model.source.error(
                declared.span,
                f"{name} has an improper prior, from which nothing can be drawn. "
                f"Give it a plausible range instead, as in {name} ~ Normal(-10 to 10).",
            )
    kept: list[Floats] = []
    for _ in range(_MOST_ATTEMPTS):
        found = _draw_batch(bound, rng, max(count, _LEAST_BATCH) if model.orderings else count)
        kept.append(found[is_in_order(bound, found)])
        if sum(map(len, kept)) >= count:
            return np.concatenate(kept)[:count]
    names = model.orderings[0]
    raise model.source.error(
        model.parameters[names[0]].span, f"the priors of {listing(names)} almost never give their order. Widen them."
    )


def _draw_batch(bound: BoundModel, rng: np.random.Generator, count: int) -> Floats:
    """Draws from each prior in turn. They are in order only where sorting them is right."""
    found = np.empty((count, bound.layout.dimension))
    for parameter in bound.parameters.values():
        size = len(parameter.positions)
        found[:, parameter.positions] = parameter.prior.draw(rng, (count, size), bound.valuation(found, size))
        for names in bound.model.orderings:
            if names[-1] == parameter.name and _is_exchangeable(bound.model, names):
                sort_in_place(bound, names, found)
    return found


def sort_in_place(bound: BoundModel, names: tuple[str, ...], parameters: Floats) -> None:
    positions = np.stack([bound.parameters[name].positions for name in names])
    parameters[:, positions] = np.sort(parameters[:, positions], axis=1)


def is_in_order(bound: BoundModel, parameters: Floats, positions: Mapping[str, Ints] | None = None) -> Bools:
    """Whether each point meets `ordered`: at all levels, or only at these `positions` of some parameters."""
    positions = bound.layout.positions if positions is None else positions
    holds = np.ones(len(parameters), bool)
    for names in bound.model.orderings:
        for low, high in itertools.pairwise(positions[name] for name in names if name in positions):
            holds &= (parameters[:, low] < parameters[:, high]).all(axis=1)
    return holds


def _is_exchangeable(model: Model, names: tuple[str, ...]) -> bool:
    """Whether sorting independent draws gives the ordered prior."""
    is_alone = sum(not set(names).isdisjoint(other) for other in model.orderings) == 1
    has_children = any(name in parameter.parents for parameter in model.parameters.values() for name in names)
    return is_alone and not has_children and len({model.parameters[name].prior for name in names}) == 1


def log_chance_of_order(bound: BoundModel) -> float | None:
    """The log probability that the priors alone give every order, or None if it is not known."""
    model = bound.model
    found = 0.0
    everyone = [name for names in model.orderings for name in names]
    if len(set(everyone)) < len(everyone):
        return None
    for names in model.orderings:
        priors = [model.parameters[name].prior for name in names]
        levels = len(bound.parameters[names[0]].positions)
        if not all(prior.is_proper for prior in priors):
            return None
        if len(set(priors)) == 1:
            found -= levels * math.lgamma(len(names) + 1)
        elif not all(expr.is_constant for prior in priors for expr in expressions_in(prior)):
            return None
        else:
            chance = _chance_of_order(priors)
            if not chance > _LEAST_CHANCE:
                return None
            found += levels * math.log(chance)
    return found


def _chance_of_order(priors: list[Distribution]) -> float:
    """That independent draws from these fixed priors come in increasing order."""
    probabilities = 1 / (1 + np.exp(-_LOG_ODDS))
    quantiles = [prior.quantile(probabilities, lambda expr: np.asarray(expr.value)) for prior in priors]
    x = np.sort(np.concatenate(quantiles))
    # The chance that the draws so far are in order, and that the last is at most x.
    below = np.ones(len(x))
    for prior in priors:
        cdf = evaluate(exp(prior.log_cdf(symbol("x"))), {symbol("x"): x})
        trapezoids = np.diff(cdf) * (below[1:] + below[:-1]) / 2
        below = np.concatenate([[0], np.cumsum(trapezoids)])
    return below[-1]
