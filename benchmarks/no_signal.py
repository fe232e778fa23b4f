"""How often `identifiability` finds no signal: in blanks, where it should, and in faint signals, where it should not.

    python benchmarks/no_signal.py [REPEATS]

A signal's size is its root sum of squares about its mean, in units of the scatter.
"""

import sys

import numpy as np

import chalkfit

SIZES = (0, 3, 4, 6)
X = np.linspace(0, 24, 25)
NORMAL = "sigma ~ HalfNormal(0 to 5)\ny ~ Normal(mu, sigma)"
# The priors and the curve, and a true shape. Each baseline is 10.
CURVES = {
    "growth": (
        "K ~ LogNormal(0.5 to 200)\nr ~ LogNormal(0.05 to 5)\nm ~ Normal(0 to 30)\nmu = b + K * inv_logit(r * (x - m))",
        1 / (1 + np.exp(-0.6 * (X - 14))),
    ),
    "Hill": (
        "top ~ Normal(-50 to 100)\nEC50 ~ LogNormal(0.1 to 300)\nn ~ LogNormal(0.3 to 4)\n"
        "mu = b + (top - b) / (1 + (EC50 / x)^n)",
        X**2 / (X**2 + 64),
    ),
    "peak": (
        "h ~ Normal(-30 to 30)\nx0 ~ Uniform(0, 24)\nw ~ LogNormal(0.5 to 8)\nmu = b + h * exp(-((x - x0) / w)^2 / 2)",
        np.exp(-(((X - 10) / 2) ** 2) / 2),
    ),
    "decay": ("A ~ HalfNormal(0 to 50)\ntau ~ LogNormal(0.5 to 100)\nmu = b + A * exp(-x / tau)", np.exp(-X / 5)),
    "oscillation": (
        "a ~ Normal(-10 to 10)\nc ~ Normal(-10 to 10)\nP ~ LogNormal(4 to 30)\n"
        "mu = b + a * sin(2 * pi * x / P) + c * cos(2 * pi * x / P)",
        np.sin(2 * np.pi * X / 9),
    ),
}
CASES = [*((name, False) for name in CURVES), ("decay", True)]


def outcome(name, is_counts, size, seed):
    """Whether no signal was found, and how many messages there are to read."""
    curve, shape = CURVES[name]
    rng = np.random.default_rng([seed, size])
    scatter = np.sqrt(10) if is_counts else 1
    mean = 10 + size * scatter * shape / np.linalg.norm(shape - shape.mean())
    y = rng.poisson(mean) if is_counts else rng.normal(mean, scatter)
    text = f"data x, y\nb ~ LogNormal(1 to 100)\n{curve}\n{'y ~ Poisson(mu)' if is_counts else NORMAL}"
    fit = chalkfit.fit(text, {"x": X, "y": y})
    return fit.checks["identifiability"].figures.get("no_signal", False), len(fit.objections)


def main(repeats):
    print(f"No signal, of {repeats} fits, at the sizes {SIZES}; and the messages for a blank")
    for name, is_counts in CASES:
        found = np.array([[outcome(name, is_counts, size, seed) for seed in range(repeats)] for size in SIZES])
        label = f"{name}, counts" if is_counts else name
        print(f"{label:15}", *(f"{count:4}" for count in found[..., 0].sum(axis=1)), f"  {found[0, :, 1].mean():.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
