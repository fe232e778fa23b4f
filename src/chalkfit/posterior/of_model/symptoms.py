"""What a model's rows show at given values of the parameters."""

from collections.abc import Sequence

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import DataLeaf, at_points, data_values, per_row, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.binding.scatter import spread_of
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Mixture, untruncated
from chalkfit.expressions import ZERO, Program, add_up, call, constant, leaves, log
from chalkfit.posterior.of_model.structure import components

# A row's scatter has collapsed at this share of the usual scatter and of its own value. No instrument is so uneven.
_COLLAPSED = 1e-7
# A component that is narrower than this share of the smallest gap between measurements can cover only one of them.
_NARROWER_THAN_A_GAP = 0.2
# With fewer rows, runs of residuals on one side are common by chance.
_FEWEST_ROWS_FOR_A_PATTERN = 12
_PREDICTORS_TRIED = 4
# In standard errors of the correlation between neighbours. Chance passes it less than once in a hundred.
_PATTERN = 2.5
# About ten roundings of a double; and a scatter whose square is still a number.
_ROUNDING, _LEAST_SCATTER = 2e-15, 1e-150
# Of the 16 digits of a number, 13 in common leave too few to show a scatter.
_SHARED_DIGITS = 1e13
_TINY = 1e-300  # keeps a value of zero from being divided by


def is_spike(bound: BoundModel, parameters: Floats) -> bool:
    """Whether the scatter has collapsed onto some of the measurements, as a mixture's component can onto ties."""
    if any(_has_collapsed_row(term, parameters) for term in bound.likelihoods):
        return True
    return any(_has_collapsed_component(bound, seen, parameters) for seen in bound.observations)


def _has_collapsed_row(term: Term, parameters: Floats) -> bool:
    centre, width = spread_of(term)
    if width not in per_row(width) or not uncertain(width):
        return False
    centres, widths = np.broadcast_arrays(*Program([centre, width]).run(at_points(parameters[None])))
    return bool((widths < _COLLAPSED * np.minimum(np.median(widths), np.abs(centres))).any())


def _has_collapsed_component(bound: BoundModel, seen: Observations, parameters: Floats) -> bool:
    mixture = untruncated(seen.distribution)
    if not isinstance(mixture, Mixture) or mixture.is_discrete:
        return False
    distinct = np.unique(seen.values)
    if len(distinct) < 2:
        return False
    value_of = bound.valuation(parameters[None], len(seen))
    for member in components(mixture):
        if member.family.spread and uncertain(*member.args):
            widths = value_of(constant(member.family.spread(*member.args)[1]))
            # The width of a positive family is that of the logarithm, and so a share of the value.
            gaps = np.diff(distinct) / (1 if member.family.kind == "real" else np.abs(distinct[1:]) + _TINY)
            if widths.max() < _NARROWER_THAN_A_GAP * gaps.min():
                return True
    return False


def has_patterned_residuals(terms: Sequence[Term], parameters: Floats) -> bool:
    """Whether neighbours along some predictor miss the curve on the same side."""
    for term in terms:
        centre, width = spread_of(term)
        predictors = leaves(DataLeaf, centre)[:_PREDICTORS_TRIED]
        if term.side or term.series or len(term) < _FEWEST_ROWS_FOR_A_PATTERN or not predictors:
            continue
        is_positive = untruncated(term.distribution).support()[0] is ZERO
        measured = log(term.variable) if is_positive else term.variable
        residuals = Program([(measured - centre) / width]).run(at_points(parameters))[0].ravel()
        for leaf in predictors:
            ordered = residuals[np.argsort(leaf.values, kind="stable")]
            if ordered[1:] @ ordered[:-1] > _PATTERN / np.sqrt(len(term)) * (ordered @ ordered):
                return True
    return False


def exactly_fitted(terms: Sequence[Term], parameters: Floats) -> Term | None:
    """A likelihood whose scatter has shrunk to the rounding of its values."""
    for term in terms:
        centre, width = spread_of(term)
        if term.series:
            width = width + add_up(call("abs", curve.load) for curve in term.series.curves)
        if uncertain(width) and not term.side:
            centres, widths = Program([centre, width]).run(at_points(parameters))
            if np.max(widths) <= _ROUNDING * np.max(np.abs(centres)) + _LEAST_SCATTER:
                return term
    return None


def differ_only_in_last_digits(term: Term) -> bool:
    """Whether the measurements have so many digits in common that rounding may have taken their scatter."""
    values = data_values(term.variable)
    size, extent = np.abs(values).max(), np.ptp(values)
    # Values that are all equal are more likely just that, unless they are so large that whole numbers barely differ.
    return bool(extent < size / _SHARED_DIGITS and (extent > 0 or size > _SHARED_DIGITS))
