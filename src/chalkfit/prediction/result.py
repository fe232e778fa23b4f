"""Predictions and unknowns read off a curve, as plain data that every display renders."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from chalkfit.arrays import Bools, Floats
from chalkfit.checks import Check, Status
from chalkfit.prediction.dilution.factors import factor_name
from chalkfit.results import strict
from chalkfit.results.frames import frame_of
from chalkfit.rounding import percent
from chalkfit.tables import csv_text
from chalkfit.version import __version__


@dataclass(frozen=True)
class Band:
    """One value for each row, NaN where the model has no meaning."""

    median: Floats
    lower: Floats
    upper: Floats

    def row(self, n: int) -> dict[str, float]:
        return {key: values[n] for key, values in vars(self).items()}


@dataclass(frozen=True)
class Predicted:
    """One response."""

    unit: str
    is_count: bool
    at: Mapping[str, list[str | float]]  # by column, under the model's names
    centre: Literal["mean", "median"]  # which centre of the measurements `expected` is about
    expected: Band  # a credible band: how well the curve is known
    measurement: Band  # a prediction band: where one new measurement will fall
    is_extrapolated: Bools
    # The chance that a new measurement is beyond a detection limit, under "p_below_limit" and "p_above_limit".
    chances: Mapping[str, Floats]
    parts: Mapping[str, Band] = field(default_factory=dict)  # credible bands, by name
    part_units: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.is_extrapolated)

    def row(self, n: int) -> dict[str, Any]:
        return {
            "at": {name: cells[n] for name, cells in self.at.items()},
            "expected": self.expected.row(n),
            "measurement": self.measurement.row(n),
            **({"parts": {name: band.row(n) for name, band in self.parts.items()}} if self.parts else {}),
            "extrapolated": self.is_extrapolated[n],
            **{key: values[n] for key, values in self.chances.items()},
        }


Outcome = Literal[
    "ok",
    "open",
    "below_range",
    "above_range",
    "at_limit",
    "ambiguous",
    "off_curve",
    "undetermined",
    "between_dilutions",
    "dilutions_disagree",
]


@dataclass(frozen=True)
class AtDilution:
    """What the readings at one dilution say alone, of the undiluted sample."""

    factor: float  # 10 for a tenfold dilution
    measured: tuple[str, ...]
    outcome: Outcome
    estimate: float | None
    lower: float | None
    upper: float | None
    is_used: bool  # in the sample's answer

    @property
    def reason(self) -> str:
        """Why it would be left out."""
        if self.outcome == "ok":
            return "in range"
        if self.lower is None and self.upper is None:
            return self.outcome.replace("_", " ")
        return "too low" if self.lower is None else "too high"


@dataclass(frozen=True)
class Unknown:
    """One sample, read off the curve. An end that the standards do not settle is None."""

    sample: str
    measured: tuple[str, ...]
    at: Mapping[str, str | float]
    outcome: Outcome
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    # Where the curve is not monotonic: every stretch of the standards' range that suits the readings.
    candidates: tuple[tuple[float, float], ...] = ()
    note: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)  # if several columns name it: its cells, by header
    dilutions: tuple[AtDilution, ...] = ()  # from the least diluted

    @property
    def dilutions_used(self) -> str:
        return ", ".join(factor_name(one.factor) for one in self.dilutions if one.is_used)

    @property
    def dilutions_left_out(self) -> str:
        names: dict[str, list[str]] = {}
        for one in self.dilutions:
            if not one.is_used:
                names.setdefault(one.reason, []).append(factor_name(one.factor))
        return "; ".join(f"{', '.join(own)} ({reason})" for reason, own in names.items())


@dataclass(frozen=True, repr=False)
class _Answer:
    level: float
    status: Status  # the fit's
    checks: Mapping[str, Check]  # those of the fit that bear on this and did not pass
    notes: tuple[str, ...]

    @property
    def caution(self) -> str:
        failed = [name for name, check in self.checks.items() if check.status == "fail"]
        return f"Do not trust these numbers: the fit failed its {' and '.join(failed)} check." if failed else ""

    def _document(self, content: Mapping[str, Any]) -> dict[str, Any]:
        checks = {name: {"status": check.status, "message": check.message} for name, check in self.checks.items()}
        common = {"checks": checks, "notes": self.notes, "version": __version__}
        return strict({"status": self.status, "level": self.level, **content, **common})

    def to_csv(self) -> str:
        """What `--csv` prints."""
        return csv_text(self._columns())

    def to_frame(self, library: str = "pandas") -> Any:
        """The table as a data frame.

        Args:
            library: "pandas" or "polars".

        Returns:
            The rows and columns of `to_csv`. Numbers that are lacking are the library's missing values.
        """
        return frame_of({header: _typed(cells) for header, cells in self._columns().items()}, library)

    def _rows(self) -> list[dict[str, Any]]:
        """Cells by header. Our own headers hold a space, so none is a model's name for a column."""
        raise NotImplementedError

    def _columns(self) -> dict[str, list[Any]]:
        rows = self._rows()
        if self.caution:  # In every row, because a comment line is the first thing to be lost.
            rows = [row | {"fit status": self.caution} for row in rows]
        headers = dict.fromkeys(header for row in rows for header in row)
        return {header: [row.get(header) for row in rows] for header in headers}


def _typed(cells: list[Any]) -> Any:
    """A column of numbers stays one where some are missing, or all."""
    if any(isinstance(cell, str) for cell in cells):
        return cells
    return np.array(cells, bool if isinstance(cells[0], bool | np.bool_) else float)


@dataclass(frozen=True, repr=False)
class PredictionResult(_Answer):
    responses: Mapping[str, Predicted]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        responses = {
            name: {"unit": one.unit, "centre": one.centre, "rows": list(map(one.row, range(len(one))))}
            for name, one in self.responses.items()
        }
        return self._document({"responses": responses})

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        mass = percent(self.level)
        for name, one in self.responses.items():
            bands = {f"expected {one.centre}": one.expected, "new measurement": one.measurement}
            bands |= {f"part {part}": band for part, band in one.parts.items()}
            for n in range(len(one)):
                row: dict[str, Any] = {"response name": name} if len(self.responses) > 1 else {}
                row |= {column: cells[n] for column, cells in one.at.items()}
                for title, band in bands.items():
                    row[title] = band.median[n]
                    row[f"{title} {mass} lower"] = band.lower[n]
                    row[f"{title} {mass} upper"] = band.upper[n]
                row |= {key.replace("_", " "): values[n] for key, values in one.chances.items()}
                rows.append(row | {"is extrapolated": one.is_extrapolated[n]})
        return rows


@dataclass(frozen=True, repr=False)
class UnknownsResult(_Answer):
    response: str
    column: str  # the model's name for what is unknown
    unit: str
    unknowns: tuple[Unknown, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        unknowns = list(map(asdict, self.unknowns))
        return self._document(
            {"response": self.response, "column": self.column, "unit": self.unit, "unknowns": unknowns}
        )

    def _rows(self) -> list[dict[str, Any]]:
        ends = f"{self.column} {percent(self.level)}"
        rows = []
        for unknown in self.unknowns:
            row: dict[str, Any] = dict(unknown.labels or {"sample name": unknown.sample})
            row |= unknown.at
            row[f"measured {self.response}"] = " ".join(unknown.measured)
            if unknown.dilutions:
                row["dilutions used"] = unknown.dilutions_used
                row["dilutions left out"] = unknown.dilutions_left_out
            row[f"{self.column} estimate"] = unknown.estimate
            row[f"{ends} lower"] = unknown.lower
            row[f"{ends} upper"] = unknown.upper
            row[f"{self.column} outcome"] = unknown.outcome
            row[f"{self.column} note"] = unknown.note
            rows.append(row)
        return rows
