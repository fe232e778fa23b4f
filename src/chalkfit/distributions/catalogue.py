"""Every family, by name."""

from chalkfit.distributions import bounded, counts, halves, improper, positive, real
from chalkfit.distributions.family import Family
from chalkfit.distributions.guards import guarded

FAMILIES: dict[str, Family] = {
    family.name: guarded(family)
    for family in (
        real.NORMAL,
        real.STUDENT_T,
        real.CAUCHY,
        real.LAPLACE,
        real.LOGISTIC,
        positive.LOG_NORMAL,
        halves.HALF_NORMAL,
        halves.HALF_CAUCHY,
        halves.HALF_STUDENT_T,
        positive.EXPONENTIAL,
        positive.GAMMA,
        positive.INV_GAMMA,
        positive.WEIBULL,
        positive.PARETO,
        bounded.UNIFORM,
        bounded.LOG_UNIFORM,
        bounded.BETA,
        counts.BERNOULLI,
        counts.BINOMIAL,
        counts.BETA_BINOMIAL,
        counts.POISSON,
        counts.NEG_BINOMIAL,
        improper.FLAT,
        improper.JEFFREYS,
    )
}

# For code that means one family: `distribution.family is NORMAL`. Models hold these guarded records, not the bare ones.
NORMAL = FAMILIES["Normal"]
STUDENT_T = FAMILIES["StudentT"]
LOG_NORMAL = FAMILIES["LogNormal"]
EXPONENTIAL = FAMILIES["Exponential"]
GAMMA = FAMILIES["Gamma"]
WEIBULL = FAMILIES["Weibull"]
UNIFORM = FAMILIES["Uniform"]
BETA = FAMILIES["Beta"]
BERNOULLI = FAMILIES["Bernoulli"]
BINOMIAL = FAMILIES["Binomial"]
BETA_BINOMIAL = FAMILIES["BetaBinomial"]
POISSON = FAMILIES["Poisson"]
FLAT = FAMILIES["Flat"]
JEFFREYS = FAMILIES["Jeffreys"]

_BY_ANY_NAME = {name: family for family in FAMILIES.values() for name in (family.name, *family.aliases)}


def find_family(name: str) -> Family | None:
    return _BY_ANY_NAME.get(name)
