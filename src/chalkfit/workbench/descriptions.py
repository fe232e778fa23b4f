"""Results as the page shows them, in the same words and with the same rounding as in the terminal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkfit.checks import Check
from chalkfit.display import exploration, wording
from chalkfit.display.hidden import shown_names, where_hidden_values_are
from chalkfit.display.priors import derived_unit, prior_text
from chalkfit.errors import counted
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.prior_review.result import PriorsResult, Range
from chalkfit.prior_review.wording import median_text, range_text
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.tables.finding.choosing import MOST_CHOICES, option_for
from chalkfit.tables.table import FoundTable

# These keep the page quick to draw, however large the table.
_MOST_ROWS = 500
_PREVIEWED_COLUMNS = 40
_PREVIEWED_ROWS = 12
_LONGEST_CELL = 60
_MOST_REMARKS = 12


def describe_fit(result: Result) -> dict[str, Any]:
    headers = [header[0].upper() + header[1:] for header in wording.estimate_headers(result)]
    names = shown_names(result) if wording.has_estimates(result) else ()
    rows = [wording.estimate_cells(result, name) for name in names]
    listed = {name: result.checks[name] for name in wording.listed_checks(result)}
    return {
        "status": result.status,
        "verdict": result.verdict,
        "estimates": _table(headers, rows),
        "footnotes": wording.table_footnotes(rows[:_MOST_ROWS]),
        "checks": [_check(name, check) for name, check in listed.items()],
        "remarks": [
            *where_hidden_values_are(result, "in the saved fit"),
            *filter(None, [result.read]),
            *wording.goodness_sentences(result),
            *wording.provenance(result),
            *result.notes,
        ],
    }


def _check(name: str, check: Check) -> dict[str, Any]:
    described: dict[str, Any] = {"name": name, "status": check.status, "message": check.message}
    if check.lines:
        described["remedy"] = {"title": wording.LINES_TO_ADD, "text": "\n".join(check.lines)}
    return described


def describe_priors(result: PriorsResult) -> dict[str, Any]:
    rows = [[name, prior_text(prior), *_range(prior.range, prior.unit)] for name, prior in result.priors.items()]
    for name, implied in result.derived.items():
        rows.append([name, "follows from the others", *_range(implied, derived_unit(result, name))])
    for name, found in result.predictive.items():
        rows.append([name, "expected before fitting", *_range(found.expected, found.unit)])
        rows.append([name, "as measured", *_range(found.measured, found.unit)])
    return {
        "status": result.status,
        "verdict": result.verdict,
        "priors": _table(["Name", "Prior", "Median", f"{percent(result.level)} range"], rows),
        "checks": [{"name": "", "status": "warn", "message": finding.message} for finding in result.findings],
        "remarks": list(result.notes),
    }


def _range(found: Range, unit: str) -> list[str]:
    return [f"{text} {unit}".strip() if text else "" for text in (median_text(found), range_text(found))]


def describe_data(found: ExplorationResult, of_rows: int) -> dict[str, Any]:
    """`of_rows` counts the file's rows, before any were filtered out."""
    table = found.table
    head = table.take(np.arange(min(len(table), _PREVIEWED_ROWS)))
    # This leaves out columns that share a header: they cannot be told apart, so none of their cells is `present`.
    previewed = [column.header for column in found.columns[:_PREVIEWED_COLUMNS] if column.present]
    cells = [[label[:_LONGEST_CELL] for label in head.column(header).labels()] for header in previewed]
    size = counted(of_rows, "row")
    if len(table) < of_rows:
        size = f"{len(table):,} of {size}"
    return {
        "size": size,
        "account": " ".join(table.account),
        "remarks": found.notes[:_MOST_REMARKS],
        "summary": _table(list(map(str.capitalize, exploration.HEADERS)), list(map(exploration.cells, found.listed))),
        "preview": {"headers": previewed, "rows": list(zip(*cells, strict=True))},
        "checks": [{"name": "", "status": "warn", "message": text} for text in exploration.problems(found)],
    }


def describe_columns(found: ExplorationResult) -> list[dict[str, Any]]:
    """Those that a template may take."""
    return [{"header": column.header, "is_label": bool(column.levels)} for column in found.columns if column.present]


def describe_tables(found: Sequence[FoundTable], doubt: str, is_by_place: bool) -> dict[str, Any]:
    """The sheet that was read, and the tables on it with the range that picks each.

    `doubt` is the message that asks for a choice, if there is one. Only the tables that it lists are then offered.
    """
    sheet = next((table.sheet for table in found if table.is_read), None)
    on_sheet = [table._replace(sheet=None) for table in found if table.sheet == sheet and table.area]
    options = {option_for(table, is_by_place): table for table in on_sheet}
    listed = {option: table for option, table in options.items() if f"{option} " in doubt}
    offered = listed if len(listed) > 1 else options
    choices = [
        {"title": table.title[:_LONGEST_CELL], "range": option.removeprefix("--range "), "is_read": table.is_read}
        for option, table in offered.items()
    ]
    return {"sheet": sheet, "choices": choices[:MOST_CHOICES], "is_in_doubt": bool(doubt)}


def _table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Without the columns that are empty."""
    if hidden := rows[_MOST_ROWS:]:
        rows = [*rows[:_MOST_ROWS], [f"and {len(hidden):,} more", *[""] * (len(headers) - 1)]]
    headers, rows = wording.without_empty_columns(headers, rows)
    return {"headers": headers, "rows": rows}
