"""Priors, on their own and against the posterior."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats
from chalkfit.binding import BoundModel
from chalkfit.binding.prior import draw_prior
from chalkfit.binding.quantity import base_name
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import ModelError, OptionError
from chalkfit.expressions import Expr, evaluate, exp, symbol
from chalkfit.figures.canvas import BLUE, GREY, PANEL_LETTERS, SMALL, finish, panels
from chalkfit.figures.density import profile
from chalkfit.figures.labels import literal, tell_apart
from chalkfit.figures.legends import add_legend
from chalkfit.figures.marginals import as_density_axes, draw_density, posterior_profile, scale_of
from chalkfit.figures.quantities import Names, choose, expand, foremost, label_axes
from chalkfit.figures.scales import Scale, scale_of_draws
from chalkfit.language import Model
from chalkfit.language.restrictions import parameter_ranges
from chalkfit.prediction.draws import range_of
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.tables.units import with_unit

if TYPE_CHECKING:
    from chalkfit.prior_review.result import PriorsResult

_PRIORS_BY_DEFAULT, _POSTERIORS_BY_DEFAULT, _MOST = 12, 9, 36  # panels, in rows of three
_QUANTILES = 1000  # stand for a prior whose density is known
# That density is drawn at evenly spaced places, and at some of the quantiles, which find a narrow peak.
_PLACES, _QUANTILES_APART = 200, 20
# Other priors get as many draws as fit into 8 MB, within these bounds.
_MOST_VALUES = 1_000_000
_FEWEST_DRAWS, _MOST_DRAWS = 1000, 8000
_FEWEST_FOR_A_DENSITY = 10
_UNDERFLOW = 1e-300
_LEFT_OUT_BESIDE_A_POSTERIOR = 0.004  # of the prior, at each end of the axis
# A density that peaks at a bound is cut off at this multiple of the height that a tenth of its places exceed.
_TALLEST_PEAK, _SHOULDER = 6, 0.9
_LOG_AXES = " On a log axis the density is per unit of that axis, so that areas are probabilities."


class _PriorDensity(NamedTuple):
    """`values` are draws or, where the density is known, evenly spaced quantiles."""

    values: Floats
    exact: Distribution | None
    within: tuple[float, float]

    def profile(self, scale: Scale) -> tuple[Floats, Floats]:
        if not self.exact:
            return profile(self.values, scale, self.within)
        low, high = (float(_number(end)) for end in self.exact.support())
        x = np.union1d(scale.spaced(_PLACES), np.clip(self.values[::_QUANTILES_APART], scale.low, scale.high))
        x = np.union1d(x, [end for end in (low, high) if scale.low < end < scale.high])
        x = x[(low <= x) & (x <= high)]
        density = np.broadcast_to(evaluate(exp(self.exact.log_density(symbol("x"))), {symbol("x"): x}), x.shape)
        density = density * (x if scale.is_log else 1)
        return x[np.isfinite(density)], density[np.isfinite(density)]


def priors(found: "PriorsResult", names: Names = None, *, ax: Axes | None = None) -> Figure:
    """Each prior's density, darker within its interval.

    Args:
        found: The result of `chalkfit.priors`.
        names: Up to 36 parameters or derived quantities. A name without brackets stands for all of its levels.
            By default 12 parameters.
        ax: The axes to draw on, which hold one quantity. By default a new figure is made.
    """
    known = [*found.priors, *found.derived]
    chosen = foremost(list(found.priors), _PRIORS_BY_DEFAULT) if names is None else expand(known, names)
    axes = _axes(len(chosen), ax)
    model = found.model
    units = [(model.parameters.get(base) or model.definitions[base]).unit for base in map(base_name, chosen)]
    labels = tell_apart(list(map(with_unit, chosen, units)), PANEL_LETTERS, has_heading=False).texts
    for panel, name, label in zip(axes, chosen, labels, strict=True):
        panel.set_xlabel(label)
        ends = found.priors[name].range if name in found.priors else found.derived[name]
        if prior := _prior(model, base_name(name), found.draws.get(name)):
            scale = scale_of_draws(prior.values, left_out=0.002).widened(0.05)
            scale.apply(panel, "x", margin=0, ticks=4)
            x, density = prior.profile(scale)
            draw_density(panel, x, density, (ends.lower, ends.upper))
            as_density_axes(panel, _top(density))
        else:
            as_density_axes(panel, 1)
            panel.set_xticks([])
            panel.text(0.5, 0.5, "no density\nto draw", transform=panel.transAxes, ha="center", va="center", color=GREY)
        if name in found.priors:
            panel.set_title(literal(found.priors[name].written, width=26), fontsize=SMALL)
    caption = f"Each quantity's density under the priors, darker within its central {percent(found.level)}."
    caption += _note_on_log_axes(axes)
    if names is None and len(chosen) < len(found.priors):
        caption += f" Shown are {len(chosen)} of the {len(found.priors):,} priors."
    return finish(axes[0], caption, is_own=ax is None)


def prior_posterior(result: Result, names: Names = None, *, ax: Axes | None = None) -> Figure:
    """What the data added: each prior against its posterior, scaled to the same height.

    Args:
        result: A fit of a model in chalkfit's language, from `chalkfit.fit`.
        names: Up to 36 parameters or derived quantities. A name without brackets stands for all of its levels.
            By default nine parameters.
        ax: The axes to draw on, which hold one quantity. By default a new figure is made.
    """
    if not (bound := result.bound):
        raise OptionError("This figure needs a model in chalkfit's language, in which priors are told from the rest.")
    chosen, omitted = choose(result, names, _POSTERIORS_BY_DEFAULT, _MOST)
    drawn = {} if all(_exact(bound.model, base_name(name)) for name in chosen) else _prior_draws(result)
    axes = _axes(len(chosen), ax)
    grid = result.grid
    for panel, name in zip(axes, chosen, strict=True):
        prior = _prior_of_angle(bound, name) or _prior(bound.model, base_name(name), drawn.get(name))
        scale = own = scale_of(result, name)
        if prior:
            scale, own = _scales_with_prior(result, name, own, prior)
            x, density = prior.profile(scale)
            panel.plot(x, density / _top(density), color=GREY, linewidth=1.2, linestyle="--")
            panel.fill_between(x, density / _top(density), color=GREY, alpha=0.15, linewidth=0)
        else:
            panel.set_title("the prior has no density", fontsize=SMALL - 1, color=GREY)
        scale.apply(panel, "x", margin=0, ticks=4)
        x, density = posterior_profile(result, grid, name, own)
        draw_density(panel, x, density / density.max(), range_of(result, name))
        as_density_axes(panel, 1)
    label_axes(result, chosen, [panel.xaxis for panel in axes], PANEL_LETTERS)
    posterior = "posterior" if result.draws else "posterior (Gaussian)"
    entries = {"prior": Line2D([], [], color=GREY, linestyle="--"), posterior: Line2D([], [], color=BLUE)}
    add_legend(axes[0], entries, ax is None)
    caption = (
        "Each prior against its posterior, scaled to the same height. A posterior much narrower than its prior was "
        "settled by the data; one that looks like its prior was not."
    )
    caption += _note_on_log_axes(axes)
    return finish(axes[0], caption + omitted, result, ax is None)


def _scales_with_prior(result: Result, name: str, own: Scale, prior: _PriorDensity) -> tuple[Scale, Scale]:
    """One that covers the prior and the posterior, and one of the same kind for the posterior, whose `own` it was."""
    inner = scale_of_draws(result.draws[name].ravel()) if result.draws else own
    either_is_log = own.is_log or scale_of_draws(prior.values, left_out=_LEFT_OUT_BESIDE_A_POSTERIOR).is_log
    is_log = either_is_log and inner.low > 0 and prior.values.min() > 0
    outer = scale_of_draws(prior.values, is_log, _LEFT_OUT_BESIDE_A_POSTERIOR)
    both = Scale.of(np.array([outer.low, outer.high, inner.low, inner.high]), is_log)
    return both.widened(0.04), Scale(inner.low, inner.high, is_log).widened(0.08)


def _note_on_log_axes(axes: list[Axes]) -> str:
    return _LOG_AXES if any(ax.get_xscale() == "log" for ax in axes) else ""


def _axes(count: int, ax: Axes | None) -> list[Axes]:
    if count > (1 if ax else _MOST):
        raise OptionError(
            f"There is room for {'one quantity on given axes' if ax else _MOST}, not {count}. Name fewer."
        )
    if not count:
        raise OptionError("The model has no parameter, so there is no prior to draw.")
    return [ax] if ax else panels(count, height=1.8)[1]


def _exact(model: Model, name: str) -> Distribution | None:
    """The parameter's prior, if it stands on its own."""
    if name not in model.parameters or any(name in names for names in model.orderings):
        return None
    prior = model.parameters[name].prior
    return prior if prior.is_proper and all(expr.is_constant for expr in expressions_in(prior)) else None


def _prior(model: Model, name: str, draws: Floats | None) -> _PriorDensity | None:
    """None if there is no density to draw, as for an improper prior or a constant."""
    within = (-np.inf, np.inf)
    if name in model.parameters:
        within = parameter_ranges(model.parameters)[model.parameters[name].expr]
    if exact := _exact(model, name):
        draws = _quantiles(exact)
    if draws is None:
        return None
    draws = draws[np.isfinite(draws)]
    if len(draws) < _FEWEST_FOR_A_DENSITY or not np.ptp(draws):
        return None
    if draws.min() >= 0:  # Values that underflowed would rule out a log axis.
        draws = draws[draws > _UNDERFLOW]
        within = (max(within[0], 0), within[1])
    return _PriorDensity(draws, exact, within)


def _prior_of_angle(bound: BoundModel, label: str) -> _PriorDensity | None:
    """Over the turn on which the posterior is reported. None for what is no angle."""
    name = base_name(label)
    if name not in bound.windows:
        return None
    level = bound.layout.labels(bound.model.parameters[name]).index(label)
    window = bound.windows[name].of_level(level)
    exact = window.prior(name)
    return _PriorDensity(_quantiles(exact), exact, window.range)


def _quantiles(exact: Distribution) -> Floats:
    return exact.quantile((np.arange(_QUANTILES) + 0.5) / _QUANTILES, _number)


def _prior_draws(result: Result) -> dict[str, Floats]:
    assert result.bound
    bound = result.bound
    try:
        count = int(np.clip(_MOST_VALUES // len(bound.quantities), _FEWEST_DRAWS, _MOST_DRAWS))
        drawn = bound.with_derived(draw_prior(bound, np.random.default_rng(result.seed), count))
    except ModelError:  # A prior is improper.
        return {}
    return {quantity.name: values for quantity, values in zip(bound.quantities, drawn.T, strict=True)}


def _number(expr: Expr) -> Floats:
    return np.asarray(evaluate(expr, {}))


def _top(density: Floats) -> float:
    """A density that is endless at a bound is cut off, so that the rest can be seen."""
    is_at_bound = density.argmax() in (0, len(density) - 1)
    cut = _TALLEST_PEAK * np.quantile(density, _SHOULDER)
    if is_at_bound and 0 < cut < density.max():
        return float(cut)
    return float(density.max() or 1)
