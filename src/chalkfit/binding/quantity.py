"""What a fit reports."""

from dataclasses import dataclass

import numpy as np

# An end beyond this counts as infinite: it comes from dividing by the 1e-300 that stands for "above zero".
_ENDLESS = 1e290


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
        return max(map(abs, self.range)) < _ENDLESS

    @property
    def is_positive(self) -> bool:
        return self.range[0] >= 0


def base_name(name: str) -> str:
    """Without its level: IC50 for IC50[parent]."""
    return name.partition("[")[0]
