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
NORMAL, FLAT, JEFFREYS = FAMILIES["Normal"], FAMILIES["Flat"], FAMILIES["Jeffreys"]

_BY_ANY_NAME = {name: family for family in FAMILIES.values() for name in (family.name, *family.aliases)}


def find_family(name: str) -> Family | None:
    return _BY_ANY_NAME.get(name)
