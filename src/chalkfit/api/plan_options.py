"""What the options of `chalkfit.plan` say: which designs, at which sizes, and for which quantities."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chalkfit.api.data import DataOptions, several_tables, source_name
from chalkfit.api.inputs import DataLike, check_whole
from chalkfit.api.next_rows import NextRows
from chalkfit.binding.roles import column_named
from chalkfit.errors import OptionError, listing
from chalkfit.language import Model
from chalkfit.planning.ladders import Scalable
from chalkfit.planning.prospect import Brief
from chalkfit.planning.result import REPEAT
from chalkfit.prediction.values import At
from chalkfit.simulation.blueprint import renewable_columns
from chalkfit.simulation.cells import Cells
from chalkfit.simulation.design import setting_columns
from chalkfit.simulation.knowledge import Knowledge
from chalkfit.tables import FileContent
from chalkfit.tables.frames import SOURCE
from chalkfit.tables.reshaping.files import file_names

# A whole number, several of them, or text such as "2,4,8".
Counts = int | str | Sequence[int]
# Text such as "day" or "day=4,8", several such texts, or the counts for each column.
NewLevels = str | Sequence[str] | Mapping[str, Counts | None]
Texts = str | Sequence[str]

_STATED = "stated"  # the name of the one that `at` states


def as_list(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def read_counts(option: str, given: Counts | None) -> list[int]:
    """In ascending order, and none if none are given."""
    if given is None:
        return []
    parts: list[Any] = given.split(",") if isinstance(given, str) else np.ravel(given).tolist()
    counts = [int(part) if isinstance(part, str) and part.strip().isdecimal() else part for part in parts]
    for count in counts:
        check_whole(option, count, 1)
    return sorted(set(counts))


@dataclass(frozen=True)
class AskedLevels:
    """The option `new`."""

    columns: list[str]  # The first is the one whose levels are counted.
    counts: list[int]

    @classmethod
    def read(cls, model: Model, new: NewLevels) -> "AskedLevels":
        if isinstance(new, Mapping):
            pairs = list(new.items())
        else:
            parts = (str(text).partition("=") for text in as_list(new))
            pairs = [(name, counts if sign else None) for name, sign, counts in parts]
        counts = {_renewable(model, name): read_counts(f"new {name}", own) for name, own in pairs}
        if len(with_counts := [name for name, own in counts.items() if own]) > 1:
            raise OptionError(
                f"--new takes numbers for one column, not for {listing(with_counts)}. "
                "For both, give tables with --design."
            )
        columns = sorted(counts, key=lambda name: not counts[name])
        return cls(columns, counts[columns[0]] if columns else [])


def _renewable(model: Model, text: str) -> str:
    name, known = column_named(model, text, "--new"), renewable_columns(model)
    if name not in known:
        remedy = f"Choose {listing(known, last='or')}." if known else "For more rows, use --replicates."
        raise OptionError(
            f"--new: the model has no hierarchy over {name}, which would say what a new one is like. {remedy}"
        )
    return name


def read_designs(
    knowledge: Knowledge, design: DataLike, at: At, count: int | None, options: DataOptions, fixed: Cells | None
) -> dict[str, NextRows]:
    """By name. Under `suggest`, `fixed` has a cell for each column that is yet to be chosen."""
    if count is not None:
        check_whole("count", count, 1)
    tables = _named_tables(design)
    options.require_data(tables or None)
    found = {name: NextRows.of_table(knowledge, table, options, fixed) for name, table in tables.items()}
    if at or count is not None or (not found and (fixed or not knowledge.pilot)):
        needed = setting_columns(knowledge.model, renewable_columns(knowledge.model))
        if needed and not (at or count or fixed):
            raise OptionError(
                f"Say what will be measured: with a table after --design, with values as in --at {needed[0]}=1,2,5, "
                "or with --suggest."
            )
        found[_STATED if _STATED not in found else "--at"] = NextRows.of_values(knowledge, at, count, fixed)
    return found or {REPEAT: NextRows.of_pilot(knowledge)}


def _named_tables(design: DataLike) -> dict[str, DataLike]:
    if isinstance(design, Mapping) and design and all(map(_is_a_table, design.values())):
        return {str(name): table for name, table in design.items()}
    tables = several_tables(design)
    names = file_names([source_name(table) or SOURCE for table in tables]) if tables else []
    return dict(zip(names, tables, strict=True))


def _is_a_table(given: Any) -> bool:
    """Rather than one of a table's columns."""
    return isinstance(given, str | os.PathLike | Mapping | FileContent) or hasattr(given, "columns")


def scalables(
    brief: Brief, designs: Mapping[str, NextRows], asked: AskedLevels, subjects: Sequence[str]
) -> Iterator[Scalable]:
    """`subjects` are texts that start with a quantity. A plan for one day's own value keeps the pilot's days."""
    items = {item.name: item for item in brief.knowledge.model.reported}
    named = [items.get(re.split(r"[\s\[<>]", str(text).strip())[0]) for text in subjects]
    kept = {column for item in named if item for column in item.index}
    for name, found in designs.items():
        unstated = sorted((column for column in found.unstated if column not in kept), key=found.rows.count_of)
        new = asked.columns or unstated
        yield Scalable(brief, name, found.rows, new, replaces_replicates=found.is_pilot, has_rivals=len(designs) > 1)
