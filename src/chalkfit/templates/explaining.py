"""Sentences on what a draft does with each column, and why."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from chalkfit.errors import counted, listing
from chalkfit.exploration.clues import ColumnClues
from chalkfit.exploration.headers import Meaning
from chalkfit.exploration.numbering import stem_of
from chalkfit.exploration.side_by_side import Across
from chalkfit.exploration.wide import Wide
from chalkfit.tables.spelling import quoted
from chalkfit.templates import axes
from chalkfit.templates.catalogue import Template
from chalkfit.templates.hierarchy import Tier
from chalkfit.templates.nesting import Cluster
from chalkfit.templates.parts import BLANK
from chalkfit.templates.roles import Roles
from chalkfit.templates.structure import names_of

_MOST_NAMED = 6  # in one list
_FEW_CLUSTERS = 5  # With fewer, the data say little about their spread.
_MANY_CURVES = 12  # More are quicker to fit, and easier to read, one at a time.
_MANY_ROWS = 30_000  # A hierarchy of curves then takes over a minute.


def explain(template: Template, roles: Roles, tiers: Mapping[Cluster, Sequence[Tier]]) -> list[str]:
    notes = [*_on_shape(roles), *_on_errors(template, roles), *_on_amount(template, roles)]
    if roles.each:
        notes.append(f"This is the model of one level of {_headers(roles.each)}. Each gets a fit of its own.")
    notes += _on_conditions(template, roles)
    for cluster, own in tiers.items():
        notes += _on_cluster(template, roles, cluster, own)
    return [*notes, *_on_blanks(roles), *_on_unused(template, roles)]


def on_pairs(is_paired: bool | None) -> str:
    if is_paired:
        return "The two values in a row count as a pair, so the model is of their difference."
    return "The columns count as independent samples, not as pairs."


def _on_shape(roles: Roles) -> Iterator[str]:
    shaped = roles.shaped
    wide, headers = shaped.wide, roles.headers_column
    if wide and headers:
        where = "In the first file, " if shaped.has_files else ""
        yield f"{where}y stacks {wide.description}. Each value's header is its {wide.by}."
        yield from _on_stacked(roles, wide, headers)
    if shaped.time and roles.x:
        unit = shaped.time.words.split()[-1]
        low, high = np.nanmin(roles.x.values), np.nanmax(roles.x.values)
        yield f"The times are read in {unit}, and run from {low:.4g} to {high:.4g}."
    if shaped.unmapped:
        yield f"The map has nothing for {counted(shaped.unmapped, 'row')}, which the fit will leave out."
    yield from shaped.table.notes


def _on_the_map(roles: Roles, wide: Wide, headers: ColumnClues) -> Iterator[str]:
    is_mapped = any(column.header in roles.shaped.joined for column in roles.used)
    if roles.shaped.joined and not is_mapped:
        yield (
            "No column of the map is used, so blanks count as samples. Name one with --group, or choose rows with "
            "--where."
        )
    elif roles.is_for_each_well and headers not in roles.labels:
        yield (
            "Some wells are flat, and nothing says what they hold. So this is the curve of one well: "
            f"fit it with --by {wide.by}. To compare conditions, write the model with --join and the plate's map."
        )
    elif wide.across is Across.WELLS and not is_mapped and headers not in roles.conditions:
        yield (
            "Nothing says what the wells hold, so blanks count as samples. Add the plate's map with --join or, to fit "
            "each well apart, write the model with --within none and fit it with --by well."
        )


def _on_stacked(roles: Roles, wide: Wide, headers: ColumnClues) -> Iterator[str]:
    if wide.are_means:
        yield "Each value is a mean, and counts as one measurement. Its error is not used: the scatter is estimated."
    if roles.varying_in_a_fit([headers]):
        yield from _on_the_map(roles, wide, headers)
    stems = {stem_of(label) for label in wide.labels}
    if headers in roles.conditions and wide.across is Across.CONDITIONS and 1 < len(stems) <= len(wide.labels) / 2:
        yield (
            'If some of these columns are replicates, list them in a table with the columns "sample" and "condition", '
            "and add it with --join."
        )
    tell_rows_apart = [column for column in (roles.x, *roles.labels) if column and column is not headers]
    is_repeated = wide.across is Across.REPLICATES or len(wide.labels) < len(wide.picks)
    told_apart = roles.measured.cells(tell_rows_apart)
    rows_in_file = roles.shaped.table.row_numbers[roles.measured.rows]
    if is_repeated and len(np.unique(told_apart * (rows_in_file.max() + 1) + rows_in_file)) > told_apart.max() + 1:
        yield (
            "The values in a row count as independent. If a row is one sample that was read several times, the error "
            "bars are too narrow: add a column that names the sample, and give it as --within."
        )


def _on_errors(template: Template, roles: Roles) -> Iterator[str]:
    if not template.has_errors:
        return
    if roles.count:
        yield "y is a mean of n readings, so its standard error is sd / sqrt(n)."
    if roles.dy:
        yield "dx and dy count as standard errors, and as all the scatter that there is."
    else:
        yield "dx counts as a standard error. None is given for y, so its scatter is estimated, as sigma."


def _on_amount(template: Template, roles: Roles) -> Iterator[str]:
    if not (amount := template.amount):
        return
    advice = "Name a column, or give one number, with --amount."
    if not roles.amount and amount.can_be_fitted:
        yield f"No column is known to hold {amount.meaning}, so it is fitted. Only tight binding shows it. {advice}"
    elif not roles.amount:
        yield f"No column is known to hold {amount.meaning}, so fill in the line with {BLANK}. {advice}"
    elif roles.has_doses and isinstance(roles.amount, ColumnClues):
        whose = f", for its own {_headers(roles.dosed_apart)}" if roles.dosed_apart else ""
        yield f"Each row with a value of {quoted(roles.amount.header)} gives a dose at its x{whose}."
    elif amount.can_be_doses:
        yield "Every row follows a single dose, given at x = 0."
    elif isinstance(roles.amount, ColumnClues):
        source = "Each header" if roles.amount is roles.headers_column else quoted(roles.amount.header)
        yield f"{source} is taken as {amount.meaning}."


def _on_conditions(template: Template, roles: Roles) -> Iterator[str]:
    if roles.is_side_by_side:
        yield on_pairs(roles.is_paired)
    if not roles.conditions:
        return
    measured = roles.measured
    first, *others = roles.conditions
    count = measured.count(roles.conditions)
    if template.compares:
        within = f", within each level of {_headers(others)}" if others else ""
        yield f"The levels of {quoted(first.header)} are compared{within}."
        return
    kind = "combination" if others else "level"
    own = "curve" if template.has_x else "distribution"
    yield f"Each {kind} of {_headers(roles.conditions)} has its own {own}: {count:,} in all."
    if count > _MANY_CURVES and not others:
        yield "So many are quicker one at a time: write the model with no group, and fit it with --by."
    if template.name == "hill" and measured.has_vehicle(roles.conditions):
        yield "One of them has only x = 0. It is taken as the control of all, so they share their baseline."
    is_short = measured.points(roles.conditions) < template.shape_parameters
    if is_short.any():
        rows = is_short[measured.cells(roles.conditions)]
        parts = [column.column.labels()[measured.rows][rows] for column in roles.conditions]
        short = dict.fromkeys(", ".join(labels) for labels in zip(*parts, strict=True))
        yield (
            f"There are too few values of x for a curve in {listing(map(quoted, short), _MOST_NAMED)}, "
            "whose estimates will rest on the priors."
        )


def _on_cluster(template: Template, roles: Roles, cluster: Cluster, tiers: Sequence[Tier]) -> Iterator[str]:
    measured = roles.measured
    header, noun = quoted(cluster.column.header), cluster.column.noun or "cluster"
    if cluster.restarts_in:
        first = quoted(cluster.column.column.labels()[measured.rows][0])
        outer = _headers(cluster.restarts_in)
        yield f"In {header}, a label such as {first} is taken to mean another {noun} in each level of {outer}."
    if not tiers:
        yield from _on_no_tier(roles, cluster, noun)
        return
    name = names_of(roles)[cluster.column]
    if not tiers[0].has_curves:
        what = f"each {name} moves the curve up or down"
    else:
        what = f"each {name} has its own {'curve' if template.has_x else 'mean'}, near the typical one"
    count = measured.count(cluster.key)
    yield f"Rows that share a level of {header} are not independent. In a hierarchy of {count:,}, {what}."
    if not (template.has_x or measured.fixes(cluster.key, roles.conditions)):
        if len(tiers) > 1:
            yield f"One {name} serves several conditions. It shifts them together, and their difference may vary too."
        else:
            yield f"One {name} serves several conditions, so they are paired."
    if count < _FEW_CLUSTERS:
        yield "With so few, the priors on their spread matter."
    if template.has_x and tiers[0].has_curves and count > _MANY_CURVES:
        yield from _on_flat_curves(roles, cluster)
        if len(measured.y) > _MANY_ROWS:
            yield "So large a hierarchy can take several minutes. Try it on a part of the rows first, with --where."


def _on_flat_curves(roles: Roles, cluster: Cluster) -> Iterator[str]:
    """By their condition, if they make up whole conditions."""
    measured = roles.measured
    is_flat = measured.are_flat(cluster.key)
    if not is_flat.any():
        return
    for column in (*roles.conditions, cluster.column):
        labels = column.column.labels()[measured.rows]
        flat = list(dict.fromkeys(labels[is_flat]))
        if not np.isin(labels[~is_flat], flat).any():
            break
    yield (
        f"The curves are flat where {quoted(column.header)} is {listing(map(quoted, flat), _MOST_NAMED, 'or')}. "
        "Such curves make a hierarchy slow, and often make it fail. Leave them out with --where."
    )


def _on_no_tier(roles: Roles, cluster: Cluster, noun: str) -> Iterator[str]:
    measured, header = roles.measured, quoted(cluster.column.header)
    if roles.conditions and measured.fixes(roles.conditions, cluster.key) and measured.has_repeats(cluster.key):
        yield (
            f"Each condition has only one level of {header}. The error bars cannot include how one {noun} differs "
            "from another, and a difference between conditions may be just that."
        )
    elif not measured.has_repeats(cluster.key):
        yield f"Most levels of {header} have one row, so they need no hierarchy."
    else:
        yield f"{header} divides the rows no further, so it needs no hierarchy of its own."


def _on_blanks(roles: Roles) -> Iterator[str]:
    assert roles.y
    for column in (column for column in roles.used if column in roles.labels or column is roles.amount):
        if blanks := np.count_nonzero(roles.y.present & ~column.present):
            yield f"{quoted(column.header)} is blank in {counted(int(blanks), 'row')}, which the fit will leave out."


def _on_unused(template: Template, roles: Roles) -> Iterator[str]:
    assert roles.y
    unused = [column for column in roles.unused if column.distinct > 1 and column is not roles.headers_column]
    # Conditions that stood side by side are named if they are pooled; replicates need no word.
    unused += [c for c in roles.unused if c is roles.headers_column and c.meaning is Meaning.CONDITION]
    unused = roles.varying_in_a_fit(unused)
    conditions = [column for column in unused if column.meaning is Meaning.CONDITION and not column.is_quantity]
    if pooled := [column for column in conditions if not roles.measured.fixes(roles.conditions, [column])]:
        yield f"The levels of {_headers(pooled)} are pooled."
    if rivals := [column for column in unused if not roles.shaped.wide and axes.looks_measured(column, roles.columns)]:
        yield f"y could also be {_headers(rivals, last='or')}."
    if rest := [column for column in unused if column not in (*pooled, *rivals, *roles.dosed_apart)]:
        yield f"Not used: {_headers(rest)}."
    if template.name == "line" and roles.x and (dx := axes.error_of(roles.x, roles.columns)):
        yield f"If {quoted(dx.header)} is the error of x, this slope is too shallow. Use the template errors-in-x."


def _headers(columns: Sequence[ColumnClues], last: str = "and") -> str:
    return listing((quoted(column.header) for column in columns), _MOST_NAMED, last)
