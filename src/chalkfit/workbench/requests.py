"""What the page may ask for. Nothing in a request is ever a path: a model is text, and data are bytes."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import Any

from chalkfit.errors import OptionError
from chalkfit.settings import LEVEL

# The server keeps several uploads in memory, and sends a job's files to its worker.
UPLOAD_BYTES = 50_000_000
# Room for the longest model, even if JSON escapes its characters.
REQUEST_BYTES = 2_000_000
# Each frame of a worker's answer begins with its length, in this many bytes.
LENGTH_BYTES = 8


@dataclass(frozen=True)
class DataFile:
    name: str
    content: bytes = field(repr=False)

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.name).encode() + self.content).hexdigest()

    def to_dict(self) -> dict[str, str]:
        return {"key": self.key, "name": self.name}


@dataclass(frozen=True)
class Inputs:
    """Everything that decides the numbers."""

    text: str = ""
    name: str = "model.model"
    data: DataFile | None = None
    stacked: tuple[DataFile, ...] = ()  # further files, whose rows go below those of `data`
    join: tuple[DataFile, ...] = ()
    sheet: str | None = None
    range: str | None = None
    transpose: bool = False
    missing: tuple[str, ...] = ()
    where: str | None = None
    method: str = "auto"
    level: float = LEVEL

    @property
    def tables(self) -> tuple[DataFile, ...]:
        """The files that hold the rows."""
        return (self.data, *self.stacked) if self.data else ()

    def to_dict(self) -> dict[str, Any]:
        """As the page holds them."""
        lists = {name: [file.to_dict() for file in getattr(self, name)] for name in ("stacked", "join")}
        return vars(self) | {"data": self.data and self.data.to_dict()} | lists


@dataclass(frozen=True)
class Originals:
    """The files that the server was started with, by their full paths. These never come from the page."""

    model: Path | None = None
    data: Path | None = None
    others: tuple[Path, ...] = ()  # stacked or joined


class JobKind(Enum):
    """The values are the last parts of the addresses to which the page sends each."""

    DATA = "data"
    COLUMNS = "columns"  # that a template would take
    TEMPLATE = "template"
    PRIORS = "priors"
    FIT = "fit"
    DOWNLOAD = "download"
    COPIES = "copies"  # of the data files, for the shown command


@dataclass(frozen=True)
class Job:
    kind: JobKind
    inputs: Inputs
    choices: dict[str, Any] = field(default_factory=dict)  # the template and its columns, or the file to download
    originals: Originals = field(default_factory=Originals)


@dataclass(frozen=True)
class Fields:
    """A JSON object whose members are checked as they are taken. One that is absent or null gives the default."""

    values: dict[str, Any]

    @classmethod
    def parse(cls, body: bytes) -> "Fields":
        try:
            values = json.loads(body, parse_int=float)
        except (ValueError, RecursionError):
            values = None
        if not isinstance(values, dict):
            raise OptionError("The request is not a JSON object. Reload the page.")
        return cls(values)

    def one(self, name: str, kind: type, default: Any = None) -> Any:
        value = self.values.get(name)
        if value is not None and not isinstance(value, kind):
            raise _malformed(name)
        return default if value is None else value

    def several(self, name: str, kind: type, count: int | None = None) -> Any:
        items = self.one(name, list, [])
        has_right_count = not items or count in (None, len(items))
        if not (has_right_count and all(isinstance(item, kind) for item in items)):
            raise _malformed(name)
        return tuple(items)

    def inputs(self, find: Callable[[str], DataFile]) -> Inputs:
        """`find` gives the file that has a key."""
        key = self.one("data", str)
        data = find(key) if key else None
        stacked, join = (tuple(map(find, self.several(name, str))) for name in ("stacked", "join"))
        # Rows must not count twice, and a short request must not make a job of any size.
        if _has_namesakes((data, *stacked) if data else stacked):
            raise _malformed("stacked")
        if _has_namesakes(join):
            raise _malformed("join")
        return Inputs(
            text=self.one("text", str, ""),
            name=self.one("name", str, Inputs.name),
            data=data,
            stacked=stacked,
            join=join,
            sheet=self.one("sheet", str) or None,
            range=self.one("range", str, "").strip() or None,
            transpose=self.one("transpose", bool, False),
            missing=self.several("missing", str),
            where=self.one("where", str, "").strip() or None,
            method=self.one("method", str, Inputs.method),
            level=self.one("level", float, Inputs.level),
        )

    def choices(self) -> dict[str, Any]:
        texts = {name: self.one(name, str) or None for name in ("template", "x", "y", "dx", "dy", "file")}
        # An empty list switches a choice off, and an absent one leaves it to the template.
        lists = {name: self.several(name, str) for name in ("group", "within") if self.one(name, list) is not None}
        given = texts | lists | {"paired": self.one("paired", bool)}
        return {name: value for name, value in given.items() if value is not None}


def _has_namesakes(files: tuple[DataFile, ...]) -> bool:
    return len({file.name for file in files}) < len(files)


def _malformed(name: str) -> OptionError:
    return OptionError(f"The request's '{name}' is malformed. Reload the page.")
