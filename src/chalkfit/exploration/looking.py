"""A first look at the user's files: a wide table is seen both as it stands and stacked."""

from contextlib import suppress
from dataclasses import replace

from chalkfit.binding import select_rows
from chalkfit.errors import DataError, OptionError
from chalkfit.exploration.data_lines import Unshaped, header_literal, model_of
from chalkfit.exploration.side_by_side import Purpose
from chalkfit.exploration.summary import ExplorationResult, summarise
from chalkfit.exploration.timing import read_time_column, time_kind
from chalkfit.exploration.wide import Wide, X, Y, find_wide
from chalkfit.tables import Table
from chalkfit.tables.spelling import header_key


def explore_table(data: Unshaped, by: str | None, x: str | None, y: str | None, mass: float) -> ExplorationResult:
    wide = find_wide(data, Purpose(), x, y, [by] if by else [])
    if wide is None:
        return summarise(select_rows(data.loaded(), data.where), by, mass)
    as_it_stands = None if data.joins else _as_it_stands(data, by)
    try:
        stacked = summarise(_stacked(data, wide), by, mass)
    except (DataError, OptionError):
        # A condition may be about one of the columns, and several files may have different ones.
        if as_it_stands is None or y is not None:
            raise
        return summarise(as_it_stands, by, mass)
    if as_it_stands is None:
        return replace(stacked, wide=wide)
    return replace(summarise(as_it_stands, by, mass), wide=wide, stacked=stacked)


def can_split(data: Unshaped, by: str) -> bool:
    """Whether the table has this column, or gets it by stacking or joining."""
    if any(table.has(by) for table in (*data.tables, *data.maps)):
        return True
    wide = find_wide(data, Purpose())
    return wide is not None and wide.by == header_key(by)


def _stacked(data: Unshaped, wide: Wide) -> Table:
    """A condition may call its times x, as it would under the lines that read them."""
    table = data.loaded(model_of([wide.line], Y))
    times = [column for column in map(table.column, wide.axes[:1]) if data.where and time_kind(column)]
    if not times or (wide.by != X and table.has(X)):
        return select_rows(table, data.where)
    words = read_time_column(table, times[0]).words
    model = model_of([f"data {X} = {header_literal(times[0].header)} {words}", f"data {Y}"], Y)
    selected = select_rows(Unshaped([table]).loaded(model), data.where, model)
    return selected.with_columns([selected.column(header) for header in table.headers])


def _as_it_stands(data: Unshaped, by: str | None) -> Table | None:
    """None if the options are about columns that only stacking makes."""
    with suppress(DataError, OptionError):
        table = select_rows(data.loaded(), data.where)
        return table if by is None or table.has(by) else None
    return None
