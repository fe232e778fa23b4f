"""The ranks of a calibration."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.special import bdtr

from chalkfit.calibration.uniformity import Uniformity
from chalkfit.calibration.verdict import BINS_OF_RANKS, FALSE_ALARM, RANKS, CalibrationResult
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import BLUE, GREY, PANEL_LETTERS, SMALL, VERMILION, finish, panels
from chalkfit.figures.labels import literal, tell_apart
from chalkfit.figures.legends import add_legend

_MOST_PANELS = 12  # four rows of three
_ENDS_OF_99_PERCENT = (0.005, 0.995)
_BAND: dict[str, Any] = {"color": GREY, "alpha": 0.25, "linewidth": 0}


def rank_histograms(result: CalibrationResult) -> Figure:
    """Flat if calibrated. A cup means intervals too narrow, a dome too wide, and a slope a bias."""
    axes, names = _panels(result, "simulations")
    for ax, name in zip(axes, names, strict=True):
        score = result.quantities[name]
        count = len(score.ranks)
        cdf_of_a_bar = bdtr(np.arange(count + 1), count, 1 / BINS_OF_RANKS)
        ax.axhspan(*np.searchsorted(cdf_of_a_bar, _ENDS_OF_99_PERCENT), **_BAND)
        heights, edges = np.histogram(score.ranks, BINS_OF_RANKS, (0, RANKS))
        ax.stairs(heights, edges, color=VERMILION if score.fault else BLUE, linewidth=1.5)
        ax.set_ylim(bottom=0)
    add_legend(axes[0], {"99% range of a bar if the ranks are uniform": Patch(**_BAND)})
    return finish(axes[0], _caption(result, "Histograms of the ranks of the true values among their posterior draws"))


def rank_ecdfs(result: CalibrationResult) -> Figure:
    """The same ranks without bins, as the test sees them."""
    axes, names = _panels(result, "ECDF − uniform")
    edges = np.arange(RANKS + 1)
    band = cache(lambda count: Uniformity(count, RANKS).band(FALSE_ALARM / (2 * len(result.quantities))))
    for ax, name in zip(axes, names, strict=True):
        score = result.quantities[name]
        count = len(score.ranks)
        totals = np.cumsum(np.bincount(score.ranks, minlength=RANKS))[:-1]
        low, high, seen = (np.pad(x / count - edges[1:-1] / RANKS, 1) for x in (*band(count), totals))
        ax.fill_between(edges, low, high, **_BAND)
        ax.plot(edges, seen, color=VERMILION if score.fault else BLUE, linewidth=1.3)
    add_legend(axes[0], {"where uniform ranks stay": Patch(**_BAND)})
    return finish(axes[0], _caption(result, "How far the distribution function of the ranks is from a uniform one"))


def _panels(result: CalibrationResult, y_title: str) -> tuple[list[Axes], list[str]]:
    if not result.quantities:
        raise OptionError("Too few fits succeeded, so there are no ranks to draw.")
    worst = set(sorted(result.quantities, key=lambda name: result.quantities[name].p_value)[:_MOST_PANELS])
    names = [name for name in result.quantities if name in worst]
    plot, axes = panels(len(names))
    titles = tell_apart(names, PANEL_LETTERS, has_heading=False).texts
    for ax, name, title in zip(axes, names, titles, strict=True):
        fault = result.quantities[name].fault
        if fault:
            title += "\n" + literal(fault, width=PANEL_LETTERS)
        ax.set_title(title, fontsize=SMALL)
        ax.set_xlim(0, RANKS)
    plot.supxlabel("rank of the true value", fontsize=SMALL)
    plot.supylabel(y_title, fontsize=SMALL)
    return axes, names


def _caption(result: CalibrationResult, subject: str) -> str:
    count = len(result.quantities)
    caption = f"{subject}, in {result.simulations - len(result.failures):,} fits of simulated data"
    if count > _MOST_PANELS:
        caption += f", for the {_MOST_PANELS} least uniform of {count:,} quantities"
    return f"{caption}."
