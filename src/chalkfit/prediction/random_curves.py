"""Random curves at places that need not have been measured: drawn given the data, or averaged over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.leaves import known_values, slot
from chalkfit.binding.neighbours import VALUES_IN_A_FILTER, process_of
from chalkfit.binding.observations import Observations
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Distribution, Member, expressions_in
from chalkfit.errors import OptionError
from chalkfit.expressions import ZERO, Expr, add_up, call, substitute_all
from chalkfit.language import Likelihood
from chalkfit.prediction.levels import Bind
from chalkfit.series import Component, Kernel, Process, draw_curve, given_others

# Each draw takes several passes over the fitted rows. So many rows in all take a few seconds.
_ROWS_OF_DRAWS, _FEWEST_DRAWS = 10_000_000, 400


@dataclass(frozen=True)
class CurvesAt:
    """The curves of one likelihood, with variance 1, at some distinct places."""

    bound: BoundModel
    kernels: list[Kernel]
    positions: Floats
    labels: Floats
    lengths: list[Expr]  # of each curve, with a row for each place
    measured: Term | None  # the fitted rows that have one of the labels

    def append(self, parameters: Floats, rng: np.random.Generator | None) -> Floats:
        """Each set of parameter values, followed by a draw of each curve in turn; without `rng`, by its mean."""
        rows = len(self.kernels) * len(self.positions) + (len(self.measured) if self.measured else 0)
        step = max(1, VALUES_IN_A_FILTER // rows)
        blocks = [self._values(parameters[first : first + step], rng) for first in range(0, len(parameters), step)]
        return np.hstack([parameters, np.vstack(blocks)])

    def _values(self, parameters: Floats, rng: np.random.Generator | None) -> Floats:
        """A draw from the prior, plus the mean that would follow from the data less what that draw would measure."""
        process, values, order = self._with_places(parameters)
        is_place = np.isinf(process.noise[0])
        found = np.zeros(values.shape)
        if rng:
            for part in process.components:
                scores = rng.standard_normal(values.shape)
                found += part.load * draw_curve(part.kernel, part.length, process.positions, process.labels, scores)
            noise = np.where(is_place, 0, process.noise) * rng.standard_normal(values.shape)
            values = np.where(is_place, 0, values - found - noise)
        found -= given_others(process, values).errors
        return found[:, np.argsort(order)[: is_place.sum()]]

    def _with_places(self, parameters: Floats) -> tuple[Process, Floats, Ints]:
        """The fitted rows and their residuals, among rows of infinite noise that each hold one curve at one place.

        Last comes the order that has sorted them. Before that, the places stood first.
        """
        count, size, copies = len(parameters), len(self.positions), len(self.kernels)
        value = self.bound.valuation(parameters, size)
        curve_of_row = np.repeat(np.arange(copies), size)
        components = [
            Component(kernel, 1.0 * (curve_of_row == n), np.tile(value(length), copies))
            for n, (kernel, length) in enumerate(zip(self.kernels, self.lengths, strict=True))
        ]
        places = Process(
            np.tile(self.positions, copies), np.tile(self.labels, copies), np.array(np.inf), (*components,)
        )
        parts = [(places, np.zeros((count, copies * size)))]
        if self.measured:
            parts.append(process_of(self.measured, parameters))
        processes, values = zip(*parts, strict=True)

        positions = np.concatenate([process.positions for process in processes])
        labels = np.concatenate([process.labels for process in processes])
        order = np.lexsort((positions, labels))

        def joined(arrays: Sequence[Floats]) -> Floats:
            whole = [np.broadcast_to(array, own.shape) for array, own in zip(arrays, values, strict=True)]
            return np.hstack(whole)[:, order]

        components = [
            Component(same[0].kernel, joined([part.load for part in same]), joined([part.length for part in same]))
            for same in zip(*(process.components for process in processes), strict=True)
        ]
        noise = joined([process.noise for process in processes])
        return Process(positions[order], labels[order], noise, (*components,)), joined(values), order


def curves_at(
    bound: BoundModel, seen: Observations, columns: Columns, bind: Bind, first_slot: int, knows_data: bool
) -> tuple[CurvesAt, dict[Expr, Expr]]:
    """For the rows of `columns`; and what stands for each curve there, in slots that begin at `first_slot`."""
    curves = list(seen.likelihood.loads)
    rows, within = np.arange(len(columns)), curves[0].within
    positions = known_values(Binder(bound.layout, columns).bind([curves[0].along], rows)[0], len(rows))
    if not np.isfinite(positions).all():
        along = bound.model.source.quote(bound.model.spans[curves[0].along])
        raise OptionError(
            f"{curves[0].name} runs along {along}, which has no finite value there. Ask for other values."
        )
    # The fitted series keep their labels, and new ones follow.
    numbers = {key: n for n, key in enumerate(dict.fromkeys(seen.columns.keys(within, seen.rows)))}
    labels = np.array([numbers.setdefault(key, len(numbers)) for key in columns.keys(within, rows)])
    _, firsts, place_of_row = np.unique([labels, positions], axis=1, return_index=True, return_inverse=True)

    fitted = np.unique(labels[labels < seen.units.count])
    measured = bound.series_term(seen).on_units(fitted) if knows_data and len(fitted) else None
    lengths = bind([curve.length for curve in curves], firsts)
    found = CurvesAt(
        bound, [curve.kernel for curve in curves], positions[firsts], 1.0 * labels[firsts], lengths, measured
    )
    slots = [slot(curve.name, first_slot + n * len(firsts) + place_of_row.ravel()) for n, curve in enumerate(curves)]
    return found, {curve: curve.size * own for curve, own in zip(curves, slots, strict=True)}


def averaged_over_curves(bound: BoundModel, seen: Observations) -> tuple[BoundModel, Observations]:
    """As for a measurement at no particular place: the curves are 0 on average, and add to the scatter."""
    assert seen.series
    written = _without_curves(seen.likelihood)
    sizes = [load * curve.size for curve, load in seen.likelihood.loads.items()]
    likelihood = replace(seen.likelihood, distribution=_widened(written, sizes), loads={})
    distribution = _widened(seen.distribution, [curve.load for curve in seen.series.curves])
    averaged = replace(seen, likelihood=likelihood, distribution=distribution, series=None)
    observations = tuple(averaged if other is seen else other for other in bound.observations)
    return replace(bound, observations=observations), averaged


def columns_of_formula(bound: BoundModel, seen: Observations) -> list[str]:
    """Those that its centre depends on without the random curves."""
    return bound.model.columns_in(expressions_in(_without_curves(seen.likelihood))[0])


def columns_along(bound: BoundModel, seen: Observations) -> list[str]:
    """Those that its random curves run along; none if it has no such curve."""
    return bound.model.columns_in(*(curve.along for curve in seen.likelihood.loads))


def affordable_draws(seen: Observations) -> int | None:
    """How many sets of parameter values to draw its random curves for; None for all of them."""
    return max(_FEWEST_DRAWS, _ROWS_OF_DRAWS // len(seen)) if seen.series else None


def _without_curves(likelihood: Likelihood) -> Distribution:
    exprs = expressions_in(likelihood.distribution)
    changed = substitute_all(exprs, dict.fromkeys(likelihood.loads, ZERO))
    return likelihood.distribution.map(dict(zip(exprs, changed, strict=True)).__getitem__)


def _widened(distribution: Distribution, sizes: list[Expr]) -> Member:
    assert isinstance(distribution, Member)
    centre, width = distribution.args
    return Member(distribution.family, (centre, call("sqrt", add_up(part**2 for part in (width, *sizes)))))
