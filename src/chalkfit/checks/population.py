"""Whether a few levels of a hierarchy lie far from the rest, as blank wells do among those that grow.

The spread then widens until it holds them, so no residual shows it. But it no longer describes either kind.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.bound import BoundParameter
from chalkfit.binding.hidden import hidden_parameters
from chalkfit.binding.leaves import at_points
from chalkfit.binding.terms import residual_of
from chalkfit.checks.check import Check
from chalkfit.distributions.distribution import Member, expressions_in
from chalkfit.errors import listing
from chalkfit.expressions import Program
from chalkfit.inference.mode.levels import OUTLYING, bulk_of
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior

_MOST_DRAWS = 400
# Fewer levels show no bulk from which to stand out.
_FEWEST_LEVELS = 20
# Outlying levels matter if they make the spread so many times as wide.
_LEAST_WIDENING = 1.5
_MOST_NAMED = 12


class _Finding(NamedTuple):
    parameter: BoundParameter
    is_outlying: Bools
    widening: float


def check_population(inference: Inference[ModelPosterior]) -> Check | None:
    """None unless it finds some. Chains that disagree count too, since such levels are often the reason."""
    findings = list(_findings(inference))
    if not findings:
        return None
    parameter, is_outlying, widening = max(findings, key=lambda finding: finding.widening)
    names = [inference.posterior.readout.names[place] for place in parameter.positions[is_outlying]]
    message = (
        f"Of the {len(is_outlying)} values of {parameter.name}, {listing(names, _MOST_NAMED)} "
        f"{'lies' if len(names) == 1 else 'lie'} far from the rest. That makes the spread {widening:.1f} times as "
        "wide, and can move the typical value. Leave out blanks and failed samples with --where, and give samples of "
        "another kind a typical value of their own."
    )
    return Check("warn", message, {"outlying": names, "widening": widening})


def _findings(inference: Inference[ModelPosterior]) -> Iterator[_Finding]:
    bound, computed = inference.posterior.bound, inference.computed
    if not computed:
        return
    values = computed.values.reshape(-1, computed.values.shape[-1])
    draws = values[:: len(values) // _MOST_DRAWS + 1]
    hidden = {own.name for own in hidden_parameters(bound.model)}
    for parameter in bound.parameters.values():
        prior = parameter.prior
        is_normal = isinstance(prior, Member) and prior.traits.normal_on
        is_fitted = parameter.declared.parents and parameter.name not in hidden
        if is_normal and is_fitted and len(parameter.positions) >= _FEWEST_LEVELS:
            score = residual_of(prior, parameter.slot) / expressions_in(prior)[1]
            if finding := _finding(parameter, Program([score]).run(at_points(draws))[0]):
                yield finding


def _finding(parameter: BoundParameter, scores: Floats) -> _Finding | None:
    """From draws × levels, in spreads from the centre."""
    means, variances = scores.mean(axis=0), scores.var(axis=0)
    centres, widths = bulk_of(means, np.zeros(len(means)))
    # Levels with few data are drawn to the centre, so their uncertainty counts as scatter too.
    is_outlying = np.abs(means - centres) > OUTLYING * np.sqrt(widths**2 + np.median(variances))
    if not is_outlying.any():
        return None
    of_all = means.var() + variances.mean()
    of_the_rest = means[~is_outlying].var() + variances[~is_outlying].mean()
    widening = float(np.sqrt(of_all / of_the_rest))
    return _Finding(parameter, is_outlying, widening) if widening > _LEAST_WIDENING else None
