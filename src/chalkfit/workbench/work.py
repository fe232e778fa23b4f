"""What the user has made: the model's text, the files and the options. Nothing in it is ever a path."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from chalkfit.settings import LEVEL, SEED


@dataclass(frozen=True)
class DataFile:
    name: str
    content: bytes = field(repr=False)
    part: str = ""  # of a table other than the data: its SHEET, RANGE or SHEET#RANGE

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(json.dumps(self.name).encode() + self.content).hexdigest()

    def to_dict(self) -> dict[str, str]:
        return {"key": self.key, "name": self.name} | ({"part": self.part} if self.part else {})


@dataclass(frozen=True)
class Inputs:
    """Everything that decides the numbers of a fit."""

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
    by: str | None = None
    group: str | None = None  # the one, of those that `by` makes, that is being looked at
    method: str = "auto"
    level: float = LEVEL
    seed: int = SEED

    @property
    def tables(self) -> tuple[DataFile, ...]:
        """The files that hold the rows."""
        return (self.data, *self.stacked) if self.data else ()

    @property
    def is_of_all_groups(self) -> bool:
        return self.by is not None and self.group is None

    def to_dict(self) -> dict[str, Any]:
        """As the page holds them."""
        lists = {name: [file.to_dict() for file in getattr(self, name)] for name in ("stacked", "join")}
        return vars(self) | {"data": self.data and self.data.to_dict()} | lists


class Pin(NamedTuple):
    """A fit that is kept for comparison. Its inputs give the same numbers again."""

    label: str
    inputs: Inputs


# What a control of a form holds, by the control's name.
Entries = Mapping[str, str | tuple[str, ...] | DataFile]


@dataclass(frozen=True)
class PieceOfWork:
    inputs: Inputs = field(default_factory=Inputs)
    pinned: tuple[Pin, ...] = ()
    forms: Mapping[str, Entries] = field(default_factory=dict)  # by the name of the tool

    @property
    def files(self) -> list[DataFile]:
        """Each once."""
        return list({file.key: file for file in self._every_file()}.values())

    def to_dict(self) -> dict[str, Any]:
        """As the page holds it."""
        pinned = [pin.inputs.to_dict() | {"label": pin.label} for pin in self.pinned]
        forms = {
            tool: {name: value.to_dict() if isinstance(value, DataFile) else value for name, value in entries.items()}
            for tool, entries in self.forms.items()
        }
        return self.inputs.to_dict() | {"pinned": pinned} | forms

    def _every_file(self) -> Iterator[DataFile]:
        for inputs in (self.inputs, *(pin.inputs for pin in self.pinned)):
            yield from (*inputs.tables, *inputs.join)
        for entries in self.forms.values():
            yield from (value for value in entries.values() if isinstance(value, DataFile))
