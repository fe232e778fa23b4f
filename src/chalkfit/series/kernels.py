"""The kinds of random curve."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Kernel:
    """Two points correlate by exp(−x) Σ coefficients[j] xʲ / j!, where x = rate · distance / length."""

    name: str
    length_name: str  # what a model calls the length
    in_words: str  # for a paper
    rate: float
    coefficients: tuple[float, ...]

    @property
    def order(self) -> int:
        """The size of its state."""
        return len(self.coefficients)


DRIFT = Kernel("Drift", "tau", "an exponential covariance", 1.0, (1.0,))
SMOOTH = Kernel("Smooth", "length", "a Matérn 5/2 covariance", math.sqrt(5), (1.0, 1.0, 2 / 3))

KERNELS = {kernel.name: kernel for kernel in (DRIFT, SMOOTH)}
