"""What a user may choose about the figure of a fit. What is left at None is chosen to suit the data."""

from dataclasses import dataclass
from typing import Literal

from chalkfit.figures.scales import OPEN, Limits
from chalkfit.prediction.parts import WantedParts

Points = Literal["all", "sd", "sem", "none"]
BandKind = Literal["credible", "prediction"]


@dataclass(frozen=True)
class Choices:
    """`chalkfit.plot` explains them. Columns go by their headers or the model's names."""

    response: str | None = None
    x: str | None = None
    colour: tuple[str, ...] | None = None
    panels: tuple[str, ...] | None = None
    where: str | None = None
    order: tuple[str, ...] = ()
    survival: bool | None = None
    parts: WantedParts = False

    points: Points = "all"
    bands: tuple[BandKind, ...] | None = None
    thin_curves: bool = True
    residuals: bool | None = None
    legend: bool = True

    log_x: bool | None = None
    log_y: bool | None = None
    x_range: Limits = OPEN
    y_range: Limits = OPEN
    is_x_reversed: bool = False
    is_y_reversed: bool = False
    x_label: str | None = None
    y_label: str | None = None
    title: str | None = None

    # In inches. A height of None follows from the width.
    width: float | None = None
    height: float | None = None
    text_size: float | None = None
    font: str = ""
