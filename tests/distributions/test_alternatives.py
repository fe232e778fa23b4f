"""Each named argument must be the property that its name says."""

import itertools

import numpy as np
import pytest
from distributions.family_table import reference
from scipy import special

from chalkfit.distributions import FAMILIES
from chalkfit.expressions import constant

FORMS = [
    pytest.param(family, form, id=f"{family.name}({','.join(argument.name for argument in form.arguments)})")
    for family in FAMILIES.values()
    for form in family.alternatives
]
POSITIONS = {"alpha": -2, "beta": -1, "df": 0, "loc": -2, "lower": 0, "low": 0, "upper": 1, "high": 1}


def measure(family, word):
    """What `word` is for the family's example, by SciPy."""
    args, names = family.example, [argument.name for argument in family.arguments]
    truth = reference(family.name, args)
    if word in names or word in POSITIONS:
        return args[names.index(word) if word in names else POSITIONS[word]]
    return {
        "mean": lambda: truth.mean(),
        "mu": lambda: truth.mean(),
        "lambda": lambda: truth.mean(),
        "median": lambda: truth.median(),
        "half_life": lambda: truth.median(),
        "sd": lambda: truth.std(),
        "variance": lambda: truth.var(),
        "precision": lambda: 1 / truth.var(),
        "scale": lambda: truth.kwds["scale"] if "rate" in names else args[-1],
        "concentration": lambda: args[-2] + args[-1],
        "p": lambda: truth.mean() / args[0],
        "log_odds": lambda: special.logit(args[-1]),
    }[word]()


def standard(form, values):
    return [constant(arg).value for arg in form.standard(*map(constant, values))]


def are_valid(arguments, values):
    return all(argument.domain.contains(value) for argument, value in zip(arguments, values, strict=True))


@pytest.mark.parametrize(("family", "form"), FORMS)
def test_a_named_form_gives_the_distribution_with_those_properties(family, form):
    values = [measure(family, argument.name) for argument in form.arguments]
    assert are_valid(form.arguments, values)
    assert standard(form, values) == pytest.approx(family.example)


@pytest.mark.parametrize(("family", "form"), FORMS)
def test_invalid_named_arguments_never_become_valid(family, form):
    trials = itertools.product([-3, -0.4, 0, 0.4, 1, 3, np.nan], repeat=len(form.arguments))
    for values in trials:
        assert are_valid(form.arguments, values) or not are_valid(family.arguments, standard(form, values)), values


@pytest.mark.parametrize(("name", "mean", "sd"), [("Beta", 0.5, 0.5), ("Beta", 0.1, 0.4), ("NegBinomial", 9, 3)])
def test_an_impossible_spread_is_invalid(name, mean, sd):
    family = FAMILIES[name]
    (form,) = (form for form in family.alternatives if form.arguments[-1].name == "sd")
    assert not are_valid(family.arguments, standard(form, (mean, sd)))


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_no_two_forms_have_the_same_names(family):
    forms = [frozenset(argument.name for argument in form.arguments) for form in (family, *family.alternatives)]
    assert len(set(forms)) == len(forms)
