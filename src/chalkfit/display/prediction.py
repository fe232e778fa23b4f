"""Predictions, and unknowns read off a curve, for the terminal."""

import math

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, check_lines, columns, plain
from chalkfit.display.wording import TextTable, without_empty_columns
from chalkfit.prediction.result import Band, Predicted, PredictionResult, Unknown, UnknownsResult
from chalkfit.rounding import SDS_IN_AN_INTERVAL, percent, rounded, span, three_digits

# These keep the table to a few screens, and each row to one line.
_MOST_ROWS_SHOWN = 100
_MOST_READINGS_SHOWN = 6
# Chances are shown in whole percent, and never as 0% or 100%.
_LEAST_CHANCE = 0.01


def render_prediction(answer: PredictionResult | UnknownsResult) -> RenderableType:
    parts: list[RenderableType] = []
    if answer.caution:
        parts.append(plain(answer.caution, f"bold {STYLES['fail']}"))
    if answer.checks:
        parts += [check_lines(answer.checks), ""]
    parts += _forward(answer) if isinstance(answer, PredictionResult) else _inverse(answer)
    return Group(*parts, *(plain(f"Note: {note}") for note in answer.notes))


def _forward(prediction: PredictionResult) -> list[RenderableType]:
    parts: list[RenderableType] = []
    mass = percent(prediction.level)
    for name, predicted in prediction.responses.items():
        unit = f" ({predicted.unit})" if predicted.unit else ""
        headers = [*predicted.at, f"expected {name}{unit}", f"{mass} credible band", f"{mass} prediction band"]
        headers += [key.removeprefix("p_").replace("_", " ") for key in predicted.chances]
        rows = [_row(predicted, n) for n in range(min(len(predicted), _MOST_ROWS_SHOWN))]
        parts += [_table([*headers, ""], rows), ""]
        for part in predicted.parts:
            parts += [_part_table(predicted, part, len(rows), mass), ""]
        if hidden := len(predicted) - len(rows):
            parts.append(plain(f"{hidden:,} more rows are in --csv and --json."))
    centres = " or ".join(dict.fromkeys(predicted.centre for predicted in prediction.responses.values()))
    explanation = (
        f"The expected value is the {centres} of many measurements, and its credible band says how well that is known. "
        "One new measurement falls in the prediction band, which adds the scatter."
    )
    return [*parts, plain(explanation)]


def _part_table(predicted: Predicted, name: str, count: int, mass: str) -> RenderableType:
    band, unit = predicted.parts[name], predicted.part_units[name]
    headers = [*predicted.at, f"{name} ({unit})" if unit else name, f"{mass} credible band", ""]
    rows = [
        [
            *(_cell(cells[n]) for cells in predicted.at.values()),
            _centre(band.median[n], band.lower[n], band.upper[n]),
            _band(band, n),
            "extrapolated" if predicted.is_extrapolated[n] else "",
        ]
        for n in range(count)
    ]
    return _table(headers, rows)


def _row(predicted: Predicted, n: int) -> list[str]:
    expected = predicted.expected
    return [
        *(_cell(cells[n]) for cells in predicted.at.values()),
        _centre(expected.median[n], expected.lower[n], expected.upper[n]),
        _band(expected, n),
        _band(predicted.measurement, n, predicted.is_count),
        *(_chance(values[n]) for values in predicted.chances.values()),
        "extrapolated" if predicted.is_extrapolated[n] else "",
    ]


def _inverse(answer: UnknownsResult) -> list[RenderableType]:
    parts = [_table(*unknowns_table(answer)), ""]
    if remarks := [(unknown.sample, unknown.note) for unknown in answer.unknowns if unknown.note]:
        parts += [columns(None, remarks, wraps_last=True), ""]
    return [*parts, plain(on_unknowns(answer))]


def unknowns_table(answer: UnknownsResult) -> TextTable:
    naming = answer.unknowns[0].labels or ["sample"]
    named = set(map(str.casefold, answer.unknowns[0].labels))
    at = dict.fromkeys(name for unknown in answer.unknowns for name in unknown.at)
    given = [name for name in at if name.casefold() not in named]
    unit = f" ({answer.unit})" if answer.unit else ""
    headers = [*naming, *given, "measured", f"{answer.column}{unit}", f"{percent(answer.level)} interval"]
    headers += ["read at", "left out"]
    rows = [
        [
            *(unknown.labels.values() or [unknown.sample]),
            *(_cell(unknown.at.get(name, "several")) for name in given),
            _readings(unknown),
            "" if unknown.estimate is None else _centre(unknown.estimate, unknown.lower, unknown.upper),
            _interval(unknown),
            unknown.dilutions_used,
            "all" if unknown.dilutions and not unknown.dilutions_used else unknown.dilutions_left_out,
        ]
        for unknown in answer.unknowns
    ]
    return headers, rows


def on_unknowns(answer: UnknownsResult) -> str:
    explanation = (
        f"An interval holds each {answer.column} that could have given the readings, allowing both for their noise "
        "and for the uncertainty of the curve."
    )
    if answer.unknowns[0].dilutions:
        explanation = f"Each {answer.column} is that of the undiluted sample. {explanation}"
    return explanation


def _readings(unknown: Unknown) -> str:
    measured = unknown.measured
    if len(unknown.dilutions) > 1:  # They would mean nothing without their dilutions, for which there is no room.
        return ""
    return ", ".join(measured) if len(measured) <= _MOST_READINGS_SHOWN else f"{len(measured)} readings"


def _interval(unknown: Unknown) -> str:
    if unknown.candidates:
        return " or ".join(span(*ends) for ends in unknown.candidates)
    if unknown.lower is not None and unknown.upper is not None:
        return span(unknown.lower, unknown.upper)
    if unknown.lower is not None:
        return f"> {three_digits(unknown.lower)}"
    return "none" if unknown.upper is None else f"< {three_digits(unknown.upper)}"


def _table(headers: list[str], rows: list[list[str]]) -> RenderableType:
    return columns(*without_empty_columns(headers, rows))


def _cell(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.10g}"


def _centre(value: float, lower: float | None, upper: float | None) -> str:
    if math.isnan(value):
        return "undefined"
    if lower is None or upper is None:
        return three_digits(value)
    error = (upper - lower) / SDS_IN_AN_INTERVAL
    if lower > 0:  # A skewed band must not round its centre away.
        error = min(error, value)
    (shown,), power = rounded([value], error)
    return shown + power


def _band(band: Band, n: int, is_count: bool = False) -> str:
    lower, upper = band.lower[n], band.upper[n]
    if math.isnan(lower) or math.isnan(upper):
        return ""
    return f"{lower:.0f} to {upper:.0f}" if is_count else span(lower, upper)


def _chance(p: float) -> str:
    if math.isnan(p):
        return ""
    if p < _LEAST_CHANCE:
        return f"< {_LEAST_CHANCE:.0%}"
    if p > 1 - _LEAST_CHANCE:
        return f"> {1 - _LEAST_CHANCE:.0%}"
    return f"{p:.0%}"
