"""Predictions, and unknowns read off a curve, for the terminal."""

import math

from rich.console import Group, RenderableType

from chalkfit.display.text import STYLES, check_lines, columns, plain
from chalkfit.prediction.result import Band, Predicted, PredictionResult, Unknown, UnknownsResult
from chalkfit.rounding import rounded, span, three_digits

_MOST_ROWS_SHOWN = 100


def render_prediction(answer: PredictionResult | UnknownsResult) -> RenderableType:
    parts: list[RenderableType] = [plain(answer.caution, f"bold {STYLES['fail']}")] * bool(answer.caution)
    if answer.checks:
        parts += [check_lines(answer.checks), ""]
    parts += _forward(answer) if isinstance(answer, PredictionResult) else _inverse(answer)
    return Group(*parts, *(plain(f"Note: {note}") for note in answer.notes))


def _forward(prediction: PredictionResult) -> list[RenderableType]:
    parts: list[RenderableType] = []
    percent = f"{prediction.level * 100:g}%"
    for name, predicted in prediction.responses.items():
        unit = f" ({predicted.unit})" * bool(predicted.unit)
        headers = [*predicted.at, f"expected {name}{unit}", f"{percent} credible band", f"{percent} prediction band"]
        headers += [key.removeprefix("p_").replace("_", " ") for key in predicted.chances]
        rows = [_row(predicted, n) for n in range(min(len(predicted), _MOST_ROWS_SHOWN))]
        parts += [_table([*headers, ""], rows), ""]
        if hidden := len(predicted) - len(rows):
            parts.append(plain(f"{hidden:,} more rows are in --csv and --json."))
    centres = " or ".join(dict.fromkeys(predicted.centre for predicted in prediction.responses.values()))
    explanation = (
        f"The expected value is the {centres} of many measurements, and its credible band says how well that is known. "
        "One new measurement falls in the prediction band, which adds the scatter."
    )
    return [*parts, plain(explanation)]


def _row(predicted: Predicted, n: int) -> list[str]:
    expected = predicted.expected
    return [
        *(_cell(cells[n]) for cells in predicted.at.values()),
        _centre(expected.median[n], expected.lower[n], expected.upper[n]),
        _band(expected, n),
        _band(predicted.measurement, n, predicted.is_count),
        *(_chance(values[n]) for values in predicted.chances.values()),
        "extrapolated" * bool(predicted.is_extrapolated[n]),
    ]


def _inverse(answer: UnknownsResult) -> list[RenderableType]:
    given = list(dict.fromkeys(name for unknown in answer.unknowns for name in unknown.at))
    unit = f" ({answer.unit})" * bool(answer.unit)
    headers = ["sample", *given, "measured", f"{answer.column}{unit}", f"{answer.level * 100:g}% interval"]
    rows = [
        [
            unknown.sample,
            *(_cell(unknown.at.get(name, "several")) for name in given),
            ", ".join(unknown.measured) if len(unknown.measured) <= 6 else f"{len(unknown.measured)} readings",
            "" if unknown.estimate is None else _centre(unknown.estimate, unknown.lower, unknown.upper),
            _interval(unknown),
        ]
        for unknown in answer.unknowns
    ]
    parts = [_table(headers, rows), ""]
    if remarks := [(unknown.sample, unknown.note) for unknown in answer.unknowns if unknown.note]:
        parts += [columns(None, remarks, wraps_last=True), ""]
    explanation = (
        f"An interval holds each {answer.column} that could have given the readings, allowing both for their noise "
        "and for the uncertainty of the curve."
    )
    return [*parts, plain(explanation)]


def _interval(unknown: Unknown) -> str:
    if unknown.candidates:
        return " or ".join(span(*ends) for ends in unknown.candidates)
    if unknown.lower is not None and unknown.upper is not None:
        return span(unknown.lower, unknown.upper)
    if unknown.lower is not None:
        return f"> {three_digits(unknown.lower)}"
    return "none" if unknown.upper is None else f"< {three_digits(unknown.upper)}"


def _table(headers: list[str], rows: list[list[str]]) -> RenderableType:
    used = [n for n in range(len(headers)) if any(row[n] for row in rows)]
    return columns([headers[n] for n in used], ([row[n] for n in used] for row in rows))


def _cell(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.10g}"


def _centre(value: float, lower: float | None, upper: float | None) -> str:
    if math.isnan(value):
        return "undefined"
    if lower is None or upper is None:
        return three_digits(value)
    # A skewed band must not round its centre away.
    (shown,), power = rounded([value], min((upper - lower) / 4, value if lower > 0 else math.inf))
    return shown + power


def _band(band: Band, n: int, is_count: bool = False) -> str:
    lower, upper = band.lower[n], band.upper[n]
    if math.isnan(lower) or math.isnan(upper):
        return ""
    return f"{lower:.0f} to {upper:.0f}" if is_count else span(lower, upper)


def _chance(p: float) -> str:
    return "" if math.isnan(p) else "< 1%" if p < 0.01 else "> 99%" if p > 0.99 else f"{p:.0%}"
