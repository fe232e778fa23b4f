"""The loop that runs every sampler, on samplers that follow a script."""

import numpy as np
import pytest

from chalkfit.inference.samplers.mixing import Mixing
from chalkfit.inference.samplers.sampler import Draws, Sampler, sample_until_enough


class Scripted(Sampler):
    """Each step adds 300 effective draws. An attempt has a budget of steps, and may be troubled."""

    def __init__(self, *attempts):
        self.attempts, self.calls = list(attempts), []

    def start(self):
        self.budget, self.troubled = self.attempts.pop(0)
        self.steps = 0
        self.calls.append("start")
        return self._draws()

    def next_batch(self, draws):
        return min(self.budget - self.steps, 1)

    def extend(self, steps):
        self.steps += steps
        self.calls.append("extend")
        return self._draws()

    def evidence(self, draws):
        return None

    @property
    def can_start_afresh(self):
        return bool(self.attempts)

    def is_troubled(self, draws):
        return self.troubled

    def _draws(self):
        effective = np.array([300.0 * (self.steps + 1)])
        return Draws(np.empty(0), np.empty(0), Mixing(effective, effective, np.ones(1)), {}, "")


@pytest.mark.parametrize(
    ("attempts", "calls", "effective"),
    [
        ([(9, False), (9, False)], "start extend extend extend", 1200),
        ([(1, False)], "start extend", 600),
        ([(1, False), (9, False)], "start extend start extend extend extend", 1200),
        ([(9, True), (9, True)], "start start extend extend extend", 1200),
    ],
    ids=["enough", "budget spent", "afresh when spent", "afresh when troubled"],
)
def test_it_extends_until_enough(attempts, calls, effective):
    sampler = Scripted(*attempts)
    assert sample_until_enough(sampler).mixing.effective[0] == effective
    assert " ".join(sampler.calls) == calls
