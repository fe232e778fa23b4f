"""`chalkfit.new`."""

from chalkfit.api.data import check_data_options, read_selection
from chalkfit.api.inputs import DataLike, Markers
from chalkfit.api.outputs import PathLike, write_new_file
from chalkfit.templates.drafting import Draft, draft, find_template


def new(
    template: str,
    data: DataLike = None,
    *,
    x: str | None = None,
    y: str | None = None,
    group: str | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    out: PathLike | None = None,
) -> Draft:
    """Write a model to start from, with broad priors that suit the size of the data.

    Confirm the priors before you quote a fit. `x`, `y` and `group` can be left out where the table
    leaves no doubt.

    Args:
        template: Which kind of model, such as "hill". The command `chalkfit new` lists them.
        data: The table that the priors should suit, as for `fit`. Without it, their ranges are
            placeholders.
        x: The header of what was varied.
        y: The header of what was measured.
        group: The header of a column whose levels each get their own parameters. "two-conditions"
            takes a group, or else the two conditions as `x` and `y`.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook.
        out: A new file for the text.

    Returns:
        The draft, which prints as its `text`.

    Raises:
        DataError: The data cannot be read, or do not suit the template.
        OptionError: An option is wrong, or `out` cannot be written.
    """
    found = find_template(template)
    check_data_options(data, where, missing, sheet)
    table = None if data is None else read_selection(data, where, missing, sheet)
    written = draft(found, table, x, y, group)
    if out is not None:
        write_new_file(out, written.text)
    return written
