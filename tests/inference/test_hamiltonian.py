"""Hamiltonian Monte Carlo, on closed forms that are declared to need solving."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from support import ERRORS, assert_matches, posterior_of

import chalkfit
from chalkfit.inference import policy
from chalkfit.inference.mode.gaussian import Curvature
from chalkfit.inference.policy import SamplerKind
from chalkfit.inference.samplers.hamiltonian.paths import Dynamics
from chalkfit.inference.samplers.hamiltonian.sampler import mixing_of_short_chains
from chalkfit.inference.samplers.hamiltonian.tuning import Tuning, refitted
from chalkfit.inference.samplers.mixing import EFFECTIVE_DRAWS, WORST_R_HAT, is_enough
from chalkfit.posterior import ModelPosterior
from chalkfit.posterior.of_model import posterior as of_model

ONE_WAY = "data y, g\nmu ~ Normal(0, 5)\ntau ~ HalfNormal(2)\na[g] ~ Normal(mu, tau)\ny ~ Normal(a[g], 1)"
NORMAL = "data y\na ~ Normal(0, 1)\ny ~ Normal(a, 1)"
# Whatever x is, v keeps its prior. No choice of coordinates knows of this funnel.
FUNNEL = "data y, g\nv ~ Normal(0, {spread})\nx[g] ~ Flat()\ny ~ Normal(x[g], exp(v / 2))"


def declare_solving(monkeypatch, cost):
    plain = of_model.structure_of
    monkeypatch.setattr(
        of_model, "structure_of", lambda *given: replace(plain(*given), solving_cost=cost, is_known_to_stan=False)
    )


def allow_gradients(monkeypatch, count):
    monkeypatch.setattr(policy, "share_of_gradient_budget", lambda _, calls, gradients: gradients / count)


@pytest.fixture
def only_chains(monkeypatch):
    monkeypatch.setattr(policy, "samplers_for", lambda _: [SamplerKind.HAMILTONIAN])


def test_a_large_hierarchy_against_its_marginal_likelihood(monkeypatch):
    declare_solving(monkeypatch, 1000)
    levels, rng = 64, np.random.default_rng(0)
    y = rng.normal(rng.normal(1, 1, levels), 1)
    fit = chalkfit.fit(ONE_WAY, {"y": y, "g": range(levels)})
    assert "Hamiltonian" in fit.description
    assert fit.checks["convergence"].status == "ok"
    assert fit.draws["tau"].shape == fit.sampler_statistics["diverging"].shape
    assert len(fit.draws["tau"]) == 4

    edges = np.linspace(0, 3, 151)
    taus = (edges[1:] + edges[:-1]) / 2
    joint = [stats.multivariate_normal(cov=25 + (tau**2 + 1) * np.eye(levels)).pdf(y) for tau in taus]
    joint *= stats.halfnorm.pdf(taus, scale=2)
    assert_matches(fit.estimates["tau"], stats.rv_histogram((joint, edges), density=False))
    assert fit.log_evidence == pytest.approx(np.log(joint.sum() * edges[1]), abs=ERRORS * fit.log_evidence_error)


def test_moves_with_halved_steps_keep_a_funnel_exact():
    posterior = posterior_of(FUNNEL.format(spread=2), y=[0, 0], g=[1, 2])
    chains, rng = 20_000, np.random.default_rng(0)
    v = rng.normal(0, 2, (chains, 1))
    dynamics = Dynamics(posterior, rng)
    states = dynamics.states_at(np.hstack([v, np.exp(v / 2) * rng.standard_normal((chains, 2))]))
    for _ in range(8):
        move = dynamics.move(states, np.eye(3), step_size=1.0, steps=2, most_halvings=3)
        states = move.states
    assert (move.statistics["step_size"] < 1).mean() > 0.2
    assert (states.points[:, 0] != v[:, 0]).mean() > 0.9
    for share in (0.025, 0.16, 0.5, 0.84, 0.975):
        below = (states.points[:, 0] < stats.norm.ppf(share, scale=2)).mean()
        assert below == pytest.approx(share, abs=ERRORS * np.sqrt(share * (1 - share) / chains))


@pytest.mark.usefixtures("only_chains")
def test_a_wall_only_rejects():
    fit = chalkfit.fit("data y\na ~ Normal(0, 1)\ny ~ Normal(1e-9 * sqrt(a + 0.3), 1)", {"y": [0]})
    assert fit.checks["convergence"].status == "ok"
    assert_matches(fit.estimates["a"], stats.truncnorm(-0.3, np.inf))


@pytest.mark.usefixtures("only_chains")
def test_mass_without_a_gradient_fails_the_check(monkeypatch):
    allow_gradients(monkeypatch, 10_000)
    whole = ModelPosterior.gradient

    def with_a_gap(self, points, jacobian=True):
        return np.where(points > 1, np.nan, whole(self, points, jacobian))

    monkeypatch.setattr(ModelPosterior, "gradient", with_a_gap)
    check = chalkfit.fit(NORMAL, {"y": [0]}, method="mcmc").checks["convergence"]
    assert check.status == "fail"
    assert "diverged" in check.message


@pytest.mark.usefixtures("only_chains")
def test_a_costly_funnel_fails_within_its_budget(monkeypatch):
    declare_solving(monkeypatch, 50_000)
    fit = chalkfit.fit(FUNNEL.format(spread=2), {"y": np.zeros(9), "g": range(9)})
    assert fit.checks["convergence"].status == "fail"
    assert fit.sampler_statistics["n_steps"].sum() < 60_000


@pytest.mark.usefixtures("only_chains")
def test_draws_that_are_asked_for_are_made_beyond_the_budget(monkeypatch):
    allow_gradients(monkeypatch, 3_000)
    fit = chalkfit.fit(NORMAL, {"y": [0]}, method="mcmc", draws=6_000)
    assert fit.draws["a"].size == 6_000
    assert_matches(fit.estimates["a"], stats.norm(0, np.sqrt(0.5)))


@pytest.mark.usefixtures("only_chains")
def test_a_budget_that_ends_in_the_warm_up_fails_the_check(monkeypatch):
    allow_gradients(monkeypatch, 10)
    assert chalkfit.fit(NORMAL, {"y": [0]}, method="mcmc").checks["convergence"].status == "fail"


def test_the_metric_of_a_gaussian_is_found_in_any_units():
    rng, units = np.random.default_rng(0), np.array([1e-12, 1, 1e9])
    covariance = np.array([[4, 1.8, 0], [1.8, 1, 0], [0, 0, 0.25]])
    standard = rng.multivariate_normal(np.zeros(3), covariance, 2_000)
    gradients = -standard @ np.linalg.inv(covariance) / units
    root = refitted(Tuning.first(np.diag(units), 32), standard * units, gradients).root / units[:, None]
    assert root @ root.T == pytest.approx(covariance, abs=0.05)


def short_chains():
    """Sixteen, of 20 quantities, that are together worth about 1,600 draws."""
    draws = np.random.default_rng(0).standard_normal((16, 100, 20))
    return draws.repeat(2, axis=1)


def test_short_chains_that_agree_are_enough():
    assert is_enough(mixing_of_short_chains(short_chains()))


@pytest.mark.parametrize("chain", [0, 7, 15])
def test_one_stuck_chain_among_many_is_seen(chain):
    values = short_chains()
    values[chain] = np.linspace(-2, 2, 20)
    mixing = mixing_of_short_chains(values)
    assert np.median(mixing.r_hat) > WORST_R_HAT
    assert np.median(mixing.effective) < EFFECTIVE_DRAWS


def test_a_drift_that_all_chains_share_is_seen():
    values = short_chains() + np.linspace(-0.5, 0.5, 200)[:, None]
    assert (mixing_of_short_chains(values).r_hat > WORST_R_HAT).all()


@pytest.mark.parametrize(
    ("levels", "is_covered", "expected"),
    [
        (2, True, ["LEARNT_PROPOSALS", "HAMILTONIAN", "POPULATION"]),
        (2, False, ["POPULATION", "HAMILTONIAN"]),
        (28, False, ["HAMILTONIAN", "POPULATION"]),
        (100, True, ["HAMILTONIAN"]),
    ],
)
def test_the_order_of_samplers_where_equations_are_solved(monkeypatch, levels, is_covered, expected):
    declare_solving(monkeypatch, 1000)
    task = SimpleNamespace(
        posterior=posterior_of(ONE_WAY, y=np.zeros(levels), g=range(levels)),
        search=SimpleNamespace(best=SimpleNamespace(curvature=Curvature.HESSIAN)),
        is_covered=is_covered,
        survey=SimpleNamespace(modes=1, failure=None),
    )
    assert [kind.name for kind in policy.samplers_for(task)] == expected


def test_a_population_counts_the_cost_of_solving(monkeypatch):
    declare_solving(monkeypatch, 1_000_000)
    posterior = posterior_of(NORMAL, y=[0])
    assert policy.population_budget(posterior) < 5_000
    assert not policy.can_be_explored(posterior)
