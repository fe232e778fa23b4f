"""Which curves a panel holds, and what the model says along each."""

from collections import Counter
from enum import Enum, auto
from typing import NamedTuple

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.roles import predictors
from chalkfit.figures.divisions import parts_by
from chalkfit.figures.of_fit.arrangement import Arrangement, is_binary
from chalkfit.figures.of_fit.bands import Bands, bands_along
from chalkfit.figures.of_fit.scene import Scene
from chalkfit.figures.places import PLACES
from chalkfit.figures.scales import Scale

_PLACES_OF_MANY, _DRAWS_OF_MANY = 40, 600  # A small panel or a thin line shows less, and there are many to compute.
_DRAWS_OF_A_MEDIAN = 100
_MOST_PREDICTION_BANDS = 2  # More that overlap cannot be told apart.
MOST_IN_A_CROWD = 200  # thin lines in a figure. More merge into a band, and take long.


class TraceRole(Enum):
    OWN = auto()  # the only curve of its colour, with its bands
    ONE_OF_MANY = auto()  # a thin line
    TYPICAL = auto()  # of those many


class Trace(NamedTuple):
    role: TraceRole
    rows: Ints  # that it stands for
    x: Floats
    bands: Bands


def has_own_curves(scene: Scene) -> bool:
    """Not if x acts only through a prior, as a litter's dose may, or if each of the replicates has but one x."""
    plan = scene.plan
    assert plan.x
    if plan.x not in predictors(plan.bound.model, plan.seen.likelihood):
        return False
    return not (scene.split.typical and scene.split.pooled.determines(plan.divided([plan.x])))


def traces_in(scene: Scene, rows: Ints, scale: Scale, panels: int) -> list[Trace]:
    """For the rows of one of so many panels."""
    plan, typical = scene.plan, scene.split.typical
    groups = _with_a_curve_each(scene, plan, rows) if has_own_curves(scene) else []
    colours = [scene.split.colours.shared_by(own) for own in groups]
    curves_in = Counter(colours)
    alone = [own for own, colour in zip(groups, colours, strict=True) if curves_in[colour] == 1]
    crowd = [own for own, colour in zip(groups, colours, strict=True) if curves_in[colour] > 1]
    is_small = panels > 1
    count = _PLACES_OF_MANY if is_small else PLACES
    parameters = scene.parameters.first(_DRAWS_OF_MANY if is_small else None)

    def trace(role: TraceRole, of: Arrangement, own: Ints, predicts: bool = False) -> Trace:
        is_thin = role is TraceRole.ONE_OF_MANY
        drawn = parameters.first(_DRAWS_OF_A_MEDIAN if parameters.mode is None else 0) if is_thin else parameters
        places = _PLACES_OF_MANY if is_thin else count
        return Trace(role, own, *bands_along(of, own, scale, drawn, scene.mass, predicts, places, scene.is_log_y))

    # Known errors are drawn as bars instead, and a band from 0 to 1 would say nothing.
    suits_prediction = plan.errors is None and not is_binary(plan.seen) and len(groups) <= _MOST_PREDICTION_BANDS
    found = [trace(TraceRole.OWN, plan, own, scene.shows("prediction", suits_prediction)) for own in alone]
    if crowd and (scene.choices.thin_curves or not typical):
        step = -(-len(crowd) * panels // MOST_IN_A_CROWD)
        found += [trace(TraceRole.ONE_OF_MANY, plan, own) for own in crowd[::step]]
    if typical and (crowd or not groups):
        found += [trace(TraceRole.TYPICAL, typical, own) for own in _with_a_curve_each(scene, typical, rows)]
    return found


def _with_a_curve_each(scene: Scene, plan: Arrangement, rows: Ints) -> list[Ints]:
    """A predictor that is cut into ranges for the colours has a curve for the median of each."""
    colours = scene.split.colours
    is_by_colour = not set(colours.columns).isdisjoint(plan.held) and not plan.holds_alike
    return parts_by(rows, plan.group_of_row, *([colours.of_row] if is_by_colour else []))
