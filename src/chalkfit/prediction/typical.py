"""What a model says of an experiment's design, and the response in a typical litter, well or subject.

A typical one has its own parameters in the middle of their populations.
"""

from collections.abc import Collection
from dataclasses import replace

from chalkfit.binding import BoundModel
from chalkfit.binding.centres import written_centre
from chalkfit.binding.observations import Observations
from chalkfit.distributions.distribution import (
    Distribution,
    Truncated,
    expressions_in,
    higher,
    lesser,
    untruncated,
)
from chalkfit.expressions import Expr, exp, leaves, substitute, walk
from chalkfit.language import Likelihood, Model, Parameter
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf, is_of_other_rows
from chalkfit.prediction.levels import own_parameters
from chalkfit.prediction.random_curves import averaged_over_curves
from chalkfit.prediction.scattered import on_a_typical_row


def cluster_indices(model: Model, likelihood: Likelihood) -> list[tuple[str, ...]]:
    """The columns that name each kind of replicate: levels that are drawn from a population, as litters are."""
    reached = parameters_behind(model, likelihood)
    fixed = {name for parameter in reached if not _is_drawn(parameter) for name in parameter.index}
    fixed |= {part.column for part in walk(*expressions_in(likelihood.distribution)) if isinstance(part, MatchesLeaf)}
    found = []
    for parameter in filter(_is_drawn, reached):
        of_prior = model.columns_in(*expressions_in(parameter.prior))
        # In m[day, drug] ~ Normal(mu[drug], tau), the days are the replicates.
        own = [name for name in parameter.index if name not in fixed]
        # Wells that are drawn around their strain are replicates, even if each also has a blank of its own.
        found.append(own or [name for name in parameter.index if of_prior and name not in of_prior])
    found += [[name for name in curve.within if name not in fixed] for curve in likelihood.loads]
    indices = (tuple(name for name in index if name in model.file_columns) for index in found)
    return list(dict.fromkeys(filter(None, indices)))


def moving_the_centre(likelihood: Likelihood) -> set[str]:
    """The columns that could be x. One of errors or of trials only shapes the scatter."""
    base = untruncated(on_a_typical_row(likelihood.distribution))
    arguments = expressions_in(base)
    if base.traits.has_trials:
        arguments = arguments[1:]
    else:
        arguments = [centre.expr if (centre := written_centre(base)) else arguments[0]]
    return {leaf.name for leaf in leaves(ColumnLeaf, *arguments)}


def columns_behind(model: Model, likelihood: Likelihood) -> list[str]:
    """Those on which the response depends, be it only through a prior, as in a[litter] ~ Normal(mu[treatment], s)."""
    priors = (parameter.prior for parameter in parameters_behind(model, likelihood))
    return model.columns_in(*(expr for own in (likelihood.distribution, *priors) for expr in expressions_in(own)))


def in_a_typical(bound: BoundModel, seen: Observations, clusters: Collection[str]) -> tuple[BoundModel, Observations]:
    """For curves on new rows. It still depends on a cluster if that has something of its own, such as its doses."""
    if any(name in clusters for curve in seen.likelihood.loads for name in curve.within):
        bound, seen = averaged_over_curves(bound, seen)
    distribution = seen.likelihood.distribution
    # Each parameter comes before those that its prior uses.
    for parameter in reversed(list(bound.model.parameters.values())):
        is_of_a_cluster = _is_drawn(parameter) and any(name in clusters for name in parameter.index)
        if is_of_a_cluster and (middle := _middle_of(parameter.marginal or parameter.prior)):
            distribution = _with(distribution, parameter.expr, middle)
    typical = replace(seen, likelihood=replace(seen.likelihood, distribution=distribution))
    observations = tuple(typical if other.name == seen.name else other for other in bound.observations)
    return replace(bound, observations=observations), typical


def _is_drawn(parameter: Parameter) -> bool:
    has_population = parameter.is_standardised or own_parameters(parameter.marginal or parameter.prior)
    return bool(parameter.index and has_population)


def parameters_behind(model: Model, likelihood: Likelihood) -> list[Parameter]:
    found: set[str] = set()
    waiting = own_parameters(likelihood.distribution)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += own_parameters(model.parameters[name].prior)
    return [parameter for name, parameter in model.parameters.items() if name in found]


def _middle_of(prior: Distribution) -> Expr | None:
    """The centre as it is written: mu for Normal(mu, s), and m for LogNormal(log(m), s). Otherwise the mean."""
    if isinstance(prior, Truncated):
        middle = _middle_of(prior.base)
        return middle and lesser(higher(middle, prior.lower), prior.upper)
    if not (centre := written_centre(prior)):
        return None
    return exp(centre.expr) if centre.footing == "log" else centre.expr


def _with(distribution: Distribution, leaf: Expr, value: Expr) -> Distribution:
    # A level that the model names, or a mean over levels, stays as it was fitted.
    kept = {part: part for part in walk(*expressions_in(distribution), value) if is_of_other_rows(part)}
    return distribution.map(lambda expr: substitute(expr, kept | {leaf: value}))
