"""What the page may ask for, and how its JSON is checked. A model is text, and a file is the key to its bytes."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import Any

from chalkfit.errors import OptionError
from chalkfit.tables.capacity import MAX_BYTES
from chalkfit.workbench.forms import FORMS, Control, Entry
from chalkfit.workbench.work import DataFile, Inputs, PieceOfWork, Pin

# The server keeps several uploads in memory, and sends a job's files to its worker.
UPLOAD_BYTES = 50_000_000
# Room for the longest model, even if JSON escapes its characters, and for pinned ones of any usual length.
REQUEST_BYTES = 2_000_000
# Each frame of a worker's answer begins with its length, in this many bytes.
LENGTH_BYTES = 8
MOST_FILES = 200  # of one piece of work
MOST_PINS = 4  # With the current fit, these fill the width of the table.

# Gives the file that has a key.
Finder = Callable[[str], DataFile]


@dataclass(frozen=True)
class Originals:
    """The files that the server was started with, by their full paths. These never come from the page."""

    model: Path | None = None
    data: Path | None = None
    others: tuple[Path, ...] = ()  # stacked or joined


class JobKind(Enum):
    """The values are the last parts of the addresses to which the page sends each."""

    DATA = "data"
    ARRIVALS = "arrivals"  # what further files seem to be for
    CELLS = "cells"
    MARK = "mark"  # columns, to be stacked
    COLUMNS = "columns"  # that a template would take
    TEMPLATE = "template"
    PRIORS = "priors"
    FIT = "fit"
    GROUP = "group"  # one of many fits
    PLOT = "plot"
    COMPARE = "compare"
    UNKNOWNS = "unknowns"
    PLAN = "plan"
    DOWNLOAD = "download"
    COPIES = "copies"  # of the data files, for the shown command


_OF_THE_WHOLE_FIT = (JobKind.FIT, JobKind.DOWNLOAD)
_OF_ONE_FIT = (JobKind.GROUP, JobKind.PLOT, JobKind.COMPARE, JobKind.UNKNOWNS, JobKind.PLAN)


@dataclass(frozen=True)
class Job:
    kind: JobKind
    work: PieceOfWork
    choices: Mapping[str, Any] = field(default_factory=dict)  # what concerns this job alone, such as a template
    originals: Originals = field(default_factory=Originals)

    @property
    def inputs(self) -> Inputs:
        return self.work.inputs

    @property
    def subject(self) -> Inputs | None:
        """Those of the fit that it needs, if it needs one."""
        if self.kind in _OF_THE_WHOLE_FIT:
            return replace(self.inputs, group=None)
        return self.inputs if self.kind in _OF_ONE_FIT else None

    @property
    def may_take_minutes(self) -> bool:
        """After that fit is done."""
        return self.kind in (JobKind.COMPARE, JobKind.PLAN)


_TEXT_CHOICES = ("template", "x", "y", "dx", "dy", "amount", "download", "area", "marked_as")
_LIST_CHOICES = ("group", "within", "each")
_SWITCH_CHOICES = ("paired", "text_is_older", "range_is_provisional")
_COUNT_CHOICES = ("file", "top", "left")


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
        is_infinite = isinstance(value, float) and not math.isfinite(value)
        if is_infinite or (value is not None and not isinstance(value, kind)):
            raise malformed(name)
        return default if value is None else value

    def several(self, name: str, kind: type, count: int | None = None) -> Any:
        items = self.one(name, list, [])
        has_right_count = not items or count in (None, len(items))
        if not (has_right_count and all(isinstance(item, kind) for item in items)):
            raise malformed(name)
        return tuple(items)

    def whole(self, name: str, default: int) -> int:
        number = self.one(name, float, float(default))
        if not (number.is_integer() and number >= 0):
            raise malformed(name)
        return int(number)

    def inner(self, name: str) -> "Fields":
        return Fields(self.one(name, dict, {}))

    def work(self, find: Finder) -> PieceOfWork:
        pins = [Fields(pin) for pin in self.several("pinned", dict)]
        if len(pins) > MOST_PINS:
            raise malformed("pinned")
        pinned = tuple(Pin(pin.one("label", str, ""), pin._inputs(find)) for pin in pins)
        forms = {tool: self.inner(tool)._entries(controls, find) for tool, controls in FORMS.items()}
        work = PieceOfWork(self._inputs(find), pinned, forms)
        _check_amount(work.files)
        return work

    def choices(self, find: Finder) -> dict[str, Any]:
        texts = {name: self.one(name, str) or None for name in _TEXT_CHOICES}
        counts = {name: self.whole(name, 0) for name in _COUNT_CHOICES}
        # An empty list switches a choice off, and an absent one leaves it to the template.
        lists = {name: self.several(name, str) for name in _LIST_CHOICES if self.one(name, list) is not None}
        switches = {name: self.one(name, bool) for name in _SWITCH_CHOICES}
        arrivals = self._files("arrivals", find)
        _check_amount(list(arrivals))
        given = texts | counts | lists | switches | {"arrivals": arrivals}
        return {name: value for name, value in given.items() if value is not None}

    def _inputs(self, find: Finder) -> Inputs:
        data, stacked, join = self._file("data", find), self._files("stacked", find), self._files("join", find)
        if data and data.name in (file.name for file in stacked):  # Rows must not count twice.
            raise malformed("stacked")
        by = self.one("by", str) or None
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
            by=by,
            group=self.one("group", str) if by else None,
            method=self.one("method", str, Inputs.method),
            level=self.one("level", float, Inputs.level),
            seed=self.whole("seed", Inputs.seed),
        )

    def _entries(self, controls: tuple[Control, ...], find: Finder) -> dict[str, Any]:
        found = {}
        for control in controls:
            if control.entry is Entry.FILE:
                found[control.name] = self._file(control.name, find)
            elif control.entry is Entry.SEVERAL:
                found[control.name] = self.several(control.name, str)
            else:
                found[control.name] = self.one(control.name, str)
        return {name: value for name, value in found.items() if value not in (None, ())}

    def _file(self, name: str, find: Finder) -> DataFile | None:
        return None if self.one(name, dict) is None else self.inner(name)._as_file(find)

    def _files(self, name: str, find: Finder) -> tuple[DataFile, ...]:
        files = tuple(Fields(one)._as_file(find) for one in self.several(name, dict)[: MOST_FILES + 1])
        if len({file.name for file in files}) < len(files):
            raise malformed(name)
        return files

    def _as_file(self, find: Finder) -> DataFile:
        if not (key := self.one("key", str)):
            raise malformed("key")
        part = self.one("part", str, "").strip()
        return replace(find(key), part=part) if part else find(key)


def _check_amount(files: list[DataFile]) -> None:
    """A short request must not make a job of any size."""
    if len(files) > MOST_FILES or sum(len(file.content) for file in files) > MAX_BYTES:
        raise OptionError(
            f"The workbench takes up to {MOST_FILES} files and {MAX_BYTES // 1_000_000} MB in all, with those of "
            "pinned fits. Remove some."
        )


def malformed(name: str) -> OptionError:
    return OptionError(f"The request's '{name}' is malformed. Reload the page.")
