"""The two ends in `first to last ~ ...`."""

from chalkfit.errors import did_you_mean
from chalkfit.language.model import End, parameters_in
from chalkfit.language.scope import Scope
from chalkfit.language.syntax import Phrase, Statement


def resolve_ends(scope: Scope, statement: Statement) -> tuple[End, End]:
    first, last = (_end(scope, phrase) for phrase in statement.target.parts)
    if first.expr is last.expr:
        raise scope.error(statement.target, f"the two ends are the same. For measurements, write {first.name} ~ ...")
    for clause in statement.clauses:
        if clause.kind.startswith("censored"):
            raise scope.source.error(
                clause.span,
                "the ends already say what is known of each value, so 'censored' cannot follow. "
                f"Leave {last.name} empty where the value lies above {first.name}, and {first.name} where it lies "
                f"below {last.name}.",
            )
    return first, last


def _end(scope: Scope, phrase: Phrase) -> End:
    name = phrase.text
    if name not in scope.values:
        remedy = did_you_mean(name, scope.values) or f" Declare it as a column: data {name}"
        raise scope.error(phrase, f"'{name}' is not data.{remedy}")
    expr = scope.expression(phrase)
    if used := parameters_in(expr):
        raise scope.error(phrase, f"an end is a column or a formula of columns, so '{used[0]}' cannot enter it.")
    if expr.is_constant:
        raise scope.error(phrase, f"'{name}' is a fixed number, not data. Give each row's end in a column.")
    return End(name, expr)
