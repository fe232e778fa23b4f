"""`chalkfit.new`."""

from collections.abc import Sequence
from dataclasses import replace

from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.api.inputs import DataLike, Markers
from chalkfit.api.outputs import PathLike, write_new_file
from chalkfit.api.unshaped import read_once, read_unshaped
from chalkfit.errors import OptionError
from chalkfit.language import parse_model
from chalkfit.templates.drafting import Draft, draft, find_template
from chalkfit.templates.wishes import Wishes


def new(
    template: str,
    data: DataLike = None,
    *,
    x: str | None = None,
    y: str | None = None,
    group: str | Sequence[str] | None = None,
    within: str | Sequence[str] | None = None,
    paired: bool | None = None,
    dx: str | float | None = None,
    dy: str | float | None = None,
    amount: str | float | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    out: PathLike | None = None,
) -> Draft:
    """Write a model to start from, with broad priors that suit the size of the data.

    Confirm the priors before you quote a fit. Columns that you do not name are chosen from their
    headers and contents, and the draft's comments say how. "none" switches off `group`, `within`, `dy` or
    `amount`.

    Args:
        template: Which kind of model, such as "hill". The command `chalkfit new` lists them.
        data: The table that the priors should suit, as for `fit`. Without it, their ranges are
            placeholders.
        x: The header of what was varied. For times it may go on as a `data` line does, as in
            "Date as day/month/year in days".
        y: The header of what was measured. Several columns are stacked: give a pattern such as "Rep *",
            a header that spans them, or 'columns("A1" to "A6")'. By default a wide table is recognised.
        group: The header of a column whose levels each get their own parameters, or a list of them.
            "two-conditions" takes a group, or else the two conditions as `x` and `y`.
        within: The header of a column within whose levels rows are alike, such as the litter, the day
            or the plate, or a list of them. Each gets a hierarchy.
        paired: Whether a label of `within` that occurs in several conditions is one individual. For two
            conditions as `x` and `y`, whether the values in a row belong together.
        dx: For "errors-in-x", the header of the standard errors of x, or one number for all rows.
        dy: The same for y. Without any, its scatter is estimated.
        amount: The header of the further number that a mechanism needs, or one number for all rows: the
            dose, the starting substrate, the ligand's concentration or the total of the receptor.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        out: A new file for the text.

    Returns:
        The draft, which prints as its `text`.

    Raises:
        DataError: The data cannot be read, or do not suit the template.
        OptionError: An option is wrong, or `out` cannot be written.
    """
    found = find_template(template)
    options = DataOptions(where, missing, sheet, range, transpose, join)
    options.require_data(data)
    wishes = Wishes(x, y, _headers("group", group), _headers("within", within), paired, dx, dy, amount)
    if data is None:
        written = draft(found, None, wishes)
    else:
        data, options = read_once(data, options)
        written = draft(found, read_unshaped(data, options, names=[x, y]), wishes)
        # A fit finds its table by the draft's columns, and refuses if several have them. Better to say so now.
        table, _ = read_for_fitting(parse_model(written.filled_with(1), "the draft"), data, options)
        written = replace(written, read=table.account)
    if out is not None:
        write_new_file(out, written.text)
    return written


def _headers(option: str, given: str | Sequence[str] | None) -> Sequence[str] | None:
    if isinstance(given, str):
        return [given]
    if given is None or (isinstance(given, Sequence) and all(isinstance(header, str) for header in given)):
        return given
    raise OptionError(f'{option} is {given!r}. Give a header, a list of headers, or "none".')
