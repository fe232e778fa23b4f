"""Random curves: `wander ~ Drift(size, tau) along t within well`, and the places where they may stand."""

from collections.abc import Collection, Iterable

from chalkfit.distributions import Argument
from chalkfit.distributions.distribution import Distribution, Member, Truncated, expressions_in
from chalkfit.distributions.family import POSITIVE
from chalkfit.errors import did_you_mean
from chalkfit.expressions import Expr, derivative, leaves, substitute, symbol, walk
from chalkfit.language.families import require_valid_constant
from chalkfit.language.leaves import ColumnLeaf, CurveLeaf, curve_leaf
from chalkfit.language.model import Likelihood, parameters_in
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Phrase, Statement
from chalkfit.series import KERNELS, Kernel


def resolve_curve(scope: Scope, statement: Statement, columns: Collection[str]) -> CurveLeaf:
    kernel = KERNELS[statement.value.text]
    size, length = _arguments(scope, kernel, statement.value)
    along = _along(scope, statement)
    curve = curve_leaf(statement.name, kernel, levels_within(scope, statement, columns), size, length, along)
    refuse_curves(scope, statement.value, curve.args)
    scope.spans[curve] = statement.span
    return curve


def _arguments(scope: Scope, kernel: Kernel, phrase: Phrase) -> list[Expr]:
    names = ("size", kernel.length_name)
    positional = [part for part in phrase.parts if part.kind != "named"]
    given = dict(zip(names, positional, strict=False))
    given |= {part.text: part.parts[0] for part in phrase.parts[len(positional) :] if part.kind == "named"}
    if set(given) != set(names) or len(phrase.parts) != len(names) or any(p.kind == "range" for p in positional):
        raise scope.error(
            phrase,
            f"{scope.quote(phrase)} has the wrong arguments. Write {kernel.name}({', '.join(names)}), "
            "and give each of them a prior or a number.",
        )
    values = [scope.expression(given[name]) for name in names]
    for name, value in zip(names, values, strict=True):
        argument = Argument(name, POSITIVE, "")
        require_valid_constant(scope, given[name], kernel.name, argument, value)
        scope.restricted.append((kernel.name, argument, value))
    return values


def _along(scope: Scope, statement: Statement) -> Expr:
    if not (clause := statement.clause("along")):
        raise scope.error(
            statement.value,
            "say what this runs along: add 'along t' for a column t, or 'along row' for the order of the file.",
        )
    along = scope.expression(clause.value)
    if parameters_in(along) or not leaves(ColumnLeaf, along):
        raise scope.error(clause.value, "a random curve runs along a column of numbers, or a formula of such columns.")
    return along


def levels_within(scope: Scope, statement: Statement, columns: Collection[str]) -> tuple[str, ...]:
    clause = statement.clause("within")
    parts = clause.value.parts if clause else ()
    for part in parts:
        if part.text not in columns:
            remedy = did_you_mean(part.text, columns) or f" Add the line: data {part.text}"
            raise scope.error(part, f"levels come from a data column, and '{part.text}' is not one.{remedy}")
    return tuple(dict.fromkeys(part.text for part in parts))


def refuse_curves(scope: Scope, phrase: Phrase, exprs: Iterable[Expr]) -> None:
    """For every place but the centre of a likelihood."""
    if curves := leaves(CurveLeaf, *exprs):
        name = curves[0].name
        raise scope.error(
            phrase,
            f"{name} is a random curve, which can only be added to the first argument of a Normal or LogNormal "
            f"likelihood, as in y ~ Normal(mu + {name}, sigma). It has no value of its own to use here.",
        )


def loads_in(scope: Scope, statement: Statement, response: Expr, distribution: Distribution) -> dict[CurveLeaf, Expr]:
    """Each random curve of a likelihood, and what it is multiplied by there."""
    if not (curves := leaves(CurveLeaf, *expressions_in(distribution))):
        return {}
    centre = _centre(scope, statement, distribution, curves[0].name)
    unknowns = {curve: symbol(curve.name) for curve in curves}
    formula = substitute(centre, dict(unknowns.items()))
    loads = {curve: derivative(formula, unknown) for curve, unknown in unknowns.items()}
    # A step has no slope, so it would pass for linear.
    nonlinear = set(walk(*loads.values(), *(part for part in walk(formula) if part.is_test)))
    first, measured = curves[0], leaves(ColumnLeaf, response)
    for curve, unknown in unknowns.items():
        if unknown in nonlinear:
            raise scope.error(
                statement.value,
                f"{curve.name} can be added, and multiplied by something, but cannot stand inside a function or "
                f"multiply a random curve. Write Normal(mu + {curve.name}, sigma) or, for a relative change, "
                f"LogNormal(log(mu) + {curve.name}, sigma).",
            )
        if measured and set(measured) <= set(leaves(ColumnLeaf, curve.along)):
            raise scope.source.error(
                scope.spans[curve],
                f"{curve.name} cannot run along {measured[0].name}, which is what was measured. "
                "Give the column of times or places, or 'along row' for the order of the file.",
            )
        if (curve.along, set(curve.within)) != (first.along, set(first.within)):
            raise scope.error(
                statement.value,
                f"{first.name} and {curve.name} must have the same along and within to stand in one likelihood. "
                "Make those alike, or write the curve that all levels share as a formula.",
            )
    return loads


def _centre(scope: Scope, statement: Statement, distribution: Distribution, name: str) -> Expr:
    """Raises unless the likelihood is one under which curves can be integrated out."""
    for clause in statement.clauses:
        if clause.kind.startswith("censored") or (isinstance(distribution, Truncated) and clause.kind == "where"):
            raise scope.source.error(
                clause.span,
                f"a likelihood with the random curve {name} cannot be censored or truncated. "
                f"Replace {name} by a formula, or by a parameter for each level of a column such as day.",
            )
    if not isinstance(distribution, Member) or not distribution.traits.normal_on:
        for_counts = (
            " Counts that are all above about 20 can be fitted as LogNormal." if distribution.is_discrete else ""
        )
        raise scope.error(
            statement.value,
            f"the random curve {name} needs a plain Normal or LogNormal likelihood, not this {distribution.name}."
            f"{for_counts} Use one of those, or replace {name} by a parameter for each level of a column such as day.",
        )
    centre, width = distribution.args
    refuse_curves(scope, statement.value, [width])
    return centre


def require_one_use(scope: Scope, curves: Iterable[CurveLeaf], likelihoods: Collection[Likelihood]) -> None:
    for curve in curves:
        users = [likelihood for likelihood in likelihoods if curve in likelihood.loads]
        if len(users) > 1:
            raise scope.source.error(
                users[1].span,
                f"{users[0].name} already has the random curve {curve.name}, and two responses cannot share one. "
                f"Give {users[1].name} a curve of its own, which may have the same arguments.",
            )
        if likelihoods and not users:
            raise scope.source.error(
                scope.spans[curve],
                f"no likelihood uses {curve.name}. Add it to one, as in y ~ Normal(mu + {curve.name}, sigma).",
            )
