"""A table's columns in words, for the terminal and the report alike."""

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, columns, plain
from chalkfit.errors import counted, listing
from chalkfit.exploration.summary import ColumnSummary, ExplorationResult
from chalkfit.rounding import zero_if_rounding
from chalkfit.tables.finding.choosing import option_for
from chalkfit.tables.reshaping.files import FILE

HEADERS = ("column", "type", "missing", "values")
TABLE_HEADERS = ("option", "table", "size", "first headers")
# These keep a column's summary to one line, and the table to a few screens.
_MOST_COLUMNS_SHOWN = 200
_MOST_IF_TURNED = 6  # Such columns mean nothing until the table is transposed.
_MOST_PROBLEMS = 8
_MOST_TABLES_SHOWN = 30
_MOST_HEADERS_NAMED = 3
_MOST_LEVELS_NAMED = 4
_LONGEST_LABEL = 30
# So few distinct numbers, if they repeat, are probably settings such as doses, and are worth counting.
_FEW_DISTINCT = 20


def render_exploration(found: ExplorationResult) -> RenderableType:
    listed = found.listed
    shown = listed[: _MOST_IF_TURNED if found.seems_turned else _MOST_COLUMNS_SHOWN]
    parts: list[RenderableType] = [plain(overview(found), "bold"), *map(plain, found.table.told)]
    parts += ["", columns(HEADERS, map(cells, shown))]
    if hidden := len(listed) - len(shown):
        parts.append(plain(f"  {hidden:,} more columns are in --json."))
    if found.by:
        parts += ["", plain(group_sizes(found))]
    if found.wide:
        parts += ["", plain(on_stacking(found)), *(plain(f"    {line}", "cyan") for line in found.data_lines)]
    if tables := found_tables(found):
        parts += ["", plain(on_tables(found)), "", columns(TABLE_HEADERS, tables[:_MOST_TABLES_SHOWN])]
        if hidden := len(tables[_MOST_TABLES_SHOWN:]):
            parts.append(plain(f"  {hidden:,} more tables are in --json."))
    if warnings := problems(found):
        parts += ["", columns(None, [(plain("warn", STYLES["warn"]), text) for text in warnings], wraps_last=True)]
    if notes := found.notes[:_MOST_COLUMNS_SHOWN]:
        parts += ["", *(plain(f"Note: {note}") for note in notes)]
    return Group(*parts)


def overview(found: ExplorationResult) -> str:
    return f"{found.source}: {counted(len(found.table), 'row')}, {counted(len(found.columns), 'column')}."


def cells(column: ColumnSummary) -> list[str]:
    """A row under `HEADERS`."""
    values = _levels(column) if column.levels else _times(column) if column.first else _numbers(column)
    if column.limits:
        values += f"; {column.limits:,} given as limits"
    return [column.header, column.kind, f"{column.missing:,}", values]


def on_stacking(found: ExplorationResult) -> str:
    """What leads up to the `data_lines`."""
    assert found.wide
    return f"The table is wide: it has {found.wide.description}. A model stacks them with:"


def on_tables(found: ExplorationResult) -> str:
    which = "The first file" if found.table.has(FILE) and len(found.table.account) > 2 else "The file"
    return f"{which} holds {counted(len(found.table.found), 'table')}. To read another, add its option."


def found_tables(found: ExplorationResult) -> list[list[str]]:
    """Rows under `TABLE_HEADERS`, if the file holds several."""
    rows = []
    for table in found.table.found:
        title = " ".join(filter(None, [_short(table.title), "(shown)" if table.is_read else ""]))
        headers = ", ".join(map(_short, table.headers[:_MOST_HEADERS_NAMED]))
        more = ", …" if len(table.headers) > _MOST_HEADERS_NAMED else ""
        rows.append([option_for(table), title, f"{table.rows:,} × {len(table.headers):,}", headers + more])
    return rows if len(rows) > 1 else []


def _times(column: ColumnSummary) -> str:
    written = f"{_short(column.first)} to {_short(column.last)}"
    if not column.read_with:
        return written
    return f"{written}; {column.read_with}: {column.minimum:.4g} to {column.maximum:.4g}"


def _levels(column: ColumnSummary) -> str:
    first = list(column.levels.items())[:_MOST_LEVELS_NAMED]
    named = [f"{_short(level)} ({count:,})" for level, count in first]
    if column.distinct > len(first):
        named.append(f"{column.distinct - len(first):,} more")
    return listing(named)


def _numbers(column: ColumnSummary) -> str:
    if column.minimum is None:
        return ""
    unit = f" {_short(column.unit)}" if column.unit else ""
    if column.distinct == 1:
        return f"all {column.minimum:.6g}{unit}"
    assert column.median is not None and column.maximum is not None
    ends = column.minimum, column.maximum
    least, median, most = (zero_if_rounding(value, *ends) for value in (column.minimum, column.median, column.maximum))
    text = f"{least:.6g} to {most:.6g}{unit}, median {median:.6g}"
    if column.distinct <= min(_FEW_DISTINCT, column.present / 2):
        text += f"; {column.distinct} distinct"
    return text


def group_sizes(found: ExplorationResult) -> str:
    sizes = (f"{_short(name)} ({len(rows):,})" for name, rows in found.groups.items())
    return f"Rows by {found.by}: {listing(sizes)}."


def problems(found: ExplorationResult) -> list[str]:
    if found.seems_turned:
        return []
    every = list(dict.fromkeys(column.problem for column in found.listed if column.problem))
    if hidden := len(every[_MOST_PROBLEMS:]):
        return [*every[:_MOST_PROBLEMS], f"So too in {counted(hidden, 'more column')}; --json has them all."]
    return every


def _short(text: str) -> str:
    if len(text) > _LONGEST_LABEL:
        text = text[: _LONGEST_LABEL - 1] + "…"
    return " ".join(text.split())
