"""Hamiltonian Monte Carlo beside NUTS, on simulated oral doses in closed form; and its verdicts in funnels.

python benchmarks/hamiltonian.py [--seeds 3]
"""

import argparse
import time
from unittest.mock import patch

import numpy as np
from scipy import stats

import chalkfit
from chalkfit.inference import policy
from chalkfit.inference.policy import SamplerKind
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS

ORAL = """
data subject, t, y
ka0 ~ Normal(0.5, 0.5)
ke0 ~ Normal(-2.5, 0.5)
V0 ~ Normal(-0.5, 0.5)
s_ka ~ HalfNormal(0.5)
s_ke ~ HalfNormal(0.5)
s_V ~ HalfNormal(0.5)
sigma ~ HalfNormal(1)
ka[subject] ~ LogNormal(ka0, s_ka)
ke[subject] ~ LogNormal(ke0, s_ke)
V[subject] ~ LogNormal(V0, s_V)
height = 4 * ka[subject] / V[subject] / (ka[subject] - ke[subject])
y ~ Normal(height * (exp(-ke[subject] * t) - exp(-ka[subject] * t)), sigma)
"""
TIMES = [0.25, 0.5, 1, 2, 5, 10, 24]
# Whatever x is, v keeps its prior.
FUNNEL = "data y, g\nv ~ Normal(0, {spread})\nx[g] ~ Flat()\ny ~ Normal(x[g], exp(v / 2))"
SHARES = np.array([0.025, 0.16, 0.5, 0.84, 0.975])


def fit_by(kind, model, data, seed):
    with patch.object(policy, "samplers_for", lambda _: [kind]):
        return chalkfit.fit(model, data, seed=seed, draws=2_000)


def oral_doses(subjects):
    rng = np.random.default_rng(0)
    subject, t = np.repeat(np.arange(subjects), len(TIMES)), np.tile(TIMES, subjects)
    ka, ke, volume = rng.lognormal([0.4, -2.5, -0.7], [0.5, 0.25, 0.2], (subjects, 3))[subject].T
    curve = 4 * ka / volume / (ka - ke) * (np.exp(-ke * t) - np.exp(-ka * t))
    return {"subject": subject, "t": t, "y": rng.normal(curve, 0.6)}


def beside_nuts(subjects, seeds):
    for kind in (SamplerKind.CAREFUL_NUTS, SamplerKind.HAMILTONIAN):
        began = time.process_time()
        fits = [fit_by(kind, ORAL, oral_doses(subjects), seed) for seed in range(seeds)]
        seconds = (time.process_time() - began) / seeds
        steps = sum(fit.sampler_statistics["n_steps"].sum() for fit in fits)
        effective = sum(min(estimate.ess for estimate in fit.estimates.values()) for fit in fits)
        print(f"{subjects} subjects, {kind.name}: {steps / effective:.0f} steps an effective draw, {seconds:.1f} s")


def in_a_funnel(spread, levels, seeds):
    model, data = FUNNEL.format(spread=spread), {"y": np.zeros(levels), "g": range(levels)}
    fits = [fit_by(SamplerKind.HAMILTONIAN, model, data, seed) for seed in range(seeds)]
    passed = [fit.draws["v"].ravel() for fit in fits if fit.checks["convergence"].status != "fail"]
    below = np.array([(v[:, None] < stats.norm.ppf(SHARES, scale=spread)).mean(axis=0) for v in passed])
    errors = np.abs(below.reshape(-1, len(SHARES)) - SHARES) / np.sqrt(SHARES * (1 - SHARES) / EFFECTIVE_DRAWS)
    worst = errors.max(initial=0)
    print(f"Funnel of spread {spread}, {levels} levels: {len(passed)} of {seeds} pass, at most {worst:.1f} errors off")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = parser.parse_args().seeds
    for subjects in (12, 40, 200):
        beside_nuts(subjects, seeds)
    for spread, levels in ((1, 9), (2, 2), (2, 9)):
        in_a_funnel(spread, levels, seeds)
