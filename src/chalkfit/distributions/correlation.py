"""The prior of one correlation, given those before it, that makes a whole matrix of them follow an LKJ distribution.

It is a symmetric Beta, stretched over the values that keep the matrix positive definite. Models cannot name it.
"""

import math

from chalkfit.distributions.family import POSITIVE, REAL, Argument, Family, Story
from chalkfit.distributions.formulas import lbeta, special, xlogy
from chalkfit.distributions.guards import guarded
from chalkfit.expressions import Expr, call, log


def _log_density(x: Expr, shape: Expr, centre: Expr, reach: Expr) -> Expr:
    partial = (x - centre) / reach
    constant = lbeta(shape, shape) + (2 * shape - 1) * math.log(2)
    return xlogy(shape - 1, (1 - partial) * (1 + partial)) - constant - log(reach)


CORRELATION = guarded(
    Family(
        name="LKJ",
        kind="bounded",
        arguments=(
            Argument("shape", POSITIVE, "the larger, the nearer to the centre"),
            Argument("centre", REAL, "the value that the earlier correlations imply"),
            Argument("reach", POSITIVE, "how far from there it can lie"),
        ),
        story=Story(
            arises="A matrix of correlations whose density is a power of its determinant.",
            suits="Correlations between the levels of parameters.",
            tails="None.",
        ),
        example=(2.0, 0.0, 1.0),
        support=lambda shape, centre, reach: (centre - reach, centre + reach),
        log_density=_log_density,
        log_cdf=lambda x, shape, centre, reach: call("log_beta_i", shape, shape, (1 + (x - centre) / reach) / 2),
        log_sf=lambda x, shape, centre, reach: call("log_beta_i", shape, shape, (1 - (x - centre) / reach) / 2),
        mean=lambda shape, centre, reach: centre,
        quantile=lambda p, shape, centre, reach: centre + reach * (2 * special().betaincinv(shape, shape, p) - 1),
        draw=lambda rng, size, shape, centre, reach: centre + reach * (2 * rng.beta(shape, shape, size) - 1),
    )
)
