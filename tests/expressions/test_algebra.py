import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from chalkfit.expressions import call, constant, derivative, evaluate, symbol, walk
from chalkfit.expressions.intervals import interval

X, Y = symbol("x"), symbol("y")


def test_equal_expressions_are_one_object():
    assert (X + 1) * Y is (X + 1.0) * Y
    assert X + Y is not Y + X


def test_a_branch_that_is_not_taken_may_be_undefined():
    expr = call("ifelse", X > 0, call("sqrt", X), 2 * X)
    assert evaluate(derivative(expr, X), {X: [-1, 4]}).tolist() == [2, 0.25]


def test_the_complement_of_a_logistic_keeps_its_digits():
    expr = call("log", 1 - call("inv_logit", X))
    assert evaluate(expr, {X: 80}) == pytest.approx(special.log_expit(-80))


expressions = st.recursive(
    st.sampled_from([X, Y, constant(2), constant(-0.5), constant(3)]),
    lambda inner: st.one_of(
        st.builds(call, st.sampled_from(["+", "-", "*", "/", "^", "min", "max", "<", ">=", "and", "or"]), inner, inner),
        st.builds(call, st.sampled_from(["exp", "log", "sqrt", "abs", "neg", "inv_logit", "tanh", "not"]), inner),
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(expressions, st.sampled_from([(-2, 3), (0.5, 2), (-3, -1), (0, 1)]))
def test_intervals_hold_every_value(expr, ends):
    lower, upper = interval(expr, lambda leaf: ends)
    values = np.atleast_1d(
        evaluate(expr, dict(zip((X, Y), np.random.default_rng(0).uniform(*ends, (2, 200)), strict=True)))
    )
    inputs_defined = all(
        np.isfinite(evaluate(part, {X: np.linspace(*ends, 50)[1:-1], Y: np.linspace(*ends, 48)[:, None]})).all()
        for part in walk(expr)
    )
    if inputs_defined:
        slack = 1e-12 * np.abs(values) + 1e-290
        assert ((values >= lower - slack) & (values <= upper + slack)).all()
