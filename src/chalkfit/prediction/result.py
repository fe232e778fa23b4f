"""Predictions and unknowns read off a curve, as plain data that every display renders."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from chalkfit.arrays import Bools, Floats
from chalkfit.checks import Check, Status
from chalkfit.results import strict
from chalkfit.rounding import percent
from chalkfit.tables import csv_text
from chalkfit.version import __version__


@dataclass(frozen=True)
class Band:
    """One value for each row, NaN where the model has no meaning."""

    median: Floats
    lower: Floats
    upper: Floats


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

    def __len__(self) -> int:
        return len(self.is_extrapolated)

    def row(self, n: int) -> dict[str, Any]:
        return {
            "at": {name: cells[n] for name, cells in self.at.items()},
            "expected": {key: values[n] for key, values in vars(self.expected).items()},
            "measurement": {key: values[n] for key, values in vars(self.measurement).items()},
            "extrapolated": self.is_extrapolated[n],
            **{key: values[n] for key, values in self.chances.items()},
        }


Outcome = Literal["ok", "open", "below_range", "above_range", "at_limit", "ambiguous", "off_curve", "undetermined"]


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

    def _csv(self, rows: list[list[tuple[str, Any]]]) -> str:
        """Each row pairs headers with cells. Our own headers hold a space, so none is a model's name for a column."""
        cells = [dict(row) for row in rows]
        headers = dict.fromkeys(header for row in cells for header in row)
        if self.caution:  # In every row, because a comment line is the first thing to be lost.
            cells = [row | {"fit status": self.caution} for row in cells]
            headers["fit status"] = None
        return csv_text({header: [row.get(header) for row in cells] for header in headers})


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

    def to_csv(self) -> str:
        """What `--csv` prints."""
        rows = []
        mass = percent(self.level)
        for name, one in self.responses.items():
            for n in range(len(one)):
                row: list[tuple[str, Any]] = []
                if len(self.responses) > 1:
                    row.append(("response name", name))
                row += [(column, cells[n]) for column, cells in one.at.items()]
                for title, band in ((f"expected {one.centre}", one.expected), ("new measurement", one.measurement)):
                    row += [(title, band.median[n])]
                    row += [(f"{title} {mass} lower", band.lower[n]), (f"{title} {mass} upper", band.upper[n])]
                row += [(key.replace("_", " "), values[n]) for key, values in one.chances.items()]
                rows.append([*row, ("is extrapolated", one.is_extrapolated[n])])
        return self._csv(rows)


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

    def to_csv(self) -> str:
        """What `--csv` prints."""
        ends = f"{self.column} {percent(self.level)}"
        return self._csv(
            [
                [
                    ("sample name", unknown.sample),
                    *unknown.at.items(),
                    (f"measured {self.response}", " ".join(unknown.measured)),
                    (f"{self.column} estimate", unknown.estimate),
                    (f"{ends} lower", unknown.lower),
                    (f"{ends} upper", unknown.upper),
                    (f"{self.column} outcome", unknown.outcome),
                    (f"{self.column} note", unknown.note),
                ]
                for unknown in self.unknowns
            ]
        )
