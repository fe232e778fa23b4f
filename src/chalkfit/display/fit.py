"""A fit for the terminal: the verdict, the estimates, the checks."""

import itertools

from rich.console import Group, RenderableType

from chalkfit.binding.quantity import base_name
from chalkfit.display import wording
from chalkfit.display.hidden import shown_names, where_hidden_values_are
from chalkfit.display.text import STYLES, check_lines, columns, plain
from chalkfit.results import Result

# A quantity with more levels than fill a screen shows only its first few.
_MOST_LEVELS_SHOWN = 24
_FIRST_LEVELS = 10
# Correlations are named from halfway to perfect, and only as many as fit in a line.
_STRONG_CORRELATION = 0.5
_MOST_CORRELATIONS = 4
# From here on, two decimals would show 1.00.
_NEARLY_PERFECT = 0.995


def render_fit(result: Result) -> RenderableType:
    parts: list[RenderableType] = [plain(result.verdict, f"bold {STYLES[result.status]}")]
    if objections := result.objections:
        parts.append(check_lines(objections))
    rows = _rows(result) if wording.has_estimates(result) else []
    if rows:
        parts += ["", columns(*wording.without_empty_columns(wording.estimate_headers(result), rows))]
    footnotes = wording.table_footnotes(rows) + _footnotes(result)
    return Group(*parts, "", *map(plain, footnotes))


def _rows(result: Result) -> list[list[str]]:
    rows = []
    for base, group in itertools.groupby(shown_names(result), key=base_name):
        names = list(group)
        shown = names if len(names) <= _MOST_LEVELS_SHOWN else names[:_FIRST_LEVELS]
        rows += [wording.estimate_cells(result, name) for name in shown]
        if left_out := len(names) - len(shown):
            rows.append([f"{left_out:,} more of {base} are in --json", "", "", ""])
    return rows


def _footnotes(result: Result) -> list[str]:
    with_forms = [name for name in shown_names(result) if name in result.closed_forms][:_MOST_LEVELS_SHOWN]
    lines = [f"Posterior: {name} ~ {result.closed_forms[name]}" for name in with_forms]
    lines += where_hidden_values_are(result)
    if strong := _strong_correlations(result):
        lines.append(f"Strongest correlations at the mode: {'; '.join(strong)}.")
    if goodness := wording.goodness_sentences(result):
        lines.append(" ".join(goodness))
    lines += filter(None, [result.read, " ".join(wording.provenance(result))])
    if passed := wording.passed_checks(result):
        lines.append(f"Checks passed: {', '.join(passed)}.")
    return lines + [f"Note: {note}" for note in result.notes]


def _strong_correlations(result: Result) -> list[str]:
    correlation = result.correlation or {}
    measured = [name for name in correlation if not wording.is_not_measured(result, name)]
    pairs = [(a, b, correlation[a][b]) for a, b in itertools.combinations(measured, 2)]
    pairs.sort(key=lambda pair: -abs(pair[2]))
    strong = []
    for a, b, r in pairs[:_MOST_CORRELATIONS]:
        if abs(r) > _STRONG_CORRELATION:
            decimals = 2 if abs(r) < _NEARLY_PERFECT else 5
            strong.append(f"{a} and {b} {r:+.{decimals}f}")
    return strong
