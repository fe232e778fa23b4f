"""The tests and sums behind `independence`, against dense matrices."""

import numpy as np
import pytest
from support import ERRORS

from chalkfit.checks.independence.leftover import Leftover, Neighbours, Partition
from chalkfit.checks.independence.widening import faded_sums

RNG = np.random.default_rng(0)
ROWS = 30
LABELS = RNG.integers(5, size=ROWS)
X, Y = RNG.normal(size=(2, ROWS))
DIRECTIONS = np.array([np.ones(ROWS), X, LABELS < 2])
INDICATORS = np.equal.outer(np.arange(5), LABELS)


def least_squares(*directions):
    """The squares that are left, and their degrees of freedom."""
    design = np.vstack(directions).T
    coefficients, _, rank, _ = np.linalg.lstsq(design, Y, rcond=None)
    return np.square(Y - design @ coefficients).sum(), ROWS - rank


def test_levels_are_an_analysis_of_variance():
    left, levels = Leftover.of(Y[None], DIRECTIONS), Partition.of(LABELS)
    offsets = left.between(levels, np.ones(ROWS))
    assert offsets[2:] == pytest.approx(least_squares(DIRECTIONS, INDICATORS))
    slopes = left.without_levels(levels, np.ones(ROWS)).between(levels, X)
    assert slopes[2:] == pytest.approx(least_squares(DIRECTIONS, INDICATORS, INDICATORS * X))


def test_lone_and_missing_labels_make_no_level():
    assert Partition.of(np.array([7, -1, 3, 7, -1, 5, 3])).codes.tolist() == [1, -1, 0, 1, -1, -1, 0]


def test_the_z_of_neighbours_is_standard_whatever_was_fitted():
    directions = np.polynomial.legendre.legvander(np.linspace(-1, 1, ROWS), 4).T
    pairs, count = Neighbours(np.arange(ROWS - 1), np.arange(1, ROWS)), 2000
    noise = np.random.default_rng(1).normal(size=(count, 1, ROWS))
    z = [Leftover.of(scores, directions).serial(pairs).z for scores in noise]
    assert np.mean(z) == pytest.approx(0, abs=ERRORS / np.sqrt(count))
    assert np.std(z) == pytest.approx(1, abs=ERRORS / np.sqrt(2 * count))


def test_faded_sums_are_a_product_with_a_triangular_matrix():
    links = np.random.default_rng(2).random(ROWS - 1)
    links[11] = 0
    matrix = [[links[i:j].prod() * (i <= j) for j in range(ROWS)] for i in range(ROWS)]
    assert faded_sums(DIRECTIONS, links) == pytest.approx(DIRECTIONS @ np.array(matrix))
