"""The fits of many groups for the terminal: one table, then what went wrong and where."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from chalkfit.batch.fits import FitsResult, GroupFit, worst_groups
from chalkfit.checks import Status
from chalkfit.checks.standing import has_no_signal
from chalkfit.display import wording
from chalkfit.display.text import COLUMN_GAP, STYLES, WIDTH, ModelLines, columns, plain
from chalkfit.errors import counted, listing
from chalkfit.results import Result

# A plate of 96 wells is shown whole. Of more groups, some of the first and as many of the worst are.
_MOST_GROUPS_SHOWN = 100
_GROUPS_IN_AN_EXCERPT = 20
# These keep the table to the width of a screen, and what follows it to a few lines.
_MOST_QUANTITIES_SHOWN = 6
_MOST_QUANTITIES_NAMED = 4
_MOST_GROUPS_NAMED = 8
_MOST_ERRORS_SHOWN = 5
_MOST_NOTES_SHOWN = 5

Cells = list[str | Text]


class Objection(NamedTuple):
    """One check that objects in some groups."""

    status: Status
    check: str
    groups: list[str]
    message: str  # for the first of them

    def told(self, most_named: int) -> str:
        first = self.groups[0]
        where = f"In {listing(self.groups, most=most_named)}. For {first}" if len(self.groups) > 1 else first
        return f"{where}: {self.message}"


def render_groups(fits: FitsResult) -> RenderableType:
    shown = _shown(fits)
    quantities = fits.shared_quantities()
    table, count = _table(fits, shown, quantities)
    parts: list[RenderableType] = [plain(fits.verdict, f"bold {STYLES[fits.status]}"), "", table]
    objecting: list[Cells] = [
        [plain(found.status, STYLES[found.status]), found.check, found.told(_MOST_GROUPS_NAMED)]
        for found in objections(fits)
    ]
    if problems := [*_errors(fits), *objecting]:
        parts += ["", columns(None, problems, wraps_last=True)]
    # One model serves all groups, so the first lines that a check offers stand for the rest.
    offered = (check.lines for group in fits.values() for check in group.objections.values() if check.lines)
    if model_lines := next(offered, None):
        parts.append(ModelLines(model_lines))
    lines = _footnotes(fits, shown, quantities[count:]) + closing_lines(fits)
    return Group(*parts, "", *map(plain, lines))


def first_result(fits: FitsResult) -> Result | None:
    return next(filter(None, (group.result() for group in fits.values())), None)


def what_estimates_are(result: Result) -> str:
    centre = "mode ± one Gaussian" if result.method == "map" else "posterior mean ± one"
    return f"Estimates are the {centre} standard deviation."


def _footnotes(fits: FitsResult, shown: list[str], hidden_quantities: list[str]) -> list[str]:
    lines = []
    omitted = []
    if len(shown) < len(fits):
        omitted.append(f"{len(fits) - len(shown):,} more groups")
    if len(hidden_quantities) > _MOST_QUANTITIES_NAMED:
        omitted.append(f"{len(hidden_quantities):,} more quantities")
    elif hidden_quantities:
        omitted.append(", ".join(hidden_quantities))
    if first := first_result(fits):
        lines.append(what_estimates_are(first))
        if first.method != "map":
            omitted += [f"each row's {name}" for name in fits.hidden_names()]
        lines.append(f"--out and --json also give {listing([*omitted, 'the intervals'])}.")
    return lines


def _shown(fits: FitsResult) -> list[str]:
    """Of too many groups, the first few, and a few of the worst."""
    if len(fits) <= _MOST_GROUPS_SHOWN:
        return list(fits)
    first = list(fits)[:_GROUPS_IN_AN_EXCERPT]
    worst = [name for name in worst_groups(fits, _GROUPS_IN_AN_EXCERPT) if fits.flags[name] != "ok"]
    return list(dict.fromkeys(first + worst))


def _table(fits: FitsResult, shown: list[str], quantities: list[str]) -> tuple[RenderableType, int]:
    """With as many of the quantities as fit in a line, and how many those are."""
    results = [fits[name].result() for name in shown]
    labels: list[Cells] = [
        [", ".join(fits.by), *shown],
        ["verdict", *(plain(verdict_of(fits[name]), STYLES[fits[name].status]) for name in shown)],
        [*count_column(results)],
    ]
    estimates: list[Cells] = []
    for name in quantities[:_MOST_QUANTITIES_SHOWN]:
        column: Cells = [*estimate_column(results, name)]
        width = sum(max(map(len, cells)) + COLUMN_GAP for cells in [*labels, *estimates, column])
        if estimates and width > WIDTH:
            break
        estimates.append(column)
    headers, *rows = zip(*labels, *estimates, strict=True)
    return columns(list(map(str, headers)), rows), len(estimates)


def label_columns(fits: FitsResult, names: Sequence[str]) -> list[list[str]]:
    """The groups' names and their verdicts, each under its header."""
    return [[", ".join(fits.by), *names], ["verdict", *(verdict_of(fits[name]) for name in names)]]


def count_column(results: list[Result | None]) -> list[str]:
    return ["rows", *(f"{result.rows.used:,}" if result and result.rows else "" for result in results)]


def verdict_of(group: GroupFit) -> str:
    if (flag := group.flag) not in ("warn", "fail") or not (concerns := group.concerns):
        return flag
    others = ", …" if len(concerns) > 1 else ""
    return f"{flag}: {concerns[0]}{others}"


def estimate_column(results: list[Result | None], name: str) -> list[str]:
    """The header, and a cell for each group."""
    unit = next((result.estimates[name].unit for result in results if result and name in result.estimates), "")
    return [f"{name} ({unit})" if unit else name, *(_cell(result, name) for result in results)]


def _cell(result: Result | None, name: str) -> str:
    """The headline without the name and the unit, which the header has."""
    if not result or name not in result.estimates:
        return ""
    bare = replace(result, estimates={name: replace(result.estimates[name], unit="")})
    return wording.headline(bare, name).removeprefix(name).lstrip(" =:")


def unfitted_groups(fits: FitsResult) -> Objection | None:
    """All that could not be fitted, with the error of the first."""
    names = [name for name, flag in fits.flags.items() if flag == "no fit"]
    return Objection("fail", "no fit", names, str(fits[names[0]].error)) if names else None


def _errors(fits: FitsResult) -> list[Cells]:
    """Why groups could not be fitted."""
    errors = [(name, error) for name, group in fits.items() if (error := group.error) is not None]
    label = plain("no fit", STYLES["fail"])
    rows: list[Cells] = [[label, "", f"{name}: {why}"] for name, why in errors[:_MOST_ERRORS_SHOWN]]
    if more := [name for name, _ in errors[_MOST_ERRORS_SHOWN:]]:
        rows.append([label, "", f"Also {listing(more, most=_MOST_GROUPS_NAMED)}; --out and --json say why."])
    return rows


def objections(fits: FitsResult) -> list[Objection]:
    """Each check that objects once, with its groups and its words for the first of them. Blanks are kept apart."""
    flagged: dict[tuple[Status, str, bool], list[str]] = {}
    messages: dict[tuple[Status, str, bool], str] = {}
    for name, group in fits.items():
        for title, check in group.objections.items():
            kind = check.status, title, has_no_signal(check)
            flagged.setdefault(kind, []).append(name)
            messages.setdefault(kind, check.message)
    return [Objection(kind[0], kind[1], names, messages[kind]) for kind, names in sorted(flagged.items())]


def closing_lines(fits: FitsResult) -> list[str]:
    """The rows that were left out, and the notes."""
    counts = Counter(note for group in fits.values() for note in group.to_dict().get("notes", ()))
    notes = list(fits.notes)
    for note, count in counts.most_common(_MOST_NOTES_SHOWN):
        notes.append(note if count == len(fits) else f"In {counted(count, 'group')}: {note}")
    left_out = f"Left out {counted(fits.unassigned, 'row')} with no {listing(fits.by, last='or')}."
    return ([left_out] if fits.unassigned else []) + [f"Note: {note}" for note in notes]
