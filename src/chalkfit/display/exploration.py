"""A table's columns in words, for the terminal and the report alike."""

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, columns, plain
from chalkfit.errors import listing
from chalkfit.exploration.summary import ColumnSummary, ExplorationResult

HEADERS = ("column", "type", "missing", "values")
_MOST_COLUMNS_SHOWN = 200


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
    rows, count = len(found.table), len(found.columns)
    return f"{found.source}: {rows:,} row{'s' * (rows != 1)}, {count:,} column{'s' * (count != 1)}."


def cells(column: ColumnSummary) -> list[str]:
    values = ""
    if column.levels:
        named = [f"{_short(level)} ({count:,})" for level, count in list(column.levels.items())[:4]]
        values = listing(named + [f"{column.distinct - len(named):,} more"] * (column.distinct > len(named)))
    elif column.distinct == 1 and column.minimum is not None:
        values = f"all {column.minimum:.6g}"
    elif column.minimum is not None:
        values = f"{column.minimum:.6g} to {column.maximum:.6g}, median {column.median:.6g}"
        values += f"; {column.distinct} distinct" * (column.distinct <= min(20, column.present / 2))
    values += f"; {column.limits:,} given as limits" * bool(column.limits)
    return [column.header, column.kind, f"{column.missing:,}", values]


def group_sizes(found: ExplorationResult) -> str:
    sizes = (f"{_short(name)} ({len(rows):,})" for name, rows in found.groups.items())
    return f"Rows by {found.by}: {listing(sizes)}."


def problems(found: ExplorationResult) -> list[str]:
    return list(dict.fromkeys(column.problem for column in found.columns if column.problem))[:_MOST_COLUMNS_SHOWN]


def _short(text: str) -> str:
    return " ".join((text if len(text) <= 30 else f"{text[:29]}…").split())
