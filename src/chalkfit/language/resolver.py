"""Statements to a model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from chalkfit.distributions.distribution import Distribution, Member, expressions_in, untruncated
from chalkfit.errors import did_you_mean, nearest
from chalkfit.expressions import ONE, ZERO, Expr, Output, call, constant, leaves, symbol
from chalkfit.language.clauses import apply_truncation, resolve_censoring, resolve_stated_limit
from chalkfit.language.columns import resolve_columns
from chalkfit.language.correlations import apply_correlation
from chalkfit.language.curves import loads_in, refuse_curves, require_one_use, resolve_curve
from chalkfit.language.declarations import sort_statements
from chalkfit.language.ends import resolve_ends
from chalkfit.language.families import resolve_distribution
from chalkfit.language.leaves import CurveLeaf, parameter_leaf
from chalkfit.language.model import (
    ROW,
    ROW_HEADER,
    DataColumn,
    Definition,
    Likelihood,
    Mechanism,
    Model,
    Parameter,
    columns_in,
    parameters_in,
)
from chalkfit.language.parser import parse_statements
from chalkfit.language.restrictions import apply_ordering, in_dependency_order, restrict_to_domains
from chalkfit.language.scope import Function, Scope, Value
from chalkfit.language.source import Source, Span
from chalkfit.language.syntax import Statement

Indices = Mapping[str, tuple[str, ...]]


def parse_model(text: str, name: str = "the model") -> Model:
    """Raises ModelError, which shows the line at fault."""
    source = Source(name, text.replace("\r\n", "\n").replace("\r", "\n"))
    return _resolve(source, parse_statements(source), {}, frozenset())


def with_facts(
    model: Model, summaries: Mapping[Expr, Expr] | None = None, fixed: frozenset[str] = frozenset()
) -> Model:
    """The same model, given more of what its data settle. `Model` explains the arguments."""
    resolved = _resolve(model.source, model.statements, {**model.summaries, **(summaries or {})}, model.fixed | fixed)
    return replace(resolved, columns=model.columns)


def _resolve(
    source: Source, statements: Sequence[Statement], summaries: Mapping[Expr, Expr], fixed: frozenset[str]
) -> Model:
    declared = sort_statements(source, statements)
    names = tuple(name for statement in statements for name in statement.names)
    scope = Scope(source, declared=names, summaries=summaries, fixed=fixed)

    columns = resolve_columns(source, declared.columns)
    if declared.first_use_of_row:
        columns[ROW] = DataColumn(ROW, ROW_HEADER, "", declared.first_use_of_row, counts_rows=True)
    indices = {statement.name: _index(statement) for statement in declared.priors}
    scope.values |= {column.name: Value(column.expr) for column in columns.values()}
    scope.values |= {name: Value(parameter_leaf(name), index) for name, index in indices.items()}

    mechanisms: tuple[Mechanism, ...] = ()
    if declared.mechanism:
        from chalkfit.language.mechanisms import resolve_mechanisms

        resolve_formulas = partial(_resolve_formulas, indices=indices, columns=columns)
        mechanisms = resolve_mechanisms(scope, declared, columns, resolve_formulas)
    definitions, curves = _resolve_formulas(scope, declared.formulas, indices, columns)

    parameters = {s.name: _parameter(scope, s, indices, columns) for s in declared.priors}
    likelihoods = tuple(_likelihood(scope, statement) for statement in declared.likelihoods)
    require_one_use(scope, curves, likelihoods)
    parameters = in_dependency_order(scope, parameters)
    notes = [*dict.fromkeys(scope.notes), *restrict_to_domains(scope, parameters)]
    correlations = tuple(apply_correlation(scope, statement, parameters) for statement in declared.correlations)
    parameters = in_dependency_order(scope, parameters)
    orderings = tuple(apply_ordering(scope, statement, parameters) for statement in declared.orderings)
    for parameter in parameters.values():
        _check_start(scope, parameter)
    parameters = in_dependency_order(scope, parameters, correlations)
    parameters = {name: _marked(scope, parameter) for name, parameter in parameters.items()}
    notes += _unseen_definitions(statements, definitions, indices, {mechanism.time for mechanism in mechanisms})
    notes += [f"{source.quote(span)} is {summaries[leaf].value:.6g}." for leaf, span in scope.summarised.items()]
    return Model(
        source=source,
        statements=tuple(statements),
        columns=columns,
        parameters=parameters,
        definitions=definitions,
        likelihoods=likelihoods,
        orderings=orderings,
        correlations=correlations,
        spans=scope.spans,
        notes=tuple(notes),
        mechanisms=mechanisms,
        summaries=summaries,
        fixed=fixed,
    )


def _resolve_formulas(
    scope: Scope, formulas: Sequence[Statement], indices: Indices, columns: Collection[str]
) -> tuple[dict[str, Definition], list[CurveLeaf]]:
    """Adds their names to the scope."""
    definitions, curves = {}, []
    for statement in formulas:
        if statement.kind == "~":
            curves.append(resolve_curve(scope, statement, columns))
            scope.values[statement.name] = Value(curves[-1])
        elif statement.target.kind == "call":
            scope.functions[statement.name] = _function(scope, statement)
        else:
            definition = definitions[statement.name] = _definition(scope, statement, indices)
            scope.values[statement.name] = Value(definition.expr, definition.index)
    return definitions, curves


def require_fittable(model: Model) -> None:
    """A model may be only priors. To be fitted it needs a likelihood, and no loose ends."""
    _refuse_unused(model)
    last = model.statements[-1].span if model.statements else Span(0, 1)
    if not model.likelihoods:
        raise model.source.error(
            last,
            "the model has no likelihood. Declare a column (data y), and say how it scatters: y ~ Normal(mu, sigma).",
        )
    if not parameters_in(*_measured(model)):
        raise model.source.error(
            model.likelihoods[0].span,
            "no likelihood uses a parameter, so there is nothing to estimate. Add one, with a prior.",
        )


def _measured(model: Model) -> list[Expr]:
    return [expr for likelihood in model.likelihoods for expr in likelihood.expressions]


def _refuse_unused(model: Model) -> None:
    """A parameter that nothing uses is usually a response that is misspelt or not declared as data."""
    derived = [definition.expr for definition in model.derived]
    priors = [expr for parameter in model.parameters.values() for expr in expressions_in(parameter.prior)]
    ordered = [name for ordering in model.orderings for name in ordering]
    used = {*parameters_in(*_measured(model), *derived, *priors), *ordered}
    unused = [parameter for parameter in model.parameters.values() if parameter.name not in used]
    if not unused:
        return
    responses = [*model.columns, *model.definitions]
    # A misspelt response explains everything else that is unused, so the likeliest one is named.
    suspect = min(unused, key=lambda parameter: (not nearest(parameter.name, responses), not parameter.parents))
    name = suspect.name
    if model.likelihoods or suspect.parents or nearest(name, responses):
        remedy = did_you_mean(name, responses) or f" Use it, remove it, or declare it as a column: data {name}"
        raise model.source.error(suspect.span, f"'{name}' is not data, and nothing uses it as a parameter.{remedy}")


def _marked(scope: Scope, parameter: Parameter) -> Parameter:
    """With `is_standardised` set if its levels have a standard prior and are multiplied by another parameter."""
    prior = parameter.prior
    is_standard = isinstance(prior, Member) and prior.family.kind == "real" and prior.args[-2:] == (ZERO, ONE)
    if not (parameter.index and is_standard):
        return parameter
    products = [expr for expr in scope.spans if expr.op == "*" and parameter.expr in expr.args]
    return replace(parameter, is_standardised=any(len(parameters_in(product)) > 1 for product in products))


def _unseen_definitions(
    statements: Sequence[Statement], definitions: Mapping[str, Definition], indices: Indices, times: set[str]
) -> list[str]:
    """A note on each definition that depends on parameters, yet is neither used nor reported.

    One that runs along the time of a mechanism is there to be drawn.
    """
    mentioned = {
        part.text
        for statement in statements
        for phrase in statement.phrases
        for part in phrase.walk()
        if (statement.kind, statement.name) != ("solve", part.text)
    }
    return [
        f"{name} is not reported, as it changes with {column}. For one per level, write {name}[{column}] = ..."
        for name, definition in definitions.items()
        if name not in mentioned and not definition.is_derived and parameters_in(definition.expr)
        if times.isdisjoint(columns_in((definition.expr,), indices))
        for column in columns_in((definition.expr,), indices)[:1]
    ]


def _index(statement: Statement) -> tuple[str, ...]:
    return tuple(part.text for part in statement.target.parts)


def _function(scope: Scope, statement: Statement) -> Function:
    placeholders = {name: symbol(f"{statement.name} {name}") for name in _index(statement)}
    inner = replace(scope, values=scope.values | {name: Value(expr) for name, expr in placeholders.items()})
    return Function(tuple(placeholders.values()), inner.expression(statement.value))


def _definition(scope: Scope, statement: Statement, indices: Indices) -> Definition:
    index = _index(statement)
    if statement.kind == "solve":
        from chalkfit.language.roots import resolve_root

        expr = resolve_root(scope, statement, index)
    else:
        expr = scope.expression(statement.value)
    scope.check_size(statement.value, expr)
    if index:
        refuse_curves(scope, statement.value, [expr])
    varying = set(columns_in((expr,), indices)) - (scope.fixed if leaves(Output, expr) else set())
    is_derived = bool(parameters_in(expr)) and (bool(index) or not varying)
    return Definition(statement.name, index, expr, statement.unit, is_derived, statement.span)


def _distribution(scope: Scope, statement: Statement) -> Distribution:
    distribution: Distribution = resolve_distribution(scope, statement.value)
    target = statement.target
    names = [end.text for end in target.parts] if target.kind == "range" else [statement.name]
    for clause in statement.clauses:
        if clause.kind == "where":
            distribution = apply_truncation(scope, clause, names, distribution)
    return distribution


def _parameter(scope: Scope, statement: Statement, indices: Indices, columns: Mapping[str, DataColumn]) -> Parameter:
    name = statement.name
    index = _index(statement)
    prior = _distribution(scope, statement)
    refuse_curves(scope, statement.value, expressions_in(prior))
    as_data = did_you_mean(name, columns) or f" If it is measured, declare it: data {name}"
    if prior.is_discrete:
        raise scope.error(
            statement.target, f"'{name}' is not data, and a parameter cannot be a count like a {prior.name}.{as_data}"
        )
    if not index and (varying := columns_in(tuple(expressions_in(prior)), indices)):
        raise scope.error(
            statement.target, f"'{name}' is not data, yet its distribution changes with '{varying[0]}'.{as_data}"
        )
    clause = statement.clause("start")
    start = scope.number(clause.value, "a start") if clause else None
    return Parameter(name, index, prior, *prior.support(), statement.unit, start, statement.span)


def _check_start(scope: Scope, parameter: Parameter) -> None:
    if parameter.start is not None:
        start = constant(parameter.start)
        if ONE in (call("<", start, parameter.lower), call(">", start, parameter.upper)):
            raise scope.source.error(
                parameter.span, f"the start {parameter.start:g} lies outside the prior's range. Change it, or drop it."
            )


def _likelihood(scope: Scope, statement: Statement) -> Likelihood:
    name = statement.name
    ends = resolve_ends(scope, statement) if statement.target.kind == "range" else None
    response = (ends[0].expr + ends[1].expr) / 2 if ends else scope.expression(statement.target)
    refuse_curves(scope, statement.target, [response])
    if used := parameters_in(response):
        raise scope.error(
            statement.target,
            f"'{name}' is defined from the parameter '{used[0]}', so it cannot have a distribution too. "
            "Put the ~ on a measured column or on a parameter.",
        )
    if response.is_constant:
        raise scope.error(statement.target, f"'{name}' is a fixed number, not data. Remove its = line or its ~ line.")
    distribution = _distribution(scope, statement)
    if not untruncated(distribution).is_proper:
        raise scope.error(
            statement.value, f"{distribution.name} is only a prior. Say how {name} scatters, as Normal does."
        )
    clauses = [clause for clause in statement.clauses if clause.kind.startswith("censored")]
    censoring = tuple(resolve_censoring(scope, clause, response) for clause in clauses if not clause.limit)
    stated = tuple(resolve_stated_limit(scope, clause, clause.limit, response) for clause in clauses if clause.limit)
    loads = loads_in(scope, statement, response, distribution)
    return Likelihood(name, response, distribution, censoring, stated, statement.unit, statement.span, ends, loads)
