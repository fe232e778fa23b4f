"""What goes along x, what has a colour and what has a panel: the user's choices, completed to suit the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chalkfit.binding import BoundModel
from chalkfit.binding.roles import level_columns, predictors
from chalkfit.errors import OptionError, counted, did_you_mean, listing
from chalkfit.figures.divisions import RowDivision
from chalkfit.figures.groups_of_rows import MOST_STYLES
from chalkfit.figures.of_fit.any_column import only, where_it_holds, with_columns
from chalkfit.figures.of_fit.arrangement import MOST_COLOURS, Arrangement, View
from chalkfit.figures.of_fit.arranging import FEWEST_FOR_AN_ECDF, MOST_SETTINGS, NotAPredictor, arrange
from chalkfit.figures.of_fit.choices import Choices
from chalkfit.figures.of_fit.contrast import Contrast, clusters_of, contrast_of, independent_unit, typical_of
from chalkfit.figures.of_fit.lifetimes import are_censored_times, require_every_outcome, require_lifetimes
from chalkfit.prediction.parts import chosen_parts
from chalkfit.prediction.typical import columns_behind, moving_the_centre
from chalkfit.tables import Table

_MOST_PARTS = 12  # Each then has a colour and a dash of its own.
Names = list[str]


@dataclass(frozen=True)
class RowSplit:
    """How a figure tells its rows apart."""

    across: RowDivision  # the levels along the x axis, if it has no numbers
    colours: RowDivision
    panels: RowDivision
    pooled: RowDivision  # the replicates that share a place, such as the litters of a treatment
    units: RowDivision  # the outermost of those, such as days rather than their plates, which alone are independent
    typical: Arrangement | None = None  # a typical one of those, if the model has it
    notes: tuple[str, ...] = ()  # on rows that are left out

    @classmethod
    def of_none(cls, plan: Arrangement) -> "RowSplit":
        whole = plan.divided([])
        return cls(whole, whole, whole, whole, whole)


def compose(fitted: BoundModel, table: Table, choices: Choices, has_one_panel: bool) -> tuple[Arrangement, RowSplit]:
    """`table` has the fit's rows, and perhaps further columns."""
    other_x: Names = []
    try:
        plan = arrange(fitted, choices.response, choices.x)
    except NotAPredictor:
        plan, other_x = with_columns(arrange(fitted, choices.response), table, [str(choices.x)], "--x")
    plan, colour = with_columns(plan, table, choices.colour or (), "--colour")
    plan, panels = with_columns(plan, table, choices.panels or (), "--panels")
    if has_one_panel and panels:
        raise OptionError("The axes that are given hold one panel. Leave out ax, or draw each part with where.")
    plan, tested = (plan, []) if choices.where is None else where_it_holds(plan, table, choices.where)
    plan = _with_own_curves(plan, colour + panels)

    contrast = contrast_of(plan)
    plan = _with_view(plan, other_x, contrast, choices)
    require_every_outcome(plan, [*colour, *panels, *tested])
    wanted = [name for name in contrast.conditions or plan.grouping if len(plan.divided([name])) > 1]
    plan, notes = _where_x_is_known(plan)
    may_colour, may_add_panels = choices.colour is None, choices.panels is None and not has_one_panel
    across: Names = []
    if plan.view is View.LEVELS:
        across, colour = _for_levels(plan, wanted, other_x, colour, panels, may_colour)
    else:
        # Replicates that the user has left without a colour or a panel share one.
        if not contrast.conditions and (contrast.along or colour or choices.panels is not None):
            wanted = [] if contrast.along else [name for name in wanted if name not in clusters_of(plan)]
        colour, panels = _for_curves(plan, wanted, colour, panels, may_colour, may_add_panels)
    plan = _with_parts(plan, choices)
    return plan, replace(_split(plan, across, colour, panels, choices.order), notes=notes)


def _with_own_curves(plan: Arrangement, chosen: Names) -> Arrangement:
    """A predictor that has colours or panels need not be held at its median."""
    settings = [name for name in chosen if name in plan.held and len(plan.divided([name])) <= MOST_STYLES]
    if not settings:
        return plan
    plan = plan.grouped_by([*plan.grouping, *settings])
    is_curve = plan.view is View.EXPECTED and moving_the_centre(plan.seen.likelihood).isdisjoint(plan.held)
    return replace(plan, view=View.CURVE) if is_curve else plan


def _with_view(plan: Arrangement, other_x: Names, contrast: Contrast, choices: Choices) -> Arrangement:
    """`other_x` is what was chosen for x, if it is no predictor of the response."""
    is_of_itself = bool(other_x) and other_x[0] in plan.bound.model.columns_in(plan.seen.likelihood.response)
    if choices.survival:
        require_lifetimes(plan, None if is_of_itself else choices.x)
        return _without_x(plan, View.SURVIVAL)
    may_be_survival = choices.survival is None and are_censored_times(plan)
    if is_of_itself:
        return _without_x(plan, View.SURVIVAL if may_be_survival else View.ECDF)
    if other_x:
        return _along(plan, other_x)
    if may_be_survival and choices.x is None and not choices.parts:
        curves = _without_x(plan, View.SURVIVAL)
        count = len(plan.divided(contrast.conditions or curves.grouping))
        if (count > 1 or not plan.x) and len(plan.seen) / count >= FEWEST_FOR_AN_ECDF:
            return curves
    if plan.x:
        return plan
    if contrast.along:
        return _along(plan, [contrast.along])
    return replace(plan, view=View.LEVELS) if contrast.conditions or choices.points in ("sd", "sem") else plan


def _without_x(plan: Arrangement, view: View) -> Arrangement:
    """An x with a few values makes groups, and any other is held at its median."""
    former = [plan.x] if plan.x else []
    plan = replace(plan, view=view, x=None, held=(*plan.held, *former), holds_alike=True, course=None)
    is_setting = bool(former) and len(plan.divided(former)) <= MOST_SETTINGS
    return plan.grouped_by([*plan.grouping, *former]) if is_setting else plan


def _along(plan: Arrangement, names: Names) -> Arrangement:
    """Along columns that the curves of single groups cannot follow."""
    x, model = names[0], plan.bound.model
    is_number = len(names) == 1 and x not in level_columns(model) and plan.seen.columns[x].is_numeric
    if is_number and plan.x is None and x in columns_behind(model, plan.seen.likelihood):
        return replace(plan, view=View.CURVE, x=x)
    if is_number and len(plan.divided(names)) > MOST_SETTINGS:
        return replace(_without_x(plan, View.ROWS), x=x)
    return _without_x(plan, View.LEVELS)


def _where_x_is_known(plan: Arrangement) -> tuple[Arrangement, tuple[str, ...]]:
    if not plan.x or not (is_blank := plan.seen.columns[plan.x].missing[plan.seen.rows]).any():
        return plan, ()
    if is_blank.all():
        raise OptionError(f"--x: no fitted row has a value for {plan.title(plan.x)}. Choose another column.")
    return only(plan, ~is_blank), (f"Not shown: {counted(int(is_blank.sum()), 'row')} with no {plan.title(plan.x)}.",)


def _for_levels(
    plan: Arrangement, wanted: Names, other_x: Names, colour: Names, panels: Names, may_colour: bool
) -> tuple[Names, Names]:
    """The columns along the axis, and those of the colours, which are ours to choose if we `may_colour`."""
    if panels:
        wanted = _not_told_by(plan, wanted, panels) or _not_told_by(plan, plan.grouping, panels)
    across = other_x or [name for name in wanted if name not in colour] or wanted or list(plan.grouping)
    if not may_colour:
        return across, colour
    if not other_x:
        colour = _one_with_few_levels(plan, across)
        return [name for name in across if name not in colour], colour
    rest = [name for name in wanted if name not in across and name not in clusters_of(plan)]
    return across, rest if len(plan.divided(rest)) <= MOST_COLOURS else []


def _for_curves(
    plan: Arrangement, wanted: Names, colour: Names, panels: Names, may_colour: bool, may_add_panels: bool
) -> tuple[Names, Names]:
    """The columns of the colours and of the panels, each completed where it is ours to choose."""
    if colour or panels:
        wanted = _not_told_by(plan, wanted, colour + panels)
    if colour:
        wanted = [name for name in wanted if not plan.divided([name]).determines(plan.divided(colour))]
    has_curves = plan.view not in (View.EXPECTED, View.ROWS)
    may_add_panels &= has_curves
    most_colours = MOST_STYLES if has_curves and not may_add_panels else MOST_COLOURS
    if may_colour and len(plan.divided(wanted)) <= most_colours:
        return wanted, panels
    if may_colour and may_add_panels:
        colour = _one_with_few_levels(plan, wanted)
    return colour, [name for name in wanted if name not in colour] if may_add_panels else panels


def _not_told_by(plan: Arrangement, names: Sequence[str], others: Names) -> Names:
    told = plan.divided(others)
    return [name for name in names if not told.determines(plan.divided([name]))]


def _one_with_few_levels(plan: Arrangement, names: Names) -> Names:
    """Of several columns, the one that suits colours best, if any does."""
    counts = {name: len(plan.divided([name])) for name in names}
    few = [name for name, count in counts.items() if 1 < count <= MOST_COLOURS and len(names) > 1]
    return sorted(few, key=counts.__getitem__)[:1]


def _with_parts(plan: Arrangement, choices: Choices) -> Arrangement:
    if not (parts := chosen_parts(plan.bound.model, plan.seen.likelihood, choices.parts)):
        return plan
    is_predictor = plan.x in predictors(plan.bound.model, plan.seen.likelihood)
    if plan.view not in (View.CURVE, View.EXPECTED) or not is_predictor:
        raise OptionError(
            f"Parts are drawn along a number that {plan.seen.name} depends on, and this figure has none on its "
            "x axis. Choose one with --x, or have the parts as a table from chalkfit predict."
        )
    if len(parts) > _MOST_PARTS:
        raise OptionError(f"{len(parts)} parts are past a figure's limit of {_MOST_PARTS}. Name some with --part.")
    return replace(plan, view=View.CURVE, parts=parts)


def _split(plan: Arrangement, across: Names, colour: Names, panels: Names, order: Sequence[str]) -> RowSplit:
    order = _listed_levels(plan, across + colour + panels, order)

    def divided(names: Names) -> RowDivision:
        are_levels = not level_columns(plan.bound.model).isdisjoint(names) or set(names) <= set(plan.grouping)
        return plan.divided(names, order) if are_levels else plan.divided(names, order, MOST_STYLES)

    divisions = plan.divided(across, order), divided(colour), divided(panels)
    if len(divisions[1]) > MOST_STYLES:
        raise OptionError(
            f"--colour: {listing(divisions[1].headers)} has {len(divisions[1]):,} levels, and {MOST_STYLES} can be "
            "told apart. Give each a panel with --panels, or show some of them with --where."
        )
    told = across + colour + panels
    shown, clusters = plan.divided(told), clusters_of(plan)
    hidden = _not_told_by(plan, list(dict.fromkeys([*plan.grouping, *clusters])), told)
    outer = plan.divided([name for name in told if name not in plan.grouping])
    pooled = [name for name in hidden if name in clusters or (outer.columns and plan.divided([name]).determines(outer))]
    typical = typical_of(plan, [name for name in pooled if name in clusters], shown)
    units = independent_unit(plan, pooled, shown)
    return RowSplit(*divisions, plan.divided(pooled), plan.divided(units), typical)


def _listed_levels(plan: Arrangement, columns: Names, texts: Sequence[str]) -> list[str]:
    """Each text is a level of one of the columns, or several with commas between them."""
    known = [level for name in columns for (level,) in plan.divided([name]).levels] if texts else []
    levels = [part.strip() for text in texts for part in ([text] if text in known else text.split(","))]
    for level in levels:
        if level not in known:
            remedy = f"It has {listing(map(repr, known))}." if known else "It has none: leave out --order."
            raise OptionError(f"--order: the figure has no level {level!r}. {remedy}{did_you_mean(level, known)}")
    return levels
