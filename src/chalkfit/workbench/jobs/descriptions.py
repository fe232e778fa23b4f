"""Results as the page shows them, in the same words and with the same rounding as in the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from chalkfit.binding.quantity import base_name
from chalkfit.checks import Check
from chalkfit.checks.independence.edits import with_lines
from chalkfit.display import exploration, wording
from chalkfit.display.hidden import shown_names, where_hidden_values_are
from chalkfit.display.priors import derived_unit, prior_text
from chalkfit.distributions import find_family
from chalkfit.errors import counted
from chalkfit.exploration.summary import ExplorationResult
from chalkfit.language import Model
from chalkfit.prior_review.result import PriorsResult
from chalkfit.prior_review.wording import range_cells
from chalkfit.results import Result
from chalkfit.rounding import percent
from chalkfit.tables.finding.choosing import MOST_CHOICES, option_for
from chalkfit.tables.reshaping.stacking import STACKED_ROW
from chalkfit.tables.table import FoundTable
from chalkfit.workbench.remedies import advice, on_page

# These keep the page quick to draw, however large the table.
_MOST_ROWS = 500
_PREVIEWED_COLUMNS = 40
_PREVIEWED_ROWS = 12
_LONGEST_CELL = 60
_MOST_REMARKS = 12
_MANY_LEVELS = 8
_MOST_OFFERED = 100  # columns, in a list to choose from
_MOST_PAIRED = 4  # columns, of which any two may make groups together


def describe_fit(result: Result) -> dict[str, Any]:
    headers = [header[0].upper() + header[1:] for header in wording.estimate_headers(result)]
    names = shown_names(result) if wording.has_estimates(result) else ()
    # A value for each of many wells would otherwise bury the few that the experiment is about.
    levels = Counter(map(base_name, names))
    in_order = sorted(names, key=lambda name: levels[base_name(name)] > _MANY_LEVELS)
    rows = [wording.estimate_cells(result, name) for name in in_order]
    listed = {name: result.checks[name] for name in wording.listed_checks(result)}
    remarks = [
        *where_hidden_values_are(result, "in the download"),
        *filter(None, [result.read]),
        *wording.goodness_sentences(result),
        *wording.provenance(result),
        *result.notes,
    ]
    return {
        "status": result.status,
        "verdict": result.verdict,
        "estimates": describe_table(headers, rows),
        "footnotes": wording.table_footnotes(rows[:_MOST_ROWS]),
        "checks": describe_checks(listed, result.bound.model if result.bound else None),
        "remarks": list(map(on_page, remarks)),
    }


def describe_checks(
    checks: Mapping[str, Check], model: Model | None = None, tool: str | None = None
) -> list[dict[str, Any]]:
    """With the model, lines that a check proposes come with the text that they would give."""
    return [
        finding(check.message, check.status, name, tool) | remedy_of(check, model) for name, check in checks.items()
    ]


def finding(message: str, status: str = "warn", name: str = "", tool: str | None = None) -> dict[str, Any]:
    return {"name": name, "status": status, **advice(message, tool)}


def remedy_of(check: Check, model: Model | None) -> dict[str, Any]:
    if not (check.lines and model):
        return {}
    lines = "\n".join(check.lines)
    return {"remedy": {"title": wording.LINES_TO_ADD, "lines": lines, "text": with_lines(model, check.lines)}}


def describe_priors(result: PriorsResult) -> dict[str, Any]:
    rows = [[name, prior_text(prior), *range_cells(prior.range, prior.unit)] for name, prior in result.priors.items()]
    for name, implied in result.derived.items():
        rows.append([name, "follows from the others", *range_cells(implied, derived_unit(result, name))])
    for name, found in result.predictive.items():
        rows.append([name, "expected before fitting", *range_cells(found.expected, found.unit)])
        rows.append([name, "as measured", *range_cells(found.measured, found.unit)])
    return {
        "status": result.status,
        "verdict": result.verdict,
        "priors": describe_table(["Name", "Prior", "Median", f"Middle {percent(result.level)}"], rows),
        "checks": [finding(found.message) for found in result.findings],
        "remarks": [*map(on_page, result.notes), *_on_ranges_from_zero(result)],
    }


def _on_ranges_from_zero(result: PriorsResult) -> list[str]:
    """The table's range differs from the one that was typed, which would otherwise look like a slip."""
    for prior in result.priors.values():
        family = find_family(prior.family)
        if family and family.traits.starts_at_zero and " to " in prior.written:
            return [f"{prior.written} holds 95% below its upper end. The table has the middle part instead."]
    return []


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
        "remarks": list(map(advice, found.notes[:_MOST_REMARKS])),
        "summary": describe_table(
            list(map(str.capitalize, exploration.HEADERS)), list(map(exploration.cells, found.listed))
        ),
        "preview": {"headers": previewed, "rows": list(zip(*cells, strict=True))},
        "checks": list(map(finding, exploration.problems(found))),
        "names": _names(found),
    }


def _names(found: ExplorationResult) -> dict[str, list[str]]:
    """The lists from which the page's controls offer columns."""
    present = [column for column in found.columns[:_MOST_OFFERED] if column.present and column.header != STACKED_ROW]
    repeating = [column for column in present if 1 < column.distinct <= column.present / 2]
    labels = [column.header for column in sorted(repeating, key=lambda column: not column.levels)]
    words = [column.header for column in repeating if column.levels and "," not in column.header][:_MOST_PAIRED]

    def are_crossed(pair: tuple[str, str]) -> bool:
        first, second = (found.table.column(header).labels().tolist() for header in pair)
        return len(set(zip(first, second, strict=True))) > max(len(set(first)), len(set(second)))

    pairs = [",".join(pair) for pair in combinations(words, 2) if are_crossed(pair)]
    return {"columns": [column.header for column in present], "labels": labels, "groupings": [*labels, *pairs]}


def describe_columns(found: ExplorationResult) -> list[dict[str, Any]]:
    """Those that a template may take."""
    usable = [column for column in found.columns if column.present]
    return [{"header": column.header, "is_label": bool(column.levels) and not column.read_with} for column in usable]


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


def describe_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Without the columns that are empty."""
    if hidden := rows[_MOST_ROWS:]:
        rows = [*rows[:_MOST_ROWS], [f"and {len(hidden):,} more", *[""] * (len(headers) - 1)]]
    headers, rows = wording.without_empty_columns(headers, rows)
    return {"headers": headers, "rows": rows}
