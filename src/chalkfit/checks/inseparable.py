"""Parameters that the model itself joins, as in a * b, so that no data can tell them apart.

The formulas are differentiated on the measured rows and on made-up rows far beyond them. So a ridge that a wider range
would resolve, as that of Vmax and Km at low concentrations, does not count.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import DataLeaf, SlotLeaf
from chalkfit.binding.observations import Observations
from chalkfit.checks import narrowing
from chalkfit.checks.combinations import as_formula
from chalkfit.checks.reason import Reason
from chalkfit.distributions import Axis
from chalkfit.errors import listing
from chalkfit.expressions import ZERO, Expr, Program, derivatives, leaves, walk
from chalkfit.inference.record import Inference
from chalkfit.posterior import ModelPosterior

# Every pair is compared, so a model with more parameters than this, levels aside, is not examined.
_MOST_PARAMETERS = 30
_ROWS = 2 * _MOST_PARAMETERS  # in each sample, so that there are always more rows than parameters
# Standard deviations of logarithms. Made-up data span many decades, and parameters only enough to change a ratio.
_SPREAD_OF_DATA, _SPREAD_OF_PARAMETERS = 3.0, 0.3
# Slopes are proportional, or dependent, only if that is so to within rounding.
_RATIO_TOLERANCE, _RANK_TOLERANCE = 1e-8, 1e-13
_UNDERFLOW = 1e-150  # a smaller slope has no square, and counts as none
_LEAST_PART = 1e-6  # of a direction without effect, for a parameter to belong to it
# Relative to the prior error of the unknown. With less, the data can still narrow that prior threefold.
_MOST_ERROR_OF_AN_INPUT = 1 / 3

_RESULTS_OF_A_RIDGE = ("modes", "boundary", "prior_sensitivity", "gaussian")


@dataclass(frozen=True)
class Joined:
    """Parameters that count only as a weighted sum on an axis or, without an axis, in some other combination."""

    weights: dict[str, float]
    axis: Axis | None


class _Sample(NamedTuple):
    """Rows × parameters, with a row for each row of data and each argument of a likelihood."""

    values: Floats
    slopes: Floats


def find_inseparable(inference: Inference[ModelPosterior]) -> list[Reason]:
    bound = inference.posterior.bound
    if not (groups := joined_parameters(inference)):
        return []
    # A known input, such as a path length, is no fault: it is there to carry its error into the others.
    members = [name for group in groups for name in group.weights]
    known = {name for name in members if _prior_error(bound, name, Axis.LOG) < narrowing.KNOWN_WITHIN}
    faults = joined_parameters(inference, leaving_out=known) if known else groups
    faults += [group for group in groups if known.issuperset(group.weights) and not _has_one_unknown(bound, group)]
    return [_reason(bound, group) for group in faults]


def joined_parameters(inference: Inference[ModelPosterior], leaving_out: Collection[str] = ()) -> list[Joined]:
    bound = inference.posterior.bound
    names = [name for name in _candidates(bound) if name not in leaving_out]
    if not 2 <= len(names) <= _MOST_PARAMETERS:
        return []
    peak = inference.posterior.readout.parameters(inference.search.best.centre[None])[0]
    fitted = {name: peak[parameter.positions[0]] for name, parameter in bound.parameters.items()}
    sampler = _Sampler(bound, names)
    # Two sets of parameters for each kind of row, since at one point a + b cannot be told from a product.
    measured = [sampler.sample(fitted, is_made_up=False) for _ in range(2)]
    made_up = [sampler.sample(dict.fromkeys(fitted, 1.0), is_made_up=True) for _ in range(2)]

    values = np.vstack([sample.values for sample in measured + made_up])
    slopes = np.vstack([sample.slopes for sample in measured + made_up])
    groups = _proportional(names, slopes * values, Axis.LOG) + _proportional(names, slopes, Axis.LINEAR)
    if not groups:
        dependent = set.intersection(*(_dependent(names, sample.slopes) for sample in measured + made_up))
        groups = [Joined({name: 1.0 for name in names if name in dependent}, None)] if len(dependent) > 1 else []
    return [group for group in groups if _share_their_levels(bound, group)]


def _candidates(bound: BoundModel) -> list[str]:
    """The parameters whose whole effect shows in their slopes, in the order in which they are declared."""
    used: set[str] = set()
    excluded = {parent for parameter in bound.model.parameters.values() for parent in parameter.parents}
    for seen in bound.observations:
        arguments = seen.arguments
        names = [slot.name for slot in leaves(SlotLeaf, *arguments)]
        used.update(names)
        excluded.update(name for name in names if names.count(name) > 1)  # As in a[group] - a["control"].
        tests = [part for part in walk(*arguments) if part.is_test]
        excluded.update(slot.name for slot in leaves(SlotLeaf, *tests))
    declared = bound.model.parameters
    return [name for name in declared if name in used - excluded and declared[name].is_at_top]


class _Sampler:
    """The slopes of the likelihoods' arguments in some parameters."""

    def __init__(self, bound: BoundModel, names: list[str]) -> None:
        self._names = names
        self._with_levels = {name for name, parameter in bound.model.parameters.items() if parameter.index}
        self._rng = np.random.default_rng(0)
        self._programs = [(seen, Program(_slopes(seen, names))) for seen in bound.observations]

    def sample(self, near: dict[str, float], is_made_up: bool) -> _Sample:
        values = {name: value * self._factors(name) for name, value in near.items()}
        slopes = np.vstack([self._run(seen, program, values, is_made_up) for seen, program in self._programs])
        slopes[np.abs(slopes) < _UNDERFLOW] = 0
        by_row = np.column_stack([values[name] for name in self._names])
        is_defined = np.isfinite(slopes).all(axis=1)
        return _Sample(np.tile(by_row, (len(slopes) // _ROWS, 1))[is_defined], slopes[is_defined])

    def _factors(self, name: str) -> Floats:
        """For each row. A parameter with levels may have another value on every one."""
        count = _ROWS if name in self._with_levels else 1
        return np.broadcast_to(self._rng.lognormal(0, _SPREAD_OF_PARAMETERS, count), _ROWS)

    def _run(self, seen: Observations, program: Program, values: dict[str, Floats], is_made_up: bool) -> Floats:
        rows = np.linspace(0, len(seen) - 1, _ROWS).astype(np.intp)

        def value_of(leaf: Expr) -> Floats:
            if isinstance(leaf, SlotLeaf):
                return values[leaf.name]
            assert isinstance(leaf, DataLeaf)
            return self._rng.lognormal(0, _SPREAD_OF_DATA, _ROWS) if is_made_up else leaf.values[rows]

        outputs = np.array([np.broadcast_to(output, _ROWS) for output in program.run(value_of)], float)
        return outputs.reshape(len(self._names), -1).T


def _slopes(seen: Observations, names: list[str]) -> list[Expr]:
    """For each parameter in turn, those of every argument."""
    arguments = seen.arguments
    slots = {slot.name: slot for slot in leaves(SlotLeaf, *arguments)}
    no_slopes = [ZERO] * len(arguments)
    return [slope for name in names for slope in (derivatives(arguments, slots[name]) if name in slots else no_slopes)]


def _proportional(names: list[str], slopes: Floats, axis: Axis) -> list[Joined]:
    """The groups of parameters whose slopes keep one ratio on every row."""
    columns = {name: column for name, column in zip(names, slopes.T, strict=True) if column.any()}
    groups = []
    while columns:
        first = next(iter(columns.values()))
        ratios = {name: _ratio(column, first) for name, column in columns.items()}
        weights = {name: ratio for name, ratio in ratios.items() if ratio}
        columns = {name: column for name, column in columns.items() if name not in weights}
        if len(weights) > 1:
            groups.append(Joined(weights, axis))
    return groups


def _ratio(column: Floats, first: Floats) -> float | None:
    """None unless it is the same on every row."""
    if column is first:
        return 1.0
    largest = np.abs(first).argmax()
    ratio = float(column[largest] / first[largest])
    # One slope can underflow on a row where the other does not quite.
    is_same = np.allclose(column, ratio * first, rtol=_RATIO_TOLERANCE, atol=np.sqrt(_UNDERFLOW))
    return ratio if is_same else None


def _dependent(names: list[str], slopes: Floats) -> set[str]:
    """The parameters that take part in a direction along which no row changes."""
    has_effect = slopes.any(axis=0)
    slopes = slopes[slopes.any(axis=1)][:, has_effect]
    if len(slopes) <= has_effect.sum():
        return set()
    # Scaled so that neither the units of a parameter nor a few large rows hide a direction that is measured.
    slopes = slopes / np.abs(slopes).max(axis=1, keepdims=True)
    slopes = slopes / np.abs(slopes).max(axis=0).clip(min=_UNDERFLOW)
    _, strengths, directions = np.linalg.svd(slopes, full_matrices=False)
    without_effect = directions[strengths < _RANK_TOLERANCE * strengths[0]]
    takes_part = (np.abs(without_effect) > _LEAST_PART).any(axis=0)
    return set(np.array(names)[has_effect][takes_part].tolist())


def _share_their_levels(bound: BoundModel, group: Joined) -> bool:
    """One parameter cannot stand for a[day] + b[drug], which has far fewer levels than it would."""
    return len({bound.model.parameters[name].index for name in group.weights} - {()}) <= 1


def _prior_error(bound: BoundModel, name: str, axis: Axis | None) -> float:
    error, relative_error = narrowing.prior_errors(bound, int(bound.parameters[name].positions[0]))
    return error if axis is Axis.LINEAR else relative_error


def _has_one_unknown(bound: BoundModel, group: Joined) -> bool:
    """Of parameters that all have narrow priors: whether one is still far less certain than the others."""
    errors = sorted(abs(weight) * _prior_error(bound, name, group.axis) for name, weight in group.weights.items())
    return errors[-2] < _MOST_ERROR_OF_AN_INPUT * errors[-1]


def _reason(bound: BoundModel, group: Joined) -> Reason:
    declared = [bound.model.parameters[name] for name in group.weights]
    written = [f"{p.name}[{', '.join(p.index)}]" if p.index else p.name for p in declared]
    formula = as_formula(written, list(group.weights.values()), group.axis) if group.axis else None
    if formula:
        message = (
            f"The data measure only {formula}, not {listing(written)} separately. "
            f"No data can, as the model uses them only in that form. Replace {formula} by one parameter."
        )
    else:
        message = (
            f"The data cannot measure {listing(written)} separately, and no more data will: "
            "a change in one can be made up for exactly. Replace one of them by a number."
        )
    positions = [n for name in group.weights for n in bound.parameters[name].positions.tolist()]
    return Reason(message, positions, dict.fromkeys(_RESULTS_OF_A_RIDGE, positions), is_structural=True)
