"""The Stan functions for one system: its rates, and its states along one trajectory.

Doses and switches are passed as in `dynamics/native/trajectory.py`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from chalkfit import capacity
from chalkfit.backends.stan.names import comment
from chalkfit.backends.stan.routines.scope import FunctionScope, StanFunction, block, declarations, vector_of
from chalkfit.backends.stan.routines.survey import SystemSurvey
from chalkfit.backends.stan.writer import number
from chalkfit.dynamics.inputs import input_symbol, inputs_in
from chalkfit.dynamics.system import COUNT, MOMENT, SAME_TIME, TIME, Dose, Recurrence, System, cell_symbol
from chalkfit.errors import listing
from chalkfit.expressions import (
    INFINITY,
    ZERO,
    Expr,
    call,
    ifelse,
    rebuild,
    substitute,
    symbol,
    walk,
)

# The variables of these functions. They are unlike the names in models, which would have to give way.
VARIABLES = "times n_times place state row current found now stop due passed moment latest goals order path nudge"

# Of each step's error: relative to a state, and in units of its size.
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-8, 1e-12
_MOST_STEPS = 100_000
# For central differences: the step as a share of the input, the least step, and the relative tolerance.
_DIFFERENCE, _LEAST_DIFFERENCE, _TOLERANCE_FOR_DIFFERENCES = 1e-4, 1e-40, 1e-10
# In units of its size: a state may dip so far below 0 by the solver's error, and is then taken to be nearly 0.
_FALSE_DIP, _NEARLY_ZERO = 1e-8, 1e-100
# Stan's solvers refuse an infinite input, such as (K / dose)^n at a dose of 0. This stands in for it.
_HUGE = 1e100
# A rate such as 1 / sqrt(t) is taken at this time, in place of zero.
_AN_INSTANT = 1e-30


class SystemWriter:
    def __init__(
        self,
        system: System,
        survey: SystemSurvey,
        function: StanFunction,
        scope: FunctionScope,
        time: str,
        wishes: Sequence[str],
    ) -> None:
        """`time` is the user's name for it, and `wishes` are names for the inputs."""
        self._system = system
        self._survey = survey
        self._function = function
        self._scope = scope
        self._time = scope.names.new(time)
        self._states = [scope.names.new(name) for name in system.states]
        self._inputs = [scope.names.new(wish) for wish in wishes]
        self._known: dict[Expr, str] = {input_symbol(n): name for n, name in enumerate(self._inputs)}
        schedules = [dose.schedule for dose in system.doses if dose.schedule]
        self._first_rows = {schedule: scope.names.new("first_dose") for schedule in schedules}
        self._of_rates = sorted(inputs_in(*system.rates).values())
        self._sizes = vector_of(map(number, survey.sizes)) if set(survey.sizes) != {1} else ""
        in_rates = walk(*system.rates)
        self._has_moment = MOMENT in in_rates
        # The stiff solver steps past its goal, and so could leap over a pulse whose top lies there.
        self._holds_time = survey.is_stiff and TIME in in_rates and bool(system.switches)

    def functions(self, rates: str, plain: str, names: Mapping[Expr, str], varied: Collection[int]) -> list[str]:
        """`rates` and `plain` name helping functions. `names` are for parts of the rates.

        `varied` are the inputs that depend on parameters.
        """
        lines = self._rates(rates, names)
        if not self._system.thresholds:
            return lines + self._trajectory(self._function.name, rates)
        return lines + self._trajectory(plain, rates) + self._by_differences(plain, varied)

    def _rates(self, name: str, names: Mapping[Expr, str]) -> list[str]:
        system, new_name = self._system, self._scope.names.new
        known = self._known | {TIME: self._time, MOMENT: "moment"}
        known |= zip(system.symbols, self._states, strict=True)
        body = []
        if self._holds_time:
            known[TIME] = "now"
            body.append(f"real now = fmin({self._time}, stop);  // The solver may look past the end of its stretch.")
        if system.start == 0 and _may_have_a_pole_at_zero(system.rates):
            earliest = new_name("after_zero")
            body.append(f"real {earliest} = fmax({known[TIME]}, {_AN_INSTANT});  // The rate may be undefined at 0.")
            known[TIME] = earliest
        scaled = ["" if size == 1 else f"{number(size)} * " for size in self._survey.sizes]
        body += [f"real {state} = {scaled[n]}current[{n + 1}];" for n, state in enumerate(self._states)]

        lifted: dict[Expr, Expr] = {state: symbol(f"lifted {state.name}") for state in system.symbols}
        changed = _with_lifted_bases([*system.rates, *names], lifted)
        rates = [changed[rate] for rate in system.rates]
        used = set(walk(*rates))
        for n, stand_in in enumerate(lifted.values()):
            if stand_in in used:
                known[stand_in], own = new_name(f"{self._states[n]}_positive"), f"current[{n + 1}]"
                value = f"{scaled[n]}({own} > -{_FALSE_DIP} ? fmax({own}, {_NEARLY_ZERO}) : {own})"
                body.append(f"real {known[stand_in]} = {value};  // A power needs it above 0.")

        lines, codes = self._scope.write(rates, known, {changed[expr]: wish for expr, wish in names.items()})
        changes = [new_name(f"d{state}_d{self._time}") for state in self._states]
        body += [*lines, *(f"real {change} = {code};" for change, code in zip(changes, codes, strict=True))]
        body.append(f"return {vector_of(changes)}{f' ./ {self._sizes}' if self._sizes else ''};")

        remarks = ["The solver holds each state in units of its usual size."] if self._sizes else []
        if self._has_moment:
            remarks.append("Switches are judged at one moment between two of them, so none changes within a step.")
        arguments = "".join(f", real {each}" for each in self._beside_the_states("moment", "stop", self._inputs))
        return [*map(comment, remarks), *block(f"vector {name}(real {self._time}, vector current{arguments})", body)]

    def _beside_the_states(self, moment: str, stop: str, inputs: Sequence[str]) -> list[str]:
        """The further arguments of the rates."""
        times = [*([moment] if self._has_moment else []), *([stop] if self._holds_time else [])]
        return [*times, *(inputs[n] for n in self._of_rates)]

    def _solve(self, rates: str, start: str, times: str, moment: str) -> str:
        """Code for an array of the states, in units of their sizes."""
        solver = "ode_bdf_tol" if self._survey.is_stiff else "ode_rk45_tol"
        tolerance = _TOLERANCE_FOR_DIFFERENCES if self._system.thresholds else _RELATIVE_TOLERANCE
        arguments = [rates, f"current ./ {self._sizes}" if self._sizes else "current", start, times]
        arguments += [str(tolerance), str(_ABSOLUTE_TOLERANCE), str(_MOST_STEPS)]
        inputs = [
            f"fmax(fmin({name}, {_HUGE}), -{_HUGE})" if n in self._survey.infinite_inputs else name
            for n, name in enumerate(self._inputs)
        ]
        arguments += self._beside_the_states(moment, "without_gradient(stop)", inputs)
        return f"{solver}({', '.join(arguments)})"

    def _in_own_units(self, code: str) -> str:
        return f"({code} .* {self._sizes})" if self._sizes else code

    def _keep(self, row: str, states: str) -> str:
        """One by one, since stanli cannot assign a whole row within a branch."""
        return f"for (state in 1:{len(self._states)}) found[{row}, state] = {states}[state];"

    def _head(self, name: str) -> str:
        return f"matrix {name}({', '.join(['vector times', *declarations(self._function, self._inputs)])})"

    def _trajectory(self, name: str, rates: str) -> list[str]:
        system, size = self._system, len(self._states)
        body = [
            "int n_times = rows(times);",
            f"matrix[n_times, {size}] found = rep_matrix(not_a_number(), n_times, {size});",
        ]
        if self._inputs:
            body.append(f"if ({' || '.join(f'is_nan({each})' for each in self._inputs)}) return found;")
        lines, codes = self._scope.write(system.start_values, self._known | {TIME: _real(system.start)})
        body += [*lines, f"vector[{size}] current = {vector_of(codes)};"]
        body += self._through_events(rates) if system.doses or system.switches else self._in_one_go(rates)
        remark = f"One trajectory: a row for each time, in any order, with {listing(self._states, len(self._states))}."
        return [comment(remark), *block(self._head(name), [*body, "return found;"])]

    def _in_one_go(self, rates: str) -> list[str]:
        start = number(self._system.start)
        path = self._solve(rates, start, "to_array_1d(goals[order])", "latest")
        keep = self._keep("order[place]", self._in_own_units("path[place]"))
        later = [
            "// The solver takes only times after the start.",
            "vector[n_times] goals;",
            f"for (row in 1:n_times) goals[row] = times[row] > {start} ? times[row] : latest;",
            "array[n_times] int order = sort_indices_asc(goals);",
            f"array[n_times] vector[{len(self._states)}] path = {path};",
            f"for (place in 1:n_times) if (times[order[place]] > {start}) {keep}",
        ]
        return [
            f"real latest = {start};",
            "for (row in 1:n_times) latest = fmax(latest, times[row]);",
            f"for (row in 1:n_times) if (times[row] <= {start}) {self._keep('row', 'current')}",
            *block(f"if (latest > {start})", later),
        ]

    def _through_events(self, rates: str) -> list[str]:
        system, start = self._system, number(self._system.start)
        events: list[Dose | Recurrence] = [*system.doses, *system.switches]
        lines = [
            "// For each dose or switch: when it is next due, and how often it has passed.",
            f"vector[{len(events)}] due;",
            f"array[{len(events)}] int passed = rep_array(0, {len(events)});",
        ]
        for schedule, row in self._first_rows.items():
            lines += [f"int {row} = 1;", f"while ({row} <= {self._known[schedule]}) {row} += 1;  // as an integer"]
        lines += [line for n, event in enumerate(events, 1) for line in self._schedule(n, event, is_first=True)]

        step = [line for n, event in enumerate(events, 1) for line in self._pass(n, event)]
        step.append("real stop = fmin(min(due), goals[row]);")
        solved = self._in_own_units(f"{self._solve(rates, 'now', '{stop}', '(now + stop) / 2')}[1]")
        step += [*block(f"if (stop - now > {SAME_TIME} * abs(stop))", [f"current = {solved};"]), "now = stop;"]
        to_row = [
            "int row = order[place];",
            "// A row at the very time of a dose sees the state before it.",
            *block(f"while (goals[row] - now > {SAME_TIME} * abs(goals[row]))", step),
            f"if (times[row] < positive_infinity()) {self._keep('row', 'current')}",
        ]
        return [
            *lines,
            "vector[n_times] goals;",
            f"for (row in 1:n_times) goals[row] = times[row] > {start} ? times[row] : {_real(system.start)};",
            "array[n_times] int order = sort_indices_asc(goals);",
            f"real now = {start};",
            *block("for (place in 1:n_times)", to_row),
        ]

    def _at_event(self, n: int, event: Dose | Recurrence) -> dict[Expr, str]:
        """The code for each symbol."""
        known = self._known | {TIME: "now", COUNT: f"passed[{n}]"}
        known |= {state: f"current[{k}]" for k, state in enumerate(self._system.symbols, 1)}
        if isinstance(event, Dose) and event.schedule:
            row = f"{self._first_rows[event.schedule]} + passed[{n}]"
            known |= {cell_symbol(k): f"{self._function.tables[0]}[{row}, {k + 1}]" for k in range(self._system.cells)}
        return known

    def _schedule(self, n: int, event: Dose | Recurrence, is_first: bool) -> list[str]:
        """Lines that set when it is next due."""
        times, known = event.times if isinstance(event, Dose) else event, self._at_event(n, event)
        if isinstance(event, Dose) and event.schedule:
            time = ifelse(cell_symbol(0), times.first, INFINITY)
        elif is_first or times.every:
            time = times.next_after(ZERO if is_first else COUNT)
        else:
            time = INFINITY
        if isinstance(event, Recurrence):
            # A switch whose time is undefined never comes, and must not pass its NaN on to the gradient.
            constants: dict[Expr, Expr] = {own: symbol(f"constant {own.name}") for own in inputs_in(time)}
            known |= {stand_in: f"without_gradient({known[own]})" for own, stand_in in constants.items()}
            if time.is_constant or not all(map(_is_always_defined, walk(time))):
                time = ifelse(call("abs", substitute(time, constants)) < INFINITY, time, INFINITY)
        lines, (code,) = self._scope.write([time], known)
        return [*lines, f"due[{n}] = {code};"]

    def _pass(self, n: int, event: Dose | Recurrence) -> Iterator[str]:
        times, body = event.times if isinstance(event, Dose) else event, []
        if isinstance(event, Dose):
            if inputs_in(times.first):
                body.append(f"if (due[{n}] < now) return found;  // before the start, or out of order")
            lines, (amount,) = self._scope.write([event.amount], self._at_event(n, event))
            state = self._system.states.index(event.state)
            body += [*lines, f"current[{state + 1}] += {amount};  // a dose of {self._states[state]}"]
        body.append(f"passed[{n}] += 1;")
        if times.every and not times.every.is_constant:
            body.append(f"if (passed[{n}] > {capacity.DOSES}) return found;")
        yield from block(f"while (due[{n}] <= now)", [*body, *self._schedule(n, event, is_first=False)])

    def _by_differences(self, plain: str, varied: Collection[int]) -> list[str]:
        def solution(moved: int | None = None, sign: str = "") -> str:
            codes = [f"without_gradient({name})" if n in varied else name for n, name in enumerate(self._inputs)]
            codes = [f"{code} {sign} nudge" if n == moved else code for n, code in enumerate(codes)]
            return self._function._replace(name=plain).call(["times", *codes])

        body = [f"matrix[rows(times), {len(self._states)}] found = {solution()};", "real nudge;"]
        for n in varied:
            name = self._inputs[n]
            body.append(f"nudge = {_DIFFERENCE} * abs(without_gradient({name})) + {_LEAST_DIFFERENCE};")
            body.append(f"found += ({name} - without_gradient({name})) / (2 * nudge)")
            body.append(f"  * ({solution(n, '+')} - {solution(n, '-')});")
        return [
            "// An input moves the time at which a state passes a threshold, which the solver's gradient leaves out.",
            "// So these terms of no size give the gradient, by differences.",
            *block(self._head(self._function.name), [*body, "return found;"]),
        ]


def _is_always_defined(part: Expr) -> bool:
    return not part.args or part.op in ("+", "-", "*", "neg") or (part.op == "/" and part.args[1].is_constant)


def _real(value: float) -> str:
    """Stan divides whole numbers as integers."""
    return f"({value!r})" if value < 0 else repr(float(value))


def _with_lifted_bases(exprs: Sequence[Expr], lifted: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
    """Each node, with stand-ins for the states under a square root or a power that may not be whole.

    Stan's solvers do not recover from a rate that is NaN, or from the infinite slope of a square root at 0.
    """
    done: dict[Expr, Expr] = {}
    for current in walk(*exprs):
        args = [done[arg] for arg in current.args]
        if current.op == "sqrt" or (current.op == "^" and not (args[1].is_constant and args[1].value % 1 == 0)):
            args[0] = substitute(args[0], lifted)
        done[current] = rebuild(current, args)
    return done


def _may_have_a_pole_at_zero(rates: Sequence[Expr]) -> bool:
    """Of the time."""
    divisors = [part.args[1] for part in walk(*rates) if part.op == "/"]
    others = [part.args[0] for part in walk(*rates) if part.op in ("^", "log", "log2", "log10")]
    return any(substitute(each, {TIME: ZERO}) is ZERO for each in (*divisors, *others))
