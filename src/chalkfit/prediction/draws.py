"""The parameter values from which curves are drawn: a fit's draws or, failing those, draws from its Gaussian."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.scaling import unit_diagonal

# The ends of a 95% band are then good to about a fiftieth of its width.
DRAWS_IN_A_FIGURE = 1000
# With no more than this, each end of a 95% band would rest on one draw.
_TOO_FEW_DRAWS = 40


class DrawnFrom(Enum):
    """The values are the words of captions."""

    POSTERIOR = "posterior"
    GAUSSIAN = "Gaussian approximation"
    PRIOR = "prior"


class ParameterDraws(NamedTuple):
    """Values of a model's parameters, as `bound` takes them."""

    values: Floats  # count × dimension, in random order; there may be none
    mode: Floats | None  # 1 × dimension
    source: DrawnFrom

    def first(self, count: int | None) -> "ParameterDraws":
        return self._replace(values=self.values[:count])

    @property
    def has_fit(self) -> bool:
        return len(self.values) > 0 or self.mode is not None

    @property
    def centre_name(self) -> str:
        return f"{self.source.value} median" if self.mode is None else "best fit"

    @property
    def caveat(self) -> str:
        """For the end of a caption."""
        if not len(self.values):
            return " There are no bands, since the fit has neither draws nor a usable Gaussian approximation."
        if self.source is DrawnFrom.GAUSSIAN:
            return " The bands come from the Gaussian approximation, since the fit has no draws."
        return ""

    def band_name(self, kind: str, mass: float) -> str:
        if self.source is DrawnFrom.PRIOR:
            kind = f"prior {kind}"
        elif self.source is DrawnFrom.GAUSSIAN:
            kind = f"{kind} (Gaussian)"
        return f"{percent(mass)} {kind}"


def draws_of(result: Result) -> ParameterDraws:
    assert result.bound
    rng = np.random.default_rng(result.seed)
    names = result.bound.parameter_names
    at_mode = np.array([result.estimates[name].map for name in names], float)
    mode = at_mode[None] if np.isfinite(at_mode).all() else None
    if result.draws:
        shuffled = rng.permutation(result.parameter_draws())
        return ParameterDraws(shuffled[:DRAWS_IN_A_FIGURE], mode, DrawnFrom.POSTERIOR)
    if mode is None or not result.covariance:
        return ParameterDraws(np.empty((0, len(names))), mode, DrawnFrom.GAUSSIAN)
    return ParameterDraws(_from_gaussian(result, names, mode, rng), mode, DrawnFrom.GAUSSIAN)


def _from_gaussian(result: Result, names: list[str], mode: Floats, rng: np.random.Generator) -> Floats:
    """The draws that lie within the parameters' ranges, or none if too few do."""
    assert result.covariance
    values = np.repeat(mode, DRAWS_IN_A_FIGURE, axis=0)
    varying = [n for n, name in enumerate(names) if name in result.covariance]
    centre, root = gaussian_of(result, [names[n] for n in varying])
    values[:, varying] = centre + rng.standard_normal((len(values), len(varying))) @ root.T
    low, high = np.array([range_of(result, name) for name in names]).T
    is_possible = ((low <= values) & (values <= high)).all(axis=1)
    return values[is_possible] if is_possible.sum() > _TOO_FEW_DRAWS else values[:0]


def gaussian_of(result: Result, names: Sequence[str]) -> tuple[Floats, Floats]:
    """The mode, and a root of the covariance."""
    assert result.covariance
    covariance = np.array([[result.covariance[a][b] for b in names] for a in names])
    # Correlations, unlike covariances, keep their digits when the quantities differ much in size.
    correlations, inverse_sd = unit_diagonal(covariance)
    strengths, axes = np.linalg.eigh(correlations)
    root = axes * np.sqrt(np.maximum(strengths, 0)) / inverse_sd[:, None]
    return np.array([result.estimates[name].map for name in names], float), root


def range_of(result: Result, name: str) -> tuple[float, float]:
    if result.bound:
        return next(quantity.range for quantity in result.bound.quantities if quantity.name == name)
    return -np.inf, np.inf
