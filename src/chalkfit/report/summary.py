"""The verdict and the estimates, which lead a fit's report and are all that a notebook shows."""

import itertools

from chalkfit.display import wording
from chalkfit.report.document import Folded, Notice, Part, Rows, fragment
from chalkfit.results import Result

_MOST_LEVELS_SHOWN = 8
_MOST_LEVELS_IN_A_NOTEBOOK = 300


def result_html(result: Result) -> str:
    """A fragment with no figures, so it is quick."""
    return fragment([*verdict(result), *estimates(result, _MOST_LEVELS_IN_A_NOTEBOOK)])


def verdict(result: Result) -> list[Part]:
    """With the checks that it rests on. Beside a full posterior a poor Gaussian spoils little, so it comes later."""
    flagged = [name for name, check in result.checks.items() if check.status != "ok"]
    flagged = [name for name in flagged if name != "gaussian" or result.method == "map"]
    flagged.sort(key=lambda name: result.checks[name].status != "fail")
    return [Notice(result.status, result.verdict, is_verdict=True), *(check_notice(result, name) for name in flagged)]


def check_notice(result: Result, name: str) -> Notice:
    return Notice(result.checks[name].status, result.checks[name].message, name.replace("_", " "))


def estimates(result: Result, most_levels: int | None = None) -> list[Part]:
    """A parameter with many levels is folded away."""
    if all(estimate.map is None and estimate.median is None for estimate in result.estimates.values()):
        return ["There are no estimates.", *(f"Note: {note}" for note in result.notes)]
    shown: list[str] = []
    parts: list[Part] = []
    for base, group in itertools.groupby(result.estimates, key=lambda name: name.partition("[")[0]):
        if len(names := list(group)) <= _MOST_LEVELS_SHOWN:
            shown += names
        else:
            kept = names[:most_levels]
            count = f"{len(kept):,}" + f" of the {len(names):,}" * (len(kept) < len(names))
            parts.append(Folded(f"{count} levels of {base}", [_table(result, kept)]))
    if shown:
        parts.insert(0, _table(result, shown))
    if result.method != "map" and "gaussian" in result.checks and result.checks["gaussian"].status != "ok":
        parts.append(check_notice(result, "gaussian"))
    parts += [f"Posterior: {name} ~ {form}" for name, form in list(result.closed_forms.items())[:_MOST_LEVELS_SHOWN]]
    return [*parts, " ".join(wording.provenance(result)), *(f"Note: {note}" for note in result.notes)]


def _table(result: Result, names: list[str]) -> Rows:
    title = "estimate (not to be trusted)" if result.status == "fail" else "estimate"
    rows = []
    for name in names:
        estimate = result.estimates[name]
        at_mode = wording.at_mode(estimate) if result.method != "map" else ""
        rows.append([wording.headline(result, name), wording.interval(estimate), at_mode, wording.chance(estimate)])
    return Rows([title, f"{result.level * 100:g}% interval", "mode ± Gaussian error", "contrast"], rows)
