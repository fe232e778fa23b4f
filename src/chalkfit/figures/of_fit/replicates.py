"""Groups that share a place and a colour, as the litters of a treatment do."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats, Ints, combined
from chalkfit.errors import listing
from chalkfit.figures.divisions import parts_by
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.of_fit.bands import centre_of
from chalkfit.figures.of_fit.scene import Painted, Scene
from chalkfit.prediction.typical import moving_the_centre


def draw_fitted_values(scene: Scene, ax: Axes, x: Floats, rows: Ints) -> None:
    """A dash for each group that has no curve of its own."""
    plan = scene.plan
    for own in parts_by(rows, scene.split.colours.of_row):
        firsts = [group[0] for group in parts_by(own, combined(plan.group_of_row, x))]
        heights = centre_of(plan, plan.own_rows.on_rows(np.array(firsts)), scene.parameters)
        ax.plot(
            x[firsts], heights, linestyle="", marker="_", ms=9, mew=1, color=scene.colour_of_model(own), zorder=2.35
        )


def explain_replicates(scene: Scene, painted: Painted, of_each: Line2D | None, has_typical: bool) -> None:
    """`of_each` is how the fit of each is drawn, if it is."""
    plan, split = scene.plan, scene.split
    told = (*split.across.columns, *split.colours.columns, *split.panels.columns)
    names = split.pooled.columns or [name for name in plan.grouping if name not in told]
    what = listing(plan.seen.columns[name].header for name in names) or "group"
    if of_each:
        painted.entries[f"fit of each {what}"] = of_each
        painted.sentences.append(f"Each {what} has a thin line of its own, without bands.")
    if split.typical and has_typical:
        painted.entries[f"typical {what}"] = scene.line_entry()
        painted.sentences.append(
            f"The thick line is for a typical {what}, whose own parameters lie at the centre of their population."
        )
        painted.sentences += on_medians(split.typical)


def covariates_of(plan: Arrangement) -> list[str]:
    """The predictors that move the curve, and yet are neither x nor the same in each group."""
    return [name for name in plan.held if name in moving_the_centre(plan.seen.likelihood)]


def on_medians(plan: Arrangement) -> list[str]:
    """A sentence on the predictors that are held, if any matters. A column of known errors has no band to widen."""
    names = covariates_of(plan) if plan.errors is not None or plan.holds_alike else plan.held
    if not names:
        return []
    if len(plan.groups) > 1 and not plan.holds_alike:
        return [f"The model is drawn for the median of {listing(map(plan.title, names))} in each group."]
    medians = (f"{plan.title(name)} at {np.quantile(plan.numbers(name), 0.5, method='lower'):g}" for name in names)
    return [f"The model is drawn for the median of {listing(medians)}."]
