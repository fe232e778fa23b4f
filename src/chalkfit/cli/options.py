"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chalkfit.errors import OptionError

Model = Annotated[Path, Argument(metavar="MODEL", help="The model file.")]
ModelOrFit = Annotated[Path, Argument(metavar="MODEL", help="The model file, or a saved fit.")]
DATA_HELP = "A text file, a workbook, a Prism file, or - for standard input. Several are stacked."
Data = Annotated[list[str], Argument(metavar="DATA...", help=DATA_HELP)]
Rows = Annotated[list[str] | None, Argument(metavar="[DATA]...", help="A table on whose rows to simulate.")]

Where = Annotated[str | None, Option(metavar="EXPR", help='Use only rows for which this holds, such as "dose > 0".')]
Missing = Annotated[list[str] | None, Option(metavar="TEXT", help="Text that marks a missing cell. Can be repeated.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook, or the table of a Prism file.")]
Range = Annotated[str | None, Option(metavar="CELLS", help="Where the table is, such as B25:CU386.")]
Transpose = Annotated[bool, Option("--transpose", help="The table's headers run down its first column.")]
Join = Annotated[
    list[str] | None, Option(metavar="FILE", help="Add this table's columns, such as a plate's map. Can be repeated.")
]
Level = Annotated[float, Option(metavar="MASS", help="The probability that the intervals hold.")]
LevelAfterAFit = Annotated[
    float | None, Option(metavar="MASS", help="The probability that the intervals hold.  [default: the fit's]")
]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same numbers.")]
Json = Annotated[bool, Option("--json", help="Print JSON at full precision.")]
Out = Annotated[Path | None, Option(metavar="FOLDER", help="Write a report, figures and the results there.")]
Pdf = Annotated[bool, Option("--pdf", help="With --out, write the figures as PDF too.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run the fits on this Dask scheduler.")]

At = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=VALUES",
        help='Without DATA: such as dose=1,2,5, "dose=0 to 10", "dose=1 to 100 log" or drug=A,B. Can be repeated.',
    ),
]
Count = Annotated[
    int | None, Option(metavar="N", help="The points in a range (11 by default) or, without --at, the rows.")
]
Replicates = Annotated[int, Option(metavar="N", help="Measure every row this many times.")]


def wanted_parts(parts: bool, part: list[str] | None) -> bool | list[str]:
    """From --parts and --part, as the functions take them."""
    if parts and part:
        raise OptionError("Choose --parts, for those that the curve is made of, or --part for each that you want.")
    return part or parts
