"""The fits of many groups for the terminal: one table, then what went wrong and where."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from rich.console import Group, RenderableType
from rich.text import Text

from chalkfit.batch.fits import FitsResult, GroupFit
from chalkfit.display import wording
from chalkfit.display.text import STYLES, columns, plain
from chalkfit.errors import listing
from chalkfit.results import Result

_MOST_GROUPS_SHOWN = 100
_MOST_QUANTITIES_SHOWN = 6
_MOST_ERRORS_SHOWN = 5
_WIDTH = 100


def render_groups(fits: FitsResult) -> RenderableType:
    shown, quantities = _shown(fits), fits.shared_quantities()
    table, count = _table(fits, shown, quantities)
    parts: list[RenderableType] = [plain(fits.verdict, f"bold {STYLES[fits.status]}"), "", table]
    if problems := _problems(fits):
        parts += ["", columns(None, problems, wraps_last=True)]

    lines, left = [], quantities[count:]
    if any(fits[name].status == "warn" and not fits[name].concerns for name in shown):
        lines.append("* These estimates can be trusted. Only the Gaussian errors at the mode, not shown, are off.")
    omitted = [f"{len(fits) - len(shown):,} more groups"] * (len(shown) < len(fits))
    omitted += [", ".join(left) if len(left) <= 4 else f"{len(left):,} more quantities"] * bool(left)
    if first := next(filter(None, (group.result() for group in fits.values())), None):
        centre = "mode ± one Gaussian" if first.method == "map" else "posterior mean ± one"
        lines.append(f"Estimates are the {centre} standard deviation.")
        lines.append(f"--out and --json also give {listing([*omitted, 'the intervals'])}.")
    if fits.unassigned:
        rows = f"{fits.unassigned:,} row{'s' * (fits.unassigned > 1)}"
        lines.append(f"Left out {rows} with no {listing(fits.by, last='or')}.")
    return Group(*parts, "", *map(plain, lines), *(plain(f"Note: {note}") for note in _notes(fits)))


def _shown(fits: FitsResult) -> list[str]:
    """Of too many groups, the first few, and a few of the worst."""
    if len(fits) <= _MOST_GROUPS_SHOWN:
        return list(fits)
    failed = [name for name, group in fits.items() if group.status == "fail"]
    warned = [name for name, group in fits.items() if group.concerns]
    return list(dict.fromkeys([*list(fits)[:20], *list(dict.fromkeys(failed + warned))[:20]]))


def _table(fits: FitsResult, shown: list[str], quantities: list[str]) -> tuple[RenderableType, int]:
    """With as many of the quantities as fit in a line, and how many those are."""
    results = [fits[name].result() for name in shown]
    table: list[list[str | Text]] = [
        [", ".join(fits.by), *shown],
        ["verdict", *(_verdict(fits[name]) for name in shown)],
        ["rows", *(f"{result.rows.used:,}" if result and result.rows else "" for result in results)],
    ]
    for name in quantities[:_MOST_QUANTITIES_SHOWN]:
        unit = next((r.estimates[name].unit for r in results if r and name in r.estimates), "")
        column: list[str | Text] = [f"{name} ({unit})" if unit else name, *(_cell(r, name) for r in results)]
        if len(table) > 3 and sum(max(map(len, cells)) + 3 for cells in [*table, column]) > _WIDTH:
            break
        table.append(column)
    headers, *rows = zip(*table, strict=True)
    return columns(list(map(str, headers)), rows), len(table) - 3


def _verdict(group: GroupFit) -> Text:
    if group.error:
        return plain("no fit", STYLES["fail"])
    if not (concerns := group.concerns):
        return plain("ok" if group.status == "ok" else "ok*", STYLES["ok"])
    return plain(f"{group.status}: {concerns[0]}{', …' * (len(concerns) > 1)}", STYLES[group.status])


def _cell(result: Result | None, name: str) -> str:
    if not result or name not in result.estimates:
        return ""
    bare = replace(result, estimates={name: replace(result.estimates[name], unit="")})
    return wording.headline(bare, name).removeprefix(name).lstrip(" =:")


def _problems(fits: FitsResult) -> list[Sequence[str | Text]]:
    """Each check that objects once, with its groups and its words for the first of them."""
    errors: list[tuple[str, str]] = []
    flagged: dict[tuple[str, str], list[str]] = {}
    messages: dict[tuple[str, str], str] = {}
    for name, group in fits.items():
        found = group.to_dict()
        errors += [(name, found["error"])] if "error" in found else []
        for check, judged in found["checks"].items():
            if judged["status"] != "ok" and (check != "gaussian" or found["method"] == "map"):
                flagged.setdefault((judged["status"], check), []).append(name)
                messages.setdefault((judged["status"], check), judged["message"])
    failed = plain("no fit", STYLES["fail"])
    rows: list[Sequence[str | Text]] = [(failed, "", f"{name}: {why}") for name, why in errors[:_MOST_ERRORS_SHOWN]]
    if more := [name for name, _ in errors[_MOST_ERRORS_SHOWN:]]:
        rows.append((failed, "", f"Also {listing(more, most=8)}; --out and --json say why."))
    for (status, check), names in sorted(flagged.items()):
        where = f"In {listing(names, most=8)}. For {names[0]}" if len(names) > 1 else names[0]
        rows.append((plain(status, STYLES[status]), check, f"{where}: {messages[status, check]}"))
    return rows


def _notes(fits: FitsResult) -> list[str]:
    counts = Counter(note for group in fits.values() for note in group.to_dict().get("notes", ()))
    return [
        *fits.notes,
        *(
            note if count == len(fits) else f"In {count:,} group{'s' * (count > 1)}: {note}"
            for note, count in counts.most_common(5)
        ),
    ]
