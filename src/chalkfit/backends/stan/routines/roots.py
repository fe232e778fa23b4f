"""The Stan functions for one root. The search is that of `dynamics/roots.py`, so both find the same crossing."""

from collections.abc import Sequence
from string import Template

from chalkfit.backends.stan.names import comment
from chalkfit.backends.stan.routines.scope import Function, Scope, block, declarations, vector_of
from chalkfit.dynamics.inputs import input_symbol
from chalkfit.dynamics.roots import _INSIDE, _JUMP, _MOST_ITERATIONS, _ROUNDING, _TINY, UNKNOWN, Root
from chalkfit.expressions import Expr, derivative

GAP_BETWEEN = f"""\
// Two sides that differ only by rounding are equal.
real gap_between(vector sides) {{
  real gap = sides[1] - sides[2];
  return abs(gap) < {_ROUNDING:.3g} * abs(sides[1]) ? 0.0 : gap;
}}"""

_SEARCH = Template("""\
// Chandrupatla's method, which interpolates where that is safe, and otherwise halves. NaN if the sides do not cross.
real $name(real low, real high$declared) {
  if (!(low <= high)) return not_a_number();
  // The root lies between a, which is the newest point, and b. An end at which a side is undefined is moved in.
  real a = low;
  real at_a = gap_between($sides(a$passed));
  if (is_nan(at_a)) {
    a += $inside * (high - low);
    at_a = gap_between($sides(a$passed));
  }
  real b = high;
  real at_b = gap_between($sides(b$passed));
  if (is_nan(at_b)) {
    b -= $inside * (high - low);
    at_b = gap_between($sides(b$passed));
  }
  if (at_a == 0) return a;
  if (at_b == 0) return b;
  if (!((at_a < 0 && at_b > 0) || (at_a > 0 && at_b < 0))) return not_a_number();
  real first_gap = (is_inf(at_a) ? 0.0 : abs(at_a)) + (is_inf(at_b) ? 0.0 : abs(at_b));
  real share = 0.5;
  real attempts = 0;
  while (share > 0 && attempts < $most_iterations) {
    attempts += 1;
    real next = a + share * (b - a);
    real at_next = gap_between($sides(next$passed));
    real c = a;
    real at_c = at_a;
    if ((at_next < 0) != (at_a < 0)) {
      c = b;
      at_c = at_b;
      b = a;
      at_b = at_a;
    }
    a = next;
    at_a = at_next;
    real least = ($rounding * abs(a) + $tiny) / abs(b - a);
    real place = (a - b) / (c - b);
    real height = (at_a - at_b) / (at_c - at_b);
    share = 0.5;
    if (square(height) < place && square(1 - height) < 1 - place) {
      share = at_a / (at_b - at_a) * at_c / (at_b - at_c);
      share += (c - a) / (b - a) * at_a / (at_c - at_a) * at_b / (at_c - at_b);
    }
    share = least > 0.5 || at_a == 0 || is_nan(at_a) ? 0.0 : fmin(fmax(share, least), 1 - least);
  }
  // Sides that are still apart have only jumped past each other.
  return share == 0 && (abs(at_a) <= $jump * first_gap || first_gap == 0) ? a : not_a_number();
}""")
# The variables of these functions, which no input may be called.
VARIABLES = "low high a b c at_a at_b at_c next at_next first_gap share attempts least place height sides slope gap"


def root_functions(
    root: Root, function: Function, helpers: Sequence[str], scope: Scope, wishes: Sequence[str]
) -> list[str]:
    """`helpers` name the functions for the sides, the slope and the search. `wishes` are names for the inputs."""
    sides, slope, search = (function._replace(name=name) for name in helpers)
    unknown = scope.names.new(root.name)
    inputs = [scope.names.new(wish) for wish in wishes]
    known: dict[Expr, str] = {UNKNOWN: unknown, **{input_symbol(n): name for n, name in enumerate(inputs)}}
    declared = "".join(f", {each}" for each in declarations(function, inputs))
    constants = [f"without_gradient({name})" for name in inputs]

    lines, codes = scope.write([root.left, root.right], known)
    found = [comment(f"The two sides of the equation for {root.name}.")]
    found += block(f"vector {sides.name}(real {unknown}{declared})", [*lines, f"return {vector_of(codes)};"])
    lines, (code,) = scope.write([derivative(root.gap, UNKNOWN)], known)
    found.append(comment(f"The derivative of their difference by {root.name}."))
    found += block(f"real {slope.name}(real {unknown}{declared})", [*lines, f"return {code};"])
    found += _SEARCH.substitute(
        name=search.name,
        sides=sides.name,
        declared=declared,
        passed="".join(f", {name}" for name in (*inputs, *function.tables)),
        inside=_INSIDE,
        most_iterations=_MOST_ITERATIONS,
        rounding=f"{_ROUNDING:.3g}",
        tiny=_TINY,
        jump=_JUMP,
    ).splitlines()
    body = [
        f"real {unknown} = {search.call(['without_gradient(low)', 'without_gradient(high)', *constants])};",
        f"if (is_nan({unknown})) return not_a_number();",
        f"real slope = {slope.call([unknown, *constants])};",
        f"if (slope == 0 || is_inf(slope) || is_nan(slope)) return {unknown};",
        f"vector[2] sides = {sides.call([unknown, *inputs])};",
        "real gap = sides[1] - sides[2];",
        f"return {unknown} - (gap - without_gradient(gap)) / slope;",
    ]
    found.append(comment("The search gives the value. A Newton step of no length then gives the gradient."))
    return found + block(f"real {function.name}(real low, real high{declared})", body)
