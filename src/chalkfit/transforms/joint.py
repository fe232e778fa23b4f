"""Coordinates for several parameters with the same levels, which follow what the data say of a level's values together.

They are those of `coordinates.py`, with matrices in place of numbers. Each member is shifted and scaled by its
approximate posterior given the members before it, with those after it integrated out. So an intercept and a slope that
the data tie to each other are no harder than two that they measure apart.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import at_points
from chalkfit.distributions.distribution import expressions_in
from chalkfit.expressions import ZERO, Expr, Program, add_up, call
from chalkfit.language import parameters_in
from chalkfit.language.model import Correlation
from chalkfit.sparse import Matrix, blocks_at
from chalkfit.transforms.bounds import Bounds
from chalkfit.transforms.hints import MOST_SDS, USABLE_INFORMATION, by_level


class JointHint(NamedTuple):
    """What the data alone say of each level."""

    information: Floats  # levels × members × members
    estimates: Floats  # levels × members


@dataclass(frozen=True)
class Joint:
    """Without their bounds, the members are `means` plus `factor` times independent standard Normals."""

    members: list[BoundParameter]
    means: list[Expr]
    factor: list[list[Expr]]  # lower triangular
    spreads: list[tuple[Expr, Expr]]  # the centre and the width of each member's prior, given the members before it

    @classmethod
    def of(cls, bound: BoundModel, correlation: Correlation) -> "Joint | None":
        """None if an order, the data or an offset has changed the members' bounds."""
        members = [bound.parameters[name] for name in correlation.names]
        if bound.origins.any() or any((own.lower, own.upper) != own.prior.support() for own in members):
            return None
        means, factor, spreads = [], [], []
        for member, row in zip(members, correlation.factor, strict=True):
            declared = member.declared
            assert declared.marginal
            mean, sd = expressions_in(declared.marginal)
            exprs = [mean, *(sd * entry for entry in row), *[ZERO] * (len(members) - len(row))]
            mean, *entries = bound.binder.bind_levels(exprs, declared.index, declared.span)
            means.append(mean)
            factor.append(entries)
            centre, width = expressions_in(member.prior)
            spreads.append((centre, width))
        return cls(members, means, factor, spreads)

    @classmethod
    def alone(cls, member: BoundParameter, spread: tuple[Expr, Expr]) -> "Joint":
        centre, width = spread
        return cls([member], [centre], [[width]], [spread])

    def beside(self, other: "Joint") -> "Joint":
        """With the members of another, whose priors are independent of these."""
        factor = [[*row, *[ZERO] * len(other.members)] for row in self.factor]
        factor += [[*[ZERO] * len(self.members), *row] for row in other.factor]
        return Joint(self.members + other.members, self.means + other.means, factor, self.spreads + other.spreads)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.members)

    def is_lowest(self, bound: BoundModel) -> bool:
        """Whether no other parameter's prior or bounds depend on its members."""
        others = [other for other in bound.model.parameters.values() if other.name not in self.names]
        used = {name for other in others for name in (*other.parents, *parameters_in(other.lower, other.upper))}
        return used.isdisjoint(self.names)

    @property
    def _unbounded(self) -> list[Expr]:
        return [Bounds(member.lower, member.upper).unbounded(member.slot) for member in self.members]

    def offsets_and_multipliers(self, hint: JointHint, noise: Expr) -> dict[str, tuple[Expr, Expr]]:
        """The hint's information is for a `noise` of 1."""
        precision, pull = self._posterior_of_sources(hint, noise)
        # Integrate out each source in turn, from the last. That leaves each row as it is given the earlier sources.
        for k in reversed(range(len(pull))):
            for i in range(k):
                share = precision[k][i] / precision[k][k]
                pull[i] -= share * pull[k]
                for j in range(i + 1):
                    precision[i][j] -= share * precision[k][j]

        found = {}
        sources: list[Expr] = []
        for k, (member, value) in enumerate(zip(self.members, self._unbounded, strict=True)):
            centre, width = self.spreads[k]
            expected = (pull[k] - _dot(precision[k][:k], sources)) / precision[k][k]
            found[member.name] = centre + width * expected, width / call("sqrt", precision[k][k])
            sources.append((value - centre) / width)
        return found

    def _posterior_of_sources(self, hint: JointHint, noise: Expr) -> tuple[list[list[Expr]], list[Expr]]:
        """The lower triangle of its precision, and the whole of that times its mean."""
        each = range(len(self.members))
        names = self.names
        information = [
            [by_level(f"{names[min(i, j)]}_{names[max(i, j)]}_information", hint.information[:, i, j]) for j in each]
            for i in each
        ]
        gaps = [by_level(f"{names[i]}_estimate", hint.estimates[:, i]) - self.means[i] for i in each]
        columns = [[row[k] for row in self.factor] for k in each]
        weighted = [[_dot(row, column) / noise**2 for row in information] for column in columns]
        precision = [[_dot(weighted[i], columns[j]) + float(i == j) for j in range(i + 1)] for i in each]
        return precision, [_dot(row, gaps) for row in weighted]

    def values(self, parameters: Floats) -> Floats:
        """Of the members without their bounds, as points × levels × members."""
        return np.stack(Program(self._unbounded).run(at_points(parameters)), axis=-1)

    @np.errstate(all="ignore")
    def hint(self, moved: Floats, gradient: Floats, curvature: Matrix, noise: float) -> JointHint:
        """The Normal approximation of each level, with the prior divided out.

        `moved` has the parameters at a point, and then where each member's coordinates are greater by 1. The gradient
        and the curvature are at that point.
        """
        places = np.stack([member.positions for member in self.members], axis=1)
        count, size = places.shape
        here, *others = self.values(moved)
        jacobian = np.stack(others, axis=-1) - here[..., None]
        outputs = Program([*self.means, *(entry for row in self.factor for entry in row)]).run(at_points(moved[:1]))
        prior = np.stack([np.broadcast_to(output, (1, count))[0] for output in outputs], axis=-1)
        means, factor = prior[:, :size], prior[:, size:].reshape(count, size, size)
        try:
            # Along these axes the posterior has variance 1, and the prior supplies a share of that precision.
            root = np.linalg.cholesky(blocks_at(curvature, places))
            steps = np.linalg.inv(root).mT
            in_sources = np.linalg.solve(factor, jacobian @ steps)
            prior_shares, rotation = np.linalg.eigh(in_sources.mT @ in_sources)
            steps = steps @ rotation
            to_axes = np.linalg.inv(jacobian @ steps)
        except np.linalg.LinAlgError:
            return JointHint(np.zeros((count, size, size)), np.zeros((count, size)))

        shares = np.where(1 - prior_shares > USABLE_INFORMATION, 1 - prior_shares, 0)
        newton_step = np.clip(_applied(steps.mT, gradient[places]), -MOST_SDS, MOST_SDS)
        shrinkage = (_applied(to_axes, here - means) + newton_step) * prior_shares / shares
        reach = MOST_SDS / np.sqrt(shares)
        moves = np.where(shares > 0, newton_step + np.clip(shrinkage, -reach, reach), 0)
        estimates = here + _applied(jacobian @ steps, moves)
        information = to_axes.mT @ (shares[..., None] * to_axes) * noise**2
        information = (information + information.mT) / 2
        usable = np.isfinite(information).all(axis=(1, 2)) & np.isfinite(estimates).all(axis=1)
        return JointHint(np.where(usable[:, None, None], information, 0), np.where(usable[:, None], estimates, 0))


def joined_by_index(joints: Sequence[Joint]) -> list[Joint]:
    """Those with the same levels become one."""
    by_index: dict[tuple[str, ...], list[Joint]] = {}
    for joint in joints:
        by_index.setdefault(joint.members[0].declared.index, []).append(joint)
    return [functools.reduce(Joint.beside, siblings) for siblings in by_index.values()]


def _dot(first: Sequence[Expr], second: Sequence[Expr]) -> Expr:
    return add_up(a * b for a, b in zip(first, second, strict=True) if ZERO not in (a, b))


def _applied(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]
