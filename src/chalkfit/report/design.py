"""What a model says of an experiment's design: which columns are conditions, which are repeats, and which numbers."""

from typing import NamedTuple

from chalkfit.binding.centres import centre_of
from chalkfit.binding.hidden import true_values
from chalkfit.binding.roles import level_columns, predictors
from chalkfit.distributions.distribution import expressions_in, untruncated
from chalkfit.expressions import leaves
from chalkfit.language import Likelihood, Model, Parameter, parameters_in
from chalkfit.language.leaves import MatchesLeaf


class DesignRoles(NamedTuple):
    """Of the columns that bear on one response, by the model's names."""

    conditions: list[str]  # such as the treatment
    clusters: list[tuple[str, ...]]  # the columns that name each kind of unit in a hierarchy, such as the litter
    numbers: list[str]  # those along which the response's centre moves
    has_true_x: bool  # whether it also moves along a hidden value that another response measures


def roles_of(model: Model, likelihood: Likelihood) -> DesignRoles:
    parameters = _with_ancestors(model, parameters_in(*expressions_in(likelihood.distribution)))
    # In a nested design, the treatment may stand only in the prior of the litters.
    in_priors = model.columns_in(*(expr for own in parameters for expr in expressions_in(own.prior)))
    used = [name for name in dict.fromkeys([*predictors(model, likelihood), *in_priors]) if name in model.file_columns]

    fixed = {name for own in parameters if own.is_at_top for name in own.index}
    fixed |= {leaf.column for leaf in leaves(MatchesLeaf, *model.expressions)}
    indices = [own.index for own in parameters if not own.is_at_top] + [curve.within for curve in likelihood.loads]
    clusters: list[tuple[str, ...]] = []
    for index in indices:
        index = tuple(name for name in index if name in model.file_columns)
        # In m[day, drug] ~ Normal(mu[drug], tau), the days are the repeats.
        if own := tuple(name for name in index if name not in fixed) or index[:1]:
            clusters.append(own)
    clustering = {name for index in clusters for name in index}

    labels = level_columns(model)
    moving = {*_moving_the_centre(model, likelihood), *in_priors}
    return DesignRoles(
        conditions=[name for name in used if name in labels and name not in clustering],
        clusters=list(dict.fromkeys(clusters)),
        numbers=[name for name in used if name in moving and name not in labels],
        has_true_x=any(own.name in true_values(model, likelihood.name) for own in parameters),
    )


def _with_ancestors(model: Model, names: list[str]) -> list[Parameter]:
    """From the top of a hierarchy down."""
    wanted = set(names)
    for parameter in reversed(list(model.parameters.values())):
        if parameter.name in wanted:
            wanted.update(parameter.parents)
    return [parameter for parameter in model.parameters.values() if parameter.name in wanted]


def _moving_the_centre(model: Model, likelihood: Likelihood) -> list[str]:
    """A column of errors or of trials only shapes the scatter."""
    distribution = untruncated(likelihood.distribution)
    arguments = expressions_in(distribution)
    if distribution.traits.has_trials:
        return model.columns_in(*arguments[1:])
    centre = centre_of(distribution)
    return model.columns_in(*([centre.expr] if centre else arguments))
