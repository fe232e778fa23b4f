"""Rows that depend on each other are never taken apart."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from chalkfit.backends.numpy import density
from chalkfit.binding import bind
from chalkfit.binding.units import DependentRows, Units
from chalkfit.language import parse_model
from chalkfit.posterior import ModelPosterior
from chalkfit.tables import read_table

MODEL = "data y\nm ~ Normal(0, 10)\ny ~ Normal(m, 1)"


def in_units(y, labels, model=MODEL):
    bound = bind(parse_model(model), read_table({"y": y}))
    (seen,) = bound.observations
    return replace(bound, observations=(replace(seen, units=Units.by_label(np.array(labels))),))


def test_a_term_gives_up_whole_units_only():
    (term,) = in_units([1, 2, 3, 4, 5], [7, 9, 7, 8, 9]).likelihoods
    part = term.on_units(np.array([0, 2]))
    assert part.variable.values.tolist() == [1, 2, 3, 5]
    assert part.units.of_row.tolist() == [0, 1, 0, 1]
    assert term.on_rows(np.array([3])).units.are_single_rows
    with pytest.raises(DependentRows):
        term.on_rows(slice(0, 2))


def test_censoring_does_not_split_a_unit_unnoticed():
    assert len(in_units([1, 2, 3, 4], [0, 0, 1, 1], MODEL + " censored right if y > 2.5").likelihoods) == 2
    with pytest.raises(DependentRows):
        len(in_units([1, 2, 3, 4], [0, 1, 0, 1], MODEL + " censored right if y > 2.5").likelihoods)


def test_pieces_and_samples_of_a_long_term_hold_whole_units(monkeypatch):
    monkeypatch.setattr(density, "BLOCK", 1000)
    # The two rows of a unit lie far apart, and cancel.
    half = np.random.default_rng(0).normal(size=5000)
    y = np.concatenate([half, -half])
    posterior = ModelPosterior.of(in_units(y, np.tile(np.arange(5000), 2)))
    assert posterior.log_likelihood(np.array([[0.3]]))[0] == pytest.approx(stats.norm.logpdf(y, 0.3).sum())
    thinned = posterior.thinned(np.random.default_rng(0))
    assert thinned.structure.cost < len(y)
    assert thinned.gradient(np.zeros((1, 1)))[0, 0] == pytest.approx(0, abs=1e-9)
