"""Parameters that can be integrated out exactly: a Normal prior, and a Normal scatter round a curve linear in them.

Amplitudes and baselines are such. Without them most curves have one to three parameters left, and a period or a
position no longer has to wait for its amplitude to be right by chance.

Given the other parameters this is least squares. Each prior adds a row, and everything is in standard deviations.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.backends.numpy.density import CompiledDensity, blocks_of
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import SlotLeaf, at_points, data, fold
from chalkfit.binding.terms import Term
from chalkfit.distributions import Axis
from chalkfit.distributions.distribution import Member
from chalkfit.distributions.formulas import LOG_ROOT_2_PI
from chalkfit.expressions import INFINITY, MINUS_INFINITY, ZERO, Expr, Program, add_up, derivative, leaves, log, walk
from chalkfit.parallel import map_blocks

# The work grows with the square of their number. With more, moving them with the rest is quicker.
_MOST_LINEAR = 8


class _Solved(NamedTuple):
    """The triangle of a QR decomposition, with the residuals as its last column, and the points along the last axis."""

    triangle: Floats
    misfit: Floats  # the sum of squares that is left


def linear_parameters(bound: BoundModel, terms: Sequence[Term]) -> list[BoundParameter]:
    """Those that can be integrated out together. At least one parameter is always left."""
    chosen: list[BoundParameter] = []
    for parameter in bound.parameters.values():
        trial = [*chosen, parameter]
        count = sum(len(each.positions) for each in trial)
        is_affordable = count <= _MOST_LINEAR and count < bound.layout.dimension
        names = {each.name for each in trial}
        if is_affordable and _has_plain_normal_prior(bound, parameter) and all(_is_linear(t, names) for t in terms):
            chosen = trial
    return chosen


def _has_plain_normal_prior(bound: BoundModel, parameter: BoundParameter) -> bool:
    prior = parameter.prior
    is_normal = isinstance(prior, Member) and prior.traits.normal_on is Axis.LINEAR
    is_unbounded = parameter.lower is MINUS_INFINITY and parameter.upper is INFINITY
    is_parent = any(parameter.name in other.declared.parents for other in bound.parameters.values())
    is_ordered = any(parameter.name in names for names in bound.model.orderings)
    return is_normal and is_unbounded and not (parameter.declared.parents or is_parent or is_ordered)


def _is_linear(term: Term, names: set[str]) -> bool:
    """Whether the term's log density is quadratic in these parameters together."""
    if not _uses(names, term.formula, term.condition):
        return True
    member = term.distribution
    if term.side or term.series or not isinstance(member, Member) or not member.traits.normal_on:
        return False
    centre, width = member.args
    slopes = [derivative(centre, leaf) for leaf in leaves(SlotLeaf, centre) if leaf.name in names]
    # A step or a kink has slopes that are constant in pieces.
    breaks = [current for current in walk(centre) if not current.is_smooth]
    return not _uses(names, width, term.condition, *slopes, *breaks)


def _uses(names: set[str], *exprs: Expr) -> bool:
    return any(leaf.name in names for leaf in leaves(SlotLeaf, *exprs))


class LinearPart:
    """`points` have all the coordinates, with the linear ones at `centres`. The terms are in those coordinates."""

    def __init__(self, linear: Sequence[BoundParameter], terms: Sequence[Term], bound: BoundModel) -> None:
        self.positions = np.concatenate([parameter.positions for parameter in linear])
        self.centres, self._widths = np.hstack([_prior_of(parameter, bound) for parameter in linear])
        names = {parameter.name for parameter in linear}
        self._terms = [term for term in terms if _uses(names, term.formula)]
        self._rows = sum(map(len, self._terms))
        self._program = Program(fold([column for term in self._terms for column in self._columns(term)]))
        rest = [_without_misfit(term) if _uses(names, term.formula) else term for term in terms]
        self._rest = CompiledDensity(rest, ZERO)

    @property
    def log_prior_at_centres(self) -> float:
        return float(-np.log(self._widths * np.sqrt(2 * np.pi)).sum())

    def log_likelihood(self, points: Floats) -> Floats:
        """Averaged over the priors of the linear parameters."""
        blocks = blocks_of(points, self._rows * (len(self.positions) + 1))
        found = self._rest.at(points) + np.concatenate(list(map_blocks(self._log_average, blocks)))
        return np.where(np.isfinite(found), found, -np.inf)

    @np.errstate(all="ignore")
    def _log_average(self, points: Floats) -> Floats:
        solved = self._solve(points)
        log_volume = -np.log(np.diagonal(solved.triangle)).sum(axis=1)
        return log_volume - solved.misfit / 2

    def draw(self, points: Floats, rng: np.random.Generator) -> Floats:
        """From their posterior, given the other parameters."""
        triangles = [self._solve(block).triangle for block in blocks_of(points, self._rows)]
        triangle = np.concatenate(triangles, axis=2).transpose(2, 0, 1)
        noisy = triangle[:, :, -1:] + rng.standard_normal((*triangle.shape[:2], 1))
        return self.centres + self._widths * np.linalg.solve(triangle[:, :, :-1], noisy)[..., 0]

    def _columns(self, term: Term) -> list[Expr]:
        """How far each parameter moves each row, and then the residuals."""
        assert isinstance(term.distribution, Member)
        centre, width = term.distribution.args
        columns = []
        for position, prior_width in zip(self.positions, self._widths.tolist(), strict=True):
            own = [leaf for leaf in leaves(SlotLeaf, centre) if (leaf.positions == position).any()]
            slope = add_up([derivative(centre, leaf) * _on_rows_of(leaf, position) for leaf in own])
            columns.append(slope * (prior_width / width))
        return [*columns, term.residual / width]

    @np.errstate(all="ignore")
    def _solve(self, points: Floats) -> _Solved:
        """By modified Gram-Schmidt on all the points at once, which is several times quicker than NumPy's QR."""
        size = len(self.positions)
        columns = np.zeros((size + 1, len(points), self._rows + size))
        columns[np.arange(size), :, self._rows + np.arange(size)] = 1
        outputs, first = iter(self._program.run(at_points(points))), 0
        for term in self._terms:
            for column in columns:
                column[:, first : first + len(term)] = next(outputs)
            first += len(term)

        triangle = np.zeros((size, size + 1, len(points)))
        for n in range(size):
            products = np.vecdot(columns[n], columns[n:])
            triangle[n, n:] = products / np.sqrt(products[0])
            columns[n + 1 :] -= (products[1:] / products[0])[:, :, None] * columns[n]
        return _Solved(triangle, np.vecdot(columns[-1], columns[-1]))


def _without_misfit(term: Term) -> Term:
    """What is left of its log density if the curve meets every row."""
    assert isinstance(term.distribution, Member)
    is_log = term.distribution.traits.normal_on is Axis.LOG
    log_stretch = log(term.variable) if is_log else ZERO
    return replace(term, formula=-log(term.distribution.args[1]) - log_stretch - LOG_ROOT_2_PI)


def _prior_of(parameter: BoundParameter, bound: BoundModel) -> Floats:
    """The centres of its levels, and their widths."""
    assert isinstance(parameter.prior, Member)
    value_of = bound.valuation(np.zeros((1, bound.layout.dimension)), len(parameter.positions))
    return np.vstack([value_of(arg) for arg in parameter.prior.args])


def _on_rows_of(leaf: SlotLeaf, position: int) -> Expr | float:
    """1 on the rows on which the leaf stands for this level."""
    return data("", (leaf.positions == position).astype(float)) if leaf.has_rows else 1.0
