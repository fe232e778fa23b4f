"""Curves with known truth, to be found from wide boxes without starting values."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize


@dataclass(frozen=True)
class Curve:
    formula: str  # of x, b1, b2 and so on
    truth: list[float]
    boxes: list[tuple[float, float]]  # of each parameter's Uniform prior
    x: np.ndarray
    noise: float
    seed: int = 1  # of the noise

    def at(self, parameters):
        names = {f"b{n}": value for n, value in enumerate(parameters, start=1)}
        return eval(self.formula.replace("^", "**"), {"x": self.x, "exp": np.exp, "sin": np.sin, **names})

    @property
    def y(self):
        return self.at(self.truth) + np.random.default_rng(self.seed).normal(0, self.noise, len(self.x))

    @property
    def model(self):
        priors = "".join(f"b{n} ~ Uniform({low}, {high})\n" for n, (low, high) in enumerate(self.boxes, start=1))
        return f"data x, y\n{priors}s ~ Flat()\ny ~ Normal({self.formula}, s)"

    def scatter_at(self, parameters):
        """The root mean square of the residuals."""
        return np.sqrt(np.mean((self.at(parameters) - self.y) ** 2))

    def least_scatter(self):
        """That of the best fit, which SciPy reaches by starting at the truth."""
        y = self.y
        best = optimize.least_squares(
            lambda parameters: self.at(parameters) - y,
            self.truth,
            bounds=np.transpose(self.boxes),
            x_scale=np.abs(self.truth),
            xtol=1e-14,
            ftol=1e-14,
            gtol=None,
        )
        return self.scatter_at(best.x)


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def dose_response(rng):
    midpoint = log_uniform(rng, 1e-3, 100)
    truth = [rng.uniform(2, 20), rng.uniform(60, 120), midpoint, rng.uniform(0.7, 3)]
    doses = np.repeat(midpoint * rng.uniform(0.4, 2.5) * np.geomspace(0.01, 100, 12), 2)
    return "b1 + b2 / (1 + (x / b3)^b4)", truth, [(-500, 500), (0, 1000), (0, 1e4), (0, 20)], doses, 3


def two_decays(rng):
    slow = log_uniform(rng, 0.003, 0.3)
    truth = [rng.uniform(0.2, 1), rng.uniform(1, 3), rng.uniform(1, 3), slow, slow * rng.uniform(3, 10)]
    boxes = [(0, 100), (0, 300), (0, 300), (0, 10), (0, 30)]
    return "b1 + b2 * exp(-b4 * x) + b3 * exp(-b5 * x)", truth, boxes, np.linspace(0, 4 / slow, 60), 0.005


def two_bands(rng):
    first, second = rng.uniform(420, 520), rng.uniform(560, 680)
    truth = [rng.uniform(10, 40), first, rng.uniform(3, 15), rng.uniform(10, 40), second, rng.uniform(3, 15)]
    formula = "b1 * exp(-((x - b2) / b3)^2) + b4 * exp(-((x - b5) / b6)^2)"
    return formula, truth, [(0, 300), (0, 2000), (0, 100)] * 2, np.arange(400, 700.0, 2), 1


def three_bands(rng):
    truth = []
    for middle in (450, 550, 650):
        truth += [rng.uniform(8, 40), middle + rng.uniform(-35, 35), rng.uniform(2, 12)]
    formula = "b1 * exp(-((x - b2) / b3)^2) + b4 * exp(-((x - b5) / b6)^2) + b7 * exp(-((x - b8) / b9)^2)"
    return formula, truth, [(0, 300), (0, 2000), (0, 100)] * 3, np.arange(400, 700.0, 2), 1


def two_waves(rng):
    truth = []
    for lowest in (1, 7):
        truth += [rng.uniform(1, 3), lowest + rng.uniform(0, 5), rng.uniform(0.5, 5.5)]
    boxes = [(0, 10), (0, 30), (0, 6.3)] * 2
    return "b1 * sin(b2 * x + b3) + b4 * sin(b5 * x + b6)", truth, boxes, rng.uniform(0, 20, 80), 0.4


def damped_wave(rng):
    truth = [rng.uniform(1, 4), rng.uniform(0.03, 0.2), rng.uniform(1, 12), rng.uniform(0.5, 5.5)]
    boxes = [(0, 30), (0, 5), (0, 30), (0, 6.3)]
    return "b1 * exp(-b2 * x) * sin(b3 * x + b4)", truth, boxes, rng.uniform(0, 20, 80), 0.15


def growth(rng):
    midpoint = log_uniform(rng, 5, 500)
    truth = [rng.uniform(0.05, 0.2), rng.uniform(0.5, 2), midpoint, rng.uniform(4, 15) / midpoint]
    times = np.linspace(0, midpoint * rng.uniform(1.6, 3), 40)
    return "b1 + b2 / (1 + exp(-b4 * (x - b3)))", truth, [(0, 50), (0, 100), (0, 5000), (0, 50)], times, 0.02


def substrate_inhibition(rng):
    half = log_uniform(rng, 0.01, 10)
    truth = [log_uniform(rng, 1, 100), half, half * rng.uniform(3, 30)]
    substrate = half * np.geomspace(0.05, 200, 20)
    return "b1 * x / (b2 + x + x^2 / b3)", truth, [(0, 1e4), (0, 1e4), (0, 1e5)], substrate, 0.01 * truth[0]


def narrow_valley(rng):
    """The formula is that of NIST's MGH10. Its three parameters can nearly make up for each other."""
    truth = [log_uniform(rng, 1e-3, 1), rng.uniform(2000, 7000), rng.uniform(200, 400)]
    temperatures = np.linspace(20, 120, 20)
    least = truth[0] * np.exp(truth[1] / (120 + truth[2]))
    return "b1 * exp(b2 / (x + b3))", truth, [(0, 100), (0, 1e6), (0, 1e5)], temperatures, 1e-3 * least


def ratio_of_cubics(rng):
    """The formula is that of NIST's Hahn1. The boxes hold many curves with poles among the data."""
    truth = [*(rng.uniform(0.5, 2, 4) * [1, -1, 2, 1]), *(rng.uniform(0.7, 1.3, 3) * [-0.5, 0.6, 0.1])]
    boxes = [(0, 20), (-20, 0), (0, 40), (0, 20), (-5, 0), (0, 6), (0, 1)]
    formula = "(b1 + b2 * x + b3 * x^2 + b4 * x^3) / (1 + b5 * x + b6 * x^2 + b7 * x^3)"
    return formula, truth, boxes, np.linspace(-2, 10, 80), 0.01


KINDS = {
    kind.__name__: kind
    for kind in (
        *(dose_response, two_decays, two_bands, three_bands, two_waves, damped_wave),
        *(growth, substrate_inhibition, narrow_valley, ratio_of_cubics),
    )
}


def generated(kind, seed):
    """The seed draws the truth, the design and the noise."""
    return Curve(*KINDS[kind](np.random.default_rng([seed, 0])), seed=seed)
