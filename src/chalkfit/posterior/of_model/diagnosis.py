"""Why the density is zero or undefined at a point: the subexpression, the row and the parameters' values."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from chalkfit.arrays import Floats
from chalkfit.binding.binder import Binder
from chalkfit.binding.bound import BoundModel
from chalkfit.binding.leaves import SlotLeaf, at_points, take
from chalkfit.binding.terms import Term
from chalkfit.distributions.distribution import Distribution, expressions_in, within_domain
from chalkfit.expressions import ONE, Expr, Program, constant, leaves, walk
from chalkfit.language.leaves import ColumnLeaf, is_of_other_rows
from chalkfit.language.source import Span


@dataclass(frozen=True)
class Fault:
    span: Span
    problem: str
    # Whether the model has no meaning at this point, rather than that numbers overflow or the data are unlikely.
    is_outside_domain: bool
    remedy: str = "Correct the formula or the data, or give priors (or a start) under which it is defined."


def find_fault(bound: BoundModel, parameters: Floats) -> Fault | None:
    """`parameters` is one point's values."""
    value_of = at_points(parameters[None])
    for term in (*bound.priors, *bound.likelihoods):
        bad = ~np.isfinite(np.ravel(Program([term.log_density]).run(value_of)[0]))
        if bad.any() and bound.model.solves:
            from chalkfit.posterior.of_model.solutions import find_unsolved

            if unsolved := find_unsolved(bound, [term.log_density], parameters):
                return Fault(unsolved.span, unsolved.problem, False, unsolved.remedy)
        if bad.any():
            position = int(term.rows[np.argmax(bad)])
            fault = _explain(bound, term, position, parameters)
            return replace(fault, remedy=_on_empty_state(bound, term, position, parameters) or fault.remedy)
    return None


def _on_empty_state(bound: BoundModel, term: Term, position: int, parameters: Floats) -> str | None:
    """The remedy if a state that the row measures is zero there."""
    seen = next((seen for seen in bound.observations if seen.name == term.name), None)
    measured = walk(*expressions_in(seen.likelihood.distribution)) if seen else ()
    for name, state in bound.model.states.items():
        if seen and state.expr in measured:
            (on_row,) = Binder(bound.layout, seen.columns).bind([state.expr], seen.rows[[position]])
            if bound.valuation(parameters[None], 1)(on_row) == 0:
                return (
                    f"{name} is still 0 there, and a row at the very time of a dose sees the state before it. Check "
                    "that a dose or a start value reaches this row. If it was measured just after a dose, give it a "
                    "slightly later time; if before any, leave it out."
                )
    return None


def _explain(bound: BoundModel, term: Term, position: int, parameters: Floats) -> Fault:
    model, binder = bound.model, bound.binder
    seen = next((seen for seen in bound.observations if seen.name == term.name), None)
    written: Distribution = seen.likelihood.distribution if seen else model.parameters[term.name].prior

    def on_row(expr: Expr) -> Expr:
        if seen:
            return Binder(bound.layout, seen.columns).bind([expr], seen.rows[[position]])[0]
        return take(binder.bind_levels([expr], model.parameters[term.name].index, term.span), np.array([position]))[0]

    def value(expr: Expr) -> float:
        return float(bound.valuation(parameters[None], 1)(on_row(expr))[0, 0])

    def setting(expr: Expr) -> str:
        """The row and the values that an expression has met."""
        columns = leaves(ColumnLeaf, expr)
        facts = [f"{leaf.name} = {value(leaf):.6g}" for leaf in columns]
        slots = [int(leaf.positions) for leaf in leaves(SlotLeaf, on_row(expr))]
        facts += [f"{bound.quantities[n].name} = {parameters[n]:.6g}" for n in slots]
        place = f" at {seen.place(position, columns[0].name if columns else None)}" if seen else ""
        return f"{place} with {', '.join(facts)}" if facts else place

    for family, argument, expr in written.arguments():
        if not np.isfinite(found := value(expr)):
            culprit, shown = _culprit(expr, value, lambda current: current in model.spans)
            span = model.spans.get(shown, term.span)
            operands = [value(arg) for arg in culprit.args]
            is_undefined = np.isnan(value(culprit))
            problem = f"{model.source.quote(span)} is {'not a number' if is_undefined else 'infinite'}{setting(shown)}"
            return Fault(span, problem, bool(is_undefined and np.isfinite(operands).all() and all(operands)))
        if within_domain(argument, constant(found)) is not ONE:
            span = model.spans.get(expr, term.span)
            problem = (
                f"{family}'s {argument.name} must be {argument.domain.description}, "
                f"but {model.source.quote(span)} is {found:.6g}{setting(expr)}"
            )
            return Fault(span, problem, found != 0)
    exprs = expressions_in(written)
    varying = next((expr for expr in exprs if not expr.is_constant), exprs[0] if exprs else ONE)
    what = f"{term.name} = {seen.values[position]:.6g}" if seen else f"this {term.name}"
    if seen and seen.likelihood.ends:
        what = f"{term.name}, {seen.reading(position)},"
    return Fault(term.span, f"{what} has probability zero{setting(varying)}", False)


def _culprit(root: Expr, value: Callable[[Expr], float], is_written: Callable[[Expr], bool]) -> tuple[Expr, Expr]:
    """The innermost node at which the trouble starts, and the innermost around it that the model spells out."""
    current = shown = root
    while not is_of_other_rows(current):
        args = current.args
        if current.op == "ifelse":
            args = args[1:2] if value(args[0]) else args[2:]
        is_bad = np.isnan if np.isnan(value(current)) else np.isinf
        inner = next((arg for arg in args if is_bad(value(arg))), None)
        if inner is None:
            break
        current = inner
        shown = current if is_written(current) else shown
    return current, shown
