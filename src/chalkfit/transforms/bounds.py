"""Stan's map from all real numbers onto a range: nothing, an exponential, or an inverse logit."""

from dataclasses import dataclass

from chalkfit.expressions import INFINITY, MINUS_INFINITY, ZERO, Expr, call, exp, log


@dataclass(frozen=True)
class Bounds:
    lower: Expr
    upper: Expr

    @property
    def sides(self) -> int:
        """How many of the two ends are bounds."""
        return (self.lower is not MINUS_INFINITY) + (self.upper is not INFINITY)

    def unbounded(self, value: Expr) -> Expr:
        lower, upper = self.lower, self.upper
        if self.sides == 2:
            return log(value - lower) - log(upper - value)
        if self.sides == 1:
            return log(value - lower if upper is INFINITY else upper - value)
        return value

    def bounded(self, inner: Expr) -> tuple[Expr, Expr]:
        """The inverse of `unbounded`, and the log of its slope."""
        lower, upper = self.lower, self.upper
        if self.sides == 2:
            slope = log(upper - lower) + call("log_inv_logit", inner) + call("log_inv_logit", -inner)
            return lower + (upper - lower) * call("inv_logit", inner), slope
        if self.sides == 1:
            value = lower + exp(inner) if upper is INFINITY else upper - exp(inner)
            return value, inner
        return inner, ZERO
