"""Changes that the page makes within the user's text. All else in it stays as it is, comments included."""

from collections.abc import Collection, Sequence

from chalkfit.checks.independence.edits import spelt
from chalkfit.errors import OptionError
from chalkfit.exploration.data_lines import columns_call
from chalkfit.language.parser import parse_statements
from chalkfit.language.source import Source
from chalkfit.language.syntax import Statement
from chalkfit.tables.reshaping.picking import Item


def with_prior(text: str, name: str, distribution: str, is_for_counts: bool = False) -> str:
    """In place of the distribution that the name has, or else in a new line. Counts may be given to a column."""
    source = Source("model", text)
    statements = parse_statements(source)
    base = name.partition("[")[0].strip()
    uses = [one for one in statements if base in _subjects(one)]
    priors = [one for one in uses if one.kind == "~"]
    if any(one.kind == "data" for one in uses) and (priors or not is_for_counts):
        scatter = f" Line {source.line_of(priors[0].span)} says how it scatters." if priors else ""
        raise OptionError(f"{base} is a column of the data, so it takes no prior.{scatter} Name a parameter.")
    if defined := [one for one in uses if one.kind not in ("data", "~")]:
        line = source.line_of(defined[0].span)
        raise OptionError(f"{base} follows from line {line}, so it takes no prior. Name a parameter.")
    if not priors:
        if not base.isidentifier():
            raise OptionError(f"'{name}' cannot be a parameter's name. Use letters, digits and _, as in k_on.")
        alike = [one.name for one in statements if one.kind == "~" and one.name.casefold() == base.casefold()]
        if alike and not any(base in _used_by(one) for one in statements):
            raise OptionError(f"The model does not use {base}. Did you mean {alike[0]}?")
        return _with_line(text, f"{name} ~ {distribution}")
    old = priors[0].value.span
    return source.edited([(old.start, old.end, distribution)])


def with_stack(text: str, items: Sequence[Item], by: str, headers: Collection[str]) -> str:
    """The measured column becomes these, one below the other. A new name is none of the table's other `headers`."""
    source = Source("model", text)
    statements = parse_statements(source)
    taken = {*headers, *(name for one in statements for name in one.names)}
    measured = _measured_column(statements)
    if not measured:
        return _with_line(text, f"data {_free('y', taken)} = {columns_call(items)} by {_free(by, taken)}")

    labels = next((one for one in statements if one.value.kind == "labels" and one.value.text == measured.name), None)
    stack = f"{spelt(measured.name)} = {columns_call(items)}"
    if labels and any(labels.name in _used_by(one) for one in statements):
        return source.edited([(measured.span.start, measured.value.span.end, stack)])
    by = _free(by, taken - {labels.name} if labels else taken)
    return source.edited([(measured.span.start, (labels or measured).span.end, f"{stack} by {by}")])


def _subjects(statement: Statement) -> list[str]:
    """The names that it declares, or whose scatter it states."""
    if statement.kind != "~" or statement.target.is_whole_name:
        return statement.names
    return [phrase.text for phrase in statement.target.walk() if phrase.kind == "name"]


def _used_by(statement: Statement) -> set[str]:
    phrases = [] if statement.kind == "data" else [statement.target, *statement.phrases]
    return {part.text for phrase in phrases for part in phrase.walk() if part.kind == "name"}


def _measured_column(statements: Sequence[Statement]) -> Statement | None:
    """The one that a likelihood is about or, before there is one, that is stacked. None if there are several."""
    scattering = {name for one in statements if one.kind == "~" for name in _subjects(one)}
    columns = [one for one in statements if one.kind == "data"]
    found = [one for one in columns if one.name in scattering]
    found = found or [one for one in columns if one.value.kind == "columns"]
    return found[0] if len(found) == 1 else None


def _free(name: str, taken: Collection[str]) -> str:
    folded = set(map(str.casefold, taken))
    numbered = (f"{name}_{number}" for number in range(2, len(folded) + 3))
    return next(free for free in (name, *numbered) if free not in folded)


def _with_line(text: str, line: str) -> str:
    ending = "\n" if text and not text.endswith("\n") else ""
    return f"{text}{ending}{line}\n"
