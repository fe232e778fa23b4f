"""The Stan functions for one root. The search is that of `dynamics/root_search.py`, so both find the same crossing."""

from collections.abc import Sequence
from string import Template

from chalkfit.backends.stan.names import comment
from chalkfit.backends.stan.routines.scope import FunctionScope, StanFunction, block, declarations, vector_of
from chalkfit.dynamics.inputs import input_symbol
from chalkfit.dynamics.root_search import INSIDE, JUMP, MOST_ITERATIONS, ROUNDING, TINY
from chalkfit.dynamics.root_survey import BESIDE_AN_END, NEAREST_TO_ZERO, SURVEY_RATIO
from chalkfit.dynamics.roots import UNKNOWN, Root
from chalkfit.expressions import Expr, derivative

GAP_BETWEEN = f"""\
// Two sides that differ only by rounding are equal.
real gap_between(vector sides) {{
  real gap = sides[1] - sides[2];
  return abs(gap) < {ROUNDING} * abs(sides[1]) ? 0.0 : gap;
}}"""

_SEARCH = Template("""\
// Chandrupatla's method, which interpolates where that is safe, and otherwise halves. NaN if the sides do not cross.
real $name(real low, real high$declared) {
  if (!(low <= high)) return not_a_number();
  // The root lies between the newest point and the other. An end at which a side is undefined is moved in.
  real newest = low;
  real at_newest = gap_between($sides(newest$passed));
  if (is_nan(at_newest)) {
    newest += $inside * (high - low);
    at_newest = gap_between($sides(newest$passed));
  }
  real other = high;
  real at_other = gap_between($sides(other$passed));
  if (is_nan(at_other)) {
    other -= $inside * (high - low);
    at_other = gap_between($sides(other$passed));
  }
  // The sides may also be equal at an end, or once states have died away. Then the first crossing is looked for.
  real at_an_end = $at_an_end;
  if (low < high && ($is_over_time || at_newest == 0 || at_other == 0)) {
    real reach = $nearest;
    other = newest;
    at_other = at_newest;
    while (reach < $ratio && !($cross)) {
      if (at_other != 0) {
        newest = other;
        at_newest = at_other;
      }
      other = low + fmin(reach, 1 - $beside) * (high - low);
      at_other = gap_between($sides(other$passed));
      reach *= $ratio;
    }
  }
  if (!($cross)) return at_an_end;
  real first_gap = (is_inf(at_newest) ? 0.0 : abs(at_newest)) + (is_inf(at_other) ? 0.0 : abs(at_other));
  real share = 0.5;
  real attempts = 0;
  while (share > 0 && attempts < $most_iterations) {
    attempts += 1;
    real next = newest + share * (other - newest);
    real at_next = gap_between($sides(next$passed));
    real dropped = newest;
    real at_dropped = at_newest;
    if ((at_next < 0) != (at_newest < 0)) {
      dropped = other;
      at_dropped = at_other;
      other = newest;
      at_other = at_newest;
    }
    newest = next;
    at_newest = at_next;
    real least = ($rounding * abs(newest) + $tiny) / abs(other - newest);
    real place = (newest - other) / (dropped - other);
    real height = (at_newest - at_other) / (at_dropped - at_other);
    share = 0.5;
    if (square(height) < place && square(1 - height) < 1 - place) {
      share = at_newest / (at_other - at_newest) * at_dropped / (at_other - at_dropped);
      share += (dropped - newest) / (other - newest)
        * at_newest / (at_dropped - at_newest) * at_other / (at_dropped - at_other);
    }
    share = least > 0.5 || at_newest == 0 || is_nan(at_newest) ? 0.0 : fmin(fmax(share, least), 1 - least);
  }
  // Sides that are still apart have only jumped past each other.
  if (share > 0 || !(abs(at_newest) <= $jump * first_gap || first_gap == 0)) return not_a_number();
  return newest;
}""")
_AT_AN_END = "at_newest == 0 ? newest : (at_other == 0 ? other : not_a_number())"
# The variables of these functions. They are unlike the names in models, which would have to give way.
VARIABLES = """
    low high newest other dropped next at_newest at_other at_dropped at_next first_gap share attempts least place
    height sides steepness gap at_an_end reach
"""


def root_functions(
    root: Root, function: StanFunction, helpers: Sequence[str], scope: FunctionScope, wishes: Sequence[str]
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
        cross="(at_newest < 0 && at_other > 0) || (at_newest > 0 && at_other < 0)",
        is_over_time=int(root.is_over_time),
        at_an_end="not_a_number()" if root.is_over_time else _AT_AN_END,
        nearest=NEAREST_TO_ZERO,
        ratio=SURVEY_RATIO,
        beside=BESIDE_AN_END,
        inside=INSIDE,
        most_iterations=MOST_ITERATIONS,
        rounding=ROUNDING,
        tiny=TINY,
        jump=JUMP,
    ).splitlines()
    body = [
        f"real {unknown} = {search.call(['without_gradient(low)', 'without_gradient(high)', *constants])};",
        f"if (is_nan({unknown})) return not_a_number();",
        f"real steepness = {slope.call([unknown, *constants])};",
        f"if (steepness == 0 || is_inf(steepness) || is_nan(steepness)) return {unknown};",
        f"vector[2] sides = {sides.call([unknown, *inputs])};",
        "real gap = sides[1] - sides[2];",
        f"return {unknown} - (gap - without_gradient(gap)) / steepness;",
    ]
    found.append(comment("The search gives the value. A Newton step of no length then gives the gradient."))
    return found + block(f"real {function.name}(real low, real high{declared})", body)
