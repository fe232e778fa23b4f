"""A fit's states over time, whether or not they were measured."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.leaves import at_points, data
from chalkfit.binding.roles import level_columns
from chalkfit.binding.zeros import with_cases_at_zeros
from chalkfit.errors import OptionError, did_you_mean, listing
from chalkfit.expressions import Expr, Program, leaves
from chalkfit.figures.canvas import BLUE, COLOURS, INK, PANEL_LETTERS, finish, one_panel, panels
from chalkfit.figures.divisions import divide, spread_over
from chalkfit.figures.labels import literal
from chalkfit.figures.legends import add_legend
from chalkfit.figures.of_fit.bands import guiding, jumping, shown_band
from chalkfit.figures.of_fit.scene import CREDIBLE_ALPHA, covering
from chalkfit.figures.places import PLACES, part_from_zero, places_on, with_zero
from chalkfit.figures.quantities import Names
from chalkfit.figures.scales import Scale, require_log_axis
from chalkfit.figures.trajectories import course_of, events_along
from chalkfit.language import Definition, Model
from chalkfit.language.leaves import CurveLeaf
from chalkfit.language.model import State
from chalkfit.prediction.draws import ParameterDraws, draws_of
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.tables.units import with_unit

# Whether a report shows states, or which.
WantedStates = bool | str | Sequence[str]

_PANELS_BY_DEFAULT, _MOST_PANELS = 12, 24
_MOST_ACROSS_IF_WIDE = 6  # Up to so many panels stand two abreast, and more stand three.
_DRAWS = 600
_REACH_OF_BANDS = 2  # in multiples of the range of the centres
_DECADES = 6  # A log axis shows so many below the highest centre, since a state that starts from 0 passes through all.


class _Trace(NamedTuple):
    """One state on one trajectory."""

    times: Floats
    centre: Floats
    band: Floats  # both ends


def states(
    result: Result,
    names: Names = None,
    *,
    groups: Names = None,
    log_x: bool | None = None,
    log_y: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Each state over time with its credible band, in a colour for each trajectory.

    Args:
        result: A fit of a model with differential equations or reactions, from `chalkfit.fit`.
        names: States, or definitions that use states. By default the first 12 states.
        groups: Up to six trajectories, by their names in the legend. By default six from the first to the last.
        log_x: Whether the time axis is logarithmic. By default it is if the rows crowd at its start.
        log_y: Whether the y axes are.
        ax: The axes to draw on, if there is one name. By default a new figure is made.
    """
    chosen = chosen_states(result.bound.model if result.bound else None, names)
    assert result.bound
    if ax is not None and len(chosen) > 1:
        raise OptionError(f"One pair of axes takes one state. Name one of {listing(chosen)}, or leave out ax.")
    bound, parameters = result.bound, draws_of(result).first(_DRAWS)
    model, time = bound.model, bound.model.mechanisms[0].time
    by_columns: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, item in chosen.items():
        by_columns[tuple(column for column in model.columns_in(item.expr) if column != time)].append(name)
    trajectories = {columns: _trajectories(bound, columns) for columns in by_columns}
    known = list(dict.fromkeys(name for own in trajectories.values() for name in own if name))
    wanted = None if groups is None else _chosen_groups(known, groups)

    x_title = with_unit(bound.layout.columns[time].header, model.columns[time].unit)
    scale = _time_scale(bound, x_title, log_x)
    across = 2 if len(chosen) <= _MOST_ACROSS_IF_WIDE else 3
    axes = dict(zip(chosen, _lay_out(len(chosen), across, ax), strict=True))
    legends: dict[str, tuple[str, ...]] = {}
    for columns, own_names in by_columns.items():
        rows, exprs = trajectories[columns], [chosen[name].expr for name in own_names]
        shown = [name for name in wanted or () if name in rows] or spread_over(list(rows), len(COLOURS))
        found = [_traces(bound, exprs, rows[name], scale, parameters, result.level, log_y) for name in shown]
        for n, name in enumerate(own_names):
            _draw(axes[name], [own[n] for own in found], scale, log_y, is_small=len(axes) > 1)
            axes[name].set_ylabel(literal(with_unit(name, chosen[name].unit), width=PANEL_LETTERS))
            legends[name] = tuple(filter(None, shown))
    for panel in list(axes.values())[-across:]:
        panel.set_xlabel(literal(x_title, width=70 // min(across, len(axes))))

    first = next(iter(axes.values()))
    _add_legends(axes, legends, parameters, result.level, is_own=ax is None)
    caption = _caption(chosen, x_title, scale, parameters, result.level)
    if names is None and len(chosen) < len(model.states):
        caption += f" Shown are {len(chosen)} of the {len(model.states)} states."
    if (count := len({name for own in legends.values() for name in own})) < len(known):
        caption += f" Shown are {count} of the {len(known):,} trajectories."
    return finish(first, caption, result, ax is None)


def chosen_states(model: Model | None, names: Names) -> dict[str, State | Definition]:
    """Raises unless the model has all of them."""
    if not model or not model.states:
        raise OptionError(
            "This model has no states to draw. They come from lines in chalkfit's language such as dX/dt = ... or "
            "A -> B : k."
        )
    if names is None:
        return dict(list(model.states.items())[:_PANELS_BY_DEFAULT])
    known = model.states | {name: item for name, item in model.definitions.items() if _is_over_time(model, item)}
    names = list(dict.fromkeys([names] if isinstance(names, str) else names))
    for name in names:
        if name not in known:
            raise OptionError(
                f"'{name}' is neither a state nor a definition that follows states through time. "
                f"Choose from {listing(known)}.{did_you_mean(str(name), known)}"
            )
    if not names:
        raise OptionError(f"Name at least one of {listing(known)}.")
    if len(names) > _MOST_PANELS:
        raise OptionError(f"{len(names)} states are more than this figure's limit of {_MOST_PANELS}. Name fewer.")
    return {name: known[name] for name in names}


def _is_over_time(model: Model, definition: Definition) -> bool:
    """Not if it holds a measurement, which is known only on its row, or a random curve, which has its own figure."""
    expr = definition.expr
    is_measured = not set(model.response_columns).isdisjoint(model.columns_in(expr))
    return bool(course_of(model, [expr])) and not is_measured and not leaves(CurveLeaf, expr)


def _lay_out(count: int, across: int, given: Axes | None) -> list[Axes]:
    if count == 1:
        return [one_panel(given)]
    return panels(count, across)[1]


def _trajectories(bound: BoundModel, names: tuple[str, ...]) -> dict[str, int]:
    """A fitted row of each. Their titles leave out the columns that part no more rows than the others do."""
    columns = bound.layout.columns
    rows = np.intersect1d(bound.layout.rows, columns.complete(list(names)))
    if not len(rows):
        return {}
    telling = list(names)
    count = len(divide(columns, rows, telling))
    for name in sorted(names, key=lambda name: name in level_columns(bound.model)):
        if len(divide(columns, rows, [other for other in telling if other != name])) == count:
            telling.remove(name)
    return {title: int(rows[own[0]]) for title, own in divide(columns, rows, telling).groups.items()}


def _chosen_groups(known: list[str], groups: str | Sequence[str]) -> list[str]:
    wanted = list(dict.fromkeys([groups] if isinstance(groups, str) else groups))
    for name in wanted:
        if name not in known:
            remedy = f"Choose from {listing(map(repr, known))}." if known else "There is only one: leave out groups."
            raise OptionError(f"There is no trajectory {name!r}. {remedy}{did_you_mean(str(name), known)}")
    if len(wanted) > len(COLOURS):
        raise OptionError(f"{len(wanted)} trajectories are more than the {len(COLOURS)} colours. Name fewer.")
    return wanted


def _time_scale(bound: BoundModel, title: str, is_log: bool | None) -> Scale:
    model, columns = bound.model, bound.layout.columns
    course = course_of(model, [state.expr for state in model.states.values()])
    assert course
    times = columns.numbers(course.time, np.intersect1d(bound.layout.rows, columns.complete([course.time])))
    if is_log:
        require_log_axis(course.from_start(times), title)
    return course.scale(times, is_log)


def _traces(
    bound: BoundModel, exprs: list[Expr], row: int, scale: Scale, parameters: ParameterDraws, mass: float, is_log: bool
) -> list[_Trace]:
    """Of each expression, on the row's trajectory. One solution serves them all."""
    from chalkfit.language.mechanisms.doses import for_own_row

    time = bound.model.columns[bound.model.mechanisms[0].time]

    def bound_at(times: Floats) -> list[Expr]:
        timed = [for_own_row(expr, {time.expr: data(time.name, times)}) for expr in exprs]
        return bound.binder.bind(timed, np.full(len(times), row))

    def values_at(times: Floats, points: Floats) -> Floats:
        """An array of expressions × points × times."""
        found = Program(with_cases_at_zeros(bound_at(times), len(times), bound.range_of)).run(at_points(points))
        return np.array([np.broadcast_to(values, (len(points), len(times))) for values in found], dtype=float)

    def heights_at(times: Floats) -> Floats:
        heights = values_at(times, guiding(parameters, is_trajectory=True)).reshape(-1, len(times))
        return np.array([_logs(own) for own in heights]).reshape(heights.shape) if is_log else heights

    places = places_on(scale, PLACES, heights_at, events_along(bound, bound_at, scale, jumping(parameters)))
    times, drawn_at = with_zero(scale, places)
    bands = np.array([shown_band(draws, mass) for draws in values_at(times, parameters.values)])
    if parameters.mode is not None:
        bands[:, 0] = values_at(times, parameters.mode)[:, 0]
    part_from_zero(scale, bands)
    return [_Trace(drawn_at, band[0], band[1:]) for band in bands]


def _lowest_on_log_axis(values: Floats) -> float:
    return float(values.max(where=np.isfinite(values), initial=0)) / 10**_DECADES or 1.0


def _logs(values: Floats) -> Floats:
    return np.log(np.maximum(values, _lowest_on_log_axis(values)))


def _draw(ax: Axes, traces: list[_Trace], scale: Scale, is_log: bool, is_small: bool) -> None:
    ticks = {"ticks": 4} if is_small else {}
    scale.apply(ax, "x", **ticks)
    centres = np.concatenate([np.empty(0), *(trace.centre for trace in traces)])
    bands = [trace.band for trace in traces]
    is_log = is_log and bool((centres > 0).any())
    if is_log:
        lowest = _lowest_on_log_axis(centres)
        centres, *bands = (np.maximum(values[values > 0], lowest) for values in (centres, *bands))
    covering(centres, bands, is_log, _REACH_OF_BANDS).apply(ax, "y", **ticks)
    for trace, colour in zip(traces, COLOURS, strict=False):
        ax.fill_between(trace.times, *trace.band, color=colour, alpha=CREDIBLE_ALPHA, linewidth=0)
        ax.plot(trace.times, trace.centre, color=colour, linewidth=1.3)


def _add_legends(
    axes: Mapping[str, Axes],
    groups: Mapping[str, tuple[str, ...]],
    parameters: ParameterDraws,
    mass: float,
    is_own: bool,
) -> None:
    """Panels name their own trajectories if these differ between them."""

    def lines(names: Sequence[str]) -> dict[str, Any]:
        return {name: Line2D([], [], color=colour) for name, colour in zip(names, COLOURS, strict=False)}

    kinds = set(groups.values()) if parameters.has_fit else set()
    colour = INK if any(kinds) else BLUE
    named = lines(next(iter(kinds))) if len(kinds) == 1 else {}
    entries: dict[str, Any] = {}
    if len(kinds) > 1:
        for name, ax in axes.items():
            add_legend(ax, {}, is_own=False, groups=lines(groups[name]))
    if parameters.has_fit:
        entries[parameters.centre_name] = Line2D([], [], color=colour)
    if len(parameters.values):
        entries[parameters.band_name("credible band", mass)] = Patch(color=colour, alpha=CREDIBLE_ALPHA, linewidth=0)
    add_legend(next(iter(axes.values())), entries, is_own, named)


def _caption(chosen: Mapping[str, Any], x_title: str, scale: Scale, parameters: ParameterDraws, mass: float) -> str:
    if not parameters.has_fit:
        return "The states are not known: the fit has neither a mode nor draws."
    centre = "as posterior medians" if parameters.mode is None else "at the posterior's mode"
    found = [f"{listing(chosen, _MOST_PANELS)} against {x_title}, {centre}."]
    if len(parameters.values):
        found.append(f"A credible band holds its curve with {percent(mass)} probability at each point.")
    if scale.has_zero:
        found.append("Zero stands to the left of the break in the log axis.")
    found.append("What was not measured is known only through the model and its priors.")
    return " ".join(found) + parameters.caveat
