"""The path from a Stan program to its numbers: that of every posterior, and then a look at where the program fails.

Wherever Stan cannot compute the density, it counts as zero, and the sampler does not say why. That is harmless only
where the density has faded already. So the program is tried again all round the posterior.
"""

import math
from collections.abc import Iterator

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.errors import FitError, listing
from chalkfit.inference.mode.gaussian import Gaussian
from chalkfit.inference.record import Inference
from chalkfit.inference.run import infer, require_possible
from chalkfit.inference.sources.edges import edge_between
from chalkfit.inference.sources.program_mode import locate_program
from chalkfit.posterior.of_stan.messages import Complaint
from chalkfit.posterior.of_stan.posterior import StanPosterior
from chalkfit.settings import Settings

# As many as the effective draws, so that they meet any region that could move an estimate.
_PROBES = 1000
# Draws at which to try the generated quantities that the fit has not run.
_WITNESSES = 200
# Over the root of the dimension, the step of a random walk that explores fastest (Roberts, Gelman and Gilks, 1997).
_STRIDE = 2.4
_EDGES_TRACED = 10  # each by a bisection
# In standard deviations of the log density, how far below its usual value the lowest draws lie.
_LOWEST_DRAWS = 3
# A log density this far below that of nearly all draws holds no mass that matters.
_NEGLIGIBLE = 7


@np.errstate(all="ignore")
def infer_program(posterior: StanPosterior, settings: Settings) -> tuple[Inference[StanPosterior], list[str]]:
    """With notes on what Stan complained of. Raises if an error in the program cuts into the posterior."""
    rng = np.random.default_rng(0)
    require_possible(posterior, settings)
    located = locate_program(posterior)
    try:
        inference = infer(located, settings)
    except FitError as error:
        cuts = _checked_cuts(posterior, _around(located.search.best, rng), rng)
        raise FitError(" ".join([str(error), *_density_notes(posterior, cuts)])) from None
    if inference.computed:
        typical = rng.choice(inference.computed.points.reshape(-1, posterior.dimension), _PROBES)
    else:
        typical = _around(inference.search.best, rng)
    cuts = _checked_cuts(posterior, typical, rng)
    return inference, [*_density_notes(posterior, cuts), *_generated_notes(posterior, inference, typical)]


def _around(peak: Gaussian, rng: np.random.Generator) -> Floats:
    """The peak itself, and then draws from its Gaussian."""
    return np.vstack([peak.centre, peak.centre + rng.standard_normal((_PROBES - 1, len(peak.centre))) @ peak.root.T])


def _checked_cuts(posterior: StanPosterior, typical: Floats, rng: np.random.Generator) -> list[Complaint]:
    cuts = list(_cuts(posterior, typical, rng))
    if faults := [cut for cut in cuts if cut.is_fault]:
        raise posterior.guide.fault_error(faults[0]) from None
    return cuts


def _cuts(posterior: StanPosterior, typical: Floats, rng: np.random.Generator) -> Iterator[Complaint]:
    """Stan's complaints at the edges where the density ends before it has faded."""
    steps = _STRIDE / math.sqrt(posterior.dimension) * (rng.permutation(typical) - rng.permutation(typical))
    beyond = posterior.guide.complaints(typical + steps)
    if not beyond:
        return
    heights = posterior.log_density(typical)
    # The log density of draws has a standard deviation of about the root of half the dimension.
    spread = math.sqrt(posterior.dimension / 2)
    usual = max(np.median(heights), heights[0] - posterior.dimension / 2)
    floor = usual - _LOWEST_DRAWS * spread - _NEGLIGIBLE
    # Errors come first, so that many rejections cannot hide one.
    order = sorted(beyond, key=lambda n: (not beyond[n].is_fault, -heights[n]))
    for n in order[:_EDGES_TRACED]:
        inside = typical[n] if heights[n] > floor else typical[heights.argmax()]
        outside, height = edge_between(posterior.log_density, inside, beyond[n].point)
        if height > floor:
            # There is no complaint if the program itself ends the density, with -inf, before the failures begin.
            yield from posterior.guide.complaints(outside[None]).values()


def _density_notes(posterior: StanPosterior, cuts: list[Complaint]) -> Iterator[str]:
    if cuts:
        yield (
            f"The posterior is cut off at {posterior.readout.describe(cuts[0].point)}, where Stan says: "
            f"{cuts[0].text}. If that is meant, a declared bound is easier to sample. Otherwise correct the program."
        )
    if fault := posterior.guide.errors.first:
        yield (
            f"Values far from the posterior, such as {posterior.readout.describe(fault.point)}, count as impossible, "
            f"since the program has an error there. Stan says: {fault.text}."
        )


def _generated_notes(posterior: StanPosterior, inference: Inference, typical: Floats) -> Iterator[str]:
    for reason, names in posterior.readout.generated.left_out.items():
        yield f"No values are given for {listing(names)}. {reason}."
    if not (computed := inference.computed):
        points = typical[:1]
    else:
        undefined = computed.points[np.isnan(computed.values).any(axis=-1)]
        points = np.vstack([undefined[:_WITNESSES], typical[:_WITNESSES]])
    for names, complaint in posterior.readout.generated.failures(points):
        yield (
            f"{listing(names)} cannot be computed at some plausible values, such as "
            f"{posterior.readout.describe(complaint.point)}. Stan says: {complaint.text}."
        )
