"""What a fit reports."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Quantity:
    """Something that is reported: a parameter, or one level of it, or a derived quantity."""

    name: str
    unit: str = ""
    is_derived: bool = False
    is_contrast: bool = False  # it compares levels, or is a difference
    range: tuple[float, float] = (-np.inf, np.inf)  # what it is known to lie within

    @property
    def is_bounded(self) -> bool:
        return max(map(abs, self.range)) < 1e290

    @property
    def is_positive(self) -> bool:
        return self.range[0] >= 0
