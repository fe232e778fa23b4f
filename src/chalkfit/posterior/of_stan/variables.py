"""How the output of a user's Stan program lines up with its free coordinates.

A simplex or a covariance matrix has more elements than coordinates. Each coordinate is then given the name of one
element, and the others follow from those.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.quantity import base_name
from chalkfit.posterior.of_stan.text import Declaration

Index = tuple[int, ...]

# What the elements of each of these types add up to.
_SUMS = {"simplex": 1.0, "sum_to_zero_vector": 0.0, "sum_to_zero_matrix": 0.0}
_CORRELATIONS = ("corr_matrix", "cholesky_factor_corr")
_COVARIANCES = ("cov_matrix", "cholesky_factor_cov")
# A share of a simplex, or an eigenvalue of a correlation matrix, that is smaller than this counts as zero.
_EDGE = 1e-7


def variables_in(columns: list[str]) -> dict[str, Ints]:
    """For each variable, an array of its shape with the numbers of its columns."""
    found = {}
    for name, group in itertools.groupby(enumerate(columns), key=lambda item: base_name(item[1])):
        numbers, labels = zip(*group, strict=True)
        last_index = labels[-1].partition("[")[2].rstrip("]")
        shape = [int(size) for size in last_index.split(",") if size]
        found[name] = np.array(numbers).reshape(shape, order="F")
    return found


@dataclass(frozen=True)
class Variable:
    """One that is declared in the parameters block."""

    declared: Declaration
    columns: Ints

    @cached_property
    def elements(self) -> list[Index]:
        """The element that stands for each coordinate, in Stan's order of the coordinates."""
        depth = len(self.declared.array_sizes)
        own = list(_free_elements(self.declared.kind, self.columns.shape[depth:]))
        return [outer + inner for outer in np.ndindex(self.columns.shape[:depth]) for inner in own]

    @property
    def sides(self) -> list[int]:
        """For each coordinate, on how many sides its element is bounded."""
        kind = self.declared.kind
        if kind in ("ordered", "positive_ordered"):
            return [int(kind != "ordered" or element[-1] > 0) for element in self.elements]
        if kind in _COVARIANCES:
            return [int(element[-1] == element[-2]) for element in self.elements]
        bounds = [self.declared.bounds.get(side, "_infinity") for side in ("lower", "upper")]
        return [sum("_infinity" not in bound for bound in bounds)] * len(self.elements)

    @property
    def is_compact(self) -> bool:
        """Whether even a flat prior on it is proper."""
        return self.declared.kind in ("simplex", "unit_vector", *_CORRELATIONS) or 2 in self.sides

    @property
    def followers(self) -> list[int]:
        """The columns of the elements that are neither free, nor constant, nor a mirror image."""
        if self.declared.kind == "cholesky_factor_corr":
            return np.diagonal(self.columns, axis1=-2, axis2=-1)[..., 1:].ravel().tolist()
        if self.declared.kind not in _SUMS:
            return []
        free = {self.columns[element] for element in self.elements}
        return sorted(set(self.columns.ravel().tolist()) - free)

    def is_on_edge(self, output: Floats) -> bool:
        """Whether it has come to rest against a constraint that ties several of its elements together."""
        value = output[self.columns]
        kind = self.declared.kind
        if kind == "corr_matrix":
            return not np.isfinite(value).all() or bool(np.linalg.eigvalsh(value).min() < _EDGE)
        if kind == "cholesky_factor_corr":
            return not np.diagonal(value, axis1=-2, axis2=-1).min() ** 2 > _EDGE
        return kind == "simplex" and not value.min() > _EDGE

    def completed(self, free: Floats) -> Floats:
        """From rows of the free elements to rows of all of them, the first index fastest."""
        kind = self.declared.kind
        whole = np.zeros((len(free), *self.columns.shape))
        for n, element in enumerate(self.elements):
            np.moveaxis(whole, 0, -1)[element] = free[:, n]
        if kind in _SUMS:
            whole[..., -1] = _SUMS[kind] - whole.sum(axis=-1)
        if kind == "sum_to_zero_matrix":
            whole[..., -1, :] = -whole.sum(axis=-2)
        if kind in ("cov_matrix", "corr_matrix"):
            whole += np.swapaxes(np.tril(whole, -1), -1, -2)
        if kind in _CORRELATIONS:
            diagonal = np.arange(whole.shape[-1])
            with np.errstate(invalid="ignore"):
                whole[..., diagonal, diagonal] = 1 if kind == "corr_matrix" else np.sqrt(1 - (whole**2).sum(axis=-1))
        return whole.reshape(len(free), math.prod(self.columns.shape), order="F")


def _free_elements(kind: str, shape: Index) -> Iterator[Index]:
    """The elements of one vector or matrix that have a coordinate of their own, in Stan's order."""
    if kind == "corr_matrix":
        yield from ((i, j) for j in range(shape[1]) for i in range(j + 1, shape[0]))
    elif kind == "cholesky_factor_corr" or kind in _COVARIANCES:
        yield from ((i, j) for i, j in np.ndindex(shape) if j < i or (j == i and kind in _COVARIANCES))
    else:
        if kind in _SUMS:  # The last element along each axis follows from the others.
            shape = tuple(size - 1 for size in shape)
        yield from (index[::-1] for index in np.ndindex(shape[::-1]))  # the first index fastest
