"""Priors, on their own and against the posterior."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chalkfit.arrays import Floats
from chalkfit.binding.prior import draw_prior
from chalkfit.distributions.distribution import Distribution, expressions_in
from chalkfit.errors import ModelError, OptionError
from chalkfit.expressions import Expr, evaluate, exp, symbol
from chalkfit.figures.canvas import BLUE, GREY, SMALL, add_legend, finish, literal, panels, percent, with_unit
from chalkfit.figures.density import profile
from chalkfit.figures.marginals import as_density_axes, draw_density, posterior_profile, scale_of
from chalkfit.figures.quantities import Names, base_of, choose, expand, foremost, label_of, range_of
from chalkfit.figures.scales import Scale, scale_of_draws
from chalkfit.language import Model
from chalkfit.language.restrictions import parameter_ranges
from chalkfit.results import Result

if TYPE_CHECKING:
    from chalkfit.prior_review.result import PriorsResult

_MOST_BY_DEFAULT, _MOST = 12, 36
_LOG_AXES = " On a log axis the density is per unit of that axis, so that areas are probabilities."


class _Prior(NamedTuple):
    """`values` are draws or, where the density is known, evenly spaced quantiles."""

    values: Floats
    exact: Distribution | None
    within: tuple[float, float]

    def profile(self, scale: Scale) -> tuple[Floats, Floats]:
        if not self.exact:
            return profile(self.values, scale, self.within)
        low, high = (float(_number(end)) for end in self.exact.support())
        x = np.union1d(scale.spaced(200), np.clip(self.values[::20], scale.low, scale.high))
        x = np.union1d(x, [end for end in (low, high) if scale.low < end < scale.high])
        x = x[(low <= x) & (x <= high)]
        density = np.broadcast_to(evaluate(exp(self.exact.log_density(symbol("x"))), {symbol("x"): x}), x.shape)
        density = density * (x if scale.is_log else 1)
        return x[np.isfinite(density)], density[np.isfinite(density)]


def priors(found: "PriorsResult", names: Names = None, *, ax: Axes | None = None) -> Figure:
    """Each prior's density, darker within its interval. `names` may include derived quantities."""
    known = [*found.priors, *found.derived]
    chosen = foremost(list(found.priors), _MOST_BY_DEFAULT) if names is None else expand(known, names)
    axes = _axes(len(chosen), ax)
    for panel, name in zip(axes, chosen, strict=True):
        model, base = found.model, base_of(name)
        unit = (model.parameters.get(base) or model.definitions[base]).unit
        panel.set_xlabel(literal(with_unit(name, unit), 24))
        ends = found.priors[name].range if name in found.priors else found.derived[name]
        if prior := _prior(model, base, found.draws.get(name)):
            scale = scale_of_draws(prior.values, left_out=0.002).widened(0.05)
            scale.apply(panel, "x", 0, ticks=4)
            x, density = prior.profile(scale)
            draw_density(panel, x, density, (ends.lower, ends.upper))
            as_density_axes(panel, _top(density))
        else:
            as_density_axes(panel, 1)
            panel.set_xticks([])
            panel.text(0.5, 0.5, "no density\nto draw", transform=panel.transAxes, ha="center", va="center", color=GREY)
        if name in found.priors:
            panel.set_title(literal(found.priors[name].written, 26), fontsize=SMALL)
    caption = f"Each quantity's density under the priors, darker within its central {percent(found.level)}."
    caption += _LOG_AXES * any(panel.get_xscale() == "log" for panel in axes)
    if names is None and len(chosen) < len(found.priors):
        caption += f" Shown are {len(chosen)} of the {len(found.priors):,} priors."
    return finish(axes[0], caption, is_own=ax is None)


def prior_posterior(result: Result, names: Names = None, *, ax: Axes | None = None) -> Figure:
    """What the data added: each prior against its posterior, scaled to the same height."""
    if not (bound := result.bound):
        raise OptionError("This figure needs a model in chalkfit's language, in which priors are told from the rest.")
    chosen, omitted = choose(result, names, most=9, limit=_MOST)
    drawn = {} if all(_exact(bound.model, base_of(name)) for name in chosen) else _prior_draws(result)
    axes, grid = _axes(len(chosen), ax), result.grid
    for panel, name in zip(axes, chosen, strict=True):
        prior, own = _prior(bound.model, base_of(name), drawn.get(name)), scale_of(result, name)
        scale = own
        if prior:
            inner = scale_of_draws(result.draws[name].ravel()) if result.draws else own
            scale = scale_of_draws(prior.values, left_out=0.004)
            is_log = (scale.is_log or own.is_log) and inner.low > 0 and prior.values.min() > 0
            scale, inner = scale_of_draws(prior.values, is_log, 0.004), Scale(inner.low, inner.high, is_log)
            own = inner.widened(0.08)
            scale = Scale.of(np.array([scale.low, scale.high, inner.low, inner.high]), is_log).widened(0.04)
            x, density = prior.profile(scale)
            panel.plot(x, density / _top(density), color=GREY, linewidth=1.2, linestyle="--")
            panel.fill_between(x, density / _top(density), color=GREY, alpha=0.15, linewidth=0)
        else:
            panel.set_title("the prior has no density", fontsize=SMALL - 1, color=GREY)
        scale.apply(panel, "x", 0, ticks=4)
        x, density = posterior_profile(result, grid, name, own)
        draw_density(panel, x, density / density.max(), range_of(result, name))
        as_density_axes(panel, 1)
        panel.set_xlabel(literal(label_of(result, name), 24))
    entries = {"prior": Line2D([], [], color=GREY, linestyle="--")}
    add_legend(
        axes[0], entries | {"posterior" + " (Gaussian)" * (not result.draws): Line2D([], [], color=BLUE)}, ax is None
    )
    caption = (
        "Each prior against its posterior, scaled to the same height. A posterior much narrower than its prior was "
        "settled by the data; one that looks like its prior was not."
    )
    caption += _LOG_AXES * any(panel.get_xscale() == "log" for panel in axes)
    return finish(axes[0], caption + omitted, result, ax is None)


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


def _prior(model: Model, name: str, draws: Floats | None) -> _Prior | None:
    within = (-np.inf, np.inf)
    if name in model.parameters:
        within = parameter_ranges(model.parameters)[model.parameters[name].expr]
    if exact := _exact(model, name):
        draws = exact.quantile((np.arange(1000) + 0.5) / 1000, _number)
    if draws is None or len(draws := draws[np.isfinite(draws)]) < 10 or not np.ptp(draws):
        return None
    if draws.min() >= 0:  # Values that underflowed would rule out a log axis.
        draws, within = draws[draws > 1e-300], (max(within[0], 0), within[1])
    return _Prior(draws, exact, within)


def _prior_draws(result: Result) -> dict[str, Floats]:
    assert result.bound
    bound = result.bound
    try:
        count = int(np.clip(4_000_000 // len(bound.quantities), 1000, 8000))
        drawn = bound.with_derived(draw_prior(bound, np.random.default_rng(result.seed), count))
    except ModelError:  # A prior is improper.
        return {}
    return {quantity.name: values for quantity, values in zip(bound.quantities, drawn.T, strict=True)}


def _number(expr: Expr) -> Floats:
    return np.asarray(evaluate(expr, {}))


def _top(density: Floats) -> float:
    """A density that is endless at a bound is cut off, so that the rest can be seen."""
    is_at_bound = density.argmax() in (0, len(density) - 1)
    return float((is_at_bound and min(density.max(), 6 * np.quantile(density, 0.9))) or density.max() or 1)
