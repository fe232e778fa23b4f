"""The Voigt profile, which is SciPy's, and its slopes, which SciPy lacks.

With z = (x + i gamma) / (sigma √2), the profile is the real part of Faddeeva's function w(z), over sigma √(2π).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from chalkfit.arrays import Floats

# Beyond this |z| the slopes come from a series, since w' = 2i/√π - 2 z w has lost too many digits. The series knows
# nothing of the Gaussian's own tail, but by then that has underflowed.
_FAR = 30
# Far out, the profile is the real part of i / (π ζ) times a series in (sigma / ζ)², where ζ = x + i gamma. Its
# coefficients are a Normal's even moments. The first that is left out changes a slope by less than 1e-11.
_MOMENTS = np.array([1, 1, 3, 15, 105, 945])
_POWERS_OF_SIGMA = 2 * np.arange(len(_MOMENTS))


def profile(x: Any, sigma: Any, gamma: Any) -> Floats:
    """NaN if a width is negative."""
    return np.where((sigma >= 0) & (gamma >= 0), special.voigt_profile(x, sigma, gamma), np.nan)[()]


def slope_in_x(x: Any, sigma: Any, gamma: Any) -> Floats:
    return _slope(_near_in_zeta, _far_in_zeta, x, sigma, gamma).real


def slope_in_gamma(x: Any, sigma: Any, gamma: Any) -> Floats:
    return -_slope(_near_in_zeta, _far_in_zeta, x, sigma, gamma).imag


def slope_in_sigma(x: Any, sigma: Any, gamma: Any) -> Floats:
    return _slope(_near_in_sigma, _far_in_sigma, x, sigma, gamma).real


def _slope(near: Callable[..., Any], far: Callable[..., Any], x: Any, sigma: Any, gamma: Any) -> Any:
    """That of the complex function whose real part is the profile."""
    zeta, sigma = np.broadcast_arrays(x + 1j * gamma, sigma)
    is_valid = (sigma >= 0) & (zeta.imag >= 0)
    is_far = np.abs(zeta) > _FAR * np.sqrt(2) * sigma
    found = np.full(zeta.shape, complex(np.nan, np.nan))
    for formula, where in ((near, is_valid & ~is_far), (far, is_valid & is_far)):
        found[where] = formula(zeta[where], sigma[where])
    return found[()]


def _faddeeva(zeta: Any, sigma: Floats) -> tuple[Any, Any, Any]:
    """z, w(z) and w'(z)."""
    z = zeta / (np.sqrt(2) * sigma)
    w = special.wofz(z)
    return z, w, 2j / np.sqrt(np.pi) - 2 * z * w


def _near_in_zeta(zeta: Any, sigma: Floats) -> Any:
    _, _, slope = _faddeeva(zeta, sigma)
    return slope / (2 * np.sqrt(np.pi) * sigma**2)


def _near_in_sigma(zeta: Any, sigma: Floats) -> Any:
    z, w, slope = _faddeeva(zeta, sigma)
    return -(w + z * slope) / (np.sqrt(2 * np.pi) * sigma**2)


def _far_in_zeta(zeta: Any, sigma: Floats) -> Any:
    series = polyval((sigma / zeta) ** 2, (_POWERS_OF_SIGMA + 1) * _MOMENTS)
    return -1j / np.pi * series / zeta**2


def _far_in_sigma(zeta: Any, sigma: Floats) -> Any:
    series = polyval((sigma / zeta) ** 2, (_POWERS_OF_SIGMA * _MOMENTS)[1:])
    return 1j / np.pi * series * sigma / zeta**3
