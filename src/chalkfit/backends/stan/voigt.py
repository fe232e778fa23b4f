"""Stan source for the Voigt profile, which Stan lacks.

The profile is a Gaussian average of Lorentzians. The trapezoid rule finds such an average to within exp(-π² / step²),
once a term is added for the Lorentzian's pole (Matta and Reichel's method). The nodes are laid so that x falls midway
between two of them. Nothing then cancels, so the relative error is as small in the wings as at the centre, and for
any ratio of the widths. From node to node the Gaussian's weight and the squared distance from the pole follow by
recurrence, which halves the time.
"""

from string import Template

# In units of sigma √2. With these the relative error is below 1e-8.
_STEP = 0.65
_NODES_ON_EACH_SIDE = 7
# From this u or y on, the pole is far from every node. The nodes then stand still, which keeps the slopes exact.
_PAST_THE_NODES = 8
# A Gaussian this much narrower than the Lorentzian changes no digit. It stands in for a sigma of 0.
_NEGLIGIBLE_WIDTH = 1e-8

_VOIGT = Template("""\
$x voigt($x x, $width sigma, $width gamma) {
  if ($is_invalid) reject("voigt's sigma and gamma must not be negative");
  $of_widths width = fmax(sqrt2() * sigma, $negligible * gamma);
  $of_widths y = gamma ./ width;
  $of_x u = abs(x) ./ width;
  $of_x near = fmin(u + fmax(y - $past, 0), $past);
  $of_x middle_node = near - $step * (floor(near / $step) + 0.5);
  $of_x ratio = exp(2 * $step * middle_node);
  $of_x gap = u - middle_node + $reach * $step;
  $of_x distance = square(gap) + square(y);
  $of_x fall = 2 * $step * gap;
  $of_x total = exp(-square($reach * $step)) ./ distance;
  for (k in (1 - $reach):$reach) {
    distance += (2 * (k + $reach) - 1) * square($step) - fall;
    total = total .* ratio + exp(-square(k * $step)) ./ distance;
  }
  total = total .* exp(-middle_node .* (middle_node + 2 * $reach * $step));
  $of_widths decay = 2 * pi() / $step * y;
  $of_x pole = exp(y .* fmin(y, pi() / $step) - decay - square(u)) .* cos(2 * y .* u);
  return ($step / pi() * y .* total + 2 ./ (1 + exp(-decay)) .* pole) ./ (sqrt(pi()) * width);
}
""")
_VARIABLES = {"real": "real", "vector": "vector[rows(x)]"}


def _source(x: str, width: str) -> str:
    """For an x, and widths, of these types."""
    return _VOIGT.substitute(
        x=x,
        width=width,
        of_x=_VARIABLES[x],
        of_widths=_VARIABLES[width],
        is_invalid="sigma < 0 || gamma < 0" if width == "real" else "min(sigma) < 0 || min(gamma) < 0",
        step=_STEP,
        reach=_NODES_ON_EACH_SIDE,
        past=_PAST_THE_NODES,
        negligible=_NEGLIGIBLE_WIDTH,
    )


# stanli takes a tenth of the time for a vector that it takes for a loop over the rows.
VOIGT = _source("real", "real") + _source("vector", "real") + _source("vector", "vector")
