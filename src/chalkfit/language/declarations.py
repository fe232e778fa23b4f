"""Which statement gives each name its meaning, and in which order they can be resolved."""

import graphlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from chalkfit.distributions import find_family
from chalkfit.errors import did_you_mean, listing
from chalkfit.language.model import ROW
from chalkfit.language.scope import curve_on_its_own_line, is_built_in
from chalkfit.language.source import Source, Span
from chalkfit.language.syntax import Phrase, Statement
from chalkfit.series import KERNELS


class _Role(Enum):
    COLUMN = auto()
    FORMULA = auto()
    CURVE = auto()
    PRIOR = auto()
    LIKELIHOOD = auto()
    ROOT = auto()
    STATE = auto()
    DOSE = auto()


_CLAUSES = {
    _Role.COLUMN: {"unit", "in", "as"},
    _Role.FORMULA: {"unit"},
    _Role.CURVE: {"unit", "along", "within"},
    _Role.PRIOR: {"unit", "where", "start"},
    _Role.LIKELIHOOD: {"unit", "where", "censored left", "censored right"},
    _Role.ROOT: {"unit", "in"},
    _Role.STATE: {"unit"},
    _Role.DOSE: {"at", "within"},
}
_ROLES = {
    "data": _Role.COLUMN,
    "=": _Role.FORMULA,
    "solve": _Role.ROOT,
    "rate": _Role.STATE,
    "start": _Role.STATE,
    "reaction": _Role.STATE,
    "dose": _Role.DOSE,
}
_BELONGS = {
    "where": "a prior or a likelihood",
    "start": "a prior",
    "along": "Drift or Smooth",
    "within": "Drift, Smooth or a dose",
    "unit": "a name",
}


@dataclass(frozen=True)
class Declarations:
    columns: list[Statement]
    priors: list[Statement]
    formulas: list[Statement]  # definitions, functions, roots and random curves, each after those that it uses
    likelihoods: list[Statement]
    orderings: list[Statement]
    correlations: list[Statement]
    mechanism: list[Statement]  # rates, reactions, start values and doses
    first_use_of_row: Span | None  # None if the model does not use it, or gives the name a meaning of its own


def sort_statements(source: Source, statements: Sequence[Statement]) -> Declarations:
    defined = _by_name(source, [statement for statement in statements if statement.kind in ("data", "=", "solve")])
    related = _by_name(source, [statement for statement in statements if statement.kind == "~"])
    columns = [statement for statement in statements if statement.kind == "data"]
    column_names = [statement.name for statement in columns]
    is_row_declared = any(ROW in statement.names for statement in statements)
    first_use_of_row = None if is_row_declared else _first_use(ROW, statements)
    if first_use_of_row:
        column_names.append(ROW)
    mechanism = [statement for statement in statements if _ROLES.get(statement.kind) in (_Role.STATE, _Role.DOSE)]
    for statement in mechanism:
        _check_clauses(source, statement, _ROLES[statement.kind], column_names)
    states = {state.text for statement in mechanism for state in statement.states}
    for statement in statements:
        if statement.gives_a_name:
            role = _role(statement, defined)
            _check_clauses(source, statement, role, column_names)
            _refuse_other_start(source, statement, states)
            _check_target(source, statement, role, column_names)

    priors = {name: statement for name, statement in related.items() if _role(statement, defined) is _Role.PRIOR}
    formulas = {name: statement for name, statement in defined.items() if statement.kind != "data"}
    formulas |= {name: statement for name, statement in related.items() if _role(statement, defined) is _Role.CURVE}
    return Declarations(
        columns=columns,
        priors=list(priors.values()),
        formulas=[formulas[name] for name in _dependency_order(source, priors | formulas) if name in formulas],
        likelihoods=[statement for statement in related.values() if _role(statement, defined) is _Role.LIKELIHOOD],
        orderings=[statement for statement in statements if statement.kind == "ordered"],
        correlations=[statement for statement in statements if statement.kind == "correlated"],
        mechanism=mechanism,
        first_use_of_row=first_use_of_row,
    )


def _first_use(name: str, statements: Sequence[Statement]) -> Span | None:
    """A function's argument of that name is another thing."""
    for statement in statements:
        if statement.target.kind == "call" and any(part.text == name for part in statement.target.parts):
            continue
        for phrase in (*statement.target.parts, *statement.phrases):
            if found := next((part for part in phrase.walk() if (part.kind, part.text) == ("name", name)), None):
                return found.span
    return None


def _role(statement: Statement, defined: Collection[str]) -> _Role:
    if statement.kind == "~" and (statement.name in defined or statement.target.kind == "range"):
        return _Role.LIKELIHOOD
    if statement.kind == "~":
        return _Role.CURVE if _is_curve(statement.value) else _Role.PRIOR
    return _ROLES[statement.kind]


def _is_curve(phrase: Phrase) -> bool:
    return phrase.kind == "call" and phrase.text in KERNELS


def _by_name(source: Source, statements: list[Statement]) -> dict[str, Statement]:
    found: dict[str, Statement] = {}
    for statement in statements:
        if earlier := found.get(statement.name):
            verb = "has a distribution" if statement.kind == "~" else "is defined"
            is_slip = statement.kind == "=" and statement.value.kind == "call" and find_family(statement.value.text)
            remedy = "For a distribution, write ~ in place of =." if is_slip else "Remove or rename one."
            raise source.error(
                statement.target.span,
                f"'{statement.name}' {verb} already, in line {source.line_of(earlier.span)}. {remedy}",
            )
        found[statement.name] = statement
    return found


def _check_clauses(source: Source, statement: Statement, role: _Role, columns: list[str]) -> None:
    if role is not _Role.CURVE and _is_curve(statement.value) and statement.clause("along"):
        raise source.error(statement.value.span, curve_on_its_own_line(statement.value.text))
    for clause in statement.clauses:
        if clause.kind not in _CLAUSES[role]:
            remedy = "Remove it here."
            if clause.kind in ("along", "within"):
                remedy = did_you_mean(statement.value.text, KERNELS).strip() or curve_on_its_own_line("Drift")
            elif role is _Role.PRIOR:
                remedy = f"'{statement.name}' is not data.{did_you_mean(statement.name, columns)}"
            belongs = _BELONGS.get(clause.kind, "a likelihood")
            raise source.error(clause.span, f"'{clause.kind}' can only follow {belongs}. {remedy}")
        if clause.kind in ("unit", "start", "along", "within") and clause is not statement.clause(clause.kind):
            raise source.error(clause.span, f"'{clause.kind}' is given twice. Keep one.")


def refuse_reserved_name(source: Source, name: Phrase) -> None:
    if name.text in ("True", "False", "inf", "and", "or", "not"):
        raise source.error(name.span, f"'{name.text}' is a word of the language. Choose another name.")


def _refuse_other_start(source: Source, statement: Statement, states: Collection[str]) -> None:
    """Such as X[0] = 1, X(t=0) = 1 or X(0) ~ Normal(0, 1)."""
    name, target = statement.name, statement.target
    if name in states and any(part.kind != "name" for part in target.parts):
        remedy = f"To estimate it, write {name}(0) = {name}0, and give {name}0 a prior."
        raise source.error(target.span, f"a start value is written {name}(0) = ... {remedy}")


def _check_target(source: Source, statement: Statement, role: _Role, columns: list[str]) -> None:
    target = statement.target
    if target.kind == "range":  # Its ends are checked when they are resolved.
        return
    refuse_reserved_name(source, target)
    if target.kind == "call" and role is not _Role.FORMULA:
        written = source.quote(target.span)
        raise source.error(target.span, f"only a name can stand before ~. Define z = {written}, then write z ~ ...")
    if target.kind == "indexed" and role is _Role.LIKELIHOOD:
        raise source.error(target.span, f"'{target.text}' is not a parameter. Write {target.text} ~ without brackets.")
    if target.kind == "indexed" and role is _Role.CURVE:
        levels = ", ".join(source.quote(part.span) for part in target.parts)
        raise source.error(
            target.span, f"a random curve takes no brackets. For one in each level, add: within {levels}"
        )
    for position, part in enumerate(target.parts):
        if part.kind != "name" or any(part.text == earlier.text for earlier in target.parts[:position]):
            what = "the function's arguments" if target.kind == "call" else "data columns"
            raise source.error(part.span, f"only the names of {what} can stand here, each once.")
        if target.kind == "indexed" and part.text not in columns:
            remedy = did_you_mean(part.text, columns) or f" Add the line: data {part.text}"
            raise source.error(part.span, f"levels come from a data column, and '{part.text}' is not one.{remedy}")


def uses_of(statement: Statement, statements: Mapping[str, Statement]) -> list[str]:
    """Those of the `statements` whose names it uses."""
    own = {part.text for part in statement.target.parts if statement.gives_a_name}
    if statement.kind == "solve":
        own.add(statement.name)
    phrases = [*statement.value.walk()]
    for clause in statement.clauses:
        phrases += [phrase for part in clause.phrases for phrase in part.walk() if phrase.text != statement.name]

    def is_use(phrase: Phrase) -> bool:
        if phrase.kind == "call":  # A value may have the name of a built-in function.
            return statements[phrase.text].target.kind == "call" or not is_built_in(phrase.text)
        return phrase.kind in ("name", "indexed") and phrase.text not in own

    return [phrase.text for phrase in phrases if phrase.text in statements and is_use(phrase)]


def _dependency_order(source: Source, statements: dict[str, Statement]) -> list[str]:
    uses = {name: uses_of(statement, statements) for name, statement in statements.items()}
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        names = error.args[1][1:]
        circle = f"{listing(map(repr, names))} depend on each other" if names[1:] else f"'{names[0]}' depends on itself"
        raise source.error(statements[names[0]].span, f"{circle}. Break the circle with a new name.") from None
