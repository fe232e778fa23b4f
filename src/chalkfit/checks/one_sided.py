"""The limit of a quantity that has one in place of an error bar."""

from chalkfit.inference.record import Inference
from chalkfit.inference.summaries import Summaries
from chalkfit.posterior import Posterior
from chalkfit.rounding import within


def one_sided_end(reference: Summaries, mass: float, n: int, side: str) -> float:
    """The value that quantity `n` is below ("<") or above (">") with the probability `mass`."""
    return reference.quantiles[mass if side == "<" else 1 - mass][n]


def one_sided_text(inference: Inference[Posterior], reference: Summaries, n: int, side: str) -> str:
    """Such as "Km > 12.5"."""
    end = one_sided_end(reference, inference.mass, n, side)
    return f"{inference.posterior.readout.names[n]} {side} {within(end, reference.width[n])}"
