"""`chalkfit.explore`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from chalkfit.api.data import read_selection
from chalkfit.api.inputs import DataLike, Markers, check_level
from chalkfit.api.outputs import PathLike, check_folder
from chalkfit.api.shown import Shown
from chalkfit.errors import OptionError
from chalkfit.exploration.summary import ExplorationResult, explore_table
from chalkfit.report.contents import EXPLORATION
from chalkfit.settings import LEVEL

if TYPE_CHECKING:
    from rich.console import RenderableType


@dataclass(frozen=True, repr=False)
class Exploration(Shown, ExplorationResult):
    """A table's columns. Printing it gives the terminal's table, and `figures.scatter` and `figures.ecdf` draw it."""

    def __rich__(self) -> "RenderableType":
        from chalkfit.display.exploration import render_exploration

        return render_exploration(self)


def explore(
    data: DataLike,
    *,
    by: str | None = None,
    x: str | None = None,
    y: str | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    level: float = LEVEL,
    out: PathLike | None = None,
    pdf: bool = False,
) -> Exploration:
    """Look at a table before fitting: its columns, their types and their missing cells.

    With `out`, writes a report there with scatter plots and ECDFs. `by` is a column that splits them into groups,
    `x` and `y` choose the scatter plot's columns, and `level` is the confidence of the ECDFs' bands.
    """
    check_level(level)
    if out is None and (pdf or x is not None or y is not None):
        raise OptionError("--x, --y and --pdf are for the figures. Add --out FOLDER, to say where they go.")
    check_folder(out, EXPLORATION, pdf)
    found = Exploration(**vars(explore_table(read_selection(data, where, missing, sheet), by, level)))
    if out is not None:
        from chalkfit.report import write_exploration

        write_exploration(found, out, x=x, y=y, pdf=pdf)
    return found
