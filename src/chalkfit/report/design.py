"""What a model says of an experiment's design: which columns are conditions, which are repeats, and which numbers."""

from typing import NamedTuple

from chalkfit.binding.hidden import true_values
from chalkfit.binding.roles import level_columns, predictors
from chalkfit.language import Likelihood, Model
from chalkfit.prediction.typical import cluster_indices, columns_behind, moving_the_centre, parameters_behind


class DesignRoles(NamedTuple):
    """Of the columns that bear on one response, by the model's names."""

    conditions: list[str]  # such as the treatment
    clusters: list[tuple[str, ...]]  # the columns that name each kind of unit in a hierarchy, such as the litter
    numbers: list[str]  # those along which the response's centre moves
    has_true_x: bool  # whether it also moves along a hidden value that another response measures


def roles_of(model: Model, likelihood: Likelihood) -> DesignRoles:
    used = [name for name in columns_behind(model, likelihood) if name in model.file_columns]
    clusters = cluster_indices(model, likelihood)
    labels, direct = level_columns(model), predictors(model, likelihood)
    moving = moving_the_centre(likelihood)
    return DesignRoles(
        conditions=[name for name in used if name in labels and not any(name in index for index in clusters)],
        clusters=clusters,
        numbers=[name for name in used if name not in labels and (name in moving or name not in direct)],
        has_true_x=any(own.name in true_values(model, likelihood.name) for own in parameters_behind(model, likelihood)),
    )
