"""The tubulin model and its data, as the benchmarks share them."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "examples" / "tubulin"
MODEL, DATA = FOLDER / "tubulin.model", FOLDER / "tubulin.csv"
HEADERS = ("Droplet Diameter (um)", "Spindle Length (um)")
STAN = """
data { int N; vector[N] d; vector[N] l; }
parameters { real<lower=0> phi; real<lower=0, upper=1> gamma; real<lower=0> sigma_0; }
model {
  phi ~ lognormal(log(20), 0.75);
  gamma ~ beta(2, 2);
  sigma_0 ~ gamma(2, 10);
  l ~ normal(gamma * d ./ cbrt(1 + (gamma * d / phi) ^ 3), sigma_0 * phi);
}
"""


def measurements():
    lines = [line for line in DATA.read_text(encoding="utf-8").splitlines() if line[:1].isdigit()]
    return np.loadtxt(lines, delimiter=",", unpack=True)


def simulated(rows):
    rng = np.random.default_rng(0)
    diameter = rng.uniform(30, 230, rows)
    return diameter, rng.normal(0.86 * diameter / np.cbrt(1 + (0.86 * diameter / 38.3) ** 3), 3.75)


def bare_stanli(diameter, length, fast_math=True, seed=1):
    """Samples at Stan's defaults, and returns the least number of effective draws."""
    import stanli

    model = stanli.Model(stan_code=STAN, data={"N": len(length), "d": diameter, "l": length}, fast_math=fast_math)
    summary = model.sample(seed=seed, refresh=0).summary()
    return min(summary.ess_bulk.min(), summary.ess_tail.min())


def least_effective(fit):
    return min(estimate.ess for estimate in fit.estimates.values() if estimate.ess)
