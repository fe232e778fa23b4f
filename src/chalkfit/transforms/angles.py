"""Which parameters are angles: their prior is flat over a range after which the model repeats itself."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import at_points, data_values, uncertain
from chalkfit.binding.observations import Observations
from chalkfit.binding.periodic import is_periodic, plain_slots
from chalkfit.binding.terms import Term
from chalkfit.binding.windows import Window
from chalkfit.distributions import Axis
from chalkfit.expressions import Expr, Program, derivative, substitute, symbol, walk

# Stands for a periodic function inside the argument of another.
_WAVE = symbol("wave")

# A range counts as a full turn if it is within this share of one, as 0 to 6.28 and 0 to 6.3 are.
_TYPED_WITHIN = 0.005
# Each level is turned at about half of these points, so all but certainly at some without any given other level.
_POINTS_TRIED = 40
# A larger table is judged on a sample of its rows, which all share one formula.
_ROWS_TRIED = 1_000
# A share of a turn after which no harmonic repeats. What it changes is the yardstick for what a whole turn changes.
_PART_OF_A_TURN = 0.382
# Below these shares, of that yardstick and of the value itself, a change is rounding.
_ROUNDING_OF_A_PHASE, _ROUNDING_OF_A_VALUE = 1e-5, 1e-12

# Gives so many plausible values of all the parameters.
Propose = Callable[[np.random.Generator, int], Floats]


def find_angles(bound: BoundModel, propose: Propose) -> dict[str, Window]:
    """Each angle, with the window that starts where its prior does."""
    candidates = [parameter for parameter in bound.parameters.values() if _is_flat_between_numbers(bound, parameter)]
    if not candidates:
        return {}
    # As written, since a term leaves out a wave that is multiplied by zero on all of its rows.
    arguments = _arguments([*bound.priors, *bound.observations])
    phases = [current.args[0] for current in walk(*arguments) if is_periodic(current)]
    used_plainly = {leaf.name for leaf in plain_slots(*arguments)}
    found = {}
    for parameter in candidates:
        if parameter.name in used_plainly:
            continue
        turn = _nearest_turn(parameter, phases)
        if turn and _repeats_after(bound, parameter, turn, propose):
            found[parameter.name] = Window((parameter.lower.value,) * len(parameter.positions), turn)
    return found


def _is_flat_between_numbers(bound: BoundModel, parameter: BoundParameter) -> bool:
    is_flat = parameter.prior.traits.flat_on is Axis.LINEAR and parameter.prior.is_proper
    is_ordered = any(parameter.name in names for names in bound.model.orderings)
    return is_flat and not is_ordered and parameter.lower.is_constant and parameter.upper.is_constant


def _arguments(parts: Sequence[Term | Observations]) -> list[Expr]:
    return [expr for part in parts for expr in part.arguments]


def _nearest_turn(parameter: BoundParameter, phases: Sequence[Expr]) -> float | None:
    """The exact length that the prior's range stands for: a whole number of half cycles of a wave that it shifts."""
    rates = list(_rates(parameter.name, phases))
    if not rates or np.isnan(rates).any():
        return None
    width = parameter.upper.value - parameter.lower.value
    half_cycle = math.pi / min(rates)
    turn = half_cycle * round(width / half_cycle)
    if math.isclose(turn, width):
        return width
    return turn if abs(turn - width) < _TYPED_WITHIN * width else None


def _rates(name: str, phases: Sequence[Expr]) -> Iterator[float]:
    """How many radians each phase moves for each unit of the parameter; NaN if that is not one number.

    So a frequency is no angle, although on evenly spaced times the likelihood repeats in it too.
    """
    for phase in phases:
        inner_waves = [current for current in walk(phase, stop=is_periodic) if is_periodic(current)]
        alone = substitute(phase, dict.fromkeys(inner_waves, _WAVE))
        for leaf in plain_slots(phase):
            if leaf.name == name:
                yield from _sizes(derivative(alone, leaf))


def _sizes(slope: Expr) -> list[float]:
    """Its one size, on the rows where it is not zero. An angle may apply to some rows only, as in shift * treated."""
    if uncertain(slope) or _WAVE in set(walk(slope)):
        return [math.nan]
    sizes = np.unique(np.abs(Program([slope]).run(data_values)[0]))
    sizes = sizes[sizes != 0]
    return sizes.tolist() if len(sizes) < 2 and np.isfinite(sizes).all() else [math.nan]


@np.errstate(all="ignore")
def _repeats_after(bound: BoundModel, parameter: BoundParameter, turn: float, propose: Propose) -> bool:
    """Whether no distribution changes when some of the levels go round by a turn."""
    rng = np.random.default_rng(0)
    sampled = [_sample_of(term, rng) for term in bound.likelihoods]
    program = Program(_arguments([*bound.priors, *sampled]))
    points = propose(rng, _POINTS_TRIED)
    step = np.zeros(points.shape)
    step[:, parameter.positions] = turn * rng.integers(2, size=(len(points), len(parameter.positions)))

    outcomes = [program.run(at_points(points + share * step)) for share in (0, _PART_OF_A_TURN, 1)]
    has_effect = False
    for before, partway, after in zip(*outcomes, strict=True):
        changes = np.nan_to_num(np.abs(np.atleast_2d(partway - before)), posinf=0)
        yardstick = changes.max(axis=1, keepdims=True)
        is_same = np.isclose(after, before, _ROUNDING_OF_A_VALUE, _ROUNDING_OF_A_PHASE * yardstick, equal_nan=True)
        if not is_same.all() or np.isnan(before).all():
            return False
        has_effect |= bool(yardstick.any())
    # A sample on which the parameter has no effect says nothing of the other rows.
    return has_effect or all(term.units.count <= _ROWS_TRIED for term in bound.likelihoods)


def _sample_of(term: Term, rng: np.random.Generator) -> Term:
    return term.on_units(np.sort(rng.permutation(term.units.count)[:_ROWS_TRIED]))
