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
    """A model to start from, with broad priors that suit the size of the data. Confirm them before you quote a fit.

    `x`, `y` and `group` are headers; they can be left out where the table leaves no doubt. With a group, each of its
    levels has its own parameters. "two-conditions" takes a group, or else the two conditions as `x` and `y`.
    `out` is a new file for the text.
    """
    found = find_template(template)
    check_data_options(data, where, missing, sheet)
    table = None if data is None else read_selection(data, where, missing, sheet)
    written = draft(found, table, x, y, group)
    if out is not None:
        write_new_file(out, written.text)
    return written
