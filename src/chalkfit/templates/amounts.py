"""The column that holds a mechanism's further number, such as the dose, and what it says."""

from collections.abc import Sequence

import numpy as np

from chalkfit.errors import DataError
from chalkfit.exploration.clues import ColumnClues, cells
from chalkfit.exploration.headers import CLUSTERS, ERRORS, INDIVIDUALS, Meaning, unit_in, words_in
from chalkfit.tables.spelling import quoted
from chalkfit.templates.division import Measured
from chalkfit.templates.parts import Amount
from chalkfit.templates.ranges import Extent

# Beside these, a word such as "dose" names no amount: "dose group", "ligand no", "substrate left".
_NO_AMOUNT = frozenset(
    {"id", "no", "nr", "num", "number", "group", "code", "interval", "frequency", "log", "ln", "free", "bound", "left"}
)
# A header with no other words than these does not say of what it is the concentration. The last are pieces of units.
_CONCENTRATION = frozenset({"c", "conc", "concn", "concentration", "initial", "start", "starting", "total"})
_CONCENTRATION |= {"m", "n", "p", "u", "μ", "mm", "nm", "pm", "um", "μm"}
_LABELS = (*ERRORS, *CLUSTERS, Meaning.TIME, Meaning.ROW_NUMBER)


def named_amount(amount: Amount, columns: Sequence[ColumnClues]) -> ColumnClues | None:
    """The one column whose header says that it is this amount."""

    def is_named(column: ColumnClues) -> bool:
        words = words_in(column.header)
        own = [word for word in words if word in amount.words]
        # A single letter may be a unit, as in "mg per L".
        return any(len(word) > 1 or (word == words[0] and _CONCENTRATION.issuperset(words[1:])) for word in own)

    return _only([column for column in columns if is_named(column) and _was_set(column, amount)])


def unnamed_amount(amount: Amount, columns: Sequence[ColumnClues]) -> ColumnClues | None:
    """The one column of concentrations that does not say of what."""
    plain = [column for column in columns if _CONCENTRATION.issuperset(words_in(column.header))]
    found = [column for column in plain if column.meaning is Meaning.DOSE and _was_set(column, amount)]
    return _only(found) if amount.is_any_concentration else None


def _only(columns: Sequence[ColumnClues]) -> ColumnClues | None:
    return columns[0] if len(columns) == 1 else None


def _was_set(column: ColumnClues, amount: Amount) -> bool:
    if not column.is_quantity or column.meaning in _LABELS or not _NO_AMOUNT.isdisjoint(words_in(column.header)):
        return False
    return column.repeats or (amount.can_be_doses and not column.present.all())


def are_doses(amount: Amount, column: ColumnClues, measured: Measured) -> bool:
    """Whether its values stand on rows of their own, and not beside every measurement that follows them."""
    if not amount.can_be_doses:
        return False
    is_given = column.values > 0
    return bool(2 * is_given[measured.rows].sum() < measured.rows.sum() and not _has_placebos(column, measured))


def _has_placebos(column: ColumnClues, measured: Measured) -> bool:
    """Whether the rows with a dose are whole curves, so that the zeros are those of the undosed."""
    own = column.values[measured.rows]
    assert measured.x is not None
    return bool(np.isfinite(own).all() and 2 * len(np.unique(measured.x[own > 0])) > len(np.unique(measured.x)))


def dosed_apart(doses: ColumnClues, labels: Sequence[ColumnClues], x: ColumnClues) -> list[ColumnClues]:
    """The fewest of the labels that say whose each dose is."""
    found: list[ColumnClues] = []
    rows = np.isfinite(x.values)
    for column in labels:
        if not column.present[doses.values > 0].any() or _follows_the_time(column, x):
            continue
        if cells([*found, column], rows & column.present).max() > cells(found, rows & column.present).max():
            found.append(column)
    return found


def _follows_the_time(column: ColumnClues, x: ColumnClues) -> bool:
    """As the days of one course do. Their doses add up."""
    if column.meaning in INDIVIDUALS:
        return False
    rows = np.flatnonzero(column.present & np.isfinite(x.values))
    in_order = column.codes[rows[np.argsort(x.values[rows], kind="stable")]]
    return bool(np.count_nonzero(np.diff(in_order)) < column.distinct)


def sizes_in(column: ColumnClues) -> Extent:
    values = column.column.numbers()
    if len(negative := np.flatnonzero(values < 0)):
        raise DataError(
            f"{column.column.place(int(negative[0]))}: {values[negative[0]]:g} is negative, but this is an amount. "
            "If these are logarithms, use the amounts themselves."
        )
    if not (values > 0).any():
        raise DataError(f"The column {quoted(column.header)} has no value above 0. Choose another with --amount.")
    return Extent(values[values > 0], unit_in(column.header) or column.column.unit)


def require_plain_doses(doses: ColumnClues, x: ColumnClues, y: ColumnClues, labels: Sequence[ColumnClues]) -> None:
    """Refuses tables whose doses would be read as something else. `labels` say whose they are."""
    rows = np.flatnonzero(doses.values > 0)
    occasions = cells([x, *labels], doses.values > 0)
    if len(shared := rows[np.bincount(occasions)[occasions] > 1]):
        raise DataError(
            f"{doses.column.place(int(shared[0]))} is one of several doses at the same time. If they go to different "
            "subjects, name their column with --within. Otherwise write their sum on one row."
        )
    first = doses.column.place(int(rows[0]))
    if y.present[rows].all() and (x.values[rows] > 0).all():
        raise DataError(
            f"{first} would be a dose at {x.values[rows[0]]:g}, but it seems only to head the rows below it. "
            "If it was given at 0, fill it down. Otherwise give it a row of its own."
        )
    later = rows[x.values[rows] > 0]
    if len(later) and (y.values[rows] == 0).all():
        raise DataError(
            f"{y.column.place(int(later[0]))} is 0 beside a dose, as on every such row, and would count as a "
            "measurement. Empty these cells."
        )
