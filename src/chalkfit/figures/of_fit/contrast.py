"""What a hierarchy is about: its treatments or strains, of which the litters or wells are only replicates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from chalkfit.binding.roles import level_columns, predictors
from chalkfit.figures.divisions import RowDivision
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.of_fit.arranging import FEWEST_FOR_A_CURVE, MOST_SETTINGS
from chalkfit.prediction.typical import (
    cluster_indices,
    columns_behind,
    in_a_typical,
    moving_the_centre,
    parameters_behind,
)

_FEWEST_GROUPS_A_CONDITION = 2  # on average. With fewer, the groups are themselves the conditions.


class Contrast(NamedTuple):
    conditions: tuple[str, ...] = ()
    along: str | None = None  # for a response with no x of its own: a number, such as each litter's dose


def contrast_of(plan: Arrangement) -> Contrast:
    """Empty unless the groups are replicates of something."""
    model, likelihood = plan.bound.model, plan.seen.likelihood
    kinds, clusters = kinds_of_replicate(plan), clusters_of(plan)
    if not clusters:
        return Contrast()
    behind = [name for name in columns_behind(model, likelihood) if name not in (*clusters, plan.x)]
    counts = {name: count for name in behind if (count := len(plan.divided([name]))) > 1}
    numbers = [name for name in counts if name not in level_columns(model) and _may_be_a_condition(plan, name)]
    switches = [name for name in numbers if counts[name] < FEWEST_FOR_A_CURVE]
    conditions = [name for name in counts if name in level_columns(model) or name in switches]
    # Beside a treatment, a further number is likelier to be something that the model only allows for.
    if not conditions and numbers and plan.x is None:
        return Contrast(along=max(numbers, key=counts.__getitem__))
    conditions = conditions or [name for name in numbers if counts[name] <= MOST_SETTINGS]
    if not conditions and len(kinds) > 1 and plan.divided(kinds[-1]).determines(plan.divided(kinds[0])):
        conditions = list(kinds[0])
    is_replicated = len(plan.divided(conditions)) * _FEWEST_GROUPS_A_CONDITION <= len(plan.groups)
    return Contrast(tuple(conditions) if is_replicated else ())


def kinds_of_replicate(plan: Arrangement) -> list[tuple[str, ...]]:
    """The columns that name each, from the kind that has the fewest levels."""
    return sorted(cluster_indices(plan.bound.model, plan.seen.likelihood), key=lambda index: len(plan.divided(index)))


def clusters_of(plan: Arrangement) -> list[str]:
    return list(
        dict.fromkeys(name for index in cluster_indices(plan.bound.model, plan.seen.likelihood) for name in index)
    )


def shared_across(plan: Arrangement, conditions: Sequence[str]) -> tuple[str, ...]:
    """The columns of a replicate that keeps some parameter in all the conditions, as a day keeps its baseline.

    Empty if there is none: with m[group, mouse] alone, mouse 1 of one group is not that of the next.
    """
    clusters = set(clusters_of(plan))
    indices = (parameter.index for parameter in parameters_behind(plan.bound.model, plan.seen.likelihood))
    return next((index for index in indices if clusters & set(index) and set(index).isdisjoint(conditions)), ())


def independent_unit(plan: Arrangement, pooled: Sequence[str], shown: RowDivision) -> list[str]:
    """Which of the `pooled` columns count the replicates of a mean.

    Days do rather than their plates. Of mice that are each measured on every day, the mice do, since each belongs
    to one condition.
    """
    kinds = {index: plan.divided(index) for index in kinds_of_replicate(plan) if not set(index).isdisjoint(pooled)}
    outermost = [
        index
        for index, own in kinds.items()
        if not any(len(other) < len(own) and own.determines(other) for other in kinds.values())
    ]
    outermost.sort(key=lambda index: not kinds[index].determines(shown))
    return [name for name in pooled if not outermost or name in outermost[0]]


def _may_be_a_condition(plan: Arrangement, name: str) -> bool:
    """Not if it differs from row to row, or only gives the size of the errors."""
    is_direct = name in predictors(plan.bound.model, plan.seen.likelihood)
    return name not in plan.held and (not is_direct or name in moving_the_centre(plan.seen.likelihood))


def typical_of(plan: Arrangement, clusters: Sequence[str], shown: RowDivision) -> Arrangement | None:
    """The same for a typical one of these clusters, if the model has one. `shown` is what the figure tells apart."""
    bound, seen = in_a_typical(plan.bound, plan.seen, clusters)
    used = [name for name in predictors(bound.model, seen.likelihood) if name != plan.x]
    has_blanks = any(seen.columns[name].missing[seen.rows].any() for name in used)
    if not clusters or has_blanks or not set(used).isdisjoint(clusters):
        return None
    labels = level_columns(bound.model)
    held = tuple(name for name in used if name not in labels and not shown.determines(plan.divided([name])))
    typical = replace(plan, bound=bound, seen=seen, held=held, holds_alike=True, parts={})
    return typical.grouped_by([name for name in used if name not in held])
