"""A system's own version of `equations.py`, as source. None of the user's text enters it."""

from collections.abc import Iterator, Mapping, Sequence

from chalkfit.dynamics.inputs import input_symbol, inputs_in
from chalkfit.dynamics.native.compiler import MATHEMATICS
from chalkfit.dynamics.root_survey import BESIDE_AN_END
from chalkfit.dynamics.roots import UNKNOWN, Root
from chalkfit.dynamics.system import COUNT, MOMENT, TIME, Dose, System, cell_symbol
from chalkfit.expressions import (
    INFINITY,
    ONE,
    ZERO,
    Expr,
    Output,
    add_up,
    constant,
    derivative,
    derivatives,
    ifelse,
    substitute_all,
    symbol,
    walk,
)

# With more, products of matrices cost more than steps do.
_MOST_LINEAR_STATES = 5
_FORMS = {
    **{sign: f"{{0}} {sign} {{1}}" for sign in "+-*/"},
    **{sign: f"float({{0}} {sign} {{1}})" for sign in ("<", "<=", ">", ">=", "==", "!=", "and", "or")},
    **{name: f"{name}({{0}})" for name in MATHEMATICS},
    **{name: f"{name}({{0}}, {{1}})" for name in ("min", "max", "atan2")},
    "^": "{0} ** {1}",
    "neg": "-{0}",
    "not": "float(not {0})",
    "ifelse": "{1} if {0} else {2}",
    "logit": "log({0}) - log1p(-{0})",
    "inv_logit": "1 / (1 + exp(-{0}))",
    "log_inv_logit": "min({0}, 0) - log1p(exp(-abs({0})))",
    "xlogy": "{0} * log({1}) if {0} else 0.0",
    "xtimes": "{0} * {1} if {0} else 0.0",
}
# The C library's power is many times slower than multiplying.
_SMALL_POWERS = {2: "{0} * {0}", 3: "{0} * {0} * {0}", 4: "({0} * {0}) * ({0} * {0})"}

# The Illinois method: false position, which halves the gap at an end that stays put. An end at which the sides meet is
# the root only if they do not cross inside.
_ROOT = """
def {name}(low: float, high: float, {declared}) -> float:
    at_low, at_high = {name}_gap(low, {inputs}), {name}_gap(high, {inputs})
    at_an_end = nan
    if at_low == 0 or at_high == 0:
        at_an_end = low if at_low == 0 else high
        inside = {beside} * (high - low)
        low, high = low + (inside if at_low == 0 else 0.0), high - (inside if at_high == 0 else 0.0)
        at_low, at_high = {name}_gap(low, {inputs}), {name}_gap(high, {inputs})
    if not at_low * (at_high / abs(at_high)) < 0:
        return at_an_end
    for attempt in range(200):
        if at_high == 0 or abs(high - low) <= 1e-14 * abs(high):
            return high
        new = (low * at_high - high * at_low) / (at_high - at_low)
        if not (new - low) * (high - new) >= 0:
            new = (low + high) / 2
        at_new = {name}_gap(new, {inputs})
        if (at_new < 0 and at_high > 0) or (at_new > 0 and at_high < 0):
            low, at_low = high, at_high
        else:
            at_low = at_low / 2
        high, at_high = new, at_new
    return high
"""


def can_be_compiled(expr: Expr) -> bool:
    """Of one node."""
    if isinstance(expr, Output):
        return isinstance(expr.routine, Root) and all(map(can_be_compiled, walk(expr.routine.gap)))
    return not expr.args or expr.op in _FORMS


def has_clock(system: System) -> bool:
    return TIME in walk(*system.rates, *(dose.amount for dose in system.doses))


def write_equations(system: System) -> str:
    return "\n".join(_Equations(system).lines())


class _Equations:
    def __init__(self, system: System) -> None:
        self._system = system
        self._has_clock = has_clock(system)
        self._variables: list[Expr] = [*system.symbols, *[TIME] * self._has_clock]
        self._rates = [*system.rates, *[ONE] * self._has_clock]
        self._roots: dict[Root, str] = {}
        # The code for each leaf, and for each node that the function in hand has computed.
        self._codes: dict[Expr, str] = {}
        self._variables_made = 0

    def lines(self) -> Iterator[str]:
        system, size = self._system, len(self._variables)
        constants = {"SIZE": size, "CLOCK": size - 1 if self._has_clock else -1, "INPUTS": system.inputs}
        constants |= {"EVENTS": len(system.doses) + len(system.switches), "DOSES": len(system.doses)}
        constants |= {"ONSETS": system.onsets, "MAY_HIDE_PULSES": int(system.may_hide_pulses)}
        columns = self._linear_columns()
        constants["COLUMNS"] = len(columns)
        yield from (f"{name} = {value}" for name, value in constants.items())
        yield f"START = {system.start!r}"

        of_vector = "vector: Floats, directions: int, out: Floats"
        start_values = [*system.start_values, *[constant(system.start)] * self._has_clock]
        yield from _function("start_values", of_vector, self._field(dict(enumerate(start_values))))
        yield from _function("rates", of_vector, self._field(dict(enumerate(self._rates))))
        yield from _function("column_of_rates", f"column: int, {of_vector}", self._columns(columns))
        yield from self._outcomes()
        yield from _function("jacobian", "vector: Floats, out: Floats", self._jacobian())
        yield from _function("add_bends", of_vector, self._bends())
        yield from _function("event_time", f"event: int, {of_vector}", self._event_times())
        yield from _function("give_dose", f"event: int, {of_vector}", self._doses())
        written: set[Root] = set()
        while waiting := [root for root in self._roots if root not in written]:  # One may hold another.
            yield from self._root(waiting[0])
            written.add(waiting[0])

    def _begin(self, dose: Dose | None = None) -> None:
        """Forgets what has been computed."""
        system = self._system
        self._codes = {variable: f"vector[{n}]" for n, variable in enumerate(self._variables)}
        self._codes |= {input_symbol(n): f"work.inputs[{n}]" for n in range(system.inputs)}
        self._codes |= {MOMENT: "work.moment", COUNT: "work.counts[event]"}
        if dose and dose.schedule:
            row = f"int({self._codes[dose.schedule]} + work.counts[event]) * {system.cells}"
            self._codes |= {cell_symbol(n): f"work.cells[{row} + {n}]" for n in range(system.cells)}

    def _new_variable(self) -> str:
        self._variables_made += 1
        return f"v{self._variables_made}"

    def _compute(self, *exprs: Expr) -> Iterator[str]:
        """A line for each node that has no code yet."""
        for current in walk(*exprs, stop=self._codes.__contains__):
            if current.is_constant:
                self._codes[current] = f"({current.value!r})"
            elif current not in self._codes:
                code = self._form(current).format(*(self._codes[arg] for arg in current.args))
                self._codes[current] = self._new_variable()
                yield f"{self._codes[current]} = {code}"

    def _form(self, current: Expr) -> str:
        if isinstance(current, Output):
            assert isinstance(current.routine, Root)
            name = self._roots.setdefault(current.routine, f"root_{len(self._roots)}")
            return f"{name}({', '.join(['{}'] * len(current.args))})"
        if current.op == "^" and current.args[1].is_constant:
            return _SMALL_POWERS.get(current.args[1].value, _FORMS["^"])
        return _FORMS[current.op]

    def _partials(self, exprs: Mapping[int, Expr]) -> dict[tuple[int, Expr], Expr]:
        """By the place of the expression, and the variable or input. Those that are always zero are left out."""
        found = {}
        for leaf in (*self._variables, *inputs_in(*exprs.values())):
            for place, partial in zip(exprs, derivatives(list(exprs.values()), leaf), strict=True):
                if partial is not ZERO:
                    found[place, leaf] = partial
        return found

    def _field(self, exprs: Mapping[int, Expr], sign: str = "=", dose: Dose | None = None) -> Iterator[str]:
        """Puts the expressions at their places in `out`, and then their derivatives in each direction."""
        self._begin(dose)
        yield from self._compute(*exprs.values())
        values = {place: self._new_variable() for place in exprs}
        yield from (f"{values[place]} = {self._codes[expr]}" for place, expr in exprs.items())
        yield "if directions > 0:"
        yield from _indented(self._in_directions(self._partials(exprs), list(exprs), sign))
        # Last, since `out` may be the vector itself.
        yield from (f"out[{place}] {sign} {values[place]}" for place in exprs)

    def _in_directions(self, partials: Mapping[tuple[int, Expr], Expr], places: list[int], sign: str) -> Iterator[str]:
        yield from self._compute(*partials.values())
        terms: dict[int, list[str]] = {place: [] for place in places}
        for (place, leaf), partial in partials.items():
            name = self._new_variable()
            yield f"{name} = {_if_finite(self._codes[partial])}"
            terms[place].append(f"{name} * {self._change_of(leaf)}")
        yield "for direction in range(directions):"
        yield "    first, seeds = (1 + direction) * SIZE, work.seeds[direction * INPUTS :]"
        for place in places:
            yield "    change = 0.0"
            yield from (f"    change += {term}" for term in terms[place])
            yield f"    out[first + {place}] {sign} change"

    def _change_of(self, leaf: Expr) -> str:
        """In the direction in hand."""
        if leaf in self._variables:
            return f"vector[first + {self._variables.index(leaf)}]"
        (number,) = inputs_in(leaf).values()
        return f"seeds[{number}]"

    def _linear_columns(self) -> list[list[Expr]]:
        """The rates' coefficients of each state, and any constant terms. Nothing unless the system is linear."""
        if len(self._variables) > _MOST_LINEAR_STATES or self._system.thresholds or TIME in walk(*self._rates):
            return []
        columns = [derivatives(self._rates, variable) for variable in self._variables]
        if not set(self._variables).isdisjoint(walk(*(entry for column in columns for entry in column))):
            return []
        constant_terms = substitute_all(self._rates, dict.fromkeys(self._variables, ZERO))
        return columns if all(term is ZERO for term in constant_terms) else [*columns, constant_terms]

    def _columns(self, columns: list[list[Expr]]) -> Iterator[str]:
        for number, column in enumerate(columns):
            yield f"if column == {number}:"
            yield from _indented(self._field(dict(enumerate(column))))

    def _outcomes(self) -> Iterator[str]:
        self._begin()
        total = add_up(test * 2.0**n for n, test in enumerate(self._system.thresholds))
        yield "def outcomes(work: Work, vector: Floats) -> float:"
        yield from _indented(self._compute(total))
        yield f"    return {self._codes[total]}"

    def _jacobian(self) -> Iterator[str]:
        self._begin()
        for (place, leaf), partial in self._partials(dict(enumerate(self._rates))).items():
            if leaf in self._variables:
                yield from self._compute(partial)
                entry = place * len(self._variables) + self._variables.index(leaf)
                yield f"out[{entry}] = {_if_finite(self._codes[partial])}"

    def _bends(self) -> Iterator[str]:
        self._begin()
        partials = self._partials(dict(enumerate(self._rates)))
        moves = {variable: symbol(f"move {n}") for n, variable in enumerate(self._variables)}
        self._codes |= {move: f"out[{n}]" for n, move in enumerate(moves.values())}
        bends = {}
        for key, partial in partials.items():
            bend = add_up(derivative(partial, leaf) * moves[leaf] for leaf in walk(partial) if leaf in moves)
            if bend is not ZERO:
                bends[key] = bend
        yield from self._in_directions(bends, sorted({place for place, _ in bends}), "+=")

    def _event_times(self) -> Iterator[str]:
        doses = self._system.doses
        for event, dose in enumerate(doses):
            time = ifelse(cell_symbol(0), dose.times.first, INFINITY) if dose.schedule else dose.times.next_after(COUNT)
            yield f"if event == {event}:"
            yield from _indented(self._field({0: time}, dose=dose))
        for event, times in enumerate(self._system.switches, len(doses)):
            yield f"if event == {event}:"
            yield from _indented(self._field({0: times.next_after(COUNT)}))

    def _doses(self) -> Iterator[str]:
        for event, dose in enumerate(self._system.doses):
            yield f"if event == {event}:"
            yield from _indented(self._field({self._system.states.index(dose.state): dose.amount}, "+=", dose))

    def _root(self, root: Root) -> Iterator[str]:
        name, inputs = self._roots[root], [f"input_{n}" for n in range(root.inputs)]
        declared = ", ".join(f"{each}: float" for each in inputs)
        self._codes = {UNKNOWN: "unknown", **{input_symbol(n): each for n, each in enumerate(inputs)}}
        yield f"def {name}_gap(unknown: float, {declared}) -> float:"
        yield from _indented(self._compute(root.gap))
        yield f"    return {self._codes[root.gap]}"
        yield _ROOT.format(name=name, declared=declared, inputs=", ".join(inputs), beside=BESIDE_AN_END)


def _if_finite(code: str) -> str:
    """A derivative such as that of a square root is undefined only for an instant, at zero."""
    return f"{code} if isfinite({code}) else 0.0"


def _function(name: str, arguments: str, body: Iterator[str]) -> Iterator[str]:
    yield f"def {name}(work: Work, {arguments}) -> None:"
    yield from _indented(body)
    yield "    pass"


def _indented(lines: Iterator[str] | Sequence[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)
