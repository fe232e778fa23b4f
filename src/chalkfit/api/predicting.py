"""`chalkfit.predict`."""

import itertools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import chalkfit
from chalkfit import progress
from chalkfit.api.inputs import (
    DataLike,
    Markers,
    ModelLike,
    check_level,
    check_seed,
    is_model_text,
    read_data,
    read_model,
)
from chalkfit.api.outputs import PathLike, write_new_file
from chalkfit.api.shown import Shown
from chalkfit.binding import BoundModel
from chalkfit.binding.roles import column_named
from chalkfit.errors import DataError, OptionError, listing
from chalkfit.language import Model
from chalkfit.prediction.bands import predict_response
from chalkfit.prediction.curves import observations_of, sampled_model
from chalkfit.prediction.design import Design, fitted_levels, with_nested
from chalkfit.prediction.result import PredictionResult, Unknown, UnknownsResult
from chalkfit.prediction.values import At, Cell, Row, read_at, read_rows, require_few
from chalkfit.results import Result
from chalkfit.settings import SEED
from chalkfit.tables import Table

if TYPE_CHECKING:
    from rich.console import RenderableType

# A fit, the path of a saved one, or a model.
FitLike = Result | ModelLike


@dataclass(frozen=True, repr=False)
class Prediction(Shown, PredictionResult):
    """The expected curve and new measurements, by response. Printing it gives the terminal's table."""

    def __rich__(self) -> "RenderableType":
        from chalkfit.display.prediction import render_prediction

        return render_prediction(self)


@dataclass(frozen=True, repr=False)
class Unknowns(Shown, UnknownsResult):
    """Samples read off a standard curve. Printing it gives the terminal's table."""

    def __rich__(self) -> "RenderableType":
        from chalkfit.display.prediction import render_prediction

        return render_prediction(self)


def predict(
    fit: FitLike,
    data: DataLike = None,
    *,
    at: At = (),
    rows: DataLike = None,
    new: str | Sequence[str] = (),
    measured: Any = None,
    unknowns: DataLike = None,
    sample: str | None = None,
    response: str | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    level: float | None = None,
    seed: int = SEED,
    out: PathLike | None = None,
) -> Prediction | Unknowns:
    """Predict the expected curve and new measurements, or read unknowns off a standard curve.

    `fit` is a fit, the path of a saved one, or a model, which is then fitted to `data`.

    `at` gives values for columns, as {"dose": [1, 2, 5]} or "dose=1,2,5", and every combination is predicted. `rows`
    is a table of them. Columns that neither gives take values from the data. `new` names columns, such as "plate",
    whose level is one that was not fitted, and is drawn from the hierarchy.

    For the inverse, `measured` holds the replicate readings of one sample, or a list or dict of such. Or `unknowns` is
    a table of readings, in which rows that agree in the column `sample` are replicates.

    `level` is the fit's, unless given. `out` is a CSV file to write.
    """
    check_seed(seed)
    if level is not None:
        check_level(level)
    tables = [
        name for name, given in (("rows", rows), ("measured", measured), ("unknowns", unknowns)) if given is not None
    ]
    if len(tables) > 1:
        raise OptionError(f"--{tables[0]} and --{tables[1]} ask different questions. Give one at a time.")
    if sample is not None and unknowns is None:
        raise OptionError("--sample names a column of the table after --unknowns. Add that, or leave it out.")

    # Without data to fit, the sheet is that of the new table.
    listed = rows if unknowns is None else unknowns
    is_own_sheet = data is None and listed is not None
    table = None if listed is None else read_data(listed, missing, sheet if is_own_sheet else None)
    result = _fitted(read_fit_or_model(fit), data, where, missing, None if is_own_sheet else sheet, seed)
    bound = sampled_model(result, "The fit")
    values = read_at(bound.model, at, fitted_levels(bound))
    new = with_nested(
        bound.model, [column_named(bound.model, n, "--new") for n in ([new] if isinstance(new, str) else new)]
    )
    chosen = bound.observations if response is None else [observations_of(bound, response)]
    designs = [Design(bound, seen, new) for seen in chosen]
    _require_used(bound, designs, values, new)

    question = _Question(result, designs, values, level or result.level, int(seed))
    is_forward = measured is None and unknowns is None
    answer = question.forward(table) if is_forward else question.inverse(measured, table, sample)
    if out is not None:
        write_new_file(out, answer.to_csv())
    return answer


def read_fit_or_model(given: FitLike) -> Result | Model:
    if isinstance(given, Result):
        return given
    if isinstance(given, os.PathLike) or (isinstance(given, str) and not is_model_text(given)):
        from chalkfit.storage import is_saved_fit

        if is_saved_fit(given):
            return chalkfit.load(given)
        if os.path.isdir(given):
            raise OptionError(f"The folder {given} holds no saved fit. chalkfit fit MODEL DATA --out FOLDER makes one.")
        if Path(given).suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods"):
            raise OptionError(
                f"{given} is a table, where a model or a saved fit belongs. "
                "Write: chalkfit predict MODEL DATA, or chalkfit compare MODEL MODEL --data DATA"
            )
        if Path(given).suffix == ".stan":
            raise OptionError(
                f"{given} is a Stan program, whose rows chalkfit cannot see. Write it as a chalkfit model."
            )
    elif not isinstance(given, str | Model):
        raise OptionError(f"This takes one fit, the path of a saved fit or a model, not a {type(given).__name__}.")
    return read_model(given)


def _fitted(
    given: Result | Model, data: DataLike, where: str | None, missing: Markers, sheet: str | None, seed: int
) -> Result:
    if isinstance(given, Model):
        if data is None:
            raise OptionError("A model must be fitted before it can predict. Give its data too, or give a saved fit.")
        return chalkfit.fit(given, data, where=where, missing=missing, sheet=sheet, seed=seed)
    if data is not None or where is not None or sheet is not None:
        raise OptionError(
            "A fit holds its own data, so it takes no DATA, --where or --sheet. "
            "A table of new rows goes after --rows, and one of readings after --unknowns."
        )
    return given


def _require_used(bound: BoundModel, designs: list[Design], values: Mapping[str, object], new: list[str]) -> None:
    used = list(dict.fromkeys(name for design in designs for name in design.columns))
    responses = listing(design.seen.name for design in designs)
    depends = f"It depends on {listing(used)}." if used else "It depends on no column."
    for name in values:
        # A day chooses among the plates, even if the response depends only on the plate.
        if name not in used and name not in designs[0].levels:
            hint = " To read an unknown off the curve, use --measured." * any(
                name in bound.model.columns_in(design.seen.likelihood.response) for design in designs
            )
            raise OptionError(f"--at: {responses} does not depend on {name}. {depends}{hint}")
    for name in new:
        if name not in used or not any(name in parameter.index for parameter in bound.model.parameters.values()):
            raise OptionError(
                f"--new: {responses} has no parameter for each {name}, so no hierarchy gives a new one. "
                "New values of a number go after --at."
            )


@dataclass(frozen=True)
class _Question:
    fit: Result
    designs: list[Design]
    values: dict[str, list[Cell]]
    level: float
    seed: int

    def forward(self, table: Table | None) -> Prediction:
        responses, notes = {}, []
        for design in self.designs:
            asked = self._rows(design, table)
            responses[design.seen.name], own = predict_response(
                design, asked, self.fit.parameter_draws(), self.level, self.seed
            )
            notes += own
        return Prediction(**self._common(notes), responses=responses)

    def _rows(self, design: Design, table: Table | None) -> list[Row]:
        values = {name: cells for name, cells in self.values.items() if name in design.columns or name in design.levels}
        listed: list[Row] = [{}]
        if table is not None:
            listed = read_rows(design.bound.model, table, design.columns, design.levels)
            if twice := [name for name in values if name in listed[0]]:
                raise OptionError(f"{table.source} and --at both give {twice[0]}. Leave it out of one of them.")
            # A misspelt header must not pass for a wish to have the default.
            if lacking := [name for name in design.continuous if name not in listed[0] and name not in values]:
                table.column(design.bound.model.columns[lacking[0]].header)
        require_few(len(listed) * math.prod(map(len, values.values())))
        names = sorted(values, key=lambda name: name not in design.levels)
        combinations = itertools.product(*(values[name] for name in names))
        return [row | dict(zip(names, cells, strict=True)) for cells in combinations for row in listed]

    def inverse(self, measured: Any, table: Table | None, sample: str | None) -> Unknowns:
        from chalkfit.prediction.inverse import read_off
        from chalkfit.prediction.samples import read_samples, typed_readings, unknown_column

        design, *others = self.designs
        if others:
            responses = listing((design.seen.name for design in self.designs), last="or")
            raise OptionError(f"Say with --response which was measured: {responses}.")
        names = None
        if table is None:
            table, names = typed_readings(design, measured)
        elif sample is not None:
            names = table.column(sample).labels().tolist()
        column = unknown_column(design, self.values, table)
        samples, skipped = read_samples(design, column, table, names, self.values)
        if sample is not None and any(not one.name for one in samples):
            raise DataError(f'A reading in {table.source} has an empty cell under "{sample}". Name its sample.')
        found: list[Unknown] = []
        parameters = self.fit.parameter_draws()
        for one in samples:
            progress.report("Reading off the curve", len(found) / len(samples))
            found.append(read_off(design, column, one, parameters, self.level, self.seed))
        notes = [f"{skipped:,} row{'s' * (skipped > 1)} of {table.source} had no reading."] * bool(skipped)
        unit = design.bound.model.columns[column].unit
        return Unknowns(
            **self._common(notes), response=design.seen.name, column=column, unit=unit, unknowns=tuple(found)
        )

    def _common(self, notes: list[str]) -> dict[str, Any]:
        # The Gaussian approximation plays no part in a prediction.
        checks = {name: check for name, check in self.fit.checks.items() if check.status != "ok" and name != "gaussian"}
        status = self.fit.status if checks else "ok"
        return {"level": self.level, "status": status, "checks": checks, "notes": tuple(dict.fromkeys(notes))}
