import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import chalkfit
from chalkfit.cli import options
from chalkfit.cli.console import print_json, showing_progress
from chalkfit.errors import OptionError, listing
from chalkfit.printable import printable
from chalkfit.settings import DOTS_AN_INCH

_NAME = "figure"


def _text(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


def _switch(name: str, help: str) -> Any:
    return Option(f"--{name}/--no-{name}", help=help, show_default=False)


def plot(
    fit: Annotated[Path, Argument(metavar="RESULTS", help="A folder that fit --out wrote, or a saved fit.")],
    data: Annotated[
        list[str] | None,
        Argument(metavar="[DATA]...", help="The fitted file, if it has moved. Only undeclared columns need it."),
    ] = None,
    out: Annotated[
        list[str] | None,
        _text("FILE", f"Ends in .svg, .pdf, .png or .tiff. Can be repeated.  [default: {_NAME}.svg, .pdf and .png]"),
    ] = None,
    x: Annotated[str | None, _text("COLUMN", "The column along the horizontal axis.")] = None,
    colour: Annotated[str | None, _text("COLUMN", "A colour for each level; or none.", "--colour", "--color")] = None,
    panels: Annotated[str | None, _text("COLUMN", "A panel for each level; or none.")] = None,
    where: Annotated[str | None, _text("EXPR", "Show only the rows for which this holds.")] = None,
    order: Annotated[list[str] | None, _text("LEVELS", "Put these levels first, as in Control,Low.")] = None,
    response: Annotated[str | None, _text("NAME", "One of the model's several responses.")] = None,
    parts: Annotated[bool, Option("--parts", help="Draw the named terms that add up to the curve.")] = False,
    part: Annotated[list[str] | None, _text("NAME", "Draw this definition or state. Can be repeated.")] = None,
    survival: Annotated[bool | None, _switch("survival", "Survival curves over Kaplan–Meier steps.")] = None,
    points: Annotated[str, _text("KIND", "all, or the mean of replicates with its sd or sem, or none.")] = "all",
    bands: Annotated[bool, _switch("bands", "The credible and prediction bands.")] = True,
    band: Annotated[list[str] | None, _text("KIND", "Only credible, or only prediction. Can be repeated.")] = None,
    level: Annotated[float | None, _text("MASS", "The probability that the bands hold.  [default: the fit's]")] = None,
    thin_curves: Annotated[bool, _switch("thin-curves", "Those from the posterior, or of single wells.")] = True,
    residuals: Annotated[bool | None, _switch("residuals", "The strip below.")] = None,
    legend: Annotated[bool, _switch("legend", "The legend above.")] = True,
    log_x: Annotated[bool | None, _switch("log-x", "Zero then stands left of a break.")] = None,
    log_y: Annotated[bool | None, _switch("log-y", "Values of zero or less are then left out.")] = None,
    x_range: Annotated[str | None, _text("ENDS", 'Such as "0 to 100", or "0 to" for one end.')] = None,
    y_range: Annotated[str | None, _text("ENDS", "Likewise.")] = None,
    x_label: Annotated[str | None, _text("TEXT", "In place of the header.")] = None,
    y_label: Annotated[str | None, _text("TEXT", "Likewise.")] = None,
    title: Annotated[str | None, _text("TEXT", "Above the figure.")] = None,
    size: Annotated[str | None, _text("MM", "The width in millimetres, or width and height, as in 85x60.")] = None,
    font: Annotated[str | None, _text("NAME", "An installed font, such as Arial.")] = None,
    font_size: Annotated[float | None, _text("POINTS", "By default 9, or 7 below a width of 120 mm.")] = None,
    dpi: Annotated[int, Option(metavar="N", help="The dots an inch of PNG and TIFF.")] = DOTS_AN_INCH,
    join: options.Join = None,
    json: options.Json = False,
) -> None:
    """Redraw the figure of a saved fit, as a paper needs it."""
    if band and not bands:
        raise OptionError("Choose --no-bands, for none, or --band for each that you want.")
    with showing_progress():
        figure: Any = chalkfit.plot(
            fit,
            data or None,
            join=join or None,
            response=response,
            x=x,
            colour=colour,
            panels=panels,
            where=where,
            order=order or (),
            parts=options.wanted_parts(parts, part),
            survival=survival,
            points=points,
            bands=band or bands,
            level=level,
            thin_curves=thin_curves,
            residuals=residuals,
            legend=legend,
            log_x=log_x,
            log_y=log_y,
            x_range=x_range,
            y_range=y_range,
            x_label=x_label,
            y_label=y_label,
            title=title,
            size=size,
            font=font,
            font_size=font_size,
            dpi=dpi,
            out=out or _NAME,
        )
    if json:
        print_json({"files": list(map(str, figure.files)), "caption": figure.caption, "notes": figure.notes})
    else:
        print(printable(figure.caption))
    print(f"The figure is in {listing(map(str, figure.files))}.", file=sys.stderr)
