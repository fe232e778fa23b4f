"""The map between parameters and free coordinates.

Bounds go as in Stan, by a logarithm or a logit. A parameter whose prior depends on others is also shifted and
scaled by its approximate posterior given those others:

    weight = information · spread² / (1 + information · spread²)
    value  = centre + weight · (estimate − centre) + spread · √(1 − weight) · free

With no information this is the non-centred form, and with much of it the centred one. So each level gets the form
that suits its data, whatever the spread turns out to be. Any information and estimate leave the posterior exact.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints, by_blocks
from chalkfit.binding.bound import BoundModel, BoundParameter
from chalkfit.binding.leaves import (
    SlotLeaf,
    at_points,
    on_first_row,
    slot,
    take,
)
from chalkfit.binding.scatter import shared_scale
from chalkfit.expressions import (
    ONE,
    ZERO,
    Expr,
    Program,
    add_up,
    call,
    exp,
    leaves,
    log,
    substitute_all,
)
from chalkfit.sparse import Matrix
from chalkfit.transforms.bounds import Bounds
from chalkfit.transforms.hints import MOST_SDS, USABLE_INFORMATION, by_level
from chalkfit.transforms.joint import Joint, JointHint, joined_by_index
from chalkfit.transforms.shear import Shear
from chalkfit.transforms.spreads import spreads_of

# These only shape the coordinates, so they affect a sampler's speed and never the posterior. Neither is derived.
# With fewer rows a level than this, the scatter and the spread of a hierarchy trade off.
_SPARSE_ROWS = 3
# As a share of a level's precision. It keeps its information positive.
_INFORMATION_FLOOR = 1e-9


@dataclass(frozen=True)
class Transform:
    """Its expressions are in the parameters as written."""

    parameter: BoundParameter
    # The prior's centre and width once the bounds are removed, if it is a level of a hierarchy.
    spread: tuple[Expr, Expr] | None
    offset: Expr = ZERO
    multiplier: Expr = ONE

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.parameter.lower, self.parameter.upper)


@dataclass(frozen=True)
class Coordinates:
    bound: BoundModel
    # For parameters in a hierarchy: what the data say of each level alone, as its information and its estimate.
    hints: Mapping[str, tuple[Floats, Floats]] = field(default_factory=dict)
    # The same for parameters that go together, by their names.
    joint_hints: Mapping[tuple[str, ...], JointHint] = field(default_factory=dict)
    # Whether all that have the same levels go together, and not only those whose priors are correlated.
    joins_siblings: bool = False
    # Whether nothing is shifted or scaled, so that each coordinate is a parameter without its bounds.
    is_centred: bool = False
    # Of the coordinates that the other fields give. Only Stan's sampler moves in such.
    shear: Shear | None = None

    def centred(self) -> Coordinates:
        return Coordinates(self.bound, joins_siblings=self.joins_siblings, is_centred=True)

    @cached_property
    def _spreads(self) -> dict[str, tuple[Expr, Expr]]:
        return spreads_of(self.bound, self.joins_siblings)

    @cached_property
    def _correlated_joints(self) -> list[Joint]:
        return [joint for each in self.bound.model.correlations if (joint := Joint.of(self.bound, each))]

    @cached_property
    def _sibling_joints(self) -> list[Joint]:
        joints = list(self._correlated_joints)
        correlated = {name for joint in joints for name in joint.names}
        for name, parameter in self.bound.parameters.items():
            if name not in correlated and (spread := self._spreads.get(name)):
                joints.append(Joint.alone(parameter, spread))
        return joined_by_index([joint for joint in joints if joint.is_lowest(self.bound)])

    @property
    def siblings(self) -> list[tuple[str, ...]]:
        """The parameters at the bottom of a hierarchy, in sets that have the same levels."""
        return [joint.names for joint in self._sibling_joints]

    @property
    def largest_siblings(self) -> tuple[str, ...]:
        """Of those sets, the one with the most coordinates; empty if there is none."""
        parameters = self.bound.parameters
        return max(self.siblings, key=lambda names: len(names) * len(parameters[names[0]].positions), default=())

    def places_of(self, siblings: Sequence[str]) -> Ints:
        """Their coordinates, as levels × members."""
        return np.stack([self.bound.parameters[name].positions for name in siblings], axis=1)

    @cached_property
    def _joints(self) -> dict[tuple[str, ...], Joint]:
        joints = self._correlated_joints
        if self.joins_siblings:
            joints = [joint for joint in joints if not joint.is_lowest(self.bound)] + self._sibling_joints
        return {joint.names: joint for joint in joints if len(joint.members) > 1}

    @cached_property
    def transforms(self) -> dict[str, Transform]:
        found = {name: self._transform(parameter) for name, parameter in self.bound.parameters.items()}
        for names, hint in self.joint_hints.items():
            joint = self._joints[names]
            for name, (offset, multiplier) in joint.offsets_and_multipliers(hint, self._noise(*names)).items():
                found[name] = replace(found[name], offset=offset, multiplier=multiplier)
        return _sheared(found, self.shear) if self.shear else found

    @cached_property
    def sides(self) -> Ints:
        return np.array(
            [t.bounds.sides for t in self.transforms.values() for _ in t.parameter.positions], dtype=np.intp
        )

    def _transform(self, parameter: BoundParameter) -> Transform:
        spread = self._spreads.get(parameter.name)
        if spread is None or self.is_centred:
            return Transform(parameter, spread)
        centre, width = spread
        if parameter.name not in self.hints:
            return Transform(parameter, spread, centre, width)
        information, estimate = (
            by_level(f"{parameter.name}_{role}", values)
            for role, values in zip(("information", "estimate"), self.hints[parameter.name], strict=True)
        )
        kept = 1 / (1 + information * (width / self._noise(parameter.name)) ** 2)
        return Transform(parameter, spread, estimate + kept * (centre - estimate), width * call("sqrt", kept))

    @cached_property
    def _shared_scale(self) -> SlotLeaf | None:
        # With few rows a level, the scatter and the spread trade off, and the coordinates must follow both. With
        # many, following the scatter would make a funnel of each direction that the data leave open.
        rows = sum(map(len, self.bound.observations))
        levels = sum(len(own.positions) for own in self.bound.parameters.values() if own.declared.parents)
        is_sparse = rows < _SPARSE_ROWS * levels
        return shared_scale(self.bound) if is_sparse else None

    def _noise(self, *names: str) -> Expr:
        """What the data say of a level falls with the square of their scatter. Its hint is for a scatter of 1."""
        others = [other for other in self.bound.model.parameters.values() if other.name not in names]
        is_parent = any(name in other.parents for other in others for name in names)
        return ONE if is_parent else self._shared_scale or ONE

    @cached_property
    def order(self) -> list[str]:
        """The parameters, each after those in which its transform is written."""
        found: list[str] = []
        met: set[str] = set()

        def add(name: str) -> None:
            if name in met:
                return
            met.add(name)
            transform = self.transforms[name]
            exprs = [transform.offset, transform.multiplier, transform.parameter.lower, transform.parameter.upper]
            for leaf in leaves(SlotLeaf, *exprs):
                add(leaf.name)
            found.append(name)

        for name in self.transforms:
            add(name)
        return found

    @cached_property
    def _forward(self) -> dict[str, tuple[Expr, Expr]]:
        """Each parameter's value and log Jacobian, in free coordinates."""
        found: dict[str, tuple[Expr, Expr]] = {}
        for name in self.order:
            transform = self.transforms[name]
            own = transform.parameter.slot
            value, slope = transform.bounds.bounded(transform.offset + transform.multiplier * own)
            value, slope = self._in_free([value, slope + log(transform.multiplier)], found)
            found[name] = value, slope
        return found

    @cached_property
    def unbounded_values(self) -> dict[str, Expr]:
        """Each parameter without its bounds, in free coordinates."""
        found = {}
        for name, transform in self.transforms.items():
            offset, multiplier = self.in_free([transform.offset, transform.multiplier])
            found[name] = offset + multiplier * transform.parameter.slot
        return found

    @cached_property
    def _to_centred(self) -> Program:
        return Program(list(self.unbounded_values.values()))

    def to_centred(self, points: Floats) -> Floats:
        """The same points in the coordinates `centred`."""
        return _mapped(self._to_centred, points)

    def _in_free(self, exprs: Sequence[Expr], forward: Mapping[str, tuple[Expr, Expr]]) -> list[Expr]:
        replacements: dict[Expr, Expr] = {}
        for leaf in leaves(SlotLeaf, *exprs):
            if leaf.name in forward:
                value, _ = forward[leaf.name]
                levels = np.atleast_1d(leaf.positions - self.bound.parameters[leaf.name].positions[0])
                taken = take([value], levels)
                replacements[leaf] = taken[0] if leaf.has_rows else on_first_row(taken)[0]
        return substitute_all(exprs, replacements)

    def in_free(self, exprs: Sequence[Expr]) -> list[Expr]:
        """The same expressions with slots that stand for free coordinates."""
        return self._in_free(exprs, self._forward)

    def log_jacobian(self, name: str) -> Expr:
        return self._forward[name][1]

    @cached_property
    def _to_parameters(self) -> Program:
        return Program([self._forward[name][0] for name in self.transforms])

    @cached_property
    def _to_free(self) -> Program:
        return Program(
            [(t.bounds.unbounded(t.parameter.slot) - t.offset) / t.multiplier for t in self.transforms.values()]
        )

    def parameters(self, points: Floats) -> Floats:
        return _mapped(self._to_parameters, points)

    def free(self, parameters: Floats) -> Floats:
        return _mapped(self._to_free, parameters)

    def stretch(self, point: Floats) -> Floats:
        """How fast each parameter changes with its own coordinate."""
        slopes = Program([exp(self.log_jacobian(name)) for name in self.transforms]).run(at_points(point[None]))
        sizes = [len(transform.parameter.positions) for transform in self.transforms.values()]
        return np.concatenate([np.broadcast_to(slope, (1, n))[0] for slope, n in zip(slopes, sizes, strict=True)])

    def tuned(self, point: Floats, gradient: Floats, curvature: Matrix) -> Coordinates:
        """With hints taken from the gradient and the curvature at a point."""
        parameters = self.parameters(point[None])
        hints = {
            name: self._hint(transform, transform.spread, parameters, point, gradient, curvature.diagonal())
            for name, transform in self.transforms.items()
            if transform.spread and not any(name in names for names in self._joints)
        }
        joint_hints = {}
        for names, joint in self._joints.items():
            moved = np.tile(point, (1 + len(names), 1))
            for row, member in zip(moved[1:], joint.members, strict=True):
                row[member.positions] += 1
            noise = Program([self._noise(*names)]).run(at_points(parameters))[0].item()
            joint_hints[names] = joint.hint(self.parameters(moved), gradient, curvature, noise)
        return Coordinates(self.bound, hints, joint_hints, self.joins_siblings)

    def _hint(
        self,
        transform: Transform,
        spread: tuple[Expr, Expr],
        parameters: Floats,
        point: Floats,
        gradient: Floats,
        curvature: Floats,
    ) -> tuple[Floats, Floats]:
        """What the data alone say of each level: its Normal approximation, with the prior divided out."""
        own = transform.parameter.positions
        exprs = [*spread, transform.offset, transform.multiplier, self._noise(transform.parameter.name)]
        centre, width, offset, multiplier, noise = map(np.ravel, Program(exprs).run(at_points(parameters)))
        with np.errstate(all="ignore"):
            precision = curvature[own] / multiplier**2
            information = np.maximum(precision - 1 / width**2, _INFORMATION_FLOOR * precision)
            newton_step = np.clip(gradient[own] / curvature[own], -MOST_SDS, MOST_SDS)
            mean = offset + multiplier * (point[own] + newton_step)
            shrinkage = (mean - centre) / (information * width**2)
            reach = MOST_SDS / np.sqrt(information)
            estimate = mean + np.clip(shrinkage, -reach, reach)
        usable = np.isfinite(information + estimate) & (information > USABLE_INFORMATION * precision)
        return np.where(usable, information * noise**2, 0), np.where(usable, estimate, 0)


def _mapped(program: Program, points: Floats) -> Floats:
    """The program has an output for each parameter."""
    return by_blocks(lambda block: np.concatenate(program.run(at_points(block)), axis=1), points)


def _sheared(transforms: Mapping[str, Transform], shear: Shear) -> dict[str, Transform]:
    """The leaders' own transforms must be no more than constant bounds."""
    distances = []
    for leader, centre in zip(shear.leaders, shear.centre, strict=True):
        name, transform = next(item for item in transforms.items() if leader in item[1].parameter.positions)
        distances.append(transform.bounds.unbounded(slot(name, np.array(leader))) - float(centre))

    found = {}
    for name, transform in transforms.items():
        slopes = shear.slopes[transform.parameter.positions].T
        pairs = zip(slopes, distances, strict=True)
        move = add_up(by_level(f"{name}_slope", slope) * distance for slope, distance in pairs if slope.any())
        found[name] = replace(transform, offset=transform.offset + transform.multiplier * move)
    return found
