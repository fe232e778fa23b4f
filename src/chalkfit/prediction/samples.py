"""The samples whose x is unknown: their readings, checked and censored just as the fitted rows were."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from chalkfit.arrays import Floats, Ints
from chalkfit.binding.binder import Binder
from chalkfit.binding.columns import Columns
from chalkfit.binding.leaves import slot
from chalkfit.binding.observations import Observations, observe
from chalkfit.binding.reading import columns_for
from chalkfit.binding.roles import header_in
from chalkfit.errors import OptionError, listing
from chalkfit.language import DataColumn
from chalkfit.prediction.design import Design
from chalkfit.prediction.sample_rows import SampleRows
from chalkfit.prediction.values import Cell, Row, read_rows
from chalkfit.tables import Table, table_of
from chalkfit.tables.spelling import label, quoted, read_number

_MOST_READINGS = 2_000
# Numbers that differ by more are poor replicates, and likelier the two halves of 1,52 or 1,200.
_LARGEST_RATIO_OF_REPLICATES = 1.5


@dataclass(frozen=True)
class Sample:
    """One entry for each replicate."""

    name: str
    texts: tuple[str, ...]
    rows: list[Row]  # every column but the unknown one
    values: Floats
    sides: Ints  # as in Observations
    floors: Floats  # likewise
    is_count: bool
    labels: Mapping[str, str]  # if several columns name the samples: its cell under each header
    factors: Floats | None = None  # how many times it was diluted

    def of_readings(self, chosen: Ints) -> "Sample":
        return replace(
            self,
            texts=tuple(self.texts[n] for n in chosen),
            rows=[self.rows[n] for n in chosen],
            values=self.values[chosen],
            sides=self.sides[chosen],
            floors=self.floors[chosen],
            factors=None if self.factors is None else self.factors[chosen],
        )

    @property
    def lows(self) -> Floats:
        """What the true reading is above or, if it is exact, equal to."""
        return np.where(self.sides < 0, self.floors, self.values - ((self.sides == 0) & self.is_count))

    @property
    def highs(self) -> Floats:
        return np.where(self.sides > 0, np.inf, self.values)

    @property
    def is_exact(self) -> bool:
        return not self.is_count and not self.sides.any()

    @property
    def is_zero_count(self) -> bool:
        return self.is_count and not self.values.any() and not self.sides.any()

    @property
    def side(self) -> int:
        """-1 if no reading could have been lower, 1 if none could have been higher, otherwise 0."""
        if self.is_zero_count:
            return -1
        if np.isfinite(self.floors).any():
            return 0
        return int(self.sides[0]) if (self.sides == self.sides[0]).all() else 0


def typed_readings(design: Design, measured: Any) -> tuple[Table, list[str]]:
    """From the replicates of one sample, a list of such, or a dict of them: a table, and each row's sample."""
    model = design.bound.model
    own = model.columns_in(design.seen.likelihood.response)
    if len(own) > 1:
        raise OptionError(f"{design.seen.name} is made of {listing(own)}. Give them in a table, with --unknowns FILE.")
    if not isinstance(measured, Mapping):
        items = [measured] if isinstance(measured, str) or not np.iterable(measured) else list(measured)
        is_nested = any(np.iterable(item) and not isinstance(item, str) for item in items)
        measured = dict(enumerate(items if is_nested else [items], 1))
    cells: list[Any] = []
    names: list[str] = []
    for name, replicates in measured.items():
        for part in np.asarray(replicates, dtype=object).ravel().tolist():
            readings = _split(design, part) if isinstance(part, str) else [part]
            cells += readings
            names += [str(name)] * len(readings)
    header = model.columns[own[0]].header
    table = columns_for(model, table_of({header: cells or [""]})).table
    column = table.column(header)
    if column.missing.any() or not column.is_numeric:
        raise OptionError(
            f'--measured takes the readings of one sample, such as 0.52,0.55 or "<0.05", '
            f"not {quoted(','.join(map(label, cells)))}. Write decimals with a point, and no thousands separators."
        )
    return table, names


def _split(design: Design, text: str) -> list[str]:
    """Replicates stand between semicolons or commas. A comma that could be a part of a number is not guessed at."""
    if ";" in text:
        return text.removesuffix(";").split(";")
    parts = text.split(",")
    for first, second in pairwise(parts):
        if (joined := read_number(f"{first},{second}")) and _is_in_doubt(design, first, second):
            sign = first.rstrip("+-0123456789")
            as_one = listing((f"{sign}{value:.15g}" for value in dict.fromkeys(joined.readings)), last="or")
            raise OptionError(
                f"--measured {quoted(text)}: {first},{second} could be one reading or two. For one, write {as_one}. "
                "Between replicates, put a semicolon."
            )
    return parts


def _is_in_doubt(design: Design, first: str, second: str) -> bool:
    """Whether these neighbours may well be the two halves of one number. A workbook does not show its decimal mark."""
    columns = design.bound.layout.columns
    if any("," in text for name in columns.model.number_columns for text in columns[name].texts()):
        return True
    halves = [read_number(first), read_number(second)]
    sizes = [abs(half.readings[0]) for half in halves if half]
    if re.match(r"0\d", second):
        return True
    if not sizes or max(sizes) <= _LARGEST_RATIO_OF_REPLICATES * min(sizes):
        return False
    fitted = columns[columns.model.columns_in(design.seen.likelihood.response)[0]].readable()[0]
    has_decimals = np.nanmax(np.abs(fitted - np.round(fitted))) > 0
    return bool(has_decimals or re.match(r"\d{3}\b", second))


def unknown_column(design: Design, given: Mapping[str, object], table: Table) -> str:
    """The one number that neither --at nor the table gives."""
    name, open_columns = design.seen.name, [column for column in design.continuous if column not in given]
    if len(open_columns) > 1:
        headers = {column: header_in(design.bound.model, table, column) for column in open_columns}
        gaps = {c: table.column(header).missing if header else np.ones(1, bool) for c, header in headers.items()}
        # If the table holds the standards too, the unknown column is empty only in part.
        open_columns = [c for c in gaps if gaps[c].all()] or [c for c in gaps if gaps[c].any()]
    if len(open_columns) == 1:
        return open_columns[0]
    if not design.continuous:
        raise OptionError(f"{name} depends on no column of numbers, so there is no curve to read an unknown off.")
    raise OptionError(
        f"{name} depends on {listing(design.continuous)}, and exactly one of them must be left unknown. "
        "Give the others, with --at or in the table, and leave that one out."
    )


def read_samples(
    design: Design, column: str, columns: Columns, chosen: SampleRows, at: Mapping[str, list[Cell]]
) -> list[Sample]:
    """Rows with the same name are one sample."""
    if several := [name for name, cells in at.items() if len(cells) > 1]:
        raise OptionError(f"A sample has one {several[0]}. Give one with --at, or a table with --unknowns FILE.")
    model, table, kept = design.bound.model, columns.table, chosen.rows
    if len(kept) > _MOST_READINGS:
        raise OptionError(f"There are {len(kept):,} readings, and the limit is {_MOST_READINGS:,}. Split them.")
    seen = _observed(design, columns, kept)
    wanted = [name for name in design.columns if name != column and name not in at]
    given = read_rows(model, table.take(kept), wanted, design.levels)
    options, _ = design.with_levels([row | {name: cells[0] for name, cells in at.items()} for row in given])
    if unsettled := next((rows for rows in options if len(rows) > 1), None):
        name = next(name for name, cell in unsettled[0].items() if cell != unsettled[1][name])
        is_hierarchy = any(name in p.index and p.parents for p in model.parameters.values())
        advice = f'Say which the sample has, as in --at "{name}={unsettled[0][name]}"'
        if is_hierarchy:
            advice += f", or use --new {name}"
        raise OptionError(f"The curve differs with {name}. {advice}.")

    own = model.columns_in(design.seen.likelihood.response)
    texts = tuple("/".join(cells) for cells in columns.keys(tuple(own), kept))
    rows = [its_rows[0] for its_rows in options]
    is_count = seen.distribution.is_discrete
    everything = Sample("", texts, rows, seen.values, seen.sides, seen.floors, is_count, {}, chosen.factors)
    members: dict[tuple[str, ...], list[int]] = {}
    for n, cells in enumerate(chosen.names):
        members.setdefault(cells, []).append(n)
    samples = []
    for cells, readings in members.items():
        labels = dict(zip(chosen.headers, cells, strict=True)) if len(cells) > 1 else {}
        samples.append(replace(everything.of_readings(np.array(readings)), name=", ".join(cells), labels=labels))
    return samples


def columns_of_readings(design: Design, table: Table) -> Columns:
    """The table may have the data's headers or the model's names."""
    model = design.bound.model

    def renamed(column: DataColumn) -> DataColumn:
        return replace(column, header=header_in(model, table, column.name) or column.header)

    columns = {name: renamed(column) for name, column in model.columns.items()}
    return columns_for(replace(model, columns=columns), table)


def _observed(design: Design, columns: Columns, rows: Ints) -> Observations:
    likelihood, model = design.seen.likelihood, columns.model
    # A clause such as `censored right if event == 0` needs its column. Without that, the readings are measurements.
    rules = [
        rule
        for rule in likelihood.censoring
        if all(columns.table.has(model.columns[name].header) for name in model.columns_in(rule.condition))
    ]
    # Whatever depends on the unknown is as yet uncertain, like a parameter.
    distribution = likelihood.distribution.map(lambda expr: expr if expr.is_constant else slot("unknown", 0))
    binder = Binder(design.bound.layout, columns)
    return observe(binder, replace(likelihood, distribution=distribution, censoring=tuple(rules), loads={}), rows)
