"""The filter against dense matrices."""

import numpy as np
import pytest
from dense import covariance
from scipy import linalg, stats
from support import ERRORS

from chalkfit.parallel import without_blas_threads
from chalkfit.series import KERNELS, Component, Process, draw_curve, given_earlier, given_others, log_density
from chalkfit.series.lanes import Lanes

# The lengths of the series: one row, one short series, one that is cut, several in lanes, and too uneven for lanes.
LAYOUTS = [(1,), (30,), (410,), (260, 170), (9, 12, 1, 7), (200, *[2] * 20)]
KINDS = [("Drift",), ("Smooth",), ("Smooth", "Drift")]


@pytest.fixture(autouse=True)
def one_thread():
    """Threads would only get in the way of the other tests."""
    with without_blas_threads():
        yield


def problem(lengths, kinds):
    """Uneven positions with ties, and a noise and loads that differ between rows."""
    rng = np.random.default_rng(1)
    positions = np.concatenate([np.sort(rng.uniform(0, 50, length).round(1)) for length in lengths])
    labels = np.repeat(np.arange(len(lengths)), lengths).astype(float)
    size = len(labels)
    components = [Component(KERNELS[kind], rng.uniform(-1, 2, size), rng.uniform(2, 9, 1)) for kind in kinds]
    process = Process(positions, labels, rng.uniform(0.1, 0.3, size), tuple(components))
    parts = [covariance(part.kernel.name, part.load, part.length, positions, labels) for part in components]
    matrix = np.diag(process.noise**2) + sum(parts)
    return process, matrix, np.linalg.cholesky(matrix) @ rng.normal(size=size)


@pytest.mark.parametrize("kinds", KINDS)
@pytest.mark.parametrize("lengths", LAYOUTS)
def test_it_gives_what_the_full_matrix_does(lengths, kinds):
    process, matrix, values = problem(lengths, kinds)
    root = np.linalg.cholesky(matrix)
    assert given_earlier(process, values).scores == pytest.approx(linalg.solve_triangular(root, values, lower=True))
    assert log_density(process, values) == pytest.approx([stats.multivariate_normal(cov=matrix).logpdf(values)])

    precision = np.linalg.inv(matrix)
    left_out = given_others(process, values)
    assert left_out.variances == pytest.approx(1 / np.diagonal(precision))
    assert left_out.errors == pytest.approx(precision @ values / np.diagonal(precision))


def test_the_layouts_reach_every_way_of_filling_lanes():
    lanes = [Lanes(*problem(lengths, KINDS[0])[::2], most_points_to_cut=100) for lengths in LAYOUTS]
    assert [each.are_cut for each in lanes] == [False, False, True, True, False, True]
    assert lanes[4].is_real.shape == (12, 4)


def test_points_broadcast_and_one_bad_point_spoils_no_other():
    process, _, values = problem((410,), ("Smooth",))
    noises = np.array([0.2, 0, np.nan, 0.5])[:, None, None]
    found = log_density(process._replace(noise=noises), np.array([values, 2 * values]))
    assert found.shape == (4, 2, 1)
    for n in (0, 3):
        assert found[n, 1] == pytest.approx(log_density(process._replace(noise=noises[n, 0]), 2 * values))


@pytest.mark.parametrize("kind", KERNELS)
def test_precise_dense_data_keep_their_digits(kind):
    rng = np.random.default_rng(2)
    positions, labels = np.sort(rng.uniform(0, 10, 400)), np.zeros(400)
    matrix = covariance(kind, 1, 20, positions) + 1e-8 * np.eye(400)
    root = np.linalg.cholesky(matrix)
    scores = rng.normal(size=400)
    process = Process(positions, labels, np.array(1e-4), (Component(KERNELS[kind], np.array(1.0), np.array(20.0)),))
    exact = stats.norm.logpdf(scores).sum() - np.log(np.diagonal(root)).sum()
    assert log_density(process, root @ scores)[0] == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("kind", KERNELS)
def test_drawn_curves_have_the_covariance(kind):
    count = 20_000
    positions, labels = np.array([0, 0, 1e-4, 0.5, 2, 7, 0, 1]), np.array([0.0] * 6 + [1.0] * 2)
    scores = np.random.default_rng(3).normal(size=(count, len(positions)))
    drawn = draw_curve(KERNELS[kind], np.array(2.0), positions, labels, scores)
    expected = covariance(kind, 1, 2, positions, labels)
    assert drawn.T @ drawn / count == pytest.approx(expected, abs=ERRORS * np.sqrt(2 / count))
