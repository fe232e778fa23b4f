"""`chalkfit.predict`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import chalkfit
from chalkfit.api.data import DataOptions, read_new_table
from chalkfit.api.inputs import (
    DataLike,
    Markers,
    check_level,
    check_seed,
)
from chalkfit.api.loading import FitLike, read_fit_or_model
from chalkfit.api.outputs import PathLike, write_new_file
from chalkfit.api.questions import Question
from chalkfit.api.shown import shown
from chalkfit.binding import BoundModel
from chalkfit.binding.observations import Observations
from chalkfit.binding.roles import column_named, header_in
from chalkfit.display.prediction import render_prediction
from chalkfit.errors import OptionError, listing
from chalkfit.expressions import leaves
from chalkfit.language import ROW, Model
from chalkfit.language.leaves import ScheduleLeaf
from chalkfit.prediction.curves import observations_of, sampled_model
from chalkfit.prediction.design import Design, fitted_levels, with_nested
from chalkfit.prediction.parts import WantedParts, parts_by_response
from chalkfit.prediction.result import PredictionResult, UnknownsResult
from chalkfit.prediction.true_values import AlongTrueValues, along_true_values, notes_on_true_values
from chalkfit.prediction.values import TABLE_HINT, At, read_at, split_at
from chalkfit.results import Result
from chalkfit.settings import SEED
from chalkfit.tables import Table


def predict(
    fit: FitLike,
    data: DataLike = None,
    *,
    at: At = (),
    rows: DataLike = None,
    new: str | Sequence[str] = (),
    parts: WantedParts = False,
    measured: Any = None,
    unknowns: DataLike = None,
    sample: str | Sequence[str] | None = None,
    dilution: str | None = None,
    response: str | None = None,
    where: str | None = None,
    missing: Markers = (),
    sheet: str | None = None,
    range: str | None = None,
    transpose: bool = False,
    join: DataLike = None,
    level: float | None = None,
    seed: int = SEED,
    out: PathLike | None = None,
) -> PredictionResult | UnknownsResult:
    """Predict the expected curve and new measurements, or read unknowns off a standard curve.

    Args:
        fit: A fit, the path of a saved one, or a model, which is then fitted to `data`.
        data: With a model, the table to fit it to, as for `chalkfit.fit`.
        at: Values for columns, such as {"dose": [1, 2, 5]} or "dose=1,2,5". Every combination is
            predicted. Columns that neither this nor `rows` gives take values from the data. Where x
            is measured with error, its values are true ones, under either name.
        rows: A table of the rows to predict. If the model takes doses from its table and this one has
            their column, its doses replace the fitted ones.
        new: Columns, such as "plate", whose level is one that was not fitted, and is drawn from the
            hierarchy.
        parts: True for the named parts that the curve is made of, such as each peak and the
            background; or the names of definitions and states to predict.
        measured: The replicate readings of one sample to read off the curve, or a list or dict of
            such.
        unknowns: A table of readings to read off the curve. It may hold the standards too: rows
            whose x is filled in are left out.
        sample: The column of `unknowns` that names the samples, or several, as in "mouse,day". Rows
            that agree in all of them are one sample.
        dilution: The column of `unknowns` with each reading's dilution, such as 10 or 1:10. Answers
            are then for the undiluted samples, from the dilutions that are in range.
        response: Which response is meant, if the model has several.
        where: A condition that the rows of `data` must meet to be fitted, such as "dose > 0"; or,
            without `data`, those of `rows` or `unknowns` to be used.
        missing: Further text that marks a missing cell: one marker, or a list of them.
        sheet: The sheet of the workbook `data` or, without that, of `rows` or `unknowns`.
        range: Where the table is in that file, such as "B25:CU386".
        transpose: Whether its headers run down its first column.
        join: A table whose columns are added to those of its rows that match, or a list of them.
        level: The probability that the intervals hold. By default it is the fit's.
        seed: A whole number, zero or more. The same seed gives the same numbers.
        out: A new CSV file for the table.

    Returns:
        The predictions by response, as `responses`; or, with `measured` or `unknowns`, each
        sample's estimate, as `unknowns`. It prints as a table, and has `to_csv` and `to_frame`.

    Raises:
        ChalkfitError: The fit, the model, a table or an option is wrong, or the model cannot be
            fitted.
    """
    check_seed(seed)
    if level is not None:
        check_level(level)
    _require_one_question(rows=rows, measured=measured, unknowns=unknowns)
    _require_one_question(parts=parts or None, measured=measured, unknowns=unknowns)
    naming = _headers("--sample", sample, unknowns)
    headers = [*naming, *(name.strip() for text in naming for name in text.split(","))]
    headers += _headers("--dilution", None if dilution is None else [dilution], unknowns)

    options = DataOptions(where, missing, sheet, range, transpose, join)
    for_data, for_new_table = _share_out(options, data, rows, unknowns)
    result = _fitted(read_fit_or_model(fit, "predict MODEL DATA"), data, for_data, seed)
    fitted = sampled_model(result, "The fit")
    listed = rows if unknowns is None else unknowns
    table = None if listed is None else read_new_table(listed, for_new_table, fitted.model, headers)

    along = along_true_values(fitted, response, table)
    bound = along.bound
    new_names = [new] if isinstance(new, str) else new
    is_forward = measured is None and unknowns is None
    _require_answerable(along, at, new_names, is_forward)
    values = read_at(bound.model, at, fitted_levels(bound), along.aliases)
    new = with_nested(bound.model, [column_named(bound.model, name, "--new") for name in new_names])
    chosen = bound.observations if response is None else [observations_of(bound, response)]
    given = [*values, *(name for name in bound.model.columns if table and header_in(bound.model, table, name))]
    designs = _designs(bound, chosen, new, given, parts or False, is_forward)
    notes = [result.read] if data is not None and result.read else []
    notes += notes_on_true_values(along, chosen)
    if any(leaves(ScheduleLeaf, *seen.likelihood.expressions) for seen in chosen):
        designs, on_doses = _with_doses(bound, designs, table, values, new)
        notes += on_doses
    _require_used(bound, designs, values, new)

    question = Question(replace(result, bound=bound), designs, values, level or result.level, int(seed), notes)
    answer = question.forward(table) if is_forward else question.inverse(measured, table, naming, dilution)
    if out is not None:
        write_new_file(out, answer.to_csv())
    return shown(answer, render_prediction)


def _designs(
    bound: BoundModel,
    chosen: Sequence[Observations],
    new: list[str],
    given: list[str],
    wanted: WantedParts,
    is_forward: bool,
) -> list[Design]:
    model = bound.model
    designs = []
    for seen, parts in zip(chosen, parts_by_response(model, [seen.likelihood for seen in chosen], wanted), strict=True):
        # A random curve that is wanted as a part is followed, rather than counted as scatter.
        needed = model.columns_in(*parts.values())
        design = Design.of(bound, seen, new, [*given, *needed], are_replicates=not is_forward)
        designs.append(replace(design, parts=parts))
    return designs


def _headers(option: str, given: str | Sequence[str] | None, unknowns: DataLike) -> list[str]:
    """What an option that names columns of the unknowns was given, as a list."""
    texts = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if texts and unknowns is None:
        raise OptionError(f"{option} names a column of the table after --unknowns. Add that, or leave it out.")
    for text in texts:
        if not isinstance(text, str):
            raise OptionError(f"{option} is the header of a column of the table after --unknowns, not {text!r}.")
    return list(map(str, texts))


def _share_out(
    options: DataOptions, data: DataLike, rows: DataLike, unknowns: DataLike
) -> tuple[DataOptions, DataOptions]:
    """The options for the data, and those for the new table. Without data, all are for the new one."""
    plain = DataOptions(missing=options.missing)
    if rows is None and unknowns is None:
        return options, plain
    if data is None:
        return plain, options
    # One plate may hold the standards and the samples. The condition then only picks out the standards.
    return options, replace(options, where=None) if _is_among(unknowns, data) else plain


def _is_among(table: DataLike, data: DataLike) -> bool:
    """Whether it is the very table that was fitted, or one of them."""

    def is_same(other: object) -> bool:
        if isinstance(table, str | os.PathLike) and isinstance(other, str | os.PathLike):
            return Path(table).expanduser().resolve() == Path(other).expanduser().resolve()
        return table is other

    return table is data or any(map(is_same, data if isinstance(data, list | tuple) else [data]))


def _with_doses(
    bound: BoundModel, designs: list[Design], table: Table | None, values: Mapping[str, object], new: list[str]
) -> tuple[list[Design], list[str]]:
    """For a model that takes doses from its table: the designs with those of the new one, if it has any; and notes."""
    from chalkfit.prediction.regimen import how_to_give_doses, read_regimen

    model, advice = bound.model, how_to_give_doses(bound)
    of_doses = model.columns_in(*(cell for doses in model.dose_tables for cell in doses.cells))
    for name in values:
        if name in of_doses and not any(name in design.columns for design in designs):
            raise OptionError(f"--at: {name} is taken from the rows that give doses, each at its own time. {advice}")
    if regimen := read_regimen(bound, table):
        notes = [regimen.note]
        if regimen.is_dose.all() and regimen.times.isdisjoint(values):
            notes.append(
                "Every row gives a dose, and is predicted just before it. For other times, add rows without a dose, "
                f"or --at {min(regimen.times)}=..."
            )
        return [replace(design, regimen=regimen) for design in designs], notes
    for name in new:
        if any(name in doses.within for doses in model.dose_tables):
            raise OptionError(f"--new: the fitted table has no doses for a new {name}. {advice}")
    return designs, [f"The doses are those of the fitted table. {advice}"]


def _require_one_question(**options: object) -> None:
    given = [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise OptionError(f"--{given[0]} and --{given[1]} ask different questions. Give one at a time.")


def _require_answerable(along: AlongTrueValues, at: At, new: Sequence[str], is_forward: bool) -> None:
    """Refuses what hidden values give no meaning to."""
    if (along.measured or along.scattering) and ROW in new:
        raise OptionError("--new: every row that is predicted is a new one. Leave out --new row.")
    for name in along.scattering:
        if name in map(str.strip, split_at(at, TABLE_HINT)):
            raise OptionError(f"--at: {name} is not measured, so each new row draws it from its prior. Leave it out.")
        if not is_forward:
            raise OptionError(
                f"Unknowns cannot be read off a curve from which each row departs by its own {name}. "
                "Fit the standards with a wider family in its place, such as NegativeBinomial for counts."
            )


def _fitted(given: Result | Model, data: DataLike, options: DataOptions, seed: int) -> Result:
    if isinstance(given, Model):
        if data is None:
            raise OptionError("A model must be fitted before it can predict. Give its data too, or give a saved fit.")
        return chalkfit.fit(given, data, seed=seed, **vars(options))
    if data is not None or (refused := replace(options, missing=()).given):
        raise OptionError(
            f"A fit holds its own data, so it takes no {'DATA' if data is not None else listing(refused, last='or')}. "
            "A table of new rows goes after --rows, and one of readings after --unknowns."
        )
    return given


def _require_used(bound: BoundModel, designs: list[Design], values: Mapping[str, object], new: list[str]) -> None:
    """Refuses a column in `at` or `new` that would change nothing."""
    used = list(dict.fromkeys(name for design in designs for name in design.columns))
    responses = listing(design.seen.name for design in designs)
    depends = f"It depends on {listing(used)}." if used else "It depends on no column."
    for name in values:
        # A day chooses among the plates, even if the response depends only on the plate.
        if name not in used and name not in designs[0].levels:
            is_response = any(name in bound.model.columns_in(design.seen.likelihood.response) for design in designs)
            hint = " To read an unknown off the curve, use --measured." if is_response else ""
            raise OptionError(f"--at: {responses} does not depend on {name}. {depends}{hint}")
    indices = [parameter.index for parameter in bound.model.parameters.values()]
    indices += [curve.within for curve in bound.model.curves]
    for name in new:
        is_averaged_over = name not in used and any(name in curve.within for curve in bound.model.curves)
        if not is_averaged_over and (name not in used or not any(name in index for index in indices)):
            raise OptionError(
                f"--new: {responses} has no parameter for each {name}, so no hierarchy gives a new one. "
                "New values of a number go after --at."
            )
