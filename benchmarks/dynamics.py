"""Fits of differential equations, as whole processes, interleaved. All data are simulated. Needs Linux.

python benchmarks/dynamics.py [--rounds 3] [predators] [linear] [trajectories]
"""

import argparse
import csv
import json
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from processes import measure
from scipy.integrate import solve_ivp

CHALKFIT = Path(sys.executable).with_name("chalkfit")

PREDATORS = """
data t, hare, lynx
alpha ~ Normal(1, 0.5) where alpha > 0
beta ~ Normal(0.05, 0.05) where beta > 0
gamma ~ Normal(1, 0.5) where gamma > 0
delta ~ Normal(0.05, 0.05) where delta > 0
H0 ~ LogNormal(log(10), 1)
L0 ~ LogNormal(log(10), 1)
s_hare ~ LogNormal(-1, 1)
s_lynx ~ LogNormal(-1, 1)
dH/dt = (alpha - beta * L) * H
dL/dt = (delta * H - gamma) * L
H(0) = H0
L(0) = L0
hare ~ LogNormal(log(H), s_hare)
lynx ~ LogNormal(log(L), s_lynx)
"""
PREDATORS_IN_STAN = """
functions {
  vector rates(real t, vector z, real alpha, real beta, real gamma, real delta) {
    return [(alpha - beta * z[2]) * z[1], (delta * z[1] - gamma) * z[2]]';
  }
}
data { int N; array[N] real t; vector[N] hare; vector[N] lynx; }
parameters { real<lower=0> alpha, beta, gamma, delta, H0, L0, s_hare, s_lynx; }
model {
  array[N - 1] vector[2] z = ode_rk45(rates, [H0, L0]', 0, t[2:N], alpha, beta, gamma, delta);
  [alpha, gamma] ~ normal(1, 0.5);
  [beta, delta] ~ normal(0.05, 0.05);
  [H0, L0] ~ lognormal(log(10), 1);
  [s_hare, s_lynx] ~ lognormal(-1, 1);
  hare ~ lognormal(log(append_row(H0, to_vector(z[:, 1]))), s_hare);
  lynx ~ lognormal(log(append_row(L0, to_vector(z[:, 2]))), s_lynx);
}
"""
BARE_STANLI = """
import json, sys, stanli
model = stanli.Model(stan_code=open(sys.argv[1]).read(), data=json.load(open(sys.argv[2])))
print(model.sample(chains=4, seed=int(sys.argv[3]), refresh=0).summary())
"""

POOLED = """
data t, dose, conc
ka ~ LogNormal(0.5 to 5)
ke ~ LogNormal(0.02 to 0.2)
V ~ LogNormal(0.1 to 2)
sigma ~ HalfNormal(2)
"""
HIERARCHY = """
data id, t, dose, conc
ka0 ~ Normal(0.5, 0.5)
V0 ~ Normal(-0.7, 0.5)
s_ka ~ HalfNormal(0.5)
s_V ~ HalfNormal(0.5)
ke ~ LogNormal(0.02 to 0.2)
sigma ~ HalfNormal(2)
kas[id] ~ LogNormal(ka0, s_ka)
Vs[id] ~ LogNormal(V0, s_V)
ka = kas[id]
V = Vs[id]
"""
AS_EQUATIONS = "dgut/dt = -ka * gut\ndC/dt = ka * gut / V - ke * C\ngut(0) = dose\nC(0) = 0\nconc ~ Normal(C, sigma)\n"
AS_FORMULA = "conc ~ Normal(dose / V * ka / (ka - ke) * (exp(-ke * t) - exp(-ka * t)), sigma)\n"
TIMES = np.array([0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24])


def predators(rng):
    def rates(_, z):
        return [(0.55 - 0.028 * z[1]) * z[0], (0.024 * z[0] - 0.8) * z[1]]

    times = np.arange(21.0)
    true = solve_ivp(rates, (0, 20), [34, 6], t_eval=times, rtol=1e-10).y
    hare, lynx = true * np.exp(0.25 * rng.standard_normal(true.shape))
    return {"t": times, "hare": hare, "lynx": lynx}


def oral(rng, subjects, spread):
    """Each subject has a dose of its own, and so a trajectory."""
    ka, volume = np.exp(rng.normal([[0.5], [-0.7]], spread, (2, subjects)))[:, :, None]
    dose = rng.uniform(3, 6, (subjects, 1))
    true = dose / volume * ka / (ka - 0.08) * (np.exp(-0.08 * TIMES) - np.exp(-ka * TIMES))
    columns = np.broadcast_arrays(np.arange(subjects)[:, None], TIMES, dose, rng.normal(true, 0.5))
    return dict(zip(("id", "t", "dose", "conc"), map(np.ravel, columns), strict=True))


class Files:
    def __init__(self, folder):
        self._folder, self._count = Path(folder), 0

    def text(self, suffix, text):
        self._count += 1
        path = self._folder / f"{self._count}{suffix}"
        path.write_text(text)
        return path

    def fit(self, model, columns):
        """The command."""
        data = self.text(".csv", "")
        with data.open("w", newline="") as file:
            csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
        return [CHALKFIT, "fit", self.text(".model", model), data]


def commands_for(study, files):
    """By name. In each, the word SEED stands for the round."""
    rng = np.random.default_rng(1)
    if study == "predators":
        columns = predators(rng)
        data = files.text(".json", json.dumps({"N": 21} | {name: list(cells) for name, cells in columns.items()}))
        return {
            "chalkfit": [*files.fit(PREDATORS, columns), "--seed", "SEED"],
            "bare stanli": [sys.executable, "-c", BARE_STANLI, files.text(".stan", PREDATORS_IN_STAN), data, "SEED"],
        }
    if study == "linear":
        designs = {"1 subject": (POOLED, oral(rng, 1, 0)), "12 subjects": (HIERARCHY, oral(rng, 12, 0.3))}
        designs["60 subjects"] = HIERARCHY, oral(rng, 60, 0.3)
        return {
            f"{name}, {form}": [*files.fit(head + curve, columns), "--seed", "SEED"]
            for name, (head, columns) in designs.items()
            for form, curve in (("equations", AS_EQUATIONS), ("formula", AS_FORMULA))
        }
    return {
        f"{count:,} doses": files.fit(POOLED + AS_EQUATIONS, oral(rng, count, 0)) for count in (10, 100, 1000, 10_000)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["predators", "linear", "trajectories"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for study in options.studies:
            commands = commands_for(study, Files(folder))
            rounds = [
                [measure([seed if word == "SEED" else word for word in command]) for command in commands.values()]
                for seed in range(1, options.rounds + 1)
            ]
            for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
                seconds, megabytes = zip(*runs, strict=True)
                spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
                print(f"{name:26}{statistics.median(seconds):7.2f} s  ({spread})  {max(megabytes):5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
