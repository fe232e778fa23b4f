"""The functions that a program defines for its states and roots, and the lines that call them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.backends.numpy.density import widest
from chalkfit.backends.stan.names import Names
from chalkfit.backends.stan.routines import roots, states
from chalkfit.backends.stan.routines.scope import WITHOUT_GRADIENT, FunctionScope, StanFunction, block, vector_of
from chalkfit.backends.stan.routines.survey import survey
from chalkfit.backends.stan.routines.zeros import off_the_poles
from chalkfit.backends.stan.writer import Writer, number
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.leaves import BoundLeaf, DataLeaf, fold, rowwise_leaves
from chalkfit.binding.prior import draw_prior
from chalkfit.binding.terms import Term
from chalkfit.dynamics.inputs import input_symbol
from chalkfit.dynamics.roots import UNKNOWN, Root
from chalkfit.dynamics.solver import Solver
from chalkfit.dynamics.system import TIME, state_symbol
from chalkfit.expressions import Expr, Output, Routine, Symbol, leaves, substitute_all, walk
from chalkfit.language.leaves import ColumnLeaf, MatchesLeaf, ParameterLeaf, ScheduleLeaf, column_leaf
from chalkfit.language.model import Mechanism, parameters_in

_WORDS = {"+": "plus", "-": "minus", "*": "times", "/": "over", "neg": "minus"}
# An input of more parts than this is not named after them, and a system of more states only after its first.
_MOST_PARTS_IN_A_NAME, _MOST_STATES_IN_A_NAME = 5, 3
# For typical values, where none are given.
_PRIOR_DRAWS = 101


class AddData(Protocol):
    def __call__(self, key: Any, wish: str, kind: str, value: Any, remark: str = "") -> str:
        """The identifier of an entry of the data block."""


class Library:
    """Defines each function when it is first called."""

    def __init__(
        self,
        bound: BoundModel,
        typical: Floats | None,
        new_name: Callable[[str], str],
        add_data: AddData,
        size: Callable[[int, str], str],
    ) -> None:
        self.writers: list[Writer] = []  # of the functions' bodies
        self._bound = bound
        self._typical = typical
        self._new_name = new_name
        self._add_data = add_data
        self._size = size
        self._functions: dict[Routine, StanFunction] = {}
        # The matrix that holds the states of a system on some rows, by the block's writer and the first state.
        self._solutions: dict[tuple[Writer, Expr], str] = {}
        self._lines: list[str] = []
        self._global_names: list[str] = []  # which no variable in a function may have

    def sources(self) -> list[str]:
        own = "\n".join(self._lines)
        shared = {"without_gradient(": WITHOUT_GRADIENT, "gap_between(": roots.GAP_BETWEEN}
        return [*(source for call, source in shared.items() if call in own), own] if own else []

    def prepared(self, terms: Sequence[Term]) -> list[Term]:
        return [off_the_poles(term) if leaves(Output, term.formula) else term for term in terms]

    def call_root(self, root: Output, args: Sequence[str]) -> str:
        return self._function(root, {}).call(args)

    def name_of_root(self, root: Output) -> str:
        return _name_of(root, {})

    def solve_states(self, writer: Writer, roots: Sequence[Expr], names: Mapping[Expr, str]) -> None:
        wanted = [found for found in leaves(Output, *roots) if isinstance(found.routine, Solver)]
        for state in wanted:
            if writer.knows(state):
                continue
            alike = [other for other in wanted if other.routine is state.routine and other.args[1:] == state.args[1:]]
            if writer.is_vector(state):
                self._solve_rows(writer, [other for other in alike if other.args[0] is state.args[0]], names)
            elif state.args[0].is_constant:
                self._solve_once(writer, [other for other in alike if other.args[0].is_constant], names)
            else:
                self._solve_once(writer, [other for other in alike if other.args[0] is state.args[0]], names)

    def _solve_once(self, writer: Writer, outputs: Sequence[Output], names: Mapping[Expr, str]) -> None:
        """For states without rows, on one trajectory."""
        first = outputs[0]
        times = list(dict.fromkeys(found.args[0] for found in outputs))
        codes = writer.write([*times, *first.args[1:]], names)
        call = self._function(first, {}).call([vector_of(codes[: len(times)]), *codes[len(times) :]])
        solved, siblings = writer.new_name("solved"), _siblings(first)
        writer.lines.append(f"matrix[{len(times)}, {len(siblings)}] {solved} = {call};")
        for row, time in enumerate(times, 1):
            at_time = _siblings(first, time)
            writer.learn({state: f"{solved}[{row}, {column}]" for column, state in enumerate(at_time, 1)})

    def _solve_rows(self, writer: Writer, outputs: Sequence[Output], names: Mapping[Expr, str]) -> None:
        """For states at the same rows. Rows with the same inputs share a trajectory."""
        first = outputs[0]
        time, inputs, count = first.args[0], first.args[1:], widest(first)
        function, size, siblings = self._function(first, {}), self._size(count, "N"), _siblings(first)
        if (solved := self._solutions.get((writer, siblings[0]))) is None:
            (times,) = writer.write([time], names)
            if not writer.is_vector(time):
                times = f"rep_vector({times}, {size})"
            elif not times.isidentifier():
                times, code = writer.new_name("times"), times
                writer.lines.append(f"vector[{size}] {times} = {code};")
            codes = [
                writer.of_row(each) if writer.is_vector(each) else writer.write([each], names)[0] for each in inputs
            ]
            solved = self._solutions[writer, siblings[0]] = writer.new_name("solved")
            declared = f"matrix[{size}, {len(siblings)}] {solved}"
            if any(map(writer.is_vector, inputs)):
                loop = self._for_each_trajectory(writer, _trajectories(inputs, count), solved, function, times, codes)
                writer.lines += [f"{declared};", *loop]
            else:
                writer.lines.append(f"{declared} = {function.call([times, *codes])};")
        assert isinstance(first.routine, Solver)
        for state in outputs:
            if not writer.knows(state):
                wish = first.routine.system.states[state.key.state]
                name = writer.new_name(f"{wish}_at_{number(time.value)}" if time.is_constant else wish)
                writer.lines.append(f"vector[{size}] {name} = col({solved}, {state.key.state + 1});")
                writer.learn({state: name})

    def _for_each_trajectory(
        self, writer: Writer, labels: Ints, solved: str, function: StanFunction, times: str, inputs: Sequence[str]
    ) -> list[str]:
        key, counts = labels.tobytes(), np.bincount(labels)
        number = self._size(len(counts), "N_trajectories")
        of_rows, of_trajectories = (f"array[{size}] int<lower=1>" for size in (self._size(len(labels), "N"), number))
        in_order = np.argsort(labels, kind="stable") + 1
        order = self._add_data(("order", key), "rows_in_order", of_rows, in_order, "one trajectory after another")
        firsts = self._add_data(("firsts", key), "first_place", of_trajectories, np.cumsum(counts) - counts + 1)
        lengths = self._add_data(("lengths", key), "row_count", of_trajectories, counts)
        each, own = writer.new_name("trajectory"), writer.new_name("own_rows")
        body = [
            f"array[{lengths}[{each}]] int {own} = segment({order}, {firsts}[{each}], {lengths}[{each}]);",
            f"int i = {own}[1];",
            f"{solved}[{own}] = {function.call([f'{times}[{own}]', *inputs])};",
        ]
        return block(f"for ({each} in 1:{number})", body)

    def _function(self, output: Output, names: Mapping[Expr, str]) -> StanFunction:
        """`names` are those of the symbols, if it is called within another function."""
        routine = output.routine
        if routine not in self._functions:
            if isinstance(routine, Solver):
                self._define_system(routine)
            else:
                assert isinstance(routine, Root)
                self._define_root(routine, [_name_of(arg, names) for arg in output.args[2:]])
        return self._functions[routine]

    def _global(self, wish: str) -> str:
        self._global_names.append(self._new_name(wish))
        return self._global_names[-1]

    def _scope(self, variables: str) -> FunctionScope:
        return FunctionScope(Names([*self._global_names, *variables.split()]), self, self.writers.append)

    def _define_root(self, root: Root, wishes: Sequence[str]) -> None:
        names: dict[Expr, str] = {UNKNOWN: root.name, **{input_symbol(n): wish for n, wish in enumerate(wishes)}}
        called = [self._function(inner, names) for inner in leaves(Output, root.left, root.right)]
        tables = dict.fromkeys(table for inner in called for table in inner.tables)
        function = StanFunction(self._global(f"root_{root.name}"), tuple(tables))
        helpers = [self._global(f"{role}_{root.name}") for role in ("sides", "slope", "search")]
        self._functions[root] = function
        self._lines += roots.root_functions(root, function, helpers, self._scope(roots.VARIABLES), wishes)

    def _define_system(self, solver: Solver) -> None:
        bound, system = self._bound, solver.system
        (mechanism,) = (own for own in bound.model.mechanisms if own.solver.system is system)
        defined = {item.expr: name for name, item in bound.model.definitions.items() if item.expr.args}
        wishes = [_name_of(expr, defined) for expr in mechanism.inputs]

        symbols: dict[Expr, str] = {TIME: mechanism.time, **{state_symbol(name): name for name in system.states}}
        symbols |= {input_symbol(n): wish for n, wish in enumerate(wishes)}
        for inner in leaves(Output, *system.rates, *(expr for dose in system.doses for expr in dose.expressions)):
            self._function(inner, symbols)

        title = "_".join(system.states if len(system.states) <= _MOST_STATES_IN_A_NAME else system.states[:1])
        tables = (self._dose_table(solver, mechanism),) if mechanism.dose_tables else ()
        function = self._functions[solver] = StanFunction(self._global(f"states_{title}"), tables)
        rates, plain = self._global(f"rates_{title}"), self._global(f"values_{title}")

        if self._typical is None:
            self._typical = np.median(draw_prior(bound, np.random.default_rng(0), _PRIOR_DRAWS), axis=0)
        surveyed = survey(solver, _all_expressions(bound), self._typical)
        writer = states.SystemWriter(system, surveyed, function, self._scope(states.VARIABLES), mechanism.time, wishes)
        varied = [n for n, expr in enumerate(mechanism.inputs) if parameters_in(expr)]
        self._lines += writer.functions(rates, plain, _within_rates(mechanism, defined), varied)

    def _dose_table(self, solver: Solver, mechanism: Mechanism) -> str:
        count, width = solver.schedules.shape
        cells = (", ".join(_name_of(cell, {}) for cell in table.cells) for table in mechanism.dose_tables)
        remark = f"a row for each dose: 1, {' or '.join(dict.fromkeys(cells))}. A row of zeros ends each schedule."
        kind = f"matrix[{self._size(count, 'N_doses')}, {width}]"
        self._global_names.append(self._add_data(solver, "dose_table", kind, solver.schedules, remark))
        return self._global_names[-1]


def _siblings(state: Output, time: Expr | None = None) -> list[Expr]:
    """All the states of its system, at its own time or at another."""
    solver = state.routine
    assert isinstance(solver, Solver)
    return [solver.state(n, [time or state.args[0], *state.args[1:]]) for n in range(len(solver.system.states))]


def _trajectories(inputs: Sequence[Expr], count: int) -> Ints:
    """For each row, a number that it shares with the rows whose inputs are the same whatever the parameters."""
    columns = [
        leaf.values if isinstance(leaf, DataLeaf) else leaf.value.array for leaf in rowwise_leaves(*fold(inputs))
    ]
    return np.unique(np.column_stack([np.zeros(count), *columns]), axis=0, return_inverse=True)[1].ravel()


def _all_expressions(bound: BoundModel) -> list[Expr]:
    terms = [*bound.priors, *bound.likelihoods]
    ends = [end for parameter in bound.parameters.values() for end in (parameter.lower, parameter.upper)]
    return [*(expr for term in terms for expr in (term.log_density, *term.arguments)), *ends, *bound.derived.values()]


def _within_rates(mechanism: Mechanism, defined: Mapping[Expr, str]) -> dict[Expr, str]:
    """The model's definitions in the symbols of the system."""
    symbols: dict[Expr, Expr] = {state.expr: state_symbol(state.name) for state in mechanism.states}
    symbols |= {expr: input_symbol(n) for n, expr in enumerate(mechanism.inputs)}
    symbols[column_leaf(mechanism.time)] = TIME
    return dict(zip(substitute_all(list(defined), symbols), defined.values(), strict=True))


def _name_of(expr: Expr, names: Mapping[Expr, str]) -> str:
    """A name for an input: the model's own, or one that spells a short formula, as CL_over_V does."""
    if expr in names:
        return names[expr]
    if isinstance(expr, BoundLeaf | ColumnLeaf | ParameterLeaf | Symbol):
        return expr.name
    if isinstance(expr, MatchesLeaf):
        return f"{expr.column}_is_{expr.text}"
    if isinstance(expr, ScheduleLeaf):
        return f"{expr.value.state}_schedule"
    if isinstance(expr, Output):
        routine = expr.routine
        return routine.system.states[expr.key.state] if isinstance(routine, Solver) else getattr(routine, "name", "")
    if expr.is_constant:
        return number(expr.value)
    if expr.args and len(walk(expr, stop=names.__contains__)) <= _MOST_PARTS_IN_A_NAME:
        parts = [_name_of(arg, names) for arg in expr.args]
        if len(parts) == 1:
            return f"{_WORDS.get(expr.op, expr.op)}_{parts[0]}"
        if expr.op in _WORDS:
            return f"_{_WORDS[expr.op]}_".join(parts)
    return "input"
