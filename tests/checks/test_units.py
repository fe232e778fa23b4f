"""Two sizes of one kind of unit are told, wherever they meet. A conversion, or any doubt, silences the check."""

import numpy as np
import pytest

import chalkfit
from chalkfit.tables.unit_sizes import are_same_unit, size_of
from chalkfit.tables.units import with_unit

X = np.array([0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16])
Y = 1 / (1 + X / 3) + np.random.default_rng(0).normal(0, 0.01, len(X))


def units_check(header, x, parameter, curve, more=""):
    model = (
        f'data x = "{header}" {x}\ndata y\nK ~ LogNormal(0.001 to 10000) {parameter}\n{more}\ny ~ Normal({curve}, 0.1)'
    )
    return chalkfit.fit(model, {header: X, "y": Y}, method="map").checks.get("units")


@pytest.mark.parametrize(
    ("header", "x", "parameter", "curve", "factor"),
    [
        ("Conc [µM]", 'unit "nM"', 'unit "nM"', "1 / (1 + x / K)", 1000),
        ("Conc [µM]", 'unit "µM"', 'unit "nM"', "1 / (1 + x / K)", 1000),
        ("conc_uM", "", 'unit "nM"', "1 / (1 + (x / K)^1.1)", 1000**1.1),
        ("Conc (mM)", "", 'unit "nmol/L"', "K / (K + x)", 1e6),
        ("Conc (ng/ml)", "", 'unit "pg/mL"', "inv_logit(log(K) - log(x))", 1000),
        ("Conc (cells/µL)", "", 'unit "cells/mL"', "K^K / (K^K + x^K)", 1000),
        ("Time (min)", "", 'unit "1/h"', "exp(-K * x)", 60),
        ("Time (s)", "", 'unit "ms"', "exp(-x / K)", 1000),
        ("Time (days)", "", 'unit "hr"', "max(x, K) / 16", 24),
    ],
)
def test_a_clash_is_told_with_its_factor(header, x, parameter, curve, factor):
    check = units_check(header, x, parameter, curve)
    assert check.status == "warn"
    assert check.figures["factor"] == pytest.approx(factor)
    assert len(set(check.figures["units"].values())) == 2


@pytest.mark.parametrize(
    ("header", "x", "parameter", "curve"),
    [
        ("Conc (uM)", 'unit "µM"', 'unit "μmol/l"', "1 / (1 + x / K)"),
        ("Conc (µM)", "", 'unit "nM"', "1 / (1 + 1000 * x / K)"),
        ("Conc (µM)", "", "", "1 / (1 + x / K)"),
        ("Conc (µg/mL)", "", 'unit "mg/L"', "K / (K + x)"),
        ("Dose (mg/kg)", "", 'unit "mg/kg"', "1 / (1 + (x / K)^K)"),
        ("Dose (mg/kg)", "", "", "K / (1 + x)"),
        ("Time (min)", "", 'unit "1/h"', "exp(-K * x / 60)"),
        ("Time (m)", 'unit "min"', 'unit "min^-1"', "exp(-K * x)"),
        ("Time (s)", "", 'unit "Hz"', "exp(-K * x)"),
        ("Heat (J/mol K)", "", 'unit "kJ/mol K"', "K / (K + x)"),
        ("OD (600 nm)", "", 'unit "µm"', "K / (K + x)"),
    ],
)
def test_no_false_alarm(header, x, parameter, curve):
    assert units_check(header, x, parameter, curve) is None


@pytest.mark.parametrize(("unit", "is_told"), [("1/h", True), ("1/min", False)])
def test_a_rate_is_held_against_the_time(unit, is_told):
    check = units_check("Time (min)", "", f'unit "{unit}"', "A", more="dA/dx = -K * A\nA(0) = 1")
    assert bool(check) is is_told


def test_a_dose_for_each_kilogram_is_meant():
    model = """data dose = "Dose (mg)", weight = "Weight (kg)", y
    n ~ LogNormal(0.5 to 2)
    y ~ Normal(1 / (1 + (dose / weight)^n) * (dose / weight < 4), 0.5)"""
    assert "units" not in chalkfit.fit(model, {"Dose (mg)": X, "Weight (kg)": X * 0 + 3, "y": Y}, method="map").checks


def test_units_that_cancel_are_not_named():
    more = 'half ~ LogNormal(1 to 100) unit "µM"'
    check = units_check("Conc (µM)", "", 'unit "mM"', "x / (K * (1 + x / half) + x)", more)
    assert check.figures["units"] == {"K": "mM", '"Conc (µM)"': "µM"}


@pytest.mark.parametrize(
    ("number", "is_told"),
    [("1", True), ("ln(2)", True), ("0.693", True), ("2 * pi", True), ("60", False), ("60 * ln(2)", False)],
)
def test_a_derived_quantity_is_held_against_its_formula(number, is_told):
    check = units_check("Time (h)", "", 'unit "1/h"', "exp(-K * x)", more=f'lasts = {number} / K unit "min"')
    assert check.figures["units"] == {"K": "1/h", "lasts": "min"} if is_told else check is None


@pytest.mark.parametrize(
    ("priors", "likelihood"),
    [
        ('a ~ Normal(0, 9) unit "mg"\nb ~ HalfNormal(9)', "Normal(a, b)"),
        ('a ~ Normal(0, 9) unit "g"\nb ~ HalfNormal(9) unit "mg"', "Normal(a, b)"),
        ('a ~ LogNormal(0, 2) unit "kg"\nb ~ HalfNormal(9)', "LogNormal(log(a), b)"),
        ('a ~ LogNormal(0, 2) unit "kg"\nb ~ HalfNormal(9)', "Weibull(b, a)"),
    ],
)
def test_a_response_is_held_against_its_family(priors, likelihood):
    fit = chalkfit.fit(f'data y = "Mass (g)"\n{priors}\ny ~ {likelihood}', {"Mass (g)": X}, method="map")
    assert fit.checks["units"].figures["factor"] == pytest.approx(1000)
    assert "can be trusted" not in fit.verdict


@pytest.mark.parametrize(
    ("first", "second", "are_same"),
    [
        ("h", "hr", True),
        ("uL", "µl", True),
        ("uT", "μT", True),
        ("ug/ml.min", "µg/mL.min", True),
        ("mm^3", "µL", True),
        ("M⁻¹ s⁻¹", "L/mol/s", True),
        ("° C", "°C", True),
        ("mM", "mm", False),
        ("min", "h", False),
        ("°C", "°F", False),
    ],
)
def test_spellings(first, second, are_same):
    assert are_same_unit(first, second) is are_same


def test_what_is_no_unit_has_no_size():
    assert [size_of(text) for text in ("", "600 nm", "mg/(L h)", "a.u.")] == [None] * 4


def test_a_label_holds_its_unit_once():
    assert with_unit("Std (ng/ml)", "ng/mL") == "Std (ng/ml)"
    assert with_unit("time", "m") == "time (m)"
