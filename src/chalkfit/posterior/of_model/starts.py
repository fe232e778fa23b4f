"""Where to look for the mode.

Most starts are draws from the prior. But a broad prior puts its draws at its own scale, far above the small values
that it also allows. So some are shrunk by decades, and some are values from the data, as positions often are.
The shares below were chosen by trial. None is critical, since a search makes many starts.
"""

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import DataLeaf, data_values
from chalkfit.binding.prior import sort_in_place
from chalkfit.binding.terms import Term
from chalkfit.expressions import leaves
from chalkfit.language import parameters_in

# Of the starts: those that are wholly from the prior.
_PLAIN = 0.4
# In the others, the chance that a parameter takes a value from the data, and that it does so or is shrunk.
_FROM_DATA, _FROM_DATA_OR_SHRUNK = 0.15, 0.55
_MOST_DECADES_SHRUNK = 4
# The chance that all levels of a parameter start alike, as they tend to be.
_LEVELS_ALIKE = 0.7
# The chance that a parameter starts near its `start`, and the widest scatter of its logarithm about that.
_NEAR_HINT, _WIDEST_SCATTER = 0.8, 3
# Cells are taken from so many rows at random, and as often from the few that stand out most, as those of a peak do.
_ROWS_SAMPLED, _OUTSTANDING_ROWS = 128, 8
# Typical values of the parameters are the medians of so many starts.
_STARTS_FOR_TYPICAL_VALUES = 50


@np.errstate(all="ignore")
def propose_starts(bound: BoundModel, rng: np.random.Generator, count: int) -> Floats:
    """Values of the parameters. The first row has every `start` of the model, and typical values for the rest."""
    measured = np.concatenate([cells for term in bound.likelihoods for cells in _telling_cells(term, rng)])
    is_plain = rng.random((count, 1)) < _PLAIN
    starts = np.zeros((count, bound.layout.dimension))
    for parameter in bound.parameters.values():
        cells = rng.choice(measured, (count, 1))
        starts[:, parameter.positions] = _values_of(bound, parameter, starts, cells, is_plain, rng)
    for names in bound.model.orderings:
        sort_in_place(bound, names, starts)
    return starts


def typical_values(bound: BoundModel) -> Floats:
    """One for each parameter, and always the same."""
    return propose_starts(bound, np.random.default_rng(0), _STARTS_FOR_TYPICAL_VALUES)[0]


def _values_of(
    bound: BoundModel,
    parameter: BoundParameter,
    earlier: Floats,
    cells: Floats,
    is_plain: Bools,
    rng: np.random.Generator,
) -> Floats:
    """An array of starts × levels. `earlier` holds the parameters that its prior and its bounds depend on."""
    declared, count, levels = parameter.declared, len(earlier), len(parameter.positions)
    value_of = bound.valuation(earlier, levels)
    lower, upper = map(value_of, parameter.prior.support())
    if parameter.prior.is_proper:
        drawn = parameter.prior.draw(rng, (count, levels), value_of)
    else:
        drawn = _guess(rng, cells, lower, upper)
    if levels > 1 and not declared.parents:
        drawn = np.where(rng.random((count, 1)) < _LEVELS_ALIKE, drawn[:, :1], drawn)
    drawn[0] = np.median(drawn, axis=0)
    is_first = np.arange(count)[:, None] == 0

    lottery = rng.random((count, 1))
    shrunk = drawn * 10 ** rng.uniform(-_MOST_DECADES_SHRUNK, 0, (count, 1))
    other = np.where(lottery < _FROM_DATA, cells, shrunk)
    keeps_draw = is_plain | is_first | bool(declared.parents) | (lottery >= _FROM_DATA_OR_SHRUNK)
    drawn = np.where(~keeps_draw & _lies_within(other, lower, upper), other, drawn)

    if declared.start is not None:
        near = declared.start * np.exp(rng.normal(size=(count, 1)) * rng.uniform(0, _WIDEST_SCATTER, (count, 1)))
        near[0] = declared.start
        is_near = (rng.random((count, 1)) < _NEAR_HINT) | is_first
        drawn = np.where(is_near & _lies_within(near, lower, upper), near, drawn)

    if not parameters_in(declared.lower, declared.upper):
        # The data may narrow the range further than the prior does.
        lower, upper = value_of(parameter.lower), value_of(parameter.upper)
        drawn = np.where(_lies_within(drawn, lower, upper), drawn, _guess(rng, cells, lower, upper))
    return drawn


def _lies_within(values: Floats, lower: Floats, upper: Floats) -> Bools:
    return (lower < values) & (values < upper)


def _telling_cells(term: Term, rng: np.random.Generator) -> list[Floats]:
    """Some cells of each column."""
    response = data_values(term.variable)
    outstanding = np.argsort(-np.abs(response - np.median(response)))[:_OUTSTANDING_ROWS]
    rows = np.concatenate([rng.integers(len(term), size=_ROWS_SAMPLED), rng.choice(outstanding, _ROWS_SAMPLED)])
    return [leaf.values[rows] for leaf in leaves(DataLeaf, term.variable, term.formula)]


def _guess(rng: np.random.Generator, cells: Floats, lower: Floats, upper: Floats) -> Floats:
    """For an improper prior: around 1, a measured value, or its reciprocal, as amplitudes and rates are."""
    size = np.where(cells == 0, 1, np.abs(cells)) ** rng.choice([-1, 0, 1, 1], cells.shape)
    size *= 10 ** rng.normal(0, 1, cells.shape)
    anywhere = size * rng.choice([-1, 1, 1], cells.shape)
    one_sided = np.where(np.isfinite(lower), lower + size, np.where(np.isfinite(upper), upper - size, anywhere))
    return np.where(np.isfinite(upper - lower), lower + (upper - lower) * rng.random(cells.shape), one_sided)
