"""The tubulin fit as a script for one other tool: python peers.py stanli|stanli-fast|numpyro|pymc."""

import sys

import numpy as np
from tubulin_study import bare_stanli, measurements


def with_numpyro(diameter, length):
    import numpyro

    numpyro.set_host_device_count(4)
    import jax
    import numpyro.distributions as dist

    def model():
        phi = numpyro.sample("phi", dist.LogNormal(np.log(20), 0.75))
        gamma = numpyro.sample("gamma", dist.Beta(2, 2))
        sigma_0 = numpyro.sample("sigma_0", dist.Gamma(2, 10))
        mu = gamma * diameter / jax.numpy.cbrt(1 + (gamma * diameter / phi) ** 3)
        numpyro.sample("l", dist.Normal(mu, sigma_0 * phi), obs=length)

    nuts = numpyro.infer.NUTS(model)
    run = numpyro.infer.MCMC(nuts, num_warmup=1000, num_samples=1000, num_chains=4, progress_bar=False)
    run.run(jax.random.PRNGKey(1))
    run.print_summary()


def with_pymc(diameter, length):
    import pymc as pm

    with pm.Model():
        phi = pm.LogNormal("phi", np.log(20), 0.75)
        gamma = pm.Beta("gamma", 2, 2)
        sigma_0 = pm.Gamma("sigma_0", 2, 10)
        mu = gamma * diameter / (1 + (gamma * diameter / phi) ** 3) ** (1 / 3)
        pm.Normal("l", mu, sigma_0 * phi, observed=length)
        print(pm.stats.summary(pm.sample(1000, tune=1000, chains=4, nuts_sampler="nutpie", progressbar=False)))


TOOLS = {
    "stanli": lambda *data: print(bare_stanli(*data, fast_math=False)),
    "stanli-fast": lambda *data: print(bare_stanli(*data)),
    "numpyro": with_numpyro,
    "pymc": with_pymc,
}

if __name__ == "__main__":
    TOOLS[sys.argv[1]](*measurements())
