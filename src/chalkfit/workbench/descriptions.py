"""Results as the page shows them, in the same words and with the same rounding as in the terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkfit.display import exploration, wording
from chalkfit.display.priors import prior_text
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.prior_review.result import PriorsResult, Range
from chalkfit.prior_review.wording import median_text, range_text
from chalkfit.results import Result

_MOST_ROWS = 500
_PREVIEWED_COLUMNS = 40
_PREVIEWED_ROWS = 12
_LONGEST_CELL = 60


def describe_fit(result: Result) -> dict[str, Any]:
    headers = [
        "Estimate (not to be trusted)" if result.status == "fail" else "Estimate",
        f"{result.level * 100:g}% interval",
        "Mode ± Gaussian error",
        "Contrast",
    ]
    rows = [
        [
            wording.headline(result, name),
            wording.interval(estimate),
            wording.at_mode(estimate) if result.method != "map" else "",
            wording.chance(estimate),
        ]
        for name, estimate in result.estimates.items()
    ]
    has_numbers = any(estimate.map is not None or estimate.median is not None for estimate in result.estimates.values())
    checks = [{"name": name, "status": check.status, "message": check.message} for name, check in result.checks.items()]
    return {
        "status": result.status,
        "verdict": result.verdict,
        "estimates": _table(headers, rows if has_numbers else []),
        "checks": sorted(checks, key=lambda check: check["status"] != "fail"),
        "remarks": [*wording.provenance(result), *result.notes],
    }


def describe_priors(result: PriorsResult) -> dict[str, Any]:
    rows = [[name, prior_text(prior), *_range(prior.range, prior.unit)] for name, prior in result.priors.items()]
    units = {definition.name: definition.unit for definition in result.model.derived}
    for name, implied in result.derived.items():
        rows.append([name, "follows from the others", *_range(implied, units[name.partition("[")[0]])])
    for name, found in result.predictive.items():
        rows.append([name, "expected before fitting", *_range(found.expected, found.unit)])
        rows.append([name, "as measured", *_range(found.measured, found.unit)])
    return {
        "status": result.status,
        "verdict": result.verdict,
        "priors": _table(["Name", "Prior", "Median", f"{result.level * 100:g}% range"], rows),
        "checks": [{"name": "", "status": "warn", "message": finding.message} for finding in result.findings],
        "remarks": list(result.notes),
    }


def _range(found: Range, unit: str) -> list[str]:
    return [f"{text} {unit}".strip() if text else "" for text in (median_text(found), range_text(found))]


def describe_data(found: ExplorationResult, of_rows: int) -> dict[str, Any]:
    table = found.table
    head = table.take(np.arange(min(len(table), _PREVIEWED_ROWS)))
    # Columns that share a header cannot be told apart, and count no cells.
    previewed = [column.header for column in found.columns[:_PREVIEWED_COLUMNS] if column.present]
    cells = [[label[:_LONGEST_CELL] for label in head.column(header).labels()] for header in previewed]
    return {
        "size": f"{len(table):,}{f' of {of_rows:,}' * (len(table) < of_rows)} row{'s' * (of_rows != 1)}",
        "columns": [{"header": c.header, "is_label": bool(c.levels)} for c in found.columns if c.present],
        "summary": _table(list(map(str.capitalize, exploration.HEADERS)), list(map(exploration.cells, found.columns))),
        "preview": {"headers": previewed, "rows": list(zip(*cells, strict=True))},
        "checks": [{"name": "", "status": "warn", "message": text} for text in exploration.problems(found)],
    }


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Without the columns that are empty."""
    if hidden := rows[_MOST_ROWS:]:
        rows = [*rows[:_MOST_ROWS], [f"and {len(hidden):,} more", *[""] * (len(headers) - 1)]]
    used = [n for n in range(len(headers)) if any(row[n] for row in rows)]
    return {"headers": [headers[n] for n in used], "rows": [[row[n] for n in used] for row in rows]}
