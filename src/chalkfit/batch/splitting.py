"""The groups of rows that `--by` names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chalkfit.arrays import Ints
from chalkfit.errors import DataError, OptionError, listing
from chalkfit.expressions import leaves
from chalkfit.language import Model
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.tables import Column, Table
from chalkfit.tables.lookalikes import alike_pairs
from chalkfit.tables.repeats import repeats_in
from chalkfit.tables.reshaping.files import FILE
from chalkfit.tables.wells import well_in

# Room for a group for each gene of a genome, several times over.
MOST_GROUPS = 200_000


@dataclass(frozen=True)
class Grouping:
    by: tuple[str, ...]  # the headers
    rows: Mapping[tuple[str, ...], Ints]  # by the group's levels, in the order of the file
    unassigned: int  # rows that lack a level

    @property
    def notes(self) -> list[str]:
        alike = [f"'{group_name(earlier)}' and '{group_name(key)}'" for earlier, key in alike_pairs(self.rows)]
        advice = f"These count as different groups: {listing(alike, most=4)}. If they are one, spell them alike."
        return [advice] if alike else []


def notes_on_files(table: Table, groups: Grouping, model: Model) -> list[str]:
    """Several files are often several plates, whose wells have the same names and must not be fitted as one."""
    is_known = FILE in [*groups.by, *(column.header for column in model.file_columns.values())]
    if is_known or len(groups.by) > 1 or len(table.headings.find(FILE)) != 1 or len(model.likelihoods) > 1:
        return []
    if not all(well_in(name) for (name,) in groups.rows):
        return []
    files = repeats_in(table.column(FILE), np.arange(len(table))).codes
    if not any(np.ptp(files[rows]) for rows in groups.rows.values()):
        return []
    return [
        f"Wells of one name in several files are fitted as one. To fit each plate apart, use --by file,{groups.by[0]}."
    ]


def group_name(levels: Sequence[str]) -> str:
    return ", ".join(levels)


def split(table: Table, by: str | Sequence[str], model: Model) -> Grouping:
    """`by` holds headers or the model's names for data; a text may hold several, with commas between them."""
    columns = [_column(table, name, model) for name in _names(table, by)]
    if model.dose_tables:
        from chalkfit.binding.doses.selecting import require_doses_in_groups

        require_doses_in_groups(model, table, columns)
    headers = tuple(column.header for column in columns)
    assigned = np.flatnonzero(~np.any([column.missing for column in columns], axis=0))
    if not len(assigned):
        raise DataError(f"--by: no row of {table.source} has a value for {listing(map(repr, headers))}. Fill it in.")
    numbers: dict[tuple[str, ...], int] = {}
    keys = zip(*(column.labels()[assigned].tolist() for column in columns), strict=True)
    groups = np.fromiter((numbers.setdefault(key, len(numbers)) for key in keys), np.intp, len(assigned))
    if len(numbers) > MOST_GROUPS:
        raise OptionError(
            f"--by: {listing(map(repr, headers))} makes {len(numbers):,} groups, and the limit is {MOST_GROUPS:,}. "
            "Is it a measurement rather than a label? Otherwise fit the file in parts, with --where."
        )
    if len(set(map(group_name, numbers))) < len(numbers):
        raise DataError(f"--by: commas in {listing(map(repr, headers))} give two groups one name. Remove the commas.")
    in_order = assigned[np.argsort(groups, kind="stable")]
    ends = np.cumsum(np.bincount(groups))
    rows = np.split(in_order, ends[:-1])
    return Grouping(headers, dict(zip(numbers, rows, strict=True)), len(table) - len(assigned))


def _names(table: Table, by: str | Sequence[str]) -> list[str]:
    names = by
    if isinstance(by, str):
        names = table.listed([by])
    if not isinstance(names, Sequence) or not names or not all(isinstance(name, str) and name for name in names):
        raise OptionError(f"--by is the header of a column, such as well, not {by!r}.")
    return list(dict.fromkeys(names))


def _column(table: Table, name: str, model: Model) -> Column:
    try:
        column = table.column(model.columns[name].header if name in model.file_columns else name)
    except DataError as error:
        raise OptionError(f"--by: {error}") from None
    for leaf in leaves(ColumnLeaf, *(likelihood.response for likelihood in model.likelihoods)):
        if table.column(model.columns[leaf.name].header).header == column.header:
            raise OptionError(
                f'--by: "{column.header}" is the measurement that the model explains, so each group would hold one '
                "value of it. Name the column that labels the groups, such as well or gene."
            )
    return column
