"""From the data and its options to the rows that a function works on."""

from chalkfit.api.inputs import DataLike, Markers, read_data
from chalkfit.binding import select_rows
from chalkfit.binding.reading import columns_for
from chalkfit.binding.selection import check_comparisons, check_levels
from chalkfit.errors import OptionError
from chalkfit.language import Model
from chalkfit.tables import Table


def read_selection(
    data: DataLike, where: str | None, missing: Markers, sheet: str | None, model: Model | None = None
) -> Table:
    """`where` may use the model's names for columns."""
    return select_rows(read_data(data, missing, sheet), where, model)


def read_for_fitting(
    model: Model, data: DataLike, where: str | None, missing: Markers, sheet: str | None
) -> tuple[Table, list[str]]:
    """The selected rows, and notes on how they were read."""
    whole = select_rows(read_data(data, missing, sheet), None, model)
    unmatched = check_comparisons(model, whole)
    table = select_rows(whole, where, model)
    columns = columns_for(model, table)
    columns.require_declared()
    check_levels(model, table)
    return table, [*columns.notes(), *unmatched]


def check_data_options(data: DataLike, where: str | None, missing: Markers, sheet: str | None) -> None:
    """For functions whose data are optional."""
    if data is None and (where is not None or missing or sheet is not None):
        raise OptionError("--where, --missing and --sheet are about a data file. Give one, or leave them out.")
