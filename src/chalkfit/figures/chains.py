"""How the sampler's chains moved."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from chalkfit.arrays import Floats, Ints
from chalkfit.display.hidden import shown_names
from chalkfit.errors import OptionError
from chalkfit.figures.canvas import COLOURS, SMALL, finish, panels
from chalkfit.figures.legends import add_legend
from chalkfit.figures.pairs import DIVERGENCE, divergences
from chalkfit.figures.quantities import Names, choose, labels_of
from chalkfit.figures.scales import Scale, scale_of_draws
from chalkfit.results import Result

_MOST_STEPS = 1_000  # of a trace: about one for each dot across a panel
_MOST_IN_ONE_COLUMN = 3
_BINS = 20
_BY_DEFAULT, _MOST = 6, 24  # panels
_WORST_SHOWN = 2  # So many of the parameters that mixed worst are always among the default.


def trace(result: Result, names: Names = None) -> Figure:
    """Each chain's draws in order, with divergences marked.

    Args:
        result: A fit by MCMC, from `chalkfit.fit`.
        names: Up to 24 quantities. A name without brackets stands for all of its levels. By default six parameters,
            among them those that mixed worst.
    """
    chosen, omitted = _choose(result, names)
    across = 2 if len(chosen) > _MOST_IN_ONE_COLUMN else 1
    _, axes = panels(len(chosen), across, height=1.35)
    chains, length = result.draws[chosen[0]].shape
    diverged = np.unique(divergences(result) % length + 1)[:_MOST_STEPS]
    for ax, name in zip(axes, chosen, strict=True):
        draws = result.draws[name]
        is_log = scale_of_draws(draws.ravel()).is_log
        Scale.of(draws.ravel(), is_log).apply(ax, "y", margin=0.08, ticks=4)
        for n, chain in enumerate(draws):
            steps, values = _shortened(chain)
            ax.plot(steps + 1, values, color=COLOURS[n], linewidth=0.4, alpha=0.7, rasterized=True)
        if len(diverged):
            near_the_foot = np.full(len(diverged), 0.03)
            ax.plot(diverged, near_the_foot, transform=ax.get_xaxis_transform(), **DIVERGENCE)
        ax.set_xlim(0, length)
    _add_titles(axes, result, chosen, across)
    for ax in axes[-across:]:
        ax.set_xlabel("draw", fontsize=SMALL)
    entries = {f"chain {n + 1}": Line2D([], [], color=COLOURS[n]) for n in range(chains)}
    if len(diverged):
        entries["divergence"] = Line2D([], [], **DIVERGENCE)
    add_legend(axes[0], entries)
    caption = "Each chain's draws in order. Chains that mix overlap as one even band, with no drift or flat stretch."
    return finish(axes[0], caption + omitted, result)


def _shortened(chain: Floats) -> tuple[Ints, Floats]:
    """The steps and values to draw. Keeping each stretch's extremes, unlike thinning, hides no excursion."""
    if len(chain) <= _MOST_STEPS:
        return np.arange(len(chain)), chain
    stretch = math.ceil(2 * len(chain) / _MOST_STEPS)
    starts = np.arange(0, len(chain), stretch)
    extremes = np.stack([np.minimum.reduceat(chain, starts), np.maximum.reduceat(chain, starts)], axis=1)
    return starts.repeat(2), extremes.ravel()


def ranks(result: Result, names: Names = None) -> Figure:
    """For each chain, a histogram of its draws' ranks among all draws. Chains that agree give flat ones.

    Args:
        result: A fit by MCMC, from `chalkfit.fit`.
        names: Up to 24 quantities. A name without brackets stands for all of its levels. By default six parameters,
            among them those that mixed worst.
    """
    chosen, omitted = _choose(result, names)
    _, axes = panels(len(chosen), most_across=3)
    edges = np.linspace(0, 1, _BINS + 1)
    for ax, name in zip(axes, chosen, strict=True):
        draws = result.draws[name]
        ordered = np.sort(draws, axis=None)
        # Equal draws share the middle of their ranks.
        shares = (np.searchsorted(ordered, draws) + np.searchsorted(ordered, draws, "right")) / (2 * draws.size)
        heights = np.array([np.histogram(row, edges, density=True)[0] for row in shares])
        # Each chain has a strip of height 1, which its tallest bar must not fill.
        unit = 0.9 / max(heights.max(), 1.5)
        for n, height in enumerate(heights):
            ax.stairs(n + height * unit, edges, baseline=n, fill=True, color=COLOURS[n], alpha=0.75)
        ax.hlines(np.arange(len(draws)) + unit, 0, 1, color="black", linewidth=0.6, linestyle="--")
        ax.set(xlim=(0, 1), ylim=(0, len(draws)), yticks=[])
        ax.set_xticks([0.1, 0.5, 0.9], ["low", "rank", "high"])
        ax.tick_params(length=0)
        ax.spines["left"].set_visible(False)
    _add_titles(axes, result, chosen, across=3)
    add_legend(axes[0], {f"chain {n + 1}": Patch(color=COLOURS[n], alpha=0.75) for n in range(len(draws))})
    caption = "Each chain's ranks among all draws. Chains that agree stay near the dashed line, with no slope or hump."
    return finish(axes[0], caption + omitted, result)


def _choose(result: Result, names: Names) -> tuple[list[str], str]:
    """By default the parameters that mixed worst are among those shown."""
    if result.method != "mcmc" or not result.draws:
        raise OptionError(f'This fit has no chains: it comes from {result.description}. Use method="mcmc".')
    chosen, omitted = choose(result, names, _BY_DEFAULT, _MOST)
    if omitted:
        shown = {name: result.estimates[name] for name in shown_names(result)}
        effective = {name: e.ess for name, e in shown.items() if e.ess is not None and not e.is_derived}
        worst = sorted(effective, key=effective.__getitem__)[:_WORST_SHOWN]
        kept = list(dict.fromkeys([*worst, *chosen]))[: len(chosen)]
        chosen = [name for name in result.estimates if name in kept]
        if worst:
            omitted += " They include those with the fewest effective draws."
    return chosen, omitted


def _add_titles(axes: list[Axes], result: Result, names: list[str], across: int) -> None:
    for ax, title in zip(axes, labels_of(result, names, 66 // across), strict=True):
        ax.set_title(title, fontsize=SMALL + 1, pad=3)
