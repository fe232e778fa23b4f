"""`chalkfit.plot`."""

import os
from collections.abc import Sequence
from dataclasses import replace

from matplotlib.figure import Figure

from chalkfit.api import plot_options
from chalkfit.api.inputs import DataLike, check_level
from chalkfit.api.other_columns import table_for
from chalkfit.api.outputs import PathLike, as_path
from chalkfit.api.plot_options import RangeLike, SizeLike, Texts
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import Plot
from chalkfit.figures.of_fit.choices import Choices
from chalkfit.figures.of_fit.fitted import GivenAxes, draw_fit, model_to_draw
from chalkfit.prediction.parts import WantedParts
from chalkfit.report.contents import GROUPS
from chalkfit.report.figure_files import figure_paths, write_figure
from chalkfit.results import Result
from chalkfit.settings import DOTS_AN_INCH
from chalkfit.storage import is_saved_fit, load_fit


def plot(
    fit: Result | PathLike,
    data: DataLike = None,
    *,
    join: DataLike = None,
    response: str | None = None,
    x: str | None = None,
    colour: Texts | bool | None = None,
    panels: Texts | bool | None = None,
    where: str | None = None,
    order: Texts = (),
    parts: WantedParts = False,
    survival: bool | None = None,
    points: str = "all",
    bands: Texts | bool = True,
    level: float | None = None,
    thin_curves: bool = True,
    residuals: bool | None = None,
    legend: bool = True,
    log_x: bool | None = None,
    log_y: bool | None = None,
    x_range: RangeLike = None,
    y_range: RangeLike = None,
    x_label: str | None = None,
    y_label: str | None = None,
    title: str | None = None,
    size: SizeLike = None,
    font: str | None = None,
    font_size: float | None = None,
    dpi: float = DOTS_AN_INCH,
    out: PathLike | Sequence[PathLike] | None = None,
    ax: GivenAxes = None,
) -> Figure:
    """Draw the data with the fit, as a paper needs them. Nothing is refitted.

    What is not chosen is chosen to suit the model and the data.

    Args:
        fit: A fit, the path of a saved one, or a folder that `fit` filled as its `out`.
        data: The table that was fitted, if it has moved or was a frame. A saved fit needs it only
            for columns that its model does not declare.
        join: Likewise, all the tables that were joined to it, and any further ones.
        response: Which likelihood to show, by the name left of its ~.
        x: The column along the horizontal axis, by its header or the model's name for it.
        colour: The column whose levels get a colour each, or several. False gives one colour.
        panels: The column whose levels get a panel each, or several. False gives one panel.
        where: A condition that the rows must meet to be shown, such as 'compound == "A"'.
        order: Levels that are to come first, in this order.
        parts: Whether to draw the named terms that add up to the curve; or the names to draw.
        survival: Whether to draw survival curves. By default they are drawn for censored times.
        points: "all" for every row, "sd" or "sem" for the mean of replicates with that bar, or "none".
        bands: Whether to draw bands; or which of "credible" and "prediction".
        level: The probability that the bands hold. By default it is the fit's.
        thin_curves: Whether to draw those from the posterior, and those of single wells or subjects.
        residuals: Whether to draw them below.
        legend: Whether to draw one.
        log_x: Whether the x axis is logarithmic. Zero then stands to the left of a break.
        log_y: Whether the y axis is. Values of zero or less are then left out, and counted.
        x_range: The ends of the x axis, such as (0, 100) or "0 to 100". None leaves an end open,
            and the higher end first reverses the axis.
        y_range: Likewise for the y axis.
        x_label: The text along the x axis.
        y_label: The text along the y axis.
        title: Text above the figure.
        size: The width in millimetres, or the width and the height, such as (85, 60) or "85x60".
        font: The name of an installed font, such as "Arial".
        font_size: The size of ticks and legend in points. Labels are one larger. By default it is 9,
            or 7 below a width of 120 mm.
        dpi: The dots an inch of a PNG or TIFF file.
        out: A file that ends in .svg, .pdf, .png or .tiff, or several. A name without an ending gets
            the first three. Only a figure that this function wrote is ever replaced.
        ax: The axes to draw on, or a pair whose second is for the residuals.

    Returns:
        A Matplotlib figure. Its `caption` says what is shown, and its `notes` what is not.

    Raises:
        ChalkfitError: The fit cannot be opened, an option is wrong, or a file cannot be written.
    """
    width, height = plot_options.inches_in(size)
    x_limits, is_x_reversed = plot_options.limits_of(x_range, "--x-range")
    y_limits, is_y_reversed = plot_options.limits_of(y_range, "--y-range")
    choices = Choices(
        response=response,
        x=None if x is None else str(x),
        colour=plot_options.columns_of(colour, "--colour"),
        panels=plot_options.columns_of(panels, "--panels"),
        where=where,
        order=plot_options.texts_of(order),
        survival=survival,
        parts=parts,
        points=plot_options.points_of(points),
        bands=plot_options.bands_of(bands),
        thin_curves=thin_curves,
        residuals=residuals,
        legend=legend,
        log_x=log_x,
        log_y=log_y,
        x_range=x_limits,
        y_range=y_limits,
        is_x_reversed=is_x_reversed,
        is_y_reversed=is_y_reversed,
        x_label=x_label,
        y_label=y_label,
        title=title,
        width=width,
        height=height,
        text_size=plot_options.font_size_of(font_size),
        font=plot_options.font_of(font),
    )
    if ax is not None and (size or font or font_size):
        raise OptionError("The axes that are given have their own size and font. Leave out size, font and font_size.")
    result = fit if isinstance(fit, Result) else _saved(fit)
    if level is not None:
        check_level(level)
        result = replace(result, level=level)
    paths = figure_paths([out] if isinstance(out, str | os.PathLike) else out or [])
    saved = None if isinstance(fit, Result) else as_path(fit)
    table = table_for(choices, model_to_draw(result), result.selection, data, join, saved)
    figure = draw_fit(result, choices, ax, table)
    if paths:
        write_figure(figure, paths, dpi)
    if isinstance(figure, Plot):
        figure.files = tuple(paths)
    return figure


def _saved(given: object) -> Result:
    if not isinstance(given, str | os.PathLike):
        raise OptionError(f"plot takes one fit or the path of a saved one, not a {type(given).__name__}.")
    path = as_path(given)
    if os.path.isfile(path / GROUPS.hallmark):
        raise OptionError(
            f"{path} holds the fits of --by, whose figures are in its report. To redraw one group, fit it with --where."
        )
    if os.path.exists(path) and not is_saved_fit(path):
        has = "holds" if os.path.isdir(path) else "is"
        raise OptionError(f"{path} {has} no saved fit. chalkfit fit MODEL DATA --out FOLDER makes one.")
    return load_fit(path)
