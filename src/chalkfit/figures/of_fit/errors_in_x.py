"""Error bars for measurements whose x is uncertain too."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.distributions.distribution import Distribution
from chalkfit.expressions import Expr, substitute
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.of_fit.scene import Scene
from chalkfit.language.leaves import column_leaf, parameter_leaf
from chalkfit.normal import normal_cdf
from chalkfit.prediction.curves import Curve
from chalkfit.tables import table_of

# An error bar holds as much as one standard deviation to each side of a Normal does.
_ENDS_OF_A_BAR = normal_cdf(-1), normal_cdf(1)
# More rows than this get no error bars from `draw_points`. Then so many of them have both bars, to show their size.
_MOST_WITH_BARS, _SAMPLE_WITH_BARS = 300, 60


class ErrorsInX(NamedTuple):
    """Each array has an entry for each row of the response."""

    lows: Floats
    highs: Floats
    of_residuals: Floats  # the error in y, together with what the error in x does to the curve

    @property
    def is_sampled(self) -> bool:
        return len(self.lows) > _MOST_WITH_BARS


def errors_in_x(scene: Scene) -> ErrorsInX | None:
    """None if x is taken as exact, or nothing has been fitted."""
    plan, parameters = scene.plan, scene.parameters
    if not (plan.x and plan.x in plan.measured and scene.has_fit):
        return None
    typical = np.median(parameters.values, axis=0)[None] if parameters.mode is None else parameters.mode
    true_x: dict[Expr, Expr] = {parameter_leaf(name): column_leaf(name) for name in plan.measured}
    of_x = plan.measured[plan.x].likelihood.distribution.map(lambda expr: substitute(expr, true_x))
    lows, highs = _bar(_on_own_rows(plan, of_x, plan.numbers(plan.x)), typical)
    below, above = _bar(plan.own_rows, typical)
    at_lows, at_highs = (
        _on_own_rows(plan, plan.seen.likelihood.distribution, x).expected(typical)[0] for x in (lows, highs)
    )
    of_residuals = np.hypot(above - below, np.nan_to_num(at_highs - at_lows)) / 2
    return ErrorsInX(lows, highs, of_residuals / plan.divisor(plan.own_rows))


def _bar(curve: Curve, parameters: Floats) -> list[Floats]:
    return [curve.quantile(parameters, share)[0] for share in _ENDS_OF_A_BAR]


def _on_own_rows(plan: Arrangement, distribution: Distribution, x: Floats) -> Curve:
    """With these as the true x."""
    assert plan.x
    own, cells = plan.seen.columns, np.full(len(plan.seen.columns), np.nan)
    cells[plan.seen.rows] = x
    columns = Columns(own.model, own.table, {**own.supplied, plan.x: table_of({"x": cells}).column("x")})
    return Curve(plan.bound, Binder(plan.bound.layout, columns).bind_distribution(distribution, plan.seen.rows), len(x))


def draw_bars(scene: Scene, ax: Axes, errors: ErrorsInX, x: Floats, rows: Ints) -> None:
    """What `draw_points` leaves out."""
    plan = scene.plan
    rows = rows[plan.seen.sides[rows] == 0]
    if errors.is_sampled:
        rows = rows[np.argsort(x[rows])][:: len(x) // _SAMPLE_WITH_BARS]
    y, colours = plan.y[rows], [scene.style_of_data(n)[0] for n in scene.split.colours.of_row[rows]]
    ax.hlines(y, errors.lows[rows], errors.highs[rows], colors=colours, linewidth=0.8)
    if errors.is_sampled and plan.errors is not None:
        ax.vlines(x[rows], y - plan.errors[rows], y + plan.errors[rows], colors=colours, linewidth=0.8)


def sentences_on(plan: Arrangement, errors: ErrorsInX) -> list[str]:
    """For the caption."""
    assert plan.x
    found = [f"Points are at the measured {plan.title(plan.x)}, and the curve is along its true value."]
    found.append(f"Bars show one standard deviation{' on a sample of the rows' if errors.is_sampled else ''}.")
    if not errors.is_sampled:
        found.append("Those of the residuals include what the error in x does to the curve.")
    if unplaced := plan.rows_without_x:
        found.append(f"Fitted but not shown, for lack of a measured x: {unplaced:,} of the rows.")
    return found
