"""Helpers that several test files share."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np
import pytest

from chalkfit.binding import bind
from chalkfit.language import parse_model
from chalkfit.posterior import ModelPosterior
from chalkfit.tables import FileContent, Wanted, Whereabouts, read_table

# A sampled value may be this many Monte Carlo errors off: about one comparison in 150,000 would be by chance.
ERRORS = 4.5


def posterior_of(text, **columns):
    return ModelPosterior.of(bind(parse_model(text), read_table(columns)))


def log_density(posterior, **values):
    """In the parameters as written. Levels are given as lists."""
    flat = np.concatenate([np.atleast_1d(values[name]) for name in posterior.bound.parameters]).astype(float)
    return posterior.log_density(posterior.readout.free(flat[None]), jacobian=False)[0]


def assert_matches(estimate, truth):
    """A sampled estimate against a frozen SciPy distribution, within Monte Carlo error."""
    assert estimate.mean == pytest.approx(truth.mean(), abs=ERRORS * truth.std() / np.sqrt(estimate.ess))
    for p, found in ((0.025, estimate.lower), (0.5, estimate.median), (0.975, estimate.upper)):
        assert truth.cdf(found) == pytest.approx(p, abs=ERRORS * np.sqrt(p * (1 - p) / estimate.ess))


def read_bytes(content, name, *, missing=(), sheet=None, wanted=()):
    """A file's table, as it is found without a model or by the `wanted` names."""
    return read_table(FileContent(name, content), missing=missing, at=Whereabouts(sheet), wanted=Wanted(tuple(wanted)))


def typed(line):
    """The words that a program receives when a shown command is pasted into this computer's terminal."""
    if os.name != "nt":
        return shlex.split(line.replace("\\\n", ""))
    echo = f'"{sys.executable}" -c "import json, sys; print(json.dumps(sys.argv[1:]))" '
    return json.loads(subprocess.check_output(echo + line.replace("^\n", ""), shell=True))
