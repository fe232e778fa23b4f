"""A response in a typical litter, well or subject: one whose own parameters lie in the middle of their populations."""

from collections.abc import Collection
from dataclasses import replace

from chalkfit.binding import BoundModel
from chalkfit.binding.observations import Observations
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import (
    Distribution,
    Member,
    Truncated,
    expressions_in,
    higher,
    lesser,
)
from chalkfit.expressions import Expr, exp, substitute, walk
from chalkfit.language import Likelihood, Model, Parameter
from chalkfit.language.leaves import MatchesLeaf, is_of_other_rows
from chalkfit.prediction.levels import own_parameters
from chalkfit.prediction.random_curves import averaged_over_curves


def cluster_columns(model: Model, likelihood: Likelihood) -> list[str]:
    """Those whose levels are drawn from a population, rather than each being of interest in itself."""
    reached = _parameters_behind(model, likelihood)
    fixed = {name for parameter in reached if not _is_drawn(parameter) for name in parameter.index}
    fixed |= {part.column for part in walk(*expressions_in(likelihood.distribution)) if isinstance(part, MatchesLeaf)}
    found = [name for curve in likelihood.loads for name in curve.within if name not in fixed]
    for parameter in filter(_is_drawn, reached):
        of_prior = model.columns_in(*expressions_in(parameter.prior))
        own = [name for name in parameter.index if name not in of_prior]
        # Wells that are drawn around their strain are replicates, even if each also has a blank of its own.
        found += [name for name in own if name not in fixed] or (own if of_prior else [])
    return list(dict.fromkeys(found))


def columns_behind(model: Model, likelihood: Likelihood) -> list[str]:
    """Those on which the response depends, be it only through a prior, as in a[litter] ~ Normal(mu[treatment], s)."""
    priors = (parameter.prior for parameter in _parameters_behind(model, likelihood))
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


def _parameters_behind(model: Model, likelihood: Likelihood) -> list[Parameter]:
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
    if isinstance(prior, Member) and prior.traits.location:
        return prior.argument(prior.traits.location)
    if isinstance(prior, Member) and prior.traits.normal_on is Axis.LOG:
        return exp(prior.args[0])
    return prior.mean()


def _with(distribution: Distribution, leaf: Expr, value: Expr) -> Distribution:
    # A level that the model names, or a mean over levels, stays as it was fitted.
    kept = {part: part for part in walk(*expressions_in(distribution), value) if is_of_other_rows(part)}
    return distribution.map(lambda expr: substitute(expr, kept | {leaf: value}))
