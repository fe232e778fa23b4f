"""A fit for the terminal: the verdict, the estimates, the checks."""

import itertools

from rich.console import Group, RenderableType

from chalkfit.display import wording
from chalkfit.display.text import STYLES, check_lines, columns, plain
from chalkfit.results import Result

_MOST_LEVELS_SHOWN = 24
_STRONG_CORRELATION = 0.5


def render_fit(result: Result) -> RenderableType:
    flagged = {name: check for name, check in result.checks.items() if check.status != "ok"}
    passed = [name for name in result.checks if name not in flagged]
    parts: list[RenderableType] = [plain(result.verdict, f"bold {STYLES[result.status]}")]
    # Beside a full posterior, a poor Gaussian spoils only the table's last column, so it is said after the table.
    later = {"gaussian": flagged.pop("gaussian")} if result.method != "map" and "gaussian" in flagged else {}
    if flagged:
        parts.append(check_lines(dict(sorted(flagged.items(), key=lambda item: item[1].status != "fail"))))
    if any(estimate.map is not None or estimate.median is not None for estimate in result.estimates.values()):
        parts += ["", _estimates(result)]
    if later:
        parts += ["", check_lines(later)]

    lines = [
        f"Posterior: {name} ~ {form}"
        for name, form in itertools.islice(result.closed_forms.items(), _MOST_LEVELS_SHOWN)
    ]
    lines += [*_correlations(result), " ".join(wording.provenance(result))]
    lines += [f"Checks passed: {', '.join(passed)}."] * bool(passed)
    return Group(*parts, "", *map(plain, lines), *(plain(f"Note: {note}") for note in result.notes))


def _estimates(result: Result) -> RenderableType:
    table = []
    for base, group in itertools.groupby(result.estimates, key=lambda name: name.partition("[")[0]):
        names = list(group)
        shown = names if len(names) <= _MOST_LEVELS_SHOWN else names[:10]
        for name in shown:
            estimate = result.estimates[name]
            at_mode = wording.at_mode(estimate) if result.method != "map" else ""
            table.append(
                [wording.headline(result, name), wording.interval(estimate), at_mode, wording.chance(estimate)]
            )
        if hidden := len(names) - len(shown):
            table.append([f"{hidden:,} more of {base} are in --json", "", "", ""])
    title = "estimate (not to be trusted)" if result.status == "fail" else "estimate"
    headers = [title, f"{result.level * 100:g}% interval", "mode ± Gaussian error", "contrast"]
    used = [n for n in range(len(headers)) if any(row[n] for row in table)]
    return columns([headers[n] for n in used], ([row[n] for n in used] for row in table))


def _correlations(result: Result) -> list[str]:
    correlation = result.correlation or {}
    pairs = sorted(itertools.combinations(correlation, 2), key=lambda pair: -abs(correlation[pair[0]][pair[1]]))
    strong = [
        f"{a} and {b} {r:+.{2 if abs(r) < 0.995 else 5}f}"
        for a, b in pairs[:4]
        if abs(r := correlation[a][b]) > _STRONG_CORRELATION
    ]
    return [f"Strongest correlations at the mode: {'; '.join(strong)}."] * bool(strong)
