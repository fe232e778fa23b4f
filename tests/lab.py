"""Simulated experiments, from which the tables of lab_tables.py are made."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

DOSES = [0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
SUBSTRATE = [0.5, 1, 2, 4, 8, 16, 32]
HOURS = list(range(0, 25, 2))


class Lab:
    """A table that starts with a row for each combination of the settings."""

    def __init__(self, settings, seed):
        self.random = np.random.default_rng(seed)
        columns = zip(*product(*settings.values()), strict=True)
        self.columns = {header: np.array(cells) for header, cells in zip(settings, columns, strict=True)}
        self.size = len(next(iter(self.columns.values())))

    def __getitem__(self, header):
        return self.columns[header]

    def noise(self, sd, *headers):
        """For each row, or else for each combination of these columns."""
        if not headers:
            return self.random.normal(0, sd, self.size)
        serial = self.serial(*headers)
        return self.random.normal(0, sd, serial.max())[serial - 1]

    def serial(self, *headers):
        seen = {}
        return np.array(
            [seen.setdefault(key, len(seen) + 1) for key in zip(*map(self.__getitem__, headers), strict=True)]
        )

    def is_(self, header, level):
        return self[header] == level

    @property
    def row(self):
        return np.arange(1, self.size + 1)


@dataclass(frozen=True)
class Case:
    template: str
    settings: dict
    derive: Callable  # the other columns, from the Lab
    order: str  # of the headers, separated by commas
    expected: str  # the headers that the draft should declare, in its order
    indices: tuple = ()  # of the tiers of its hierarchy

    def table(self, seed=0):
        lab = Lab(self.settings, seed)
        columns = lab.columns | self.derive(lab)
        return {header: columns[header] for header in self.order.split(",")}


def hill(lab, dose, ec50):
    return 5 + 95 / (1 + (lab[dose] / ec50) ** 1.2) + lab.noise(4)


def two_drugs(lab, drug="Drug", dose="Dose"):
    return hill(lab, dose, np.where(lab[drug] == lab[drug][0], 0.5, 4))


def enzyme(lab, substrate, km=4.0, vmax=100.0):
    return vmax * lab[substrate] / (km + lab[substrate]) + lab.noise(3)


def growth(lab, time, rate=0.5, midpoint=10):
    return 0.05 + 1.1 / (1 + np.exp(-rate * (lab[time] - midpoint))) + lab.noise(0.02)


def noisy_line(lab, x, dx, y, dy, slope=2):
    truth = 5 + lab.noise(3)
    errors = {dx: lab.random.uniform(0.5, 1, lab.size), dy: lab.random.uniform(0.5, 1, lab.size)}
    return errors | {x: truth + errors[dx] * lab.noise(1), y: 1 + slope * truth + errors[dy] * lab.noise(1)}


def named(prefix, numbers):
    return np.array([f"{prefix}{number}" for number in numbers])
