"""The named parts of a curve, such as each peak and the background, drawn beside it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats
from chalkfit.errors import listing
from chalkfit.figures.canvas import COLOURS, INK
from chalkfit.figures.of_fit.arrangement import Arrangement
from chalkfit.figures.of_fit.bands import Bands
from chalkfit.figures.of_fit.scene import Painted, Scene
from chalkfit.figures.of_fit.traces import Trace, TraceRole
from chalkfit.prediction.parts import sign_in_sum, unit_of_part
from chalkfit.tables.units import with_unit

_COLOURS = COLOURS[1:]  # The first is that of the whole curve.
# Lengths of dashes and of the gaps between them. They differ in number from the colours, so no pair comes twice.
_DASHES = ((4, 2), (1, 1.5), (5, 1.5, 1, 1.5), (8, 2), (2, 2), (5, 1.5, 1, 1.5, 1, 1.5))
_BAND_ALPHA = 0.2


def signed_parts(plan: Arrangement, bands: Bands) -> Floats:
    """One that is subtracted from the curve points down."""
    return bands.parts * np.reshape(_signs(plan) if len(bands.parts) else [], (-1, 1, 1))


def draw_parts(scene: Scene, ax: Axes, trace: Trace) -> None:
    is_thin = trace.role is TraceRole.ONE_OF_MANY
    for n, (centre, *band) in enumerate(signed_parts(scene.plan, trace.bands)):
        style = _style(scene, n, scene.colour_of_model(trace.rows))
        if scene.shows("credible") and not is_thin:
            ax.fill_between(trace.x, *band, color=style["color"], alpha=_BAND_ALPHA, linewidth=0)
        if is_thin:
            style["linewidth"] = 0.5
        ax.plot(trace.x, centre, zorder=2.3, **style)


def explain_parts(scene: Scene, painted: Painted) -> None:
    names = [name if sign > 0 else f"−{name}" for name, sign in zip(scene.plan.parts, _signs(scene.plan), strict=True)]
    painted.entries |= {name: Line2D([], [], **_style(scene, n, INK)) for n, name in enumerate(names)}
    # A part that is no summand, such as an amount in the gut, need not be in the response's units.
    model, likelihood = scene.plan.bound.model, scene.plan.seen.likelihood
    for name in scene.plan.parts:
        if not sign_in_sum(model, likelihood, name):
            painted.y_title += f"; {with_unit(name, unit_of_part(model, likelihood, name))}"
    if names:
        painted.sentences.append(f"Broken lines show {listing(names, len(names))}.")


def _signs(plan: Arrangement) -> list[int]:
    return [sign_in_sum(plan.bound.model, plan.seen.likelihood, name) or 1 for name in plan.parts]


def _style(scene: Scene, part: int, of_group: str) -> dict[str, Any]:
    """Where colours tell groups apart, only the dashes tell the parts."""
    colour = of_group if scene.is_coloured else _COLOURS[part % len(_COLOURS)]
    return {"color": colour, "linestyle": (0, _DASHES[part % len(_DASHES)]), "linewidth": 1.2}
