"""`chalkfit.priors` and `chalkfit.suggest`."""

from __future__ import annotations

import math
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.api.inputs import DataLike, Markers, ModelLike, check_level, check_seed, read_model
from chalkfit.api.outputs import PathLike, check_folder
from chalkfit.api.shown import Shown, shown
from chalkfit.binding import bind
from chalkfit.display.priors import render_priors, render_suggestions
from chalkfit.distributions.suggestions import Suggestion, suggest_priors
from chalkfit.errors import ModelError
from chalkfit.language import require_fittable
from chalkfit.prior_review.result import PriorsResult
from chalkfit.prior_review.summary import examine_priors
from chalkfit.report.contents import PRIORS
from chalkfit.results import strict
from chalkfit.settings import LEVEL, SEED

if TYPE_CHECKING:
    from rich.console import RenderableType


class Suggestions(Shown, tuple[Suggestion, ...]):
    """Priors that say what is known, best first."""

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return strict({"suggestions": [asdict(suggestion) for suggestion in self]})

    def __rich__(self) -> RenderableType:
        return render_suggestions(self)


def priors(
    model: ModelLike,
    data: DataLike = None,
    *,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    level: float = LEVEL,
    seed: int = SEED,
    out: PathLike | None = None,
    pdf: bool = False,
) -> PriorsResult:
    """Show what each prior says and, with data, what the model expects before fitting.

    Args:
        model: A model in chalkfit's language: its text, the path of its file, or what `read_model`
            returned.
        data: Measurements to set beside what the model expects, as for `fit`.
        where: A condition that the rows must meet to be used, such as "dose > 0".
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The name of the sheet to read from a workbook, or of the table in a Prism file.
        range: Where the table is, such as "B25:CU386". By default it is found by its headers.
        transpose: Whether the table's headers run down its first column.
        join: A table whose columns are added to the rows that match, such as a plate's map; or a
            list of them.
        level: The probability that the ranges hold, between 0 and 1.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A folder for a report with figures.
        pdf: Whether to write the figures as PDF too, besides SVG and PNG.

    Returns:
        The range of each prior and of what they imply, with a `status` and a `verdict`. It prints
        as a table.

    Raises:
        ModelError: The model is wrong.
        DataError: The data cannot be read, or do not suit the model.
        OptionError: An option is wrong, or `out` cannot be written.
    """
    check_level(level)
    check_seed(seed)
    parsed = read_model(model)
    options = DataOptions(where, missing, sheet, range, transpose, join)
    options.require_data(data)
    if data is not None:
        require_fittable(parsed)
    elif not parsed.parameters:
        raise ModelError(f"{parsed.source.name} has no priors. Add one, such as: size ~ LogNormal(5 to 90)")
    check_folder(out, PRIORS, pdf)
    bound = None
    notes: list[str] = []
    if data is not None:
        table, notes = read_for_fitting(parsed, data, options)
        notes = [*table.told, *notes]
        bound = bind(parsed, table)
        bound.jeffreys  # noqa: B018  A Jeffreys prior that a fit would refuse is refused here too.
    found = examine_priors(parsed, bound, level, int(seed))
    result = shown(replace(found, notes=(*notes, *found.notes)), render_priors)
    if out is not None:
        from chalkfit.report import write_priors

        write_priors(result, out, pdf=pdf)
    return result


def suggest(
    low: float,
    high: float,
    *,
    typical: float | None = None,
    min: float | None = None,
    max: float | None = None,
    name: str = "x",
) -> Suggestions:
    """Suggest priors for a quantity of which you know a plausible range.

    Args:
        low: A value below which you would be surprised.
        high: A value above which you would be surprised.
        typical: A typical value, if you know one.
        min: The least that is possible at all, such as 0 for a length.
        max: The most that is possible at all, such as 1 for a fraction.
        name: The parameter's name, for the line to paste.

    Returns:
        The suggestions, best first. Each has a `line` to paste into a model, and a `reason`.

    Raises:
        OptionError: The numbers contradict each other.
    """
    lower = -math.inf if min is None else min
    upper = math.inf if max is None else max
    return Suggestions(suggest_priors(low, high, typical=typical, lower_bound=lower, upper_bound=upper, name=name))
