"""A calibration for the terminal: the verdict, then each quantity's coverage and ranks."""

import itertools
from collections.abc import Sequence

import numpy as np
from rich.console import Group, RenderableType
from rich.text import Text

from chalkfit.binding.quantity import base_name
from chalkfit.calibration.verdict import BINS_OF_RANKS, FALSE_ALARM, RANKS, CalibrationResult, CalibrationScore
from chalkfit.display.text import STYLES, check_lines, columns, plain
from chalkfit.errors import listing

# More levels than this are averaged into one row.
_MOST_LEVELS_SHOWN = 4
# A smaller p-value is shown only as being below this.
_LEAST_P = 0.001
_BARS = "▁▂▃▄▅▆▇█"
# Uniform ranks reach half way up the bars.
_UNIFORM_HEIGHT = (len(_BARS) - 1) / 2


def render_calibration(result: CalibrationResult) -> RenderableType:
    parts: list[RenderableType] = [plain(result.verdict, f"bold {STYLES[result.status]}")]
    if flagged := {name: check for name, check in result.checks.items() if check.status != "ok"}:
        parts.append(check_lines(flagged))
    rows = []
    for base, group in itertools.groupby(result.quantities, key=base_name):
        scores = {name: result.quantities[name] for name in group}
        if len(scores) > _MOST_LEVELS_SHOWN:
            rows.append(_row(f"{base}, {len(scores):,} levels", list(scores.values())))
        else:
            rows += [_row(name, [score]) for name, score in scores.items()]
    if rows:
        parts += ["", columns(["quantity", "in 50%", "in 95%", "shrinkage", "ranks", "p"], rows)]
    return Group(*parts, "", *map(plain, _footnotes(result)))


def _row(label: str, scores: Sequence[CalibrationScore]) -> list[str | Text]:
    """Levels are averaged, but show the p-value of the worst."""

    def mean(field: str, form: str) -> str:
        values = [value for score in scores if (value := getattr(score, field)) is not None]
        return format(np.mean(values), form) if values else ""

    p = min(score.p_value for score in scores)
    digits = f"< {_LEAST_P}" if p < _LEAST_P else f"{p:.2g}"
    shown = plain(digits, STYLES["fail"] if p < FALSE_ALARM else "")
    ranks = _histogram(np.concatenate([score.ranks for score in scores]))
    return [label, mean("coverage_50", ".0%"), mean("coverage_95", ".0%"), mean("shrinkage", ".2f"), ranks, shown]


def _histogram(ranks: np.ndarray) -> str:
    counts = np.bincount(ranks * BINS_OF_RANKS // RANKS, minlength=BINS_OF_RANKS)
    heights = counts * BINS_OF_RANKS / len(ranks) * _UNIFORM_HEIGHT
    return "".join(_BARS[min(int(height), len(_BARS) - 1)] for height in heights)


def _footnotes(result: CalibrationResult) -> list[str]:
    source = result.simulated_from or "the model's own priors and likelihood"
    if result.follows_a_fit:
        source = "the fit's posterior, and added each to the fit's own rows"
    engines = [f"{count:,} by {engine}" for engine, count in result.engines.items()]
    lines = [f"Simulated {result.simulations:,} data sets from {source}."]
    if engines:
        lines.append(f"Fitted {listing(engines)}; {len(result.failures) or 'none'} failed.")
    if result.quantities:
        fitted = result.simulations - len(result.failures)
        half, most = (_chance_in_points(mass, fitted) for mass in (0.5, 0.95))
        lines += [
            f"Chance alone moves the two coverages by up to about {half:.0f} and {most:.0f} points.",
            "Shrinkage is 0 if the data teach nothing and 1 if they settle a quantity. Ranks should be flat.",
            f"p is corrected for the number of quantities; under {FALSE_ALARM} fails.",
        ]
    if warned := [f"{name} in {count:,}" for name, count in result.warnings.items()]:
        lines.append(f"Checks that warned: {listing(warned)}.")
    return [*lines, *(f"Note: {note}" for note in result.notes)]


def _chance_in_points(mass: float, fitted: int) -> float:
    """Two standard errors of a coverage, in percentage points."""
    return 200 * (mass * (1 - mass) / fitted) ** 0.5
