"""The fits of many groups for the terminal: one table, then what went wrong and where."""

from collections import Counter
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.text import Text

from chalkfit.batch.fits import FitsResult, GroupFit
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


def render_groups(fits: FitsResult) -> RenderableType:
    shown = _shown(fits)
    quantities = fits.shared_quantities()
    table, count = _table(fits, shown, quantities)
    parts: list[RenderableType] = [plain(fits.verdict, f"bold {STYLES[fits.status]}"), "", table]
    if problems := [*_errors(fits), *_objections(fits)]:
        parts += ["", columns(None, problems, wraps_last=True)]
    # One model serves all groups, so the first lines that a check offers stand for the rest.
    offered = (check.lines for group in fits.values() for check in group.objections.values() if check.lines)
    if model_lines := next(offered, None):
        parts.append(ModelLines(model_lines))
    lines = _footnotes(fits, shown, quantities[count:]) + [f"Note: {note}" for note in _notes(fits)]
    return Group(*parts, "", *map(plain, lines))


def _footnotes(fits: FitsResult, shown: list[str], hidden_quantities: list[str]) -> list[str]:
    lines = []
    omitted = []
    if len(shown) < len(fits):
        omitted.append(f"{len(fits) - len(shown):,} more groups")
    if len(hidden_quantities) > _MOST_QUANTITIES_NAMED:
        omitted.append(f"{len(hidden_quantities):,} more quantities")
    elif hidden_quantities:
        omitted.append(", ".join(hidden_quantities))
    results = (group.result() for group in fits.values())
    if first := next(filter(None, results), None):
        centre = "mode ± one Gaussian" if first.method == "map" else "posterior mean ± one"
        lines.append(f"Estimates are the {centre} standard deviation.")
        if first.method != "map":
            omitted += [f"each row's {name}" for name in fits.hidden_names()]
        lines.append(f"--out and --json also give {listing([*omitted, 'the intervals'])}.")
    if fits.unassigned:
        lines.append(f"Left out {counted(fits.unassigned, 'row')} with no {listing(fits.by, last='or')}.")
    return lines


def _shown(fits: FitsResult) -> list[str]:
    """Of too many groups, the first few, and a few of the worst."""
    if len(fits) <= _MOST_GROUPS_SHOWN:
        return list(fits)
    failed = [name for name, group in fits.items() if group.status == "fail"]
    warned = [name for name, group in fits.items() if group.concerns]
    first = list(fits)[:_GROUPS_IN_AN_EXCERPT]
    warned.sort(key=lambda name: fits[name].is_blank)  # Many blanks must not crowd out the real problems.
    worst = list(dict.fromkeys(failed + warned))[:_GROUPS_IN_AN_EXCERPT]
    return list(dict.fromkeys(first + worst))


def _table(fits: FitsResult, shown: list[str], quantities: list[str]) -> tuple[RenderableType, int]:
    """With as many of the quantities as fit in a line, and how many those are."""
    results = [fits[name].result() for name in shown]
    labels: list[Cells] = [
        [", ".join(fits.by), *shown],
        ["verdict", *(_verdict(fits[name]) for name in shown)],
        ["rows", *(f"{result.rows.used:,}" if result and result.rows else "" for result in results)],
    ]
    estimates: list[Cells] = []
    for name in quantities[:_MOST_QUANTITIES_SHOWN]:
        unit = next((r.estimates[name].unit for r in results if r and name in r.estimates), "")
        column: Cells = [f"{name} ({unit})" if unit else name, *(_cell(r, name) for r in results)]
        width = sum(max(map(len, cells)) + COLUMN_GAP for cells in [*labels, *estimates, column])
        if estimates and width > WIDTH:
            break
        estimates.append(column)
    headers, *rows = zip(*labels, *estimates, strict=True)
    return columns(list(map(str, headers)), rows), len(estimates)


def _verdict(group: GroupFit) -> Text:
    if group.error:
        return plain("no fit", STYLES["fail"])
    if group.is_blank:
        return plain("no signal", STYLES["warn"])
    if not (concerns := group.concerns):
        return plain("ok", STYLES["ok"])
    others = ", …" if len(concerns) > 1 else ""
    return plain(f"{group.status}: {concerns[0]}{others}", STYLES[group.status])


def _cell(result: Result | None, name: str) -> str:
    """The headline without the name and the unit, which the header has."""
    if not result or name not in result.estimates:
        return ""
    bare = replace(result, estimates={name: replace(result.estimates[name], unit="")})
    return wording.headline(bare, name).removeprefix(name).lstrip(" =:")


def _errors(fits: FitsResult) -> list[Cells]:
    """Why groups could not be fitted."""
    errors = [(name, error) for name, group in fits.items() if (error := group.error) is not None]
    label = plain("no fit", STYLES["fail"])
    rows: list[Cells] = [[label, "", f"{name}: {why}"] for name, why in errors[:_MOST_ERRORS_SHOWN]]
    if more := [name for name, _ in errors[_MOST_ERRORS_SHOWN:]]:
        rows.append([label, "", f"Also {listing(more, most=_MOST_GROUPS_NAMED)}; --out and --json say why."])
    return rows


def _objections(fits: FitsResult) -> list[Cells]:
    """Each check that objects once, with its groups and its words for the first of them. Blanks are kept apart."""
    flagged: dict[tuple[Status, str, bool], list[str]] = {}
    messages: dict[tuple[Status, str, bool], str] = {}
    for name, group in fits.items():
        for title, check in group.objections.items():
            kind = check.status, title, has_no_signal(check)
            flagged.setdefault(kind, []).append(name)
            messages.setdefault(kind, check.message)
    rows: list[Cells] = []
    for kind, names in sorted(flagged.items()):
        status, title, _ = kind
        where = f"In {listing(names, most=_MOST_GROUPS_NAMED)}. For {names[0]}" if len(names) > 1 else names[0]
        rows.append([plain(status, STYLES[status]), title, f"{where}: {messages[kind]}"])
    return rows


def _notes(fits: FitsResult) -> list[str]:
    counts = Counter(note for group in fits.values() for note in group.to_dict().get("notes", ()))
    notes = list(fits.notes)
    for note, count in counts.most_common(_MOST_NOTES_SHOWN):
        notes.append(note if count == len(fits) else f"In {counted(count, 'group')}: {note}")
    return notes
