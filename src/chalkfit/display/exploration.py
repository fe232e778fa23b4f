"""A table's columns in words, for the terminal and the report alike."""

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, columns, plain
from chalkfit.errors import counted, listing
from chalkfit.exploration.summary import ColumnSummary, ExplorationResult

HEADERS = ("column", "type", "missing", "values")
# These keep a column's summary to one line, and the table to a few screens.
_MOST_COLUMNS_SHOWN = 200
_MOST_LEVELS_NAMED = 4
_LONGEST_LABEL = 30
# So few distinct numbers, if they repeat, are probably settings such as doses, and are worth counting.
_FEW_DISTINCT = 20


def render_exploration(found: ExplorationResult) -> RenderableType:
    shown = found.columns[:_MOST_COLUMNS_SHOWN]
    parts: list[RenderableType] = [plain(overview(found), "bold"), "", columns(HEADERS, map(cells, shown))]
    if hidden := len(found.columns) - len(shown):
        parts.append(plain(f"  {hidden:,} more columns are in --json."))
    if found.by:
        parts += ["", plain(group_sizes(found))]
    if warnings := problems(found):
        parts += ["", columns(None, [(plain("warn", STYLES["warn"]), text) for text in warnings], wraps_last=True)]
    if notes := found.notes[:_MOST_COLUMNS_SHOWN]:
        parts += ["", *(plain(f"Note: {note}") for note in notes)]
    return Group(*parts)


def overview(found: ExplorationResult) -> str:
    return f"{found.source}: {counted(len(found.table), 'row')}, {counted(len(found.columns), 'column')}."


def cells(column: ColumnSummary) -> list[str]:
    """A row under `HEADERS`."""
    values = _levels(column) if column.levels else _numbers(column)
    if column.limits:
        values += f"; {column.limits:,} given as limits"
    return [column.header, column.kind, f"{column.missing:,}", values]


def _levels(column: ColumnSummary) -> str:
    first = list(column.levels.items())[:_MOST_LEVELS_NAMED]
    named = [f"{_short(level)} ({count:,})" for level, count in first]
    if column.distinct > len(first):
        named.append(f"{column.distinct - len(first):,} more")
    return listing(named)


def _numbers(column: ColumnSummary) -> str:
    if column.minimum is None:
        return ""
    if column.distinct == 1:
        return f"all {column.minimum:.6g}"
    text = f"{column.minimum:.6g} to {column.maximum:.6g}, median {column.median:.6g}"
    if column.distinct <= min(_FEW_DISTINCT, column.present / 2):
        text += f"; {column.distinct} distinct"
    return text


def group_sizes(found: ExplorationResult) -> str:
    sizes = (f"{_short(name)} ({len(rows):,})" for name, rows in found.groups.items())
    return f"Rows by {found.by}: {listing(sizes)}."


def problems(found: ExplorationResult) -> list[str]:
    return list(dict.fromkeys(column.problem for column in found.columns if column.problem))[:_MOST_COLUMNS_SHOWN]


def _short(text: str) -> str:
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return " ".join(text.split())
