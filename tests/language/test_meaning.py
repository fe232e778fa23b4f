import math

import pytest

from chalkfit.language import parse_model


def value(expression, definitions=""):
    return parse_model(f"{definitions}\nanswer = {expression}").definitions["answer"].expr.value


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1/3", 1 / 3),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2**-1", 0.5),
        ("8 / 4 / 2", 1),
        ("2 - 3 - 4", -5),
        ("1 < 2 < 2", 0),
        ("not 1 > 2 and 2 > 1 or False", 1),
        ("ln(exp(2)) + log(exp(1))", 3),
        ("log10(1e3) * log2(8)", 9),
        ("cbrt(-8)", -2),
        ("max(1, 5, 3) + min(2, -1)", 4),
        ("ifelse(1 == 2, 10, 20)", 20),
        ("inv_logit(logit(0.3))", 0.3),
        ("lgamma(5)", math.log(24)),
        ("erf(0.5)", math.erf(0.5)),
        ("4 * atan(1) - pi", 0),
        ("3 × 2 − .5e1", 1),
        ("(1 +  # a comment (with a bracket\n 2)", 3),
    ],
)
def test_arithmetic(expression, expected):
    assert value(expression) == pytest.approx(expected)


def test_functions_have_their_own_arguments_and_any_order():
    assert value("outer(2) + x", "outer(x) = inner(x + 1, x)\ninner(a, x) = a * 10 + x + k\nx = 1000\nk = 100") == 1132


@pytest.mark.parametrize(
    "name", ["φ", "σ₀", "gamma", "lambda", "target", "lower", "start", "unit", "to", "data", "log"]
)
def test_any_word_is_a_name(name):
    model = parse_model(f'data y\n{name} ~ Normal(0, 1) start 2 unit "#µm"\ny ~ Normal({name}, 1)')
    assert (model.parameters[name].start, model.parameters[name].unit) == (2, "#µm")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_line_ends_and_typographic_quotes(line_end):
    model = parse_model(line_end.join(["data t = “time (s)”, y", "", "a ~ Normal(0,", " 1)", "y ~ Normal(a, 1)"]))
    assert [column.header for column in model.columns.values()] == ["time (s)", "y"]


@pytest.mark.parametrize(
    ("written", "arguments"),
    [
        ("Gamma(shape=2, scale=0.1)", (2, 10)),
        ("Gamma(2, scale=0.1)", (2, 10)),
        ("Gamma(rate=10, shape=2)", (2, 10)),
        ("Gamma(mean=6, sd=3)", (4, 2 / 3)),
        ("Exponential(mean=20)", (0.05,)),
        ("LogNorm(median=20, sigma=0.75)", (math.log(20), 0.75)),
        ("HalfNorm(0, 10)", (10,)),
        ("Normal(-1 to 1, mass=0.6826894921370859)", (0, 1)),
        ("Uniform(2 to 5)", (2, 5)),
        ("StudentT(1, 1 to 5, mass=0.5)", (1, 3, 2)),
        ("HalfStudentT(0 to 3, nu=1, mass=0.5)", (1, 3)),
    ],
)
def test_forms_of_arguments(written, arguments):
    assert [arg.value for arg in parse_model(f"x ~ {written}").parameters["x"].prior.args] == pytest.approx(arguments)


def test_only_definitions_free_of_rows_are_derived():
    model = parse_model(
        "data x, g\na[g] ~ Normal(0, 1)\nb ~ Normal(0, 1)\nfixed = 2\ncurve = b * x\nown = a[g] + 1\n"
        'twice = 2 * b\nlevel[g] = a[g] + b\ngap = a["B"] - a["A"]'
    )
    assert {definition.name for definition in model.derived} == {"twice", "level", "gap"}


def test_a_parameter_is_truncated_to_the_domain_of_its_argument():
    model = parse_model("data y\ns ~ Normal(5, 5)\nm ~ Normal(1, 1)\ny ~ Gamma(mean=m, sd=s)")
    assert [parameter.lower.value for parameter in model.parameters.values()] == [0, 0]
    assert any("s > 0" in note for note in model.notes)
