"""What a model takes to be independent: the measurements of each response, and the levels of each hierarchy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding import BoundModel
from chalkfit.binding.hidden import hidden_names, hidden_parameters, main_responses
from chalkfit.binding.leaves import SlotLeaf, take
from chalkfit.binding.observations import Observations
from chalkfit.checks.curves import centre_and_width
from chalkfit.checks.predictive_residuals import MOST_ROWS, residuals_of, scores_in_series
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Distribution, Member, expressions_in, untruncated
from chalkfit.expressions import ONE, ZERO, Expr, derivative, leaves
from chalkfit.language import parameters_in
from chalkfit.language.leaves import ColumnLeaf
from chalkfit.posterior.of_model.structure import components

# With fewer, only a pattern that anyone would see could be told from chance.
_FEWEST_ROWS = 8
# A row with a steeper slope, or none, lies where the curve has only a limit. Sums of squares stay finite without it.
_STEEPEST = 1e100


@dataclass(frozen=True)
class CurveSlopes:
    """How a curve moves with its parameters on some rows, in units of the scatter about it."""

    centre: Floats
    width: Floats
    by_leaf: list[tuple[str, Ints, Floats]]  # a parameter's name, each row's place in the vector, and its slope
    # The parameters whose slope is that at hidden values. Those are fitted to the row's own error, and so follow it.
    at_hidden_values: frozenset[str]

    @cached_property
    def by_name(self) -> dict[str, Floats]:
        """If all the levels of a parameter move together."""
        found: dict[str, Floats] = {}
        for name, _, slope in self.by_leaf:
            found[name] = found.get(name, 0) + slope
        return found

    @property
    def free_of_errors(self) -> dict[str, Floats]:
        """Those of `by_name` that a test may use."""
        return {name: slope for name, slope in self.by_name.items() if name not in self.at_hidden_values}

    def places(self, names: list[str]) -> Ints:
        """Those of these parameters that move any row."""
        used = [places for name, places, _ in self.by_leaf if name in names]
        return np.unique(np.concatenate([np.zeros(0, np.intp), *used]))

    def widened(self, factor: float) -> "CurveSlopes":
        """For a scatter that is so many times as large."""
        by_leaf = [(name, places, slope / factor) for name, places, slope in self.by_leaf]
        return replace(self, width=self.width * factor, by_leaf=by_leaf)

    def matrix(self, names: list[str]) -> Floats:
        """Rows × the `places` of these parameters."""
        wanted = self.places(names)
        found = np.zeros((len(self.width), len(wanted)))
        for name, places, slope in self.by_leaf:
            if name in names:
                found[np.arange(len(found)), np.searchsorted(wanted, places)] += slope
        return found


@dataclass(frozen=True)
class Subject:
    """A response, or a parameter whose levels come from a population. Its `positions` count its own rows or levels."""

    bound: BoundModel
    name: str
    rows: Ints  # of the table; for a level, its first
    written: Distribution
    distribution: Distribution  # bound to the rows
    seen: Observations | None = None  # None for a parameter
    level_of_row: Ints | None = None  # for a parameter, over the rows of the layout; -1 where there is none

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def has_plain_slopes(self) -> bool:
        """Whether its residuals move with the parameters as its curve does."""
        has_own_values = hidden_parameters(self.bound.model) or (self.seen and self.seen.series)
        return isinstance(untruncated(self.distribution), Member) and not has_own_values

    @cached_property
    def has_hidden_values(self) -> bool:
        """Whether each row has a value of its own, which takes up a part of its error."""
        hidden = {parameter.name for parameter in hidden_parameters(self.bound.model)}
        return bool(self.seen and not self.seen.series and hidden & set(parameters_in(*expressions_in(self.written))))

    @property
    def is_on_log_axis(self) -> bool:
        return self.distribution.traits.normal_on is Axis.LOG

    @cached_property
    def _written_centre(self) -> Expr:
        return _centre_and_width(self.written)[0]

    @cached_property
    def curve_columns(self) -> list[str]:
        """The file's columns that say where a row is expected."""
        model = self.bound.model
        return [name for name in model.columns_in(self._written_centre) if name in model.file_columns]

    @cached_property
    def axes(self) -> list[str]:
        """Those of them that are read as numbers."""
        numeric = {leaf.name for leaf in leaves(ColumnLeaf, self._written_centre)}
        return [name for name in self.curve_columns if name in numeric]

    def slopes(self, parameters: Floats, positions: Ints) -> CurveSlopes:
        centre, width = take(_centre_and_width(self.distribution), positions)
        value = self.bound.valuation(parameters[None], len(positions))
        widths = value(width)[0]
        hidden = set(hidden_names(self.bound.model))
        by_leaf, at_hidden_values = [], set()
        for leaf in leaves(SlotLeaf, centre):
            slope = value(derivative(centre, leaf))[0] / widths
            slope[~(np.abs(slope) < _STEEPEST)] = 0
            by_leaf.append((leaf.name, np.broadcast_to(leaf.positions, len(positions)), slope))
            if hidden & {used.name for used in leaves(SlotLeaf, leaf, derivative(centre, leaf), width)}:
                at_hidden_values.add(leaf.name)
        return CurveSlopes(value(centre)[0], widths, by_leaf, frozenset(at_hidden_values))

    def scores(self, draws: Floats, positions: Ints, rng: np.random.Generator) -> Floats:
        """Draws × positions. If the model is right, they are independent Normals."""
        if self.seen is None:
            return self._level_scores(draws)[:, positions]
        if self.seen.series:
            return scores_in_series(self.bound, self.seen, draws)[:, positions]
        # In pieces, so that no piece is thinned at random.
        pieces = np.array_split(positions, -(-len(positions) // MOST_ROWS))
        scores = [residuals_of(self.bound, self.seen.on_rows(piece), draws, rng).scores for piece in pieces]
        return np.hstack(scores)

    def count_residuals(self, draws: Floats, positions: Ints) -> Floats | None:
        """Pearson's, for plain counts. Their scores are partly random, which suits a test but understates a size."""
        seen = self.seen
        if not seen or not isinstance(seen.distribution, Member) or not seen.distribution.is_discrete:
            return None
        if seen.sides.any() or self.has_hidden_values or (mean := seen.distribution.mean()) is None:
            return None
        exprs = take([mean, *_centre_and_width(seen.distribution)], positions)
        means, centres, widths = map(self.bound.valuation(draws, len(positions)), exprs)
        return np.nan_to_num((seen.values[positions] / means - 1) * centres / widths, posinf=0, neginf=0)

    def _level_scores(self, draws: Floats) -> Floats:
        assert isinstance(self.distribution, Member)
        levels = draws[:, self.bound.layout.positions[self.name]]
        on_axis = np.log(levels) if self.is_on_log_axis else levels
        mu, sigma = map(self.bound.valuation(draws, len(self)), self.distribution.args)
        return np.nan_to_num((on_axis - mu) / sigma, posinf=0, neginf=0)


def responses(bound: BoundModel) -> Iterator[Subject]:
    """Without those that only measure a true x. What shifts y shows in them too, and belongs to y."""
    for seen in bound.observations:
        if len(seen) >= _FEWEST_ROWS and seen.name in main_responses(bound.model):
            yield Subject(bound, seen.name, seen.rows, seen.likelihood.distribution, seen.distribution, seen)


def hierarchies(bound: BoundModel) -> Iterator[Subject]:
    """Mice that share a cage leave no trace in the measurements' residuals, once each mouse has its own level."""
    layout = bound.layout
    keys: dict[tuple[str, ...], Ints] = {}
    for name, parameter in bound.parameters.items():
        declared, prior = parameter.declared, parameter.prior
        is_normal = isinstance(prior, Member) and prior.traits.normal_on
        is_by_file = set(declared.index) <= set(bound.model.file_columns)
        if declared.is_at_top or not is_normal or not is_by_file or len(parameter.positions) < _FEWEST_ROWS:
            continue
        if declared.index not in keys:
            levels = layout.levels[declared.index]
            of_rows = layout.columns.keys(declared.index, layout.rows)
            keys[declared.index] = np.array([levels.get(key, -1) for key in of_rows])
        level_of_row = keys[declared.index]
        present, first = np.unique(level_of_row, return_index=True)
        yield Subject(bound, name, layout.rows[first[present >= 0]], declared.prior, prior, None, level_of_row)


def _centre_and_width(distribution: Distribution) -> tuple[Expr, Expr]:
    """A mixture's components move together here, which is near enough to say in which ways it can move."""
    described = [found for member in components(untruncated(distribution)) if (found := centre_and_width(member))]
    if not described:
        return untruncated(distribution).mean() or ZERO, ONE
    centre, width, _ = described[0]
    for other, _, _ in described[1:]:
        centre += other
    return centre, width
