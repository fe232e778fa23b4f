"""States and roots of a model at given values of its parameters, with their derivatives."""

import numpy as np

from chalkfit.binding import bind
from chalkfit.binding.leaves import SlotLeaf, at_points
from chalkfit.expressions import Program, add_up, derivative, leaves
from chalkfit.language import parse_model
from chalkfit.tables import table_of


class Solved:
    """The text needs no data line, priors or likelihood: `parameters` have flat priors, and `columns` are declared."""

    def __init__(self, text, parameters, **columns):
        priors = "".join(f"{name} ~ Flat()\n" for name in parameters)
        self.bound = bind(parse_model(f"data {', '.join(columns)}\n{priors}{text}"), table_of(columns))
        self.point = np.zeros((1, self.bound.layout.dimension))
        for name, value in parameters.items():
            self.point[0, self.bound.layout.positions[name.partition("[")[0]]] = value

    def expr(self, name):
        model = self.bound.model
        written = (model.states.get(name) or model.definitions[name]).expr
        return self.bound.binder.bind([written], self.bound.layout.rows)[0]

    def __call__(self, name, by=None):
        """On every row: the value or, `by` a parameter, the derivative."""
        expr = self.expr(name)
        if by:
            expr = add_up(derivative(expr, leaf) for leaf in leaves(SlotLeaf, expr) if leaf.name == by)
        values = Program([expr]).run(at_points(self.point))[0]
        return np.broadcast_to(values, (1, len(self.bound.layout.rows)))[0]


def assert_close(found, truth, share=2e-5):
    """Within a share of the largest true value. The default is twenty steps' errors at the usual tolerance."""
    np.testing.assert_allclose(found, truth, rtol=0, atol=share * np.abs(truth).max())


def assert_follows(solved, name, formula, parameters, share=2e-5):
    """The value and every derivative are those of a formula of the parameters. Derivatives may err ten times more."""
    assert_close(solved(name), formula(**parameters), share)
    for by, value in parameters.items():
        step = 1e-6 * abs(value)
        above, below = (formula(**parameters | {by: value + sign * step}) for sign in (1, -1))
        np.testing.assert_allclose(
            value * solved(name, by),
            value * (above - below) / (2 * step),
            rtol=10 * share,
            atol=10 * share * np.abs(above).max(),
            err_msg=f"by {by}",
        )
