"""From the roles of the columns to the model's names for them, and the tiers of its hierarchy."""

from collections.abc import Sequence

import numpy as np

from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.headers import INDIVIDUALS
from chalkfit.templates.catalogue import Template
from chalkfit.templates.hierarchy import Tier
from chalkfit.templates.nesting import Cluster
from chalkfit.templates.roles import Roles

_UNNAMED = "cluster"


def label_names(conditions: int, nouns: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """For the conditions, and then for the clusters. No user's text enters them, so they are always valid."""
    wanted = [*["group"] * conditions, *(noun or _UNNAMED for noun in nouns)]
    repeats = [[*taken, *wanted[:place]].count(name) for place, name in enumerate(wanted)]
    return [f"{name}_{count + 1}" if count else name for name, count in zip(wanted, repeats, strict=True)]


def names_of(roles: Roles) -> dict[ColumnClues, str]:
    # The stacked headers keep the name by which maps are joined to them.
    headers, wide = roles.headers_column, roles.shaped.wide
    conditions = [column for column in roles.conditions if column is not headers]
    clusters = [cluster.column for cluster in roles.clusters if cluster.column is not headers]
    clusters += [column for column in roles.dosed_apart if column not in roles.labels and column is not headers]
    others = label_names(len(conditions), [column.noun for column in clusters], [wide.by] if wide else [])
    names = dict(zip([*conditions, *clusters], others, strict=True))
    named = [*roles.labels, *roles.dosed_apart]
    labels = {column: wide.by if wide and column is headers else names[column] for column in named}
    # A cluster's labels may start afresh at each x.
    return ({roles.x: "x"} if roles.x else {}) | labels


def tiers_of(template: Template, roles: Roles) -> dict[Cluster, list[Tier]]:
    """A cluster has none if the data could not tell its variation from the scatter, a condition or another tier."""
    measured, names = roles.measured, names_of(roles)
    found: dict[Cluster, list[Tier]] = {}
    taken: list[Sequence[ColumnClues]] = []
    for cluster in roles.clusters:
        in_condition = [*cluster.key, *(c for c in roles.conditions if not measured.fixes(cluster.key, [c]))]
        has_curves = not template.has_x or bool(np.median(measured.points(in_condition)) > template.shape_parameters)
        # Few samples of each subject are usual after a dose. What differs between them is still the kinetics.
        has_curves |= bool(template.amount and template.amount.can_be_doses and cluster.column.meaning in INDIVIDUALS)
        # Means get a tier that the conditions share, which cancels from their differences, and one that does not.
        # Curves get only the second: it serves each condition's own parameters as well, with fewer of them.
        keys = [in_condition] if template.has_x and has_curves else [list(cluster.key), in_condition]
        found[cluster] = []
        for key in keys:
            is_new = not any(measured.fixes(key, other) and measured.fixes(other, key) for other in taken)
            if is_new and measured.has_repeats(key) and not measured.fixes(roles.conditions, key):
                taken.append(key)
                fixed = frozenset(name for column, name in names.items() if measured.fixes(key, [column]))
                index = tuple(name for column, name in names.items() if column in key)
                is_interaction = bool(found[cluster])
                found[cluster].append(Tier(names[cluster.column], index, fixed, has_curves, is_interaction))
    return found


def tiers_on_trust(
    template: Template, conditions: Sequence[str], clusters: Sequence[str], is_paired: bool
) -> list[Tier]:
    """Without data, each cluster is taken to lie in the one before."""
    tiers = []
    for place, noun in enumerate(clusters, 1):
        shared = [tuple(clusters[:place])] if is_paired and conditions and not template.has_x else []
        tiers += [Tier(noun, index, frozenset(index)) for index in (*shared, (*conditions, *clusters[:place]))]
    return tiers
