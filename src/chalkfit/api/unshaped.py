"""The user's tables before any model, for the functions that find out how one would read them."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from chalkfit.api.data import DataOptions
from chalkfit.api.inputs import DataLike
from chalkfit.binding.loading import refuse_doubles
from chalkfit.exploration.data_lines import Unshaped
from chalkfit.tables import FileContent, Wanted
from chalkfit.tables.reading import content_of


def read_unshaped(data: DataLike, options: DataOptions, names: Sequence[str | None]) -> Unshaped:
    """From what `read_once` gives. `names` help to find the table."""
    sources = options.sources(data)
    refuse_doubles(sources.data)
    tables = sources.tables(Wanted(tuple(filter(None, names))))
    return Unshaped(tables, sources.joins, sources.missing, options.where)


def read_once(data: DataLike, options: DataOptions) -> tuple[DataLike, DataOptions]:
    """The same, in a form that can be read again."""
    sources = options.sources(data)
    return [_kept(one) for one in sources.data], replace(options, join=[_kept(one) for one in sources.joins])


def _kept(data: Any) -> Any:
    """A pipe gives its bytes only once."""
    if not isinstance(data, str | os.PathLike):
        return data
    path = os.fsdecode(data)
    if path == "-":
        return FileContent("standard input", content_of(path))
    with suppress(OSError, ValueError):
        if stat.S_ISFIFO(os.stat(path).st_mode):
            return FileContent(path, content_of(path))
    return data
