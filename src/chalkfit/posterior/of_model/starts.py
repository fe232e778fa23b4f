"""Where to look for the mode."""

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.prior import sort_in_place
from chalkfit.binding.terms import Term
from chalkfit.expressions import leaves
from chalkfit.language import parameters_in


def propose_starts(bound: BoundModel, rng: np.random.Generator, count: int) -> Floats:
    """Values of the parameters. The first row has every `start` of the model, and typical values for the rest.

    Most are draws from the prior. But a broad prior puts its draws at its own scale, far above the small values
    that it also allows. So some are shrunk by decades, and some are values from the data, as positions often are.
    """
    measured = np.concatenate([cells for term in bound.likelihoods for cells in _telling_cells(term, rng)])
    is_plain = rng.random((count, 1)) < 0.4
    found = np.zeros((count, bound.layout.dimension))
    for parameter in bound.parameters.values():
        shape = (count, len(parameter.positions))
        value = bound.valuation(found, shape[1])
        lower, upper = map(value, parameter.prior.support())
        # Levels of one parameter tend to be alike.
        cells = rng.choice(measured, (count, 1))
        with np.errstate(all="ignore"):
            if parameter.prior.is_proper:
                drawn = parameter.prior.draw(rng, shape, value)
            else:
                drawn = _guess(rng, cells, lower, upper)
            if shape[1] > 1 and not parameter.declared.parents:
                drawn = np.where(rng.random((count, 1)) < 0.7, drawn[:, :1], drawn)
            drawn[0] = np.median(drawn, axis=0)
            kind = np.where(is_plain | bool(parameter.declared.parents), 1, rng.random((count, 1)))
            kind[0] = 1
            other = np.where(kind < 0.15, cells, drawn * 10 ** rng.uniform(-4, 0, (count, 1)))
            drawn = np.where((kind < 0.55) & (lower < other) & (other < upper), other, drawn)
            if (hint := parameter.declared.start) is not None:
                near = hint * np.exp(rng.normal(size=(count, 1)) * rng.uniform(0, 3, (count, 1)))
                near[0] = hint
                is_near = (rng.random((count, 1)) < 0.8) | (np.arange(count)[:, None] == 0)
                drawn = np.where(is_near & (lower < near) & (near < upper), near, drawn)
            if not parameters_in(parameter.declared.lower, parameter.declared.upper):
                lower, upper = value(parameter.lower), value(parameter.upper)
                drawn = np.where((lower < drawn) & (drawn < upper), drawn, _guess(rng, cells, lower, upper))
        found[:, parameter.positions] = drawn
    for names in bound.model.orderings:
        sort_in_place(bound, names, found)
    return found


def _telling_cells(term: Term, rng: np.random.Generator) -> list[Floats]:
    """From each column: cells at random, and as many from the rows that stand out, as those of a peak do."""
    response = term.variable.value.array
    outstanding = np.argsort(-np.abs(response - np.median(response)))[:8]
    rows = np.concatenate([rng.integers(len(term), size=128), rng.choice(outstanding, 128)])
    return [leaf.value.array[rows] for leaf in leaves("data", term.variable, term.formula)]


def _guess(rng: np.random.Generator, cells: Floats, lower: Floats, upper: Floats) -> Floats:
    """For an improper prior: around 1, a measured value, or its reciprocal, as amplitudes and rates are."""
    size = np.where(cells == 0, 1, np.abs(cells)) ** rng.choice([-1, 0, 1, 1], cells.shape)
    size *= 10 ** rng.normal(0, 1, cells.shape)
    anywhere = size * rng.choice([-1, 1, 1], cells.shape)
    one_sided = np.where(np.isfinite(lower), lower + size, np.where(np.isfinite(upper), upper - size, anywhere))
    return np.where(np.isfinite(upper - lower), lower + (upper - lower) * rng.random(cells.shape), one_sided)
